"""Reading a COCO results list whose category ids could count from 0 or from 1."""

import json

import files
import pytest
from running import fails, run

BOX = (10, 20, 40, 60)
AS_SOURCE = "convert list/found.json --images-dir in --names ant,bee,cat --to yolo -o out"
AS_PREDICTIONS = "convert in --predictions list/found.json --classes ant,bee,cat --to yolo -o out"


def predict(category_id):
    files.voc("in", {"7.jpg": [("cat", (60, 20, 90, 60))]})
    found = {"image_id": 7, "category_id": category_id, "bbox": [10, 20, 30, 40], "score": 0.9}
    files.write("list/found.json", json.dumps([found]))


@pytest.mark.parametrize("command", [AS_SOURCE, AS_PREDICTIONS])
@pytest.mark.parametrize(("first", "name"), [(0, "bee"), (1, "ant")])
def test_the_user_says_where_the_ids_start(command, first, name):
    predict(1)
    run(f"{command} --first-category {first}")
    assert files.labels("out") == {"train/7": [(name, BOX)]}


def test_the_refusal_names_the_option():
    predict(1)
    assert "--first-category 0" in fails(AS_SOURCE, 2)["error"]


def test_a_start_that_does_not_fit_is_refused():
    predict(0)
    assert "counted from 1" in fails(f"{AS_SOURCE} --first-category 1", 2)["error"]
