"""The renderer against a slow one that does each step in turn, and colour against formulas."""

import colorsys
import math

import cv2
import files
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from running import codes, run

from yoloprep.augmentation import colour_ops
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


def test_mixup_blends_by_its_recorded_ratio():
    files.voc("in", {"0.png": [], "1.png": []}, (64, 64))
    run("augment in -o out --mixup-prob 1 --imgsz 64 --image-format png --copies 100")
    ratios = []
    for made in files.provenance("out"):
        first, second = (files.pixels(f"in/{each['file']}") for each in made["sources"])
        ratios.append(ratio := made["steps"]["mixup"]["ratio"])
        blend = ratio * first + (1 - ratio) * second
        np.testing.assert_allclose(files.pixels(f"out/{made['image']}"), blend, atol=0.51)
    assert (np.mean(ratios), np.std(ratios)) == pytest.approx((0.5, 0.062), abs=0.012)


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


@given(st.floats(-1, 1), st.floats(0, 2), st.floats(0, 2), st.sampled_from([np.uint8, np.uint16]))
def test_hsv_follows_the_formula(turns, saturation, value, depth):
    white = np.iinfo(depth).max
    fixed = [(0, 0, 1), (0, 1, 0), (1, 0, 0), (1, 1, 1), (0.4, 0.4, 0.4), (0, 0, 0)]
    colours = np.vstack([fixed, np.random.default_rng(0).random((200, 3))])
    image = (colours[None] * white).round().astype(depth)
    expected = []
    for blue, green, red in image[0] / white:
        h, s, v = colorsys.rgb_to_hsv(red, green, blue)
        changed = (h + turns) % 1, min(1, s * saturation), min(1, v * value)
        expected.append(colorsys.hsv_to_rgb(*changed)[::-1])
    found = colour_ops.hsv(image.copy(), turns, saturation, value)[0] / white
    np.testing.assert_allclose(found, expected, atol=0.04 if depth == np.uint8 else 1e-3)
    assert not np.ptp(found[3:6], axis=1).any()


def test_no_gain_changes_nothing():
    image = files.pixels(files.image("a.png"))
    np.testing.assert_array_equal(colour_ops.hsv(image.copy(), 0, 1, 1), image)


COLOUR_STEPS = [
    "--hsv", "--blur", "--median-blur", "--grey", "--clahe", "--brightness-contrast", "--gamma",
    "--jpeg", "--channel-swap",
]  # fmt: skip


@pytest.mark.parametrize("step", COLOUR_STEPS)
@pytest.mark.parametrize(
    ("channels", "depth"),
    [(3, np.uint8), (1, np.uint8), (4, np.uint8), (1, np.uint16), (3, np.uint16)],
)
def test_colour_steps_keep_depth_channels_and_labels(step, channels, depth):
    source = np.random.default_rng(0).integers(0, np.iinfo(depth).max, (80, 100, channels), depth)
    files.voc("in", {"a.png": [("cat", (10, 20, 40, 60))]})
    cv2.imwrite("in/a.png", source)
    result = run(f"augment in -o out {step} --image-format png")
    if channels == 1 and step in ("--grey", "--channel-swap"):
        assert codes(result) == {"no-new-copy"}
        return
    new = np.atleast_3d(cv2.imread("out/images/train/a__aug1.png", cv2.IMREAD_UNCHANGED))
    assert (new.shape, new.dtype) == (source.shape, depth)
    assert (new[..., :3] != source[..., :3]).any()
    np.testing.assert_array_equal(new[..., 3:], source[..., 3:])
    assert files.rows("out")["train/a__aug1"] == files.rows("out")["train/a"]


def test_deep_images_are_lossless_unless_jpeg_is_asked_for():
    source = np.arange(8000, dtype=np.uint16).reshape(80, 100)
    files.voc("in", {"a.png": []})
    cv2.imwrite("in/a.png", source)
    run("augment in -o out --flip --bit-depth 16")
    np.testing.assert_array_equal(files.pixels("out/images/train/a__aug1.png"), source[:, ::-1])
    assert "depth-reduced" in codes(run("augment in -o jpeg --flip --image-format jpg"))


@pytest.mark.parametrize(
    "step", ["--mosaic", "--hsv", "--brightness-contrast", "--gamma", "--jpeg"]
)
def test_twelve_bits_are_treated_as_eight_are(step):
    source = files.pixels(files.image("a.png"))
    for folder, gain, depth in [("plain", 1, np.uint8), ("deep", 4095 / 255, np.uint16)]:
        files.voc(folder, {"a.png": []})
        cv2.imwrite(f"{folder}/a.png", np.rint(source * float(gain)).astype(depth))
        run(f"augment {folder} -o {folder}-out {step} --image-format png")
    plain, deep = (cv2.imread(f"{f}-out/images/train/a__aug1.png", -1) for f in ("plain", "deep"))
    assert np.abs(deep / 257 - plain).mean() < 2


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
