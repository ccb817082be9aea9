"""Deep, banded and transparent images, as other programs decode what is written."""

import io
from pathlib import Path

import cv2
import files
import numpy as np
import pytest
from PIL import Image
from PIL.TiffImagePlugin import AppendingTiffWriter
from running import codes, fails, finding, run

BOX = (10, 20, 40, 60)


OBJECT_12_BITS = 800


OBJECT_8_BITS = 50


def deep_images(folder, peaks, suffix="png"):
    """The same object in each, and one pixel as bright as its peak."""
    files.voc(folder, {f"{peak}.{suffix}": [("cat", BOX)] for peak in peaks})
    for peak in peaks:
        pixels = np.zeros((80, 100), np.uint16)
        pixels[20:60, 10:40] = OBJECT_12_BITS
        pixels[0, 0] = peak
        cv2.imwrite(f"{folder}/{peak}.{suffix}", pixels)


def object_levels(folder):
    """The grey that OpenCV, and so a trainer, decodes in the middle of each large box."""
    levels = []
    for key, path in files.image_files(folder).items():
        pixels = cv2.imread(path, cv2.IMREAD_GRAYSCALE)
        for _, x, y, width, height in files.rows(folder)[key]:
            if min(width, height) > 0.1:
                levels.append(int(pixels[int(y * pixels.shape[0]), int(x * pixels.shape[1])]))
    assert len(levels) > 1
    return np.array(levels)


@pytest.mark.parametrize(
    ("command", "suffix"),
    [
        ("augment --flip --images link", "png"),
        ("augment --flip", "tiff"),
        ("augment --flip --image-format jpg", "png"),
        ("augment --mosaic --imgsz 100", "png"),
        ("tile --size 64", "png"),
        ("convert voc2yolo --imgsz 64 --image-format jpg", "png"),
    ],
)
def test_one_range_serves_originals_and_new_images(command, suffix):
    deep_images("in", [900, 4000], suffix)
    files.voc("in", {"plain.png": [("cat", BOX)]})
    plain = np.zeros((80, 100), np.uint8)
    plain[20:60, 10:40] = OBJECT_8_BITS
    files.image("in/plain.png", pixels=plain)
    before = files.contents("in")
    assert "bit-depth" in codes(run(f"{command} in -o out"))
    assert np.abs(object_levels("out") - OBJECT_8_BITS).max() <= 1
    assert files.load_json("out/yoloprep.json")["settings"]["bit_depth"] == 12
    assert files.contents("in") == before


def test_tensors_have_one_range():
    deep_images("in", [900, 4000])
    run("tensorize in -o out --imgsz 100")
    assert np.load("out/train/images.npy")[:, 50, 25].tolist() == [[OBJECT_8_BITS] * 3] * 2


def test_a_stated_depth_is_applied_once_and_clipping_is_named():
    deep_images("in", [800, 900])
    run("augment in -o once --flip --bit-depth 12")
    run("convert yolo2coco once/data.yaml -o between")
    deep_images("raw", [4000])
    run("augment between raw -o twice --flipud 1")
    assert np.abs(object_levels("twice") - OBJECT_8_BITS).max() <= 1
    clipped = finding(run("convert voc2yolo raw -o clipped --bit-depth 10"), "bit-depth")
    assert clipped["file"].endswith("4000.png")


def test_converting_leaves_deep_images_as_they_are():
    deep_images("in", [4000])
    run("convert voc2yolo in -o out")
    assert Path("out/images/train/4000.png").read_bytes() == Path("in/4000.png").read_bytes()


