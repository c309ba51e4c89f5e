"""Kills, a full disk, rescans, moved films and other versions: no answer is ever lost."""

import gzip
import random
import re
import shutil
import signal
import sqlite3
import subprocess
import time
from collections import Counter
from contextlib import closing
from pathlib import Path

import pytest

from projects import exported_faces, listed, one_click_each, remux, scored, screen_time


@pytest.fixture
def labelled(castlist, demo, scanned, tmp_path):
    castlist("label", one_click_each(demo, tmp_path / "labels.csv"), "--project", scanned)
    return scanned


def query(project, sql):
    with closing(sqlite3.connect(project)) as db:
        return db.execute(sql).fetchall()


def timed(castlist, *args):
    start = time.perf_counter()
    castlist(*args)
    return time.perf_counter() - start


def kill(castlist, project, args, delay, writes=0):
    """Kills a command `delay` seconds after it starts, or after it begins its `writes`th write.

    Returns whether it was caught half-way through a write.
    """
    journal = Path(f"{project}-journal")
    command = [castlist.path, *map(str, args), "--project", project]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        writing = False
        while writes and process.poll() is None:
            was, writing = writing, journal.exists()
            writes -= writing and not was
        time.sleep(delay)
        process.kill()
    return journal.exists()


def test_35_kills_of_edits_leave_all_or_nothing(castlist, tmp_path):
    original, truth = tmp_path / "original.castlist", tmp_path / "truth.csv"
    castlist(
        "synthetic", "--project", original, "--films", 2, "--tracks", 1500, "--named", 8, "--truth", truth
    )
    castlist("undo", "--project", original)

    def state(project):
        return [listed(castlist, command, project) for command in ("answers", "history", "films")]

    before, commands = state(original), []
    for args in (
        ["label", truth],
        ["undo"],
        ["redo"],
        ["person", "merge", "Person 1", "Person 2"],
        ["forget", "--person", "Person 1", "--yes"],
        ["forget", "--film", 2, "--yes"],
        ["export", "--format", "json", "--output", tmp_path / "all.json"],
    ):
        project = shutil.copy(original, tmp_path / "whole.castlist")
        commands.append((args, timed(castlist, *args, "--project", project), state(project)))

    chance, outcomes = random.Random(5), Counter()
    for number, (args, seconds, after) in enumerate(commands * 5):
        project = shutil.copy(original, tmp_path / f"{number}.castlist")
        moment = (chance.uniform(0, seconds), 0) if number % 2 else (chance.uniform(0, 0.002), 1)
        outcomes["mid-write"] += kill(castlist, project, args, *moment)
        assert state(project) in (before, after), args
        assert query(project, "PRAGMA integrity_check") == [("ok",)]
        project.unlink()
    assert outcomes["mid-write"] > 0


def test_15_kills_of_scans_keep_the_answers_and_resume(castlist, demo, labelled, tmp_path):
    film = remux(demo.flat, tmp_path / "long.mp4", loops=2)
    answers = listed(castlist, "answers", labelled)
    whole = shutil.copy(labelled, tmp_path / "whole.castlist")
    seconds = timed(castlist, "scan", film, "--project", whole)
    expected = screen_time(castlist, whole)

    chance, resumed = random.Random(6), 0
    for attempt in range(5):
        project = shutil.copy(labelled, tmp_path / f"{attempt}.castlist")
        rescan = ["scan", demo.film, "--rescan"], chance.uniform(0, seconds / 3), 0
        at_a_write = ["scan", film], chance.uniform(0, 0.01), 2
        at_any_time = ["scan", film], chance.uniform(0, seconds / 2), 0
        for args, delay, writes in (rescan, at_a_write, at_any_time):
            kill(castlist, project, args, delay, writes)
            assert listed(castlist, "answers", project) == answers
            assert query(project, "PRAGMA integrity_check") == [("ok",)]
        saved = listed(castlist, "films", project)[-1]
        done = castlist("scan", film, "--project", project)
        if not saved["complete"]:
            [start] = re.findall(r"going on from 0:([\d.]+)", done.stderr)
            assert float(start) == pytest.approx(saved["seconds"], abs=0.06)
            resumed += 1
        assert listed(castlist, "films", project)[-1]["seconds"] == pytest.approx(3 * demo.frames / demo.rate)
        assert screen_time(castlist, project) == pytest.approx(expected, rel=0.03)
    assert resumed > 0


