"""Reading CreateML."""

import json

import files
from one_image import CAT, converted
from running import run

BOX = {"label": "cat", "coordinates": {"x": 25, "y": 40, "width": 30, "height": 40}}


def test_a_list_for_each_split():
    for split in ("train", "valid"):
        files.image(f"in/{split}/a.jpg")
        files.image(f"in/{split}/b.jpg")
        entries = [{"image": "a.jpg", "annotations": [BOX]}, {"image": "b.jpg", "annotations": []}]
        files.write(f"in/{split}/_annotations.createml.json", json.dumps(entries))
    run("convert auto2yolo in -o out")
    assert files.labels("out") == {"train/a": [CAT], "train/b": [], "val/a": [CAT], "val/b": []}


def test_a_file_of_one_image_follows_its_renaming():
    files.image("in/new.jpg")
    files.write("in/new.json", json.dumps([{"imagefilename": "old.jpg", "annotation": [BOX]}]))
    assert converted()[1] == [CAT]
