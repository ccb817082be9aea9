"""Reading Label Studio's JSON."""

import json

import files
import pytest
from one_image import BOX, CAT, converted
from running import codes, fails, finding, run

CONVERT = "convert auto2yolo in -o out"
SIZE = {"original_width": 100, "original_height": 80}
RECTANGLE = {"x": 10, "y": 25, "width": 30, "height": 50}


def region(kind="rectanglelabels", name="cat", value=RECTANGLE, size=SIZE, **fields):
    return {"type": kind, "value": {**value, kind: [name]}, **size, **fields}


def task(*results, link="a.jpg", **fields):
    return {"data": {"photo": link}, "annotations": [{"result": results}], **fields}


def export(*tasks):
    files.image("in/a.jpg")
    files.write("in/project-1.json", json.dumps(tasks))


@pytest.mark.parametrize(
    "link",
    [
        "/data/upload/3/1a2b3c4d-a.jpg",
        "/data/local-files/?d=my%20photos/a.jpg",
        "s3://bucket/photos/a.jpg",
        "https://example.com/photos/a.jpg?signature=b.png",
    ],
)
def test_links(link):
    export(task(region(), link=link))
    assert converted()[1] == [CAT]


ELLIPSE = {"x": 50, "y": 50, "radiusX": 20, "radiusY": 12.5}


@pytest.mark.parametrize(
    ("results", "box"),
    [
        ([region(size={})], BOX),
        ([region(value={**RECTANGLE, "x": 50, "rotation": 90})], (10, 20, 50, 50)),
        ([region("polygonlabels", value={"points": [[10, 25], [40, 25], [20, 75]]})], BOX),
        ([region("ellipselabels", value=ELLIPSE)], (30, 30, 70, 50)),
        ([region("ellipselabels", value={**ELLIPSE, "rotation": 90})], (40, 20, 60, 60)),
        ([region("rectangle", id="r"), region("labels", id="r")], BOX),
    ],
)
def test_shapes(results, box):
    export(task(*results))
    assert converted()[1] == [("cat", box)]


def test_only_a_submitted_task_is_a_background():
    for name in "bcd":
        files.image(f"in/{name}.jpg")
    export(
        task(region()),
        task(link="b.jpg"),
        task(link="c.jpg", annotations=[{"result": [], "was_cancelled": True}]),
        task(link="d.jpg", annotations=[], predictions=[{"result": [region()]}]),
    )
    assert "unlabelled-task" in codes(run(CONVERT))
    assert files.labels("out") == {"train/a": [CAT], "train/b": []}


@pytest.mark.parametrize("mark", [{"updated_at": "2025-03-01"}, {"ground_truth": True}])
def test_the_ground_truth_or_latest_annotation_counts(mark):
    other = {"result": [region(name="dog")], "updated_at": "2025-02-01"}
    export(task(annotations=[{"result": [region()], **mark}, other]))
    result, labels = converted()
    assert labels == [CAT]
    assert result["objects"]["dropped"] == {"other-annotation": 1}


def test_a_keypoint_goes_to_its_parent_or_the_only_box_around_it():
    wide = region(value={**RECTANGLE, "width": 80}, id="wide")
    in_both = region("keypointlabels", "nose", {"x": 20, "y": 50}, parentID="small")
    in_one = region("keypointlabels", "nose", {"x": 70, "y": 50})
    export(task(region(id="small"), wide, in_both, in_one))
    run(f"{CONVERT} --task pose")
    assert [row[5:] for row in files.rows("out")["train/a"]] == [[0.2, 0.5, 2], [0.7, 0.5, 2]]


def test_a_brush_mask_is_not_passed_over():
    export(task(region(), region("brushlabels", value={"rle": [0]})))
    assert "brush" in finding(fails(CONVERT), "unread-labels")["message"]


@pytest.mark.parametrize("kind", ["RectangleLabels", "", "labels"])
def test_a_region_of_an_unknown_type_makes_no_background(kind):
    export(task(region(kind, id="r")))
    assert repr(kind) in finding(fails(CONVERT), "bad-row")["message"]


def test_what_is_said_about_a_region_is_no_region():
    export(task(region(id="r"), region("textarea", id="r"), region("choices", value={})))
    assert converted()[1] == [CAT]


def test_malformed_tasks_are_called_broken():
    files.image("in/a.jpg")
    files.write(
        "in/project-1.json", "// exported today\n" + json.dumps([task(region(from_name="a"))])
    )
    assert "malformed" in finding(fails(CONVERT), "broken-file")["message"]
