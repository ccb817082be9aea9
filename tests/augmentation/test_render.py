"""Resampling, depths and channels."""

import cv2
import files
import numpy as np
import pytest
from running import codes, run


def test_fine_detail_does_not_alias():
    stripes = np.tile(np.uint8([0, 255]), (1200, 600))
    files.voc("in", {"a.png": []}, (1200, 1200))
    files.image("in/a.png", pixels=stripes)
    run("convert voc2yolo in -o out --imgsz 170 --image-format png")
    assert np.abs(files.pixels("out/images/train/a.png") - 127.5).max() < 2


def test_quarter_turns_and_flips_are_exact():
    files.voc("in", {"a.png": []})
    run("augment in -o out --rot90 --flip --flipud 0.5 --image-format png --copies 20")
    for made in files.provenance("out"):
        expected, steps = files.pixels("in/a.png"), made["steps"]
        expected = expected[:: -1 if "flipud" in steps else 1, :: -1 if "fliplr" in steps else 1]
        expected = np.rot90(expected, -steps.get("rot90", {}).get("clockwise", 0))
        np.testing.assert_array_equal(files.pixels(f"out/{made['image']}"), expected)


def test_deep_images_are_lossless_unless_jpeg_is_asked_for():
    source = np.arange(8000, dtype=np.uint16).reshape(80, 100)
    files.voc("in", {"a.png": []})
    cv2.imwrite("in/a.png", source)
    run("augment in -o out --flip --bit-depth 16")
    np.testing.assert_array_equal(files.pixels("out/images/train/a__aug1.png"), source[:, ::-1])
    assert "depth-reduced" in codes(run("augment in -o jpeg --flip --image-format jpg"))


@pytest.mark.parametrize("orientation", [None, 3, 6])
def test_alpha_leaves_the_colours_of_a_tiff_alone(orientation):
    source = np.random.default_rng(0).integers(0, 256, (64, 64, 4), np.uint8)
    files.voc("in", {"a.tif": []}, (64, 64))
    files.image("in/a.tif", pixels=source, orientation=orientation)
    run("tile in -o out --size 64 --empty-share 1")
    upright = np.rot90(source, {None: 0, 3: 2, 6: -1}[orientation])
    np.testing.assert_array_equal(files.pixels("out/images/train/a__tile0_0.png"), upright)


def test_shrinking_keeps_the_last_rows_and_columns():
    source = np.zeros((417, 417, 3), np.uint8)
    source[-1], source[:, -1] = 255, 255
    files.voc("in", {"a.png": []}, (417, 417))
    files.image("in/a.png", pixels=source)
    run("convert voc2yolo in -o out --imgsz 80 --image-format png")
    small = files.pixels("out/images/train/a.png")
    assert min(small[-1].min(), small[:, -1].min()) > 20


def test_a_mix_of_kinds_takes_the_most_channels_and_depth():
    files.voc("in", {"deep.png": [], "alpha.png": []}, (64, 64))
    cv2.imwrite("in/deep.png", np.full((64, 64), 200 * 257, np.uint16))
    cv2.imwrite("in/alpha.png", np.full((64, 64, 4), (200, 200, 200, 0), np.uint8))
    run("augment in -o out --mixup-prob 1 --imgsz 64")
    new = cv2.imread("out/images/train/deep__aug1.png", cv2.IMREAD_UNCHANGED)
    assert (new[..., :3] == 200 * 257).all()
    assert 0 < new[..., 3].min() == new[..., 3].max() < 65535
