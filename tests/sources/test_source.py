"""Datasets are found however their folders are arranged."""

import json
import shutil
from pathlib import Path

import files
import pytest
from running import codes, fails, finding, run

CAT = ("cat", (10, 20, 40, 60))
XML, ROW = files.voc_xml("", [CAT]), "0 .25 .5 .3 .5\n"
KITTI = "cat 0 0 -1 10 20 40 60 1 1 1 0 0 9 0"
LABELME = '{"shapes": [{"label": "cat", "points": [[10, 20], [40, 20], [40, 60]]}]}'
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
    "lists at the top": {
        "images/a.jpg": None, "annotations/a.xml": XML, "train.txt": "a\n",
        "images/b.jpg": None, "annotations/b.xml": XML,
        "val_list.txt": "./images/b.jpg ./annotations/b.xml\n",
    },
    "labelme lists": {
        "a.jpg": None, "a.json": LABELME, "train.txt": "a.json\n",
        "b.jpg": None, "b.json": LABELME, "valid.txt": "b.jpg\n",
    },
    "kitti lists": {
        "training/image_2/a.png": None, "training/label_2/a.txt": KITTI,
        "training/image_2/b.png": None, "training/label_2/b.txt": KITTI,
        "testing/image_2/a.png": None, "ImageSets/test.txt": "a\nb\nc\n",
        "ImageSets/train.txt": "a\n", "ImageSets/val.txt": "b\n",
    },
    "segmentation lists": {
        "a.jpg": None, "a.xml": XML, "ImageSets/Segmentation/train.txt": "a\n",
        "b.jpg": None, "b.xml": XML, "ImageSets/Segmentation/val.txt": "b\n",
    },
    "only a held-out list": {
        "a.jpg": None, "a.xml": XML, "b.jpg": None, "b.xml": XML, "val.txt": "b\n",
    },
    "a project for each split": {
        "train/a.jpg": None, "train/a.xml": XML, "train/ImageSets/Main/default.txt": "a\n",
        "val/b.jpg": None, "val/b.xml": XML, "val/ImageSets/Main/default.txt": "b\n",
    },
    "yolo stems": {
        "images/a.jpg": None, "labels/a.txt": ROW, "train.txt": "a\n", "classes.txt": "cat\n",
        "images/b.jpg": None, "labels/b.txt": ROW, "val.txt": "b\n",
    },
    "beside": {"train/a.PNG": None, "train/a.xml": XML, "Valid/b.jpeg": None, "Valid/b.XML": XML},
    "run together": {
        "TrainSet/a.jpg": None, "TrainSet/a.xml": XML, "valdata/b.jpg": None, "valdata/b.xml": XML,
    },
    "twins": {
        "Drone19-train/crash_test/a.jpg": None, "Drone19-train/crash_test/a.xml": XML,
        "Drone19-val/b.jpg": None, "Drone19-val/b.xml": XML,
    },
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


def test_the_wrong_format_is_told_from_the_right_one():
    build(LAYOUTS["coco"])
    assert "looks like coco" in fails("convert voc2yolo in -o out", 2)["error"]


@pytest.mark.parametrize("train", ["images/train", "../train/images"])
def test_a_missing_split_does_not_take_the_images_of_the_others(train):
    files.yolo("in", {"train/a.jpg": "0 .5 .5 .2 .2"})
    files.write("in/data.yaml", f"train: {train}\ntest: ../test/images\nnames: [cat]")
    result = run("convert yolo2yolo in -o out")
    assert result["images"]["splits"] == {"train": 1}
    assert "../test/images" in finding(result, "missing-split")["message"]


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


