"""COCO files, as pycocotools takes them."""

import copy
import json

import files
import numpy as np
import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from running import codes, fails, finding, run

WRITTEN = "out/annotations/instances_train.json"
TRIANGLE = [[10, 20, 40, 20, 10, 60]]
TWO_COLUMNS = {"size": [80, 100], "counts": [800, 160, 7040]}
CAT_CATEGORY = {"name": "cat", "keypoints": ["nose", "tail"]}


def mixed_source(*, outlined=False):
    objects = [
        {"segmentation": TRIANGLE, "keypoints": [15, 25, 2, 20, 30, 2]},
        {"bbox": [50, 10, 20, 30]},
        {"bbox": [60, 50, 20, 20], "category_id": 2},
        {"bbox": [10, 0, 2, 80], "segmentation": TWO_COLUMNS, "iscrowd": 1},
    ]
    if outlined:
        objects[1]["segmentation"] = [[50, 10, 70, 10, 50, 40]]
        objects[2]["segmentation"] = [[60, 50, 80, 50, 60, 70]]
    files.coco("in/a.json", {"7.jpg": objects, "b.jpg": objects[:1]}, {1: CAT_CATEGORY, 2: "ball"})


def self_score(coco, kind):
    """The average precision of the labels, taken as predictions."""
    fields = ("image_id", "category_id", {"segm": "segmentation"}.get(kind, kind))
    predictions = [
        {"score": 1, **{field: copy.deepcopy(each[field]) for field in fields}}
        | ({"segmentation": coco.annToRLE(each)} if kind == "segm" else {})
        for each in coco.anns.values()
        if not each["iscrowd"] and (kind != "keypoints" or each["num_keypoints"])
    ]
    evaluation = COCOeval(coco, coco.loadRes(predictions), kind)
    evaluation.params.kpt_oks_sigmas = np.full(2, 0.05)
    evaluation.evaluate()
    evaluation.accumulate()
    precision = evaluation.eval["precision"][..., -1]  # with the most detections allowed
    assert {each["image_id"] for each in evaluation.evalImgs if each} == set(coco.imgs)
    return precision[precision >= 0].mean()


@pytest.mark.parametrize("command", ["convert coco2coco", "augment --to coco --degrees 10"])
@pytest.mark.parametrize(
    "options",
    ["", "--image-ids stem", *(f"--task {task}" for task in ("detect", "segment", "pose", "obb"))],
)
def test_pycocotools_scores_what_we_write(command, options):
    mixed_source(outlined="segment" in options)
    run(f"{command} in -o out {options}")
    coco = COCO(WRITTEN)
    assert all(coco.annToMask(each).any() for each in coco.anns.values())
    posed = "keypoints" in coco.cats[1]
    assert posed == ("--task" not in options or "pose" in options)
    for kind in ["bbox", "segm", *["keypoints"] * posed]:
        assert self_score(COCO(WRITTEN), kind) == pytest.approx(1)


def test_a_crowds_mask_survives_the_segment_task():
    mixed_source(outlined=True)
    source = files.load_json("in/a.json")
    source["annotations"][3]["bbox"] = [10, 0, 4, 80]
    files.write("in/a.json", json.dumps(source))
    run("convert coco2coco in -o out --task segment")
    coco = COCO(WRITTEN)
    assert coco.annToMask(coco.anns[4]).sum() == 160


def test_a_bare_box_reads_back_as_a_bare_box():
    square = {"segmentation": [[10, 20, 40, 20, 40, 60, 10, 60]]}
    files.coco("in/a.json", {"a.jpg": [square, {"bbox": [50.1234567, 10, 20.7654321, 30]}]})
    run("convert coco2coco in -o out")
    result = fails("convert coco2yolo out -o segments --task segment")
    [bare] = [each for each in result["findings"] if each["code"] == "no-polygon"]
    assert "50.12" in bare["message"]

    edited = files.load_json(WRITTEN)
    edited["annotations"][1]["segmentation"] = [[51, 10, 70, 10, 70, 40, 60, 30]]
    files.write(WRITTEN, json.dumps(edited))
    assert "no-polygon" not in codes(run("convert coco2yolo out -o drawn --task segment"))


def test_extra_keypoints_are_named():
    person = {"keypoints": [15, 25, 2, 20, 30, 2], "foot_kpts": [12, 50, 2], "face_kpts": [0, 0, 0]}
    files.coco("in/a.json", {"a.jpg": [person]}, {1: CAT_CATEGORY})
    result = run("convert coco2yolo in -o out --task pose")
    assert "foot_kpts, face_kpts" in finding(result, "extra-keypoints")["message"]
    assert codes(run("convert coco2yolo in -o boxes")) == {"unused-keypoints"}
