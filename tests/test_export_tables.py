"""CSV, JSON, crops and the report, and what all exports have in common."""

import base64
import csv
import io
import json
import os
import subprocess
from collections import Counter, defaultdict
from itertools import combinations

import lxml.html
import pytest
from PIL import Image

from demo.score import score
from exports import IDENTIFIER, NAMES, NOTE, TEXT_FORMATS, Exports, rows


@pytest.fixture
def stereo(castlist, demo, named):
    return Exports(castlist, demo.film, named, demo.rate)


@pytest.fixture
def archive(castlist, tmp_path):
    project = tmp_path / "archive.castlist"
    castlist("synthetic", "--project", project, "--films", 3, "--tracks", 150, "--people", 5, "--named", 5)
    return Exports(castlist, None, project, 24000 / 1001)


def frames_of(faces):
    frames = defaultdict(set)
    for face in faces:
        if face.name:
            frames[face.name].add(face.frame)
    return frames


def test_faces_are_where_the_film_has_them(stereo, demo, tmp_path):
    path = stereo.file("faces", tmp_path / "faces.csv")
    header = path.read_text(encoding="utf-8").splitlines()[0]
    assert header == "video,frame,time,track,x,y,width,height,name,confidence,confirmed"
    result = score(demo.truth, path)
    assert (result.right > 0.97, result.wrong, result.strangers_named) == (True, 0, 0)
    assert stereo.faces("--every", 5) == [face for face in stereo.faces() if face.frame % 5 == 0]


def test_appearances_bridge_gaps_and_have_a_least_length(stereo):
    def of_ada(*options):
        project = ("--project", stereo.project, "--person", "ada")
        table = rows(stereo.castlist("export", *project, *options).stdout)
        assert {row["name"] for row in table} == {"Ada"}
        return [float(row[edge]) for row in table for edge in ("start", "end")]

    assert of_ada("--gap", 0) == pytest.approx([0, 1.4, 2.6, 4.2, 9, 10.4, 12.8, 14.4], abs=0.081)
    assert of_ada("--gap", 1.5) == pytest.approx([0, 4.2, 9, 10.4, 12.8, 14.4], abs=0.081)
    assert of_ada("--gap", 1.5, "--min-length", 3) == pytest.approx([0, 4.2], abs=0.081)


def test_screen_time_and_pairs_count_the_frames_of_the_faces(stereo):
    frames = frames_of(stereo.faces())
    seconds = {row["name"]: float(row["seconds"]) for row in rows(stereo.text("screen-time"))}
    assert seconds == pytest.approx({name: len(own) / stereo.rate for name, own in frames.items()})
    shared = {frozenset(pair): len(frames[pair[0]] & frames[pair[1]]) for pair in combinations(frames, 2)}
    pairs = {
        frozenset((row["name"], row["other"])): float(row["seconds"]) for row in rows(stereo.text("together"))
    }
    assert len(pairs) >= 5
    for pair, count in shared.items():
        assert pairs.get(pair, 0) == pytest.approx(count / stereo.rate)


@pytest.mark.parametrize("form", ["appearances", "screen-time", "together", "faces"])
def test_names_stay_text_in_a_spreadsheet(awkward, form):
    cells = {cell for row in csv.reader(io.StringIO(awkward.text(form))) for cell in row}
    assert not [cell for cell in cells if cell.startswith(("=", "+", "-", "@"))]
    assert {"'=1+1", *list(NAMES.values())[1:]} <= cells


def test_json_holds_everything(awkward, demo):
    document = json.loads(awkward.text("json"))
    people = {person["name"]: person for person in document["people"]}
    assert set(people) == set(NAMES.values())
    assert people[NAMES["Bruno"]]["identifier"] == IDENTIFIER
    assert people[NAMES["Bruno"]]["note"].split() == NOTE.split()
    spans = [awkward.in_frames(one["start"], one["end"], one["name"]) for one in document["appearances"]]
    assert sorted(spans) == awkward.appearances()
    [film] = document["films"]
    assert (film["rate"], film["timecode"], film["frames"]) == ([30000, 1001], "01:00:55;00", demo.frames)
    faces = {(face.track, face.frame): face for face in awkward.faces()}
    assert len(faces) == sum(track["last"] - track["first"] + 1 for track in film["tracks"])
    for track in film["tracks"]:
        for box in track["boxes"]:
            face = faces[track["track"], box["frame"]]
            assert (box["x"], box["height"], track["name"] or "") == (face.x, face.height, face.name)


def test_json_has_the_answers_and_the_eye(stereo):
    stereo.castlist("label", "--project", stereo.project, "--time", 4.8, "--name", "Eve")
    document = json.loads(stereo.text("json"))
    assert [(answer["name"], answer["answer"]) for answer in document["answers"]] == [("Eve", "is")]
    tracks = document["films"][0]["tracks"]
    assert [track["name"] for track in tracks if {box["eye"] for box in track["boxes"]} == {"right"}] == [
        "Dev"
    ]
    assert json.loads(stereo.text("json", "--person", "Ada"))["answers"] == []


