"""The layouts for RF-DETR, YOLOX and Hugging Face read back whole, and keep splits and ids."""

import json
import shutil
from pathlib import Path

import files
import numpy as np
import painted
import pytest
import yaml
from pycocotools.coco import COCO
from running import codes, fails, finding, run

import yoloprep

TARGETS = ["rfdetr", "yolox", "hf"]
BOX = (10, 20, 40, 60)


@pytest.mark.parametrize("to", TARGETS)
@pytest.mark.parametrize("task", ["detect", "segment", "pose", "obb"])
def test_reads_back_as_it_was(to, task):
    painted.build(Path("in"), "detect" if task == "obb" else task)
    run(f"convert in --to yolo -o direct --task {task} --split 50/25/25")
    run(f"convert direct --to {to} -o middle")
    assert not codes(run(f"convert middle --to yolo -o back --task {task}"))
    assert files.description("back") == files.description("direct")
    direct, back = files.rows("direct"), files.rows("back")
    assert direct.keys() == back.keys()
    for key, rows in direct.items():
        np.testing.assert_allclose(np.hstack(back[key]), np.hstack(rows), atol=2e-6)


@pytest.mark.parametrize("to", TARGETS)
@pytest.mark.parametrize("again", ["-o old --overwrite --split 50/50", "-o new --like old"])
def test_a_rebuild_keeps_splits_and_class_ids(to, again):
    files.voc("in", {f"{n}.jpg": [("no" if n % 2 else "1: é", BOX)] for n in range(12)})
    run(f"convert in --to {to} -o old --split 50/50")
    run("convert old --to yolo -o before")
    files.voc("in", {f"new{n}.jpg": [("0 ant", BOX)] for n in range(9)})
    assert "kept-splits" in codes(run(f"convert in --to {to} {again}"))
    run(f"convert {again.split()[1]} --to yolo -o after")
    assert files.rows("before").items() < files.rows("after").items()
    assert files.class_names("after") == ["1: é", "no", "0 ant"]


@pytest.mark.parametrize(
    ("to", "labels", "images"),
    [
        ("rfdetr", "valid/_annotations.coco.json", "valid"),
        ("yolox", "annotations/instances_val2017.json", "val2017"),
    ],
)
@pytest.mark.parametrize("command", ["convert", "augment --flip", "tile --size 256"])
def test_files_lie_where_the_trainer_looks(sample, command, to, labels, images):
    result = run(f"{command} {sample}/voc --to {to} -o out")
    names = {image["file_name"] for image in COCO(f"out/{labels}").imgs.values()}
    assert names == {path.name for path in Path("out", images).glob("*.jpg")}
    assert len(names) == result["images"]["splits"]["val"]


@pytest.mark.parametrize("to", ["rfdetr", "yolox"])
def test_ids_that_the_trainer_would_misread_are_refused(to):
    files.coco("in/a.json", {"a.jpg": [{}]}, {1: "cat", 2: "dog"})
    command = f"convert in --to {to} -o out"
    assert "order" in fails(f"{command} --classes dog,cat --category-ids source", 2)["error"]
    assert "numbers as image ids" in fails(f"{command} --image-ids stem", 2)["error"]


@pytest.mark.parametrize("to", ["rfdetr", "yolox"])
def test_a_missing_val_split_is_a_warning(to):
    files.voc("in", {"train/a.jpg": [("cat", BOX)], "test/b.jpg": [("cat", BOX)]})
    result = run(f"convert in --to {to} -o out")
    assert finding(result, "no-val-split")["severity"] == "warning"
    assert not list(Path("out").rglob("*val*"))


def hf_source(*objects):
    lines = []
    for number, each in enumerate(objects):
        files.image(f"in/train/{number}.jpg")
        lines.append(json.dumps({"file_name": f"{number}.jpg", "objects": each}))
    files.write("in/train/metadata.jsonl", "\n".join(lines))


def test_a_folder_as_the_manual_of_datasets_shows_it():
    hf_source({"bbox": [[10, 20, 30, 40]], "categories": [1]}, {"bbox": [], "categories": []})
    assert "no-class-names" in codes(run("convert in --to yolo -o numbers"))
    assert files.class_names("numbers") == ["0", "1"]
    run("convert in --to yolo -o out --names cat,dog")
    assert files.labels("out") == {"train/0": [("dog", BOX)], "train/1": []}


