"""Which film is this: words that name one, files that change or move, copies, and replacements."""

import os
import shutil
import sqlite3
from contextlib import closing

import pytest

from castlist import Project, errors
from person_detector import constant_detector
from projects import click, listed, one_click_each, pointing, remux, screen_time
from scanning import H264, encode, ffmpeg

BRUNO = "trim=start_frame=50:end_frame=51,setpts=0,crop=170:190:iw*.62-85:ih*.55-95"


@pytest.fixture(scope="module")
def original(castlist, demo, tmp_path_factory):
    folder = tmp_path_factory.mktemp("original")
    labels = one_click_each(demo, folder / "labels.csv")
    castlist("scan", shutil.copy(demo.flat, folder / "film.mp4"), "--labels", labels, cwd=folder)
    return folder


@pytest.fixture
def work(original, tmp_path):
    """A folder with film.mp4 and its labelled project.castlist, moved there together."""
    folder = shutil.copytree(original, tmp_path / "work")
    with closing(sqlite3.connect(folder / "project.castlist")) as db, db:
        db.execute("UPDATE films SET path = ?, home = ?", (bytes(folder / "film.mp4"), bytes(folder)))
    return folder


@pytest.fixture
def project(work):
    return work / "project.castlist"


def films(castlist, project, *columns):
    return [tuple(film[column] for column in columns) for film in listed(castlist, "films", project)]


def clip(demo, target, start=0):
    target.parent.mkdir(exist_ok=True)
    return encode(demo.flat, target, "-ss", start, "-t", 0.4)


