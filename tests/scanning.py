"""Making video files, and reading what a scan stored."""

import json
import sqlite3
import subprocess
from contextlib import closing
from dataclasses import dataclass

import numpy as np

from demo.score import score

H264 = ["-c:v", "libx264", "-preset", "veryfast", "-crf", "20"]


def ffmpeg(*args):
    subprocess.run(["ffmpeg", "-nostdin", "-v", "error", "-y", *map(str, args)], check=True)


def encode(source, target, *options):
    ffmpeg("-i", source, *H264, *options, f"file:{target}")
    return target


def frame_times(video):
    """Every frame's time from the first, by ffprobe."""
    ask = [
        "-v",
        "error",
        "-select_streams",
        "V:0",
        "-show_entries",
        "frame=best_effort_timestamp_time",
        "-of",
        "json",
    ]
    frames = json.loads(subprocess.check_output(["ffprobe", *ask, f"file:{video}"]))["frames"]
    times = np.array([float(frame["best_effort_timestamp_time"]) for frame in frames])
    return times - times[0]


@dataclass
class Stored:
    film: dict
    times: np.ndarray
    end: float
    cuts: list
    missing: list
    spans: list  # each track's first and last frame
    vectors: list  # each track's features, end to end


def stored(project):
    """The scan of a project's only film."""
    with closing(sqlite3.connect(project)) as db:
        ((probe, end, missing),) = db.execute("SELECT probe, end_time, missing FROM scans")
        segments = db.execute("SELECT times, cuts FROM segments ORDER BY first_frame").fetchall()
        tracks = db.execute(
            "SELECT first_frame, last_frame, vectors FROM tracks JOIN features ON track = id ORDER BY id"
        ).fetchall()
    times, cuts = (b"".join(column) for column in zip(*segments, strict=True))
    return Stored(
        json.loads(probe),
        np.frombuffer(times, "<f8"),
        end,
        np.frombuffer(cuts, "<u4").tolist(),
        json.loads(missing),
        [track[:2] for track in tracks],
        [np.frombuffer(track[2], "<f4") for track in tracks],
    )


def naming_score(castlist, project, truth):
    faces = project.with_suffix(".faces.csv")
    castlist("export", "--project", project, "--format", "faces", "--output", faces)
    return score(truth, faces)
