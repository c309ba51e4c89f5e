"""Reading a project through its commands, and pointing at the demo film's faces."""

import csv
import json
import subprocess

from demo.score import score


def listed(castlist, command, project, *options):
    return json.loads(castlist(command, "--project", project, "--format", "json", *options).stdout)


def exported_faces(castlist, project):
    return castlist("export", "--project", project, "--format", "faces").stdout


def scored(castlist, demo, project):
    faces = project.with_suffix(".faces.csv")
    castlist("export", "--project", project, "--format", "faces", "--output", faces)
    return score(demo.truth, faces)


def screen_time(castlist, project):
    return {row["name"]: row["seconds"] for row in listed(castlist, "cast", project) if row["name"]}


def click(demo, person, appearance=0):
    """(time, x, y) in the middle of one of the person's tracks."""
    own = [face for face in demo.truth if face.person == person]
    track = sorted({face.track for face in own})[appearance]
    faces = [face for face in own if face.track == track]
    face = faces[len(faces) // 2]
    return round(face.time, 3), *(round(value, 4) for value in face.centre)


def pointing(place, prefix=""):
    return [f"--{prefix}{option}={value}" for option, value in zip(("time", "x", "y"), place, strict=True)]


def write_table(path, header, rows):
    with open(path, "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header.split(","), *rows] if header else rows)
    return path


def one_click_each(demo, path):
    return write_table(path, "time,x,y,name", [(*click(demo, name), name) for name in demo.cast])


def remux(source, target, *options, loops=0):
    """Another file of the same pictures."""
    command = ["ffmpeg", "-nostdin", "-v", "error", "-y", "-stream_loop", loops, "-i", source, "-c", "copy"]
    subprocess.run([*map(str, command), *options, "-metadata", f"title={target.name}", target], check=True)
    return target
