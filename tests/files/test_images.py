"""Turned photos, GIFs and damaged images, as other programs decode what is written."""

import struct
import zlib
from pathlib import Path

import cv2
import files
import numpy as np
import pytest
from PIL import Image, ImageOps
from running import codes, run

BOX = (10, 20, 40, 60)


def png_chunk(kind, content):
    body = kind + content
    return struct.pack(">I", len(content)) + body + struct.pack(">I", zlib.crc32(body))


def turned_photo(name, orientation):
    """A YOLO source, whose upright 60×100 image is white within its label only."""
    upright = np.zeros((100, 60, 3), np.uint8)
    upright[20:60, 10:40] = 255
    inverse = Image.fromarray(upright)
    inverse.getexif()[0x0112] = {6: 8, 8: 6}.get(orientation, orientation)
    stored = np.array(ImageOps.exif_transpose(inverse))
    files.yolo("in", {f"train/{name}": f"0 {25 / 60} 0.4 0.5 0.4"})
    path = files.image(f"in/images/train/{name}", pixels=stored, orientation=orientation)
    if name == "late.png":
        exif = Image.Exif()
        exif[0x0112] = orientation
        data = files.image(path, pixels=stored).read_bytes()
        path.write_bytes(data[:-12] + png_chunk(b"eXIf", exif.tobytes()[6:]) + data[-12:])
    return upright


@pytest.mark.parametrize("orientation", [3, 6])
@pytest.mark.parametrize("name", ["a.jpg", "a.png", "late.png", "a.webp", "a.avif", "a.tiff"])
def test_opencv_finds_the_object_under_its_label(name, orientation):
    turned_photo(name, orientation)
    run("augment in -o out --flip")
    assert len(files.rows("out")) == 2
    for key, path in files.image_files("out").items():
        rows, columns = np.nonzero(cv2.imread(path)[..., 0] > 128)
        found = (columns.min(), rows.min(), columns.max() + 1, rows.max() + 1)
        assert files.labels("out", (60, 100))[key] == [("cat", found)]


@pytest.mark.parametrize("orientation", range(2, 9))
@pytest.mark.parametrize(
    ("to", "name"), [("coco", "a.jpg"), ("voc", "a.png"), ("darknet", "a.jpg")]
)
def test_loaders_that_ignore_exif_get_upright_pixels(to, name, orientation):
    upright = turned_photo(name, orientation)
    assert "saved-upright" in codes(run(f"convert yolo2{to} in -o out --images symlink"))
    [path] = Path("out").rglob(name)
    assert np.abs(files.pixels(path).astype(int) - upright).mean() < 1
    assert np.abs(cv2.imread(path).astype(int) - upright).mean() < 1


def test_a_turned_jpeg_keeps_its_bytes_for_trainers_that_apply_exif():
    turned_photo("a.jpg", 6)
    assert "saved-upright" not in codes(run("convert yolo2yolo in -o out"))
    assert Path("out/images/train/a.jpg").read_bytes() == Path("in/images/train/a.jpg").read_bytes()


@pytest.mark.parametrize("to", ["yolo", "coco", "voc", "darknet"])
def test_a_gif_is_written_as_png(to):
    files.voc("in", {"a.gif": [("cat", BOX)]})
    run(f"convert voc2{to} in -o out --images link")
    [path] = Path("out").rglob("a.png")
    with Image.open(path) as written, Image.open("in/a.gif") as source:
        assert written.format == "PNG"
        np.testing.assert_array_equal(written.convert("RGB"), source.convert("RGB"))
    assert not any(
        b"a.gif" in path.read_bytes() for path in Path("out").rglob("*.*") if path.is_file()
    )
    assert not codes(run("check out"))


def test_codecs_print_nothing(capfd):
    files.voc("in", {"a.jpg": [], "b.png": [], "c.png": []})
    jpeg, png = Path("in/a.jpg").read_bytes(), Path("in/b.png").read_bytes()
    files.write("in/a.jpg", jpeg[:-2] + bytes(range(1, 40)) + jpeg[-2:])
    files.write("in/c.png", png[:200] + bytes(20) + png[220:])
    files.write("in/b.png", png[:33] + png_chunk(b"gAMA", bytes(4)) + png[33:])
    result = run("augment in -o out --flip --skip-bad")
    assert (result["images"]["new"], codes(result)) == (2, {"bad-image"})
    assert not capfd.readouterr().err
