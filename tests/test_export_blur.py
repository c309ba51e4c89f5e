"""Blur. A face counts as hidden when nothing is left of its fine detail."""

from fractions import Fraction

import numpy as np
import pytest

from exports import NAMES, Exports, ffmpeg, frame_times, pictures, probe, tone_start
from ffmpeg_versions import fps_mode


def detail_left(before, after, face, shift=0):
    """How much of the fine detail in the middle of a face is still there: near 1 for all, near 0 for none."""
    width, height = 512, 288
    left, top = (
        round((face.x + 0.1 * face.width) * width + shift),
        round((face.y + 0.1 * face.height) * height),
    )
    box = np.s_[top : top + round(0.8 * face.height * height), left : left + round(0.8 * face.width * width)]
    one, other = (np.diff(picture[box].astype(float), n=2, axis=0) for picture in (before, after))
    return (one * other).sum() / (one * one).sum()


def outcome(film, blurred, faces):
    """For each person, whether each of their faces can be seen."""
    before, after = pictures(film), pictures(blurred)
    assert len(before) == len(after)
    seen = {}
    for face in faces:
        if face.eye == "left":
            seen.setdefault(face.person, []).append(
                detail_left(before[face.frame], after[face.frame], face) > 0.1
            )
    return seen


def assert_only(seen, *shown):
    assert {person for person, faces in seen.items() if any(faces)} == set(shown)
    assert all(np.mean(seen[person]) > 0.97 for person in shown)


def test_everyone_but_the_kept_is_hidden_with_the_sound_and_timing_kept(awkward, demo, tmp_path):
    output = awkward.file("blur", tmp_path / "a.mov", "--keep", NAMES["Ada"], "--keep", NAMES["Dev"])
    assert_only(outcome(awkward.film, output, demo.truth), "Ada", "Dev")
    assert frame_times(output) == pytest.approx(frame_times(awkward.film), abs=1e-5)
    sounds = [
        ffmpeg("-i", f"file:{path}", "-vn", "-c", "copy", "-f", "adts", "-")
        for path in (awkward.film, output)
    ]
    assert sounds[0] == sounds[1]
    assert tone_start(output) == pytest.approx(demo.cuts[-1] / awkward.rate, abs=0.01)
    assert probe(output, "-show_streams")["streams"][0]["tags"]["timecode"] == "01:00:55;00"


def test_one_person_is_hidden_with_whoever_might_be_them(awkward, demo, tmp_path):
    """The second stranger shares a frame with Bruno, and the first does not."""
    output = awkward.file("blur", tmp_path / "a.mp4", "--person", NAMES["Bruno"])
    assert_only(outcome(awkward.film, output, demo.truth), "Ada", "Chloé", "Dev", "Stranger 2")


def test_both_eyes_are_hidden(castlist, demo, named, tmp_path):
    output = Exports(castlist, demo.film, named, demo.rate).file("blur", tmp_path / "a.mkv", "--keep", "Ada")
    assert probe(output, "-show_streams")["streams"][0]["tags"]["stereo_mode"] == "left_right"
    before, after = (pictures(path, (1024, 288)) for path in (demo.film, output))
    seen = {}
    for face in demo.truth:
        # The demo puts a head a sixteenth of its height further left in the right eye.
        shifts = [512] if face.eye == "right" else [0, 512 - face.height * 288 / 0.74 / 16]
        for shift in shifts:
            seen.setdefault(face.person, []).append(
                detail_left(before[face.frame], after[face.frame], face, shift) > 0.1
            )
    assert_only(seen, "Ada")


def short(demo, film, graph, *options):
    ffmpeg("-i", demo.flat, "-filter_complex", graph, "-preset", "ultrafast", "-crf", 16, *options, film)
    return film


def test_a_face_that_the_scan_never_saw_is_hidden(castlist, demo, tmp_path):
    """For single frames, a stranger's face takes the very place of Ada's."""
    stranger = next(face for face in demo.truth if face.person == "Stranger 1")
    flashes, ada = (7, 18, 29), [face for face in demo.truth if face.frame < demo.cuts[0]]
    crop = f"crop=iw*{stranger.width}:ih*{stranger.height}:iw*{stranger.x}:ih*{stranger.y}"
    graph = f"split[ada][other];[other]select='eq(n,{stranger.frame})',{crop},setpts=0,"
    graph += f"scale={round(ada[0].width * 512)}:{round(ada[0].height * 288)},split=3[f7][f18][f29];[ada]null"
    for n in flashes:
        graph += f"[v{n}];[v{n}][f{n}]overlay=W*{ada[n].x}:H*{ada[n].y}:enable='eq(n,{n})'"
    film = short(demo, tmp_path / "film.mp4", graph, "-frames:v", demo.cuts[0])
    output = Exports.scan(castlist, demo, film, demo.rate).file("blur", tmp_path / "a.mp4", "--keep", "Ada")
    seen = outcome(film, output, ada)["Ada"]
    assert not any(seen[frame] for frame in flashes)
    assert np.mean(seen) > 0.7


