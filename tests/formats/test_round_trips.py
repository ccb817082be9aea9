"""Tables and Label Studio's tasks read back as they were written."""

import csv

import files
import numpy as np
import painted
import pytest
from running import run

NAMES = ["zebra", "=1+1", "'-x", 'a, "b"; <c>', "007", "background", "狗"]


def build(**fields):
    objects = [
        {"category_id": id, "bbox": [id + 0.25, 20, 30.33, 40], **fields} for id in range(1, 6)
    ]
    objects[0]["iscrowd"] = 1
    names = dict(enumerate(NAMES, 1))
    files.coco("in/train/train.json", {"a b%20#.jpg": objects, "empty.jpg": []}, names)
    files.coco("in/val/val.json", {"c.jpg": objects[1:2]}, names)


@pytest.mark.parametrize("fields", [{}, {"score": 0.123456789}])
@pytest.mark.parametrize("target", ["csv", "labelstudio"])
def test_classes_splits_backgrounds_scores_and_crowds(target, fields):
    build(**fields)
    run("convert coco2coco in -o direct")
    run(f"convert coco2{target} in -o between")
    run("convert auto2coco between -o back --strict")
    assert files.contents("back/annotations") == files.contents("direct/annotations")


@pytest.mark.parametrize("target", ["csv", "labelstudio"])
def test_flags(target):
    flags = ["<difficult>1</difficult>", "<truncated>1</truncated>", ""]
    files.voc("in", {"a.jpg": [("cat", (n, 20, 40, 60), flag) for n, flag in enumerate(flags)]})
    run("convert voc2voc in -o direct")
    run(f"convert voc2{target} in -o between")
    run("convert auto2voc between -o back")
    assert files.contents("back/Annotations") == files.contents("direct/Annotations")


@pytest.mark.parametrize("task", ["segment", "pose", "obb"])
def test_label_studio_keeps_shapes(tmp_path, task):
    painted.build(tmp_path / "in", "segment" if task == "obb" else task)
    run(f"convert coco2yolo in -o direct --task {task}")
    run("convert yolo2labelstudio direct -o between --task " + task)
    run(f"convert auto2yolo between -o back --task {task}")
    direct, back = files.rows("direct"), files.rows("back")
    assert direct.keys() == back.keys()
    for name, rows in direct.items():
        for row, other in zip(rows, back[name], strict=True):
            if task == "obb":  # the corners may run the other way round
                row, other = sorted(row), sorted(other)
            np.testing.assert_allclose(other, row, atol=1e-4)


def test_no_cell_starts_like_a_formula():
    build()
    run("convert coco2csv in -o out")
    with open("out/train.csv", encoding="utf-8", newline="") as file:
        names = [row["class"] for row in csv.DictReader(file)]
    assert names == ["zebra", "'=1+1", "''-x", 'a, "b"; <c>', "007", ""]
