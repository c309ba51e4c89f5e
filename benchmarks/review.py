"""Times the review server: from an answer to the new names and the next question, and each view's list."""

import argparse
import http.client
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from playwright.sync_api import sync_playwright

CASTLIST = os.environ.get("CASTLIST") or str(Path(sys.executable).with_name("castlist"))
# Title, tracks, people, films, and the milliseconds allowed for an answer.
SIZES = [("feature film", 3_000, 60, 1, 50), ("series", 50_000, 400, 24, 500)]
ANSWERS = 30
BROWSERS = ["chromium", "chromium-browser", "google-chrome"]
# From giving an answer to the frame that shows the next question.
ANSWER_IN_PAGE = """async (name) => {
    const [title, field] = ["h1", "main input"].map((part) => document.querySelector(part));
    if (field) field.value = name;
    const start = performance.now();
    document.querySelector("main button.primary").click();
    while (title.isConnected) await new Promise(requestAnimationFrame);
    return performance.now() - start;
}"""
SCROLL = """async () => {
    const frames = [];
    for (let step = 0; step < 100; step++) {
        const start = performance.now();
        scrollBy(0, 40);
        await new Promise(requestAnimationFrame);
        frames.push(performance.now() - start);
    }
    return frames;
}"""


class Client:
    """Talks to the server as the page does, and keeps the time that each kind of request took."""

    def __init__(self, url: str) -> None:
        self.address = urlsplit(url)
        self.connection = http.client.HTTPConnection(self.address.netloc)
        self.milliseconds: dict[str, list[float]] = {}

    def ask(self, label: str, path: str, body: object = None) -> Any:
        headers = {"Origin": f"http://{self.address.netloc}", "Content-Type": "application/json"}
        method, content = ("GET", None) if body is None else ("POST", json.dumps(body))
        start = time.perf_counter()
        self.connection.request(method, f"{self.address.path}api/{path}", content, headers)
        response = self.connection.getresponse()
        reply = response.read()
        self.milliseconds.setdefault(label, []).append(1000 * (time.perf_counter() - start))
        if response.status != 200:
            sys.exit(f"{path}: {reply.decode()}")
        return json.loads(reply)


def answer_to(question: dict[str, Any], number: int) -> dict[str, Any]:
    seen = [track for track in (question["track"], question["other"]) if track]
    about = {"tracks": [track["id"] for track in seen], "seen": seen}
    if question["kind"] == "same":
        return {"kind": "same", **about}
    if question["kind"] == "is":
        return {"kind": "confirm", "person": question["person"], **about}
    return {"kind": "name", "name": f"Person {number}", **about}


def session(client: Client) -> None:
    state = client.ask("first question", "state")
    for number in range(ANSWERS):
        if state["questions"]:
            state = client.ask("answer", "edit", answer_to(state["questions"][0], number))["state"]
    lead = state["people"][0]["id"]
    for _ in range(5):
        state = client.ask("undo", "undo", state["undo"]["id"])["state"]
        state = client.ask("redo", "redo", state["redo"]["id"])["state"]
        client.ask("people", "groups")
        tracks = client.ask("the lead's tracks", f"tracks/person/{lead}")["tracks"]
        client.ask("timeline", f"film/{state['films'][0]['id']}")
    for track in tracks[:3]:
        middle = (track["start"] + track["end"]) / 2
        client.ask("split a track", "edit", {"kind": "split_track", "track": track["id"], "time": middle})
    seen = [{key: track[key] for key in ("id", "frame", "version")} for track in tracks]
    everything = {"kind": "confirm", "tracks": [track["id"] for track in seen], "seen": seen, "person": lead}
    client.ask("confirm all the lead's", "edit", everything)
    for number in range(5):
        if questions := client.ask("state", "state")["questions"]:
            client.ask("answer after that", "edit", answer_to(questions[0], ANSWERS + number))


def in_browser(chromium: str, url: str) -> dict[str, list[float]]:
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        page.goto(url)
        answers = []
        for number in range(10):
            page.wait_for_timeout(400)
            page.keyboard.press("k")  # Keep answering, if the page says that it is enough.
            if page.locator("h1").count():
                answers.append(page.evaluate(ANSWER_IN_PAGE, f"Guest {number}"))
        page.get_by_role("link", name="People", exact=True).click()
        page.get_by_role("option").first.click()
        page.get_by_role("listbox", name="Tracks").wait_for()
        return {"answer, in Chromium": answers, "frame while scrolling": page.evaluate(SCROLL)}


def measure(project: Path) -> dict[str, list[float]]:
    command = [CASTLIST, "review", "--project", str(project), "--no-open"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            assert server.stdout
            client = Client(server.stdout.readline().strip())
            session(client)
            if chromium := next(filter(None, map(shutil.which, BROWSERS)), None):
                client.milliseconds |= in_browser(chromium, client.address.geturl())
        finally:
            server.terminate()
    return client.milliseconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    seed = parser.parse_args().seed
    for title, tracks, people, films, allowed in SIZES:
        with tempfile.TemporaryDirectory() as folder:
            project = Path(folder) / "synthetic.castlist"
            options = {"project": project, "tracks": tracks, "people": people, "films": films, "seed": seed}
            flags = [f"--{name}={value}" for name, value in options.items()]
            subprocess.run([CASTLIST, "synthetic", *flags], check=True, capture_output=True)
            milliseconds = measure(project)
        print(f"\nReview of a {title}: {tracks:,} tracks; an answer should take under {allowed} ms")
        print(f"{'':24}{'median ms':>10}{'worst ms':>10}")
        for label, times in milliseconds.items():
            print(f"{label:24}{statistics.median(times):10.1f}{max(times):10.1f}")


if __name__ == "__main__":
    main()
