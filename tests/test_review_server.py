"""The review server without a browser: who gets in, and what bad requests do."""

import json
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from review_page import Server

PAGE = Path(__file__).parent.parent / "crates" / "review" / "page"


@pytest.fixture
def server(castlist, named):
    server = Server(castlist, named)
    yield server
    server.kill()


def test_nothing_is_served_without_the_token(server):
    track = server.tracks("Ada")[0]["id"]
    for path in ["", "page/main.js", "api/state", f"face/{track}/0", "film/1/file"]:
        assert server.request(server.url + path)[0] == 200
        for prefix in ["/", f"/{'0' * 32}/"]:
            status, _, body = server.request(server.origin + prefix + path)
            assert status == 403 and b"castlist review" in body
    assert server.request(server.url.rstrip("/"))[0] == 200


def test_another_host_or_origin_changes_nothing(server):
    before = server.get("state")
    edit = json.dumps({"kind": "remove", "person": before["people"][0]["id"]}).encode()
    for headers in [
        {},
        {"Origin": "null"},
        {"Origin": "http://elsewhere.invalid"},
        {"Origin": "http://elsewhere.invalid", "Host": "elsewhere.invalid"},
    ]:
        headers["Content-Type"] = "application/json"
        assert server.request(f"{server.url}api/edit", edit, headers)[0] == 403
    assert server.request(f"{server.url}api/state", headers={"Host": "elsewhere.invalid"})[0] == 403
    assert server.get("state") == before


def test_every_file_of_the_page_is_in_the_binary_under_a_strict_policy(server):
    for file in [*PAGE.glob("*.js"), *PAGE.glob("*.css")]:
        status, headers, body = server.request(f"{server.url}page/{file.name}")
        assert (status, body) == (200, file.read_bytes()), file.name
        assert headers["Content-Security-Policy"].startswith("default-src 'self';")


def test_each_start_has_its_own_token_and_a_busy_port_is_named(castlist, server, named):
    second = Server(castlist, named)
    second.kill()
    assert urlsplit(second.url).path != urlsplit(server.url).path
    port = urlsplit(server.url).port
    assert f"port {port}" in castlist.fails("review", "--project", named, "--no-open", "--port", port)
    assert "no project" in castlist.fails("review", "--project", named.with_name("none"), "--no-open")


def test_bad_edits_are_refused_with_a_reason(server):
    before = server.get("state")
    track = server.tracks("Ada")[0]["id"]
    box = {"x": 2, "y": 2, "width": 1, "height": 1}
    for edit in [
        {"kind": "name", "tracks": [track], "name": "  "},
        {"kind": "name", "tracks": [track], "name": "x" * 100_000},
        {"kind": "name", "tracks": [track, 2**50], "name": "Eve"},
        {"kind": "reject", "tracks": [track], "person": 999},
        {"kind": "split_track", "track": track, "time": -1},
        {"kind": "different", "tracks": [track, track]},
        {"kind": "draw", "film": 1, "time": 1, "rect": box, "name": "Eve"},
        {"kind": "dance"},
    ]:
        status, reason = server.post("edit", edit)
        assert 400 <= status < 500 and reason, edit
    for path in ["api/film/9", "api/track/7", "film/9/frame?time=0&eye=left", "page/nothing.js"]:
        assert server.request(server.url + path)[0] == 404, path
    assert server.get("state") == before


def test_two_servers_on_one_project_keep_every_edit(castlist, server, named):
    other = Server(castlist, named)
    tracks = [track["id"] for name in server.people() for track in server.tracks(name)]

    def name(number):
        edit = {"kind": "name", "tracks": [tracks[number]], "name": f"Actor {number}"}
        return (server, other)[number % 2].post("edit", edit)[0]

    with ThreadPoolExecutor(4) as pool:
        statuses = set(pool.map(name, range(len(tracks))))
    other.kill()
    assert statuses == {200}
    assert [server.tracks(f"Actor {number}")[0]["id"] for number in range(len(tracks))] == tracks


def test_undo_never_takes_back_an_edit_that_the_page_has_not_seen(server):
    seen = server.get("state")["undo"]["id"]
    server.post("edit", {"kind": "name", "tracks": [server.tracks("Ada")[0]["id"]], "name": "Eve"})
    status, reason = server.post("undo", seen)
    assert status == 422 and "Eve" in reason
    assert "Eve" in server.people()


def test_the_film_is_served_in_ranges(server, demo):
    status, headers, body = server.request(f"{server.url}film/1/file", headers={"Range": "bytes=100-199"})
    film = demo.film.read_bytes()
    assert (status, body, headers["Content-Range"]) == (206, film[100:200], f"bytes 100-199/{len(film)}")


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGINT")
def test_ctrl_c_stops_it_cleanly(server):
    server.get("state")
    server.process.send_signal(signal.SIGINT)
    assert server.process.wait(10) == 0
