"""An image is a background only if its source, or the user's own filter, says so."""

import json
from pathlib import Path

import files
import numpy as np
import pytest
from running import codes, fails, finding, run

CAT = ("cat", (10, 20, 40, 60))
ROW = "0 .25 .5 .3 .5"
CONVERT = "convert auto2yolo in -o out"
CVAT_BOX = '<box label="cat" xtl="10" ytl="20" xbr="40" ybr="60"/>'
RECTANGLE = {"label": "cat", "shape_type": "rectangle", "points": [[10, 20], [40, 60]]}
POINT = {"label": "head", "shape_type": "point", "points": [[10, 20]]}


def labelme(stem, *shapes):
    files.image(f"in/{stem}.jpg")
    files.write(f"in/{stem}.json", json.dumps({"imagePath": f"{stem}.jpg", "shapes": shapes}))


def cvat(**shapes):
    body = ""
    for stem, inside in shapes.items():
        files.image(f"in/{stem}.jpg")
        body += f'<image name="{stem}.jpg" width="100" height="80">{inside}</image>'
    files.write("in/annotations.xml", f"<annotations>{body}</annotations>")


def kitti(stem, name):
    files.image(f"in/{stem}.jpg")
    files.write(f"in/{stem}.txt", f"{name} 0 0 0 10 20 40 60 0 0 0 0 0 0 0")


def createml(**objects):
    box = {"label": "cat", "coordinates": {"x": 25, "y": 40, "width": 30, "height": 40}}
    return json.dumps([{"image": f"{k}.jpg", "annotations": [box] * n} for k, n in objects.items()])


def labelled_a_and_unlabelled_b(reader):
    files.image("in/a.jpg")
    files.image("in/b.jpg")
    match reader:
        case "voc":
            files.voc("in", {"a.jpg": [CAT]})
        case "yolo":
            files.write("in/a.txt", ROW)
        case "labelme":
            labelme("a", RECTANGLE)
        case "kitti":
            kitti("a", "cat")
        case "cvat":
            cvat(a=CVAT_BOX)
        case "coco":
            files.coco("in/instances.json", {"a.jpg": [{}]})


def counts():
    return {key: len(rows) for key, rows in files.rows("out").items()}


@pytest.mark.parametrize("reader", ["voc", "yolo", "labelme", "kitti", "cvat", "coco"])
@pytest.mark.parametrize(
    ("name", "content", "kind"),
    [
        ("b.jpg.json", '{"objects": [{"classTitle": "cat"}]}', "Supervisely"),
        ("b.pts", "version: 1\n10 20\n40 60", "unknown format"),
        ("annotations/b.ann", "10 20 40 60", "unknown format"),
        ("_annotations.createml.json", createml(a=1, b=1), "CreateML"),
        ("boxes.csv", "filename,xmin,ymin,xmax,ymax\nb.jpg,10,20,40,60", "CSV"),
        ("boxes.csv", 'image_id,bbox\nb,"[10, 20, 30, 40]"', "CSV"),
        ("boxes.csv", "sep=;\nfile;xmin;ymin;xmax;ymax\nb.jpg;10;20;40;60", "does not read"),
        ("boxes.lst", "data/b.jpg 10,20,40,60,0", "Keras text"),
    ],
)
def test_labels_in_a_form_that_is_not_read_are_an_error(reader, name, content, kind):
    labelled_a_and_unlabelled_b(reader)
    files.write(f"in/{name}", content)
    result = fails(CONVERT)
    error = finding(result, "unread-labels")
    assert Path(error["file"]) == Path("in", name).absolute()
    assert kind in error["message"]
    assert "broken-file" not in codes(result)
    run(f"{CONVERT} --skip-bad")
    assert counts() == {"train/a": 1}


def test_an_empty_label_file_does_not_hide_one_with_objects():
    files.voc("in", {"a.jpg": [CAT], "b.jpg": [], "c.jpg": []})
    files.write("in/b.json", '{"objects": [{"classTitle": "cat"}]}')
    files.write("in/c.json", '{"objects": []}')
    errors = [each["file"] for each in fails(CONVERT)["findings"] if each["severity"] == "error"]
    assert errors == [str(Path("in/b.json").absolute())]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("b.xmp", "<x:xmpmeta>10 20</x:xmpmeta>"),
        ("b.caption", "an empty street"),
        ("b.xml", files.voc_xml("b.jpg", [])),
        ("all.json", createml(a=1, b=0)),
        ("all.json", json.dumps(files.coco_json({"a.jpg": [{}], "b.jpg": []}, {1: "cat"}))),
        ("photos.csv", "file,width,height,lat,lon\nb.jpg,100,80,51.5,0.1"),
        ("runs/detect/predictions.json", createml(b=1)),
    ],
)
def test_files_that_give_it_no_object_leave_a_background_alone(name, content):
    labelled_a_and_unlabelled_b("yolo")
    files.write(f"in/{name}", content)
    run("convert yolo2yolo in -o out")
    assert counts() == {"train/a": 1, "train/b": 0}


def test_a_mask_is_a_label_unless_it_is_blank():
    labelled_a_and_unlabelled_b("yolo")
    files.image("in/masks/b.png", pixels=np.eye(80, 100, dtype=np.uint8))
    assert "masks" in finding(fails(CONVERT), "unread-labels")["message"]
    files.image("in/masks/b.png", pixels=np.zeros((80, 100), np.uint8))
    assert run(CONVERT)["images"]["backgrounds"] == 1


