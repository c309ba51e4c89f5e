"""Exports count people from any side, sum them by attribute, and carry an audit's estimates."""

import json

import datumaro
import lxml.html
import numpy as np
import pytest
from label_studio_sdk._extensions.label_studio_tools.postprocessing.video import extract_key_frames

from castlist import Project
from exports import Exports, pictures, rows
from person_detector import constant_detector
from test_people import ADA, BOXES, LENGTH, film  # noqa: F401


@pytest.fixture(scope="module")
def turning(castlist, demo, film, tmp_path_factory):  # noqa: F811
    """One shot of Ada, who turns away, Dev, and someone without a face or a name."""
    folder = tmp_path_factory.mktemp("people")
    detector, project = constant_detector(folder / "yolox.onnx", BOXES), folder / "p.castlist"
    castlist("scan", film, "--project", project, "--portraits", demo.portraits, "--person-detector", detector)
    return Exports(castlist, film, project, demo.rate)


def test_tables_count_people_or_only_the_time_in_which_the_face_is_seen(turning):
    seen = sum(face.name == "Ada" for face in turning.faces())
    assert seen == pytest.approx(ADA.turns_away, abs=3)
    for options, frames in [((), LENGTH), (("--faces-only",), seen)]:
        seconds = {row["name"]: float(row["seconds"]) for row in rows(turning.text("screen-time", *options))}
        assert seconds == pytest.approx({"Ada": frames / 25, "Dev": LENGTH / 25})
        assert turning.appearances("--person", "Ada", *options) == [(0, frames, "Ada")]
        assert [float(row["seconds"]) for row in rows(turning.text("together", *options))] == [frames / 25]
        people = {
            person["name"]: person["seconds"]
            for person in json.loads(turning.text("json", *options))["people"]
        }
        assert people["Ada"] == frames / 25


def test_people_has_the_columns_of_faces_and_says_where_the_face_is_seen(turning):
    people, faces = (rows(turning.text(form, "--timecode")) for form in ("people", "faces"))
    assert list(people[0]) == [*list(faces[0])[:-1], "face", "timecode"]
    assert (len(people), people[-1]["timecode"]) == (3 * LENGTH, "00:00:02:24")
    seen = [(row["frame"], row["track"]) for row in people if row["face"] == "true"]
    assert seen == [(row["frame"], row["track"]) for row in faces]


@pytest.mark.parametrize(("options", "table"), [((), "people"), (("--faces-only",), "faces")])
def test_annotation_tools_get_people_or_faces(turning, demo, tmp_path, options, table):
    expected = {
        (box.frame, box.track): pytest.approx(box.width, abs=3e-4) for box in turning.faces(form=table)
    }
    mot = [line.split(",") for line in turning.text("mot", *options).splitlines()]
    assert {(int(row[0]) - 1, int(row[1]) - 1): float(row[4]) / demo.width for row in mot} == expected
    cvat = datumaro.Dataset.import_from(str(turning.file("cvat", tmp_path / "a.xml", *options)), "cvat")
    boxes = [
        (item.attributes["frame"], box)
        for item in cvat
        for box in item.annotations
        if not box.attributes["outside"]
    ]
    assert {(frame, box.attributes["track_id"]): box.w / demo.width for frame, box in boxes} == expected
    regions = extract_key_frames(
        json.loads(turning.text("label-studio", *options))[0]["predictions"][0]["result"]
    )
    keys = [(int(region["id"][5:]), key) for region in regions for key in region["value"]["sequence"]]
    assert {(key["frame"] - 1, track): key["width"] / 100 for track, key in keys} == expected


@pytest.mark.parametrize(("keep", "hidden"), [("Dev", True), ("Ada", False)])
def test_blur_hides_the_back_of_a_head_unless_it_is_kept(turning, tmp_path, keep, hidden):
    output = turning.file("blur", tmp_path / "a.mp4", "--keep", keep)
    before, after = (pictures(path)[ADA.turns_away + 5 :, 90:140, 140:185] for path in (turning.film, output))
    strands, left = (np.diff(one.astype(float), n=2) for one in (before, after))
    share_left = (strands * left).sum(axis=(1, 2)) / (strands * strands).sum(axis=(1, 2))
    assert share_left.max() < 0.1 if hidden else share_left.min() > 0.3


