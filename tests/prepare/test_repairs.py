"""A coordinate that is far outside its image is clipped, but is not passed off as harmless."""

import files
import pytest
from running import run


@pytest.mark.parametrize(
    ("box", "code", "clipped"),
    [
        ((10, 20, 190, 60), "over-edge", (10, 20, 100, 60)),
        ((10, 20, 400, 60), "far-over-edge", (10, 20, 100, 60)),
        ((10, -200, 40, 60), "far-over-edge", (10, 0, 40, 60)),
    ],
)
def test_the_warning_depends_on_how_far_a_box_reaches(box, code, clipped):
    files.voc("in", {"a.jpg": [("cat", box)]})
    result = run("convert in --to yolo -o out")
    assert [each["code"] for each in result["findings"] if "edge" in each["code"]] == [code]
    assert files.labels("out") == {"train/a": [("cat", clipped)]}
