"""What COCO annotations hold besides a box."""

import files
import pytest
from one_image import CAT, converted


def test_what_coco_ignores_is_a_crowd():
    files.coco("in/a.json", {"a.jpg": [{"ignore": 0}, {"bbox": [0, 0, 90, 70], "ignore": 1}]})
    result, labels = converted()
    assert (labels, result["objects"]["dropped"]) == ([CAT], {"crowd": 1})


@pytest.mark.parametrize("attributes", [{"rotation": 0.0}, {"occluded": True}, [], "none"])
def test_other_coco_attributes_change_nothing(attributes):
    files.coco("in/a.json", {"a.jpg": [{"attributes": attributes}]})
    assert converted("--strict")[1] == [CAT]


@pytest.mark.parametrize(
    "fields", [{"bbox": [0, 0, 0, 0]}, {"attributes": {"rotation": 30}}], ids=["no box", "turned"]
)
def test_a_coco_segmentation_is_already_in_place(fields):
    files.coco("in/a.json", {"a.jpg": [{"segmentation": [[10, 20, 40, 20, 40, 60]], **fields}]})
    assert converted("--strict")[1] == [CAT]
