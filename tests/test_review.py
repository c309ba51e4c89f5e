"""The review page in a headless browser, on the demo film: the main path and each view."""

import re

import pytest
from playwright.sync_api import expect

from demo.score import score
from review_page import (
    ask_is,
    cards,
    click,
    download,
    give_name,
    open_person,
    pose,
    press,
    rows,
    saved,
    tiles,
    truly,
    visit,
    watch,
)

pytest_plugins = ["review_fixtures"]

AWKWARD_NAMES = ['<img src=x onerror="window.hacked=1">', "=1+1", "Zoë O'Neil", "李 & <b>"]
# The controls that reach beyond the window's sides.
CUT_OFF = """() => [...document.querySelectorAll("a, button, input, select")]
    .filter((control) => control.getBoundingClientRect().right > innerWidth + 0.5)
    .map((control) => control.outerHTML)"""


def answer_questions(page, server, demo, names):
    """Answers truthfully, by keyboard alone, until the page says that it is enough."""
    asked = []
    while (questions := server.get("state")["questions"]) and questions[0]["worthwhile"]:
        question = questions[0]
        asked.append((question["kind"], question["track"]["id"], question["person"], question["other"]))
        assert asked[-1] not in asked[:-1]
        person = truly(demo, question["track"])
        title = page.get_by_role("heading", level=1)
        if question["kind"] == "same":
            expect(title).to_have_text("Same person?")
            press(page, "ArrowRight" if truly(demo, question["other"]) == person else "ArrowLeft")
        elif question["kind"] == "is":
            press(
                page, "ArrowRight" if title.text_content() == f"Is this {names.get(person)}?" else "ArrowLeft"
            )
        elif person in names:
            expect(title).to_have_text("Who is this?")
            give_name(page, names[person])
        else:
            press(page, "Alt+i")
    expect(page.get_by_role("link", name="Check the people")).to_be_focused()
    return asked


def test_name_the_film_correct_a_mistake_undo_restart_and_export(review, scanned, demo):
    page, server = review(scanned)
    assert len(answer_questions(page, server, demo, {name: name for name in demo.cast})) <= 10
    assert int(page.get_by_role("progressbar").get_attribute("aria-valuenow")) >= 85

    open_person(page, "Ada")
    expect(tiles(page)).to_have_count(4)
    tiles(page).first.click()
    page.keyboard.press("m")
    give_name(page, "Dev")
    expect(tiles(page).and_(page.get_by_label("confirmed"))).not_to_have_count(0)
    assert len(server.tracks("Ada")) < 4

    server.kill()
    expect(page.get_by_role("alert")).to_contain_text("Your answers are saved")
    page, server = review(scanned)
    open_person(page, "Ada")
    press(page, "Control+z")
    expect(tiles(page)).to_have_count(4)

    server.kill()
    page, server = review(scanned)
    click(page, "Redo")
    assert len(server.tracks("Ada")) < 4
    click(page, "Undo", page.get_by_role("banner"))
    result = score(demo.truth, download(page, "Faces").path())
    assert result.right >= 0.95 and result.wrong == 0 and result.strangers_named == 0


def test_names_stay_text_in_every_view_and_in_exports(review, scanned, demo):
    page, server = review(scanned)
    answer_questions(page, server, demo, dict(zip(demo.cast, AWKWARD_NAMES, strict=True)))
    assert set(server.people()) == set(AWKWARD_NAMES)
    for name in AWKWARD_NAMES:
        open_person(page, name)
    for view in ["Questions", "People", "Film"]:
        visit(page, view)
        for name in AWKWARD_NAMES:
            expect(page.get_by_role("main").get_by_text(name, exact=True).first).to_be_visible()
        assert page.locator("img[src=x], .name b").count() == 0
    exported = {row["name"] for row in rows(download(page, "Appearances").path())}
    assert exported == {"'=1+1" if name == "=1+1" else name for name in AWKWARD_NAMES}
    assert page.evaluate("window.hacked") is None


def test_a_skipped_question_stays_skipped_after_a_restart(review, scanned):
    page, server = review(scanned)
    expect(page.locator(".faces:not(.small) img").nth(2)).to_be_visible()
    skipped = []
    for _ in range(3):
        skipped.append(page.get_by_alt_text("The face in question").first.get_attribute("src"))
        press(page, "Alt+s")
        server.kill()
        page, server = review(scanned)
        assert page.get_by_alt_text("The face in question").first.get_attribute("src") not in skipped


def test_an_answer_that_was_not_saved_is_not_shown_as_done(review, scanned):
    page, server = review(scanned)
    server.kill()
    page.keyboard.type("Ada\n")
    expect(page.get_by_role("status")).to_contain_text("not answering")
    expect(page.get_by_role("combobox")).to_have_value("Ada")
    expect(page.get_by_role("progressbar")).to_have_attribute("aria-valuenow", "0")


