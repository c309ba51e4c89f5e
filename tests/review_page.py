"""Starting `castlist review`, and using its page as a person would."""

import csv
import json
import re
import subprocess
import urllib.error
import urllib.request
from urllib.parse import urlsplit

from playwright.sync_api import expect

# The tests talk to the server that they started, whatever proxy the machine has.
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class Server:
    def __init__(self, castlist, project):
        command = [castlist.path, "review", "--project", str(project), "--no-open"]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        self.url = self.process.stdout.readline().strip()
        assert self.url.startswith("http://127.0.0.1:"), self.process.stderr.read()
        self.origin = f"http://{urlsplit(self.url).netloc}"

    def request(self, url, data=None, headers=None):
        """The status, headers and body."""
        try:
            with DIRECT.open(urllib.request.Request(url, data, headers or {}), timeout=60) as reply:
                return reply.status, reply.headers, reply.read()
        except urllib.error.HTTPError as refusal:
            return refusal.code, refusal.headers, refusal.read()

    def get(self, path):
        status, _, body = self.request(f"{self.url}api/{path}")
        assert status == 200, body
        return json.loads(body)

    def post(self, path, body):
        headers = {"Origin": self.origin, "Content-Type": "application/json"}
        status, _, reply = self.request(f"{self.url}api/{path}", json.dumps(body).encode(), headers)
        return status, reply.decode()

    def people(self):
        return {person["name"]: person for person in self.get("state")["people"]}

    def tracks(self, name):
        return self.get(f"tracks/person/{self.people()[name]['id']}")["tracks"]

    def kill(self):
        """Gives it no chance to save anything."""
        if self.process.poll() is None:
            self.process.kill()
            assert "panicked" not in self.process.communicate()[1]


def saved(page, action):
    """Does something that edits the project, and waits until the page has heard that it is saved."""
    page.evaluate("document.querySelector('[role=status]').replaceChildren()")
    action()
    expect(page.get_by_role("status")).to_contain_text(re.compile("^(Saved|Undone|Redone): "))


def press(page, key):
    saved(page, lambda: page.keyboard.press(key))


def click(page, name, within=None):
    saved(page, (within or page).get_by_role("button", name=name, exact=True).click)


def give_name(page, name):
    expect(page.get_by_role("combobox", name="Name").last).to_be_focused()
    page.keyboard.type(name)
    press(page, "Enter")


def visit(page, view):
    page.get_by_role("navigation").get_by_role("link", name=view).click()


def tiles(page):
    return page.get_by_role("listbox", name="Tracks").get_by_role("option")


def cards(page, kind="Named people"):
    return page.get_by_role("listbox", name=kind).get_by_role("option")


def open_person(page, name):
    visit(page, "People")
    page.get_by_role("listbox", name="Named people").get_by_role("option", name=f"{name}, ").click()
    expect(page.get_by_role("heading", level=1)).to_have_text(name)


def truly(demo, track):
    """Who a track of a question is."""
    rect, frame = track["still"]["rect"], round(track["still"]["time"] * demo.rate)
    faces = [face for face in demo.truth if face.frame == frame]
    return min(faces, key=lambda face: abs(face.centre[0] - rect["x"] - rect["width"] / 2)).person


def pose(page, server, **question):
    """Puts a question in place of the next one: the demo's faces are too clear to raise every kind."""
    state = server.get("state")
    state["questions"][0] |= question
    page.route("**/api/state", lambda route: route.fulfill(json=state), times=1)
    page.reload()


def ask_is(page, server, track, **question):
    """Poses "Is this NAME?" of a track that has the name."""
    setting = server.get(f"track/{track['id']}")
    pose(page, server, kind="is", worthwhile=True, track=setting, person=track["person"], **question)
    expect(page.get_by_role("heading", name="Is this ")).to_be_focused()


def draw_box(page, x, y, width, height):
    """Drags from the bottom right, which may lie outside a box that the top left is in."""
    area = page.locator(".boxes").bounding_box()
    page.mouse.move(area["x"] + (x + width) * area["width"], area["y"] + (y + height) * area["height"])
    page.mouse.down()
    page.mouse.move(area["x"] + x * area["width"], area["y"] + y * area["height"], steps=3)
    page.mouse.up()


def watch(page, server, time, film=1):
    """Opens the player, and waits until it shows that time."""
    page.goto(f"{server.url}#film/{film}/{time}")
    shown = """(time) => {
        const [video, picture] = document.querySelectorAll(".screen > :is(video, img)");
        const sought = video?.readyState >= 2 && video.currentTime > time && !video.seeking;
        return sought || picture?.src.includes(`time=${time}&`);
    }"""
    page.wait_for_function(shown, arg=time)
    # The boxes follow at an event, which comes a moment later.
    page.wait_for_timeout(50)


def download(page, title):
    visit(page, "Export")
    with page.expect_download() as started:
        page.get_by_role("button", name=title).first.click()
    return started.value


def rows(path):
    with open(path, newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))