@pytest.mark.parametrize(
    ("labels", "images", "written"),
    [
        ({"instances_train.json": coco("0.jpg", "1.jpg")}, "train/0 test/0 test/1", ["train/0"]),
        ({"a.json": coco("clip1/0.jpg", "clip2/1.jpg")}, "clip2/0 clip2/1", ["train/1"]),
        ({"a.json": coco("01/0.jpg", "02/1.jpg")}, "02/0 02/1", ["train/1"]),
    ],
)
def test_a_listed_image_that_is_gone_takes_no_unlabelled_namesake(labels, images, written):
    build(labels | {f"{name}.jpg": None for name in images.split()})
    assert run("convert auto2yolo in -o out")["objects"]["dropped"] == {"missing-image": 1}
    assert list(files.labels("out")) == written


def test_a_list_may_draw_on_several_folders_of_unique_names():
    build({"train.json": coco("a.jpg", "b.jpg"), "train2014/a.jpg": None, "val2014/b.jpg": None})
    run("convert coco2yolo in -o out --strict")
    assert list(files.labels("out")) == ["train/a", "train/b"]


@pytest.mark.parametrize(
    "labels",
    [
        {"annotations/train.json": coco("a.jpg"), "masks/train/a.png": None},
        {"annotations/train.json": coco("a.jpg"), "segments/train/a.png": None},
        {"Annotations/a.xml": files.voc_xml("a.jpg", [CAT]), "Annotations/a.png": None},
        {"Annotations/a.xml": XML, "Annotations/a.png": None},
    ],
)
def test_a_mask_is_not_taken_for_its_photo(labels):
    build(labels | {"images/a.jpg": None})
    run("convert auto2yolo in -o out --strict")
    assert files.contents("out/images") == {"train/a.jpg": Path("in/images/a.jpg").read_bytes()}


@pytest.mark.parametrize(
    "labels", [{"pos/a.xml": XML}, {"pos/a.txt": ROW}, {"a.json": coco("a.jpg")}]
)
def test_images_that_no_label_leads_to_are_named(labels):
    build(labels | {"pos/a.jpg": None, "neg/b.jpg": None, "neg/c.jpg": None})
    found = finding(run("convert auto2yolo in -o out"), "unused-images")
    assert (Path(found["file"]).name, "2 images" in found["message"]) == ("neg", True)


@pytest.mark.parametrize(
    "labels",
    [
        {"a.xml": files.voc_xml("", [("cat", (0.1, 0.2, 0.4, 0.6))])},
        {"a.json": coco("a.jpg").replace("10, 20, 30, 40", "0.5, 0.8, 0.7, 0.3")},
    ],
)
def test_fractions_where_pixels_belong_are_refused(labels):
    build(labels | {"a.jpg": None})
    assert "fractions" in finding(fails("convert auto2yolo in -o out"), "bad-row")["message"]


def test_a_mask_does_not_stand_in_for_a_missing_photo():
    labels = {"Annotations/a.xml": XML, "Annotations/b.xml": XML}
    build(labels | {"images/a.jpg": None, "masks_png/b.png": None})
    assert run("convert voc2yolo in -o out")["objects"]["dropped"] == {"missing-image": 1}


def test_colliding_names_get_the_folder_that_tells_them_apart():
    files.voc("in", {f"{task}/default/f.jpg": [CAT] for task in ("one", "two")})
    run("convert voc2yolo in -o out")
    assert list(files.labels("out")) == ["train/one_f", "train/two_f"]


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


def test_a_home_made_kitti_test_list_counts():
    build(LAYOUTS["kitti lists"] | {"ImageSets/val.txt": "", "ImageSets/test.txt": "b\n"})
    run("convert kitti2yolo in -o out --strict")
    assert list(files.labels("out")) == ["test/b", "train/a"]


def test_a_merge_keeps_a_held_out_picture_out_of_train():
    files.yolo("one", {"train/a.jpg": ROW})
    files.yolo("two", {"val/b.jpg": ROW})
    shutil.copy("one/images/train/a.jpg", "two/images/val/b.jpg")
    assert "held-out-in-train" in codes(run("convert yolo2yolo one two -o out"))