def test_an_imported_cast_list_completes_names(review, scanned, tmp_path):
    cast = tmp_path / "cast.csv"
    cast.write_text("Name;Identifier\nAda Lovelace;Q7259\nZoë O'Neil;\n", encoding="utf-8-sig")
    page, server = review(scanned)
    visit(page, "People")
    saved(page, lambda: page.get_by_label("Cast list").set_input_files(cast))
    visit(page, "Questions")
    field = page.get_by_role("combobox")
    expect(field).to_be_focused()
    page.keyboard.type("zoe")
    expect(page.get_by_role("option").first).to_contain_text("Zoë O'Neil")
    field.clear()
    give_name(page, "a")
    ada = server.people()["Ada Lovelace"]
    assert ada["tracks"] > 0 and ada["identifier"] == "Q7259"

    page.keyboard.type("Ada")
    page.keyboard.press("Backspace")
    press(page, "Enter")
    assert server.people()["Ada"]["tracks"] > 0


def test_a_note_is_kept_and_renaming_to_a_taken_name_offers_a_merge(review, named):
    page, server = review(named)
    open_person(page, "Ada")
    page.get_by_role("button", name="Edit").click()
    for label, text in {"Name": "Ada L.", "Note": "the lead", "Identifier": "Q7259"}.items():
        page.get_by_role("dialog").get_by_label(label).fill(text)
    press(page, "Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text("Ada L.")
    exported = download(page, "Everything").path().read_text(encoding="utf-8")
    assert "the lead" in exported and "Q7259" in exported

    open_person(page, "Dev")
    page.get_by_role("button", name="Edit").click()
    page.get_by_role("dialog").get_by_label("Name").fill("ada  l.")
    page.keyboard.press("Enter")
    page.get_by_label("Keep Dev in the cast").uncheck()
    click(page, "Merge", page.get_by_role("dialog", name="Ada L. already exists"))
    expect(page.get_by_role("heading", level=1)).to_have_text("Ada L.")
    assert "Dev" not in server.people()
    press(page, "Control+z")
    assert "Dev" in server.people()
    press(page, "Control+z")
    assert server.people()["Ada"]["note"] == ""


def test_many_tracks_are_confirmed_and_rejected_by_keyboard(review, named):
    page, server = review(named)
    open_person(page, "Bruno")
    expect(tiles(page).and_(page.get_by_label("inferred"))).to_have_count(4)
    for key in ["ArrowRight", "Space", "Shift+ArrowRight", "Shift+ArrowRight"]:
        page.keyboard.press(key)
    expect(page.get_by_role("toolbar")).to_contain_text("3 tracks")
    press(page, "c")
    expect(tiles(page).and_(page.get_by_label("confirmed"))).to_have_count(3)
    expect(tiles(page).first).to_have_accessible_name(re.compile("inferred"))
    tiles(page).first.click()
    press(page, "r")
    assert [track["confirmed"] for track in server.tracks("Bruno")] == [True] * 3


def test_groups_are_split_merged_named_and_ignored(review, scanned):
    page, server = review(scanned)
    groups = cards(page, "Unnamed groups")
    visit(page, "People")
    expect(groups).to_have_count(6)
    groups.first.click()
    tiles(page).first.click()
    press(page, "s")
    visit(page, "People")
    expect(groups).to_have_count(7)
    press(page, "Control+z")
    expect(groups).to_have_count(6)

    for index in [4, 5]:
        groups.nth(index).click(modifiers=["ControlOrMeta"])
    press(page, "m")
    expect(groups).to_have_count(5)
    groups.first.get_by_text("Add a name").click()
    give_name(page, "Eve")
    expect(groups).to_have_count(4)

    page.get_by_role("button", name="Ignore extras").click()
    page.get_by_role("spinbutton").fill("3")
    expect(page.get_by_role("dialog")).to_contain_text("1 unnamed group,")
    press(page, "Enter")
    page.get_by_role("link", name="2 ignored").click()
    expect(tiles(page)).to_have_count(2)
    page.get_by_role("button", name="Select all").click()
    click(page, "Restore")
    assert server.get("groups")["ignored"] == 0


def test_a_track_is_split_at_the_chosen_frame(review, named, demo):
    page, server = review(named)
    whole = server.tracks("Ada")[0]
    open_person(page, "Ada")
    tiles(page).first.dblclick()
    page.get_by_role("slider").fill("10")
    click(page, "Split before this frame")
    spans = [span[:2] for lane in server.get("film/1")["lanes"] for span in lane["spans"]]
    cut = whole["start"] + 10 / demo.rate
    assert pytest.approx([whole["start"], cut]) in spans and pytest.approx([cut, whole["end"]]) in spans


def test_a_person_twice_in_a_frame_is_a_conflict_that_a_mirror_settles(review, named):
    page, server = review(named)
    watch(page, server, 3.4)
    page.get_by_role("button", name="Ada, ").click()
    click(page, "Confirm")
    page.get_by_role("button", name="Bruno, ").click()
    give_name(page, "Ada")
    visit(page, "Conflicts")
    expect(page.get_by_role("heading", name="Ada is twice in one frame")).to_be_visible()
    click(page, "Not Ada", page.get_by_role("group", name="Face 2"))
    expect(page.get_by_text("No conflicts")).to_be_visible()
    press(page, "Control+z")
    click(page, "Yes, twice in this frame")
    expect(page.get_by_text("No conflicts")).to_be_visible()
    assert sum(track["start"] < 3.4 < track["end"] for track in server.tracks("Ada")) == 2


def test_two_tabs_and_a_command_see_and_keep_each_others_edits(review, castlist, scanned):
    one, server = review(scanned)
    two, _ = review(scanned, server)
    visit(two, "People")
    give_name(one, "Eve")
    expect(cards(two)).to_have_count(1)
    cards(two, "Unnamed groups").first.get_by_text("Add a name").click()
    give_name(two, "Finn")
    castlist("person", "rename", "Eve", "Eva", "--project", scanned)
    expect(one.get_by_role("region", name="Named so far")).to_contain_text("Eva")
    assert set(server.people()) == {"Eva", "Finn"}
    castlist("undo", "--project", scanned)
    expect(cards(two).filter(has_text="Eve")).to_be_visible()


def test_a_long_list_holds_only_the_rows_in_sight(review, castlist, tmp_path):
    project = tmp_path / "long.castlist"
    castlist("synthetic", "--project", project, "--tracks", 3000, "--people", 3, "--named", 3)
    page, server = review(project)
    lead = server.get("state")["people"][0]
    open_person(page, lead["name"])
    page.keyboard.press("ArrowRight")
    page.keyboard.press("End")
    expect(page.locator(f"[aria-posinset='{lead['tracks']}']")).to_be_in_viewport()
    assert tiles(page).count() < 150 < lead["tracks"] / 5
    page.keyboard.press("Control+a")
    press(page, "c")
    assert all(track["confirmed"] for track in server.tracks(lead["name"]))


@pytest.mark.parametrize(("width", "scheme"), [(1280, "light"), (768, "dark"), (340, "light")])
def test_every_view_fits_the_width_and_labels_its_controls(review, named, width, scheme):
    page, _ = review(named, viewport={"width": width, "height": 900}, color_scheme=scheme)
    for view in ["Questions", "People", "Ada", "Film", "Conflicts", "Export", "Shots", "Audit"]:
        (open_person if view == "Ada" else visit)(page, view)
        expect(page.get_by_role("main").get_by_role("heading").first).to_be_attached()
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), view
        assert page.evaluate(CUT_OFF) == [], view
        outline = page.locator("body").aria_snapshot()
        roles = "button|link|img|combobox|slider|searchbox|spinbutton|option|listbox"
        assert not re.findall(rf"- (?:{roles})(?::|$| \[)", outline, re.MULTILINE), outline
    background = "Number(getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0]) < 128"
    assert page.evaluate(background) == (scheme == "dark")
    page.get_by_role("button", name="Light or dark").click()
    assert page.evaluate(background) != (scheme == "dark")


