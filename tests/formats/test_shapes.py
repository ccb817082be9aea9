"""Polygons, masks, keypoints and oriented boxes, judged by pycocotools and shapely."""

import json

import cv2
import files
import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from pycocotools import mask as rle
from pycocotools.coco import COCO
from running import codes, fails, run

WRITTEN = "annotations/instances_train.json"
SQUARES = [[10, 10, 30, 10, 30, 30, 10, 30], [60, 40, 90, 40, 90, 70, 60, 70]]
FACE = {"name": "face", "keypoints": ["nose", "left_eye", "right_eye"], "skeleton": [[2, 3]]}


def through_yolo():
    run("convert coco2yolo in -o yolo --task segment --overwrite")
    run("convert yolo2coco yolo -o back --overwrite")
    back = COCO(f"back/{WRITTEN}")
    [annotation] = back.dataset["annotations"]
    return back.annToMask(annotation)


def as_rle(mask, packed):
    if packed:
        return {"size": [80, 100], "counts": rle.encode(np.asfortranarray(mask))["counts"].decode()}
    edges = np.flatnonzero(np.diff(mask.T.ravel(), prepend=0, append=2))
    return {"size": [80, 100], "counts": np.diff(edges, prepend=0).tolist()}


@given(st.lists(st.tuples(*[st.integers(0, 70)] * 2, *[st.integers(1, 40)] * 2)), st.booleans())
def test_masks_with_holes_and_islands_lose_no_pixel(patches, packed):
    mask = np.zeros((80, 100), np.uint8)
    mask[10:70, 10:90], mask[30:50, 30:70] = 1, 0
    for x, y, width, height in patches:
        mask[y : y + height, x : x + width] ^= 1
    files.coco("in/a.json", {"a.jpg": [{"segmentation": as_rle(mask, packed), "bbox": []}]})
    assert (through_yolo() != mask).sum() <= 2  # pycocotools rounds the sides of a bridge apart


def test_parts_make_one_object_and_fill_no_background():
    files.coco("in/a.json", {"a.jpg": [{"segmentation": SQUARES, "bbox": [10, 10, 80, 60]}]})
    assert through_yolo().sum() == pytest.approx(20 * 20 + 30 * 30, abs=2)


def test_coco_to_coco_loses_nothing():
    ring = np.zeros((80, 100), np.uint8)
    ring[20:60, 10:40] = 1
    given = [
        {"segmentation": SQUARES, "keypoints": [15, 25, 2, 0, 0, 0, 30, 25, 1], "area": 1234.5},
        {"segmentation": as_rle(ring, True), "iscrowd": 0},
        {"segmentation": as_rle(ring, False), "iscrowd": 1},
    ]
    files.coco("in/a.json", {"a.jpg": given}, {1: FACE})
    run("convert coco2coco in -o out")
    written = files.load_json(f"out/{WRITTEN}")
    for ours, theirs in zip(written["annotations"], given, strict=True):
        assert theirs.items() <= ours.items()
    assert FACE.items() <= written["categories"][0].items()


def test_a_crowd_stays_a_mask_through_augment():
    mask = np.zeros((80, 100), np.uint8)
    mask[20:60, 10:40], mask[30:40, 15:20] = 1, 0
    files.coco("in/a.json", {"a.jpg": [{"segmentation": as_rle(mask, False), "iscrowd": 1}]})
    run("augment in -o out --flip --no-originals --to coco")
    [annotation] = files.load_json(f"out/{WRITTEN}")["annotations"]
    np.testing.assert_array_equal(rle.decode(annotation["segmentation"]), mask[:, ::-1])


def test_a_dataset_gets_one_kind_of_row():
    files.yolo("in", {"train/a.jpg": "0 .5 .5 .2 .2\n1 .1 .1 .3 .1 .3 .4\n"})
    assert "mixed-shapes" in codes(run("convert yolo2yolo in -o mixed"))
    assert "mixed-shapes" not in codes(run("convert yolo2yolo in -o detect --task detect"))
    expected = {"train/a": [[0, 0.5, 0.5, 0.2, 0.2], [1, 0.2, 0.25, 0.2, 0.3]]}
    assert files.rows("mixed") == files.rows("detect") == expected


