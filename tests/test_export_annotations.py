"""MOT, COCO, CVAT and Label Studio, each read back by an independent reader."""

import json
import re
from pathlib import Path

import datumaro
import motmetrics
import numpy as np
import pytest
import trackeval
from label_studio_sdk._extensions.label_studio_tools.postprocessing.video import extract_key_frames
from label_studio_sdk.label_interface import LabelInterface
from label_studio_sdk.label_interface.control_tags import VideoRectangleValue
from pycocotools.coco import COCO

from exports import IDENTIFIER, NAMES, Exports, Face, rows

DOCS = Path(__file__).parent.parent / "docs" / "exports.md"


def assert_same_faces(found, expected, size):
    """`found` is in units of which the picture has `size`."""
    found = sorted(found)
    assert [(f.frame, f.track, f.name.replace("(unknown)", "")) for f in found] == [
        (f.frame, f.track, f.name) for f in expected
    ]
    boxes = np.array([face[2:6] for face in found]) / np.tile(size, 2)
    np.testing.assert_allclose(boxes, [face[2:6] for face in expected], atol=3e-4)


def read_mot(path):
    names = {int(row["id"]): row["name"] for row in rows(path.with_suffix(".names.csv").read_text("utf-8"))}
    table = motmetrics.io.loadtxt(path, fmt="mot15-2D")
    return [
        Face(frame - 1, track - 1, row.X, row.Y, row.Width, row.Height, names[track])
        for (frame, track), row in table.iterrows()
    ]


def test_mot(awkward, demo, tmp_path):
    assert_same_faces(
        read_mot(awkward.file("mot", tmp_path / "a.txt")), awkward.faces(), (demo.width, demo.height)
    )


def test_mot_of_a_stereo_film_is_scored_by_trackeval_against_the_truth(castlist, demo, named, tmp_path):
    results, truth = tmp_path / "castlist" / "data" / "demo.txt", tmp_path / "truth.txt"
    results.parent.mkdir(parents=True)
    Exports(castlist, demo.film, named, demo.rate).file("mot", results)
    with truth.open("w") as file:
        for face in demo.truth:
            left = (face.x + (face.eye == "right")) * demo.width
            box = (
                f"{left + 1},{face.y * demo.height + 1},{face.width * demo.width},{face.height * demo.height}"
            )
            print(f"{face.frame + 1},{face.track + 1},{box},1,1,1", file=file)
    settings = {
        "GT_LOC_FORMAT": str(truth),
        "TRACKERS_FOLDER": str(tmp_path),
        "TRACKERS_TO_EVAL": ["castlist"],
    }
    data = trackeval.datasets.MotChallenge2DBox(
        settings | {"SKIP_SPLIT_FOL": True, "SEQ_INFO": {"demo": demo.frames}}
    )
    sequence = data.get_preprocessed_seq_data(data.get_raw_seq_data("castlist", "demo"), "pedestrian")
    assert trackeval.metrics.CLEAR().eval_sequence(sequence)["MOTA"] > 0.95


def test_coco(awkward, demo, tmp_path):
    path = awkward.file("coco", tmp_path / "a.json", "--every", 3)
    assert path.read_bytes().isascii()
    coco = COCO(path)
    found = [
        Face(
            coco.imgs[one["image_id"]]["frame"],
            one["track_id"],
            *one["bbox"],
            coco.cats[one["category_id"]]["name"],
        )
        for one in coco.anns.values()
    ]
    assert_same_faces(found, awkward.faces("--every", 3), (demo.width, demo.height))
    assert min(coco.anns) == 1
    assert len(coco.loadRes(list(coco.anns.values())).anns) == len(found)
    assert [one["name"] for one in coco.cats.values() if one.get("identifier") == IDENTIFIER] == [
        NAMES["Bruno"]
    ]


def test_cvat(awkward, demo, tmp_path):
    dataset = datumaro.Dataset.import_from(str(awkward.file("cvat", tmp_path / "a.xml")), "cvat")
    labels = dataset.categories()[datumaro.AnnotationType.label]
    boxes = [(item.attributes["frame"], box) for item in dataset for box in item.annotations]
    found = [
        Face(frame, box.attributes["track_id"], *box.get_bbox(), labels[box.label].name)
        for frame, box in boxes
        if not box.attributes["outside"]
    ]
    expected = awkward.faces()
    assert_same_faces(found, expected, (demo.width, demo.height))

    keys = {
        (box.attributes["track_id"], frame): box.attributes
        for frame, box in boxes
        if box.attributes["keyframe"]
    }
    for track in {face.track for face in expected}:
        own = [face.frame for face in expected if face.track == track]
        assert not keys[track, own[0]]["outside"]
        assert not keys[track, own[-1]]["outside"]
        assert own[-1] == demo.frames - 1 or keys[track, own[-1] + 1]["outside"]
    assert IDENTIFIER in {box.attributes.get("identifier") for _, box in boxes}


def test_label_studio(awkward):
    [task] = json.loads(awkward.text("label-studio"))
    assert task["data"]["fps"] == pytest.approx(float(awkward.rate), abs=1e-9)
    assert {label["value"] for label in task["data"]["labels"]} == {"(unknown)", *NAMES.values()}
    interface = LabelInterface(re.search(r"<View>.*</View>", DOCS.read_text("utf-8"), re.DOTALL)[0])
    results = task["predictions"][0]["result"]
    for result in results:
        VideoRectangleValue(**result["value"])
        assert interface.get_control(result["from_name"]).to_name == [result["to_name"]]
    found = [
        Face(key["frame"] - 1, int(result["id"][5:]), key["x"], key["y"], key["width"], key["height"], label)
        for result in extract_key_frames(results)
        for label in result["value"]["labels"]
        for key in result["value"]["sequence"]
    ]
    assert_same_faces(found, awkward.faces(), (100, 100))
