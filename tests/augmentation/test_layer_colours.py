"""HSV in the layers, against HSV of the finished image."""

import cv2
import files
import numpy as np
import pytest
from running import run

from yoloprep.augmentation.colour_ops import hsv


@pytest.mark.parametrize(
    "steps",
    [
        "--mosaic",
        "--mosaic --mixup --cutmix",
        "--mosaic --degrees 30 --erase-dropped",
        "--scale 0.5 --flip",
    ],
)
@pytest.mark.parametrize(("channels", "depth"), [(3, np.uint8), (4, np.uint8), (1, np.uint16)])
def test_every_pixel_is_changed_once(steps, channels, depth):
    white = np.iinfo(depth).max
    names = ["a.png", "b.png"]
    files.voc("in", {name: [("cat", (10, 20, 40, 60))] for name in names})
    rng = np.random.default_rng(0)
    for name in names:  # smooth, so that it hardly matters whether resampling comes first
        corners = rng.integers(white // 8, white, (2, 2, channels), depth)
        cv2.imwrite(f"in/{name}", cv2.resize(corners, (100, 80)))
    common = f"{steps} --imgsz 96 --copies 6 --no-originals --image-format png"
    run(f"augment in -o plain {common}")
    run(f"augment in -o changed {common} --hsv")

    records = files.provenance("changed")
    assert len(records) == 12
    for record in records:
        expected, found = (
            np.atleast_3d(cv2.imread(f"{folder}/{record['image']}", cv2.IMREAD_UNCHANGED))
            for folder in ("plain", "changed")
        )
        colours = hsv(expected[..., :3].copy(), *record["steps"]["hsv"].values())
        expected[..., :3] = np.atleast_3d(colours)
        np.testing.assert_allclose(found / white, expected / white, atol=0.04)
