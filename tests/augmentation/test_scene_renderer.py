"""Erasing what shows of dropped objects."""

import files
import numpy as np
import pytest
from running import run


@pytest.mark.parametrize("command", ["augment --flip", "tile --size 100"])
def test_dropped_crowds_are_erased_but_for_kept_objects(command):
    crowd = {"bbox": [0, 0, 100, 30], "iscrowd": 1}
    files.coco("in/a.json", {"a.png": [crowd, {"bbox": [30, 20, 40, 40]}]})
    run(f"{command} in -o out --erase-dropped --image-format png")
    [made] = files.provenance("out")
    source = files.pixels("in/a.png")[:, :: -1 if "flip" in command else 1]
    expected = source.copy()
    expected[:30] = 114
    expected[20:60, 30:70] = source[20:60, 30:70]
    np.testing.assert_array_equal(files.pixels(f"out/{made['image']}"), expected)


def test_no_pixel_of_a_crowd_is_left_in_a_mix():
    crowd = {"bbox": [60, 10, 30, 30], "iscrowd": 1}
    files.coco("in/a.json", {f"{n}.png": [crowd, {"bbox": [5, 60, 9, 9]}] for n in range(4)})
    for n in range(4):
        picture = np.full((80, 100, 3), n, np.uint8)
        picture[12:38, 62:88] = 255
        files.image(f"in/{n}.png", pixels=picture)

    def brightest(options):
        steps = "--mosaic --cutmix --copy-paste --degrees 10 --imgsz 100 --copies 3"
        run(f"augment in -o out --overwrite {steps} --no-originals --image-format png {options}")
        return max(files.pixels(path).max() for path in files.image_files("out").values())

    assert (brightest(""), brightest("--erase-dropped")) == (255, 114)
