"""The differences between two datasets."""

import json
import shutil
from pathlib import Path

import files
import numpy as np
import pytest
from diffs import BOX, FAR, compare_voc, counts, relabel
from manual import follow
from pycocotools import mask as rle
from running import fails, process, run

TRIANGLE = [10, 20, 40, 20, 25, 60]


def compare_coco(before, after, old_categories=None, new_categories=None):
    files.coco("old/a.json", {"a.jpg": before}, old_categories)
    shutil.copytree("old", "new")
    document = files.coco_json({"a.jpg": after}, new_categories or old_categories or {1: "cat"})
    files.write("new/a.json", json.dumps(document))
    return run("diff old new")


@pytest.mark.parametrize("to", ["yolo", "coco", "darknet"])
@pytest.mark.parametrize("name", ["voc-bccd", "voc-100", "voc-labelimg", "voc-cvat"])
def test_a_real_set_equals_its_conversion(real, name, to):
    written = run(f"convert voc2{to} {real / name} -o out")["objects"]["written"]
    result = run(f"diff {real / name} out --strict")
    assert counts(result) == {}
    assert result["old"]["objects"] == result["new"]["objects"] == written


@pytest.mark.parametrize("export", ["coco", "cvat", "labelme"])
def test_a_real_set_has_the_objects_of_another_tools_export(real, export):
    result = run(f"diff {real}/voc-100 {real}/voc-100-exports/{export}")
    assert counts(result).keys() <= {"classes renumbered"}


@pytest.mark.parametrize(
    ("name", "task", "to", "expected"),
    [
        ("coco-100", "segment", "yolo", {"objects removed": 10}),  # its crowd regions
        ("yolo-tasks/coco8-seg", "segment", "coco", {}),
        ("yolo-tasks/coco8-pose", "pose", "coco", {}),
        ("dota", "obb", "yolo", {}),
    ],
)
def test_real_shapes_equal_their_conversion(real, name, task, to, expected):
    run(f"convert auto2{to} {real / name} -o out --task {task}")
    result = run(f"diff {real / name} out")
    assert counts(result) == expected
    assert not {"outlines", "keypoints"} & set(result["not_compared"])


def test_rounding_to_whole_pixels_is_no_change():
    rng = np.random.default_rng(0)
    xywh = np.hstack([rng.uniform(0, 60, (200, 2)), rng.uniform(1.5, 19, (200, 2))])
    files.coco("old/a.json", {f"{n}.jpg": [{"bbox": box}] for n, box in enumerate(xywh.tolist())})
    run("convert coco2voc old -o new")
    assert run("diff old new --strict")["same"]
    assert run("diff new old --strict")["same"]


def test_each_change_to_images():
    names = ["gone", "kept", "moved", "old_name", "painted"]
    files.voc("old", {f"train/{name}.jpg": [("cat", BOX)] for name in names})
    shutil.copytree("old", "new")
    files.voc("new", {"val/fresh.jpg": [("cat", BOX), ("cat", FAR)]})
    for suffix in (".jpg", ".xml"):
        Path(f"new/train/gone{suffix}").unlink()
        Path(f"new/train/moved{suffix}").rename(f"new/val/moved{suffix}")
        Path(f"new/train/old_name{suffix}").rename(f"new/train/new_name{suffix}")
    files.write("new/train/new_name.xml", files.voc_xml("new_name.jpg", [("cat", BOX)]))
    files.image("new/train/painted.jpg")

    result = run("diff old new")

    assert {
        kind: [(entry.get("old", {}).get("image"), entry["image"]) for entry in entries]
        for kind, entries in result["images"].items()
    } == {
        "added": [(None, "val/fresh.jpg")],
        "removed": [(None, "train/gone.jpg")],
        "changed": [("train/painted.jpg", "train/painted.jpg")],
        "renamed": [("train/old_name.jpg", "train/new_name.jpg")],
        "moved": [("train/moved.jpg", "val/moved.jpg")],
    }
    assert [len(entries) for entries in result["objects"].values()] == [2, 1, 0, 0, 0]
    assert "val/moved.jpg: moved from train to val" in process("diff old new").stdout


def test_objects_follow_a_resized_image():
    files.voc("old", {"a.jpg": [("cat", BOX)]})
    files.voc("new", {"a.jpg": [("cat", (20, 40, 80, 120))]}, (200, 160))
    assert counts(run("diff old new")) == {"images changed": 1}
    relabel([("cat", (24, 40, 80, 120))], size=(200, 160))
    assert counts(run("diff old new")) == {"images changed": 1, "objects moved": 1}


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ([("cat", BOX), ("dog", FAR)], [("dog", FAR), ("cat", BOX)], ""),
        ([("cat", BOX), ("dog", BOX)], [("dog", BOX), ("cat", BOX)], ""),
        ([("cat", BOX)], [("cat", (10, 20, 41, 60))], "moved"),
        ([("cat", (5, 5, 6, 6))], [("cat", (6, 6, 7, 7))], "moved"),
        ([("cat", BOX)], [("dog", BOX)], "relabelled"),
        ([("cat", BOX)], [("dog", (12, 20, 42, 60))], "moved relabelled"),
        ([("cat", BOX)], [("cat", FAR)], "added removed"),
        ([("cat", BOX)], [("cat", (11, 20, 41, 60)), ("cat", BOX)], "added"),
        ([("cat", BOX)], [], "removed"),
        (
            [("cat", BOX), ("dog", FAR, "<difficult>1</difficult>")],
            [("cat", BOX, "<difficult>1</difficult>"), ("dog", FAR, "<difficult>1</difficult>")],
            "flagged",
        ),
    ],
)
def test_each_change_to_an_object(before, after, expected):
    assert counts(compare_voc(before, after)) == {f"objects {kind}": 1 for kind in expected.split()}


