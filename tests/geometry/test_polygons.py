"""Polygons, against counts of the sample points that they hold."""

import numpy as np
import pytest
import shapely
from hypothesis import given
from random_shapes import generators, random_boxes, random_ring

from yoloprep.geometry import polygons
from yoloprep.geometry.outlines import Outlines

X, Y = np.mgrid[0.25:100:0.5, 0.25:100:0.5]


def inside(rings):
    """Cast a ray from each sample point, and count the edges that it crosses."""
    odd = np.zeros(X.shape, bool)
    for ring in rings:
        for (x0, y0), (x1, y1) in zip(ring, np.roll(ring, 1, axis=0), strict=True):
            if y0 != y1:
                odd ^= ((y0 > Y) != (y1 > Y)) & (x0 + (Y - y0) * (x1 - x0) / (y1 - y0) > X)
    return odd


@given(generators)
def test_clipping_keeps_the_points_in_both(rng):
    ring = random_ring(rng)
    bounds = random_boxes(rng, 1)
    x1, y1, x2, y2 = bounds[0]
    in_box = (x1 < X) & (x2 > X) & (y1 < Y) & (y2 > Y)
    clipped = polygons.clipped(Outlines.of([[ring]]), bounds)
    assert (inside(clipped.rings(0)) == (inside([ring]) & in_box)).all()


@given(generators)
def test_the_iou_is_the_share_of_points_in_both(rng):
    first, second = [random_ring(rng)], [random_ring(rng)]
    expected = (inside(first) & inside(second)).sum() / (inside(first) | inside(second)).sum()
    [iou] = polygons.ious(Outlines.of([first]), Outlines.of([second]))
    assert iou == pytest.approx(expected, abs=0.01)


@given(generators)
def test_holes_and_parts_keep_their_area(rng):
    shape = shapely.Polygon(random_ring(rng)) - shapely.Point(50, 50).buffer(3)
    shape |= shapely.box(200, 200, 210, 210)
    outlines = polygons.from_shapes(np.array([shape]))
    assert outlines.areas()[0] == pytest.approx(shape.area)
    assert (polygons.to_shapes(outlines)[0] ^ shape).area < 1e-6
