"""Exports from the review page, and the questions as a page of pictures."""

import csv
import io
import re
import shutil
import subprocess
from zipfile import ZipFile

from playwright.sync_api import expect

from projects import remux
from review_page import download, give_name, rows, visit

pytest_plugins = ["review_fixtures"]


def test_options_folders_and_videos_are_exported(review, named):
    page, _ = review(named)
    visit(page, "Export")
    page.get_by_role("button", name=re.compile("^Cut ")).click()
    with page.expect_download() as started:
        page.keyboard.type("chl\n")
    probe = ["ffprobe", "-v", "error", "-show_entries", "format=duration", "-of", "csv=p=0"]
    assert 4 < float(subprocess.check_output([*probe, started.value.path()])) < 14
    assert (
        started.value.suggested_filename.endswith(".cut.mp4") and "Chloé" in started.value.suggested_filename
    )

    page.get_by_label("Person").first.select_option(label="Ada")
    page.get_by_label("Bridge gaps").fill("0")
    assert [row["name"] for row in rows(download(page, "Appearances").path())] == ["Ada"] * 4
    with ZipFile(download(page, "Face crops").path()) as archive:
        assert {name.split("/")[1] for name in archive.namelist() if name.endswith(".jpg")} == {"Ada"}

    page.get_by_label("Start timecode").fill("soon")
    page.get_by_role("button", name="DaVinci Resolve").click()
    expect(page.get_by_role("status")).to_contain_text("soon")


def test_several_files_arrive_as_one_archive_that_names_no_temporary_folder(
    review, castlist, demo, named, tmp_path
):
    second = remux(demo.flat, tmp_path / "second.mp4")
    castlist("scan", second, "--project", named)
    page, _ = review(named)
    started = download(page, "ELAN")
    assert started.suggested_filename == "named.elan.zip"
    expect(page.get_by_role("status")).to_have_text("Downloading named.elan.zip")
    with ZipFile(started.path()) as archive:
        texts = [archive.read(name).decode() for name in archive.namelist()]
    relative = [re.search('RELATIVE_MEDIA_URL="(.*?)"', text)[1] for text in texts]
    assert relative == ["./demo.sbs.mp4", "./second.mp4"]

    second.unlink()
    page.get_by_role("button", name="Video with names").click()
    expect(page.get_by_role("status")).to_contain_text("second.mp4")
    expect(page.get_by_role("group", name="Exporting")).to_have_count(0)


def test_a_video_export_runs_on_through_naming_and_a_reload_until_it_is_stopped(review, scanned):
    page, _ = review(scanned)
    # However fast the machine, the page sees an export that is under way.
    under_way = re.compile(r"/api/export/\d+$")
    page.route(under_way, lambda route: route.fulfill(json={"share": 0.5}))
    visit(page, "Export")
    progress = page.get_by_role("group", name="Exporting: Video with names")
    page.get_by_role("button", name="Video with names").click()
    progress.get_by_role("button", name="Stop").click()
    expect(page.get_by_role("status")).to_have_text("Stopped: Video with names")
    expect(progress).to_have_count(0)

    page.get_by_role("button", name="Video with names").click()
    expect(progress).to_be_visible()
    page.mouse.click(5, 300)
    visit(page, "Questions")
    give_name(page, "Eve")
    page.reload()
    expect(progress.get_by_role("progressbar")).to_have_js_property("value", 0.5)
    with page.expect_download(timeout=60_000) as started:
        page.unroute(under_way)
    assert (
        started.value.suggested_filename.endswith(".named.mp4")
        and started.value.path().stat().st_size > 50_000
    )


def test_suggest_writes_its_questions_as_a_page_of_pictures(castlist, browser, demo, tmp_path):
    film, project = shutil.copy(demo.flat, tmp_path / "a<b>&amp;.mp4"), tmp_path / "film.castlist"
    castlist("scan", film, "--project", project)
    film.unlink()
    pictures = tmp_path / "questions.html"
    printed = castlist(
        "suggest", "--project", project, "-n", 4, "--format", "csv", "--pictures", pictures
    ).stdout
    table = list(csv.DictReader(io.StringIO(printed.lstrip("\ufeff"))))
    with browser.new_page() as page:
        page.goto(pictures.as_uri())
        expect(page.locator("h2")).to_have_text([f"Row {row}: Who is this?" for row in range(2, 6)])
        assert page.evaluate("[...document.images].every((image) => image.naturalWidth > 0)")
        for row, section in zip(table, page.locator("section").all(), strict=True):
            name, time = section.locator("figcaption").inner_text().split(", 0:")
            assert name == film.name and abs(float(time) - float(row["time"])) < 0.06
            box, frame = section.locator("rect").bounding_box(), section.locator("svg").bounding_box()
            assert box["x"] < frame["x"] + float(row["x"]) * frame["width"] < box["x"] + box["width"]
    castlist("suggest", "--project", project, "--pictures", pictures)
    assert "is a project" in castlist.fails("suggest", "--project", project, "--pictures", project)
