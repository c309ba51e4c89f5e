"""An answer goes to the face that the user saw, once, and replaces nothing that they have not seen."""

import re
import subprocess

import pytest
from playwright.sync_api import expect

from projects import click as place_of
from projects import listed, pointing, remux
from review_page import (
    ask_is,
    cards,
    click,
    draw_box,
    give_name,
    open_person,
    press,
    saved,
    tiles,
    visit,
    watch,
)

pytest_plugins = ["review_fixtures"]

HELD = "The project has changed elsewhere"


def middle(track):
    rect = track["still"]["rect"]
    return track["still"]["time"], rect["x"] + rect["width"] / 2, rect["y"] + rect["height"] / 2


def asked_face(page):
    return page.get_by_alt_text("The face in question").first.get_attribute("src")


def edits(castlist, project):
    return [row["edit"] for row in listed(castlist, "history", project)]


def double_click(page, control):
    """Slowly enough for the page to have moved on between the clicks."""
    control.hover()
    saved(page, lambda: (page.mouse.down(), page.mouse.up()))
    page.wait_for_timeout(200)
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    page.wait_for_timeout(300)


@pytest.mark.parametrize("answer", ["name", "reject"])
@pytest.mark.parametrize("early", [True, False])
def test_an_answer_in_the_player_stays_with_the_clicked_moment(review, named, answer, early):
    page, server = review(named)
    # Ada's first track lasts 1.4 s. Its best face is on the far side of the split in one of the two cases.
    clicked, split = (0.0, 0.04) if early else (1.36, 1.36)
    watch(page, server, clicked)
    page.get_by_role("button", name="Ada, ").click()
    give_name(page, "Eve") if answer == "name" else click(page, "Reject")
    watch(page, server, split)
    page.locator(".box").click()
    click(page, "Split here")
    pieces = [path for path in server.get("film/1/paths?from=0&to=1.36") if path["version"] > 0]
    assert [(path["start"], path["end"]) for path in pieces] == [
        pytest.approx((0, 0.04) if early else (1.36, 1.4))
    ]


def test_an_answer_follows_its_face_through_a_split_made_elsewhere(review, castlist, demo, named):
    page, server = review(named)
    watch(page, server, 1.2)
    page.get_by_role("button", name="Ada, ").click()
    castlist("split", "--project", named, *pointing(place_of(demo, "Ada")))
    give_name(page, "Eve")
    (track,) = [track for track in server.tracks("Eve") if track["confirmed"]]
    assert 0 < track["start"] < 1.2 < track["end"]


@pytest.mark.parametrize(("first", "choice"), [("tab", "Keep that"), ("command", "Use mine")])
def test_the_second_to_answer_is_told_of_the_first_and_chooses(review, castlist, scanned, first, choice):
    page, server = review(scanned)
    track = server.get("state")["questions"][0]["track"]
    face = asked_face(page)
    if first == "tab":
        give_name(review(scanned, server)[0], "Eve")
    else:
        castlist("label", "--project", scanned, *pointing(middle(track)), "--name", "Eve")
    page.keyboard.type("Finn\n")
    dialog = page.get_by_role("dialog", name="Changed elsewhere")
    expect(dialog).to_contain_text("has since been named Eve")
    assert set(server.people()) == {"Eve"}
    dialog.get_by_role("button", name=choice).click()
    expect(page.get_by_alt_text("The face in question").first).not_to_have_attribute("src", face)
    name = "Finn" if choice == "Use mine" else "Eve"
    assert server.get(f"track/{track['id']}")["person"] == server.people()[name]["id"]


def test_a_question_stays_while_another_writer_edits(review, castlist, demo, named):
    page, server = review(named)
    track = server.tracks("Ada")[0]
    ask_is(page, server, track)
    castlist("label", "--project", named, *pointing(place_of(demo, "Stranger 1")), "--name", "Eve")
    expect(page.get_by_role("region", name="Named so far")).to_contain_text("Eve")
    expect(page.get_by_text(HELD)).to_be_visible()
    expect(page.get_by_role("heading", name="Is this Ada?")).to_be_focused()
    press(page, "ArrowRight")
    assert server.get(f"track/{track['id']}")["confirmed"]
    expect(page.get_by_text(HELD)).to_be_hidden()


