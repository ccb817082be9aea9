"""Giving loose keypoints to their objects."""

import json

import files
from running import codes, fails, run

import yoloprep

POSE = "convert auto2yolo in -o out --task pose"


def box(x1, y1, x2, y2, group=None):
    points = [[x1, y1], [x2, y2]]
    return {"label": "fish", "shape_type": "rectangle", "points": points, "group_id": group}


def point(name, x, y, group=None, **more):
    return {"label": name, "shape_type": "point", "points": [[x, y]], "group_id": group, **more}


def labelme(*shapes, stem="a"):
    files.image(f"in/{stem}.jpg")
    files.write(f"in/{stem}.json", json.dumps({"shapes": shapes}))


def read():
    """Each object's class, box and labelled keypoints."""
    dataset, _ = yoloprep.read("in", yoloprep.Options(task="pose"))
    objects = dataset.objects
    found = []
    for label, edges, keypoints in zip(objects.label, objects.box, objects.keypoints, strict=True):
        name = dataset.classes[label]
        named = zip(dataset.skeletons[name].names, keypoints.tolist(), strict=False)
        found.append((name, edges.tolist(), {key: value for key, value in named if value[2]}))
    return found


def test_a_group_counts_before_a_place():
    tail = point("tail", 60, 9, difficult=True)
    labelme(point("head", 70, 20, 0), box(0, 0, 40, 40, 0), box(50, 0, 90, 40, 1), tail)
    assert read() == [
        ("fish", [0, 0, 40, 40], {"head": [70, 20, 2]}),
        ("fish", [50, 0, 90, 40], {"tail": [60, 9, 1]}),
    ]


def test_points_without_a_box_take_the_class_that_has_such_points():
    labelme(point("tail", 30, 20), point("head", 10, 20))
    labelme(box(0, 0, 40, 40), point("head", 5, 5), point("tail", 9, 9), stem="b")
    assert read()[0] == ("fish", [10, 16, 30, 24], {"head": [10, 20, 2], "tail": [30, 20, 2]})
    assert run("convert auto2yolo in -o out")["objects"]["dropped"] == {"not-a-region": 2}


def test_dots_of_one_name_are_objects():
    labelme(point("cell", 10, 10), point("cell", 50, 50))
    assert [each[:2] for each in read()] == [("cell", [6, 6, 14, 14]), ("cell", [46, 46, 54, 54])]


def test_a_point_in_two_boxes_is_refused_only_for_pose():
    labelme(box(0, 0, 40, 40), box(10, 10, 50, 50), point("head", 20, 20), point("tail", 5, 5))
    assert "ambiguous-keypoint" in codes(fails(POSE))
    assert {"not-a-region", "unused-keypoints"} <= codes(run("convert auto2yolo in -o out"))


def test_two_heads_in_one_box_are_refused():
    labelme(box(0, 0, 40, 40), point("head", 20, 20), point("head", 5, 5))
    assert "ambiguous-keypoint" in codes(fails(POSE))


def test_the_points_of_people_take_cocos_order():
    names = ["right_eye", "nose", "left_eye"]
    labelme(box(0, 0, 40, 40), *(point(name, 9, 9) for name in names))
    run(POSE)
    assert files.description("out")["kpt_names"][0] == ["nose", "left_eye", "right_eye"]
    assert files.description("out")["flip_idx"] == [0, 2, 1]
