"""The review page's player."""

import base64
import io
import re
import shutil
import subprocess

import pytest
from PIL import Image, ImageChops, ImageStat
from playwright.sync_api import expect

from demo.film import head, place, render_shot, scenery
from review_page import download, draw_box, give_name, open_person, rows, tiles, visit, watch

pytest_plugins = ["review_fixtures"]

# Pauses the player soon after a time, and tells what it then shows.
PAUSE_AFTER = """async (time) => {
    const [video, slider] = ["video", "[aria-label=Position]"].map((name) => document.querySelector(name));
    while (slider.valueAsNumber < time) await new Promise(requestAnimationFrame);
    document.querySelector("[aria-label=Pause]").click();
    await new Promise((resolve) => setTimeout(resolve, 200));
    const size = [video.videoWidth, video.videoHeight];
    const canvas = Object.assign(document.createElement("canvas"), { width: size[0], height: size[1] });
    canvas.getContext("2d").drawImage(video, 0, 0);
    const { left, width } = document.querySelector(".box").style;
    const centre = (parseFloat(left) + parseFloat(width) / 2) / 100;
    return { time: slider.valueAsNumber, size, centre, picture: canvas.toDataURL() };
}"""


def ffmpeg(*arguments, **options):
    subprocess.run(["ffmpeg", "-v", "error", *map(str, arguments)], check=True, **options)


@pytest.mark.parametrize("form", ["stereo", "plain", "mpeg2", "unplayable-mp4", "no-h264"])
def test_the_player_shows_one_eye_with_boxes_on_the_faces(review, castlist, demo, form, tmp_path):
    film = {"stereo": demo.film, "plain": demo.flat, "no-h264": demo.film}.get(form)
    if not film:
        film = tmp_path / ("film.ts" if form == "mpeg2" else "film.mp4")
        coding = ["-c:v", "mpeg2video", "-q:v", "3", "-c:a", "mp2" if form == "mpeg2" else "aac", "-t", "8"]
        sound = ["-f", "lavfi", "-i", "sine"]
        subprocess.run(["ffmpeg", "-v", "error", "-i", demo.flat, *sound, *coding, film], check=True)
    project = tmp_path / "film.castlist"
    castlist("scan", film, "--project", project, "--portraits", demo.portraits)
    page, _ = review(project)
    if form == "no-h264":
        page.evaluate("() => { MediaSource.isTypeSupported = (type) => type.includes('webm'); }")
    visit(page, "Film")
    page.get_by_role("button", name="Next appearance of Chloé").press("Enter")
    expect(page.get_by_role("button", name="Chloé, ")).to_be_visible()
    page.keyboard.press("Space")
    seen = page.evaluate(PAUSE_AFTER, 6.0)

    # Chloé crosses the picture, so her box and the picture are both wrong if the clock is.
    frame = int(seen["time"] * demo.rate + 0.01)
    face = next(face for face in demo.truth if face.frame == frame)
    assert seen["size"] == [demo.width, demo.height]
    assert seen["centre"] == pytest.approx(face.centre[0], abs=0.04)
    shown = Image.open(io.BytesIO(base64.b64decode(seen["picture"].split(",")[1]))).convert("L")
    pictures, _ = render_shot(4, demo.cuts[3], 0)
    eyes = [picture.crop((0, 0, demo.width, demo.height)).convert("L") for picture in pictures]
    errors = [ImageStat.Stat(ImageChops.difference(shown, eye)).mean[0] for eye in eyes]
    assert demo.cuts[3] + errors.index(min(errors)) == pytest.approx(frame, abs=2)

    page.get_by_role("slider").press("End")
    for _ in range(10):
        page.keyboard.press(",")
    page.keyboard.press("Space")
    page.wait_for_function("() => document.querySelector('video').ended")
    expect(page.get_by_role("button", name="Play")).to_be_visible()


def test_a_click_on_a_lane_goes_there_and_a_drawn_box_adds_a_face(review, named, demo):
    page, server = review(named)
    visit(page, "Film")
    lane = page.get_by_role("button", name="Next appearance of Dev")
    empty_shot = 7.3
    lane.click(position={"x": lane.bounding_box()["width"] * empty_shot * demo.rate / demo.frames, "y": 10})
    expect(page.locator(".clock")).to_contain_text("0:07 /")
    expect(page.locator(".box")).to_have_count(0)
    draw_box(page, 0.2, 0.2, 0.2, 0.4)
    give_name(page, "Eve")
    expect(page.get_by_role("button", name="Eve, confirmed")).to_be_visible()
    (track,) = server.tracks("Eve")
    rect = server.get(f"track/{track['id']}")["still"]["rect"]
    assert track["start"] <= empty_shot < track["end"]
    assert list(rect.values()) == pytest.approx([0.2, 0.2, 0.2, 0.4], abs=0.01)


def test_without_the_video_everything_but_playing_works(review, castlist, demo, tmp_path):
    film, project = shutil.copy(demo.flat, tmp_path / "gone.mp4"), tmp_path / "gone.castlist"
    castlist("scan", film, "--project", project)
    film.unlink()
    page, server = review(project)
    pictures_load = "() => [...document.images].every((image) => image.hidden || image.naturalWidth > 0)"
    page.wait_for_function(pictures_load)
    give_name(page, "Eve")
    visit(page, "Film")
    expect(page.get_by_text("gone.mp4 is not where it was scanned")).to_be_visible()
    expect(page.get_by_role("button", name="Play")).to_be_disabled()
    expect(page.get_by_role("button", name="Eve, ")).to_be_visible()
    page.wait_for_function(pictures_load)
    assert {row["name"] for row in rows(download(page, "Appearances").path())} == {"Eve"}