def test_a_polygon_over_the_edge_is_truly_clipped():
    files.yolo("in", {"train/a.jpg": "0 -.1 .5 .2 .2 .5 .5 .2 .8"})
    run("convert yolo2yolo in -o out")
    [row] = files.rows("out")["train/a"]
    assert shapely.Polygon(np.reshape(row[1:], (-1, 2))).area == pytest.approx(0.18 - 0.01)


def test_a_keypoint_outside_keeps_its_slot():
    files.coco(
        "in/a.json", {"a.jpg": [{"keypoints": [-25, 9, 2, 30, 24, 2, 20, 24, 1]}]}, {1: FACE}
    )
    assert codes(run("convert coco2yolo in -o out --task pose")) == {"keypoint-outside"}
    assert files.rows("out")["train/a"][0][5:] == [0, 0, 0, 0.3, 0.3, 2, 0.2, 0.3, 1]
    described = files.description("out")
    assert (described["kpt_shape"], described["flip_idx"]) == ([3, 3], [0, 2, 1])


def test_pose_is_mirrored_only_with_a_flip_order():
    texts = {"train/a.jpg": "0 .3 .5 .4 .4 .2 .4 .4 .6"}
    files.yolo("in", texts, kpt_shape=[2, 2], flip_idx=[1, 0])
    run("augment in -o out --flip")
    assert files.rows("out")["train/a__aug1"] == [[0, 0.7, 0.5, 0.4, 0.4, 0.6, 0.6, 2, 0.8, 0.4, 2]]
    files.yolo("in", texts, kpt_shape=[2, 2])
    assert "never-mirrored" in codes(run("augment in -o still --fliplr 1 --hsv"))
    assert files.rows("still")["train/a__aug1"] == files.rows("still")["train/a"]
    files.yolo("in", texts, kpt_shape=[2, 2], flip_idx=[1, 1])
    assert "flip_idx" in fails("augment in -o wrong --flip")["findings"][0]["message"]


def test_pose_needs_keypoints(sample):
    assert "keypoints" in fails(f"convert voc2yolo {sample}/voc -o out --task pose", 2)["error"]


@pytest.mark.parametrize("angle", [7, 30, 45, 62])
@pytest.mark.parametrize("command", ["convert dota2yolo", "tile --size 200", "augment --mosaic"])
def test_a_cut_oriented_box_keeps_its_angle(command, angle):
    centres = np.random.default_rng(0).uniform(-30, 430, (150, 2)).tolist()
    rings = [cv2.boxPoints((centre, (110, 50), angle)).ravel() for centre in centres]
    files.image("in/images/a.png", (400, 400))
    files.write("in/labelTxt/a.txt", "".join(f"{' '.join(map(str, r))} ship\n" for r in rings))
    run(f"{command} in -o out --task obb")
    rows = np.array([row[1:] for own in files.rows("out").values() for row in own], np.float32)
    found = [cv2.minAreaRect(1000 * row.reshape(4, 2)) for row in rows]  # as trainers do
    errors = [(turn - angle + 45) % 90 - 45 for _, sides, turn in found if min(sides) > 2]
    assert len(errors) > 140
    assert np.abs(errors).max() < 1.5


def test_a_cut_oriented_box_covers_what_shows():
    rng = np.random.default_rng(0)
    draws = rng.uniform((0, -10, 60, 30, 0), (100, 40, 160, 80, 180), (300, 5)).tolist()
    rings = [cv2.boxPoints(((x, y), (w, h), angle)) for x, y, w, h, angle in draws]
    files.image("in/images/a.png", (400, 400))
    files.write("in/a.txt", "".join(f"{' '.join(map(str, r.ravel()))} ship\n" for r in rings))
    run("convert dota2yolo in -o out --task obb")
    for ring, row in zip(rings, files.rows("out")["train/a"], strict=True):
        shown = shapely.Polygon(ring) & shapely.box(0, 0, 400, 400)
        corners = 400 * np.reshape(row[1:], (4, 2)).astype(np.float32)
        taken = shapely.Polygon(cv2.boxPoints(cv2.minAreaRect(corners)))
        assert (taken & shown).area > 0.8 * shown.area


def test_a_flip_order_survives_coco():
    files.yolo(
        "in", {"train/a.jpg": "0 .3 .5 .4 .4 .2 .4 .4 .6"}, kpt_shape=[2, 2], flip_idx=[1, 0]
    )
    run("convert yolo2coco in -o coco")
    run("convert coco2yolo coco -o out --task pose")
    assert files.description("out")["flip_idx"] == [1, 0]


