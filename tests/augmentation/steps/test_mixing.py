"""MixUp and Copy-Paste."""

import files
import numpy as np
import pytest
from running import run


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


def test_copy_paste_adds_the_mirrored_object():
    files.voc("in", {"a.png": [("cat", (10, 20, 40, 60))]})
    run("augment in -o out --copy-paste-share 1 --image-format png")
    assert files.labels("out")["train/a__aug1"] == [
        ("cat", (10, 20, 40, 60)),
        ("cat", (60, 20, 90, 60)),
    ]
    expected = files.pixels("in/a.png")
    expected[20:60, 60:90] = expected[20:60, 10:40][:, ::-1]
    np.testing.assert_array_equal(files.pixels("out/images/train/a__aug1.png"), expected)
