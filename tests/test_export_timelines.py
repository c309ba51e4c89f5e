"""Subtitles, ELAN and the editors' formats, each read back by an independent reader."""

import io
import re
from fractions import Fraction
from itertools import groupby, pairwise

import opentimelineio as otio
import pycmx
import pympi
import pytest
import srt
import webvtt
from lxml import etree

from exports import DETAILS, IDENTIFIER, NAMES, Appearance, Exports, ffmpeg, frame_of, frame_times, path_of
from ffmpeg_versions import fps_mode

START = 109_542  # 01:00:55;00 at 29.97; the film crosses a minute at which two labels are dropped
JOINER = "\u2060"


def entrances(appearances):
    """What a program with one marker per frame should get: the frame, the names, and the longest stay."""
    groups = [(first, list(own)) for first, own in groupby(appearances, lambda one: one.first)]
    return [(first, {one.name for one in own}, max(one.end for one in own) - first) for first, own in groups]


def seconds(stamp):
    return srt.srt_timestamp_to_timedelta(stamp).total_seconds()


def test_webvtt(awkward):
    cues = webvtt.from_string(awkward.text("vtt"))
    found = [awkward.in_frames(seconds(cue.start), seconds(cue.end), cue.text) for cue in cues]
    assert sorted(found) == awkward.appearances()
    assert [one.first for one in found] == sorted(one.first for one in found)


def test_srt_lists_everyone_present_and_never_overlaps(awkward, tmp_path):
    path = awkward.file("srt", tmp_path / "cast.srt")
    cues = list(srt.parse(path.read_text(encoding="utf-8")))
    assert all(one.end <= other.start for one, other in pairwise(cues))
    shown = {
        (frame, name.replace(JOINER, ""))
        for cue in cues
        for frame in range(*awkward.in_frames(cue.start.total_seconds(), cue.end.total_seconds(), "")[:2])
        for name in cue.content.splitlines()
    }
    assert shown == {
        (frame, one.name) for one in awkward.appearances() for frame in range(one.first, one.end)
    }
    # FFmpeg acts on SRT's markup as players do.
    played = ffmpeg("-i", path, "-c:s", "text", "-f", "srt", "-").decode()
    assert all(name in played.replace(JOINER, "") for name in NAMES.values())


def test_elan(awkward, tmp_path):
    path = awkward.file("elan", tmp_path / "cast.eaf")
    document = pympi.Eaf(str(path))
    tiers = {tier: sorted(document.get_annotation_data_for_tier(tier)) for tier in document.get_tier_names()}
    found = [
        awkward.in_frames(start / 1000, end / 1000, name)
        for own in tiers.values()
        for start, end, name in own
    ]
    assert sorted(found) == awkward.appearances()
    assert set(tiers) == set(NAMES.values())
    assert all(one[1] <= other[0] for own in tiers.values() for one, other in pairwise(own))
    [media] = document.media_descriptors
    assert path_of(media["MEDIA_URL"]) == awkward.film
    assert (tmp_path / media["RELATIVE_MEDIA_URL"]).resolve() == awkward.film
    assert (f"identifier:{NAMES['Bruno']}", IDENTIFIER) in document.properties
    order = [tag for tag, _ in groupby(child.tag for child in etree.parse(path).getroot())]
    assert order == ["HEADER", "TIME_ORDER", "TIER", "LINGUISTIC_TYPE"]


def marked(markers, start=0):
    spans = [(marker.marked_range, marker.name) for marker in markers]
    return sorted(
        Appearance(span.start_time.value - start, span.end_time_exclusive().value - start, name)
        for span, name in spans
    )


def test_opentimelineio(awkward, demo):
    timeline = otio.adapters.read_from_string(awkward.text("otio"))
    [whole], *people = timeline.tracks
    assert timeline.global_start_time.to_timecode(30000 / 1001, True) == "01:00:55;00"
    assert (whole.duration().value, whole.duration().rate) == (demo.frames, 30000 / 1001)
    assert path_of(whole.media_reference.target_url) == awkward.film
    assert marked(whole.markers, START) == awkward.appearances()
    assert {marker.comment for marker in whole.markers} == {"", DETAILS}
    clips = [(clip, clip.range_in_parent()) for track in people for clip in track.find_clips()]
    placed = [(span.start_time.value, span.end_time_exclusive().value, clip.name) for clip, span in clips]
    assert sorted(placed) == awkward.appearances()
    assert all(clip.source_range.start_time.value == START + span.start_time.value for clip, span in clips)


