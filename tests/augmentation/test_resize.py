"""--max-side shrinks large images with their labels, and leaves the others as they are."""

from pathlib import Path

import files
import numpy as np
import painted
from running import fails, run


def test_only_large_images_change():
    objects = [("cat", (10, 20, 40, 60)), ("cat", (1, 1, 2, 2))]
    for name, size in {"wide": (400, 200), "tall": (150, 300), "exact": (100, 80)}.items():
        files.voc("in", {f"{name}.jpg": objects}, size)
    run("convert in --to yolo -o whole")
    assert run("convert in --to yolo -o out --max-side 100")["images"]["new"] == 2
    assert files.pixels("out/images/train/wide.jpg").shape == (50, 100, 3)
    assert files.pixels("out/images/train/tall.jpg").shape == (100, 50, 3)
    assert Path("out/images/train/exact.jpg").read_bytes() == Path("in/exact.jpg").read_bytes()
    for key, rows in files.rows("whole").items():
        np.testing.assert_allclose(files.rows("out")[key], rows, atol=2e-6)


def test_pixels_shrink_with_their_labels():
    painted.build(Path("in"), "detect")
    run("convert in --to yolo -o out --max-side 120 --image-format png")
    for key, rows in files.rows("out").items():
        pixels = files.pixels(files.image_files("out")[key])
        assert max(pixels.shape) == 120
        for row in rows:
            box = files.corners(row, pixels.shape[1::-1])
            painted.assert_tight(box, painted.covered(pixels)[int(row[0])] > 0.1)


def test_two_sizes_are_refused():
    assert "choose one" in fails("convert in --to yolo -o out --max-side 99 --imgsz 99", 2)["error"]