def test_is_this_takes_yes_no_or_another_name(review, named):
    page, server = review(named)
    for key, track in zip(["ArrowRight", "ArrowLeft", None], server.tracks("Ada"), strict=False):
        ask_is(page, server, track)
        if key is None:
            page.keyboard.type("Eve")
        press(page, key or "Enter")
        now = server.get(f"track/{track['id']}")
        assert (now["person"] == track["person"], now["confirmed"]) == (
            key == "ArrowRight",
            key != "ArrowLeft",
        )
    assert "Eve" in server.people()


def test_an_answer_that_a_rescan_leaves_without_a_face_is_listed(review, castlist, demo, tmp_path):
    project = tmp_path / "flat.castlist"
    castlist("scan", demo.flat, "--project", project)
    page, _ = review(project)
    give_name(page, "Eve")
    castlist("scan", demo.flat, "--project", project, "--min-face", 0.9)
    visit(page, "Conflicts")
    expect(page.get_by_text("This is Eve")).to_be_visible()
    click(page, "Dismiss")
    expect(page.get_by_text("No conflicts")).to_be_visible()


def test_a_pairwise_answer_joins_two_groups_or_keeps_them_apart(review, scanned):
    page, server = review(scanned)
    pair = server.get("groups")["groups"][-2:]
    for key, groups in [("Alt+y", 5), ("Alt+n", 6)]:
        first, second = (server.get(f"track/{track['id']}") for track in pair)
        pose(page, server, kind="same", track=first, other=second)
        expect(page.get_by_role("heading", name="Same person?")).to_be_focused()
        press(page, key)
        assert len(server.get("groups")["groups"]) == groups