def read_edl(text, rate):
    edits = [event.edits[0] for event in pycmx.parse_cmx3600(io.StringIO(text)).events]
    notes = re.findall(
        r"^(?!\d)[^|\n]* \|C:ResolveColor[A-Z][a-z]+ \|M:([^|]+) \|D:(\d+)$", text, re.MULTILINE
    )
    assert all(frame_of(edit.record_out, rate) == frame_of(edit.record_in, rate) + 1 for edit in edits)
    return [
        (frame_of(edit.record_in, rate), set(names.replace("¦", "|").split(" + ")), int(length))
        for edit, (names, length) in zip(edits, notes, strict=True)
    ]


def test_resolve_markers(awkward):
    text = awkward.text("edl")
    assert "FCM: DROP FRAME" in text
    assert IDENTIFIER in text
    found = [(frame - START, *rest) for frame, *rest in read_edl(text, awkward.rate)]
    assert found == entrances(awkward.appearances())


def test_the_same_rate_can_be_non_drop(awkward):
    text = awkward.text("edl", "--start-timecode", "10:00:00:00")
    assert "FCM: NON-DROP FRAME" in text
    found = [(frame - 10 * 3600 * 30, *rest) for frame, *rest in read_edl(text, awkward.rate)]
    assert found == entrances(awkward.appearances())


def test_avid_markers(awkward):
    lines = [line.split("\t") for line in awkward.text("avid").splitlines()]
    for (names, timecode, track, colour, comment, length), (first, expected, longest) in zip(
        lines, entrances(awkward.appearances()), strict=True
    ):
        assert (frame_of(timecode, awkward.rate) - START, set(names.split(" + "))) == (first, expected)
        assert (track, length) == ("V1", "1")
        assert colour in {"red", "green", "blue", "cyan", "magenta", "yellow", "black", "white"}
        ends = [frame_of(end, awkward.rate) for end in re.findall(r"until (\S+)", comment)]
        assert max(ends) - START == first + longest


def read_fcpxml(text):
    """The keywords in frames from the clip's start, by exact fractions."""
    root = etree.fromstring(text.encode())
    [clip] = root.findall("library/event/asset-clip")
    [asset] = root.findall(f"resources/asset[@id='{clip.get('ref')}']")
    [form] = root.findall(f"resources/format[@id='{asset.get('format')}']")

    def frames(element, key):
        count = Fraction(element.get(key).removesuffix("s")) / Fraction(
            form.get("frameDuration").removesuffix("s")
        )
        assert count.denominator == 1
        return int(count)

    start = frames(clip, "start")
    assert (start, frames(clip, "duration")) == (frames(asset, "start"), frames(asset, "duration"))
    assert all(word.tag == "keyword" and "," not in word.get("value") for word in clip)
    spans = [(frames(word, "start") - start, frames(word, "duration"), word.get("value")) for word in clip]
    return (
        clip,
        start,
        sorted((first, first + length, name.replace("，", ",")) for first, length, name in spans),
    )


def test_fcpxml(awkward):
    clip, start, keywords = read_fcpxml(awkward.text("fcpxml"))
    assert (start, clip.get("tcFormat"), keywords) == (START, "DF", awkward.appearances())
    assert path_of(clip.xpath("//media-rep/@src")[0]) == awkward.film


def test_premiere(awkward, demo):
    timeline = otio.adapters.read_from_string(awkward.text("premiere"), "fcp_xml")
    assert marked(timeline.tracks.markers) == awkward.appearances()
    assert (timeline.global_start_time.value, timeline.global_start_time.rate) == (START, 30000 / 1001)
    assert [track.kind for track in timeline.tracks] == ["Video", "Audio"]
    for clip in timeline.find_clips():
        assert (path_of(clip.media_reference.target_url), clip.duration().value) == (
            awkward.film,
            demo.frames,
        )


