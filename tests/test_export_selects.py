"""Searching shots, and the timelines and cuts that are made of them. The demo film's script is the truth."""

import io
import json
import re
import shlex
import shutil
from fractions import Fraction
from itertools import accumulate, pairwise
from pathlib import Path

import opentimelineio as otio
import pycmx
import pytest
from lxml import etree

from demo.film import CAST, SHOTS
from exports import Exports, ffmpeg, frame_of, frame_times, frames_shown, path_of, rows

EDGES = [0, *accumulate(length for length, _ in SHOTS)]
NTSC = Fraction(30000, 1001)
START = 109_542  # 01:00:55;00 at 29.97


def scripted(*present, without=()):
    """The first frame and the length of each shot that has these people in the left eye."""
    casts = [{actor.name for actor in actors if not actor.hidden_from_left} for _, actors in SHOTS]
    return [
        (first, end - first)
        for (first, end), cast in zip(pairwise(EDGES), casts, strict=True)
        if cast >= set(present) and not cast & set(without)
    ]


@pytest.fixture(scope="module")
def mixed(castlist, demo, tmp_path_factory):
    """The demo at 25 without sound, and at 29.97 with sound and a drop-frame timecode."""
    folder = tmp_path_factory.mktemp("mixed")
    films = [
        shutil.copy(demo.flat, folder / "a silent.mp4"),
        Exports.retime(demo, folder / "b sound.mov", NTSC, "-timecode", "01:00:55;00"),
    ]
    castlist("scan", *films, "--project", folder / "p.castlist", "--portraits", demo.portraits)
    return Exports(castlist, films, folder / "p.castlist", None)


def shots(exports, *options):
    return rows(exports.castlist("shots", "--project", exports.project, "--format", "csv", *options).stdout)


@pytest.mark.parametrize(
    ("present", "without"), [((), ()), (("Ada",), ()), (("Ada", "Bruno"), ()), (("Bruno",), ("Ada", "Dev"))]
)
def test_shots_are_found_across_films(mixed, present, without):
    options = [
        word
        for flag, names in [("--with", present), ("--without", without)]
        for name in names
        for word in (flag, name)
    ]
    rates = {"a silent.mp4": 25, "b sound.mov": NTSC}
    found = [
        (row["video"], *(round(float(row[edge]) * rates[row["video"]]) for edge in ("start", "end")))
        for row in shots(mixed, *options)
    ]
    wanted = scripted(*present, without=without)
    assert found == [(video, first, first + length) for video in rates for first, length in wanted]


def test_a_shot_has_its_number_its_people_and_the_sources_timecode(mixed):
    table = shots(mixed, "--video", "b sound", "--timecode")
    for number, (row, (_, actors)) in enumerate(zip(table, SHOTS, strict=True)):
        seen = {actor.name for actor in actors if not actor.hidden_from_left}
        assert (int(row["shot"]), set(row["names"].split("; ")) - {""}) == (number + 1, seen & set(CAST))
        assert (int(row["unnamed"]), bool(row["scale"])) == (len(seen - set(CAST)), bool(seen))
        edges = [frame_of(row[f"{edge}_timecode"], NTSC) - START for edge in ("start", "end")]
        assert edges == EDGES[number : number + 2]


def test_scale_follows_the_size_of_the_largest_face(castlist, tmp_path):
    film, boxes, project = tmp_path / "film.mp4", tmp_path / "boxes.csv", tmp_path / "p.castlist"
    ffmpeg("-f", "lavfi", "-i", "color=s=160x100:r=10:d=4,geq='40+170*mod(floor(T),2)':128:128", film)
    # Track, first frame, frames, height in percent. In the last shot someone passes close to the camera.
    tracks = [(1, 1, 10, 45), (2, 1, 10, 8), (3, 11, 10, 20), (4, 21, 10, 8), (5, 31, 10, 8), (6, 34, 2, 60)]
    boxes.write_text(
        "".join(
            f"{frame},{track},{10 + 70 * (track % 2)},10,{size},{size}\n"
            for track, first, count, size in tracks
            for frame in range(first, first + count)
        )
    )
    castlist("scan", film, "--boxes", boxes, "--project", project)
    exports = Exports(castlist, film, project, 10)
    assert [row["scale"] for row in shots(exports)] == ["close", "medium", "wide", "wide"]
    assert [row["shot"] for row in shots(exports, "--scale", "close", "--scale", "wide")] == ["1", "3", "4"]


