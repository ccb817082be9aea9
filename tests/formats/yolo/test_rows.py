"""The rows of YOLO label files."""

import files
import pytest
from one_image import CAT, converted
from running import fails, finding, run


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
