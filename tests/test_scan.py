"""`castlist scan`: batches, portraits, boxes from another tracker, and input that it must refuse."""

import os
import re
import shlex
import shutil
import socket
import sys

import pytest
from PIL import Image

from demo.film import CAST, photograph
from projects import (
    click,
    exported_faces,
    listed,
    one_click_each,
    pointing,
    remux,
    scored,
    screen_time,
    write_table,
)
from scanning import encode, stored


@pytest.fixture
def project(tmp_path):
    return tmp_path / "new.castlist"


def test_portraits_name_the_cast_and_leave_strangers_unknown(castlist, demo, named):
    result = scored(castlist, demo, named)
    assert result.right >= 0.95 and result.wrong == 0 and result.strangers_named == 0
    assert [path.name for path in named.parent.glob("named.castlist*")] == [named.name]


def test_labels_can_come_with_the_scan(castlist, demo, project, tmp_path):
    labels = one_click_each(demo, tmp_path / "labels.csv")
    printed = castlist("scan", demo.film, "--project", project, "--labels", labels).stdout
    assert "screen time" in printed and all(name in printed for name in demo.cast)


def test_what_cannot_be_scanned_makes_no_project(castlist, demo, project, tmp_path):
    (tmp_path / "notes.mp4").write_text("not a film")
    (tmp_path / "empty").mkdir()
    cases = [
        ([tmp_path / "absent.mp4"], {}, "absent.mp4"),
        ([tmp_path / "notes.mp4"], {}, "not a video"),
        ([tmp_path / "empty"], {}, "no video"),
        ([demo.film], {"PATH": str(tmp_path / "empty")}, "FFmpeg"),
        ([demo.film, "--portraits", tmp_path / "empty"], {}, "no photograph"),
        ([demo.film, "--labels", tmp_path / "absent.csv"], {}, "absent.csv"),
        ([demo.film, "--samples-per-second", "nan"], {}, "samples per second"),
        ([demo.film, demo.flat, "--right", demo.flat], {}, "one video"),
    ]
    for arguments, env, cause in cases:
        assert cause in castlist.fails("scan", *arguments, "--project", project, env=env)
        assert not project.exists()
    assert "nowhere" in castlist.fails("scan", demo.film, "--project", tmp_path / "nowhere" / "p.castlist")


def test_a_film_without_faces_says_so(castlist, demo, project, tmp_path):
    blank = remux(demo.flat, tmp_path / "blank.mp4", "-t", "1", "-c:v", "mpeg4", "-vf", "drawbox=t=fill")
    done = castlist("scan", blank, "--project", project, "--faces-only")
    assert len((done.stdout + done.stderr).splitlines()) == 1 and "no faces" in done.stdout
    assert listed(castlist, "suggest", project) == listed(castlist, "cast", project) == []


def test_a_folder_is_a_batch_in_which_a_bad_file_fails_alone(castlist, demo, named, tmp_path):
    before = screen_time(castlist, named)
    folder = tmp_path / "archive"
    (folder / "z").mkdir(parents=True)
    (folder / "a bad one.mp4").write_bytes(b"\0" * 5000)
    (folder / "notes.txt").write_text("not a film")
    (folder / "._hidden.mp4").write_text("a resource fork")
    shutil.copy(demo.film, folder / "copy of the first.mp4")
    shutil.copy(demo.flat, folder / "z" / "flat.mp4")
    shutil.copy(demo.flat, folder / "z" / "same again.mp4")
    done = castlist("scan", folder, "--project", named, check=False)
    assert done.returncode == 1 and "a bad one.mp4" in done.stderr and "1 of 4" in done.stderr
    assert done.stdout.count("scanned already") == 2
    assert [film["video"] for film in listed(castlist, "films", named)] == [demo.film.name, "flat.mp4"]
    after = screen_time(castlist, named)
    assert all(after[name] > 1.5 * before[name] for name in demo.cast)
    assert "which video" in castlist.fails("label", "--time", 1, "--name", "Ada", "--project", named)
    castlist("label", "--video", "FLAT", "--time", 1, "--name", "Ada", "--project", named)