def test_any_table_can_be_limited_to_shots(mixed):
    table = rows(mixed.text("screen-time", "--video", "a silent", "--with", "Bruno", "--without", "Chloé"))
    frames = {
        name: sum(length for _, length in scripted("Bruno", name, without=["Chloé"]))
        for name in ("Ada", "Bruno")
    }
    assert {row["name"]: float(row["seconds"]) * 25 for row in table} == pytest.approx(frames)


def expected_clips(mixed, *present):
    """The film, its rate, and the first frame and length of each clip in the film's timecode."""
    return [
        (film, rate, start + first, length)
        for film, rate, start in zip(mixed.film, (25, NTSC), (0, START), strict=True)
        for first, length in scripted(*present)
    ]


def clips_of(track):
    spans = [(path_of(clip.media_reference.target_url), clip.source_range) for clip in track.find_clips()]
    return [
        (
            path,
            Fraction(span.duration.rate).limit_denominator(1001),
            span.start_time.value,
            span.duration.value,
        )
        for path, span in spans
    ]


def test_selects_in_opentimelineio_keep_each_rate_and_the_sound(mixed, tmp_path):
    timeline = otio.adapters.read_from_file(str(mixed.file("selects", tmp_path / "a.otio", "--with", "Ada")))
    picture, sound = timeline.tracks
    assert clips_of(picture) == expected_clips(mixed, "Ada")
    assert (sound.kind, clips_of(sound)) == ("Audio", [one for one in clips_of(picture) if one[1] == NTSC])
    assert [one.range_in_parent() for one in sound] == [one.range_in_parent() for one in picture]
    assert list(picture[-1].metadata["castlist"]["people"]).count("Ada") == 1


def test_handles_stay_in_the_film_and_show_nothing_twice(mixed):
    text = mixed.text("selects", "--video", "a silent", "--with", "Ada", "--handles", 0.8)
    clips = [clip[2:] for clip in clips_of(otio.adapters.read_from_string(text).tracks[0])]
    shown = [frame for first, length in clips for frame in range(int(first), int(first + length))]
    near = {frame for first, length in scripted("Ada") for frame in range(first - 20, first + length + 20)}
    assert shown == sorted(near & set(range(EDGES[-1])))
    assert len(clips) < len(scripted("Ada"))


def test_selects_of_a_person_are_their_appearances(mixed):
    one_film = Exports(mixed.castlist, None, mixed.project, 25)
    options = ("--video", "a silent", "--person", "Bruno")
    clips = clips_of(otio.adapters.read_from_string(mixed.text("selects", *options)).tracks[0])
    assert [clip[2:] for clip in clips] == [
        (one.first, one.end - one.first) for one in one_film.appearances(*options)
    ]


def test_selects_in_fcpxml_lie_on_the_frames_of_the_sequence_and_the_source(mixed, tmp_path):
    root = etree.parse(mixed.file("selects", tmp_path / "a.fcpxml", "--with", "Ada"))
    by_id = {element.get("id"): element for element in root.find("resources")}

    def seconds(element, key):
        return Fraction(element.get(key).removesuffix("s"))

    [sequence] = root.findall("library/event/project/sequence")
    frame, offset, found = (
        seconds(by_id[sequence.get("format")], "frameDuration"),
        seconds(sequence, "tcStart"),
        [],
    )
    assert (frame, offset) == (Fraction(1, 25), 3600)
    for clip in sequence.find("spine"):
        asset = by_id[clip.get("ref")]
        rate = 1 / seconds(by_id[asset.get("format")], "frameDuration")
        assert seconds(clip, "offset") == offset
        assert (seconds(clip, "duration") / frame).denominator == 1
        assert (asset.get("hasAudio"), asset.get("audioChannels")) == (
            ("1", "1") if rate == NTSC else ("0", None)
        )
        assert clip.xpath("conform-rate[@scaleEnabled=0]/@srcFrameRate") == (
            ["29.97"] if rate == NTSC else []
        )
        assert "Ada" in clip.xpath("keyword/@value")
        offset += seconds(clip, "duration")
        found.append(
            (path_of(asset[0].get("src")), rate, seconds(clip, "start") * rate, seconds(clip, "duration"))
        )
    assert offset == 3600 + seconds(sequence, "duration")
    for (*place, duration), (*wanted, length) in zip(found, expected_clips(mixed, "Ada"), strict=True):
        assert place == wanted
        assert 0 <= Fraction(length) / place[1] - duration < frame


