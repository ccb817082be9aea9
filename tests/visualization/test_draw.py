"""Labels drawn on pictures."""

import files
import numpy as np
import pytest
from running import run

from yoloprep.visualization.draw import class_colour

BOX = (10, 20, 40, 60)


def test_preview_draws_each_box_where_it_is():
    files.voc("in", {"a.png": [("cat", BOX)]})
    files.image("in/a.png", pixels=np.zeros((80, 100, 3), np.uint8))
    run("preview in -o single")
    pixels = files.pixels("single/train_a.jpg")
    ys, xs = np.nonzero(np.abs(pixels - np.array(class_colour("cat"))).max(axis=2) < 70)
    scale = pixels.shape[1] / 100
    assert np.array([xs.min(), xs.max(), ys.max()]) / scale == pytest.approx([10, 40, 60], abs=0.3)
