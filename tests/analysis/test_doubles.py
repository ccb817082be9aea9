"""Objects that were labelled twice."""

import files
import pytest
from running import run

BOX = (0, 0, 50, 50)


def doubles(source):
    findings = run(f"check {source}")["findings"]
    return [each["code"] for each in findings if each["code"] in ("doubled-box", "two-classes")]


@pytest.mark.parametrize(
    ("other", "expected"),
    [
        (("cat", (0, 0, 50, 41)), ["doubled-box"]),
        (("cat", (0, 0, 50, 39)), []),
        (("dog", BOX), ["two-classes"]),
        (("cat", BOX), []),  # a repeated row, which is repaired
    ],
)
def test_boxes_count_from_an_overlap_of_four_fifths(other, expected):
    files.voc("in", {"a.jpg": [("cat", BOX), other], "b.jpg": [other]})
    assert doubles("in") == expected


def test_each_extra_box_is_reported_once():
    files.voc("in", {"a.jpg": [("cat", (0, 0, 50, 50 + step / 100)) for step in range(300)]})
    assert doubles("in") == ["doubled-box"] * 299


def test_outlines_that_cross_are_two_objects():
    falling = "0 .1 .15 .15 .1 .9 .85 .85 .9\n"
    rising = "0 .1 .85 .85 .1 .9 .15 .15 .9\n"
    files.yolo("crossed", {"train/a.jpg": falling + rising})
    files.yolo("doubled", {"train/a.jpg": falling + falling.replace(".85 .9", ".85 .901")})
    assert doubles("crossed") == []
    assert doubles("doubled") == ["doubled-box"]


def test_the_doubled_blood_cells(real):
    assert doubles(real / "voc-bccd") == ["doubled-box"] * 8
