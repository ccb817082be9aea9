"""Mosaics against a slow renderer that does each step in turn."""

import math

import cv2
import files
import numpy as np
import pytest
from running import run

from yoloprep.augmentation.steps import mosaic

SIDE = 128
SIZES = [(160, 120), (100, 128), (200, 200), (90, 60)]


def test_the_four_tiles_start_where_ultralytics_puts_them():
    origins = mosaic.four_origins([(640, 640)] * 4, 340, 400)
    assert origins == [(-300, -240), (340, -240), (-300, 400), (340, 400)]


def slow_mosaic(sources, steps):
    """Resize, paste on a double canvas, warp, flip."""
    canvas, (x, y) = np.full((4 * SIDE, 4 * SIDE, 3), 114, np.uint8), steps["mosaic"]["centre"]
    for number, source in enumerate(sources):
        ratio = SIDE / max(source.shape[:2])
        width, height = (round(side * ratio) for side in source.shape[1::-1])
        left, top = SIDE + x - width * (number in (0, 2)), SIDE + y - height * (number < 2)
        canvas[top : top + height, left : left + width] = cv2.resize(source, (width, height))
    warp = steps["warp"]
    centre, tilt, turn, shear, move = (np.eye(3) for _ in range(5))
    centre[:2, 2], tilt[2, :2] = 0.5 - SIDE, warp["perspective"]
    turn[:2] = cv2.getRotationMatrix2D((0, 0), warp["degrees"], warp["scale"])
    shear[0, 1], shear[1, 0] = (math.tan(math.radians(angle)) for angle in warp["shear"])
    move[:2, 2] = np.add(warp["translate"], SIDE / 2 - 0.5)
    matrix, canvas = move @ shear @ turn @ tilt @ centre, canvas[SIDE:-SIDE, SIDE:-SIDE]
    warped = cv2.warpPerspective(canvas, matrix, (SIDE, SIDE), borderValue=(114,) * 3)
    return warped[:, ::-1] if "fliplr" in steps else warped


@pytest.mark.parametrize("options", ["", "--degrees 40 --shear 10 --perspective 0.001"])
def test_mosaics_agree_with_a_step_by_step_reference(options):
    for number, size in enumerate(SIZES * 2):
        files.voc("in", {f"{number}.png": []}, size)
    run(f"augment in -o out --mosaic --flip --imgsz {SIDE} --image-format png --copies 4 {options}")
    compared = 0
    for made in files.provenance("out"):
        if len(made["sources"]) == 4:  # else the record cannot say which tile left the view
            sources = [files.pixels(f"in/{each['file']}") for each in made["sources"]]
            expected = slow_mosaic(sources, made["steps"])
            smooth = cv2.morphologyEx(expected, cv2.MORPH_GRADIENT, np.ones((3, 3))).max(2) < 25
            error = np.abs(files.pixels(f"out/{made['image']}").astype(int) - expected)[smooth]
            assert error.mean() < 0.6
            assert np.quantile(error, 0.99) <= 4
            compared += 1
    assert compared > 10


@pytest.mark.parametrize("options", ["", "--mosaic-tiles 9", "--degrees 180 --cutmix --flip"])
def test_tiles_meet_without_seams(options):
    files.voc("in", {f"{number}.png": [] for number in range(9)}, (101, 101))
    for number in range(9):
        files.image(f"in/{number}.png", pixels=np.full((101, 101, 3), 250, np.uint8))
    run(f"augment in -o out --mosaic --imgsz {SIDE} --image-format png --copies 4 {options}")
    for made in files.provenance("out"):
        pixels = files.pixels(f"out/{made['image']}")[..., 0]
        assert set(np.unique(pixels)) <= {114, 250}
        if "cutmix" not in made["steps"]:  # whose rectangle may show a sliver of its own padding
            grey = np.pad(pixels == 114, 3, constant_values=True).astype(np.uint8)
            wide = cv2.dilate(cv2.erode(grey, np.ones((2, 2))), np.ones((7, 7)))
            assert not (grey > wide).any()
