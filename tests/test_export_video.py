"""The film with names drawn in, and a person's cut, compared frame by frame with the film."""

import os
import shutil
from fractions import Fraction

import numpy as np
import pytest

from exports import NAMES, Exports, ffmpeg, frames_shown, pictures, probe, tone_start
from ffmpeg_versions import fps_mode


@pytest.fixture(scope="module")
def broadcast(castlist, demo, tmp_path_factory):
    """A transport stream: no index, a late start, and sound that begins before the picture."""
    film = tmp_path_factory.mktemp("broadcast") / "capture.ts"
    late = (
        "-vf",
        "setpts=PTS+0.4/TB",
        "-af",
        "adelay=400",
        *fps_mode("passthrough"),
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
    assert frames_shown(output, exports.film) == expected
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
    assert "film.mp4: the film is no longer there" in castlist.fails(*export)
    assert list(tmp_path.iterdir()) == [project]


def colour_of(path, at):
    """The colour of a frame as a player shows it: by the file's own tag."""
    matrix = {"bt709": "bt709", "smpte170m": "bt601", "bt470bg": "bt601"}[
        probe(path, "-show_streams")["streams"][0]["color_space"]
    ]
    convert = f"crop=16:16:0:0,scale=in_color_matrix={matrix},format=rgb24"
    return list(ffmpeg("-ss", at, "-i", path, "-frames:v", 1, "-vf", convert, "-f", "rawvideo", "-")[:3])


def test_colours_survive_in_films_of_either_matrix(castlist, tmp_path):
    project, boxes = tmp_path / "p.castlist", tmp_path / "boxes.csv"
    boxes.write_text("".join(f"{frame},1,80,40,30,30\n" for frame in range(1, 11)))
    for matrix, tag in [("bt709", "bt709"), ("bt601", "smpte170m")]:
        green = (
            f"color=0x00b400:s=160x90:r=10:d=1,format=rgb24,scale=out_color_matrix={matrix},format=yuv420p"
        )
        ffmpeg("-f", "lavfi", "-i", green, "-colorspace", tag, film := tmp_path / f"{matrix}.mp4")
        castlist("scan", film, "--boxes", boxes, "--project", project)
        castlist("label", "--video", film, "--time", 0.5, "--name", "Patch", "--project", project)
    exports = Exports(castlist, None, project, 10)
    cut = exports.file("cut", tmp_path / "cut.mp4", "--person", "Patch")
    named = exports.file("video", tmp_path / "named.mp4", "--video", "bt709")
    for path, at in [(cut, 0.5), (cut, 1.5), (named, 0.5)]:
        assert colour_of(path, at) == pytest.approx([0, 180, 0], abs=5)


@pytest.mark.skipif(os.name != "posix", reason="FFmpeg is wrapped in a shell script")
def test_an_ffmpeg_without_libass_and_x264_still_cuts_and_names_what_it_lacks(awkward, tmp_path):
    real, wrapper = shutil.which("ffmpeg"), tmp_path / "bin" / "ffmpeg"
    wrapper.parent.mkdir()
    wrapper.write_text(
        f"#!/bin/sh\ncase \"$*\" in *-filters|*-encoders) '{real}' \"$@\" | grep -Ev ' ass |264';;\n"
        f"*) exec '{real}' \"$@\";; esac\n"
    )
    wrapper.chmod(0o755)
    lean = {"PATH": f"{wrapper.parent}{os.pathsep}{os.environ['PATH']}"}
    export = ("export", "--project", awkward.project, "--output", tmp_path / "a.mp4", "--format")
    assert "libass" in awkward.castlist.fails(*export, "video", env=lean)
    awkward.castlist(*export, "cut", "--with", NAMES["Ada"], "--with", NAMES["Chloé"], env=lean)
    assert probe(tmp_path / "a.mp4", "-show_streams")["streams"][0]["codec_name"] == "mpeg4"
