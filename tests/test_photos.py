"""A portrait gives the same face however a phone or a scanner saved it."""

import io
import sqlite3
import struct
import zlib
from contextlib import closing

import numpy as np
import pillow_heif
import pytest
from PIL import Image, ImageOps

from ffmpeg_versions import ffmpeg_offers
from scanning import ffmpeg

pillow_heif.register_heif_opener()


def turned_by_exif(photo, path):
    exif = Image.Exif()
    exif[0x0112] = 6
    photo.rotate(90, expand=True).save(path, exif=exif.tobytes(), quality=90)


def ten_bit(photo, path):
    deep = (np.asarray(photo).astype("<u2") * 257).tobytes()
    pillow_heif.from_bytes("RGB;16", photo.size, deep).save(path, quality=90)


def subsampled(photo, path):
    photo.save(plain := path.parent.with_name("plain.png"))
    ffmpeg("-i", plain, "-vf", "scale=out_range=pc", "-pix_fmt", "yuv420p", "-compression_algo", "lzw", path)


def ycbcr(compression):
    return lambda photo, path: photo.convert("YCbCr").save(path, compression=compression)


FORMS = {
    "plain.png": lambda photo, path: photo.save(path),
    "plain.heic": lambda photo, path: photo.save(path, quality=90),
    "tiled.heic": lambda photo, path: photo.resize((4 * photo.width, 4 * photo.height)).save(
        path, tile_size=256
    ),
    "turned.heic": turned_by_exif,
    "ten-bit.heic": ten_bit,
    "misnamed.jpg": lambda photo, path: photo.save(path, "HEIF", quality=80),
    "plain.avif": lambda photo, path: photo.save(path, quality=90),
    "plain.tif": ycbcr("raw"),
    "lzw.tif": ycbcr("tiff_lzw"),
    "jpeg.tif": ycbcr("jpeg"),
    "subsampled.tif": subsampled,
    "large.jpg": lambda photo, path: photo.resize((5000 * photo.width // photo.height, 5000)).save(path),
}


def test_every_format_gives_the_same_face_in_the_same_colours(castlist, demo, scanned, tmp_path):
    grey = Image.open(demo.portraits / "Ada.png").convert("L")
    photo = ImageOps.colorize(grey, black=(20, 5, 0), white=(255, 235, 215), mid=(190, 125, 95))
    forms = {name: save for name, save in FORMS.items() if "avif" not in name or ffmpeg_offers("avif muxer")}
    (folder := tmp_path / "cast" / "Ada").mkdir(parents=True)
    for name, save in forms.items():
        save(photo, folder / name)
    done = castlist("label", "--project", scanned, "--portraits", folder.parent)
    with closing(sqlite3.connect(scanned)) as db:
        rows = db.execute("SELECT photo_path, jpeg, vector FROM samples JOIN sample_features ON sample = id")
        faces = {path.decode().replace("\\", "/").rpartition("/")[2]: face for path, *face in rows}
    assert faces.keys() == forms.keys(), done.stderr
    colours = {name: np.mean(Image.open(io.BytesIO(jpeg)), axis=(0, 1)) for name, (jpeg, _) in faces.items()}
    vectors = {name: np.frombuffer(vector, "<f4") for name, (_, vector) in faces.items()}
    for name in forms:
        assert vectors[name] @ vectors["plain.png"] > 0.85, name
        np.testing.assert_allclose(colours[name], colours["plain.png"], atol=6, err_msg=name)


def test_a_huge_picture_is_refused_by_its_header(castlist, scanned, tmp_path):
    Image.new("1", (8, 8)).save(file := io.BytesIO(), "PNG")
    png = bytearray(file.getvalue())
    png[16:24] = struct.pack(">II", 15_000, 15_000)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    (folder := tmp_path / "cast").mkdir()
    (folder / "Ada.png").write_bytes(png)
    error = castlist.fails("label", "--project", scanned, "--portraits", folder)
    assert "15000x15000, and the limit is 120 megapixels" in error


@pytest.mark.parametrize("name", ["Ada.heic", "Ada.avif"])
def test_a_photo_that_is_cut_short_is_refused(castlist, demo, scanned, tmp_path, name):
    (folder := tmp_path / "cast").mkdir()
    Image.open(demo.portraits / "Ada.png").save(photo := folder / name)
    photo.write_bytes(photo.read_bytes()[:300])
    assert f"{name} is not a photo" in castlist.fails("label", "--project", scanned, "--portraits", folder)