def test_crops_have_a_folder_per_person(awkward, tmp_path):
    folder = awkward.file("crops", tmp_path / "crops")
    index = rows((folder / "crops.csv").read_text(encoding="utf-8"))
    assert {folder / row["file"] for row in index} == set(tmp_path.rglob("*.jpg"))
    assert len({(row["name"], (folder / row["file"]).parent) for row in index}) == len(NAMES)
    assert {row["name"] for row in index} == set(NAMES.values())
    assert all(min(Image.open(folder / row["file"]).size) >= 64 for row in index)
    assert list(tmp_path.iterdir()) == [folder]


def test_the_report_is_self_contained_and_names_are_text(awkward):
    page = lxml.html.fromstring(awkward.text("html"))
    assert {name.text_content() for name in page.iter("bdi")} == set(NAMES.values())
    assert not page.xpath("//script | //link | //@onerror | //@href")
    assert "inferred" in page.findtext(".//footer") and "model-labelled" not in page.text_content()
    pictures = page.xpath("//@src")
    assert len(pictures) >= len(NAMES)
    for source in pictures:
        assert Image.open(io.BytesIO(base64.b64decode(source.removeprefix("data:image/jpeg;base64,")))).format
    lanes = [
        awkward.in_frames(
            float(x := bar.get("x")), float(x) + float(bar.get("width")), lane.findtext(".//bdi")
        )
        for lane in page.xpath("//tr[.//svg]")
        for bar in lane.iter("rect")
    ]
    assert sorted(lanes) == awkward.appearances()


def test_a_folder_gets_a_file_per_film(archive, tmp_path):
    assert "holds one film" in archive.castlist.fails(
        "export", "--project", archive.project, "--format", "srt"
    )
    folder = tmp_path / "subtitles"
    folder.mkdir()
    archive.file("srt", folder)
    assert sorted(path.name for path in folder.iterdir()) == [f"synthetic-{n}.cast.srt" for n in (1, 2, 3)]
    assert (folder / "synthetic-2.cast.srt").read_text() == archive.text("srt", "--video", "synthetic-2")
    assert Counter(row["video"] for row in rows(archive.text("screen-time"))).keys() == {
        f"synthetic-{n}.mp4" for n in (1, 2, 3)
    }


def test_every_format_can_be_written_before_anyone_is_named(castlist, scanned, tmp_path):
    for form in TEXT_FORMATS.split():
        done = castlist("export", "--project", scanned, "--format", form, "--output", tmp_path / form)
        assert (tmp_path / form).exists()
        assert ("has a name yet" in done.stderr) == (
            form not in ("faces", "people", "shots", "mot", "coco", "cvat", "label-studio")
            and "selects" not in form
        )


def test_the_format_follows_the_name(stereo, tmp_path):
    stereo.castlist("export", "--project", stereo.project, "--output", tmp_path / "a.VTT")
    assert (tmp_path / "a.VTT").read_text(encoding="utf-8").startswith("WEBVTT")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--output", "a.csv"), "--format"),
        (("--gap", "-1"), "gap"),
        (("--min-length", "NaN"), "minimum length"),
        (("--format", "faces", "--every", 0), "step"),
        (("--person", "Nobody"), "Nobody"),
        (("--video", "other.mp4"), "other.mp4"),
        (("--format", "cut"), "whose"),
        (("--format", "video", "--output", "a.txt"), ".mp4"),
        (("--format", "edl", "--output", "a.edl", "--start-timecode", "00:00:00;00"), "drop-frame"),
        (("--format", "srt", "--output", "no/such/a.srt"), "a.srt"),
    ],
)
def test_a_bad_request_gets_one_line_and_no_file(stereo, tmp_path, options, cause):
    assert cause in stereo.castlist.fails("export", "--project", stereo.project, *options, cwd=tmp_path)
    assert list(tmp_path.iterdir()) == [stereo.project]


@pytest.mark.parametrize("form", ["faces", "cvat", "video"])
def test_a_write_that_fails_leaves_the_old_file(stereo, tmp_path, form):
    resource = pytest.importorskip("resource")
    import signal

    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (30_000, 30_000) if form == "video" else (5000, 5000))

    output = tmp_path / "old.mp4"
    output.write_text("old")
    export = ("export", "--project", stereo.project, "--format", form, "--output", output, "--force")
    line = stereo.castlist.fails(*export, preexec_fn=limit_file_size)
    assert "cannot write" in line or "FFmpeg" in line
    assert output.read_text() == "old"
    assert set(tmp_path.iterdir()) == {stereo.project, output}


def test_a_reader_may_stop_early(archive):
    command = [archive.castlist.path, "export", "--project", archive.project, "--format", "faces"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as export:
        assert os.read(export.stdout.fileno(), 5) == b"video"
        export.stdout.close()
        assert (export.stderr.read(), export.wait()) == (b"", 0)