def test_a_stream_keeps_its_sound_if_it_starts_slowly_or_the_sound_ends_early(
    review, castlist, demo, tmp_path
):
    film, project = tmp_path / "film.mkv", tmp_path / "film.castlist"
    ffmpeg("-i", demo.flat, "-f", "lavfi", "-i", "sine=duration=1", "-c:v", "copy", "-c:a", "mp2", film)
    castlist("scan", film, "--project", project)
    page, server = review(project)
    page.clock.install()
    held = []
    page.route("**/stream?*", lambda route: held.append(route))
    watch(page, server, 0.2)
    with page.expect_request("**/stream?*"):
        page.get_by_role("button", name="Play").click()
    page.clock.run_for(12_000)
    (request,) = held
    request.continue_()
    expect(page.locator(".clock")).to_contain_text("0:02 /")
    assert page.evaluate("document.querySelector('video').webkitAudioDecodedByteCount") > 0

    page.unroute("**/stream?*")
    page.keyboard.press("ArrowRight")
    expect(page.locator(".clock")).to_contain_text("0:08 /")


def test_back_and_a_reload_keep_the_place_in_the_film(review, named):
    page, server = review(named)
    watch(page, server, 0.4)
    page.keyboard.press("ArrowRight")
    page.keyboard.press("ArrowRight")
    expect(page).to_have_url(re.compile("#film/1/10.4$"))
    page.reload()
    expect(page.locator(".clock")).to_contain_text("0:10 /")
    page.get_by_role("link", name="Ada").click()
    expect(tiles(page)).to_have_count(4)
    page.go_back()
    expect(page.locator(".clock")).to_contain_text("0:10 /")
    page.get_by_role("slider").press("Home")
    expect(page).to_have_url(re.compile("#film/1/0$"))
    page.reload()
    expect(page.get_by_role("slider")).to_have_value("0")


def test_a_film_that_goes_missing_is_shown_as_stills_until_it_is_found(review, castlist, demo, tmp_path):
    film, project = shutil.copy(demo.film, tmp_path / "film.sbs.mp4"), tmp_path / "film.castlist"
    castlist("scan", film, "--project", project, "--portraits", demo.portraits)
    page, server = review(project)

    def find(path):
        page.get_by_role("button", name="Find the film").click()
        page.get_by_label("Its path").fill(str(path))
        page.keyboard.press("Enter")

    watch(page, server, 0.4)
    moved = film.rename(tmp_path / "moved.mp4")
    page.keyboard.press("ArrowRight")
    expect(page.get_by_role("alert")).to_contain_text("film.sbs.mp4 is not where it was scanned")
    expect(page.locator(".screen > img")).to_have_attribute("src", re.compile("^still/"))
    find(demo.flat)
    expect(page.get_by_role("status")).to_contain_text(demo.flat.name)
    page.get_by_label("Its path").fill(f'"{moved}"')
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Play")).to_be_enabled()
    expect(page.locator(".screen > img")).to_have_attribute("src", re.compile("^film/1/frame"))

    open_person(page, "Ada")
    tiles(page).first.dblclick()
    picture, slider = page.get_by_alt_text("The frame"), page.get_by_role("slider")
    expect(picture).to_have_attribute("src", re.compile("^film/1/frame"))
    moved.rename(film)
    slider.fill("7")
    expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text("only stills are shown")
    expect(picture).to_have_attribute("src", re.compile("^still/"))
    expect(page.get_by_role("button", name="Split before this frame")).to_be_disabled()
    find(film)
    expect(slider).to_be_enabled()


def test_the_box_keeps_up_with_a_fast_face(review, castlist, demo, tmp_path):
    film, project, face = tmp_path / "fast.mp4", tmp_path / "fast.castlist", head(10, 2, 100)
    lefts = [20 + 25 * (15 - abs(frame - 15)) for frame in range(31)]
    pictures = [scenery(0).crop((0, 0, demo.width, demo.height)) for _ in lefts]
    for picture, left in zip(pictures, lefts, strict=True):
        place(picture, face, left, 70, 10)
    source = ["-f", "rawvideo", "-pix_fmt", "rgb24", "-s", f"{demo.width}x{demo.height}", "-r", 25, "-i", "-"]
    ffmpeg(*source, "-pix_fmt", "yuv420p", film, input=b"".join(picture.tobytes() for picture in pictures))
    castlist("scan", film, "--project", project)
    page, server = review(project)
    assert server.get("state")["tracks"] <= 2
    # Between two samples the box cuts the corner of the turn.
    for frame in [0, 3, 6, 9, 12, 19, 22, 25, 28, 30]:
        watch(page, server, frame / 25)
        box, area = page.locator(".box").bounding_box(), page.locator(".boxes").bounding_box()
        centre = (box["x"] + box["width"] / 2 - area["x"]) / area["width"] * demo.width
        assert centre == pytest.approx(lefts[frame] + face.width / 2, abs=face.width / 2), frame