def test_a_word_means_one_film_or_is_refused(demo, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = ["one/a.mp4", "one/b.mp4", "one/2.mp4", "two/b.mkv"]
    project = Project("p.castlist")
    project.scan(
        [clip(demo, tmp_path / name, start / 5) for start, name in enumerate(names)], faces_only=True
    )
    clip(demo, tmp_path / "other/a.mp4", 5)
    shutil.copy("one/b.mp4", "copy.mp4")
    project.answer("Ada", 0.2, video="a")

    def meant(word):
        return set(project.faces(video=word)["video"])

    for word in ("A.MP4", "one/a", r"one\a.mp4", "1", "#1", 1, tmp_path / "one/a.mp4", "two/../one/a.mp4"):
        assert meant(word) == {"a.mp4"}, word
    assert meant("copy.mp4") == meant("#2") == meant(2) == {"b.mp4"}
    for word in ("2", "b"):
        with pytest.raises(errors.InputError, match="could be"):
            project.forget_film(word)
    for word in ("other/a.mp4", "unplugged/a.mp4", "#9"):
        with pytest.raises(errors.NotFoundError):
            project.forget_film(word)
    assert len(project.films()["video"]) == 4


def test_a_touched_file_is_the_same_and_a_changed_one_is_not(castlist, demo, work, project):
    os.utime(work / "film.mp4", (0, 0))
    assert films(castlist, project, "found", "changed") == [(True, False)]
    clip(demo, work / "film.mp4")
    assert films(castlist, project, "found", "changed") == [(False, True)]
    assert "has changed" in castlist.fails("forget", "--film", "film.mp4", "--yes", cwd=work)
    (work / "film.mp4").unlink()
    assert films(castlist, project, "found", "changed") == [(False, False)]


def test_files_that_differ_only_between_the_sampled_places_are_two_films(castlist, demo, tmp_path):
    project, first = tmp_path / "p.castlist", tmp_path / "tapes/a.y4m"
    first.parent.mkdir()
    ffmpeg("-i", demo.flat, "-vf", "scale=640:360", "-frames:v", 40, "-pix_fmt", "yuv420p", first)
    data = bytearray(first.read_bytes())
    shutil.copy(first, first.with_name("c.y4m"))
    # The fingerprint reads 32 blocks of 256 KiB, the first at the start.
    assert len(data) > 32 * 400_000
    data[300_000] ^= 1
    first.with_name("b.y4m").write_bytes(data)
    assert castlist("scan", first.parent, "--project", project).stdout.count("scanned already") == 1
    assert films(castlist, project, "video") == [("a.y4m",), ("b.y4m",)]

    first.with_name("b.y4m").replace(first)
    assert films(castlist, project, "changed") == [(True,), (False,)]
    castlist("scan", first.parent, "--project", project)
    assert films(castlist, project, "video", "found") == [("c.y4m", True), ("a.y4m", True)]


@pytest.mark.parametrize("options", [["-c", "copy"], [*H264[:4], "-crf", 30, "-vf", "scale=iw*3/4:-2"]])
def test_a_film_saved_again_in_place_keeps_its_answers(castlist, demo, work, project, options):
    before, answers = screen_time(castlist, project), listed(castlist, "answers", project)
    ffmpeg("-i", demo.flat, *options, "-metadata", "title=New", work / "film.mp4")
    assert "takes over its answers" in castlist("scan", "film.mp4", cwd=work).stderr
    assert films(castlist, project, "number", "found") == [(1, True)]
    assert listed(castlist, "answers", project) == answers
    assert screen_time(castlist, project) == pytest.approx(before, abs=0.3)


def test_other_footage_in_place_is_a_new_film(castlist, demo, work, project):
    answers = listed(castlist, "answers", project)
    clip(demo, work / "film.mp4")
    told = castlist("scan", "film.mp4", cwd=work).stderr
    assert "has changed" in told and "forget" not in told
    assert films(castlist, project, "number", "changed") == [(1, True), (2, False)]
    assert [row["time"] for row in listed(castlist, "answers", project)] == [row["time"] for row in answers]


def test_a_replacement_can_be_undone_and_redone(castlist, demo, work, project):
    before = screen_time(castlist, project)
    remux(demo.flat, work / "new.mkv")
    castlist("scan", "new.mkv", "--replaces", "film", cwd=work)
    assert films(castlist, project, "number", "video") == [(1, "new.mkv")]
    assert "film.mp4 was passed over" in castlist("scan", ".", cwd=work).stderr
    castlist("undo", cwd=work)
    assert films(castlist, project, "number", "video", "found") == [(1, "film.mp4", True)]
    assert screen_time(castlist, project) == before
    castlist("redo", cwd=work)
    assert films(castlist, project, "number", "video", "found") == [(1, "new.mkv", True)]

    castlist("forget", "--person", "Ada", "--yes", cwd=work)
    with closing(sqlite3.connect(project)) as db:
        assert db.execute("SELECT count(*) FROM scans").fetchone() == (1,)


def test_a_film_that_was_scanned_already_can_replace_another(castlist, demo, work, project):
    castlist("scan", remux(demo.flat, work / "new.mkv"), cwd=work)
    assert "answers of its own" in castlist.fails("scan", "film.mp4", "--replaces", "new.mkv", cwd=work)
    castlist("scan", "new.mkv", "--replaces", "film.mp4", cwd=work)
    assert films(castlist, project, "number", "video") == [(1, "new.mkv")]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ("trim=start=3,setpts=PTS-STARTPTS", "lasts"),
        ("trim=start=0.4,setpts=PTS-STARTPTS", "cuts"),
        ("drawbox=y=ih/4:h=ih/2:t=fill:color=gray", "faces"),
        # In Dev's first shot, Bruno's face takes the place of his.
        (
            f"split[a][b];[b]{BRUNO}[c];[a][c]overlay=W*.33-w/2:H*.49-h/2:enable='between(n,190,224)'",
            "someone else",
        ),
    ],
)
def test_a_replacement_that_does_not_match_changes_nothing(castlist, demo, work, project, change, cause):
    def state():
        return [listed(castlist, command, project) for command in ("films", "answers", "history", "cast")]

    before = state()
    encode(demo.flat, work / "new.mp4", "-vf", change)
    assert cause in castlist.fails("scan", "new.mp4", "--replaces", "film.mp4", cwd=work)
    assert state() == before


def test_a_film_scanned_for_faces_gains_its_people_and_keeps_its_answers(castlist, work, project):
    detector = constant_detector(work / "yolox.onnx", [(0.01, 0.2, 0.09, 0.3)])
    with closing(sqlite3.connect(project)) as db, db:
        # All that format 1 knew of the film and its scan.
        db.execute("UPDATE films SET digest = NULL, stamp = NULL")
        db.execute("UPDATE scans SET recipe = json_object('video', json_extract(recipe, '$.video'))")
    answers, [(faces,)] = listed(castlist, "answers", project), films(castlist, project, "tracks")
    before, done = screen_time(castlist, project), castlist("scan", cwd=work)
    assert "scanned already" in done.stdout and "Only faces" in done.stderr

    assert Project(project).scan(person_detector=detector)["status"] == ["scanned"]
    assert listed(castlist, "answers", project) == answers
    [(people,)] = films(castlist, project, "tracks")
    assert people > faces
    castlist("label", "--time", 1, "--x", 0.055, "--y", 0.38, "--name", "Back", cwd=work)
    seen = {row["name"]: row["seconds"] for row in listed(castlist, "cast", project, "--faces-only")}
    assert screen_time(castlist, project)["Back"] > 1 and seen == pytest.approx(before | {"Back": 0}, abs=0.1)

    with closing(sqlite3.connect(project)) as db:
        theirs = db.execute(
            "SELECT body, vector FROM tracks JOIN observations ON track = id"
            " WHERE face_spans = x'' AND first_frame = 0"
        ).fetchall()
        assert theirs and all(body in project.read_bytes() for body, _ in theirs)
        castlist("forget", "--person", "Back", "--yes", cwd=work)
        assert not any(body in project.read_bytes() for body, _ in theirs)
        assert (
            db.execute("SELECT * FROM observations WHERE track NOT IN (SELECT id FROM tracks)").fetchall()
            == []
        )
    for options in ([], ["--faces-only"]):
        done = castlist("scan", *options, cwd=work)
        assert "scanned already" in done.stdout and "Only faces" not in done.stderr
    Project(project).scan(faces_only=True, rescan=True)
    assert films(castlist, project, "tracks") == [(faces,)]


