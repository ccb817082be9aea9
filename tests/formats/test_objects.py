"""Each format's dialects, and the repairs of single objects."""

import base64
import json
from pathlib import Path

import files
import numpy as np
import pytest
from files import voc_object
from PIL import Image, ImageOps
from running import codes, fails, finding, run

BOX = (10, 20, 40, 60)
CAT = ("cat", BOX)


def converted(options="", size=(100, 80)):
    """The result, and the labels of the only image."""
    result = run(f"convert auto2yolo in -o out --overwrite {options}")
    [labels] = files.labels("out", size).values()
    return result, labels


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


@pytest.mark.parametrize(
    ("convention", "fractions"),
    [
        ("raw", [0.4, 0.733333, 0.4, 0.4]),
        ("devkit", [0.399, 0.732, 0.402, 0.402667]),
        ("shift", [0.398, 0.730667, 0.4, 0.4]),
    ],
)
def test_voc_conventions(convention, fractions):
    files.voc("in", {"a.jpg": [("dog", (100, 200, 300, 350)), ("dog", (0, 0, 9, 9))]}, (500, 375))
    _, labels = converted(f"--voc-coords {convention} --classes voc", (500, 375))
    assert files.rows("out")["train/a"][0] == [11, *fractions]
    assert labels[1][1][:2] == (0, 0)


def test_voc_parts_are_objects_only_on_request():
    head = voc_object("head", (1, 2, 3, 4)).replace("object>", "part>")
    files.voc("in", {"a.jpg": [f"<object>{head}" + voc_object("person", BOX)[8:]]})
    assert converted()[1] == [("person", BOX)]
    assert sorted(converted("--voc-parts")[1]) == [("head", (1, 2, 3, 4)), ("person", BOX)]


def test_voc_dialects():
    box = "<bndbox><ymax>60</ymax><xmin>3.5</xmin><xmax>40</xmax><ymin>20</ymin></bndbox>"
    polygon = "<polygon><x1>5</x1><y1>6</y1><x2>50</x2><y2>6</y2><x3>9</x3><y3>70</y3></polygon>"
    objects = [voc_object("cat", BOX, box), f"<object>{polygon}<name>dog</name></object>"]
    files.voc("in", {"a.jpg": objects})
    assert converted()[1] == [("cat", (3.5, 20, 40, 60)), CAT, ("dog", (5, 6, 50, 70))]


@pytest.mark.parametrize(
    "element", [voc_object("", BOX), "<object><name>cat</name></object>", voc_object("cat", "1x34")]
)
def test_an_unusable_object_spoils_its_image(element):
    files.voc("in", {"a.jpg": [CAT, element], "b.jpg": [CAT]})
    assert finding(fails("convert voc2yolo in -o out"), "bad-row")["file"].endswith("a.xml")
    assert converted("--skip-bad")[0]["objects"]["dropped"] == {"bad-file": 2}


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


def test_a_confidence_column_is_a_score():
    files.yolo("in", {"train/a.jpg": "0 .25 .5 .3 .5 0.9\n\n1 .5 .5 .1 .1 0.2\n"})
    result, labels = converted("--min-score 0.5")
    assert labels == [CAT]
    assert result["objects"]["dropped"] == {"low-score": 1}
    run("convert yolo2coco in -o coco")
    written = files.load_json("coco/annotations/instances_train.json")
    assert [each["score"] for each in written["annotations"]] == [0.9, 0.2]


@pytest.mark.parametrize("row", ["0 25 40 30 40", "0 .5 .5 .2", ".5 .5 .5 .2 .2", "0 nan .5 .2 .2"])
def test_wrong_yolo_rows_are_named_by_line(row):
    files.yolo("in", {"train/a.jpg": f"0 .5 .5 .2 .2\n{row}\n"})
    assert finding(fails("convert yolo2yolo in -o out"), "bad-row")["line"] == 2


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


def test_labelme():
    shapes = [
        {"label": "cat", "shape_type": "rectangle", "points": [[40, 60], [10, 20]]},
        {"label": "dog", "shape_type": "circle", "points": [[50, 40], [60, 40]]},
        {"label": "fox", "points": [[0, 0], [9, 0], [9, 9]], "group_id": 1},
        {"label": "fox", "points": [[20, 20], [29, 20], [29, 29]], "group_id": 1},
        {"label": "dot", "shape_type": "point", "points": [[5, 5]]},
    ]
    files.image("in/a.jpg")
    files.write("in/a.json", json.dumps({"shapes": shapes, "imagePath": "..\\in\\a.jpg"}))
    result, labels = converted()
    assert labels == [CAT, ("dog", (40, 30, 60, 50)), ("fox", (0, 0, 29, 29))]
    assert result["objects"]["dropped"] == {"not-a-region": 1}


