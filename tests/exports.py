"""What the export tests share. Every format is compared with the `appearances` and `faces` tables, and those
with the demo film's truth."""

import csv
import io
import json
import subprocess
from collections import namedtuple
from fractions import Fraction
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import numpy as np
import opentimelineio as otio

from ffmpeg_versions import fps_mode

NAMES = {
    "Ada": "=1+1",
    "Bruno": "Zoë O'Neil",
    "Chloé": "<img src=x onerror=alert(1)> &amp; {\\an8}",
    "Dev": 'Lovelace, "A" | 語 --> ../x',
}
NOTE, IDENTIFIER = "1st lead\n<b> | -->", "Q7259"
DETAILS = "Q7259; 1st lead <b> | -->"
GAP = ("--gap", 0.5)
TEXT_FORMATS = (
    "appearances screen-time together faces people shots json html vtt srt elan otio edl fcpxml premiere "
    "avid selects selects-fcpxml selects-edl mot coco cvat label-studio"
)

Appearance = namedtuple("Appearance", "first end name")  # half-open, in frames
Face = namedtuple("Face", "frame track x y width height name")


def ffmpeg(*args):
    command = ["ffmpeg", "-nostdin", "-v", "error", "-y", *map(str, args)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout


def pictures(path, size=(512, 288)):
    """Every frame once, in grey."""
    grey = ("-s", "{}x{}".format(*size), "-pix_fmt", "gray", "-f", "rawvideo", "-")
    raw = ffmpeg("-i", f"file:{path}", *fps_mode("passthrough"), *grey)
    return np.frombuffer(raw, np.uint8).reshape(-1, size[1], size[0]).astype(np.int16)


def frames_shown(cut, film):
    """For each frame of a cut, the number of the film's frame that is most like it."""
    source = pictures(film, (128, 72))
    errors = (np.square(source - picture, dtype=np.int32) for picture in pictures(cut, (128, 72)))
    return [error.sum(axis=(1, 2)).argmin() for error in errors]


def probe(path, *entries):
    command = ["ffprobe", "-v", "error", "-of", "json", *entries, f"file:{path}"]
    return json.loads(subprocess.check_output(command))


def frame_times(path):
    listing = probe(path, "-select_streams", "v:0", "-show_entries", "frame=best_effort_timestamp_time")
    return [float(frame["best_effort_timestamp_time"]) for frame in listing["frames"]]


def tone_start(path):
    """Seconds from the first frame to the first sound."""
    resampled = ("-af", "aresample=8000:first_pts=0", "-ac", 1, "-f", "f32le", "-")
    # With the picture in use too, FFmpeg's clock starts with the earlier of the two.
    raw = ffmpeg("-i", f"file:{path}", *resampled, "-an", "-c", "copy", "-f", "null", "-")
    start = float(probe(path, "-show_format")["format"]["start_time"])
    return np.argmax(np.abs(np.frombuffer(raw, np.float32)) > 0.2) / 8000 - (frame_times(path)[0] - start)


def path_of(url):
    return Path(url2pathname(urlsplit(url).path))


def frame_of(timecode, rate):
    return otio.opentime.from_timecode(timecode, float(rate)).to_frames()


def rows(text):
    """CSV as a spreadsheet shows it, without the apostrophes that keep formulas as text."""
    table = csv.DictReader(io.StringIO(text))
    return [{key: cell.removeprefix("'") for key, cell in row.items()} for row in table]


class Exports:
    def __init__(self, castlist, film, project, rate):
        self.castlist, self.film, self.project, self.rate = castlist, film, project, rate

    @classmethod
    def scan(cls, castlist, demo, film, rate):
        project = film.with_suffix(".castlist")
        castlist("scan", film, "--project", project, "--portraits", demo.portraits)
        return cls(castlist, film, project, rate)

    @staticmethod
    def retime(demo, film, rate, *options):
        """The left eye's frames at another rate, with a tone during the last shot alone."""
        tone = f"aevalsrc='sin(3000*t)*gte(t,{demo.cuts[-1]}/({rate}))':d={float(demo.frames / rate)}"
        coding = ["-c:v", "libx264", "-preset", "ultrafast", "-crf", 18, "-g", 50, "-c:a", "aac"]
        ffmpeg("-r", rate, "-i", demo.flat, "-f", "lavfi", "-i", tone, *coding, *options, f"file:{film}")
        return film

    @classmethod
    def awkward(cls, castlist, demo, folder):
        rate = Fraction(30000, 1001)
        film = cls.retime(demo, folder / "Zoë's 100% [a,b]; & #1.mov", rate, "-timecode", "01:00:55;00")
        exports = cls.scan(castlist, demo, film, rate)
        for old, new in NAMES.items():
            castlist("person", "rename", old, new, "--project", exports.project)
        details = ("--note", NOTE, "--identifier", IDENTIFIER)
        castlist("person", "describe", NAMES["Bruno"], *details, "--project", exports.project)
        return exports

    def text(self, form, *options):
        return self.castlist("export", "--project", self.project, "--format", form, *GAP, *options).stdout

    def file(self, form, path, *options):
        self.text(form, "--output", path, *options)
        return path

    def appearances(self, *options):
        found = [
            Appearance(
                round(float(row["start"]) * self.rate), round(float(row["end"]) * self.rate), row["name"]
            )
            for row in rows(self.text("appearances", *options))
        ]
        assert found
        return sorted(found)

    def faces(self, *options, form="faces"):
        box = ("x", "y", "width", "height")
        found = [
            Face(int(row["frame"]), int(row["track"]), *(float(row[side]) for side in box), row["name"])
            for row in rows(self.text(form, *options))
        ]
        assert found
        return sorted(found)

    def in_frames(self, start, end, name):
        return Appearance(round(start * self.rate), round(end * self.rate), name)
