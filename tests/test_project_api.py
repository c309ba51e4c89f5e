"""`castlist.Project`, and the manual's examples of it."""

import doctest
import io
import os
import pickle
import shutil
import signal
import subprocess
import sys
import threading
from functools import partial
from pathlib import Path

import pandas as pd
import pytest

from castlist import Project, errors
from castlist.semi_supervised import Auto, LabelSpreading
from projects import click, exported_faces, listed, remux

DOCS = Path(__file__).parent.parent / "docs"


def visible(demo, time):
    return list(
        {face.person for face in demo.truth if face.frame == round(time * demo.rate)} & set(demo.cast)
    )


@pytest.mark.parametrize("page", ["python.md", "research.md"])
def test_the_documented_examples_run(demo, tmp_path, monkeypatch, page):
    shutil.copy(demo.flat, tmp_path / "film.mp4")
    shutil.copytree(demo.portraits, tmp_path / "portraits")
    monkeypatch.chdir(tmp_path)
    text = (DOCS / page).read_text(encoding="utf-8").replace("```", "")
    examples = doctest.DocTestParser().get_doctest(
        text, {"who_is_there": partial(visible, demo)}, page, None, 0
    )
    result = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(examples)
    assert result.attempted >= 10 and result.failed == 0


def test_tables_equal_the_command_lines(castlist, named):
    printed = pd.read_csv(io.StringIO(exported_faces(castlist, named)))
    table = pd.DataFrame(Project(named).faces())
    assert list(table) == list(printed) and len(table) > 300
    assert list(table["name"].fillna("")) == list(printed["name"].fillna(""))
    numbers = ["frame", "time", "track", "x", "y", "width", "height"]
    pd.testing.assert_frame_equal(table[numbers], printed[numbers], atol=1e-4)


def test_an_audit_puts_back_the_time_that_was_missed(castlist, demo, named):
    project = Project(named)
    true = dict(zip(*(project.cast()[column] for column in ("name", "seconds")), strict=True))["Ada"]
    project.ignore(*click(demo, "Ada"))
    assert "60 of 60 frames" in castlist("audit", "--frames", 60, "--project", named).stderr
    for time in project.audit_frames()["time"]:
        project.check_frame(visible(demo, time), time)
    ada = next(row for row in listed(castlist, "audit", named) if row["name"] == "Ada")
    assert (
        ada["measured"] < ada["estimate"] and ada["low"] < true < ada["high"] and ada["audited_frames"] == 60
    )
    assert all(row["checked"] for row in listed(castlist, "audit", named, "--list"))


def test_embeddings_go_straight_into_the_estimators(demo, scanned):
    project = Project(scanned)
    for name in demo.cast:
        project.answer(name, *click(demo, name))
    faces = project.embeddings()
    assert set(faces.y) == {"", *demo.cast} and len(faces.cannot_link) > 0
    named = Auto().fit(faces.views, faces.y, **faces.links).transduction_
    assert (named == faces.names).mean() > 0.9
    assert faces.names.tolist() == [project.tracks()["name"][track] or "" for track in faces.tracks]
    # A reflection has the name of its owner, in the same frame.
    project.answer("Ada", *click(demo, "Ada", 1))
    project.answer("Ada", *click(demo, "Bruno", 1))
    faces = project.embeddings()
    assert set(LabelSpreading().fit(faces.X, faces.y, **faces.links).classes_) == set(demo.cast)


def test_a_long_table_is_whole(castlist, tmp_path):
    castlist("synthetic", "--project", tmp_path / "long.castlist", "--tracks", 600)
    printed = pd.read_csv(io.StringIO(exported_faces(castlist, tmp_path / "long.castlist")))
    table = pd.DataFrame(Project(tmp_path / "long.castlist").faces())
    assert len(table) > 40_000
    columns = ["frame", "track", "x", "confirmed"]
    pd.testing.assert_frame_equal(table[columns], printed[columns], atol=1e-4)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_process_can_scan_after_its_parent(demo, tmp_path):
    script = (
        "import os, sys; from castlist import Project\n"
        "Project('a.castlist').scan(sys.argv[1])\n"
        "if not os.fork(): Project('b.castlist').scan(sys.argv[1]); os._exit(0)\n"
        "sys.exit(os.wait()[1])"
    )
    subprocess.run([sys.executable, "-c", script, demo.flat], cwd=tmp_path, check=True, timeout=120)
    assert Project(tmp_path / "b.castlist").films()["complete"] == [True]