def test_a_full_disk_loses_nothing(castlist, demo, labelled):
    resource = pytest.importorskip("resource")
    before, faces = labelled.read_bytes(), exported_faces(castlist, labelled)

    def room(size):
        def limit():
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

        return {"preexec_fn": limit}

    cases = [
        (["scan", demo.flat], len(before)),
        (["label", "--time", 1, "--name", "Eve"], 100),
        (["undo"], 0),
    ]
    for args, size in cases:
        assert "project file" in castlist.fails(*args, "--project", labelled, **room(size))
        assert exported_faces(castlist, labelled) == faces
        assert labelled.read_bytes() == before
    castlist("scan", demo.flat, "--project", labelled)


def test_answers_outlast_other_engines_and_settings(castlist, demo, labelled):
    def answers():
        return [row | {"lost": None} for row in listed(castlist, "answers", labelled)]

    given, faces = answers(), exported_faces(castlist, labelled)
    assert "tracks" in castlist("scan", demo.film, "--project", labelled, "--engine", "classic").stdout
    assert answers() == given and set(screen_time(castlist, labelled)) == set(demo.cast)

    done = castlist("scan", demo.film, "--project", labelled, "--engine", "neural", "--min-face", 0.9)
    lost = listed(castlist, "answers", labelled, "--lost")
    assert answers() == given and lost and "answers --lost" in done.stderr

    castlist("scan", demo.film, "--project", labelled, "--min-face", 0.1, "--samples-per-second", 3)
    assert (
        listed(castlist, "answers", labelled, "--lost") == [] and exported_faces(castlist, labelled) != faces
    )
    assert scored(castlist, demo, labelled).right >= 0.9


def test_portraits_outlast_their_files_and_another_engine(castlist, demo, tmp_path):
    project, portraits = tmp_path / "p.castlist", shutil.copytree(demo.portraits, tmp_path / "portraits")
    castlist("scan", demo.flat, "--project", project, "--features", "pixels", "--portraits", portraits)
    shutil.rmtree(portraits)
    castlist("scan", demo.flat, "--project", project, "--features", "embedding")
    result = scored(castlist, demo, project)
    assert result.right >= 0.85 and result.wrong == 0


def test_answers_follow_a_film_that_is_renamed_moved_or_converted(castlist, demo, tmp_path):
    (tmp_path / "work" / "films").mkdir(parents=True)
    film = Path(shutil.copy(demo.flat, tmp_path / "work" / "films" / "a.mp4"))
    project = tmp_path / "work" / "p.castlist"
    castlist("scan", film, "--project", project, "--labels", one_click_each(demo, tmp_path / "labels.csv"))
    expected = screen_time(castlist, project)

    film = film.rename(film.with_name("日本 b.mp4"))
    assert not listed(castlist, "films", project)[0]["found"]
    assert "scanned already" in castlist("scan", film, "--project", project).stdout

    project = (tmp_path / "work").rename(tmp_path / "moved") / project.name
    [row] = listed(castlist, "films", project)
    assert row["found"] and row["video"] == film.name and screen_time(castlist, project) == expected

    converted = remux(demo.flat, tmp_path / "c.mkv")
    castlist("scan", converted, "--project", project, "--replaces", film.name)
    assert [row["video"] for row in listed(castlist, "films", project)] == ["c.mkv"]
    assert screen_time(castlist, project) == pytest.approx(expected, abs=0.2)

    remux(demo.flat, converted, "-t", "2")
    assert "has changed" in castlist("scan", converted, "--project", project).stderr
    assert len(listed(castlist, "answers", project)) == len(demo.cast)


