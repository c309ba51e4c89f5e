"""What an export may replace, and that it leaves nothing behind however it ends."""

import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from exports import NAMES, TEXT_FORMATS, Exports, ffmpeg

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="sends signals and reads /proc")


def test_every_export_replaces_an_earlier_one(castlist, awkward, scanned, tmp_path):
    """Each format follows another at one path, with names and without."""
    output = tmp_path / "out"
    for project, forms in [
        (awkward.project, TEXT_FORMATS.split()),
        (scanned, ["vtt", "srt", "edl", "avid", "shots"]),
    ]:
        for form in forms:
            castlist("export", "--project", project, "--format", form, "--output", output)
    assert output.read_text(encoding="utf-8").startswith("video,shot,")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("film.srt", "1\n00:00:01,000 --> 00:00:02,000\nGood morning, Ada.\n"),
        ("film.vtt", "WEBVTT\n\n00:01.000 --> 00:02.000\nGood morning\n"),
        ("cast.csv", "name,identifier\nAda,Q7259\n"),
        ("labels.csv", "video,time,x,y,name\nfilm.mp4,1,0.5,0.5,Ada\n"),
        ("answered.csv", "row,name\n3,\n5,Ada\n"),
        ("cut.edl", "TITLE: My cut\r\nFCM: NON-DROP FRAME\r\n\r\n001  AX V C 00:00:00:00 00:00:01:00\r\n"),
        ("backup.castlist", None),
        ("other.mp4", None),
    ],
)
def test_a_file_of_the_users_needs_force(castlist, demo, named, tmp_path, name, content):
    path = tmp_path / name
    before = content.encode() if content else (demo.flat if name.endswith("mp4") else named).read_bytes()
    path.write_bytes(before)
    export = ("export", "--project", named, "--format", "srt", "--output", path)
    assert "--force" in castlist.fails(*export)
    assert path.read_bytes() == before
    castlist(*export, "--force")
    assert "\nAda\n" in path.read_text(encoding="utf-8")


def test_the_project_is_never_replaced_and_its_film_only_by_force(castlist, demo, tmp_path):
    film = shutil.copy(demo.flat, tmp_path / "film.mp4")
    project = Exports.scan(castlist, demo, film, demo.rate).project
    before = project.read_bytes()
    for options in [("json", "--output", project.name, "--force"), ("video", "--output", "./film.mp4")]:
        line = castlist.fails("export", "--project", project, "--format", *options, cwd=tmp_path)
        assert "choose another output" in line
    assert (project.read_bytes(), film.read_bytes()) == (before, demo.flat.read_bytes())


def test_a_side_file_of_the_users_stops_the_export_before_it_writes(castlist, tmp_path):
    project, folder = tmp_path / "archive.castlist", tmp_path / "out"
    castlist("synthetic", "--project", project, "--films", 3, "--tracks", 30, "--people", 2, "--named", 2)
    folder.mkdir()
    theirs = folder / "synthetic-3.mot.names.csv"
    theirs.write_text("my notes")
    export = ("export", "--project", project, "--format", "mot", "--output", folder)
    assert theirs.name in castlist.fails(*export)
    assert (list(folder.iterdir()), theirs.read_text()) == ([theirs], "my notes")
    castlist(*export, "--force")
    castlist(*export)
    assert len(list(folder.iterdir())) == 6


def test_crops_replace_earlier_crops_but_no_picture_that_was_moved(awkward, tmp_path):
    folder = awkward.file("crops", tmp_path / "crops")
    awkward.file("crops", folder, "--person", NAMES["Ada"])
    [person] = [path for path in folder.iterdir() if path.is_dir()]
    sorted_out = next(person.iterdir()).rename(folder / "best.jpg")
    again = ("export", "--project", awkward.project, "--format", "crops", "--output", folder, "--force")
    assert "not empty" in awkward.castlist.fails(*again)
    assert sorted_out.exists()


@pytest.mark.parametrize("name", ["cut.mp4", "cut.mkv"])
def test_a_video_is_marked_as_ours(awkward, tmp_path, name):
    shot = ("--with", NAMES["Ada"], "--with", NAMES["Chloé"])
    output = awkward.file("cut", tmp_path / name, *shot)
    assert b"=Written by castlist" in ffmpeg("-i", output, "-f", "ffmetadata", "-")
    awkward.file("cut", output, *shot)


def test_every_film_is_checked_before_the_first_is_rendered(castlist, demo, tmp_path):
    project, folder = tmp_path / "p.castlist", tmp_path / "out"
    folder.mkdir()
    films = [tmp_path / "a.mp4", tmp_path / "b.mp4"]
    for start, film in enumerate(films):
        ffmpeg("-ss", start / 5, "-t", 1, "-i", demo.flat, "-preset", "ultrafast", film)
    castlist("scan", *films, "--project", project, "--portraits", demo.portraits)
    for spoil, cause in [
        (lambda: shutil.copy(demo.flat, films[1]), "changed"),
        (films[1].unlink, "no longer"),
    ]:
        spoil()
        for form in (("video",), ("blur",), ("cut", "--person", "Ada")):
            line = castlist.fails("export", "--project", project, "--output", folder, "--format", *form)
            assert "b.mp4" in line and cause in line
    assert not list(folder.iterdir())


def programs_in(folder):
    def works_there(process):
        try:
            return str(folder) in str((process / "cwd").readlink())
        except OSError:
            return False

    return [process.name for process in Path("/proc").glob("[0-9]*") if works_there(process)]


@contextmanager
def rendering(exports, folder, **options):
    """An export that FFmpeg has begun to write."""
    command = [exports.castlist.path, "export", "--project", exports.project, "--format", "cut", "--gap", "0"]
    people = [option for name in NAMES.values() for option in ("--person", name)]
    with subprocess.Popen([*command, *people, "--output", folder], **options) as export:
        while export.poll() is None and not list(folder.glob(".*/0.mov")):
            time.sleep(0.002)
        yield export


@linux_only
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_a_signal_leaves_no_file_and_no_ffmpeg(awkward, tmp_path, name):
    number = signal.Signals[name]
    with rendering(awkward, tmp_path, preexec_fn=lambda: signal.signal(number, signal.SIG_DFL)) as export:
        export.send_signal(number)
    assert (export.returncode, list(tmp_path.iterdir()), programs_in(tmp_path)) == (-number, [], [])


@linux_only
def test_neither_nohup_nor_another_command_disturbs_an_export(awkward, tmp_path):
    with rendering(
        awkward, tmp_path, preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN)
    ) as export:
        export.send_signal(signal.SIGHUP)
        export.send_signal(signal.SIGSTOP)
        awkward.castlist("films", "--project", awkward.project)
        export.send_signal(signal.SIGCONT)
    assert (export.returncode, [path.suffix for path in tmp_path.iterdir()]) == (0, [".mp4"])


@linux_only
def test_the_next_command_clears_what_a_kill_left(awkward, tmp_path, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path_factory.mktemp("data")))
    with rendering(awkward, tmp_path) as export:
        export.kill()
    assert list(tmp_path.iterdir())
    awkward.castlist("films", "--project", awkward.project)
    assert (list(tmp_path.iterdir()), programs_in(tmp_path)) == ([], [])
