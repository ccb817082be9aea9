"""Public datasets, as their authors saved them."""

from pathlib import Path

import files
import numpy as np
import pytest
from PIL import Image, ImageOps
from pycocotools import mask as rle
from pycocotools.coco import COCO
from running import attempt, codes, fails, run

# Images by split, objects written, and objects dropped.
SETS = {
    "voc-100": ({"train": 100}, 273, {}),
    "voc-actions": ({"train": 2}, 3, {}),
    "voc-bccd": ({"train": 205, "val": 87, "test": 72}, 4886, {"zero-area": 2}),
    "voc-labelimg": ({"train": 44, "test": 10}, 91, {}),
    "voc-cvat": ({"train": 18}, 72, {}),
    "voc-overlapping-splits": ({"train": 100, "test": 256}, 641, {}),
    "coco-100": ({"train": 50, "val": 50}, 842, {"crowd": 10}),
    "coco-roboflow": ({"test": 29}, 376, {}),
    "coco-labelstudio": ({"train": 9}, 36, {"missing-image": 391}),
    "yolo-labelstudio": ({"train": 9}, 36, {}),
    "yolo-roboflow": ({"train": 12, "val": 1, "test": 1}, 46, {}),
    "yolo-darknet": ({"train": 10}, 35, {}),
    "yolo-tasks/coco8": ({"train": 4, "val": 4}, 30, {}),
    "yolo-tasks/coco8-seg": ({"train": 4, "val": 4}, 30, {}),
    "yolo-tasks/coco8-pose": ({"train": 4, "val": 4}, 21, {}),
    "yolo-tasks/dota8": ({"train": 4, "val": 4}, 133, {}),
    "labelme": ({"train": 7}, 26, {"ignore-region": 2, "not-a-region": 3}),
    "dota": ({"train": 2}, 600, {"missing-image": 384}),
    "csv-roboflow": ({"train": 7}, 148, {"zero-area": 1}),
    "four-photos/via": ({"train": 3}, 23, {"not-a-region": 2, "repeated-row": 17}),
    "four-photos/via/via_region_data.csv": ({"train": 3}, 23, {"not-a-region": 2}),
    "fixtures-datumaro/kaggle_dataset/image_csv_det/ann2.csv": ({"train": 3}, 6, {}),
    "four-photos/createml": ({"train": 4}, 25, {}),
    "kitti": ({"train": 3}, 6, {"ignore-region": 4}),
    "fixtures-datumaro/voc_dataset/voc_dataset1": ({"train": 1}, 2, {}),
    "fixtures-datumaro/yolo_dataset/yolo": ({"train": 1}, 2, {}),
    "fixtures-datumaro/yolo_dataset/yolov8_detection_with_list_of_imgs": ({"train": 1}, 2, {}),
    "fixtures-datumaro/yolo_dataset/yolov8_pose_two_values_per_point": ({"train": 1}, 1, {}),
    "fixtures-datumaro/mot_dataset/mot_seq": ({"train": 1}, 1, {}),
    "fixtures-datumaro/cvat_dataset/for_video": ({"train": 2}, 1, {"not-a-region": 2}),
    **{
        f"fixtures-labelformat/object_detection/{name}": ({"train": 2}, 16, {})
        for name in ("COCO", "KITTI", "PascalVOC", "YOLOv8")
    },
}


@pytest.mark.parametrize("name", SETS)
def test_each_set_converts_and_can_be_looked_at(real, name):
    result = run(f"convert auto2yolo {real / name} -o out --images none")
    objects = result["objects"]
    assert (result["images"]["splits"], objects["written"], objects["dropped"]) == SETS[name]
    assert run(f"stats {real / name} --crowd drop")["images"] == SETS[name][0]
    assert run(f"preview {real / name} -o sheet.jpg --count 2")["shown"]
    assert attempt(f"report {real / name} -o page.html")[1]["shown"]


def test_boxes_do_not_pass_for_the_masks_beside_them(real):
    command = f"convert voc2yolo {real}/four-photos/voc-masks -o out --task segment"
    assert "no-polygon" in codes(fails(command))  # a rectangle beside the two ellipses
    result = run(f"convert masks2yolo {real}/four-photos/voc-masks -o out --skip-bad")
    assert result["objects"]["written"] == 2
    assert [name for name, _ in files.labels("out")["train/shapes"]] == ["ellipse", "ellipse"]


def test_the_masks_of_voc_outline_its_boxes(real):
    result = run(f"convert voc2yolo {real}/voc-actions -o out --task segment")
    assert result["objects"]["written"] == 2
    assert result["objects"]["dropped"] == {"no-mask": 1}


def test_a_box_with_grouped_points(real):
    run(f"convert auto2yolo {real}/labelme-pose -o out --task pose")
    [[row]] = files.rows("out").values()
    assert row[7::3] == [2] * 16


@pytest.mark.parametrize("name", ["yolo-tasks/coco8-seg", "yolo-tasks/dota8", "yolo-labelstudio"])
def test_polygons_are_not_taken_for_keypoints(real, name):
    run(f"convert yolo2yolo {real / name} -o out --images none")
    assert files.description("out")["task"] == "segment"


