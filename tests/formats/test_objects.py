"""Repairs, flags and filters of single objects, whatever their format."""

from pathlib import Path

import files
import numpy as np
import pytest
from one_image import BOX, CAT, converted
from PIL import Image, ImageOps
from running import codes, fails, finding, run


@pytest.mark.parametrize(
    ("box", "code", "kept"),
    [
        ((-5, 20, 140, 60), "over-edge", [("cat", (0, 20, 100, 60))]),
        ((40, 60, 10, 20), "swapped-corners", [CAT]),
        ((10, 20, 10, 60), "zero-area", []),
        ((200, 20, 300, 60), "zero-area", []),
        ((1, 2, 3, 4), "repeated-row", []),
    ],
)
def test_repairs_are_counted_and_fail_under_strict(box, code, kept):
    files.voc("in", {"a.jpg": [("cat", (1, 2, 3, 4)), ("cat", box)]})
    result, labels = converted()
    assert labels[1:] == kept
    assert codes(result) == {code}
    assert finding(result, code)["line"] == 5
    fails("convert voc2yolo in -o strict --strict")


def test_difficult():
    flags = ["<difficult>1</difficult>", "<difficult>Unspecified</difficult>", ""]
    files.voc("in", {"a.jpg": [("cat", (n, 0, 9, 9), flag) for n, flag in enumerate(flags)]})
    assert len(converted()[1]) == 3
    assert converted("--difficult drop")[0]["objects"]["dropped"] == {"difficult": 1}
    run("convert voc2voc in -o voc")
    assert Path("voc/Annotations/a.xml").read_text().count("<difficult>1<") == 1


def test_crowds_are_dropped_only_where_they_cannot_be_flagged():
    files.coco("in/a.json", {"a.jpg": [{}, {"bbox": [0, 0, 90, 70], "iscrowd": 1}]})
    assert converted()[0]["objects"]["dropped"] == {"crowd": 1}
    assert len(converted("--crowd keep")[1]) == 2
    run("convert coco2coco in -o coco")
    written = files.load_json("coco/annotations/instances_train.json")
    assert [each["iscrowd"] for each in written["annotations"]] == [0, 1]


def test_a_filter_that_removes_everything_names_its_option():
    files.coco("in/a.json", {"a.jpg": [{"iscrowd": 1}]})
    assert "--crowd keep" in fails("convert coco2yolo in -o out")["error"]


def test_rounding_noise_is_clipped_quietly():
    files.yolo("in", {"train/a.jpg": "0 0.5 0.166666 0.2 0.333333"})
    result, [(_, box)] = converted("--strict")
    assert not codes(result)
    assert box[1] == 0


def test_an_edge_is_never_written_as_minus_zero():
    files.yolo("in", {"train/a.jpg": "0 0.133333 0.5 0.266667 0.5"}, size=(15, 10))
    run("convert yolo2coco in -o out")
    assert b'"bbox":[0.0,2.5,4.0,5.0]' in files.contents("out")["annotations/instances_train.json"]


@pytest.mark.parametrize(
    ("stated", "code", "box"),
    [((0, 0), "zero-size", BOX), ((200, 160), "rescaled", (5, 10, 20, 30))],
)
def test_a_stated_size_that_can_be_repaired(stated, code, box):
    files.image("in/a.jpg")
    files.write("in/a.xml", files.voc_xml("a.jpg", [CAT], stated))
    result, labels = converted()
    assert (codes(result), labels) == ({code}, [("cat", box)])


@pytest.mark.parametrize(("stated", "words"), [((80, 100), "swapped"), ((100, 90), "100×90")])
def test_any_other_size_is_an_error(stated, words):
    files.image("in/a.png")
    files.write("in/a.xml", files.voc_xml("a.png", [CAT], stated))
    assert words in finding(fails("convert voc2yolo in -o out"), "size-mismatch")["message"]


@pytest.mark.parametrize("suffix", ["jpg", "png"])
@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("drawn_on", ["upright", "stored"])
def test_exif_labels_land_on_the_object(orientation, drawn_on, suffix):
    def white_box(picture):
        return picture.convert("L").point(lambda value: value > 127).getbbox()

    pixels = np.zeros((80, 100, 3), np.uint8)
    pixels[8:32, 16:48] = 255
    stored = Image.open(files.image(f"in/a.{suffix}", pixels=pixels, orientation=orientation))
    upright = ImageOps.exif_transpose(stored)
    seen = upright if drawn_on == "upright" else stored
    files.write("in/a.xml", files.voc_xml(f"a.{suffix}", [("cat", white_box(seen))], seen.size))
    option = f"--exif {drawn_on}" if orientation < 5 else ""  # else the size tells
    assert converted(option, upright.size)[1] == [("cat", white_box(upright))]

    run(f"augment in -o new --flipud 1 --no-originals {option}")
    new = Image.open("new/images/train/a__aug1.jpg")
    assert not new.getexif()
    assert white_box(new) == white_box(ImageOps.flip(upright))
    assert files.labels("new", new.size)["train/a__aug1"] == [("cat", white_box(new))]


def test_a_box_never_passes_for_a_polygon():
    triangle = "0 .1 .1 .3 .1 .3 .4\n"
    files.yolo("in", {"train/a.jpg": "0 .5 .5 .2 .2\n" + triangle, "train/b.jpg": triangle})
    assert finding(run("convert yolo2yolo in -o boxes"), "mixed-shapes")
    assert files.rows("boxes")["train/a"] == [[0, 0.5, 0.5, 0.2, 0.2], [0, 0.2, 0.25, 0.2, 0.3]]
    assert finding(fails("convert yolo2yolo in -o out --task segment"), "no-polygon")["line"] == 1
    run("convert yolo2yolo in -o out --task segment --skip-bad")
    assert list(files.rows("out")) == ["train/b"]
    assert "only boxes" in fails("convert yolo2yolo boxes -o rings --task segment", 2)["error"]
    run("convert yolo2yolo boxes -o turned --task obb")
    run("convert yolo2yolo turned -o rings --task segment")
    assert sorted(files.rows("rings")["train/a"][0][1:]) == [0.4] * 4 + [0.6] * 4
