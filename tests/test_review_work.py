"""From names to finished work in the review page: shots, selects, blur, attributes, the audit and imports."""

import re
import shutil

import opentimelineio as otio
import pytest
from playwright.sync_api import expect

from projects import click as place_of
from projects import listed, pointing
from review_page import click, download, open_person, press, rows, saved, visit

pytest_plugins = ["review_fixtures"]


def add_filter(page, label, name):
    page.get_by_role("button", name=label, exact=True).click()
    page.keyboard.type(f"{name}\n")


def test_shots_are_searched_played_and_exported_as_selects(review, castlist, demo, named):
    page, _ = review(named)
    visit(page, "Shots")
    shots = page.get_by_role("listbox", name="Shots").get_by_role("option")
    expect(shots).to_have_count(len(demo.cuts) + 1)
    add_filter(page, "With…", "ada")
    expect(shots).to_have_count(4)
    add_filter(page, "With…", "bruno")
    expect(shots).to_have_count(2)
    add_filter(page, "Without…", "chloe")
    expect(shots).to_have_count(1)
    page.reload()
    expect(shots).to_have_accessible_name(re.compile("^(Ada, Bruno|Bruno, Ada), at 0:02"))
    assert shots.locator("img").evaluate("(image) => image.decode().then(() => image.naturalWidth)") > 0

    # The film goes through FFmpeg, so the last frame is shown as a picture.
    shots.click()
    last = page.get_by_role("dialog").locator("img[src*='frame?']")
    expect(last).to_be_visible()
    time = float(re.search(r"time=([\d.]+)", last.get_attribute("src"))[1])
    assert round(time * demo.rate) == demo.cuts[2] - 1
    page.keyboard.press("Escape")

    page.get_by_role("button", name="Remove: without Chloé").click()
    expect(shots).to_have_count(2)
    page.get_by_label("handles").fill("0.2")
    with page.expect_download() as started:
        page.get_by_role("button", name="Selects", exact=True).click()
    timeline = otio.adapters.read_from_string(started.value.path().read_text(), "otio_json")
    clips = [clip.source_range for clip in timeline.video_tracks()[0].find_clips()]
    times = [time.to_seconds() for clip in clips for time in (clip.start_time, clip.end_time_exclusive())]
    assert times == pytest.approx([2.4, 4.4, 12.6, 14.4])

    page.goto(page.url.split("#")[0] + "#shots")
    for scale in ["Close", "Wide"]:
        page.get_by_role("button", name=scale).click()
        expect(shots).to_have_count(len(listed(castlist, "shots", named, "--scale", scale.lower())))
        page.get_by_role("button", name=scale).click()


def test_a_blurred_copy_keeps_only_those_who_are_ticked(review, named):
    page, server = review(named)
    visit(page, "Export")
    page.get_by_role("button", name=re.compile("blur", re.IGNORECASE)).click()
    expect(page.get_by_role("dialog").get_by_role("checkbox", checked=False)).to_have_count(4)
    page.get_by_role("dialog").get_by_label("Ada").check()
    with page.expect_response("**/api/export") as order:
        page.get_by_role("dialog").get_by_role("button", name="Export").click()
    assert order.value.ok and order.value.request.post_data_json["keep"] == [server.people()["Ada"]["id"]]
    page.get_by_role("group", name="Exporting").get_by_role("button", name="Stop").click()


def test_attributes_are_imported_edited_and_summed(review, named, tmp_path):
    cast = tmp_path / "cast.csv"
    cast.write_text("name,gender\nAda,woman\nBruno,man\nDev,woman\n")
    page, server = review(named)
    visit(page, "People")
    saved(page, lambda: page.get_by_label("Cast list").set_input_files(cast))
    open_person(page, "Dev")
    page.get_by_role("button", name="Edit").click()
    page.get_by_label("gender").fill("man")
    page.get_by_role("button", name="Add an attribute").click()
    page.keyboard.type("<b>age</b>")
    page.get_by_label("Value").fill("40")
    press(page, "Enter")
    expect(page.get_by_role("main")).to_contain_text("<b>age</b>: 40 · gender: man")

    visit(page, "Export")
    page.get_by_label("Screen time by").select_option("gender")
    seconds = {
        row["gender"]: float(row["seconds"]) for row in rows(download(page, "Seconds per person").path())
    }
    people = server.people()
    assert seconds["man"] == pytest.approx(people["Bruno"]["seconds"] + people["Dev"]["seconds"], abs=0.01)


def test_audited_frames_are_confirmed_or_corrected_and_give_intervals(review, castlist, named):
    page, server = review(named)
    visit(page, "Audit")
    page.get_by_role("button", name="Draw frames").click()
    page.get_by_label("Frames", exact=True).fill("4")
    press(page, "Enter")
    names = {person["id"]: name for name, person in server.people().items()}
    accept, said = page.get_by_role("button", name="That is everyone"), []
    ticked = page.get_by_role("group", name="In this frame").get_by_role("button", pressed=True)
    for number in range(4):
        expect(page.get_by_text(f"Frame {number + 1} of 4")).to_be_visible()
        frame = server.get("audit")["next"]
        present = {names[person] for person in frame["predicted"]}
        expect(ticked).to_have_count(len(present))
        if number == 1:
            page.get_by_role("button", name="Dev").click()
            present ^= {"Dev"}
        elif number == 2:
            page.keyboard.type("Eve\n")
            present.add("Eve")
        elif number == 3:
            theirs = {"film": 1, "time": frame["time"], "people": [], "newcomers": ["Finn"]}
            assert server.post("audit/check", theirs)[0] == 200
        expect(ticked).to_have_count(len(present))
        expect(accept).to_be_enabled()
        if number < 3:
            press(page, "ArrowRight")
        else:
            accept.click()
            expect(page.get_by_role("dialog")).to_contain_text("checked as showing Finn")
            click(page, "Use mine")
        said.append(present)
    expect(page.get_by_role("heading", name="Every frame is checked")).to_be_visible()
    stored = listed(castlist, "audit", named, "--list")
    assert [set(filter(None, (row["seen"] or "").split("; "))) for row in stored] == said
    expect(page.get_by_role("row", name="Eve")).to_contain_text(re.compile(r"0\.0 s.* to "))


@pytest.mark.parametrize(("choice", "name"), [("Keep mine", "Ada"), ("Take theirs", "Eve")])
def test_an_imported_answer_that_disagrees_is_a_conflict(
    review, castlist, demo, scanned, tmp_path, choice, name
):
    other = shutil.copy(scanned, tmp_path / "other.castlist")
    for project, said in [(scanned, "Ada"), (other, "Eve")]:
        castlist("label", "--project", project, *pointing(place_of(demo, "Ada")), "--name", said)
    castlist("import", other, "--project", scanned)
    page, server = review(scanned)
    visit(page, "Conflicts")
    expect(page.get_by_role("heading", name="An imported project says that this is Eve")).to_be_visible()
    expect(page.get_by_text("Here it is Ada")).to_be_visible()
    click(page, choice)
    expect(page.get_by_text("No conflicts")).to_be_visible()
    assert server.get("film/1/paths?from=0.6&to=0.6")[0]["person"] == server.people()[name]["id"]
