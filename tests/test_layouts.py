"""Datasets are found however their folders are arranged."""

import json
import shutil
from pathlib import Path

import files
import pytest
from running import codes, fails, finding, run

CAT = ("cat", (10, 20, 40, 60))
XML, ROW = files.voc_xml("", [CAT]), "0 .25 .5 .3 .5\n"
NAMES = "names: [cat]\n"
BOTH = ["train/a", "val/b"]


def coco(*names):
    return json.dumps(files.coco_json({name: [{}] for name in names}, {1: "cat"}))


# None stands for an image.
YOLO = {
    "images/train/a.jpg": None, "labels/train/a.txt": ROW,
    "images/val/b.jpg": None, "labels/val/b.txt": ROW,
}  # fmt: skip
LAYOUTS = {
    "devkit": {
        "VOC2007/Annotations/a.xml": XML, "VOC2007/JPEGImages/a.jpg": None,
        "VOC2007/SegmentationClass/a.png": None,
        "VOC2007/ImageSets/Main/train.txt": "a\n", "VOC2007/ImageSets/Main/trainval.txt": "a\n",
        "VOC2007/ImageSets/Main/cat_val.txt": "a -1\n",
        "VOC2012/Annotations/b.xml": XML, "VOC2012/JPEGImages/b.jpg": None,
        "VOC2012/ImageSets/Main/val.txt": "# held out\nb\n",
    },
    "beside": {"train/a.PNG": None, "train/a.xml": XML, "Valid/b.jpeg": None, "Valid/b.XML": XML},
    "other names": {
        "ann/train/a.xml": XML, "photos/train/a.jpg": None,
        "ann/val/b.xml": XML, "photos/val/b.jpg": None,
    },
    "split folders": {
        "train/xmls/a.xml": XML, "train/imgs/a.jpg": None,
        "validation/xmls/b.xml": XML, "validation/imgs/b.jpg": None,
    },
    "coco": {
        "annotations/instances_train2017.json": coco("a.jpg"), "train2017/a.jpg": None,
        "annotations/instances_val2017.json": coco("b.jpg"), "val2017/b.jpg": None,
        "annotations/captions_val2017.json": '{"images": [], "annotations": []}',
    },
    "roboflow coco": {
        "train/_annotations.coco.json": coco("a.jpg"), "train/a.jpg": None,
        "valid/_annotations.coco.json": coco("b.jpg"), "valid/b.jpg": None,
    },
    "cvat coco": {
        "annotations/instances_Train.json": coco("a.jpg"), "images/Train/a.jpg": None,
        "annotations/instances_Validation.json": coco("b.jpg"), "images/Validation/b.jpg": None,
    },
    "yaml": YOLO | {"data.yaml": "train: images/train\nval: images/val\nnames: {0: cat}"},
    "yaml dot": YOLO | {"d.yml": "path: .\ntrain: images/train\nvalidation: images/val\n" + NAMES},
    "yaml moved": YOLO | {
        "data.yaml": "path: C:\\sets\\x\ntrain: /old/x/images/train\nval: images\\val\n" + NAMES
    },
    "yaml lists": YOLO | {
        "data.yaml": "train: [images/train]\nval: val.txt\n" + NAMES,
        "val.txt": "./images/val/b.jpg\n",
    },
    "roboflow yolo": {
        "train/images/a.jpg": None, "train/labels/a.txt": ROW,
        "valid/images/b.jpg": None, "valid/labels/b.txt": ROW,
        "data.yaml": "train: ../train/images\nval: ../valid/images\nnc: 1\n" + NAMES,
        "README.roboflow.txt": "Exported on some day\n",
    },
    "bare classes": YOLO | {"classes.txt": "cat\n"},
    "labelimg yolo": {
        "train/a.jpg": None, "train/a.txt": ROW, "train/classes.txt": "cat\n",
        "val/b.jpg": None, "val/b.txt": ROW, "val/classes.txt": "cat\n",
    },
    "darknet": {
        "obj.data": "classes = 1\ntrain = data/t.txt\nvalid = data/v.txt\nnames = data/obj.names\n",
        "obj.names": "cat\n", "t.txt": "data/obj/a.jpg\n", "v.txt": "data/obj/b.jpg\n",
        "obj/a.jpg": None, "obj/a.txt": ROW, "obj/b.jpg": None, "obj/b.txt": ROW,
    },
}  # fmt: skip