def test_an_entry_holds_both_states():
    assert compare_voc([("cat", BOX)], [("dog", BOX)])["objects"]["relabelled"] == [
        {
            "image": "a.jpg",
            "class": "dog",
            "box": list(BOX),
            "old": {"image": "a.jpg", "class": "cat", "box": list(BOX)},
        }
    ]


def test_class_ids_that_differ_relabel_nothing():
    files.yolo("old", {"train/a.jpg": "0 .5 .5 .2 .2"}, ["cat", "dog", "bird"])
    shutil.copytree("old", "new")
    files.write("new/data.yaml", "train: images/train\nnames: [ant, dog, cat]")
    assert counts(run("diff old new"))["objects relabelled"] == 1
    files.write("new/labels/train/a.txt", "2 .5 .5 .2 .2")
    result = run("diff old new")
    assert not any(result["objects"].values())
    assert result["classes"] == {
        "added": [{"class": "ant", "id": 0}],
        "removed": [{"class": "bird", "id": 2}],
        "renumbered": [{"class": "cat", "id": 2, "old": {"class": "cat", "id": 0}}],
    }


def test_coco_category_ids_are_compared_as_stated():
    result = compare_coco([{}], [{"category_id": 7}], {1: "cat"}, {7: "cat"})
    assert counts(result) == {"classes renumbered": 1}


def mask(hole):
    pixels = np.zeros((80, 100), np.uint8, order="F")
    pixels[20:60, 10:40] = 1
    pixels[30 : 30 + hole, 20 : 20 + hole] = 0
    return {"size": [80, 100], "counts": rle.encode(pixels)["counts"].decode()}


@pytest.mark.parametrize(
    ("before", "after", "moved"),
    [
        ([TRIANGLE], [[40, 20, 25, 60, 10, 20]], False),
        ([TRIANGLE], [[10, 20, 25, 20, 40, 20, 25, 60]], False),
        ([TRIANGLE], [[10, 20, 40, 20, 25.4, 60]], False),
        ([TRIANGLE], [[10, 20, 40, 20, 27, 60]], True),
        ([TRIANGLE], [[10, 20, 25, 21, 40, 20, 25, 60]], True),
        ([TRIANGLE], [], True),
        (mask(0), mask(0), False),
        (mask(0), mask(6), True),
    ],
)
def test_outlines_within_the_same_box(before, after, moved):
    result = compare_coco([{"segmentation": before}], [{"segmentation": after}])
    assert counts(result) == ({"objects moved": 1} if moved else {})


@pytest.mark.parametrize(
    ("tail", "moved"),
    [([30.4, 50, 2], False), ([31, 50, 2], True), ([30, 50, 1], True), ([0, 0, 0], True)],
)
def test_keypoints_within_the_same_box(tail, moved):
    categories = {1: {"name": "cat", "keypoints": ["nose", "tail"]}}
    before = [{"keypoints": [20, 30, 2, 30, 50, 2]}]
    result = compare_coco(before, [{"keypoints": [20, 30, 2, *tail]}], categories)
    assert counts(result) == ({"objects moved": 1} if moved else {})


def test_an_object_that_becomes_a_crowd():
    [entry] = compare_coco([{}], [{"iscrowd": 1}])["objects"]["flagged"]
    assert (entry["old"]["flags"], entry["flags"]) == ([], ["crowd"])
    assert "was unmarked, and is now marked crowd" in process("diff old new -o page.html").stdout


def test_what_only_one_format_holds_is_named(sample):
    result = run(f"diff {sample}/voc {sample}/coco --strict")
    assert "outlines" in result["not_compared"]


def test_strict_is_about_differences_alone():
    assert not compare_voc([("cat", (10, 20, 300, 60))], [])["same"]
    assert counts(fails("diff old new --strict")) == {"objects removed": 1}
    assert run("diff old old --strict")["findings"]


def test_bad_input_is_refused():
    compare_voc([("cat", BOX)], [("cat", BOX)])
    fails("diff old nowhere", 2)
    fails("diff old new -o page.txt", 2)
    files.write("mine.html", "mine")
    fails("diff old new -o mine.html", 2)
    assert Path("mine.html").read_text() == "mine"
    files.write("new/a.xml", "<annotation><b")
    assert "error" in fails("diff old new")
    assert counts(run("diff old new --skip-bad")) == {"images removed": 1, "objects removed": 1}


def test_the_manual(sample):
    shutil.copytree(sample, "sample_data")
    changes = follow("docs/diff.md")["changes"]
    assert [entry["image"] for entry in changes.images["removed"]] == ["images/train/scene_01.jpg"]
    assert [entry["image"] for entry in changes.objects["added"]] == ["images/val/scene_04.jpg"]
