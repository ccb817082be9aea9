"""The ways to name formats to `convert`, and the advice for a command that names too few."""

import shlex
import shutil
from pathlib import Path

import pytest
from running import fails, run


@pytest.mark.parametrize(
    "words", ["{} --to coco", "--to coco --from voc {}", "VOC2COCO {}", "auto2coco {} --to coco"]
)
def test_every_spelling_writes_the_same(sample, words):
    run(f"convert voc2coco {sample}/voc -o first")
    run(f"convert {words.format(f'{sample}/voc')} -o second")
    labels = "annotations/instances_train.json"
    assert Path("second", labels).read_bytes() == Path("first", labels).read_bytes()


def test_a_folder_may_be_named_like_a_direction(sample):
    shutil.copytree(f"{sample}/voc", "voc2yolo")
    assert run("convert voc2yolo --to coco -o out")["images"]["written"] == 24


@pytest.mark.parametrize(
    ("words", "advice"),
    [
        ("yolo 'my data'", "To write it: yoloprep convert 'my data' --to yolo -o out"),
        ("yolo data", "To read it:  yoloprep convert data --from yolo --to FORMAT -o out"),
        ("voc data --to coco", "yoloprep convert data --from voc --to coco -o out"),
        ("data", "yoloprep convert data --to yolo -o out"),
        ("voc2yolo", "yoloprep convert voc2yolo SRC"),
        ("voc2yolov data", "data --from voc --to yolo"),
        ("voc2yolo data --to coco", "voc2yolo and --to coco disagree"),
        ("voc2yolo data --from coco", "voc2yolo and --from coco disagree"),
    ],
)
def test_advice(words, advice):
    assert advice in fails(f"convert {words} -o out", 2)["error"]


def test_a_folder_named_like_a_format_is_not_merged_by_accident(sample):
    shutil.copytree(f"{sample}/coco", "yolo")
    message = fails(f"convert yolo {sample}/voc -o out", 2)["error"]
    advised = shlex.split(message.splitlines()[1].partition("yoloprep")[2])
    assert run(shlex.join(advised))["images"]["written"] == 24
