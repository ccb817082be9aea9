"""Folders in which labelImg has saved labels in several formats."""

import json

import files
import pytest
from running import fails, finding, run

BOX = (10, 20, 40, 60)
ROW = "1 0.25 0.5 0.3 0.5\n"  # the same box


@pytest.fixture(autouse=True)
def folder():
    files.voc("in", {"a.jpg": [("owl", BOX)], "b.jpg": [("cat", BOX)]})
    for name in "cde":
        files.image(f"in/{name}.jpg")
    files.write("in/c.txt", ROW)
    files.write("in/classes.txt", "cat\ndog\n")
    annotation = {"label": "ant", "coordinates": {"x": 25, "y": 40, "width": 30, "height": 40}}
    files.write("in/d.json", json.dumps([{"image": "d.jpg", "annotations": [annotation]}]))


@pytest.mark.parametrize("source_format", ["auto", "voc", "yolo"])
def test_every_format_is_read(source_format):
    result = run(f"convert {source_format}2yolo in -o out")
    names = {"a": "owl", "b": "cat", "c": "dog", "d": "ant"}
    assert files.labels("out") == {f"train/{stem}": [(name, BOX)] for stem, name in names.items()}
    assert files.class_names("out") == ["cat", "dog", "ant", "owl"]
    assert result["images"]["dropped"] == {"no-label-file": 1}


def test_an_empty_file_gives_way_to_one_with_objects():
    files.write("in/c.xml", files.voc_xml("c.jpg", []))
    files.write("in/e.txt", "")
    run("convert auto2yolo in -o out")
    assert files.labels("out")["train/c"] == [("dog", BOX)]
    assert files.labels("out")["train/e"] == []


def test_two_files_that_disagree_are_an_error():
    files.write("in/a.txt", ROW)
    assert "a.jpg" in finding(fails("convert auto2yolo in -o out"), "ambiguous-labels")["message"]


def test_a_full_conversion_beside_its_source_is_no_mix():
    for name in "abd":
        files.write(f"in/{name}.txt", ROW)
    assert "--from" in fails("check in", 2)["error"]


def test_split_lists_miss_only_the_images_that_are_absent():
    files.image("in/more/JPEGImages/f.jpg")
    files.write("in/more/Annotations/f.xml", files.voc_xml("f.jpg", [("cat", BOX)]))
    files.write("in/more/ImageSets/Main/val.txt", "f\ngone\n")
    result = run("convert auto2yolo in -o out")
    missing = [each["message"] for each in result["findings"] if each["code"] == "missing-image"]
    assert missing == ["lists gone, which was not found"]
    assert files.labels("out")["val/f"] == [("cat", BOX)]
