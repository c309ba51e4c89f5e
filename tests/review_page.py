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
    expect(page.get_by_role("status")).to_contain_text(re.compile("^(Saved|Undone): "))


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


def open_person(page, name):
    visit(page, "People")
    page.get_by_role("listbox", name="Named people").get_by_role("option", name=f"{name}, ").click()
    expect(page.get_by_role("heading", level=1)).to_have_text(name)


def truly(demo, track):
    """Who a track of a question is."""
    rect, frame = track["still"]["rect"], round(track["still"]["time"] * demo.rate)
    faces = [face for face in demo.truth if face.frame == frame]
    return min(faces, key=lambda face: abs(face.centre[0] - rect["x"] - rect["width"] / 2)).person


def download(page, title):
    visit(page, "Export")
    with page.expect_download() as started:
        page.get_by_role("button", name=title).first.click()
    return started.value


def rows(path):
    with open(path, newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))
