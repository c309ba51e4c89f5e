"""Rewriting an MP4's boxes as cameras and editors write them, and FFmpeg does not."""

import struct


def replace(video, parents, name, content):
    """Gives the last box of a name new content. The movie box must come last, as FFmpeg leaves it."""
    data = bytearray(video.read_bytes())
    at = data.rindex(name) - 4
    (size,) = struct.unpack_from(">I", data, at)
    new = content(bytes(data[at + 8 : at + size]))
    for box in (*parents, name):
        start = data.rindex(box, 0, at + 8) - 4
        struct.pack_into(">I", data, start, struct.unpack_from(">I", data, start)[0] + len(new) + 8 - size)
    data[at + 8 : at + size] = new
    video.write_bytes(data)
    return video


def ticks_per_second(video):
    data = video.read_bytes()
    return [struct.unpack_from(">I", data, data.rindex(header) + 16)[0] for header in (b"mvhd", b"mdhd")]


def set_edits(video, edits):
    """Each edit is a start in the media, or None for a blank, and a length, in seconds."""
    movie, media = ticks_per_second(video)

    def edit_list(old):
        (delay,) = struct.unpack_from(">i", old, 12)
        starts = [-1 if start is None else delay + round(start * media) for start, _ in edits]
        lengths = [round(length * movie) for _, length in edits]
        entries = [struct.pack(">IiI", *entry, 1 << 16) for entry in zip(lengths, starts, strict=True)]
        return struct.pack(">II", 0, len(edits)) + b"".join(entries)

    return replace(video, [b"moov", b"trak", b"edts"], b"elst", edit_list)


def hold_last_frame(video, until):
    """For a film of constant rate without B-frames."""
    end = round(until * ticks_per_second(video)[1])

    def durations(old):
        frames, step = struct.unpack_from(">II", old, 8)
        return struct.pack(">6I", 0, 2, frames - 1, step, 1, end - (frames - 1) * step)

    replace(video, [b"moov", b"trak", b"mdia", b"minf", b"stbl"], b"stts", durations)
    replace(video, [], b"mdhd", lambda old: old[:16] + struct.pack(">I", end) + old[20:])
    replace(
        video,
        [],
        b"mvhd",
        lambda old: old[:16] + struct.pack(">I", round(until * ticks_per_second(video)[0])) + old[20:],
    )
    return set_edits(video, [(0, until)])


def set_clean_aperture(video, width, height):
    """Crops the picture to its middle."""
    aperture = struct.pack(">I4s8i", 40, b"clap", width, 1, height, 1, 0, 1, 0, 1)
    parents = [b"moov", b"trak", b"mdia", b"minf", b"stbl", b"stsd"]
    return replace(video, parents, b"avc1", lambda old: old + aperture)
