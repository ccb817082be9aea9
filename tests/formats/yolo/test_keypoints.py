"""Labels that a model wrote: confidences, predicted keypoints and a tracker's ids."""

import files
import numpy as np
import pytest
from running import codes, fails, finding, run

POINTS = 17
BOXES = np.array([[0.3, 0.5, 0.2, 0.6], [0.7, 0.4, 0.3, 0.5], [0.5, 0.6, 0.5, 0.4]])


def people():
    """(object, keypoint, x y confidence); the last four of each were not found."""
    rng = np.random.default_rng(0)
    places = BOXES[:, None, :2] + rng.uniform(-0.5, 0.5, (3, POINTS, 2)) * BOXES[:, None, 2:]
    confidences = rng.uniform(0.5, 1, (3, POINTS, 1))
    confidences[:, -4:] -= 0.5
    return np.concatenate([places, confidences], axis=2).round(4)


def write(rows, ending="", **description):
    text = "".join(f"0 {' '.join(f'{value:g}' for value in row)}{ending}\n" for row in rows)
    files.yolo("in", {"train/a.jpg": text}, **description)


def with_boxes(keypoints):
    return np.hstack([BOXES, keypoints.reshape(len(BOXES), -1)])


def written():
    return np.array(files.rows("out")["train/a"])[:, 1:]


@pytest.mark.parametrize("score", ["", " 0.9"])
@pytest.mark.parametrize("option", ["", "--task pose"])
@pytest.mark.parametrize("declared", [{}, {"kpt_shape": [POINTS, 3]}])
def test_keypoint_confidences_become_flags(score, option, declared):
    write(with_boxes(people()), score, **declared)
    result = run(f"convert yolo2yolo in -o out {option}")
    expected = people()
    expected[..., 2], expected[:, -4:] = 2, 0
    assert written() == pytest.approx(with_boxes(expected))
    assert "unsure-keypoint" in codes(result)
    assert ("keypoints-assumed" in codes(result)) == (not declared)


def test_predicted_keypoints_are_no_polygon_for_detection():
    write(with_boxes(people()), " 0.9")
    run("convert yolo2yolo in -o out --task detect")
    assert written() == pytest.approx(BOXES)


def test_flags_before_a_confidence():
    flagged = people()
    flagged[..., 2] = 2
    write(with_boxes(flagged), " 0.9")
    run("convert yolo2yolo in -o out")
    assert written() == pytest.approx(with_boxes(flagged))


@pytest.mark.parametrize("count", [6, 15, 16, 17])
@pytest.mark.parametrize("score", ["", " 0.9"])
@pytest.mark.parametrize("option", ["", "--task pose"])
def test_plain_keypoints_are_told_from_polygons(count, score, option):
    pairs = people()[:, :count, :2]
    pairs[0, 1] = 0  # not labelled
    write(with_boxes(pairs), score)
    assert "keypoints-assumed" in codes(run(f"convert yolo2yolo in -o out {option}"))
    assert written()[:, :4] == pytest.approx(BOXES)
    assert written()[:, 4:].reshape(3, count, 3)[..., :2] == pytest.approx(pairs)


@pytest.mark.parametrize("count", [1, 2, 3])
@pytest.mark.parametrize("option", ["", "--task detect", "--task pose"])
def test_too_few_plain_keypoints_need_their_shape(count, option):
    pairs = people()[:, :count, :2]
    write(with_boxes(pairs))
    error = fails(f"convert yolo2yolo in -o out {option}", 2)["error"]
    assert f"kpt_shape: [{count}, 2]" in error
    write(with_boxes(pairs), kpt_shape=[count, 2])
    run("convert yolo2yolo in -o out")
    assert written()[:, 4:].reshape(3, count, 3)[..., :2] == pytest.approx(pairs)


def test_flags_that_are_never_2_make_no_polygon():
    write([[0.3, 0.5, 0.2, 0.6, 0.25, 0.4, 1, 0, 0, 0]])
    run("convert yolo2yolo in -o out --task detect")
    assert written() == pytest.approx(BOXES[:1])


def test_small_quadrilaterals_that_fit_a_box_stay_polygons():
    corners = np.array([0, 0, 0.03, 0.01, 0.02, 0.04, -0.01, 0.03])
    rings = [(corners + place).round(4) for place in np.linspace(0.2, 0.5, 12)]
    write(rings)
    run("convert yolo2yolo in -o out")
    assert written() == pytest.approx(np.array(rings))


@pytest.mark.parametrize("corners", [8, 19, 28])
def test_polygons_of_one_length_stay_polygons(corners):
    angles = np.arange(corners) * 2 * np.pi / corners
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    rings = [(0.5 + circle * radius).round(4).ravel() for radius in np.linspace(0.05, 0.4, 9)]
    write(rings)
    run("convert yolo2yolo in -o out")
    assert written() == pytest.approx(np.array(rings))


@pytest.mark.parametrize("ending", [" 0.9 2", " 0.9 31", " 7"])
def test_a_tracked_polygon_is_read(ending):
    ring = [0.1, 0.1, 0.5, 0.1, 0.5, 0.6, 0.3, 0.7, 0.1, 0.6]
    write([ring], ending)
    run("convert yolo2yolo in -o out")
    assert written().tolist() == [ring]


def test_tracked_keypoints_are_read():
    rows = with_boxes(people())
    write(np.column_stack([rows, [0.9] * 3, [1, 2, 5]]))
    assert run("convert yolo2yolo in -o out")["task"] == "pose"
    assert written()[:, :6] == pytest.approx(rows[:, :6])


@pytest.mark.parametrize("ending", [" 0.9 1", " 0.9 2", " 0.9 31", " 7"])
def test_ids_that_repeat_in_a_frame_are_named(ending):
    write(BOXES, ending)
    assert "track id" in finding(fails("convert yolo2yolo in -o out"), "bad-row")["message"]


@pytest.mark.parametrize("id", [1, 2, 31])
def test_keypoints_whose_ids_repeat_are_refused(id):
    write(with_boxes(people()), f" 0.9 {id}")
    assert "bad-row" in codes(fails("convert yolo2yolo in -o out"))


@pytest.mark.parametrize(
    ("ring", "option"),
    [([0.4, 0.5, 0.9, 1, 0.1, 1], ""), ([0.1, 0.5, 0.9, 0.5, 0.5, 1], "--task segment")],
)
def test_a_polygon_may_end_on_the_lower_edge(ring, option):
    write([ring])
    run(f"convert yolo2yolo in -o out {option}")
    assert written().tolist() == [ring]


def test_a_threshold_without_confidences_is_a_warning():
    write(BOXES)
    assert codes(run("convert yolo2yolo in -o out --min-score 0.5")) == {"no-scores"}


@pytest.mark.parametrize(
    ("angle", "option"), [(0.7, "--task obb"), (90, "--task obb"), (90, ""), (45.5, ""), (-0.3, "")]
)
def test_an_angle_column_is_named(angle, option):
    write(BOXES, f" {angle}")
    result = fails(f"convert yolo2yolo in -o out {option}")
    assert "angle column" in finding(result, "bad-row")["message"]