@pytest.mark.parametrize(("task", "place"), [("detect", (60, 90)), ("segment", (10, 30))])
def test_copies_follow_the_tasks_shape_where_box_and_outline_disagree(task, place):
    files.coco("in/a.json", {"a.jpg": [{"bbox": [60, 10, 30, 20], "segmentation": SQUARES[:1]}]})

    def across(row):
        xs = files.corners(row, (100, 80))[::2] if task == "detect" else np.array(row[1::2]) * 100
        return min(xs), max(xs)

    assert "box-off-outline" in codes(run(f"augment in -o out --degrees 1 --task {task}"))
    for [row] in files.rows("out").values():
        assert across(row) == pytest.approx(place, abs=1)
    run(f"tile in -o tiles --size 50 --overlap 0 --task {task} --empty-share 0")
    [name] = files.rows("tiles")
    assert name.endswith("tile0_0") == (task == "segment")


@pytest.mark.parametrize("tool", ["CVAT's COCO", "roLabelImg", "X-AnyLabeling"])
def test_rotated_boxes(tool):
    """40×10 about (50, 40), turned clockwise on the screen so that the cosine is 0.8."""
    corners, angle = [[37, 24], [69, 48], [63, 56], [31, 32]], np.arctan2(3, 4)
    files.image("in/a.jpg")
    if tool == "CVAT's COCO":
        turned = {"bbox": [30, 35, 40, 10], "attributes": {"rotation": np.degrees(angle)}}
        files.coco("in/a.json", {"a.jpg": [turned]})
    elif tool == "roLabelImg":
        box = f"<cx>50</cx><cy>40</cy><w>40</w><h>10</h><angle>{angle}</angle>"
        files.voc("in", {"a.jpg": [f"<object><name>cat</name><robndbox>{box}</robndbox></object>"]})
    else:
        shape = {"label": "cat", "shape_type": "rotation", "points": corners}
        files.write("in/a.json", json.dumps({"shapes": [shape]}))
    run("convert auto2yolo in -o boxes --strict")
    assert files.labels("boxes")["train/a"] == [("cat", (31, 24, 69, 56))]
    run("convert auto2yolo in -o out --task obb --strict")
    [row] = files.rows("out")["train/a"]
    assert sorted((np.reshape(row[1:], (4, 2)) * (100, 80)).round(2).tolist()) == sorted(corners)


@pytest.mark.parametrize("sources", ["in/train in/val", "in"])
def test_keypoints_are_joined_by_name(sources):
    nose, left, right = [20, 40, 2], [30, 24, 2], [15, 24, 1]
    other = FACE | {"keypoints": ["Left Eye", "Right Eye", "Nose"]}
    files.coco("in/train/a.json", {"a.jpg": [{"keypoints": nose + left + right}]}, {1: FACE})
    files.coco("in/val/b.json", {"b.jpg": [{"keypoints": left + right + nose}]}, {1: other})
    run(f"convert coco2yolo {sources} -o out --task pose --strict")
    first, second = files.rows("out").values()
    assert first == second
    assert files.description("out")["flip_idx"] == [0, 2, 1]


@pytest.mark.parametrize(
    "other",
    [{"kpt_shape": [2, 3], "flip_idx": [1, 0]}, {"kpt_shape": [3, 2], "flip_idx": [1, 0, 2]}],
)
def test_keypoints_that_do_not_correspond_are_refused(other):
    row = "0 .5 .5 .4 .4 .4 .4 1 .5 .5 1"
    files.yolo("one", {"train/a.jpg": row}, kpt_shape=[3, 2], flip_idx=[0, 2, 1])
    files.yolo("two", {"train/b.jpg": row}, **other)
    assert "other-keypoints" in codes(fails("convert yolo2yolo one two -o out"))
    run("convert yolo2yolo one two -o boxes --task detect")
    run("convert yolo2yolo two one -o out --skip-bad")
    described = files.description("out")
    assert (described["kpt_shape"][0], described["flip_idx"]) == (
        other["kpt_shape"][0],
        other["flip_idx"],
    )


def test_polygons_are_no_keypoints():
    files.yolo("in", {"train/a.jpg": "0 .1 .1 .5 .1 .5 .6 .1 .6"})
    assert "polygons" in fails("convert yolo2yolo in -o out --task pose", 2)["error"]