def test_two_hours_at_23_976_do_not_drift(castlist, tmp_path):
    project = tmp_path / "feature.castlist"
    castlist("synthetic", "--project", project, "--people", 4, "--named", 4)
    feature = Exports(castlist, None, project, Fraction(24000, 1001))
    expected = feature.appearances()
    assert expected[-1].end > 150_000
    found = [(frame - 86_400, *rest) for frame, *rest in read_edl(feature.text("edl"), feature.rate)]
    assert found == entrances(expected)
    assert read_fcpxml(feature.text("fcpxml"))[2] == expected
    assert marked(otio.adapters.read_from_string(feature.text("otio")).tracks[0][0].markers) == expected
    assert (
        marked(otio.adapters.read_from_string(feature.text("premiere"), "fcp_xml").tracks.markers) == expected
    )


def test_a_variable_rate_is_placed_by_time_with_a_warning(castlist, demo, tmp_path):
    film = tmp_path / "variable.mkv"
    ffmpeg(
        "-i",
        demo.flat,
        "-vf",
        "select='gt(n,170)+not(mod(n,5))'",
        *fps_mode("vfr"),
        "-preset",
        "ultrafast",
        film,
    )
    variable = Exports.scan(castlist, demo, film, demo.rate)
    done = castlist(
        "export", "--project", variable.project, "--format", "otio", "--gap", 0, "--person", "Ada"
    )
    assert "variable frame rate" in done.stderr
    last = otio.adapters.read_from_string(done.stdout).tracks[0][0].markers[-1].marked_range
    assert last.start_time.to_seconds() == pytest.approx(demo.cuts[-1] / demo.rate, abs=0.09)


def patch_film(castlist, film, source, *options, before=()):
    """A plain film in which "Ada" is a box from frame 30 to frame 59."""
    ffmpeg(*before, "-f", "lavfi", "-i", f"color=gray:{source}", "-preset", "ultrafast", *options, film)
    boxes, project = film.with_suffix(".csv"), film.with_suffix(".castlist")
    boxes.write_text("".join(f"{frame},1,20,20,30,30\n" for frame in range(31, 61)))
    castlist("scan", film, "--boxes", boxes, "--project", project)
    times = frame_times(film)
    castlist("label", "--time", times[40] - times[0], "--name", "Ada", "--project", project)
    return Exports(castlist, film, project, None), times


@pytest.mark.parametrize(
    ("name", "rate", "standard"),
    [("a.mkv", "60000/1001", Fraction(60000, 1001)), ("a.mp4", 15, 30), ("a.mp4", 120, 60)],
)
def test_editors_get_a_standard_rate(castlist, tmp_path, name, rate, standard):
    exports, times = patch_film(castlist, tmp_path / name, f"s=96x64:r={rate}:d=5")
    first, end = (round(times[frame] * standard) for frame in (30, 60))
    least = ("--min-length", 0)
    clip, _, keywords = read_fcpxml(exports.text("fcpxml", *least))
    assert Fraction(clip.xpath("//format/@frameDuration")[0].removesuffix("s")) == 1 / Fraction(standard)
    assert keywords == [(first, end, "Ada")]
    assert read_edl(exports.text("edl", *least), standard) == [
        (3600 * round(standard) + first, {"Ada"}, end - first)
    ]
    for form, adapter in [("otio", "otio_json"), ("premiere", "fcp_xml")]:
        timeline = otio.adapters.read_from_string(exports.text(form, *least), adapter)
        [marker] = timeline.tracks.markers or timeline.tracks[0][0].markers
        assert (marker.marked_range.start_time.value, marker.marked_range.start_time.rate) == (
            first,
            float(standard),
        )


