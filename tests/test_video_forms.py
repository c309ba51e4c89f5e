"""The demo film, saved as users' files really are, gives the same frames, cuts and names."""

import io
import os
import shutil
import sqlite3
import sys
from contextlib import closing

import numpy as np
import pytest
from PIL import Image

from ffmpeg_versions import ffmpeg_offers, fps_mode
from scanning import H264, encode, ffmpeg, frame_times, naming_score, stored

HDR = "zscale=tin=bt709:pin=bt709:min=bt709:t={}:p=bt2020:m=bt2020nc:npl=203,format=yuv420p10le"
FLAT_FORMS = {
    "plain.mp4": [],
    "anamorphic.mkv": ["-vf", "scale=360:288,setdar=16/9"],
    "odd-size-444.mkv": ["-vf", "format=yuv444p,scale=511:287"],
    "broadcast.ts": ["-vf", "fps=50,interlace", "-flags", "+ildct+ilme", "-output_ts_offset", "3600"],
    "dvd.vob": ["-vf", "scale=720:576,setdar=16/9", "-c:v", "mpeg2video", "-q:v", "3", "-bf", "2"],
    "late-start.mkv": ["-output_ts_offset", "7.3"],
    "ten-bit.mov": ["-c:v", "prores_ks", "-profile:v", "0", "-pix_fmt", "yuv422p10le"],
    "full-range.avi": ["-c:v", "mjpeg", "-q:v", "3"],
    "hevc.mp4": ["-c:v", "libx265", "-preset", "ultrafast", "-x265-params", "log-level=none"],
    "pq.mkv": ["-vf", HDR.format("smpte2084"), "-color_trc", "smpte2084"],
    "hlg.mkv": ["-vf", HDR.format("arib-std-b67"), "-color_trc", "arib-std-b67"],
    "-日本 it's [a],b;c 100%d.mp4" if os.name == "nt" else "-日本 it's [a]:b;c 100%d.mp4": [],
}
SWAP = "stereo3d=sbsl:sbsr"
STEREO_FORMS = {
    "flagged.mkv": (["-metadata:s:v", "stereo_mode=left_right"], []),
    "right-first.mkv": (["-vf", SWAP, "-metadata:s:v", "stereo_mode=right_left"], []),
    "bottom-top.mkv": (["-vf", "stereo3d=sbsl:abr", "-metadata:s:v", "stereo_mode=bottom_top"], []),
    "half-sei.mp4": (["-vf", "scale=iw/2:ih,setsar=1", "-x264-params", "frame-packing=3"], []),
    "Film.3D.Half-OU.mp4": (["-vf", "stereo3d=sbsl:abl,scale=iw:ih/2,setsar=1"], []),
    "untagged.mp4": (["-vf", SWAP], ["--stereo", "sbs-rl"]),
}


@pytest.fixture
def scan(castlist, demo, tmp_path):
    """Scans and names a video in a new project."""

    def run(video, *options):
        project = tmp_path / "forms.castlist"
        done = castlist("scan", video, "--project", project, "--portraits", demo.portraits, *options)
        return project, done.stdout + done.stderr

    return run


def assert_named(castlist, project, truth, least=0.97):
    score = naming_score(castlist, project, truth)
    assert score.right >= least and score.wrong <= 0.01 and score.strangers_named <= 0.05, score


def mean_colour(project):
    with closing(sqlite3.connect(project)) as db:
        stills = [Image.open(io.BytesIO(jpeg)) for (jpeg,) in db.execute("SELECT jpeg FROM stills LIMIT 1")]
    return np.mean(stills, axis=(0, 1, 2))


def left_eye(demo):
    return [face for face in demo.truth if face.eye == "left"]


def assert_cuts_near(found, true):
    assert len(found) == len(true) + 1 and np.abs(np.subtract(found[1:], true)).max() <= 2, found


@pytest.mark.parametrize("name", FLAT_FORMS)
def test_a_flat_form_keeps_its_frames_cuts_and_names(castlist, demo, scan, scanned_original, tmp_path, name):
    if "zscale" in str(FLAT_FORMS[name]) and not ffmpeg_offers("zscale"):
        pytest.skip("this FFmpeg cannot make HDR")
    project, _ = scan(encode(demo.flat, tmp_path / name, *FLAT_FORMS[name]))
    scanned = stored(project)
    assert scanned.film["width"] / scanned.film["height"] == pytest.approx(16 / 9, abs=0.01)
    np.testing.assert_allclose(scanned.times, np.arange(demo.frames) / demo.rate, atol=0.001)
    assert scanned.end == pytest.approx(demo.frames / demo.rate, abs=0.001)
    assert scanned.missing == []
    assert_cuts_near(scanned.cuts, demo.cuts)
    np.testing.assert_allclose(mean_colour(project), mean_colour(scanned_original), atol=10)
    assert_named(castlist, project, left_eye(demo))


