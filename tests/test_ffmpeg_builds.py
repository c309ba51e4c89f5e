"""What differs between FFmpeg's releases and builds. `scripts/test-ffmpeg` runs these with others."""

import io
import os
import re
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import mp4
from scanning import H264, encode, ffmpeg, stored

GREEN = (20, 180, 40)
needs_scripts = pytest.mark.skipif(os.name == "nt", reason="the stand-in is a script")


def patch(video, *options, size=(160, 90)):
    Image.new("RGB", size, GREEN).save(picture := video.with_suffix(".png"))
    ffmpeg("-loop", 1, "-i", picture, "-frames:v", 10, *H264, "-pix_fmt", "yuv420p", *options, video)
    return video


def scan_with_box(castlist, video):
    """What was stored, and the still that a box in the first frames gets."""
    project, boxes = video.with_suffix(".castlist"), video.with_suffix(".csv")
    boxes.write_text("".join(f"{frame},1,40,20,40,40\n" for frame in range(1, 6)))
    castlist("scan", video, "--project", project, "--boxes", boxes)
    with closing(sqlite3.connect(project)) as db:
        ((jpeg,),) = db.execute("SELECT jpeg FROM stills LIMIT 1")
    return stored(project), np.asarray(Image.open(io.BytesIO(jpeg)))


def coded_in(matrix, tag=None, levels="tv"):
    tagging = f"setparams=colorspace={tag or 'unknown'}:range={levels}"
    return ["-vf", f"scale=out_color_matrix={matrix}:out_range={levels},format=yuv420p,{tagging}"]


@pytest.mark.parametrize(
    ("options", "size"),
    [
        (coded_in("bt709", "bt709"), (160, 90)),
        (coded_in("bt709", "bt709", "pc"), (160, 90)),
        (coded_in("bt601", "smpte170m"), (1280, 720)),
        (coded_in("bt2020", "bt2020nc"), (160, 90)),
        (coded_in("bt601"), (160, 90)),
        (coded_in("bt709"), (1280, 720)),
        (["-c:v", "png", "-pix_fmt", "rgb24"], (1280, 720)),
    ],
    ids=["709", "709-full", "601-hd", "2020", "untagged", "untagged-hd", "rgb"],
)
def test_colours_follow_the_files_matrix(castlist, tmp_path, options, size):
    _, still = scan_with_box(castlist, patch(tmp_path / "green.mov", *options, size=size))
    np.testing.assert_allclose(still.mean(axis=(0, 1)), GREEN, atol=4)


@pytest.mark.parametrize("value", [0, 3])
@pytest.mark.parametrize("codec", ["h264", "prores"])
def test_zero_and_reserved_colour_tags_are_passed_over(castlist, tmp_path, codec, value):
    if codec == "h264":
        tags = ":".join(
            f"{tag}={value}"
            for tag in ("matrix_coefficients", "colour_primaries", "transfer_characteristics")
        )
        video = patch(tmp_path / "odd.mp4", "-bsf:v", f"h264_metadata={tags}")
    else:
        video = patch(tmp_path / "odd.mov", "-c:v", "prores_ks", "-pix_fmt", "yuv422p10le")
        video.write_bytes(re.sub(rb"(?s)(?<=icpf.{14})...", bytes([value] * 3), video.read_bytes()))
    scanned, still = scan_with_box(castlist, video)
    assert len(scanned.times) == 10
    np.testing.assert_allclose(still.mean(axis=(0, 1)), GREEN, atol=4)


def test_a_containers_crop_gives_the_picture_that_ffmpeg_shows(castlist, tmp_path):
    video = patch(tmp_path / "cropped.mov", "-vf", "pad=240:90:40:0:white")
    mp4.set_clean_aperture(video, 160, 90)
    ffmpeg("-i", video, "-frames:v", 1, tmp_path / "shown.png")
    shown = Image.open(tmp_path / "shown.png")
    scanned, still = scan_with_box(castlist, video)
    assert (scanned.film["width"], scanned.film["height"]) == shown.size
    np.testing.assert_allclose(still.mean(axis=(0, 1)), np.mean(shown, axis=(0, 1)), atol=4)


def stand_in(folder, program, script):
    """The environment in which `script` runs before the real program, which gets what is left of `args`."""
    start = f"#!{sys.executable}\nimport os, sys\nargs = sys.argv[1:]\n"
    (folder / program).write_text(
        f"{start}{script}\nos.execv({shutil.which(program)!r}, ['{program}', *args])\n"
    )
    (folder / program).chmod(0o755)
    return {"PATH": f"{folder}{os.pathsep}{os.environ['PATH']}"}


@needs_scripts
def test_an_old_ffmpeg_is_named(castlist, tmp_path):
    video = patch(tmp_path / "a.mp4")
    env = stand_in(tmp_path, "ffmpeg", "print('ffmpeg version 4.2.7-0ubuntu0.1 Copyright'); sys.exit()")
    error = castlist.fails("scan", video, env=env, cwd=tmp_path)
    assert "FFmpeg 4.2.7-0ubuntu0.1 is too old: install FFmpeg 4.4 or later" in error


@needs_scripts
def test_a_missing_decoder_is_named(castlist, tmp_path):
    video = patch(tmp_path / "a.mp4")
    stand_in(tmp_path, "ffprobe", "args = [arg for arg in args if arg != '-show_frames']")
    env = stand_in(tmp_path, "ffmpeg", "if '-codecs' in args: print(' ..V.LS h264  H.264'); sys.exit()")
    assert "a.mp4 needs a decoder for h264" in castlist.fails("scan", video, env=env, cwd=tmp_path)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux ends a child with its parent")
def test_ffmpeg_dies_with_a_castlist_that_is_killed(castlist, tmp_path):
    video, record = patch(tmp_path / "a.mp4"), tmp_path / "pid"
    hang = f"import time; os.symlink(str(os.getpid()), {str(record)!r}); time.sleep(60)"
    env = os.environ | stand_in(tmp_path, "ffmpeg", f"if '-i' in args: {hang}")
    with subprocess.Popen([castlist.path, "scan", video], cwd=tmp_path, env=env) as scan:
        while not record.is_symlink() and scan.poll() is None:
            time.sleep(0.05)
        command_line = Path("/proc", os.readlink(record), "cmdline")
        assert command_line.read_bytes()
        scan.send_signal(signal.SIGKILL)

    def is_running():
        try:
            return bool(command_line.read_bytes())
        except OSError:
            return False

    deadline = time.monotonic() + 30
    while is_running() and time.monotonic() < deadline:
        time.sleep(0.05)
    assert not is_running()


@pytest.mark.parametrize("kind", ["absent", "auto"])
def test_a_scan_goes_on_whatever_the_hardware_decoder(castlist, tmp_path, kind):
    video = encode(patch(tmp_path / "a.mp4"), tmp_path / "b.mp4")
    done = castlist("scan", video, "--project", tmp_path / "a.castlist", "--hwaccel", kind)
    assert kind == "auto" or "decoded on the processor" in done.stdout + done.stderr
    assert len(stored(tmp_path / "a.castlist").times) == 10
