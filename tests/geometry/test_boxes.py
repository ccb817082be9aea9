"""Box arithmetic, against shapely and pycocotools."""

import numpy as np
import pytest
import shapely
from hypothesis import given
from pycocotools import mask
from random_shapes import generators, random_boxes

from yoloprep.geometry import boxes


@given(generators)
def test_overlaps_equal_those_of_pycocotools(rng):
    first, second = random_boxes(rng), random_boxes(rng)
    columns = boxes.to_xywh(first), boxes.to_xywh(second)
    assert boxes.ious(first, second) == pytest.approx(mask.iou(*columns, [0] * 20).diagonal())
    assert pytest.approx(mask.iou(*columns, [1] * 20)) == boxes.shares_within(second, first).T


@given(generators)
def test_clipping_leaves_the_intersection(rng):
    box, bounds = random_boxes(rng), random_boxes(rng)
    shared = shapely.intersection(shapely.box(*box.T), shapely.box(*bounds.T))
    meet = shapely.area(shared) > 0
    clipped = boxes.clipped(box, bounds)
    assert boxes.areas(clipped) == pytest.approx(shapely.area(shared))
    assert clipped[meet] == pytest.approx(shapely.bounds(shared[meet]))


@given(generators)
def test_conversions_come_back(rng):
    box = random_boxes(rng)
    size = rng.integers(100, 4000, (20, 2))
    assert boxes.from_xywh(boxes.to_xywh(box)) == pytest.approx(box)
    assert boxes.from_cxcywh(boxes.to_fractions(box, size) * np.tile(size, 2)) == pytest.approx(box)
    assert (boxes.ordered(box[:, [2, 1, 0, 3]]) == box).all()


@given(generators)
def test_whole_pixels_survive_yolo_text(rng):
    box = random_boxes(rng).round()
    size = rng.integers(100, 4000, (20, 2))
    read = boxes.from_cxcywh(boxes.to_fractions(box, size).round(6) * np.tile(size, 2))
    assert (boxes.snapped(read, size) == box).all()


@given(generators)
def test_the_range_of_left_edges_misses_no_overlap(rng):
    box = random_boxes(rng)
    other = boxes.ordered(box + rng.normal(0, 4, box.shape) * (1, 0, 0.2, 0))
    low, high = boxes.left_edge_range(box, 0.6)
    in_range = (low <= other[:, 0]) & (other[:, 0] <= high)
    assert in_range[boxes.ious(box, other) >= 0.6].all()
