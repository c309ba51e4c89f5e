"""What the tests' own FFmpeg commands must spell differently from one release to the next."""

import functools
import subprocess


@functools.cache
def _help():
    return subprocess.check_output(["ffmpeg", "-v", "0", "-h", "full"])


def ffmpeg_offers(word):
    return word.encode() in _help()


def fps_mode(mode):
    return ["-fps_mode" if ffmpeg_offers("-fps_mode") else "-vsync", mode]