@pytest.mark.parametrize(("old", "new"), [("\n", "\r"), ("\n", "\r\n"), ('"0.jpg"', '" 0.jpg "')])
def test_other_line_ends_and_stray_spaces(old, new):
    hf_source(*[{"bbox": [[10, 20, 30, 40]], "category": ["cat"]}] * 2)
    metadata = Path("in/train/metadata.jsonl")
    metadata.write_text(metadata.read_text().replace(old, new), newline="")
    run("convert in --to yolo -o out")
    assert files.labels("out") == {"train/0": [("cat", BOX)], "train/1": [("cat", BOX)]}


@pytest.mark.parametrize("categories", [[], [0, 0], [2], [-1], [None]])
def test_a_faulty_row_makes_no_background(categories):
    box = [[10, 20, 30, 40]]
    hf_source({"bbox": box, "category": [0]}, {"bbox": box, "category": categories})
    fails("convert in --to yolo -o out --names cat,dog")
    run("convert in --to yolo -o out --names cat,dog --skip-bad")
    assert files.labels("out") == {"train/0": [("cat", BOX)]}


def test_hf_keeps_scores_wherever_it_is_moved():
    files.coco("in/train/a.json", {"a.jpg": [{"score": 0.25}, {"bbox": [1, 2, 3, 4]}]})
    files.coco("in/val/b.json", {"b.jpg": [{}]})
    run("convert in --to hf -o hf")
    shutil.move("hf", "moved")
    assert run("convert moved --to coco -o back")["images"]["splits"] == {"train": 1, "val": 1}
    annotations = files.load_json("back/annotations/instances_train.json")["annotations"]
    assert [each.get("score") for each in annotations] == [0.25, None]


def test_a_split_that_datasets_could_not_load_is_named():
    files.voc("in", {"train/a.jpg": [("cat", BOX)], "val/b.jpg": [("dog", BOX)]})
    result = run("convert in --to hf -o out --keep cat")
    assert "val has no object" in finding(result, "unloadable-split")["message"]
    configs = next(yaml.safe_load_all(Path("out/README.md").read_text()))["configs"]
    splits = {
        config["config_name"]: [each["split"] for each in config["data_files"]]
        for config in configs
    }
    assert splits == {"default": ["train"], "backgrounds": ["validation"]}
    assert run("convert out --to yolo -o back")["images"]["splits"] == {"train": 1, "val": 1}


FLAGGED = """filename,class,xmin,ymin,xmax,ymax,difficult,truncated,crowd
a.jpg,cat,10,20,40,60,0,0,0
a.jpg,cat,11,20,40,60,1,0,0
a.jpg,cat,12,20,40,60,0,1,0
a.jpg,cat,13,20,40,60,0,0,1
"""


def flags_in(source):
    objects = yoloprep.read(source)[0].objects
    return np.column_stack([objects.difficult, objects.truncated, objects.crowd]).tolist()


@pytest.mark.parametrize("to", [*TARGETS, "coco"])
def test_flags_read_back(to):
    files.image("in/a.jpg")
    files.write("in/labels.csv", FLAGGED)
    run(f"convert in --to {to} -o out --crowd keep")
    assert flags_in("out") == [[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1]]
    result = run("convert out --to coco -o easy --difficult drop")
    assert result["objects"]["dropped"] == {"difficult": 1}


def test_hf_counts_the_crowds_that_it_leaves_out():
    files.coco("in/a.json", {"a.jpg": [{}, {"iscrowd": 1, "bbox": [1, 2, 3, 4]}]})
    assert run("convert in --to hf -o out")["objects"]["dropped"] == {"crowd": 1}


@pytest.mark.parametrize("bbox", [[1, 2, 3, 4], ["1", "2", "3", "4"]])
def test_flags_as_other_tools_write_them_in_coco(bbox):
    stated = [{"difficult": "1", "truncated": "false"}, {"truncated": 0.5}, {"occluded": True}]
    annotations = [
        {"bbox": [number, *bbox[1:]], "attributes": each} for number, each in enumerate(stated)
    ]
    files.coco("in/a.json", {"a.jpg": annotations})
    assert flags_in("in") == [[1, 0, 0], [0, 1, 0], [0, 0, 0]]