def test_a_newer_foreign_or_damaged_file_is_refused_untouched(castlist, demo, labelled, tmp_path):
    damaged = tmp_path / "damaged.castlist"
    damaged.write_bytes(labelled.read_bytes()[:40_000])
    query(labelled, "PRAGMA user_version = 99")
    for project, cause in ((labelled, "upgrade"), (demo.flat, "not a castlist"), (damaged, "damaged")):
        before = project.read_bytes()
        for args in (["cast"], ["undo"], ["scan", demo.film]):
            assert cause in castlist.fails(*args, "--project", project)
        assert project.read_bytes() == before
    assert "no project" in castlist.fails("cast", "--project", tmp_path / "absent")
    assert not (tmp_path / "absent").exists()


def test_answers_given_during_a_scan_are_kept(castlist, demo, scanned, tmp_path):
    film = remux(demo.flat, tmp_path / "long.mp4", loops=1)
    count = 0
    with subprocess.Popen(
        [castlist.path, "scan", film, "--project", scanned], stdout=subprocess.DEVNULL
    ) as scan:
        while scan.poll() is None:
            count += 1
            castlist("label", "--video", 1, "--time", 1, "--name", f"Name {count}", "--project", scanned)
    assert scan.returncode == 0 and len(listed(castlist, "history", scanned)) == count
    assert [film["complete"] for film in listed(castlist, "films", scanned)] == [True, True]


def test_a_project_of_format_version_1_opens(castlist, tmp_path):
    """The file is synthetic, and is never made again: every later version has to read it."""
    project = tmp_path / "old.castlist"
    project.write_bytes(gzip.decompress((Path(__file__).parent / "data/version-1.castlist.gz").read_bytes()))
    answers = [(row["answer"], row["name"], row["lost"]) for row in listed(castlist, "answers", project)]
    assert answers == [
        ("is", "Person 1", False),
        ("is", "Person 2", False),
        ("split", None, False),
        ("ignore", None, False),
    ]
    assert listed(castlist, "films", project)[0]["tracks"] == 11
    castlist("redo", "--project", project)
    cast = {row["name"]: row["identifier"] for row in listed(castlist, "cast", project) if row["name"]}
    assert cast == {"Person 1": "Q7259", "Zoë": None}


def test_format_version_1_keeps_its_portraits_history_and_film_numbers(castlist, demo, tmp_path):
    project = tmp_path / "old.castlist"
    project.write_bytes(gzip.decompress((Path(__file__).parent / "data/version-1.castlist.gz").read_bytes()))
    with closing(sqlite3.connect(project)) as db, db:
        # As version 1 leaves the file after adding a portrait, and after forgetting films up to number 5.
        db.execute("INSERT INTO samples VALUES (7, ?, 'print', 'Person 1', x'')", [b"/cast/Person 1.jpg"])
        portrait = '{"portrait":{"sample":7,"person":1}}'
        db.execute("INSERT INTO facts (body, added_by) SELECT ?, min(id) FROM edits", [portrait])
        db.execute("UPDATE sqlite_sequence SET seq = 5 WHERE name = 'films'")
    history = query(project, "SELECT description, undone FROM edits ORDER BY id DESC")
    assert [tuple(row.values()) for row in listed(castlist, "history", project)] == history
    assert [(row["number"], row["name"]) for row in listed(castlist, "portraits", project)] == [
        (7, "Person 1")
    ]
    assert query(project, "PRAGMA foreign_key_check") == []
    castlist("scan", remux(demo.flat, tmp_path / "new.mp4", "-t", "1"), "--project", project)
    assert [film["number"] for film in listed(castlist, "films", project)] == [1, 6]
