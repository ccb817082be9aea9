"""Oriented boxes, as four corners from which a trainer recovers the right rectangle.

Trainers take the smallest rectangle around the corners, and reject corners outside the image.
"""

from itertools import combinations

import numpy as np
import shapely

from yoloprep.core.arrays import Array, owners, ranks
from yoloprep.geometry import boxes, polygons, transforms
from yoloprep.geometry.outlines import Outlines

_SHRINKS = (1, 0.97, 0.92, 0.85)
_SHORT_STEP = 1e-3  # of a side; over so short a step, perspective hardly changes an angle
_TIE = 1.01  # rounding could make either of two rectangles the smaller


def from_outlines(outlines: Outlines, size: Array) -> Outlines:
    """The smallest rectangle around each outline that is not a convex quadrilateral already."""
    shapes = polygons.to_shapes(outlines)
    convex = shapely.area(shapely.convex_hull(shapes)) <= shapely.area(shapes) * (1 + 1e-6)
    rows = np.flatnonzero((outlines.point_counts != 4) | ~convex)
    return refitted(outlines, rows, size, wholes=outlines[rows])


def refitted(
    outlines: Outlines, rows: Array, size: Array, wholes: Outlines, matrices: Array | None = None
) -> Outlines:
    """Replace the outlines at `rows` with oriented boxes at the angle of the whole objects.

    `size` is the (width, height) of each outline's image. `wholes` has, for each of the rows, the
    object before it was cut. `matrices`, (len(rows), 9), says how each has moved since.
    """
    along = _directions(wholes)
    if matrices is not None:
        start = wholes.points[wholes.starts[:-1]]
        ends = np.stack([start, start + _SHORT_STEP * along])
        along = np.subtract(*transforms.move_points(ends, matrices))
    return outlines.replaced(rows, _fitted(outlines[rows], along, size[rows]))


def _directions(outlines: Outlines) -> Array:
    """Along the longer side of the smallest rectangle around each outline."""
    owner = owners(outlines.point_counts)
    envelopes = shapely.oriented_envelope(shapely.multipoints(outlines.points, indices=owner))
    points, index = shapely.get_coordinates(envelopes, return_index=True)
    first, last = (np.searchsorted(index, np.arange(len(outlines)), s) for s in ("left", "right"))
    a, b, c = (points[np.minimum(first + step, last - 1)] for step in range(3))
    longer = np.where((np.hypot(*(b - a).T) >= np.hypot(*(c - b).T))[:, None], b - a, c - b)
    return np.where(longer.any(axis=1, keepdims=True), longer, (1, 0))


def _fitted(outlines: Outlines, along: Array, size: Array) -> Outlines:
    """The rectangle of that direction around each outline, or a quadrilateral that stands for it.

    Where the rectangle leaves the image, that is the one in what remains that reads most like it.
    A cut-off corner is a triangle, which fits two rectangles; blunting its tips settles which.
    """
    along = _unit(along)
    local = outlines.at(_turned(outlines.points, along.repeat(outlines.point_counts, 0), -1))
    rectangles = _turned(boxes.corners(local.extents(np.zeros((len(along), 4)))), along[:, None], 1)
    depths = np.minimum(rectangles, size[:, None] - rectangles).min(axis=2)
    quads, likeness = rectangles.clip(0, size[:, None]), np.zeros(len(along))
    rows = np.flatnonzero(depths.min(axis=1) < -1e-6)
    for shrink in _SHRINKS:
        rows = rows[likeness[rows] < shrink**2 - 1e-6]  # or this one could be no better
        if not len(rows):
            break
        anchors = rectangles[rows, depths[rows].argmax(axis=1), None]
        smaller = Outlines.uniform(anchors + shrink * (rectangles[rows] - anchors))
        inside = polygons.clipped(smaller, boxes.whole(size[rows]))
        tried, owner = _quads_in(inside)
        score = _likeness(tried, rectangles[rows[owner]]).round(6)
        order = np.lexsort((-Outlines.uniform(tried).areas(), -score, owner))
        best = order[ranks(owner[order]) == 0]
        best = best[score[best] > likeness[rows[owner[best]]]]
        quads[rows[owner[best]]], likeness[rows[owner[best]]] = tried[best], score[best]
    return Outlines.uniform(quads)


def _turned(points: Array, along: Array, sign: int) -> Array:
    """By the angle of the unit vectors `along`, or back by it."""
    x, y, cos, sin = points[..., 0], points[..., 1], along[..., 0], sign * along[..., 1]
    return np.stack([x * cos - y * sin, x * sin + y * cos], axis=-1)


def _likeness(quads: Array, meant: Array) -> Array:
    """The share of the meant rectangle that each spans, less for any turn a trainer could see."""

    def area_along(points: Array, along: Array) -> Array:
        x, y = np.ascontiguousarray(_turned(points, along[:, None], -1).T)
        area: Array = np.ptp(x, axis=0) * np.ptp(y, axis=0)
        return area

    along = _unit(meant[:, 1] - meant[:, 0])
    edges = _unit(np.roll(quads, 1, axis=1) - quads).swapaxes(0, 1)
    areas = np.array([area_along(quads, edge) for edge in edges])  # the smallest lies along one
    turns = np.abs(_turned(edges, along, -1).prod(axis=2)) * (areas <= _TIE * areas.min(axis=0))
    score: Array = area_along(quads, along) / area_along(meant, along) / (1 + 4 * turns.max(axis=0))
    return score


def _unit(vectors: Array) -> Array:
    unit: Array = vectors / np.hypot(vectors[..., :1], vectors[..., 1:])
    return unit


def _quads_in(convex: Outlines) -> tuple[Array, Array]:
    """Every quadrilateral on the corners of each outline, and whose it is."""
    quads, whose, counts = [np.zeros((0, 4, 2))], [np.zeros(0, int)], convex.point_counts
    for count in set(counts.tolist()) - {0}:
        rows = np.flatnonzero(counts == count)
        rings = convex[rows].points.reshape(len(rows), count, 2)
        if count == 3:
            rings = np.hstack([rings, (rings[:, :1] + rings[:, 2:]) / 2])
        choices = list(combinations(range(rings.shape[1]), 4))
        quads.append(rings[:, choices].reshape(-1, 4, 2))
        whose.append(rows.repeat(len(choices)))
    return np.concatenate(quads), np.concatenate(whose)