def test_subtitles_and_elan_follow_the_players_clock(castlist, tmp_path):
    sound_first = ("-f", "lavfi", "-i", "sine=d=5", "-itsoffset", 1.6)
    exports, times = patch_film(
        castlist, tmp_path / "a.mkv", "s=96x64:r=25:d=3", "-c:a", "flac", before=sound_first
    )
    assert times[30] == pytest.approx(2.8)
    [vtt], [cue] = webvtt.from_string(exports.text("vtt")), srt.parse(exports.text("srt"))
    assert (seconds(vtt.start), cue.start.total_seconds(), cue.end.total_seconds()) == (2.8, 2.8, 4.0)
    document = pympi.Eaf(str(exports.file("elan", tmp_path / "a.eaf")))
    assert document.get_annotation_data_for_tier("Ada") == [(2800, 4000, "Ada")]


@pytest.mark.parametrize(
    ("size", "pixel", "premiere"),
    [
        ("720x576", (64, 45), ["720", "576", "TRUE", "PAL-601"]),
        ("720x480", (10, 11), ["720", "480", "FALSE", "NTSC-601"]),
        ("960x720", (4, 3), ["960", "720", "FALSE", "HD-(960x720)"]),
        ("96x64", (2, 1), ["192", "64", "FALSE", "square"]),
    ],
)
def test_editors_are_told_the_shape_of_the_pixels(castlist, tmp_path, size, pixel, premiere):
    exports, _ = patch_film(castlist, tmp_path / "a.mp4", f"s={size}:r=25:d=2.5,setsar={pixel[0]}/{pixel[1]}")
    [form] = etree.fromstring(exports.text("fcpxml").encode()).iter("format")
    assert ("{width}x{height}".format(**form.attrib), int(form.get("paspH")), int(form.get("paspV"))) == (
        size,
        *pixel,
    )
    pictures = etree.fromstring(exports.text("premiere").encode()).xpath("//video//samplecharacteristics")
    keys = ("width", "height", "anamorphic", "pixelaspectratio")
    assert [[picture.findtext(key) for key in keys] for picture in pictures] == [premiere] * 2


@pytest.mark.parametrize(("channels", "kind"), [(2, "Stereo"), (6, "Mono")])
def test_premiere_gets_every_channel_of_the_films_sound(castlist, tmp_path, channels, kind):
    sound = ("-f", "lavfi", "-i", "sine=d=3:r=44100")
    exports, _ = patch_film(castlist, tmp_path / "a.mov", "s=96x64:r=25:d=3", "-ac", channels, before=sound)
    root = etree.fromstring(exports.text("premiere").encode())
    [audio] = root.xpath("//file/media/audio")
    assert (audio.findtext("channelcount"), audio.findtext(".//samplerate")) == (str(channels), "44100")
    tracks = root.xpath("sequence/media/audio/track")
    found = [
        (track.get("premiereTrackType"), int(track.findtext(".//sourcetrack/trackindex"))) for track in tracks
    ]
    assert found == [(kind, channel + 1) for channel in range(channels)]
    assert set(root.xpath("//linkclipref/text()")) == set(root.xpath("//clipitem/@id"))


def test_final_cut_is_not_given_sonys_timecode(castlist, tmp_path):
    exports, _ = patch_film(castlist, tmp_path / "a.mov", "s=96x64:r=25:d=3", "-timecode", "00:00:00:00")
    # The timecode track becomes an rtmd track, whose one sample is put in a box at the file's end.
    data = bytearray(exports.film.read_bytes().replace(b"tmcd", b"rtmd"))
    offset = data.rindex(b"stco") + 12
    data[offset : offset + 4] = (len(data) + 8).to_bytes(4, "big")
    sony = tmp_path / "sony.mov"
    sony.write_bytes(data + (26).to_bytes(4, "big") + b"free" + bytes(13) + bytes([10, 0, 0, 0, 0]))
    project = tmp_path / "sony.castlist"
    castlist("scan", sony, "--project", project)
    exports = Exports(castlist, sony, project, 25)
    assert otio.adapters.read_from_string(exports.text("otio")).global_start_time.value == 10 * 3600 * 25
    assert read_fcpxml(exports.text("fcpxml"))[1] == 0
    assert read_fcpxml(exports.text("fcpxml", "--start-timecode", "10:00:00:00"))[1] == 10 * 3600 * 25
