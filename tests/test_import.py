"""What a project takes in: workbooks, cast lists, its own table of answers, and other projects."""

import datetime
import gzip
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

from castlist import Project, errors
from projects import click, listed, one_click_each, remux, scored, screen_time


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return book


def test_a_workbook_is_read_as_it_was_typed(castlist, scanned, tmp_path):
    path = tmp_path / "labels.xlsx"
    rows = [
        ("Who is who",),
        (),
        (None, "Time", "Name"),
        (None, 0.125, 'Zoë "Z", Jr', None, "a remark"),
        (None, datetime.timedelta(seconds=6.2), "Chloé"),
        (None, datetime.time(0, 2), "Bruno"),
    ]
    book = workbook(path, Notes=[("Fill in the next sheet",)], Labels=rows)
    # Excel takes a typed 0:02 for two minutes, and shows it as typed.
    book["Labels"]["B6"].number_format = "h:mm"
    book.save(path)
    castlist("label", path, "--project", scanned)
    answers = {row["name"]: row["time"] for row in listed(castlist, "answers", scanned)}
    assert answers == pytest.approx({'Zoë "Z", Jr': 0.125, "Chloé": 6.2, "Bruno": 2}, abs=0.05)

    workbook(path, Labels=[*rows[:4], (), (None, "soon", "Ada")])
    assert 'line 6: "soon" is not a time' in castlist.fails("label", path, "--project", scanned)
    book = workbook(path, One=rows[:5], Two=rows[:5])
    assert '"One" and "Two"' in castlist.fails("label", path, "--project", scanned)
    book["One"].sheet_state = "hidden"
    book.save(path)
    castlist("label", path, "--project", scanned)
    path.write_bytes(path.read_bytes()[:-100])
    assert "not a whole .xlsx" in castlist.fails("label", path, "--project", scanned)


def test_features_and_their_labels_may_be_workbooks(castlist, tmp_path):
    workbook(tmp_path / "x.xlsx", Sheet=[(0.001, 0), (1.234, 0), (1000, 0), (1001.5, 0)])
    workbook(tmp_path / "y.xlsx", Sheet=[("row", "name"), (0, "Ada"), (3, "Bo")])
    files = ("--features", tmp_path / "x.xlsx", "--labels", tmp_path / "y.xlsx")
    printed = castlist("propagate", *files, "--kind", "raw", "--method", "lgc:k=1").stdout
    assert [line.split(",")[1] for line in printed.splitlines()[1:]] == ["Ada", "Ada", "Bo", "Bo"]


def test_attributes_come_from_a_list_a_command_and_python(castlist, named, tmp_path):
    rows = [
        ("Character", "Age", "Born", "tracks"),
        ("Ada", 36, datetime.date(1815, 12, 10), "=1"),
        ("Dev", 40),
    ]
    book = workbook(tmp_path / "cast.xlsx", Cast=rows)
    book["Cast"]["D2"].data_type = "s"
    book.save(tmp_path / "cast.xlsx")
    castlist("person", "import", tmp_path / "cast.xlsx", "--project", named)
    castlist(
        "person", "describe", "Dev", "--attribute", "AGE=", "--attribute", "role=a=b", "--project", named
    )
    project = Project(named)
    project.describe("Bruno", attributes={"age": 7, "Role": None})
    project.import_cast(pd.DataFrame({"name": ["Chloé"], "role": ["guest"]}))
    cast = pd.DataFrame(project.cast()).dropna(subset="name").set_index("name").sort_index().fillna("")
    assert cast[["Age", "Born", "role", "tracks (attribute)"]].to_dict("list") == {
        "Age": ["36", "7", "", ""],
        "Born": ["1815-12-10", "", "", ""],
        "role": ["", "", "guest", "a=b"],
        "tracks (attribute)": ["=1", "", "", ""],
    }
    assert "cannot be called" in castlist.fails(
        "person", "describe", "Ada", "--attribute", "Name=x", "-p", named
    )