def test_cvat():
    files.image("in/images/a.jpg")
    files.write(
        "in/annotations.xml",
        """<annotations><meta><task><labels><label><name>dog</name></label>
        <label><name>cat</name></label></labels></task></meta>
        <image id="0" name="a.jpg" width="100" height="80">
          <box label="cat" xtl="10" ytl="20" xbr="40" ybr="60">
            <attribute name="difficult">true</attribute>
          </box>
          <box label="dog" xtl="30" ytl="35" xbr="70" ybr="45" rotation="90"/>
          <mask label="dog" rle="1, 2, 1, 2" left="5" top="7" width="3" height="2"/>
        </image></annotations>""",
    )
    assert converted()[1] == [CAT, ("dog", (45, 20, 55, 60)), ("dog", (6, 7, 8, 9))]
    assert files.class_names("out") == ["dog", "cat"]
    assert CAT not in converted("--difficult drop")[1]


def test_kitti():
    files.image("in/training/image_2/0.png")
    rows = ["Car 0 0 -1 10 20 40 60 1 1 1 0 0 9 0", "DontCare -1 -1 -10 1 2 3 4 -1 -1 -1 0 0 0 -10"]
    files.write("in/training/label_2/0.txt", "\n".join(rows))
    result, labels = converted()
    assert labels == [("Car", BOX)]
    assert result["objects"]["dropped"] == {"ignore-region": 1}


def test_an_object_within_an_object_is_read():
    files.voc("in", {"a.jpg": [("cat", BOX, voc_object("dog", (1, 2, 3, 4)))]})
    assert sorted(converted()[1]) == [CAT, ("dog", (1, 2, 3, 4))]


@pytest.mark.parametrize(
    "element",
    [
        voc_object("cat", BOX)[:-10] + voc_object("dog", (1, 2, 3, 4))[8:],
        voc_object("cat", BOX).replace("</bndbox>", "<xmin>1</xmin></bndbox>"),
        f"<outputs>{voc_object('cat', BOX)}</outputs>",
        voc_object("cat", BOX)[8:-10],
    ],
    ids=["two names", "an edge twice", "wrapped", "bare"],
)
def test_no_voc_box_vanishes_or_changes_class(element):
    files.voc("in", {"a.jpg": [element]})
    assert codes(fails("convert voc2yolo in -o out")) == {"bad-row"}


@pytest.mark.parametrize(
    ("flag", "dropped"), [("2", 1), ("0.35", 1), (" True ", 1), ("0.0", 0), ("-1", 0), ("", 0)]
)
def test_graded_flags(flag, dropped):
    files.voc("in", {"a.jpg": [CAT, ("dog", BOX, f"<difficult>{flag}</difficult>")]})
    assert len(converted("--difficult drop")[1]) == 2 - dropped


def test_an_image_whose_labels_are_in_another_format_is_no_background():
    files.voc("in", {"a.jpg": [CAT], "b.jpg": [CAT]})
    files.write("in/b.xml", "<doc><outputs/></doc>")
    assert finding(fails("convert voc2yolo in -o out"), "unread-labels")["file"].endswith("b.xml")
    assert converted("--skip-bad")[0]["images"]["dropped"] == {"bad-file": 1}


def test_dota_classes_may_be_numbers():
    files.image("in/images/a.jpg")
    files.write("in/labelTxt/a.txt", "10 20 40 20 40 60 10 60 3 0\n")
    run("convert dota2yolo in -o out")
    assert files.labels("out") == {"train/a": [("3", BOX)]}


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


def test_a_bare_ampersand_is_named_with_its_line():
    files.voc("in", {"a.jpg": [("nut&bolt", BOX)]})
    files.write("in/a.xml", "\n" + files.voc_xml("a.jpg", [("nut&bolt", BOX)]).replace("amp;", ""))
    error = finding(fails("convert voc2yolo in -o out"), "broken-file")
    assert "bare &" in error["message"]
    assert error["line"] == 5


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


def test_a_labelme_file_may_hold_its_image():
    picture = files.image("picture.jpg").read_bytes()
    shape = {"label": "cat", "shape_type": "rectangle", "points": [BOX[:2], BOX[2:]]}
    fields = {"shapes": [shape], "imageData": base64.b64encode(picture).decode()}
    files.write("in/a.json", json.dumps(fields))
    assert converted()[1] == [CAT]
    assert files.image_files("out")["train/a"].read_bytes() == picture