def test_python_takes_the_options_of_the_command_and_no_others(demo, tmp_path):
    project = Project(tmp_path / "p.castlist")
    with pytest.raises(TypeError, match="min_faces"):
        project.scan(demo.flat, min_faces=0.1)
    with pytest.raises(errors.InputError, match="not an engine"):
        project.scan(demo.flat, engine="steam")
    with pytest.raises(errors.InputError, match="smallest face"):
        project.scan(demo.flat, min_face=-1, stall_timeout=5, portraits=None, rescan=False)
    assert project.scan([])["status"] == []


def test_a_folder_scan_passes_over_previews_and_exports_and_tells_of_the_rest(castlist, demo, work, project):
    (work / "@eaDir/film.mp4").mkdir(parents=True)
    clip(demo, work / "@eaDir/film.mp4/SYNOPHOTO_FILM_M.mp4")
    clip(demo, work / "recording.mp4", 1).rename(work / "recording")
    (work / "list.m3u8").write_text("#EXTM3U\nfilm.mp4\n")
    castlist("export", "--format", "cut", "--person", "Ada", "--output", "ada.mp4", cwd=work)
    told = castlist("scan", ".", cwd=work).stderr
    assert "ada.mp4 was passed over: castlist wrote it" in told and "list.m3u8 was passed over" in told
    assert films(castlist, project, "video") == [("film.mp4",), ("recording",)]


def test_forgetting_reaches_a_removed_person(castlist, named):
    tracks = {row["name"]: row["tracks"] for row in listed(castlist, "cast", named)}
    castlist("person", "rename", "Bruno", "Zebedee", "--project", named)
    assert "now named Zebedee" in castlist.fails("forget", "--person", "Bruno", "--yes", "--project", named)
    castlist("person", "remove", "Zebedee", "--project", named)
    assert f"{tracks['Bruno']} tracks" in castlist.fails("forget", "--person", "Zebedee", "--project", named)
    printed = castlist("forget", "--person", "zebedee", "--yes", "--project", named).stdout
    assert f"{tracks['Bruno']} tracks" in printed
    assert b"Zebedee" not in named.read_bytes() and b"Bruno" not in named.read_bytes()
    left = {row["name"]: row["tracks"] for row in listed(castlist, "cast", named)}
    assert all(left[name] == tracks[name] for name in ("Ada", "Chloé", "Dev"))


@pytest.mark.parametrize("method", ["auto", "lgc"])
def test_forgetting_takes_ignored_tracks_and_no_strangers(castlist, demo, named, tmp_path, method):
    project = Project(named)
    before = project.tracks()
    others = [start for start, name in zip(before["start"], before["name"], strict=True) if name != "Ada"]
    project.label(one_click_each(demo, tmp_path / "labels.csv"))
    for appearance in (0, 1):
        castlist("label", "--ignore", *pointing(click(demo, "Ada", appearance)), "--project", named)
    project.method = method
    project.forget_person("Ada")
    assert list(project.tracks()["start"]) == others


def test_a_portrait_can_be_removed(castlist, demo, named):
    assert [row["name"] for row in listed(castlist, "portraits", named)] == sorted(demo.cast)
    castlist("portraits", "--remove", demo.portraits / "Ada.png", "--project", named)
    project = Project(named)
    project.remove_portraits("bruno")
    assert set(project.portraits()["name"]) == set(demo.cast) - {"Ada", "Bruno"}
    assert not {"Ada", "Bruno"} & set(project.tracks()["name"])
    assert "no portrait" in castlist.fails("portraits", "--remove", "Ada", "--project", named)
    assert project.undo() == "remove 1 portrait of Bruno" and "Bruno" in project.tracks()["name"]