def test_someone_forgotten_is_still_hidden(castlist, demo, tmp_path):
    film = short(demo, tmp_path / "film.mp4", "null", "-frames:v", demo.cuts[2])
    exports = Exports.scan(castlist, demo, film, demo.rate)
    castlist("forget", "--person", "Bruno", "--yes", "--project", exports.project)
    output = exports.file("blur", tmp_path / "a.mp4", "--keep", "Ada")
    assert_only(outcome(film, output, [face for face in demo.truth if face.frame < demo.cuts[2]]), "Ada")


@pytest.mark.parametrize("name", ["uneven.mkv", "broadcast.ts"])
def test_every_frame_keeps_its_time_against_the_sound(castlist, demo, tmp_path, name):
    """The picture starts after the sound in one film, and before it in the other."""
    late, picture = (0, "select='lt(n,20)+mod(n,3)',setpts=PTS+0.4/TB") if "mkv" in name else (0.4, "null")
    film, tone = tmp_path / name, "aevalsrc='sin(3000*t)*gte(t,1)':d=2"
    sources = ("-t", 2, "-i", demo.flat, "-itsoffset", late, "-f", "lavfi", "-i", tone)
    coding = ("-c:v", "libx264", "-preset", "ultrafast", "-c:a", "mp2", *fps_mode("passthrough"))
    ffmpeg(*sources, "-vf", picture, *coding, film)
    output = Exports.scan(castlist, demo, film, Fraction(25)).file("blur", tmp_path / "a.mp4")
    before, after = (np.array(frame_times(path)) for path in (film, output))
    assert after - after[0] == pytest.approx(before - before[0], abs=1e-3)
    assert tone_start(output) == pytest.approx(tone_start(film), abs=0.03)


def test_no_cover_picture_and_no_tag_is_carried_over(castlist, demo, tmp_path):
    film = tmp_path / "film.mp4"
    sources = ("-t", 1, "-i", demo.flat, "-i", demo.portraits / "Bruno.png", "-map", 0, "-map", 1)
    cover = ("-c", "copy", "-disposition:v:1", "attached_pic", "-metadata", "title=With Bruno")
    ffmpeg(*sources, *cover, film)
    assert len(probe(film, "-show_streams")["streams"]) == 2
    output = Exports.scan(castlist, demo, film, demo.rate).file("blur", tmp_path / "a.mp4")
    assert len(probe(output, "-show_streams")["streams"]) == 1
    assert b"With Bruno" not in output.read_bytes()


def test_two_eyes_in_two_files_come_out_side_by_side(castlist, demo, tmp_path):
    left, right, project = tmp_path / "left.mp4", tmp_path / "right.mp4", tmp_path / "p.castlist"
    for eye, x in [(left, 0), (right, 512)]:
        ffmpeg("-i", demo.film, "-vf", f"crop=512:288:{x}:0", "-frames:v", 12, "-crf", 16, eye)
    castlist("scan", left, "--right", right, "--project", project)
    output = Exports(castlist, left, project, demo.rate).file("blur", tmp_path / "a.mp4")
    before, after = pictures(demo.film, (1024, 288)), pictures(output, (1024, 288))
    assert len(after) == 12
    for face in demo.truth[:12]:
        assert (
            max(detail_left(before[face.frame], after[face.frame], face, shift) for shift in (0, 503)) < 0.1
        )
    assert np.abs(before[5, :, -40:] - after[5, :, -40:]).mean() < 2


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("blur", "--keep", "Ada", "--person", "Bruno"), "not both"),
        (("blur", "--with", "Ada"), "whole film"),
        (("blur", "--faces-only"), "whole film"),
        (("blur", "--keep", "Adda"), "Adda"),
        (("video", "--keep", "Ada"), "would show everyone"),
    ],
)
def test_a_request_that_could_leak_is_refused(castlist, named, tmp_path, options, cause):
    assert cause in castlist.fails(
        "export", "--project", named, "-o", tmp_path / "a.mp4", "--format", *options
    )
    assert list(tmp_path.iterdir()) == [named]