def test_clips_scanned_side_by_side_equal_clips_scanned_in_turn(castlist, demo, project, tmp_path):
    (folder := tmp_path / "clips").mkdir()
    for start in range(8):
        encode(demo.flat, folder / f"{start}.mp4", "-ss", start, "-t", 3 - start % 3)
        castlist("scan", folder / f"{start}.mp4", "--project", tmp_path / "in turn.castlist")
    castlist("scan", folder, "--project", project)
    together = exported_faces(castlist, project)
    assert together.count("\n") > 300 and together == exported_faces(castlist, tmp_path / "in turn.castlist")


def test_a_truncated_film_keeps_its_start_and_reports_the_rest(castlist, demo, project, tmp_path):
    film = remux(demo.flat, tmp_path / "cut.mp4", "-movflags", "+faststart")
    film.write_bytes(film.read_bytes()[: film.stat().st_size // 2])
    done = castlist("scan", film, "--project", project, "--strict", check=False)
    assert done.returncode == 1 and "missing" in done.stderr and "0:14.4" in done.stderr
    [row] = listed(castlist, "films", project)
    assert row["tracks"] > 0 and row["missing"] > 3


def test_only_a_new_project_falls_back_to_the_classic_engine(
    castlist, demo, models, project, scanned, tmp_path
):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        hub = f"http://127.0.0.1:{closed.getsockname()[1]}"
        env = {
            "CASTLIST_MODELS": None,
            "CASTLIST_CACHE": tmp_path,
            "HF_ENDPOINT": hub,
            "NO_PROXY": "127.0.0.1",
        }
        film = remux(demo.flat, tmp_path / "short.mp4", "-t", "3")
        assert "download" in castlist.fails("scan", film, "--project", project, "--engine", "neural", env=env)
        first, *_, last = castlist("scan", film, "--project", project, env=env).stderr.splitlines()
        assert "classic" in first and "classic" in last and "--engine neural" in last
        castlist("label", *pointing(click(demo, "Ada")), "--name", "Ada", "--project", project)
        assert "--models DIR" in castlist("scan", film, "--project", project, env=env).stderr

        done = castlist("scan", film, "--project", project)
        assert "scanned already" in done.stdout and "models are here" in done.stderr
        _, *offered = shlex.split(re.findall("`(.*)`", done.stderr)[-1])
        assert "classic" not in castlist(*offered).stderr
        assert len(stored(project).vectors[0]) % 128 == 0 and set(screen_time(castlist, project)) == {"Ada"}
        castlist("scan", film, "--project", project, "--engine", "classic")
        assert "classic" not in castlist("scan", "--project", project).stderr

        moved = tmp_path / "models"
        shutil.copytree(models, moved)
        castlist("scan", film, "--project", scanned, "--models", moved)
        shutil.rmtree(moved)
        before = scanned.read_bytes()
        assert "download" in castlist.fails("scan", demo.flat, "--project", scanned, env=env)
        assert scanned.read_bytes() == before


def test_portraits_as_users_have_them(castlist, demo, scanned, tmp_path):
    folder = tmp_path / "people"
    (folder / "Ada").mkdir(parents=True)
    picture = {name: Image.open(demo.portraits / f"{name}.png").convert("RGB") for name in demo.cast}
    picture["Ada"].save(folder / "Ada" / "IMG_0001.JPG")
    turned = Image.Exif()
    turned[0x0112] = 6
    picture["Bruno"].rotate(90, expand=True).save(folder / "Bruno.jpg", exif=turned)
    width, height = picture["Dev"].size
    pair = Image.new("RGB", (2 * width, height))
    pair.paste(picture["Dev"])
    pair.paste(picture["Chloé"], (width, 0))
    pair.save(folder / "Dev.png")
    Image.new("RGB", (200, 200)).save(folder / "Nobody.png")
    done = castlist("label", "--portraits", folder, "--project", scanned)
    assert "Dev.png has 2 faces" in done.stderr and "no face was found in" in done.stderr
    assert set(screen_time(castlist, scanned)) == {"Ada", "Bruno"}

    castlist("person", "rename", "Ada", "Ada Lovelace", "--project", scanned)
    assert "Nothing changed" in castlist("label", "--portraits", folder, "--project", scanned).stdout


def test_find_lists_the_appearances_that_match_a_photograph(castlist, demo, named, tmp_path):
    before = named.read_bytes()
    photograph(CAST["Bruno"], 7).save(tmp_path / "bruno.png")
    found = listed(castlist, "find", named, tmp_path / "bruno.png", "--gap", 0)
    true = sum(face.person == "Bruno" for face in demo.truth) / demo.rate
    assert {row["name"] for row in found} == {"Bruno"}
    assert sum(row["end"] - row["start"] for row in found) == pytest.approx(true, abs=0.4)
    photograph(1, 1).save(tmp_path / "absent.png")
    assert listed(castlist, "find", named, tmp_path / "absent.png") == []
    assert named.read_bytes() == before


def test_boxes_from_another_tracker_stand_in_for_detection(castlist, demo, project, tmp_path):
    faces = [face for face in demo.truth if face.eye == "left" and face.person in ("Ada", "Bruno")]
    across, down = demo.width, demo.height
    rows = [
        (
            f.frame + 1,
            f.track,
            f.x * across + 1,
            f.y * down + 1,
            f.width * across,
            f.height * down,
            1,
            -1,
            -1,
            -1,
        )
        for f in faces
    ]
    boxes = write_table(tmp_path / "boxes.txt", None, rows)
    castlist("scan", demo.film, "--project", project, "--boxes", boxes, "--portraits", demo.portraits)
    assert listed(castlist, "films", project)[0]["tracks"] >= len({face.track for face in faces})
    seconds = screen_time(castlist, project)
    assert set(seconds) == {"Ada", "Bruno"}
    assert sum(seconds.values()) == pytest.approx(len(faces) / demo.rate, abs=0.1)

    assert "--boxes" in castlist.fails("scan", demo.film, "--project", project, "--engine", "classic")
    for bad, cause in [([(1, -1, 5, 5, 40, 40)], "detections"), ([(1, 1, 0.2, 0.2, 0.1, 0.1)], "pixels")]:
        write_table(boxes, None, bad)
        assert cause in castlist.fails("scan", demo.film, "--project", project, "--boxes", boxes)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems insist on Unicode names")
def test_names_that_are_not_unicode(castlist, demo, tmp_path):
    folder = tmp_path / os.fsdecode(b"caf\xe9")
    folder.mkdir()
    shutil.copy(demo.flat, folder / os.fsdecode(b"\xe9t\xe9\n.mp4"))
    castlist("scan", folder, "--project", folder / "p.castlist", "--portraits", demo.portraits)
    [film] = listed(castlist, "films", folder / "p.castlist")
    assert film["found"] and film["tracks"] > 0


def test_two_files_are_one_film_and_stay_so(castlist, demo, project, tmp_path):
    (tmp_path / "eyes").mkdir()
    left = shutil.copy(demo.flat, tmp_path / "eyes" / "left.mp4")
    right = remux(
        demo.film, tmp_path / "eyes" / "right.mp4", "-c:v", "mpeg4", "-q:v", "2", "-vf", "crop=iw/2:ih:iw/2:0"
    )
    castlist("scan", left, "--right", right, "--project", project)
    printed = castlist("scan", tmp_path / "eyes", "--project", project).stdout
    assert "scanned already" in printed and "right eye" in printed
    castlist("scan", left, "--project", project, "--samples-per-second", 2)
    assert [film["layout"] for film in listed(castlist, "films", project)] == ["two files"]
