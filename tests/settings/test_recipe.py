"""Switches, presets and hyper-parameter files."""

from pathlib import Path

import files
import numpy as np
import pytest
import yaml
from running import fails, run

import yoloprep

HSV = {"hsv_h": 0.015, "hsv_s": 0.7, "hsv_v": 0.4}
MOSAIC = {"mosaic": 1, "scale": 0.5, "translate": 0.1}
USUAL = MOSAIC | HSV | {"fliplr": 0.5}
HYP = """\
lr0: 0.01  # initial learning rate
anchors: null
hsv_h: 0.015
degrees: 5
perspective: 1e-4
mosaic: 1.0
mixup: 0.1
copy_paste_mode: flip
auto_augment: randaugment
"""
FROM_HYP = {"hsv_h": 0.015, "degrees": 5, "perspective": 1e-4, "mosaic": 1, "mixup": 0.1}


@pytest.fixture(autouse=True)
def _source(_in_empty_folder):
    files.voc("in", {"a.png": [("cat", (10, 20, 40, 60))], "b.png": []})
    files.write("hyp.yaml", HYP)


@pytest.mark.parametrize(
    ("options", "values"),
    [
        ("", USUAL),
        ("--copies 2", USUAL | {"copies": 2}),
        ("--mosaic --mixup", MOSAIC | {"mixup": 0.5}),
        ("--mosaic-prob 0.5", MOSAIC | {"mosaic": 0.5}),
        ("--hsv-s 0.2", HSV | {"hsv_s": 0.2}),
        ("--mixup-beta 8", {"mixup": 0.5, "mixup_beta": 8}),
        ("--preset yolov5-high", USUAL | {"scale": 0.9, "mixup": 0.1, "copy_paste": 0.1}),
        ("--preset yolov5-med --mixup-prob 0 --scale 0.3", USUAL | {"scale": 0.3}),
        ("--preset yolov5-med --mosaic --mixup", USUAL | {"scale": 0.9, "mixup": 0.5}),
        ("--hyp hyp.yaml --hsv", FROM_HYP | HSV),
        ("--native-scale --flip", {"native_scale": True, "fliplr": 0.5}),
        ("--native-scale --mosaic", {"native_scale": True, "mosaic": 1, "translate": 0.1}),
        ("--hyp hyp.yaml", FROM_HYP),
        ("--preset ultralytics --hyp hyp.yaml --degrees 9", USUAL | FROM_HYP | {"degrees": 9}),
    ],
)
def test_what_options_mean(options, values):
    run(f"augment in -o out {options}")
    saved, off = yaml.safe_load(Path("out/recipe.yaml").read_text()), yoloprep.Recipe()
    del saved["yoloprep_recipe"]
    assert {k: v for k, v in saved.items() if v != [] and v != getattr(off, k)} == values


@pytest.mark.parametrize(
    ("options", "size"),
    [("--hsv --flip", (80, 100)), ("--mixup", (640, 640)), ("--preset yolov1", (448, 448))],
)
def test_the_size_of_new_images(options, size):
    run(f"augment in -o out {options}")
    assert files.pixels("out/images/train/a__aug1.jpg").shape[:2] == size


def test_the_saved_recipe_gives_the_same_bytes():
    run("augment in -o a --mosaic-tiles 9 --cutmix --shear 3 --copies 2 --no-flip-classes cat")
    run("augment in -o b --hyp a/recipe.yaml")
    assert files.contents("a", "yoloprep.json") == files.contents("b", "yoloprep.json")


@pytest.mark.parametrize(
    "options", ["--mixup-prob 2", "--copies 0", "--hyp in/a.xml", "--hyp gone", "--step no:such"]
)
def test_wrong_values_name_their_option(options):
    assert options.split()[0] in fails(f"augment in -o out {options}", 2)["error"]


@pytest.mark.parametrize(("text", "words"), [("mosiac: 1", "'mosaic'?"), ("scale: 5", "0 to 1")])
def test_a_wrong_hyp_file_is_named(text, words):
    files.write("mine.yaml", f"fliplr: 0.5\n{text}")
    message = fails("augment in -o out --hyp mine.yaml", 2)["error"]
    assert "mine.yaml" in message
    assert words in message


def test_numpy_numbers_are_numbers():
    recipe = yoloprep.Recipe(copies=np.int64(2), degrees=np.float32(10))
    assert recipe.as_yaml() == yoloprep.Recipe(copies=2, degrees=10).as_yaml()