def test_the_tile_under_the_cursor_stays_while_another_writer_edits(review, named):
    page, server = review(named)
    first, second, *_ = server.tracks("Bruno")
    open_person(page, "Bruno")
    expect(tiles(page)).to_have_count(4)
    page.keyboard.press("ArrowRight")
    page.keyboard.press("ArrowRight")
    server.post("edit", {"kind": "ignore", "tracks": [first["id"]]})
    expect(page.get_by_text(HELD)).to_be_visible()
    press(page, "c")
    assert [track["id"] for track in server.tracks("Bruno") if track["confirmed"]] == [second["id"]]
    expect(tiles(page)).to_have_count(3)


def test_a_double_click_answers_one_question(review, castlist, scanned):
    page, _ = review(scanned)
    double_click(page, page.get_by_role("button", name="Skip"))
    assert edits(castlist, scanned) == ["skip a question"]


def test_a_double_click_settles_one_conflict(review, named):
    page, server = review(named)
    together = [
        path["id"] for time in (3.4, 13.5) for path in server.get(f"film/1/paths?from={time}&to={time}")[:2]
    ]
    server.post("edit", {"kind": "name", "tracks": together, "name": "Ada"})
    visit(page, "Conflicts")
    buttons = page.get_by_role("button", name="Yes, twice in this frame")
    expect(buttons).to_have_count(2)
    double_click(page, buttons.first)
    assert server.get("state")["conflicts"] == 1


def test_no_letter_of_a_name_is_an_answer(review, castlist, named):
    page, server = review(named)
    before = edits(castlist, named)
    for name in ["nina", "Yara", "sam", "Ian", "olga"]:
        ask_is(page, server, server.tracks("Ada")[0])
        page.keyboard.type(name)
        expect(page.get_by_role("combobox")).to_have_value(name)
    assert edits(castlist, named) == before
    press(page, "Enter")
    assert edits(castlist, named) == ["name 1 track as olga", *before]


def test_a_restored_track_has_its_name_again(review, scanned):
    page, server = review(scanned)
    give_name(page, "Eve")
    before = server.tracks("Eve")
    open_person(page, "Eve")
    tiles(page).and_(page.get_by_label("confirmed")).click()
    press(page, "i")
    assert server.tracks("Eve") == []
    page.goto(f"{server.url}#ignored")
    tiles(page).click()
    click(page, "Restore")
    assert [track | {"version": 0} for track in server.tracks("Eve")] == [
        track | {"version": 0} for track in before
    ]


def test_a_rejection_is_taken_back_from_its_box(review, named):
    page, server = review(named)
    watch(page, server, 0.6)
    page.get_by_role("button", name="Ada, ").click()
    click(page, "Reject")
    page.get_by_role("button", name="Face, unnamed").click()
    click(page, "Take back “not Ada”")
    expect(page.get_by_role("button", name="Ada, inferred")).to_be_visible()


def test_a_box_drawn_over_most_of_a_confirmed_face_is_a_new_face(review, named):
    page, server = review(named)
    watch(page, server, 0.6)
    page.get_by_role("button", name="Ada, ").click()
    click(page, "Confirm")
    box, area = (
        page.get_by_role("button", name="Ada, confirmed").bounding_box(),
        page.locator(".boxes").bounding_box(),
    )
    width, height = box["width"] / area["width"], box["height"] / area["height"]
    x, y = (box["x"] - area["x"]) / area["width"], (box["y"] - area["y"]) / area["height"]
    draw_box(page, x + 0.4 * width, y, width, height)
    give_name(page, "Eve")
    expect(page.get_by_role("button", name=re.compile("^(Ada|Eve), confirmed"))).to_have_count(2)

    # The drawn face does not depend on the other's answers.
    page.get_by_role("button", name="Ada, ").press("Enter")
    click(page, "Clear answer")
    expect(page.get_by_role("button", name="Ada, inferred")).to_be_visible()
    assert [track["end"] - track["start"] < 1.1 for track in server.tracks("Eve") if track["confirmed"]] == [
        True
    ]


