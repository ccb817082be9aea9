"""Colour changes against formulas, at every depth."""

import colorsys

import cv2
import files
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from running import codes, run

from yoloprep.augmentation import colour_ops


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
