"""What is written as CVAT reads back with nothing lost."""

from pathlib import Path

import files
import numpy as np
import pytest
from pycocotools import mask as rle
from running import run

import yoloprep


def through_cvat(options=""):
    run(f"convert auto2cvat in -o cvat {options}")
    return Path("cvat/annotations.xml").read_text(encoding="utf-8")


def test_classes_splits_backgrounds_scores_and_polygons():
    box = {"bbox": [10.125, 20, 30, 40], "score": 0.875, "category_id": 2}
    parts = {"bbox": [0, 0, 31, 30], "segmentation": [[0, 0, 9, 1, 5, 9], [20, 20, 30, 21, 25, 30]]}
    classes = {1: "z <&> \"'", 2: "a", 3: "unused"}
    files.coco("in/train/x.json", {"a&b.jpg": [box, parts], "empty.jpg": []}, classes)
    files.coco("in/val/x.json", {"c.jpg": [box]}, classes)
    through_cvat()
    run("convert coco2coco in -o direct")
    run("convert cvat2coco cvat -o back")
    assert files.contents("back/annotations") == files.contents("direct/annotations")


def test_flags():
    flags = "<difficult>1</difficult><truncated>1</truncated>"
    files.voc("in", {"a.jpg": [("cat", (1, 2, 30, 40), flags), ("cat", (5, 5, 9, 9))]})
    through_cvat()
    objects = yoloprep.read("cvat")[0].objects
    assert objects.difficult.tolist() == objects.truncated.tolist() == [True, False]


def test_a_crowd_stays_a_mask():
    mask = np.zeros((80, 100), np.uint8, order="F")
    mask[10:70, 10:50] = 1
    mask[30:50, 20:33] = 0
    mask[5:9, 80:99] = 1
    runs = {"size": [80, 100], "counts": rle.encode(mask)["counts"].decode()}
    crowd = {"bbox": [10, 5, 89, 65], "iscrowd": 1, "segmentation": runs}
    files.coco("in/x.json", {"a.jpg": [crowd]})
    assert through_cvat().count("<mask ") == 1
    run("convert cvat2coco cvat -o back")
    [back] = files.load_json("back/annotations/instances_train.json")["annotations"]
    assert (back["iscrowd"], back["segmentation"]) == (1, runs)


@pytest.mark.parametrize(
    ("row", "task", "sign"),
    [
        ("0 0.33 0.31 0.73 0.61 0.67 0.69 0.27 0.39", "obb", 'rotation="36.869898"'),
        ("0 0.1 0.1 0.9 0.1 0.7 0.5 0.2 0.5", "obb", "<polygon "),
        ("0 0.1 0.1 0.9 0.1 0.9 0.5 0.1 0.5", "segment", "<polygon "),
        ("1 0.5 0.5 0.4 0.4 0.4 0.4 2 0 0 0 0.9 0.6 1", "pose", '<skeleton label="dog keypoints"'),
    ],
)
def test_yolo_rows_and_description(row, task, sign):
    pose = {"kpt_shape": [3, 3], "flip_idx": [0, 2, 1]} if task == "pose" else {}
    files.yolo("in", {"train/a.jpg": row}, size=(100, 100), **pose)
    assert sign in through_cvat(f"--task {task}")
    run(f"convert yolo2yolo in -o direct --task {task}")
    run(f"convert cvat2yolo cvat -o back --task {task}")
    assert files.rows("back") == files.rows("direct")
    for key in ("names", "kpt_shape", "flip_idx"):
        assert files.description("back").get(key) == files.description("direct").get(key)


def test_the_names_and_bones_of_a_skeleton():
    fish = {"name": "fish", "keypoints": ["t<a>il", "fin", "head"], "skeleton": [[3, 1]]}
    annotation = {"bbox": [0, 0, 50, 50], "keypoints": [5, 5, 2, 0, 0, 0, 9, 9, 1]}
    files.coco("in/x.json", {"a.jpg": [annotation]}, {1: fish})
    through_cvat()
    assert yoloprep.read("cvat")[0].skeletons == yoloprep.read("in")[0].skeletons
