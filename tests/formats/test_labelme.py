"""Reading LabelMe."""

import base64
import json

import files
import pytest
from one_image import BOX, CAT, converted


def test_labelme():
    shapes = [
        {"label": "cat", "shape_type": "rectangle", "points": [[40, 60], [10, 20]]},
        {"label": "dog", "shape_type": "circle", "points": [[50, 40], [60, 40]]},
        {"label": "fox", "points": [[0, 0], [9, 0], [9, 9]], "group_id": 1},
        {"label": "fox", "points": [[20, 20], [29, 20], [29, 29]], "group_id": 1},
        {"label": "dot", "shape_type": "point", "points": [[95, 5]]},
    ]
    files.image("in/a.jpg")
    files.write("in/a.json", json.dumps({"shapes": shapes, "imagePath": "..\\in\\a.jpg"}))
    result, labels = converted()
    assert labels == [CAT, ("dog", (40, 30, 60, 50)), ("fox", (0, 0, 29, 29))]
    assert result["objects"]["dropped"] == {"not-a-region": 1}


@pytest.mark.parametrize("option", ["--difficult drop", "--min-score 0.5"])
def test_labelme_flags_and_scores(option):
    box = {"label": "cat", "shape_type": "rectangle", "points": [[10, 20], [40, 60]]}
    shapes = [box | {"score": None}, box | {"label": "dog", "difficult": True, "score": 0.2}]
    files.image("in/a.jpg")
    files.write("in/a.json", json.dumps({"shapes": shapes}))
    assert converted(option)[1] == [CAT]


@pytest.mark.parametrize("kind", ["rectangle", "oriented_rectangle", "rotation"])
def test_grouped_labelme_boxes_stay_apart(kind):
    corners = [[[x, 20], [x + 30, 20], [x + 30, 60], [x, 60]] for x in (10, 50)]
    shapes = [{"label": "cat", "shape_type": kind, "points": p, "group_id": 1} for p in corners]
    files.image("in/a.jpg")
    files.write("in/a.json", json.dumps({"shapes": shapes}))
    assert converted()[1] == [CAT, ("cat", (50, 20, 80, 60))]


def test_a_labelme_file_may_hold_its_image():
    picture = files.image("picture.jpg").read_bytes()
    shape = {"label": "cat", "shape_type": "rectangle", "points": [BOX[:2], BOX[2:]]}
    fields = {"shapes": [shape], "imageData": base64.b64encode(picture).decode()}
    files.write("in/a.json", json.dumps(fields))
    assert converted()[1] == [CAT]
    assert files.image_files("out")["train/a"].read_bytes() == picture
