"""Outputs, previews and reports that are aimed into their own source."""

import os

import files
import pytest
from running import fails, run

CAT = ("cat", (10, 20, 40, 60))
ROW = "0 0.5 0.5 0.2 0.4"
CONVERT = "convert auto2yolo in --overwrite -o"


def refused(command):
    before = files.contents("."), [folder for folder, *_ in os.walk(".")]
    message = fails(command, 2)["error"]
    assert (files.contents("."), [folder for folder, *_ in os.walk(".")]) == before
    return message


@pytest.mark.parametrize(
    "command",
    [
        f"{CONVERT} in/test",
        f"{CONVERT} in/train/out",
        f"{CONVERT} in/unlabelled",
        "augment in --flip -o in/test",
        "tensorize in --overwrite -o in/test",
        "preview in -o in/test",
        "preview in -o in/val",
        "preview in -o in/unlabelled",
        "preview in -o in/test/sheet.jpg",
        "augment in --flip --preview in/train/sheet.jpg",
        "report in -o in/test/report.html",
    ],
)
def test_a_part_of_the_source_is_no_output(command):
    files.voc("in", {"train/a.jpg": [CAT], "test/b.jpg": [CAT]})
    files.image("in/unlabelled/c.jpg")
    assert "--overwrite" not in refused(command)


@pytest.mark.parametrize("out", ["in/labels/val", "in/images/b", "in/later", "in/images/a/out"])
def test_a_place_that_data_yaml_names_is_no_output(out):
    files.yolo("in", {"a/a.jpg": ROW, "val/c.jpg": ROW})
    places = "train: [images/a, images/b]\nval: images/val\ntest: later/images\n"
    files.write("in/data.yaml", places + "names: [cat]")
    refused(f"{CONVERT} {out}")


def test_split_lists_are_not_hidden():
    files.voc("in", {"a.jpg": [CAT], "b.jpg": [CAT]})
    files.write("in/ImageSets/Main/train.txt", "a")
    files.write("in/ImageSets/Main/val.txt", "b")
    assert "train.txt" in refused(f"{CONVERT} in/ImageSets")


@pytest.mark.parametrize("out", ["in/test", "disk"])
def test_a_split_behind_a_link_is_not_hidden(out):
    files.voc("in", {"train/a.jpg": [CAT]})
    files.voc("disk", {"b.jpg": [CAT]})
    os.symlink("../disk", "in/test")
    refused(f"{CONVERT} {out}")


def test_a_sheet_is_not_put_among_the_images():
    files.voc("in", {"a.jpg": [CAT]})
    refused("preview in -o in/sheet.jpg")


def test_harmless_places_in_the_source_work_twice():
    files.yolo("in", {"train/a.jpg": ROW, "val/b.jpg": ROW})
    for _ in range(2):
        run("preview in -o in/sheet.jpg")
        assert len(run("preview in -o in/previews")["shown"]) == 2
        images = run(f"{CONVERT} in/out")["images"]
        assert (images["splits"], images["backgrounds"]) == ({"train": 1, "val": 1}, 0)
    run("report in -o in/report.html")


def test_a_data_yaml_beside_other_labels_may_describe_the_output():
    files.voc("in", {"a.jpg": [CAT]})
    files.write("in/data.yaml", "train: out/images/train\nnames: [cat]")
    for _ in range(2):
        run("convert voc2yolo in --overwrite -o in/out")


@pytest.mark.parametrize("mode", ["symlink", "none", "copy"])
def test_overwrite_spares_images_that_the_source_links_to(sample, mode):
    run(f"convert voc2yolo {sample}/voc -o real")
    run("convert yolo2yolo real -o linked --images symlink")
    before = files.contents("real")
    message = fails(f"convert yolo2yolo linked -o real --overwrite --images {mode}", 2)["error"]
    assert "would overwrite the input" in message
    assert files.contents("real") == before