def test_a_drawn_box_that_misses_every_face_changes_nobody_else(review, castlist, demo, named, tmp_path):
    castlist("scan", remux(demo.flat, tmp_path / "second.mp4"), "--project", named)
    page, server = review(named)
    before = {name: {track["id"] for track in server.tracks(name)} for name in demo.cast}
    for number, (time, x) in enumerate([(7.3, 0.2), (0.6, 0.75), (3.4, 0.42)]):
        watch(page, server, time)
        draw_box(page, x, 0.1, 0.12, 0.3)
        give_name(page, f"Extra {number}")
        assert len(server.tracks(f"Extra {number}")) == 1
        assert {name: {track["id"] for track in server.tracks(name)} for name in demo.cast} == before


def test_moving_three_faces_parts_two_leads_who_had_one_name(review, castlist, tmp_path):
    project = tmp_path / "leads.castlist"
    castlist("synthetic", "--project", project, "--tracks", 200, "--people", 4, "--named", 4)
    page, server = review(project)
    first, second = list(server.people().values())[:2]
    own = {track["id"] for track in server.tracks(second["name"])}
    server.post("edit", {"kind": "merge", "into": first["id"], "people": [second["id"]], "tracks": []})
    page.goto(f"{server.url}#person/{first['id']}")
    page.reload()
    # The clearest are last, as is the face that was given the wrong name.
    expect(tiles(page).first).to_be_visible()
    page.keyboard.press("ArrowRight")
    page.keyboard.press("End")
    for track in [track for track in server.tracks(first["name"]) if track["id"] in own][-3:]:
        tiles(page).filter(has=page.locator(f"img[src^='face/{track['id']}/']")).click()
    page.keyboard.press("m")
    give_name(page, "Eve")
    moved = {track["id"] for track in server.tracks("Eve")}
    assert moved <= own and len(moved) >= 0.9 * len(own)


def import_cast(page, path, text):
    path.write_text(text, encoding="utf-8")
    visit(page, "People")
    saved(page, lambda: page.get_by_label("Cast list").set_input_files(path))
    visit(page, "Questions")


def test_a_surname_or_a_name_without_accents_means_the_existing_person(review, scanned, tmp_path):
    page, server = review(scanned)
    cast = {"lovelace": "Ada Lovelace", "chloe": "Chloé", "zoe oneil": "Zoë O’Neil", "Soren": "Søren Berg"}
    import_cast(page, tmp_path / "cast.txt", "\n".join(cast.values()))
    for typed, name in cast.items():
        give_name(page, typed)
        expect(page.get_by_role("status")).to_contain_text(f"as {name}")
        press(page, "Control+z")
    assert set(server.people()) == set(cast.values())

    page.keyboard.type("Berg")
    page.get_by_role("option", name="New person").click()
    expect(page.get_by_role("status")).to_contain_text("as Berg")


def test_mending_a_wrong_cast_member_keeps_both_as_imported(review, scanned, tmp_path):
    page, server = review(scanned)
    import_cast(page, tmp_path / "cast.csv", "name,identifier,note\nAda,Q1,the lead\nBruno,Q2,her brother\n")
    give_name(page, "Bruno")
    tracks = len(server.tracks("Bruno"))
    open_person(page, "Bruno")
    page.get_by_role("button", name="Edit").click()
    page.get_by_role("dialog").get_by_label("Name", exact=True).fill("Ada")
    page.keyboard.press("Enter")
    click(page, "Merge")
    expect(page.get_by_role("heading", level=1)).to_have_text("Ada")
    cast = {name: (one["identifier"], one["note"], one["tracks"]) for name, one in server.people().items()}
    assert cast == {"Ada": ("Q1", "the lead", tracks), "Bruno": ("Q2", "her brother", 0)}


