"""Reading COCO files."""

import files
import pytest
from running import codes, fails, run

from yoloprep.core.codes import REMEDY
from yoloprep.formats import WRITABLE, writer_for


def source(keypoints):
    person = {1: {"name": "cat", "keypoints": ["nose"]}}
    files.coco("in/train.json", {"a.jpg": [{"keypoints": keypoints}]}, person)


@pytest.mark.parametrize("to", ["hf", "csv", "yolo"])
def test_keypoints_that_are_left_out_get_a_note(to):
    source([20, 30, 2])
    assert "unused-keypoints" in codes(run(f"convert in --to {to} -o out"))


@pytest.mark.parametrize(
    ("keypoints", "command"),
    [
        ([0, 0, 0], "convert in --to yolo -o out"),
        ([20, 30, 2], "convert in --to yolo -o out --task detect"),
        ([20, 30, 2], "convert in --to coco -o out"),
        ([20, 30, 2], "stats in"),
    ],
)
def test_no_note_where_no_keypoint_is_lost_unasked(keypoints, command):
    source(keypoints)
    assert "unused-keypoints" not in str(run(command))


def test_every_format_that_holds_keypoints_is_suggested():
    source([20, 30, 2])
    error = fails("convert in --to csv -o out --task pose", 2)["error"]
    for name in WRITABLE:
        assert (name in error) == writer_for(name).HOLDS_SHAPES
        assert (name in REMEDY["unused-keypoints"]) == writer_for(name).HOLDS_SHAPES