@pytest.mark.parametrize("name", STEREO_FORMS)
def test_a_stereo_form_gives_one_track_for_both_eyes(castlist, demo, scan, tmp_path, name):
    coding, options = STEREO_FORMS[name]
    project, _ = scan(encode(demo.film, tmp_path / name, *coding), *options)
    scanned = stored(project)
    assert (scanned.film["width"], scanned.film["height"]) == (demo.width, demo.height)
    assert scanned.film["layout"]["right_first"] == any(word in name for word in ("right", "bottom", "untag"))
    assert len(scanned.spans) == len({face.track for face in demo.truth})
    assert_named(castlist, project, demo.truth)


def test_two_files_with_different_clocks_are_one_film(castlist, demo, scan, tmp_path):
    right = encode(demo.film, tmp_path / "right.mkv", "-vf", "crop=iw/2:ih:iw/2:0", "-output_ts_offset", "2")
    project, _ = scan(demo.flat, "--right", right)
    scanned = stored(project)
    assert len(scanned.times) == demo.frames
    assert len(scanned.spans) == len({face.track for face in demo.truth})
    assert_named(castlist, project, demo.truth)

    short = encode(right, tmp_path / "short.mkv", "-t", "3")
    error = castlist.fails("scan", demo.flat, "--right", short, "--project", tmp_path / "other.castlist")
    assert "not the two eyes of one film" in error


def test_a_name_that_only_looks_like_a_stereo_mark_is_flat(castlist, demo, scan, tmp_path):
    project, _ = scan(shutil.copy(demo.flat, tmp_path / "SBS World News.mp4"))
    assert stored(project).film["layout"]["packing"] == "flat"


def test_tracks_start_and_end_at_the_cuts(demo, scanned):
    true = {}
    for face in demo.truth:
        true.setdefault(face.track, []).append(face.frame)
    wanted = sorted((frames[0], frames[-1]) for frames in true.values())
    assert np.abs(np.subtract(sorted(stored(scanned).spans), wanted)).max() <= 2


def test_a_rotated_phone_clip_is_turned_upright(castlist, demo, scan, tmp_path):
    sideways, turned = encode(demo.flat, tmp_path / "sideways.mp4", "-vf", "transpose=1"), tmp_path / "a.mp4"
    if ffmpeg_offers("display_rotation"):
        ffmpeg("-display_rotation", "90", "-i", sideways, "-c", "copy", turned)
    else:
        ffmpeg("-i", sideways, "-c", "copy", "-metadata:s:v", "rotate=90", turned)
    project, _ = scan(turned)
    assert stored(project).film["width"] == demo.width
    assert_named(castlist, project, left_eye(demo))


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("variable.mkv", ["-vf", "select='lt(mod(t,4),2)+not(mod(n,3))'", *fps_mode("vfr")]),
        ("telecine.mpg", ["-vf", "fps=24000/1001,telecine,setfield=tff", "-c:v", "mpeg2video", "-q:v", "3"]),
    ],
)
def test_times_are_each_frames_own(castlist, demo, scan, tmp_path, name, options):
    video = encode(demo.flat, tmp_path / name, *options)
    project, _ = scan(video)
    scanned = stored(project)
    np.testing.assert_allclose(scanned.times, frame_times(video), atol=0.001)
    assert scanned.missing == [] and scanned.end > scanned.times[-1]
    kept = [face for face in left_eye(demo) if np.abs(scanned.times - face.time).min() < 0.02]
    assert_named(castlist, project, kept, least=0.93)


def test_a_change_of_size_in_mid_file_is_survived(castlist, demo, scan, tmp_path):
    cut = demo.cuts[4] / demo.rate
    first = encode(demo.flat, tmp_path / "1.ts", "-t", cut, "-bf", "0")
    second = encode(demo.flat, tmp_path / "2.ts", "-ss", cut, "-s", "768x432", "-bf", "0")
    (tmp_path / "tape.ts").write_bytes(first.read_bytes() + second.read_bytes())
    project, _ = scan(tmp_path / "tape.ts")
    assert len(stored(project).times) == demo.frames
    assert_named(castlist, project, left_eye(demo), least=0.95)


