"""Reading the VGG Image Annotator's files."""

import json
import math

import files
import pytest
from one_image import BOX, CAT, converted
from running import fails, finding

RECT = {"name": "rect", "x": 10, "y": 20, "width": 30, "height": 40}


def entries(shape=RECT, **attributes):
    files.image("in/a.jpg")
    region = {"shape_attributes": shape, "region_attributes": attributes}
    return {"a.jpg123": {"filename": "a.jpg", "size": 123, "regions": [region]}}


def save(document):
    files.write("in/via.json", json.dumps(document))


@pytest.mark.parametrize(
    ("shape", "box"),
    [
        (RECT, BOX),
        ({"name": "polygon", "all_points_x": [10, 40, 20], "all_points_y": [20, 20, 60]}, BOX),
        ({"name": "circle", "cx": 50, "cy": 40, "r": 10}, (40, 30, 60, 50)),
        (
            {"name": "ellipse", "cx": 50, "cy": 40, "rx": 20, "ry": 10, "theta": math.pi / 2},
            (40, 20, 60, 60),
        ),
    ],
)
def test_shapes(shape, box):
    save(entries(shape, animal="cat"))
    assert converted()[1] == [("cat", box)]


def test_a_project_with_checkboxes():
    save({"_via_settings": {}, "_via_img_metadata": entries(animal={"cat": True, "dog": False})})
    assert converted()[1] == [CAT]


def test_version_1_without_attributes():
    [entry] = entries().values()
    save({"a.jpg123": {**entry, "regions": {"0": entry["regions"][0]}}})
    assert converted()[1] == [("object", BOX)]


def test_columns_say_which_attribute_is_the_class():
    save(entries(animal="cat", colour="black"))
    error = finding(fails("convert auto2yolo in -o out"), "unclear-columns")
    assert "animal, colour" in error["message"]
    assert converted("--columns class=animal")[1] == [CAT]


@pytest.mark.parametrize(
    ("kind", "options", "value"),
    [
        ("dropdown", {"1": "cat"}, "1"),
        ("checkbox", {"1": "cat", "2": "dog"}, {"1": True, "2": False}),
        ("radio", {"cat": "A cat of any breed"}, "cat"),
    ],
)
def test_a_project_names_its_numbered_options(kind, options, value):
    attributes = {"region": {"animal": {"type": kind, "options": options}}}
    save({"_via_img_metadata": entries(animal=value), "_via_attributes": attributes})
    assert converted()[1] == [CAT]
