"""Samples in memory are the copies that augment stores."""

import files
import numpy as np
import pytest

import yoloprep
from yoloprep.augmentation import copies
from yoloprep.core.findings import Ledger


@pytest.mark.parametrize("switches", [("flip", "hsv"), ("mosaic", "mixup", "hsv")])
def test_a_sample_is_its_stored_copy_in_any_order_and_every_time(switches):
    files.voc("in", {f"{n}.png": [("cat", (10 + n, 20, 40, 60))] for n in range(4)})
    recipe = yoloprep.Recipe.of(*switches, copies=3, imgsz=64)
    yoloprep.augment("in", "out", recipe, yoloprep.Options(image_format="png", jobs=1))
    stored = files.labels("out", (64, 64))

    dataset, _ = yoloprep.read("in")
    [block] = copies.blocks(dataset, recipe, yoloprep.pipeline(recipe), 0, Ledger())
    renderer = block.renderer(dataset)
    samples = list(renderer.samples(reversed(range(block.outputs)), Ledger()))
    for output in (5, 0, 5):
        samples += renderer.samples([output], Ledger())

    assert len(samples) == 4 * 3 + 3
    for sample in samples:
        pixels = files.pixels(f"out/images/train/{sample.name}.png")
        np.testing.assert_array_equal(sample.pixels[..., ::-1], pixels)
        boxes = np.reshape([box for _, box in stored[f"train/{sample.name}"]], (-1, 4))
        np.testing.assert_allclose(sample.objects.box, boxes, atol=0.01)
