"""Outputs as pycocotools and the three Darknets take them."""

import copy
import json
import re
from pathlib import Path

import files
import numpy as np
import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from running import codes, fails, finding, run

from yoloprep import cli

WRITTEN = "out/annotations/instances_train.json"
TRIANGLE = [[10, 20, 40, 20, 10, 60]]
TWO_COLUMNS = {"size": [80, 100], "counts": [800, 160, 7040]}
CAT = {"name": "cat", "keypoints": ["nose", "tail"]}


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
    files.coco("in/a.json", {"7.jpg": objects, "b.jpg": objects[:1]}, {1: CAT, 2: "ball"})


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
    files.coco("in/a.json", {"a.jpg": [person]}, {1: CAT})
    result = run("convert coco2yolo in -o out --task pose")
    assert "foot_kpts, face_kpts" in finding(result, "extra-keypoints")["message"]
    assert not codes(run("convert coco2yolo in -o boxes"))


def test_keypoint_names_are_written_by_class():
    wheel = {"name": "wheel", "keypoints": ["hub", "tip"], "skeleton": [[1, 2]]}
    points = {"keypoints": [15, 25, 2, 20, 30, 2]}
    files.coco("in/a.json", {"a.jpg": [points, points | {"category_id": 2}]}, {1: CAT, 2: wheel})
    run("convert coco2yolo in -o out --task pose")
    assert files.description("out")["kpt_names"] == {0: ["nose", "tail"], 1: ["hub", "tip"]}
    assert files.description("out")["kpt_bones"] == {0: [], 1: [[0, 1]]}
    run("convert yolo2yolo out -o again")
    assert files.description("again") == files.description("out")


@pytest.mark.parametrize("images", ["copy", "none"])
def test_every_darknet_finds_its_labels(images):
    row = "0 0.500000 0.500000 0.200000 0.400000\n"
    files.yolo("in", {"train/a.jpg": row, "train/b.png": "", "val/c.jpg": row})
    run(f"convert yolo2darknet in -o out --images {images}")
    listed = Path("out/train.txt").read_text().split() + Path("out/val.txt").read_text().split()
    for image, expected in zip(listed, [row, "", row], strict=True):
        beside = Path("out", image).with_suffix(".txt")
        original = Path("out", image.replace("images", "labels", 1)).with_suffix(".txt")
        assert beside.read_text() == original.read_text() == expected
    result = run(f"convert darknet2yolo out -o back {'--images-dir in' * (images == 'none')}")
    assert result["objects"]["in_source"] == 2
    assert files.rows("back") == files.rows("in")
    assert not codes(result)


def test_a_correction_to_one_copy_of_a_darknet_label_is_not_passed_over():
    files.yolo("in", {"train/a.jpg": "0 0.5 0.5 0.2 0.4"})
    run("convert yolo2darknet in -o out")
    files.write("out/images/train/a.txt", "1 0.5 0.5 0.2 0.4")
    result = fails("convert darknet2yolo out -o back")
    assert "images/train/a.txt" in finding(result, "ambiguous-labels")["message"]
    run("convert darknet2yolo out/images -o back")
    assert files.rows("back") == {"train/a": [[1, 0.5, 0.5, 0.2, 0.4]]}


@pytest.mark.parametrize(
    ("splits", "serving"),
    [
        (["train"], {"train": "train"}),
        (["train", "test"], {"train": "train", "val": "test", "test": "test"}),
        (["val"], {"val": "val"}),
        (["test"], {"val": "test", "test": "test"}),
    ],
)
def test_no_image_serves_for_both_training_and_validation(splits, serving):
    files.voc("in", {f"{split}/{split}.jpg": [("cat", (10, 20, 40, 60))] for split in splits})
    run("convert voc2yolo in -o yolo")
    described = files.description("yolo")
    # Ultralytics wants the key `train` even where it only validates.
    expected = {"train": None} | {key: f"images/{split}" for key, split in serving.items()}
    assert {key: described[key] for key in described.keys() & {"train", "val", "test"}} == expected

    run("convert voc2darknet in -o darknet")
    rows = Path("darknet/obj.data").read_text().replace("valid =", "val =").splitlines()
    lists = [row for row in rows if row.endswith(".txt")]
    assert lists == [f"{key} = {split}.txt" for key, split in serving.items()]

    for out in ("yolo", "darknet"):
        result = run(f"convert {out}2coco {out} -o {out}-back")
        assert result["images"]["splits"] == dict.fromkeys(splits, 1)
        assert not codes(result)


@pytest.mark.parametrize(("to", "description"), [("yolo", "data.yaml"), ("darknet", "obj.data")])
def test_the_option_that_makes_a_val_split_is_named(to, description, capsys):
    files.voc("in", {f"{number}.jpg": [("cat", (10, 20, 40, 60))] for number in range(5)})
    command = f"convert voc2{to} in -o out --jobs 1"
    for options in ("", "--resume", "--overwrite --split 80/20"):
        assert cli.run(f"{command} {options}".split()) == 0
        last_line = capsys.readouterr().out.splitlines()[-1]
        comments = re.findall("^#.*", Path("out", description).read_text(), re.MULTILINE)
        lacks_val = "--split" not in options
        assert ("--split 80/20" in last_line) == lacks_val
        assert ("--split 80/20" in "".join(comments)) == lacks_val