def test_cover_art_a_preview_and_sound_are_passed_over(castlist, demo, scan, tmp_path):
    cover, video = tmp_path / "cover.jpg", tmp_path / "many.mp4"
    ffmpeg("-f", "lavfi", "-i", "testsrc=s=1600x1600", "-frames:v", "1", cover)
    inputs = ["-f", "lavfi", "-i", "sine=d=16", "-f", "lavfi", "-i", "testsrc=s=64x36:d=15", "-i", cover]
    maps = [word for number in range(4) for word in ("-map", number)]
    copies = ["-c:v:1", "copy", "-disposition:v:1", "attached_pic", "-c:v:2", "copy"]
    ffmpeg(*inputs, "-i", demo.flat, *maps, *H264, *copies, video)
    project, said = scan(video)
    assert "2 video streams" in said and stored(project).missing == []
    assert_named(castlist, project, left_eye(demo))


@pytest.mark.parametrize("name", ["cut.mp4", "cut.mkv"])
def test_a_truncated_file_keeps_its_start_and_reports_the_rest(castlist, demo, scan, tmp_path, name):
    video = encode(demo.flat, tmp_path / name, "-movflags", "faststart")
    video.write_bytes(video.read_bytes()[: video.stat().st_size // 2])
    project, said = scan(video)
    (span,) = stored(project).missing
    assert "damaged" in said and 4 < span["start"] < 11
    assert span["end"] == pytest.approx(demo.frames / demo.rate, abs=0.1)
    assert_named(castlist, project, [face for face in left_eye(demo) if face.time < span["start"] - 0.5])


@pytest.mark.parametrize("name", ["hole.mp4", "hole.ts"])
def test_a_hole_is_reported_and_what_follows_keeps_its_times(castlist, demo, scan, tmp_path, name):
    video = encode(demo.flat, tmp_path / name, "-g", "25")
    data = bytearray(video.read_bytes())
    start, length = (len(data) * share // 100 // 188 * 188 for share in (35, 20))
    data[start : start + length] = bytes(length)
    video.write_bytes(data)
    project, said = scan(video)
    (span,) = stored(project).missing
    assert "damaged" in said and 3 < span["start"] < span["end"] - 1 < 10
    assert_named(castlist, project, [face for face in left_eye(demo) if face.time > span["end"] + 1.1], 0.9)


@pytest.mark.skipif(os.name == "nt", reason="the stand-in is a script")
@pytest.mark.parametrize(
    ("behaviour", "cause"),
    [("time.sleep(60)", "stalled for 1 s"), ("os.kill(os.getpid(), 9)", "FFmpeg was stopped")],
)
def test_a_decoder_that_hangs_or_dies_is_an_error(castlist, demo, tmp_path, behaviour, cause):
    stand_in = tmp_path / "ffmpeg"
    stand_in.write_text(f"#!{sys.executable}\nimport os, time\n{behaviour}\n")
    stand_in.chmod(0o755)
    path = {"PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}"}
    assert cause in castlist.fails("scan", demo.flat, "--stall-timeout", 1, env=path, cwd=tmp_path)


def test_what_is_not_a_film_is_refused_with_the_reason(castlist, demo, tmp_path):
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "notes.txt").write_text("Scene 1. A room.\n" * 400)
    (tmp_path / "noise.mp4").write_bytes(np.random.default_rng(0).bytes(9000))
    ffmpeg("-f", "lavfi", "-i", "sine=d=1", tmp_path / "sound.m4a")
    ffmpeg("-f", "lavfi", "-i", "color=s=16400x16:d=0.1", "-c:v", "ffv1", tmp_path / "wide.mkv")
    causes = {
        "absent.mp4": "absent.mp4",
        "empty.mp4": "is empty",
        "notes.txt": "not a video",
        "noise.mp4": "not a video",
        "sound.m4a": "no moving picture",
        "wide.mkv": "the limit is 16384",
        demo.portraits / "Ada.png": "still picture",
    }
    for video, cause in causes.items():
        assert cause in castlist.fails("scan", video, cwd=tmp_path)
    assert "install FFmpeg" in castlist.fails("scan", demo.flat, env={"PATH": tmp_path}, cwd=tmp_path)
    assert not list(tmp_path.glob("*.castlist*"))


@pytest.mark.parametrize("size", ["16x16", "1280x18", "18x720"])
def test_a_single_frame_of_any_shape_scans(castlist, tmp_path, size):
    ffmpeg("-f", "lavfi", "-i", f"testsrc=s={size}", "-frames:v", "1", *H264, tmp_path / "tiny.mp4")
    assert "no faces" in castlist("scan", "tiny.mp4", cwd=tmp_path).stdout


@pytest.mark.parametrize("turn", ["transpose=clock", "hflip,vflip"])
def test_a_turned_picture_gets_the_command_that_rights_it(demo, scan, tmp_path, turn):
    _, said = scan(encode(demo.flat, tmp_path / "it's turned.mp4", "-t", 5, "-vf", turn))
    righting = {"transpose=clock": "transpose=cclock", "hflip,vflip": "hflip,vflip"}[turn]
    assert f"-vf {righting} upright.mp4" in said