def test_a_project_sees_what_others_write_and_can_be_pickled(castlist, scanned):
    project = Project(scanned)
    castlist("label", "--time", 1, "--name", "Ada", "--project", scanned)
    project.answer("Bruno", "0:02")
    assert pickle.loads(pickle.dumps(project)).answers()["name"] == ["Ada", "Bruno"]


def test_every_edit_can_be_made_and_undone(demo, named, tmp_path):
    (tmp_path / "cast.txt").write_text("Eve\nFrank\n")
    with Project(named) as project:
        before = project.tracks()
        project.same(click(demo, "Stranger 1"), click(demo, "Stranger 2"))
        project.different((1, *click(demo, "Ada")), (demo.film, *click(demo, "Ada", 1)))
        project.reject("Dev", *click(demo, "Dev"))
        project.ignore(*click(demo, "Bruno"))
        project.split(1.0)
        project.describe("Ada", identifier="Q7259")
        project.import_cast(tmp_path / "cast.txt")
        project.merge("Chloé", "Eve")
        project.method = "lgc:k=3"
        assert project.label({"time": [6.2, 6.3], "name": ["=Eve", None], "x": [float("nan"), pd.NA]}) == 1
        assert "=Eve" in project.cast()["name"] and "Q7259" in project.cast()["identifier"]
        assert all(project.undo() for _ in range(10))
        assert project.tracks() == before
    with pytest.raises(errors.InputError, match="closed"):
        project.cast()


def test_errors_are_specific(demo, named, tmp_path):
    project = Project(named)
    (tmp_path / "notes.mp4").write_text("not a film, nor a project")
    cases = [
        (errors.NoFaceError, lambda: project.answer("Ada", 7.3)),
        (errors.ContradictionError, lambda: project.label({"time": [1, 1], "name": ["A", "B"]})),
        (errors.NameTakenError, lambda: project.rename("Ada", "bruno")),
        (errors.NotFoundError, lambda: project.forget_person("Nobody")),
        (errors.InputError, lambda: project.answer("Ada", float("nan"))),
        (errors.InputError, lambda: project.export(tmp_path / "x", "no such format")),
        (errors.InputError, lambda: project.scan(demo.flat, stereo="round")),
        (errors.InputError, lambda: project.label([1, 2])),
        (errors.VideoError, lambda: project.scan(tmp_path / "notes.mp4")),
        (errors.ModelError, lambda: project.scan(demo.flat, models=tmp_path)),
        (errors.ProjectError, lambda: Project(tmp_path / "notes.mp4")),
        (FileNotFoundError, lambda: project.scan([tmp_path / "absent.mp4"])),
        (FileNotFoundError, lambda: Project(tmp_path / "absent", create=False)),
    ]
    for kind, call in cases:
        with pytest.raises(kind) as raised:
            call()
        assert isinstance(raised.value, errors.CastlistError) and "\n" not in str(raised.value)
    assert project.scan([tmp_path / "notes.mp4", demo.film], keep_going=True)["status"] == ["failed", "known"]


def test_a_scan_lets_other_threads_run_stops_at_ctrl_c_and_resumes(demo, tmp_path):
    project, film = Project(tmp_path / "p.castlist"), remux(demo.flat, tmp_path / "long.mp4", loops=5)

    def press_once_something_is_saved():
        while not project.films()["number"]:
            pass
        signal.raise_signal(signal.SIGINT)

    threading.Thread(target=press_once_something_is_saved, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        project.scan(film)
    assert project.films()["complete"] == [False]
    told = []
    with pytest.warns(errors.CastlistWarning, match="going on from"):
        project.scan(film, progress=lambda done, total: told.append(done / total))
    assert project.films()["complete"] == [True] and told == sorted(told) and told[-1] > 0.8


def test_the_command_finds_its_runtime_without_importing_it(castlist, demo, tmp_path, monkeypatch):
    monkeypatch.delenv("ORT_DYLIB_PATH", raising=False)
    arguments = ["scan", demo.flat, "--project", tmp_path / "p.castlist", "--runtime", "onnx"]
    command = [sys.executable, "-X", "importtime", "-m", "castlist", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert not any(heavy in done.stderr for heavy in ("numpy", "onnxruntime", "sklearn", "distributed"))
