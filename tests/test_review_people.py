"""People without a face, in the review page and under a label."""

import sqlite3
import struct
from contextlib import closing

import pytest
from playwright.sync_api import expect

from projects import listed, pointing
from review_page import download, give_name, pose, press, rows, watch

pytest_plugins = ["review_fixtures"]

# In the demo's third shot, Bruno is on the right.
TIME, HEAD, CHEST, BODY = 3.4, (0.715, 0.45), (0.62, 0.9), (0.55, 0.2, 0.35, 0.8)
SIGHTING = struct.Struct("<I4fI")


def turn_away(project):
    """Stores Bruno's track of that shot as a scan stores someone who is seen only from behind."""
    with closing(sqlite3.connect(project)) as db, db:
        there = db.execute(
            "SELECT id, sightings, faces FROM tracks WHERE ? BETWEEN start_time AND end_time", [TIME]
        )
        track, sightings, faces = max(there, key=lambda row: SIGHTING.unpack_from(row[1])[1])
        seen = list(SIGHTING.iter_unpack(sightings))
        # An estimated head is so much larger than the face that two detectors' faces would not be matched.
        heads = b"".join(
            SIGHTING.pack(frame, x - w / 2, y - h / 2, 2 * w, 2 * h, 0) for frame, x, y, w, h, _ in seen
        )
        body = SIGHTING.pack(seen[0][0], *BODY, 0)
        db.execute(
            "UPDATE tracks SET sightings = ?, body = ?, face_spans = x'', faces = ? WHERE id = ?",
            [heads, body, faces[:20] + bytes(8), track],
        )
        db.execute("UPDATE features SET vectors = x'' WHERE track = ?", [track])
        db.execute("DELETE FROM observations WHERE track = ?", [track])
        db.execute("DELETE FROM cache")


def from_behind(server):
    (track,) = [path for path in server.get(f"film/1/paths?from={TIME}&to={TIME}") if path["faceless"]]
    return track


def test_an_answer_on_a_face_meets_its_head_and_a_label_meets_a_body(castlist, named):
    castlist("label", "--project", named, *pointing((TIME, *HEAD)), "--name", "Eve")
    turn_away(named)
    assert listed(castlist, "answers", named, "--lost") == []
    relabelled = castlist("label", "--project", named, *pointing((TIME, *CHEST)), "--name", "Finn")
    assert "was Eve and is now Finn" in relabelled.stderr
    assert "(0.45, 0.90)" in castlist.fails(
        "label", "--project", named, *pointing((TIME, 0.45, 0.9)), "--name", "Gus"
    )


def test_the_player_shows_someone_from_behind_and_a_click_on_the_body_names_them(review, named):
    turn_away(named)
    page, server = review(named)
    watch(page, server, TIME)
    area, body = page.locator(".boxes").bounding_box(), page.locator(".faceless + .whole").bounding_box()
    assert (body["x"] - area["x"]) / area["width"] == pytest.approx(BODY[0], abs=0.01)
    page.mouse.click(area["x"] + CHEST[0] * area["width"], area["y"] + CHEST[1] * area["height"])
    give_name(page, "Eve")
    assert [track["id"] for track in server.tracks("Eve")] == [from_behind(server)["id"]]
    assert server.people()["Eve"]["seconds"] == pytest.approx(1.6)
    expect(page.get_by_role("button", name="Eve, confirmed")).to_be_visible()

    def on_screen():
        return {
            row["name"]
            for row in rows(download(page, "Seconds per person").path())
            if float(row["seconds"]) > 0
        }

    everyone = on_screen()
    page.get_by_label("only the time in which a face is seen").check()
    assert everyone - on_screen() == {"Eve"}


def test_a_question_on_someone_from_behind_shows_them_whole_between_their_shots(review, named):
    turn_away(named)
    page, server = review(named)
    track, bruno = from_behind(server)["id"], server.people()["Bruno"]["id"]
    while (asked := server.get("state")["questions"][0]["track"]["id"]) != track:
        server.post("edit", {"kind": "skip", "tracks": [asked]})
    pose(page, server, kind="is", person=bruno, worthwhile=True)
    expect(page.get_by_role("heading", name="Is this Bruno?")).to_be_focused()
    expect(page.locator(".neighbours figcaption")).to_have_text(["The shot before: Bruno", "The shot after"])
    assert page.get_by_alt_text("The person in question").evaluate(
        "(image) => image.decode().then(() => true)"
    )
    frame, spot = (page.locator(f".question {part}").first.bounding_box() for part in [".screen", ".spot"])
    assert spot["width"] / frame["width"] == pytest.approx(BODY[2], abs=0.01)
    press(page, "ArrowRight")
    assert (from_behind(server)["person"], from_behind(server)["confirmed"]) == (bruno, True)
