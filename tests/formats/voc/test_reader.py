"""Reading VOC and its dialects."""

import files
import pytest
from files import voc_object
from one_image import BOX, CAT, converted
from running import codes, fails, finding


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


def test_a_bare_ampersand_is_named_with_its_line():
    files.voc("in", {"a.jpg": [("nut&bolt", BOX)]})
    files.write("in/a.xml", "\n" + files.voc_xml("a.jpg", [("nut&bolt", BOX)]).replace("amp;", ""))
    error = finding(fails("convert voc2yolo in -o out"), "broken-file")
    assert "bare &" in error["message"]
    assert error["line"] == 5
