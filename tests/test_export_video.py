"""The film with names drawn in, and a person's cut, compared frame by frame with the film."""

import shutil
import signal
import subprocess
import sys
import time
from fractions import Fraction

import numpy as np
import pytest

from exports import NAMES, Exports, ffmpeg


def pictures(path, size=(512, 288)):
    raw = ffmpeg(
        "-i",
        f"file:{path}",
        "-s",
        "{}x{}".format(*size),
        *["-fps_mode", "passthrough", "-pix_fmt", "gray", "-f", "rawvideo", "-"],
    )
    return np.frombuffer(raw, np.uint8).reshape(-1, size[1], size[0]).astype(np.int16)


def tone_start(path):
    """Seconds from the first frame to the first sound."""
    raw = ffmpeg("-i", f"file:{path}", "-af", "aresample=8000:first_pts=0", "-ac", 1, "-f", "f32le", "-")
    first = ffmpeg(
        "-i", f"file:{path}", "-an", "-frames:v", 1, "-fps_mode", "passthrough", "-f", "framecrc", "-"
    ).decode()
    base = Fraction(first.split("#tb 0:")[1].split()[0])
    return (
        np.argmax(np.abs(np.frombuffer(raw, np.float32)) > 0.2) / 8000
        - int(first.splitlines()[-1].split(",")[2]) * base
    )


@pytest.fixture(scope="module")
def broadcast(castlist, demo, tmp_path_factory):
    """A transport stream: no index, a late start, and sound that begins before the picture."""
    film = tmp_path_factory.mktemp("broadcast") / "capture.ts"
    late = (
        "-vf",
        "setpts=PTS+0.4/TB",
        "-af",
        "adelay=400",
        "-fps_mode",
        "passthrough",
        "-output_ts_offset",
        100,
    )
    return Exports.scan(castlist, demo, Exports.retime(demo, film, Fraction(25), *late), 25)


@pytest.mark.parametrize("form", ["awkward", "broadcast"])
def test_boxes_are_drawn_on_exactly_the_frames_of_their_faces(form, request, demo, tmp_path):
    exports = request.getfixturevalue(form)
    output = exports.file("video", tmp_path / "it's [a]; 50%.mp4")
    drawn = np.abs(pictures(output) - pictures(exports.film)) > 30
    faces = exports.faces()
    assert set(np.flatnonzero(drawn.sum(axis=(1, 2)) > 150)) == {face.frame for face in faces}
    seen = []
    for face in faces:
        left, right = round(face.x * demo.width), round((face.x + face.width) * demo.width)
        top, bottom = round(face.y * demo.height), round((face.y + face.height) * demo.height)
        picture = drawn[face.frame]
        assert picture[(top + bottom) // 2 : bottom - 4, left + 4 : right - 4].mean() < 0.01
        seen.append(picture[bottom - 3 : bottom + 4, left:right].any(axis=0).mean())
    # A line is invisible where the picture is as bright as it.
    assert np.median(seen) > 0.7
    assert tone_start(output) == pytest.approx(demo.cuts[-1] / exports.rate, abs=0.04)
    assert list(tmp_path.iterdir()) == [output]


def test_markup_in_a_name_is_drawn_as_text(castlist, demo, named, tmp_path):
    castlist("person", "rename", "Ada", r"{\fs200\an5}a\Nb", "--project", named)
    exports = Exports(castlist, demo.film, named, demo.rate)
    drawn = np.abs(pictures(exports.file("video", tmp_path / "a.mkv"))[10] - pictures(demo.flat)[10]) > 30
    face = next(face for face in exports.faces() if face.frame == 10)
    lines, columns = np.nonzero(drawn[: round(face.y * demo.height) - 3])
    assert 5 < np.ptp(lines) < 20
    assert np.ptp(columns) > 80


@pytest.mark.parametrize(("form", "person"), [("awkward", NAMES["Ada"]), ("broadcast", "Ada")])
def test_a_cut_has_exactly_the_frames_of_the_appearances(form, person, request, demo, tmp_path):
    exports = request.getfixturevalue(form)
    output = exports.file("cut", tmp_path / "cut.mp4", "--person", person)
    expected = [
        frame for one in exports.appearances("--person", person) for frame in range(one.first, one.end)
    ]
    film = pictures(exports.film, (128, 72))
    shown = [
        np.square(film - picture, dtype=np.int32).sum(axis=(1, 2)).argmin()
        for picture in pictures(output, (128, 72))
    ]
    assert shown == expected
    assert tone_start(output) == pytest.approx(
        sum(n < demo.cuts[-1] for n in expected) / exports.rate, abs=0.04
    )


def test_a_cut_joins_films_of_any_size_and_rate_with_or_without_sound(castlist, demo, named, tmp_path):
    other = Exports.retime(demo, tmp_path / "other.mkv", Fraction(50), "-vf", "pad=512:400")
    castlist("scan", other, "--project", named)
    exports = Exports(castlist, None, named, demo.rate)
    output = exports.file("cut", tmp_path / "cut.mov", "--person", "Chloé")
    appearances = exports.appearances("--person", "Chloé")
    frames = sum(one.end - one.first for one in appearances)
    assert len(pictures(output)) == pytest.approx(frames, abs=len(appearances) / 2)
    assert tone_start(output) == pytest.approx(frames / demo.rate - 0.8, abs=0.15)


def test_a_missing_film_or_ffmpeg_is_named(castlist, demo, tmp_path):
    film = shutil.copy(demo.flat, tmp_path / "film.mp4")
    project = Exports.scan(castlist, demo, film, demo.rate).project
    export = ("export", "--project", project, "--format", "video", "--output", tmp_path / "a.mp4")
    assert "ffmpeg" in castlist.fails(*export, env={"PATH": tmp_path}).lower()
    film.unlink()
    assert "film.mp4 is gone" in castlist.fails(*export)
    assert list(tmp_path.iterdir()) == [project]


@pytest.mark.skipif(sys.platform == "win32", reason="Ctrl-C cannot be sent to one process")
def test_ctrl_c_leaves_nothing_behind(awkward, tmp_path):
    command = [awkward.castlist.path, "export", "--project", awkward.project, "--format", "cut", "--gap", "0"]
    people = [option for name in NAMES.values() for option in ("--person", name)]
    with subprocess.Popen([*command, *people], cwd=tmp_path, stderr=subprocess.PIPE, text=True) as export:
        while export.poll() is None and not list(tmp_path.glob(".*/0.mov")):
            time.sleep(0.002)
        export.send_signal(signal.SIGINT)
        assert "stopped" in export.stderr.read()
    assert (export.returncode, list(tmp_path.iterdir())) == (1, [])
