"""Frames and times are those that play, and only lost frames are damage."""

import json
import subprocess

import numpy as np
import pytest

import mp4
from ffmpeg_versions import fps_mode
from scanning import H264, ffmpeg, frame_times, stored

LONG_GOP = [*H264, "-g", "250", "-bf", "3", "-b_strategy", "0"]
MPEG2 = ["-c:v", "mpeg2video", "-q:v", "4", "-bf", "2"]


def pattern(video, seconds, *options, rate=25):
    ffmpeg("-f", "lavfi", "-i", f"testsrc2=s=160x90:r={rate}:d={seconds}", *options, video)
    return video


@pytest.fixture
def scan(castlist, tmp_path):
    def run(video, *options):
        project = tmp_path / "timing.castlist"
        done = castlist(
            "scan", video, "--project", project, "--engine", "classic", "--min-face", 0.9, *options
        )
        return stored(project), done.stdout + done.stderr

    return run


@pytest.mark.parametrize(
    ("edits", "frames"),
    [
        *[([(start / 25, 20 - start / 25)], 500 - start) for start in (37, 38, 39, 40)],
        ([(0, 9)], 225),
        ([(1.5, 5.01)], 125),
        ([(None, 2), (1, 5)], 125),
        ([(0, 4), (12, 5)], 225),
    ],
)
def test_an_edit_list_gives_the_frames_that_play(scan, tmp_path, edits, frames):
    video = mp4.set_edits(pattern(tmp_path / "edited.mp4", 20, *LONG_GOP), edits)
    scanned, _ = scan(video)
    assert len(scanned.times) == frames and scanned.missing == []
    np.testing.assert_allclose(scanned.times, frame_times(video), atol=0.001)
    assert scanned.end == pytest.approx(frames / 25, abs=0.041)


def test_a_held_last_frame_counts(scan, tmp_path):
    scanned, _ = scan(mp4.hold_last_frame(pattern(tmp_path / "held.mp4", 2, *H264, "-bf", "0"), until=5))
    assert (len(scanned.times), scanned.end, scanned.missing) == (50, pytest.approx(5), [])


def test_longer_sound_holds_no_frame(scan, tmp_path):
    scanned, _ = scan(pattern(tmp_path / "a.mkv", 2, "-f", "lavfi", "-i", "sine=d=5", *H264, "-c:a", "flac"))
    assert scanned.end == pytest.approx(2)
    assert scanned.film["coding"]["audio"] == {
        "codec": "flac",
        "streams": 1,
        "channels": 1,
        "sample_rate": 44100,
    }


def with_pause(video):
    """Ten seconds of which 3 to 5 have no frame."""
    pause = ["-vf", "select='not(between(t,3,4.99))'", *fps_mode("vfr")]
    return pattern(video, 10, *pause, *H264, "-g", "25", "-movflags", "faststart")


def spoil_a_frame(video):
    """Makes FFmpeg complain, and loses no frame."""
    ask = ["ffprobe", "-v", "error", "-show_entries", "packet=pos,size", "-of", "json", video]
    packet = json.loads(subprocess.check_output(ask))["packets"][25]
    data, start = bytearray(video.read_bytes()), int(packet["pos"]) + int(packet["size"]) // 2
    data[start : start + 64] = bytes(64)
    video.write_bytes(data)
    assert subprocess.run(
        ["ffmpeg", "-v", "error", "-i", video, "-f", "null", "-"], capture_output=True, check=False
    ).stderr


@pytest.mark.parametrize("name", ["pause.mp4", "pause.mkv", "pause.flv"])
def test_a_pause_is_not_damage_after_another_complaint(scan, tmp_path, name):
    spoil_a_frame(video := with_pause(tmp_path / name))
    scanned, said = scan(video, "--strict")
    assert scanned.missing == [] and "damaged" not in said
    assert scanned.film["rate"] == {"num": 25, "den": 1}