def test_selects_as_an_edl(mixed, tmp_path):
    output = tmp_path / "a.edl"
    done = mixed.castlist(
        "export", "--project", mixed.project, "--format", "selects", "--with", "Ada", "-o", output
    )
    assert "import it at 25.000" in done.stderr
    events = pycmx.parse_cmx3600(io.StringIO(output.read_text(encoding="utf-8"))).events
    record = 90_000
    for event, (film, rate, first, length) in zip(events, expected_clips(mixed, "Ada"), strict=True):
        [edit] = event.edits
        assert (edit.clip_name, edit.source_file) == (film.name, str(film))
        assert (edit.channels.video, edit.channels.a1) == (True, rate == NTSC)
        assert [frame_of(edge, rate) for edge in (edit.source_in, edit.source_out)] == [first, first + length]
        assert frame_of(edit.record_in, 25) == record
        record += length * 25 // rate
        assert frame_of(edit.record_out, 25) == record


def test_a_cut_takes_the_filters(mixed, tmp_path):
    options = ("--video", "a silent", "--with", "Bruno", "--without", "Chloé")
    output = mixed.file("cut", tmp_path / "cut.mp4", *options)
    wanted = [
        frame
        for first, length in scripted("Bruno", without=["Chloé"])
        for frame in range(first, first + length)
    ]
    assert frames_shown(output, mixed.film[0]) == wanted


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("selects", "--with", "Ada", "--without", "Ada"), "both with and without Ada"),
        (("selects", "--with", "Bruno", "--with", "Dev"), "no shot"),
        (("selects", "--output", "a.xml"), ".fcpxml"),
        (("selects", "--handles", "-1"), "handles"),
        (("srt", "--handles", 1), "handles"),
        (("shots", "--without", "Nobody"), "Nobody"),
    ],
)
def test_a_bad_search_is_refused(mixed, tmp_path, options, cause):
    assert cause in mixed.castlist.fails(
        "export", "--project", mixed.project, "--format", *options, cwd=tmp_path
    )
    assert not list(tmp_path.iterdir())


def test_the_command_and_the_export_list_the_same_shots(mixed):
    listed = mixed.castlist("shots", "--project", mixed.project, "--with", "Dev", "--format", "json").stdout
    assert [str(shot["shot"]) for shot in json.loads(listed)] == [
        row["shot"] for row in rows(mixed.text("shots", "--with", "Dev"))
    ]


def test_the_editors_walk_through_runs(castlist, demo, tmp_path):
    manual = (Path(__file__).parent.parent / "docs" / "exports.md").read_text(encoding="utf-8")
    shutil.copytree(demo.portraits, tmp_path / "cast")
    for film, start in [("day-1.mp4", 0), ("day-2.mov", EDGES[-2] / 25)]:
        ffmpeg("-ss", start, "-i", demo.flat, "-frames:v", EDGES[2], "-preset", "ultrafast", tmp_path / film)
    lines = re.search(r"```sh\n(.*?)```", manual, re.DOTALL)[1].splitlines()
    said = [castlist(*shlex.split(line, comments=True)[1:], cwd=tmp_path).stdout for line in lines]
    assert re.search(r"day-1.mp4 +1 .* close +Ada .* 00:00:01:10\n$", said[1])
    assert etree.parse(tmp_path / "ada.fcpxml").xpath("//spine/asset-clip/@name")[0] == "day-1"
    assert frames_shown(tmp_path / "both.mp4", tmp_path / "day-2.mov") == list(range(SHOTS[-1][0]))
    assert "|M:Bruno" in (tmp_path / "markers.edl").read_text(encoding="utf-8")
    assert len(frame_times(tmp_path / "public.mp4")) == EDGES[2]