@pytest.fixture
def with_roles(castlist, demo, named, tmp_path):
    """Dev has no role. The second attribute has the name of a column."""
    (tmp_path / "cast.csv").write_text(
        "Name,Role,share\nAda,lead,=1\nBruno,Lead,\nChloé,guest,\n", encoding="utf-8"
    )
    castlist("person", "import", tmp_path / "cast.csv", "--project", named)
    return Exports(castlist, demo.film, named, demo.rate)


def test_screen_time_is_summed_by_attribute_with_the_unknown_share(with_roles):
    boxes = with_roles.faces(form="people")
    table = rows(with_roles.text("screen-time", "--by", "role"))
    assert list(table[0])[:3] == ["video", "Role", "seconds"]
    unknown = sum(box.name in ("", "Dev") for box in boxes)
    for row, members in zip(table, [("Ada", "Bruno"), ("Chloé",)], strict=True):
        own = [box.frame for box in boxes if box.name in members]
        wanted = [
            len(own) / 25,
            len(own) / len(boxes),
            len(members),
            len(set(own)) / 25,
            unknown / 25,
            unknown / len(boxes),
        ]
        assert [float(cell) for cell in list(row.values())[2:]] == pytest.approx(wanted, abs=1e-4)
    export = ("export", "--project", with_roles.project, "--by")
    assert "Role" in with_roles.castlist.fails(*export, "Age", "--format", "screen-time")
    assert "screen-time" in with_roles.castlist.fails(*export, "Role")


def test_attributes_are_in_the_exports(with_roles):
    for form, heading in [("screen-time", "share (attribute)"), ("appearances", "share")]:
        text = with_roles.text(form)
        assert ",'=1" in text
        found = {(row["name"], row["Role"], row[heading]) for row in rows(text)}
        assert found == {
            ("Ada", "lead", "=1"),
            ("Bruno", "Lead", ""),
            ("Chloé", "guest", ""),
            ("Dev", "", ""),
        }
    for form, key in [("json", "people"), ("coco", "categories")]:
        [chloe] = [one for one in json.loads(with_roles.text(form))[key] if one["name"] == "Chloé"]
        assert chloe["attributes"] == {"Role": "guest"}
    for form in ("html", "vtt", "otio", "edl", "fcpxml", "premiere", "avid", "label-studio"):
        assert "Role: guest" in with_roles.text(form), form
    assert 'NAME="Role:Chloé">guest<' in with_roles.text("elan")
    assert 'name="Role">guest<' in with_roles.text("cvat")


def test_an_audits_estimates_are_in_the_table_and_the_report(with_roles, demo):
    """Eve is in every frame, and no track has her name."""
    project = Project(with_roles.project)
    assert "estimate" not in with_roles.text("screen-time")
    for time in project.audit_frames(12)["time"]:
        present = {face.person for face in demo.truth if face.frame == round(time * 25)}
        project.check_frame(["Eve", *present & set(demo.cast)], time)
    audit, keys = project.audit(), ("estimate", "low", "high", "audited_frames")
    table = {row["name"]: row for row in rows(with_roles.text("screen-time"))}
    for index, name in enumerate(audit["name"]):
        assert [float(table[name][key]) for key in keys] == pytest.approx(
            [audit[key][index] for key in keys], abs=1e-4
        )
    assert (float(table["Eve"]["seconds"]), float(table["Eve"]["estimate"])) == (0, demo.frames / 25)
    guest = rows(with_roles.text("screen-time", "--by", "Role"))[1]
    assert (guest["any_low"], guest["any_high"]) == (table["Chloé"]["low"], table["Chloé"]["high"])
    assert "estimate" not in with_roles.text("screen-time", "--faces-only")
    [eve] = lxml.html.fromstring(with_roles.text("html")).xpath("//table[@class='audit']//tr[.//bdi='Eve']")
    assert [cell.text.strip() for cell in eve.findall("td")[1:3]] == ["0:00.0", "0:14.4"]