@pytest.mark.parametrize("name", ["pause.mp4", "pause.mkv"])
def test_a_recording_that_broke_off_lacks_only_its_end(scan, tmp_path, name):
    video = with_pause(tmp_path / name)
    video.write_bytes(video.read_bytes()[: video.stat().st_size * 3 // 4])
    (span,) = scan(video)[0].missing
    assert 7 < span["start"] < 9 and span["end"] == pytest.approx(10, abs=0.1)


@pytest.mark.parametrize("name", ["pause.mp4", "pause.mkv"])
def test_a_hole_is_told_from_a_pause(scan, tmp_path, name):
    video = with_pause(tmp_path / name)
    data = bytearray(video.read_bytes())
    start, length = len(data) * 60 // 100, len(data) * 20 // 100
    data[start : start + length] = bytes(length)
    video.write_bytes(data)
    (span,) = scan(video)[0].missing
    assert 6 < span["start"] < span["end"] - 1 < 8.5


@pytest.mark.parametrize("extension", ["ts", "mpg"])
@pytest.mark.parametrize(
    ("offset", "jump", "end"), [(0, "back by 3.0", 6), (100, "forward by 97.0", 6), (7, "forward by 4.0", 10)]
)
def test_a_clock_jump_is_noted(scan, tmp_path, extension, offset, jump, end):
    parts = [
        pattern(tmp_path / f"{n}.{extension}", 3, *MPEG2, "-output_ts_offset", 10 + at)
        for n, at in enumerate([0, offset])
    ]
    (video := tmp_path / f"joined.{extension}").write_bytes(b"".join(part.read_bytes() for part in parts))
    scanned, said = scan(video)
    assert f"its clock jumps {jump} s at " in said
    assert len(scanned.times) == 150 and scanned.end == pytest.approx(end, abs=0.2)
    assert scanned.film["duration"] == pytest.approx(end, abs=0.2)


JITTER = ["-vf", "settb=1/90000,setpts='PTS+720*sin(N*N)'", "-enc_time_base", "1/90000"]


@pytest.mark.parametrize(
    ("name", "rate", "jitter"),
    [
        ("a.mkv", "60000/1001", False),
        ("a.mp4", "24000/1001", True),
        ("a.mkv", "30/1", True),
        ("a.mp4", "15/1", False),
    ],
)
def test_the_rate_is_the_one_that_the_recorder_aimed_at(scan, tmp_path, name, rate, jitter):
    options = [*JITTER, *fps_mode("passthrough")] if jitter else []
    scanned, said = scan(pattern(tmp_path / name, 20, *H264, *options, rate=rate))
    assert "{num}/{den}".format(**scanned.film["rate"]) == rate and "clock" not in said


def test_a_dvd_title_is_one_film(scan, tmp_path):
    title = pattern(tmp_path / "title.vob", 6, *MPEG2, "-f", "dvd").read_bytes()
    third = len(title) // 3 // 2048 * 2048
    for part, data in enumerate([title[:third], title[third : 2 * third], title[2 * third :]], start=1):
        (tmp_path / f"VTS_01_{part}.VOB").write_bytes(data)
    scanned, said = scan(tmp_path / "VTS_01_1.VOB")
    np.testing.assert_allclose(scanned.times, np.arange(150) / 25, atol=0.001)
    assert scanned.missing == [] and "clock" not in said


@pytest.mark.parametrize(
    "text",
    [
        "ffconcat version 1.0\nfile other.ts\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nother.ts\n#EXT-X-ENDLIST\n",
        '<?xml version="1.0"?>\n<MPD profiles="urn:mpeg:dash:profile:isoff-live:2011"></MPD>\n',
    ],
    ids=["ffconcat", "hls", "dash"],
)
def test_a_playlist_is_never_followed(castlist, tmp_path, text):
    pattern(tmp_path / "other.ts", 1, *H264)
    (tmp_path / "list.mp4").write_text(text)
    assert "it is a playlist" in castlist.fails("scan", "list.mp4", cwd=tmp_path)


def test_a_motion_photos_larger_stills_are_not_the_film(scan, tmp_path):
    streams = ["-filter_complex", "split[a][film];[a]fps=1/2,scale=640:360[stills]"]
    scanned, _ = scan(pattern(tmp_path / "a.mp4", 6, *streams, "-map", "[stills]", "-map", "[film]", *H264))
    assert (len(scanned.times), scanned.film["width"]) == (150, 160)
