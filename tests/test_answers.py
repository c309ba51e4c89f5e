"""Giving, changing and taking back answers on the command line."""

import csv
import io
import sqlite3
from contextlib import closing

import pytest

from projects import click, listed, one_click_each, pointing, scored, screen_time, write_table


def test_one_click_each_names_the_cast(castlist, demo, scanned, tmp_path):
    castlist("label", one_click_each(demo, tmp_path / "labels.csv"), "--project", scanned)
    result = scored(castlist, demo, scanned)
    assert result.right >= 0.95 and result.wrong == 0 and result.strangers_named == 0


def test_suggestions_filled_in_are_labels(castlist, demo, scanned, tmp_path):
    printed = castlist("suggest", "--project", scanned, "--count", 4, "--format", "csv").stdout
    rows = list(csv.DictReader(io.StringIO(printed)))
    assert list(rows[0])[:4] == ["video", "time", "x", "y"]
    for row in rows:
        there = [face for face in demo.truth if face.frame == round(float(row["time"]) * demo.rate)]
        row["name"] = min(there, key=lambda face: abs(face.centre[0] - float(row["x"]))).person
    assert sorted(row["name"] for row in rows) == sorted(demo.cast)
    filled = write_table(tmp_path / "filled.csv", ",".join(rows[0]), [row.values() for row in rows])
    castlist("label", filled, "--project", scanned)
    assert scored(castlist, demo, scanned).right >= 0.95


def test_a_table_as_a_spreadsheet_saves_it(castlist, demo, scanned, tmp_path):
    text = "Wer ist wer\r\n\r\nName;Time;X;Y\r\nChloé;0:00:06,2;;\r\n;;;\r\n CHLOÉ ;00:00:06:10;;\r\n"
    text += "Ada;" + ";".join(str(value).replace(".", ",") for value in click(demo, "Ada", 1))
    (tmp_path / "labels.csv").write_text(text, encoding="utf-8-sig", newline="")
    castlist("label", tmp_path / "labels.csv", "--project", scanned)
    assert set(screen_time(castlist, scanned)) == {"Ada", "Chloé"}


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("7.3,,,Ada", "line 3: no face at 0:07.3"),
        ("0.5,0.02,0.02,Ada", "no face at (0.02, 0.02)"),
        ("3.4,,,Ada", "2 faces"),
        ("99,,,Ada", "it ends at 0:14.4"),
        ("1,,,Bruno", "contradictory labels"),
        ("1,256,144,Ada", "fractions"),
        ("1,0.5,,Ada", "both x and y"),
        ("soon,,,Ada", "not a time"),
        ("1,nan,0.5,Ada", "finite"),
        ("2,,," + "n" * 201, "200 characters"),
    ],
)
def test_a_bad_label_gets_one_line_and_changes_nothing(castlist, scanned, tmp_path, row, cause):
    (tmp_path / "labels.csv").write_text(f"time,x,y,name\n0.5,,,Ada\n{row}\n")
    before = scanned.read_bytes()
    assert cause in castlist.fails("label", tmp_path / "labels.csv", "--project", scanned)
    assert scanned.read_bytes() == before


def test_corrections_undo_and_redo(castlist, demo, named):
    original = screen_time(castlist, named)
    castlist("label", *pointing(click(demo, "Ada")), "--not", "ada", "--project", named)
    rejected = screen_time(castlist, named)
    assert rejected.get("Ada", 0) < original["Ada"]
    assert "merge" in castlist.fails("person", "rename", "Dev", "BRUNO", "--project", named)
    castlist("person", "merge", "Dev", "Bruno", "--project", named)
    assert "Dev" not in screen_time(castlist, named)
    assert "merge Dev into Bruno" in castlist("undo", "--project", named).stdout
    castlist("undo", "--project", named)
    assert screen_time(castlist, named) == original
    castlist("redo", "--project", named)
    assert screen_time(castlist, named) == rejected
    assert [step["undone"] for step in listed(castlist, "history", named)] == [True, False, False]


def test_a_mirror_is_a_conflict_until_it_is_allowed(castlist, demo, scanned):
    left, right = click(demo, "Ada", 1), click(demo, "Bruno", 1)
    castlist("label", *pointing(left), "--name", "Ada", "--project", scanned)
    assert "conflict" in castlist("label", *pointing(right), "--name", "Ada", "--project", scanned).stderr
    assert "twice" in listed(castlist, "conflicts", scanned)[0]["conflict"]
    castlist("same", *pointing(left), *pointing(right, "other-"), "--project", scanned)
    assert listed(castlist, "conflicts", scanned) == []


def test_a_split_track_takes_two_names(castlist, scanned, tmp_path):
    labels = write_table(tmp_path / "labels.csv", "time,name", [(0.2, "Ada"), (1.2, "Eve")])
    assert "castlist split" in castlist.fails("label", labels, "--project", scanned)
    castlist("split", "--time", 1, "--project", scanned)
    castlist("label", labels, "--project", scanned)
    assert {"Ada", "Eve"} == set(screen_time(castlist, scanned))


def test_names_stay_text(castlist, scanned):
    name = "=1+1'); DROP TABLE facts; --"
    castlist("label", "--time", 1, "--name", name, "--project", scanned)
    castlist("person", "describe", name, "--note", "two\nlines \x1b[2J", "--project", scanned)
    assert name in screen_time(castlist, scanned)
    assert f"'{name}" in castlist("cast", "--format", "csv", "--project", scanned).stdout
    assert "\x1b" not in castlist("cast", "--project", scanned).stdout


def test_a_method_of_the_papers_names_a_project(castlist, demo, named):
    castlist("method", "cmlpp-clp:k=5", "--project", named)
    assert castlist("method", "--project", named).stdout == "cmlpp-clp:k=5\n"
    assert scored(castlist, demo, named).right >= 0.75
    assert "k must be" in castlist.fails("method", "lgc:k=0", "--project", named)
    castlist("undo", "--project", named)
    assert castlist("method", "--project", named).stdout == "auto\n"


def test_forget_removes_a_person_or_a_film_for_good(castlist, demo, named):
    def pictures():
        with closing(sqlite3.connect(named)) as db:
            tables = ("thumbnails", "stills", "samples")
            return {jpeg for table in tables for (jpeg,) in db.execute(f"SELECT jpeg FROM {table}")}

    before, others = pictures(), screen_time(castlist, named)
    assert "--yes" in castlist.fails("forget", "--person", "Bruno", "--project", named, input="")
    castlist("forget", "--person", "bruno", "--project", named, "--yes")
    del others["Bruno"]
    assert screen_time(castlist, named) == others
    assert listed(castlist, "find", named, demo.portraits / "Bruno.png") == []
    gone, left = before - pictures(), named.read_bytes()
    assert len(gone) >= 5 and b"Bruno" not in left and not any(jpeg[-80:] in left for jpeg in gone)
    assert "nothing to undo" in castlist.fails("undo", "--project", named)

    castlist("forget", "--film", 1, "--project", named, "--yes")
    assert len(pictures()) == 3 and demo.film.name.encode() not in named.read_bytes() and demo.film.exists()
