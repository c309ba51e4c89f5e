"""Scans for whole people, with the real face models and a stand-in for the person detector."""

import csv

import pytest

from demo.film import HEIGHT, RATE, SHOTS, TURNING, WIDTH, render_shot
from person_detector import constant_detector
from scanning import H264, ffmpeg

LENGTH, (ADA, _) = TURNING
# Round Ada, round Dev, and on the wall between them.
BOXES = [(0.15, 0.135, 0.31, 0.42), (0.57, 0.135, 0.3, 0.42), (0.47, 0.2, 0.09, 0.3)]


@pytest.fixture(scope="module")
def film(tmp_path_factory):
    """The left eye of the shot in which Ada turns away."""
    folder = tmp_path_factory.mktemp("turning")
    pictures, _ = render_shot(len(SHOTS), 0, 0)
    (folder / "raw").write_bytes(b"".join(both.crop((0, 0, WIDTH, HEIGHT)).tobytes() for both in pictures))
    source = [
        "-f",
        "rawvideo",
        "-pix_fmt",
        "rgb24",
        "-s",
        f"{WIDTH}x{HEIGHT}",
        "-r",
        RATE,
        "-i",
        folder / "raw",
    ]
    ffmpeg(*source, *H264, "-pix_fmt", "yuv420p", folder / "turning.mp4")
    return folder / "turning.mp4"


def rows(castlist, project, form):
    table = project.with_suffix(f".{form}.csv")
    castlist("export", "--project", project, "--format", form, "--output", table)
    with table.open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def test_a_name_stays_with_whoever_turns_away_and_the_faces_stay_as_they_were(castlist, demo, film, tmp_path):
    detector = constant_detector(tmp_path / "yolox.onnx", BOXES)
    people, faces = tmp_path / "people.castlist", tmp_path / "faces.castlist"
    castlist("scan", film, "--project", people, "--portraits", demo.portraits, "--person-detector", detector)
    castlist("scan", film, "--project", faces, "--portraits", demo.portraits, "--faces-only")

    found = rows(castlist, people, "people")
    for name, box in zip(["Ada", "Dev", ""], BOXES, strict=True):
        own = [row for row in found if row["name"] == name]
        assert (len(own), len({row["track"] for row in own})) == (LENGTH, 1)
        assert [float(own[-1][key]) for key in ("x", "width")] == pytest.approx(box[::2], abs=0.005)

    with_people, alone = (
        sorted(
            [row[key] for key in ("time", "name", "x", "y", "width")] for row in rows(castlist, one, "faces")
        )
        for one in (people, faces)
    )
    assert with_people == alone
    assert sum(row[1] == "Ada" for row in alone) == pytest.approx(ADA.turns_away, abs=3)


def test_without_the_person_detector_a_scan_finds_faces_and_says_so(castlist, film, tmp_path):
    said = castlist("scan", film, "--project", tmp_path / "a.castlist")
    assert "Only faces" in said.stdout + said.stderr
    assert "yolox_nano.onnx" in said.stdout + said.stderr
    said = castlist("scan", film, "--project", tmp_path / "b.castlist", "--faces-only")
    assert "Only faces" not in said.stdout + said.stderr


def test_a_file_that_is_no_person_detector_is_refused(castlist, models, film, tmp_path):
    yunet = models / "face_detection_yunet_2023mar.onnx"
    for path, cause in [
        (film, "not an ONNX file"),
        (yunet, "not a YOLOX export"),
        ("none.onnx", "none.onnx"),
    ]:
        assert cause in castlist.fails("scan", film, "--person-detector", path, cwd=tmp_path)