def test_our_polygons_and_plain_keypoints_need_no_description(real):
    for task in ("segment", "pose"):
        run(f"convert coco2yolo {real}/coco-100 -o {task} --task {task} --images symlink")
        expected = files.rows(task)
        Path(task, "data.yaml").unlink()
        for key, rows in expected.items() if task == "pose" else ():
            plain = [np.delete(row, np.s_[7::3]) for row in rows]
            files.write(f"pose/labels/{key}.txt", "\n".join(" ".join(map(str, r)) for r in plain))
        run(f"convert yolo2yolo {task} -o {task}-again --images none")
        assert files.description(f"{task}-again")["task"] == task
        for key, rows in files.rows(f"{task}-again").items():
            for ours, theirs in zip(rows, expected[key], strict=True):
                assert ours[:7] == pytest.approx(theirs[:7], abs=2e-5)


def sorted_rows(rows, names):
    return sorted((names[int(row[0])], *row[1:]) for row in rows)


@pytest.mark.parametrize("export", ["darknet", "coco", "cvat", "labelme"])
def test_exports_of_voc_100_give_its_labels(real, export):
    run(f"convert voc2yolo {real}/voc-100 -o voc --images none")
    options = f"--images-dir {real}/voc-100 --classes voc --images none"
    run(f"convert auto2yolo {real}/voc-100-exports/{export} -o out {options}")
    ours, theirs = files.rows("voc"), files.rows("out")
    assert ours.keys() == theirs.keys()
    for key, rows in ours.items():
        np.testing.assert_allclose(sorted(rows), sorted(theirs[key]), atol=2e-6)


def test_voc_100_gives_the_boxes_that_darknet_has(real):
    run(f"convert voc2yolo {real}/voc-100 -o out --images none")
    folder, compared = real / "voc-100-exports/darknet", 0
    names = next(folder.rglob("*.names")).read_text().split()
    for key, rows in files.rows("out").items():
        theirs = np.loadtxt(next(folder.rglob(f"{Path(key).name}.txt")), ndmin=2)
        pairs = sorted_rows(rows, files.class_names("out")), sorted_rows(theirs, names)
        for our_row, their_row in zip(*pairs, strict=True):
            assert our_row == pytest.approx(their_row, abs=2e-6)
            compared += 1
    assert compared == 273


def test_coco_masks_survive_yolo(real):
    run(f"convert coco2yolo {real}/coco-100 -o yolo --task segment --crowd keep --images symlink")
    run("convert yolo2coco yolo -o back --image-ids stem --images none")
    overlaps = []
    for split in ("train", "val"):
        truth = COCO(real / f"coco-100/annotations/instances_{split}2017.json")
        back = COCO(f"back/annotations/instances_{split}.json")
        for id in truth.imgs:
            for a, b in zip(truth.imgToAnns[id], back.imgToAnns[id], strict=True):
                overlaps.append(rle.iou([truth.annToRLE(a)], [back.annToRLE(b)], [0]).item())
    assert len(overlaps) == 852
    assert np.mean(overlaps) > 0.99


@pytest.mark.parametrize("kind", ["instances", "person_keypoints"])
def test_coco_to_coco_changes_no_annotation(real, kind):
    source = real / f"coco-100/annotations/{kind}_val2017.json"
    run(f"convert coco2coco {source} -o out --image-ids source --category-ids source --images none")
    truth, ours = COCO(source), COCO("out/annotations/instances_val.json")
    for id in truth.imgs:
        for a, b in zip(truth.imgToAnns[id], ours.imgToAnns[id], strict=True):
            assert a | {"id": 0, "area": pytest.approx(a["area"])} == b | {"id": 0}


def test_photos_of_every_orientation_come_out_upright(real):
    for photo in real.glob("exif-orientation/**/*.jpg"):
        files.write(f"in/{photo.name}", photo.read_bytes())
        files.write(f"in/{photo.stem}.txt", "0 .5 .5 .2 .2")
    run("convert yolo2yolo in -o out --imgsz 64 --fit stretch")
    assert len(files.image_files("out")) >= 9
    for path in files.image_files("out").values():
        upright = ImageOps.exif_transpose(Image.open(f"in/{path.name}")).resize((64, 64))
        assert np.abs(files.pixels(path) - np.array(upright, float)).mean() < 8


def test_label_studio_polygons_cover_their_authors_masks(real):
    result = run(f"convert auto2coco {real}/labelstudio-json/exported.json -o out")
    assert result["objects"]["read"] == 441
    coco = COCO("out/annotations/instances_train.json")
    shared = either = 0
    for id, image in coco.imgs.items():
        ours = np.any([coco.annToMask(each) for each in coco.imgToAnns[id]], axis=0)
        path = real / "labelstudio-json/output" / f"{image['file_name']}_mask.png"
        theirs = np.array(Image.open(path).convert("L")) > 0
        shared += (ours & theirs).sum()
        either += (ours | theirs).sum()
    assert shared / either > 0.9


def test_open_images_gets_names_splits_and_crowds(real):
    run(f"convert auto2coco {real}/fixtures-datumaro/open_images_dataset/v6 -o out")
    coco = COCO("out/annotations/instances_test.json")
    [group] = coco.anns.values()
    assert coco.cats[group["category_id"]]["name"] == "Generic label #3"
    assert group["iscrowd"] == 1