def build(layout):
    for name, content in layout.items():
        files.image(f"in/{name}") if content is None else files.write(f"in/{name}", content)


@pytest.mark.parametrize(
    ("layout", "part", "found"),
    [
        *((layout, "", BOTH) for layout in LAYOUTS),
        ("devkit", "VOC2012/Annotations", ["val/b"]),
        ("coco", "annotations/instances_val2017.json", ["val/b"]),
        ("coco", "annotations", BOTH),
        ("yaml", "data.yaml", BOTH),
        ("yaml", "labels", BOTH),
        ("darknet", "obj.data", BOTH),
    ],
)
def test_found_without_options(layout, part, found):
    build(LAYOUTS[layout])
    run(f"convert auto2yolo in/{part} -o out --strict")
    assert files.labels("out") == {key: [CAT] for key in found}
    assert sorted(files.image_files("out")) == found


def test_failed_detection_says_what_was_looked_for():
    files.image("in/a.jpg")
    message = fails("stats in", 2)["error"]
    assert all(words in message for words in ("<annotation>", "data.yaml", "--from"))


def test_the_wrong_format_is_told_from_the_right_one():
    build(LAYOUTS["coco"])
    assert "looks like coco" in fails("convert voc2yolo in -o out", 2)["error"]


def test_a_missing_split_shows_the_paths_tried():
    build(YOLO | {"data.yaml": "train: images/train\nval: images/val\ntest: gone\n" + NAMES})
    assert "in/gone" in finding(run("stats in"), "missing-split")["message"]


def test_without_images_labels_alone_are_written():
    files.write("in/a.xml", XML)
    assert codes(run("convert voc2yolo in -o out")) == {"labels-only"}
    assert files.labels("out") == {"train/a": [CAT]}
    files.image("elsewhere/a.png")
    run("convert voc2yolo in -o whole --images-dir elsewhere")
    assert Path("whole/images/train/a.png").exists()


def test_a_label_whose_image_is_gone_takes_no_namesake():
    files.voc("in", {"clip1/1.jpg": [CAT], "clip2/1.jpg": [("dog", (1, 2, 3, 4))]})
    Path("in/clip2/1.jpg").unlink()
    assert run("convert voc2yolo in -o out")["objects"]["dropped"] == {"missing-image": 1}
    assert list(files.labels("out").values()) == [[CAT]]


def test_a_wrong_filename_gives_way_to_the_stem():
    files.voc("in", {"a.jpg": [], "b.jpg": []})
    files.write("in/a.xml", files.voc_xml("b.jpg", [CAT]))
    assert codes(run("convert voc2yolo in -o out")) == {"wrong-file-name"}
    assert files.labels("out") == {"train/a": [CAT], "train/b": []}


def test_two_images_for_one_label_are_reported():
    build({"a.xml": XML, "a.jpg": None, "a.png": None})
    assert "ambiguous-image" in codes(fails("convert voc2yolo in -o out"))


def test_an_image_in_two_splits_stays_held_out():
    files.voc("in", {"a.jpg": [CAT], "b.jpg": [CAT]})
    build({"ImageSets/Main/train.txt": "a\nb\n", "ImageSets/Main/test.txt": "b\n"})
    assert codes(run("convert voc2yolo in -o out")) == {"split-overlap"}
    assert list(files.labels("out")) == ["test/b", "train/a"]


def test_a_val_that_is_the_train_is_no_split():
    build(YOLO | {"data.yaml": "train: images\nval: images\n" + NAMES})
    result = run("convert yolo2yolo in -o out")
    assert result["images"]["splits"] == {"train": 2}
    assert "--split" in finding(result, "stand-in-split")["remedy"]


def test_an_output_inside_the_source_is_not_read_back(sample):
    shutil.copytree(sample / "voc", "in")
    for out in ("in/out", "in/out --overwrite", "in/other"):
        assert run(f"convert voc2voc in -o {out}")["images"]["written"] == 24