def test_a_refused_edit_keeps_what_was_typed(review, castlist, named):
    page, server = review(named)
    open_person(page, "Ada")
    page.get_by_role("button", name="Edit").click()
    form = page.get_by_role("dialog", name="Edit person")
    name, note = form.get_by_label("Name", exact=True), form.get_by_label("Note")
    note.fill("typed with care")
    name.fill("x" * 300)
    page.keyboard.press("Enter")
    expect(page.get_by_role("status")).to_contain_text("at most 200 characters")
    name.fill("Bruno")
    page.keyboard.press("Enter")
    page.get_by_role("dialog", name="Bruno already exists").get_by_role("button", name="Cancel").click()
    expect(note).to_have_value("typed with care")

    ada = server.people()["Ada"]["id"]
    server.post(
        "edit", {"kind": "describe", "person": ada, "details": {"note": {"was": "", "now": "theirs"}}}
    )
    name.fill("Ada")
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog", name="Changed elsewhere")).to_contain_text("theirs")
    click(page, "Use mine")
    assert server.people()["Ada"]["note"] == "typed with care"


def test_a_person_who_was_merged_or_removed_elsewhere_is_followed_or_missed(review, castlist, named):
    page, server = review(named)
    open_person(page, "Ada")
    address, title = page.url, page.get_by_role("heading", level=1)
    castlist("person", "merge", "Ada", "Dev", "--project", named)
    expect(title).to_have_text("Dev")
    expect(page.get_by_role("status")).to_contain_text("Ada was merged into Dev")
    castlist("person", "merge", "Dev", "Bruno", "--project", named)
    expect(title).to_have_text("Bruno")
    page.goto(address)
    expect(page).to_have_url(f"{server.url}#person/{server.people()['Bruno']['id']}")
    expect(tiles(page).first).to_be_visible()
    castlist("person", "remove", "Bruno", "--project", named)
    expect(page.get_by_role("heading", name="Bruno has been removed")).to_be_visible()
    castlist("undo", "--project", named)
    expect(title).to_have_text("Bruno")


def test_redo_redoes_the_edit_that_it_names(review, castlist, scanned):
    page, server = review(scanned)
    give_name(page, "Eve")
    press(page, "Alt+s")
    press(page, "Control+z")
    redo = page.get_by_role("banner").get_by_role("button", name="Redo")
    expect(redo).to_have_attribute("title", "Redo: skip a question")
    page.route("**/api/revision", lambda route: route.fulfill(json=0))
    castlist("undo", "--project", scanned)
    redo.click()
    expect(page.get_by_role("status")).to_contain_text("the project has changed")
    assert server.people() == {}
    page.unroute("**/api/revision")
    expect(redo).to_have_attribute("title", "Redo: name 1 track as Eve")
    redo.click()
    expect(page.get_by_role("status")).to_contain_text("Redone: name 1 track as Eve")


def test_naming_goes_on_while_a_scan_saves_its_stretches(review, castlist, demo, scanned, tmp_path):
    page, server = review(scanned)
    film = remux(demo.flat, tmp_path / "long.mp4", loops=3)
    face, track = asked_face(page), server.get("state")["questions"][0]["track"]
    with subprocess.Popen(
        [castlist.path, "scan", film, "--project", scanned], stdout=subprocess.DEVNULL
    ) as scan:
        other, _ = review(scanned, server)
        visit(other, "People")
        while scan.poll() is None:
            cards(other, "Unnamed groups").last.click(modifiers=["ControlOrMeta"])
            press(other, "i")
            press(other, "Control+z")
    assert scan.returncode == 0 and asked_face(page) == face
    give_name(page, "Eve")
    tracks = server.tracks("Eve")
    assert [one["id"] for one in tracks if one["confirmed"]] == [track["id"]]
    assert {one["film"] for one in tracks} == {1, 2}
