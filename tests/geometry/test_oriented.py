"""Oriented boxes, against the smallest rectangles that OpenCV finds."""

import cv2
import numpy as np
import pytest
import shapely
from hypothesis import given
from random_shapes import generators, random_ring

from yoloprep.geometry import oriented
from yoloprep.geometry.outlines import Outlines


def quad_of(ring, side):
    return oriented.from_outlines(Outlines.of([[ring]]), np.array([[side, side]])).points


@given(generators)
def test_an_outline_gets_its_smallest_rectangle(rng):
    ring = random_ring(rng) + 100
    _, (width, height), _ = cv2.minAreaRect(ring.astype(np.float32))
    rectangle = shapely.Polygon(quad_of(ring, 300))
    assert rectangle.area == pytest.approx(width * height, rel=1e-3)
    assert rectangle.buffer(1e-6).contains(shapely.Polygon(ring))


@given(generators)
def test_corners_stay_in_the_image(rng):
    ring = random_ring(rng)
    ring -= ring.min(axis=0)
    side = np.ceil(ring.max())
    quad = quad_of(ring, side)
    outline = shapely.Polygon(ring)
    assert quad.shape == (4, 2)
    assert 0 <= quad.min() <= quad.max() <= side
    assert (shapely.Polygon(quad) & outline).area > outline.area / 2


@given(generators)
def test_a_rectangle_stays_as_it_is(rng):
    ring = cv2.boxPoints(((50, 50), rng.uniform(2, 60, 2).tolist(), rng.uniform(0, 180)))
    assert (quad_of(ring.astype(float), 100) == ring).all()