@pytest.mark.parametrize(
    ("name", "content", "kind", "exit_code"),
    [
        ("project.json", '[{"label": [{"x": 1, "original_width": 100}]}]', "JSON-MIN", 1),
        ("a.json", '{"objects": [{"classTitle": "cat"}]}', "Supervisely", 2),
    ],
)
def test_a_source_without_a_reader_is_not_called_broken(name, content, kind, exit_code):
    files.image("in/images/a.jpg")
    files.write(f"in/{name}", content)
    result = fails(CONVERT, exit_code)
    said = result["error"] + str([each["message"] for each in result["findings"]])
    assert kind in said
    assert "does not read" in said
    assert codes(result) <= {"unread-labels", "unused-images"}


@pytest.mark.parametrize("reader", ["voc", "labelme", "kitti"])
def test_only_yolo_means_empty_by_a_missing_file(reader):
    labelled_a_and_unlabelled_b(reader)
    assert run(CONVERT)["images"]["dropped"] == {"no-label-file": 1}
    assert counts() == {"train/a": 1}


@pytest.mark.parametrize("lost", ["point", "polyline", "ignored", "crowd", "zero-area"])
def test_an_image_of_objects_that_cannot_be_carried_is_left_out(lost):
    match lost:
        case "point":
            labelme("a", RECTANGLE, POINT)
            labelme("b", POINT)
            labelme("c")
        case "polyline":
            line = '<polyline label="cat" points="1,2;30,40"/>'
            cvat(a=CVAT_BOX + line, b=line, c="")
        case "ignored":
            kitti("a", "cat")
            kitti("b", "DontCare")
            files.write(files.image("in/c.jpg").with_suffix(".txt"), "")
        case "crowd":
            files.coco("in/all.json", {"a.jpg": [{}], "b.jpg": [{"iscrowd": 1}], "c.jpg": []})
        case "zero-area":
            files.voc("in", {"a.jpg": [CAT], "b.jpg": [("cat", (5, 5, 5, 9))], "c.jpg": []})
    assert run(CONVERT)["images"]["dropped"] == {"no-object-left": 1}
    assert counts() == {"train/a": 1, "train/c": 0}


def test_the_users_filter_makes_a_background_only_if_it_removes_everything():
    dog = {"category_id": 2}
    objects = {"a.jpg": [{}], "b.jpg": [dog], "c.jpg": [dog, {"iscrowd": 1}]}
    files.coco("in/all.json", objects, {1: "cat", 2: "dog"})
    run(f"{CONVERT} --drop dog")
    assert counts() == {"train/a": 1, "train/b": 0}
    run(f"{CONVERT} --drop dog --crowd drop --overwrite")
    assert counts() == {"train/a": 1, "train/b": 0, "train/c": 0}


@pytest.mark.parametrize("option", ["", "--split 100/0/0"])
@pytest.mark.parametrize("reader", ["yolo", "coco"])
def test_a_split_without_labels_is_left_out(reader, option):
    if reader == "yolo":
        files.yolo("in", {"train/a.jpg": ROW, "train/b.jpg": None, "test/c.jpg": None})
    else:
        files.coco("in/train.json", {"a.jpg": [{}], "b.jpg": []})
        files.coco("in/test.json", {"c.jpg": []})
    assert run(f"{CONVERT} {option}")["images"]["dropped"] == {"unlabelled-split": 1}
    assert counts() == {"train/a": 1, "train/b": 0}


def test_a_split_of_stated_backgrounds_stays_through_our_own_coco():
    files.yolo("in", {"train/a.jpg": ROW, "val/b.jpg": ""})
    run("convert yolo2coco in -o coco")
    run("convert coco2yolo coco -o out")
    assert counts() == {"train/a": 1, "val/b": 0}


@pytest.mark.parametrize("tool", ["labelme", "cvat"])
def test_pose_from_points_alone_fits_a_box(tool):
    if tool == "labelme":
        labelme("a", POINT)
    else:
        cvat(a='<skeleton label="fish"><points label="head" points="1,2"/></skeleton>')
    run(f"{CONVERT} --task pose")
    assert counts() == {"train/a": 1}


@pytest.mark.parametrize(
    ("place", "code"), [("images/train", "unread-labels"), ("labels/val", "ambiguous-labels")]
)
def test_a_misplaced_label_file_makes_no_background(place, code):
    files.yolo("in", {"train/a.jpg": ROW, "train/b.jpg": None, "val/c.jpg": ROW})
    files.write(f"in/{place}/b.txt", ROW)
    assert "b.txt" in str(finding(fails(CONVERT), code))
    run(f"{CONVERT} --skip-bad")
    assert counts() == {"train/a": 1, "val/c": 1}


@pytest.mark.parametrize("name", ["b.txt.txt", "b .txt"])
def test_a_mistyped_label_name_makes_no_background(name):
    files.yolo("in", {"train/a.jpg": ROW, "train/b.jpg": None})
    files.write(f"in/labels/train/{name}", ROW)
    run(CONVERT)
    assert counts() == {"train/a": 1, "train/b": 1}


def test_masks_beside_boxes_are_named():
    files.voc("in", {"a.jpg": [CAT]})
    assert "masks" not in fails(f"{CONVERT} --task segment", 2)["error"]
    files.image("in/masks/a.png", pixels=np.eye(80, 100, dtype=np.uint8))
    assert "--from masks" in fails(f"{CONVERT} --task segment", 2)["error"]
    assert finding(run(CONVERT), "unread-masks")["file"].endswith("masks")