def test_the_table_of_answers_is_read_back(castlist, demo, scanned, scanned_original, tmp_path):
    project = Project(scanned)
    project.answer("Ada", 0.2)
    project.split(1.0)
    project.answer("=Eve", 1.2)
    project.reject("Ada", *click(demo, "Dev"))
    project.ignore(*click(demo, "Chloé"))
    project.same(click(demo, "Stranger 1"), click(demo, "Stranger 2"))
    project.different(click(demo, "Bruno"), click(demo, "Dev"))
    box = {
        "time": [7.3] * 2,
        "x": [0.5] * 2,
        "y": [0.5] * 2,
        "box_width": [0.2, None],
        "box_height": [0.3, None],
    }
    project.label(box | {"answer": ["drawn", "is"], "name": [None, "Extra"]})
    printed = castlist("answers", "--format", "csv", "--project", scanned).stdout
    lost = f"{demo.film.name},7.9,0.1,0.1,is,Gone,true\n"
    (tmp_path / "answers.csv").write_text(printed + lost, encoding="utf-8")

    fresh = shutil.copy(scanned_original, tmp_path / "fresh.castlist")
    assert "skipped" in castlist("label", tmp_path / "answers.csv", "--project", fresh).stderr
    assert Project(fresh).tracks() == project.tracks()
    assert sorted(Project(fresh).answers()["answer"]) == sorted(project.answers()["answer"])
    assert len(Project(fresh).history()["edit"]) == 1
    assert "Nothing changed" in castlist("label", tmp_path / "answers.csv", "--project", fresh).stdout

    colleague = shutil.copy(scanned_original, tmp_path / "colleague.castlist")
    Project(colleague).import_project(scanned)
    assert Project(colleague).tracks() == project.tracks()


def test_last_seasons_project_names_a_new_one(castlist, demo, scanned, tmp_path):
    castlist("label", one_click_each(demo, tmp_path / "labels.csv"), "--project", scanned)
    castlist("person", "describe", "Ada", "--attribute", "role=lead", "--project", scanned)
    before, new = scanned.read_bytes(), tmp_path / "new.castlist"
    castlist("import", scanned, "--project", new)
    castlist("scan", remux(demo.film, tmp_path / demo.film.name), "--project", new)
    result = scored(castlist, demo, new)
    assert result.right >= 0.95 and result.wrong == 0 and result.strangers_named == 0
    assert {row["name"]: row["role"] for row in listed(castlist, "cast", new)}["Ada"] == "lead"
    assert "Nothing changed" in castlist("import", scanned, "--project", new).stdout
    castlist("undo", "--project", new)
    assert screen_time(castlist, new) == {} and scanned.read_bytes() == before


def test_a_disagreement_is_listed_until_it_is_dismissed(castlist, demo, scanned, tmp_path):
    theirs = shutil.copy(scanned, tmp_path / "theirs.castlist")
    Project(theirs).answer("Eve", *click(demo, "Ada"))
    Project(scanned).answer("Ada", *click(demo, "Ada"))
    before = screen_time(castlist, scanned)
    assert "not applied: 1 answer" in castlist("import", theirs, "--project", scanned).stderr
    assert "this is Eve" in listed(castlist, "conflicts", scanned)[0]["conflict"]
    castlist("conflicts", "--dismiss", "--project", scanned)
    assert listed(castlist, "conflicts", scanned) == [] and screen_time(castlist, scanned) == before


def test_the_other_file_is_only_read_whatever_its_format(castlist, tmp_path):
    (folder := tmp_path / "theirs").mkdir()
    old, ours = folder / "old.castlist", tmp_path / "ours.castlist"
    packed = Path(__file__).parent / "data" / "version-1.castlist.gz"
    old.write_bytes(before := gzip.decompress(packed.read_bytes()))
    assert "portrait" in castlist("import", old, "--project", ours).stdout
    assert old.read_bytes() == before and list(folder.iterdir()) == [old]

    with closing(sqlite3.connect(old)) as db:
        db.execute("PRAGMA user_version = 99")
    (folder / "notes.castlist").write_text("not a project\n" * 100)
    for name, cause in (
        ("old", "old.castlist has format version 99"),
        ("notes", "not a castlist"),
        ("no", "no.cast"),
    ):
        assert cause in castlist.fails("import", folder / f"{name}.castlist", "--project", tmp_path / "x")
    assert "is this project" in castlist.fails("import", ours, "--project", ours)
    assert not (tmp_path / "x").exists()


def test_a_mistyped_path_makes_no_file(tmp_path):
    project = Project(tmp_path / "typo.castlist")
    assert project.cast()["name"] == [] and project.undo() is None
    with pytest.raises(errors.NotFoundError):
        project.answer("Ada", 1)
    with pytest.raises(errors.MissingFileError):
        project.scan(tmp_path / "absent.mp4")
    assert list(tmp_path.iterdir()) == []
    project.import_cast({"name": ["Ada"]})
    assert Project(project.path, create=False).history()["edit"] == ["import a cast list of 1 name"]
