"""The review page's main path in Firefox. Playwright drives only its own build, so this speaks Marionette."""

import json
import shutil
import socket
import subprocess
import time

import pytest

from demo.score import score
from review_page import Server, truly

FIREFOX = shutil.which("firefox-esr")
# WebDriver's codes for keys.
ENTER, CONTROL, ALT, LEFT, RIGHT = "\ue007", "\ue009", "\ue00a", "\ue012", "\ue014"

pytestmark = pytest.mark.skipif(not FIREFOX, reason="firefox-esr is not installed")


def eventually(check, what):
    deadline = time.monotonic() + 60
    while not (result := check()):
        assert time.monotonic() < deadline, what
        time.sleep(0.05)
    return result


class Firefox:
    """Each message is its length, a colon, and JSON."""

    def __init__(self, connection):
        self.stream = connection.makefile("rwb")
        self.receive()
        self.send("NewSession")

    def receive(self):
        length = b"".join(iter(lambda: self.stream.read(1) or b":", b":"))
        return json.loads(self.stream.read(int(length)))

    def send(self, command, **parameters):
        message = json.dumps([0, 1, f"WebDriver:{command}", parameters]).encode()
        self.stream.write(b"%d:%b" % (len(message), message))
        self.stream.flush()
        _, _, error, result = self.receive()
        assert not error, error
        return result.get("value")

    def evaluate(self, expression):
        return self.send("ExecuteScript", script=f"return {expression}", args=[])

    def find(self, selector, text=""):
        matches = (
            f"[...document.querySelectorAll({selector!r})].find((it) => it.textContent.includes({text!r}))"
        )
        return eventually(lambda: self.evaluate(matches), f"no {selector} says {text!r}")

    def click(self, selector, text=""):
        (element,) = self.find(selector, text).values()
        self.send("ElementClick", id=element)

    def type(self, keys, held=""):
        order = [("keyDown", key) for key in held]
        order += [(kind, key) for key in keys for kind in ["keyDown", "keyUp"]]
        order += [("keyUp", key) for key in held]
        actions = [{"type": kind, "value": key} for kind, key in order]
        self.send("PerformActions", actions=[{"type": "key", "id": "keyboard", "actions": actions}])

    def edit(self, keys, held="", said="Saved: "):
        self.evaluate("document.querySelector('[role=status]').replaceChildren()")
        self.type(keys, held)
        self.find("[role=status]", said)


@pytest.fixture
def firefox(tmp_path):
    profile = tmp_path / "profile"
    profile.mkdir()
    preferences = {
        "marionette.port": 0,
        "network.dns.disabled": True,
        "network.proxy.type": 0,
        "browser.download.folderList": 2,
        "browser.download.dir": str(tmp_path / "downloads"),
    }
    lines = [f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in preferences.items()]
    (profile / "user.js").write_text("".join(lines))
    (tmp_path / "downloads").mkdir()
    command = [FIREFOX, "--headless", "--marionette", "--no-remote", "--profile", profile]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            announced = profile / "MarionetteActivePort"
            port = eventually(lambda: announced.exists() and announced.read_text(), "Firefox did not start")
            with socket.create_connection(("127.0.0.1", int(port)), timeout=120) as connection:
                yield Firefox(connection)
        finally:
            process.terminate()


@pytest.fixture
def server(castlist, scanned):
    server = Server(castlist, scanned)
    yield server
    server.kill()


def test_name_the_film_undo_a_mistake_play_it_and_export(firefox, server, demo, tmp_path):
    firefox.send("Navigate", url=server.url)
    while (questions := server.get("state")["questions"]) and (question := questions[0])["worthwhile"]:
        firefox.find("h1", "?")
        person = truly(demo, question["track"])
        if question["kind"] == "same":
            firefox.edit(RIGHT if truly(demo, question["other"]) == person else LEFT)
        elif person in demo.cast:
            firefox.edit(person + ENTER)
        else:
            firefox.edit("i", ALT)
    assert set(server.people()) == set(demo.cast)

    tracks = len(server.tracks("Ada"))
    firefox.click("nav a", "People")
    firefox.click(".tile", "Ada")
    firefox.click("[aria-label=Tracks] .tile")
    firefox.edit("r")
    assert len(server.tracks("Ada")) == tracks - 1
    firefox.edit("z", CONTROL, "Undone: ")

    firefox.click("nav a", "Film")
    firefox.click("[aria-label=Play]")
    firefox.find(".box", "Chloé")
    assert firefox.evaluate("document.querySelector('video').videoWidth") == demo.width

    firefox.click("nav a", "Export")
    firefox.click(".format", "Every face")
    downloads = tmp_path / "downloads"
    (faces,) = eventually(
        lambda: (
            not list(downloads.glob("*.part"))
            and [path for path in downloads.iterdir() if path.stat().st_size]
        ),
        "nothing was downloaded",
    )
    result = score(demo.truth, faces)
    assert result.right >= 0.95 and result.wrong == 0