def banded(name, count, depth=np.uint8):
    files.voc("in", {name: [("cat", BOX)]})
    grey = files.pixels(f"in/{name}")[..., 0].astype(depth) * (np.iinfo(depth).max // 255)
    pages = [grey // (band + 1) for band in range(count)]
    cv2.imwritemulti(f"in/{name}", pages)
    return np.array(pages)


def pages_of(path):
    return np.array(cv2.imreadmulti(str(path), flags=cv2.IMREAD_UNCHANGED)[1])


@pytest.mark.parametrize(("count", "depth"), [(3, np.uint8), (4, np.uint16), (10, np.uint8)])
def test_every_band_is_kept(count, depth):
    pages = banded("a.tiff", count, depth)
    run("augment in -o flipped --flip")
    np.testing.assert_array_equal(pages_of("flipped/images/train/a__aug1.tiff"), pages[..., ::-1])
    assert files.description("flipped")["channels"] == count
    run("tile in -o tiles --size 64")
    np.testing.assert_array_equal(
        pages_of("tiles/images/train/a__tile0_0.tiff"), pages[:, :64, :64]
    )
    run("convert voc2yolo in -o small --imgsz 20 --fit stretch")
    means = pages_of("small/images/train/a.tiff").mean(axis=(1, 2))
    np.testing.assert_allclose(means, pages.mean(axis=(1, 2)), rtol=0.01, atol=0.5)
    banded("b.tiff", count, depth)
    steps = "--mosaic --mixup --cutmix --hsv --degrees 20 --erase-dropped --imgsz 64"
    run(f"augment in -o mixed {steps}")
    assert pages_of("mixed/images/train/a__aug1.tiff").shape == (count, 64, 64)
    run(f"augment in --preview sheet.png {steps}")
    run("check in")


@pytest.mark.parametrize("channels", [1, 4])
def test_stated_channels_are_kept(channels):
    files.yolo("in", {"train/a.png": "0 0.5 0.5 0.2 0.2"}, channels=channels)
    picture = np.full((80, 100, 4), 255, np.uint8)
    picture[:, :30, :3] = 0
    cv2.imwrite("in/images/train/a.png", picture[..., :channels])
    run("augment in -o out --flip")
    assert files.description("out")["channels"] == channels
    for path in files.image_files("out").values():
        assert np.atleast_3d(cv2.imread(path, cv2.IMREAD_UNCHANGED)).shape[2] == channels


def test_what_cannot_hold_bands_is_refused():
    banded("a.tiff", 5)
    files.voc("in", {"b.jpg": []})
    assert "TIFF" in fails("augment in -o out --flip --image-format png", 2)["error"]
    assert "a.tiff has 5 bands" in fails("augment in -o out --mosaic", 2)["error"]
    assert "RGB" in fails("tensorize in -o out --imgsz 64", 2)["error"]


def paged(name, *pages, **description):
    """A dataset of one image, whose pages each have a mode and a size."""
    files.yolo("in", {"train/a.png": "0 0.5 0.5 0.2 0.2"}, **description)
    Path("in/images/train/a.png").unlink()
    first, *others = [Image.new(*page, 90 * number) for number, page in enumerate(pages)]
    first.save(f"in/images/train/{name}", save_all=True, append_images=others)


COLOUR = ("RGB", (100, 80))
GREY = ("L", (100, 80))
PHOTOMETRIC_TAG = b"\6\1\3\0\1\0\0\0"


@pytest.mark.parametrize("command", ["augment --flip", "tile --size 64", "convert --to yolo"])
@pytest.mark.parametrize(
    ("name", "pages"),
    [
        ("a.tiff", [COLOUR, COLOUR]),
        ("a.tiff", [GREY, COLOUR]),
        ("a.tiff", [GREY, GREY, ("L", (25, 20))]),
        ("a.png", [COLOUR, COLOUR]),
        ("a.webp", [COLOUR, COLOUR]),
    ],
)
def test_pages_that_are_no_bands_are_named(command, name, pages):
    paged(name, *pages)
    reported = finding(run(f"{command} in -o out"), "extra-pages")
    assert reported["file"].endswith(name)
    assert reported["message"] == "has 1 page after the first"
    assert "channels" not in files.description("out")


@pytest.mark.parametrize("command", ["augment --flip", "tile --size 64"])
@pytest.mark.parametrize(("second", "channels"), [(COLOUR, 6), (GREY, 4)])
def test_new_images_never_lack_stated_channels(command, second, channels):
    paged("a.tiff", COLOUR, second, channels=channels)
    reported = finding(fails(f"{command} in -o out"), "unread-channels")
    assert f"its {channels} channels" in reported["message"]
    run("convert in --to yolo -o copied")
    assert files.contents("copied/images") == files.contents("in/images")


def test_an_overview_is_no_page():
    paged("a.tiff", COLOUR, ("RGB", (50, 40)))
    assert not codes(run("tile in -o out --size 64"))


@pytest.mark.parametrize("first", [COLOUR, GREY])
def test_the_mask_of_a_geotiff_is_no_page(first):
    paged("a.tiff", first)
    path = Path("in/images/train/a.tiff")
    content = io.BytesIO(path.read_bytes())
    with AppendingTiffWriter(content) as tiff:
        Image.new("1", first[1], 1).save(tiff, "TIFF", tiffinfo={254: 4})  # marked as a mask
    before, _, after = content.getvalue().rpartition(PHOTOMETRIC_TAG + b"\1")
    path.write_bytes(before + PHOTOMETRIC_TAG + b"\4" + after)  # which Pillow cannot write
    assert not codes(run("tile in -o out --size 64"))


def test_alpha_that_hides_nothing_is_no_alpha():
    files.voc("in", {"opaque.png": [], "clear.png": []})
    for name, corner in (("opaque", 255), ("clear", 254)):
        pixels = np.dstack([files.pixels(f"in/{name}.png"), np.full((80, 100), 255, np.uint8)])
        pixels[0, 0, 3] = corner
        files.image(f"in/{name}.png", pixels=pixels)
    run("augment in -o out --flip --no-originals")
    names = {path.name for path in files.image_files("out").values()}
    assert names == {"opaque__aug1.jpg", "clear__aug1.png"}


@pytest.mark.parametrize("step", ["--flip", "--translate 0.1"])
def test_a_side_too_long_for_jpeg_is_saved_as_png(step):
    files.voc("in", {"a.png": []}, (66_000, 12))
    run(f"augment in -o out {step}")
    assert files.pixels("out/images/train/a__aug1.png").shape == (12, 66_000, 3)
    assert "65,500" in fails(f"augment in -o jpeg {step} --image-format jpg", 2)["error"]
