"""The real loaders of other trainers open our outputs, and find the labels that were given.

Set YOLOPREP_TEST_TRAINERS to a Python that has them, in an environment of its own.
"""

import json
import os
import shlex
import subprocess
from pathlib import Path

import files
import numpy as np
import painted
import pytest
from running import run

PYTHON = os.environ.get("YOLOPREP_TEST_TRAINERS")
pytestmark = [
    pytest.mark.skipif(not PYTHON, reason="YOLOPREP_TEST_TRAINERS is not set"),
    pytest.mark.timeout(600),
]

# Each script follows the summary's lines, or has them as LINES. It leaves a list in `found`,
# with the class index and x1, y1, x2, y2 of each training object.
TORCHVISION = """
found = [[each["category_id"] - 1, *corners(*each["bbox"])] for _, own in dataset for each in own]
"""
DATASETS = """
assert list(dataset) == ["train", "validation"]
assert dataset["train"].features["objects"]["category"].feature.names == CLASSES
found = []
for row in dataset["train"]:
    assert row["image"].size == (row["width"], row["height"])
    pairs = zip(row["objects"]["category"], row["objects"]["bbox"])
    found += [[label, *corners(*bbox)] for label, bbox in pairs]
"""
RFDETR = """
from types import SimpleNamespace
import rfdetr
from rfdetr.config import RFDETRNanoConfig, TrainConfig
from rfdetr.training import RFDETRDataModule

def load(**settings):  # in place of training, which would download weights
    global data
    data = RFDETRDataModule(RFDETRNanoConfig(), TrainConfig(**settings))
rfdetr.RFDETRNano = lambda: SimpleNamespace(train=load)
exec(LINES)
data.setup("fit")
assert data.class_names == CLASSES
assert data._dataset_val[0] and data._dataset_train[0]
data._dataset_train._transforms = None
found = [[int(label), *box.tolist()] for _, target in data._dataset_train
         for label, box in zip(target["labels"], target["boxes"])]
"""
YOLOX = """
from yolox.data import COCODataset
from yolox.exp import Exp
from yolox.tools.train import make_parser

options = make_parser().parse_args(WORDS[3:]).opts
exp = Exp()
assert all(hasattr(exp, name) for name in options[::2])
exp.merge(options)
assert exp.num_classes == len(CLASSES) and exp.mosaic_prob == 0
assert next(iter(exp.get_eval_loader(2, False)))
dataset = COCODataset(exp.data_dir, exp.train_ann, img_size=exp.input_size)
assert list(dataset._classes) == CLASSES
found = []
for index in range(len(dataset)):
    image, target, size, _ = dataset.pull_item(index)
    scale = exp.input_size[0] / max(size)
    found += [[row[4], *(row[:4] / scale)] for row in target]
"""
# The datasets use none of mmcv's compiled operators, which take long to build.
WITHOUT_OPERATORS = """
from unittest.mock import MagicMock
sys.modules["mmcv._ext"] = MagicMock()
"""
MMDETECTION_COCO = """
from mmdet.datasets import CocoDataset
dataset = CocoDataset(data_root="out", ann_file="annotations/instances_train2017.json",
                      data_prefix={"img": "train2017/"}, metainfo={"classes": CLASSES})
"""
MMDETECTION = """
assert all(os.path.isfile(row["img_path"]) for row in dataset)
found = [[each["bbox_label"], *each["bbox"]] for row in dataset for each in row["instances"]]
"""
START = """
import json, os, sys
def corners(left, top, width, height):
    return left, top, left + width, top + height
"""
END = "print(json.dumps(found, default=float))"


def found_by(*parts, **values):
    constants = [f"{name} = {value!r}" for name, value in values.items()]
    script = "\n".join([START, *constants, *parts, END])
    offline = {"HF_HUB_OFFLINE": "1", "HF_HOME": "cache", "NO_ALBUMENTATIONS_UPDATE": "1"}
    printed = subprocess.run(
        [PYTHON, "-c", script], env=os.environ | offline, capture_output=True, text=True
    )
    assert printed.returncode == 0, printed.stderr
    return json.loads(printed.stdout.splitlines()[-1])


def lines_of(result):
    return "\n".join(result["training"]["lines"])


@pytest.mark.parametrize(
    ("to", "parts", "slack"),
    [
        pytest.param("coco", ["exec(LINES)", TORCHVISION], 0.01, id="torchvision"),
        pytest.param("hf", ["exec(LINES)", DATASETS], 0.01, id="datasets"),
        pytest.param("rfdetr", [RFDETR], 0.01, id="rfdetr"),
        pytest.param("yolox", [YOLOX], 0.01, id="yolox"),
        pytest.param("yolox", [WITHOUT_OPERATORS, MMDETECTION_COCO, MMDETECTION], 0.01, id="mmdet"),
        # It cuts off fractions, and counts pixels from 1.
        pytest.param("voc", [WITHOUT_OPERATORS, "exec(LINES)", MMDETECTION], 2, id="mmdet-voc"),
    ],
)
def test_the_loader_finds_every_label(sample, to, parts, slack):
    command = f"augment {sample}/voc --mosaic --flip --imgsz 320"
    run(f"{command} -o reference")
    lines = lines_of(run(f"{command} --to {to} -o out"))
    images = files.image_files("reference")
    expected = [
        [row[0], *files.corners(row, files.pixels(images[key]).shape[1::-1])]
        for key, rows in files.rows("reference").items()
        for row in rows
        if key.startswith("train/")
    ]
    classes = files.class_names("reference")
    words = shlex.split(lines)
    found = np.array(found_by(*parts, LINES=lines, WORDS=words, CLASSES=classes))
    assert len(found) == len(expected)
    for label, *box in expected:
        assert np.abs(found[found[:, 0] == label, 1:] - box).max(axis=1).min() <= slack


@pytest.mark.parametrize(("task", "column"), [("segment", "segmentation"), ("pose", "keypoints")])
def test_datasets_loads_shapes_and_a_split_that_alone_has_scores(task, column):
    painted.build(Path("in"), task)
    shapes = {"segmentation": [[10, 20, 40, 20, 40, 60]], "keypoints": [20, 30, 2] * 3}
    face = {1: {"name": "face", "keypoints": painted.DOTS}}
    files.coco("other/val/a.json", {"train_like.jpg": [{"score": 0.5, **shapes}]}, face)
    result = run(f"convert in other --to hf -o out --task {task}")
    script = f"found = [each for row in dataset['train'] for each in row['objects']['{column}']]"
    found = found_by(lines_of(result), "assert len(dataset['validation']) == 1", script)
    assert len(found) == result["objects"]["written"] - 1
    assert all(found)


@pytest.mark.parametrize("task", ["detect", "obb"])
def test_datasets_loads_a_split_without_objects(task):
    files.voc("in", {"train/a.jpg": [("cat", (10, 20, 40, 60))], "val/b.jpg": []})
    result = run(f"convert in --to hf -o out --task {task}")
    script = """
rows = [*dataset["train"], *load_dataset("out", "backgrounds")["validation"]]
found = [row["objects"]["bbox"] for row in rows]
"""
    assert found_by(lines_of(result), script) == [[[10, 20, 30, 40]], []]


def test_torchvision_loads_crops(sample):
    result = run(f"convert {sample}/voc --to crops -o out")
    found = found_by(lines_of(result), "found = [dataset.classes[label] for _, label in dataset]")
    assert all(found.count(each["name"]) == each["train"] for each in result["classes"])
