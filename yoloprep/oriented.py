"""Oriented boxes, as four corners from which a trainer recovers the right rectangle.

Trainers take the smallest rectangle around the corners, and reject corners outside the image.
"""

from itertools import combinations

import numpy as np
import shapely

from yoloprep import boxes, polygons
from yoloprep.arrays import Array
from yoloprep.outlines import Outlines

_SHRINKS = (1, 0.95, 0.9, 0.8, 0.6, 0.4, 0.2, 0.05)
_CLEARLY_LARGER = 1.01
_SAME_ANGLE = np.sin(np.radians(1))


def from_outlines(outlines: Outlines, size: Array) -> Outlines:
    """The smallest rectangle around each outline that is not a convex quadrilateral already."""
    shapes = polygons.to_shapes(outlines)
    convex = shapely.area(shapely.convex_hull(shapes)) <= shapely.area(shapes) * (1 + 1e-6)
    rows = np.flatnonzero((outlines.point_counts != 4) | ~convex)
    others = outlines[rows]
    return outlines.replaced(rows, fitted(others, directions(others), size[rows]))


def directions(outlines: Outlines) -> Array:
    """Along the longer side of the smallest rectangle around each outline."""
    owner = np.arange(len(outlines)).repeat(outlines.point_counts)
    envelopes = shapely.oriented_envelope(shapely.multipoints(outlines.points, indices=owner))
    points, index = shapely.get_coordinates(envelopes, return_index=True)
    first, last = (np.searchsorted(index, np.arange(len(outlines)), s) for s in ("left", "right"))
    a, b, c = (points[np.minimum(first + step, last - 1)] for step in range(3))
    longer = np.where((np.hypot(*(b - a).T) >= np.hypot(*(c - b).T))[:, None], b - a, c - b)
    return np.where(longer.any(axis=1, keepdims=True), longer, (1, 0))


def fitted(outlines: Outlines, along: Array, size: Array) -> Outlines:
    """The rectangle of that direction around each outline, or a quadrilateral that stands for it.

    Where the rectangle leaves the image, this is the largest quadrilateral in what remains. That
    may fit another angle as well, as a cut-off corner does; the rectangle then shrinks until not.
    """
    along = along / np.hypot(*along.T)[:, None]
    local = outlines.at(_turned(outlines.points, along.repeat(outlines.point_counts, 0), -1))
    rectangles = _turned(boxes.corners(local.extents(np.zeros((len(along), 4)))), along[:, None], 1)
    quads = rectangles.clip(0, size[:, None])
    waiting = np.flatnonzero(np.abs(quads - rectangles).max(axis=(1, 2), initial=0) > 1e-6)
    centres = (
        np.add.reduceat(outlines.points, outlines.starts[:-1]) / outlines.point_counts[:, None]
    )
    for shrink in _SHRINKS:
        if not len(waiting):
            break
        centre = centres[waiting, None]
        smaller = Outlines.uniform(centre + shrink * (rectangles[waiting] - centre))
        inside = polygons.clipped(smaller, boxes.whole(size[waiting]))
        waiting, inside = waiting[inside.present], inside[np.flatnonzero(inside.present)]
        for number, row in enumerate(waiting.tolist()):
            quads[row] = _largest_quad(inside.rings(number)[0])
        waiting = waiting[~_shows_direction(quads[waiting], along[waiting])]
    return Outlines.uniform(quads)


def _turned(points: Array, along: Array, sign: int) -> Array:
    """By the angle of the unit vectors `along`, or back by it."""
    x, y, cos, sin = points[..., 0], points[..., 1], along[..., 0], sign * along[..., 1]
    return np.stack([x * cos - y * sin, x * sin + y * cos], axis=-1)


def _shows_direction(quads: Array, along: Array) -> Array:
    """Whether every other rectangle around each is larger. The smallest lies along an edge."""

    def area_along(direction: Array) -> Array:
        area: Array = np.ptp(_turned(quads, direction[:, None], -1), axis=1).prod(axis=1)
        return area

    clear, own = np.ones(len(quads), bool), area_along(along)
    for edge in (np.roll(quads, 1, axis=1) - quads).transpose(1, 0, 2):
        unit = edge / np.hypot(*edge.T)[:, None]
        same = np.abs(_turned(unit, along, -1)).min(axis=1) < _SAME_ANGLE
        clear &= same | (area_along(unit) > _CLEARLY_LARGER * own)
    return clear


def _largest_quad(ring: Array) -> Array:
    if len(ring) == 3:
        return np.vstack([ring, (ring[0] + ring[2]) / 2])
    if len(ring) == 4:
        return ring
    quads = ring[np.array(list(combinations(range(len(ring)), 4)))]
    largest: Array = quads[Outlines.uniform(quads).areas().argmax()]
    return largest
