"""Oriented boxes, as four corners from which a trainer recovers the right rectangle.

Trainers take the smallest rectangle around the corners, and reject corners outside the image.
Quads and rectangles are (N, 4, 2) corners, in pixels. A `size` is each one's image's (N, 2).
"""

from itertools import combinations

import numpy as np
import shapely

from yoloprep.core.arrays import Array, owners, ranks
from yoloprep.geometry import boxes, polygons, transforms
from yoloprep.geometry.outlines import Outlines

_ROUNDING = 1e-6
_SCORE_DECIMALS = 6
_SHRINKS = (1, 0.97, 0.92, 0.85)  # scales at which a rectangle over the edge is tried
_SHORT_STEP = 1e-3  # of a side; over so short a step, perspective hardly changes an angle
_TIE = 1.01  # areas within this ratio: rounding could make either rectangle the smaller
_TURN_PENALTY = 4  # the weight of a wrong angle against a loss of area


def from_outlines(outlines: Outlines, size: Array) -> Outlines:
    """Replace each outline that is not a convex quad with the smallest rectangle around it."""
    shapes = polygons.to_shapes(outlines)
    convex = shapely.area(shapely.convex_hull(shapes)) <= shapely.area(shapes) * (1 + _ROUNDING)
    rows = np.flatnonzero((outlines.point_counts != 4) | ~convex)
    return refitted(outlines, rows, size, wholes=outlines[rows])


def refitted(
    outlines: Outlines, rows: Array, size: Array, wholes: Outlines, matrices: Array | None = None
) -> Outlines:
    """Replace the outlines at `rows` with oriented boxes at the angle of the whole objects.

    `wholes` has, for each of the rows, the object before it was cut. `matrices`, (len(rows), 9),
    says how each has moved since.
    """
    direction = _directions(wholes)
    if matrices is not None:
        start = wholes.points[wholes.starts[:-1]]
        ends = np.stack([start, start + _SHORT_STEP * direction])
        moved_start, moved_end = transforms.move_points(ends, matrices)
        direction = moved_start - moved_end
    rectangles = _rectangles_around(outlines[rows], _unit(direction))
    return outlines.replaced(rows, Outlines.uniform(_within_image(rectangles, size[rows])))


def _directions(outlines: Outlines) -> Array:
    """Return the longer side of the smallest rectangle around each outline, as (N, 2) vectors."""
    clouds = shapely.multipoints(outlines.points, indices=owners(outlines.point_counts))
    points, owner = shapely.get_coordinates(shapely.oriented_envelope(clouds), return_index=True)
    rows = np.arange(len(outlines))
    first = np.searchsorted(owner, rows, "left")
    last = np.searchsorted(owner, rows, "right") - 1
    # The envelope of a line or a point has fewer than three corners.
    a, b, c = (points[np.minimum(first + step, last)] for step in range(3))
    first_side = b - a
    second_side = c - b
    first_is_longer = np.hypot(*first_side.T) >= np.hypot(*second_side.T)
    longer = np.where(first_is_longer[:, None], first_side, second_side)
    return np.where(longer.any(axis=1, keepdims=True), longer, (1, 0))


def _rectangles_around(outlines: Outlines, direction: Array) -> Array:
    """Return the rectangle around each outline whose first side has this unit direction."""
    of_points = direction.repeat(outlines.point_counts, axis=0)
    aligned = outlines.at(_rotated_back(outlines.points, of_points))
    box = aligned.extents(np.zeros((len(direction), 4)))
    return _rotated(boxes.corners(box), direction[:, None])


def _within_image(rectangles: Array, size: Array) -> Array:
    """Replace each rectangle that leaves its image with the quad inside that reads most like it.

    A cut-off corner is a triangle, which fits two rectangles; blunting its tips settles which.
    So the rectangle is also tried a little smaller, about its corner that lies deepest inside.
    """
    depths = np.minimum(rectangles, size[:, None] - rectangles).min(axis=2)  # of each corner
    quads = rectangles.clip(0, size[:, None])
    best_score = np.zeros(len(rectangles))
    rows = np.flatnonzero(depths.min(axis=1) < -_ROUNDING)
    for shrink in _SHRINKS:
        rows = rows[best_score[rows] < shrink**2 - _ROUNDING]  # this scale can score no more
        if not len(rows):
            break
        anchors = rectangles[rows, depths[rows].argmax(axis=1), None]
        smaller = Outlines.uniform(anchors + shrink * (rectangles[rows] - anchors))
        candidates, owner = _quads_in(polygons.clipped(smaller, boxes.whole(size[rows])))
        row_of = rows[owner]
        score = _similarity(candidates, rectangles[row_of]).round(_SCORE_DECIMALS)

        # Each rectangle takes its candidate of the highest score, and then of the largest area.
        order = np.lexsort((-Outlines.uniform(candidates).areas(), -score, owner))
        best = order[ranks(owner[order]) == 0]
        better = best[score[best] > best_score[row_of[best]]]
        quads[row_of[better]] = candidates[better]
        best_score[row_of[better]] = score[better]
    return quads


def _quads_in(convex: Outlines) -> tuple[Array, Array]:
    """Return every quad on the corners of each outline, and the row of the outline of each."""
    quads = [np.zeros((0, 4, 2))]
    owner = [np.zeros(0, int)]
    counts = convex.point_counts
    for count in set(counts.tolist()) - {0}:
        rows = np.flatnonzero(counts == count)
        rings = convex[rows].points.reshape(len(rows), count, 2)
        if count == 3:  # the middle of a side serves as the fourth corner
            rings = np.hstack([rings, (rings[:, :1] + rings[:, 2:]) / 2])
        choices = list(combinations(range(rings.shape[1]), 4))
        quads.append(rings[:, choices].reshape(-1, 4, 2))
        owner.append(rows.repeat(len(choices)))
    return np.concatenate(quads), np.concatenate(owner)


def _similarity(quads: Array, rectangles: Array) -> Array:
    """Return the share of each rectangle that its quad spans, less for a wrong angle."""
    direction = _unit(rectangles[:, 1] - rectangles[:, 0])
    share = _spanned_area(quads, direction) / _spanned_area(rectangles, direction)

    # The rectangle that a trainer fits lies along the edge that gives the smallest area.
    edges = _unit(np.roll(quads, 1, axis=1) - quads).swapaxes(0, 1)  # (4, N, 2)
    areas = np.array([_spanned_area(quads, edge) for edge in edges])
    may_be_fitted = areas <= _TIE * areas.min(axis=0)
    turns = np.abs(_rotated_back(edges, direction).prod(axis=2))  # 0 at every right angle
    worst_turn = np.where(may_be_fitted, turns, 0).max(axis=0)
    score: Array = share / (1 + _TURN_PENALTY * worst_turn)
    return score


def _spanned_area(quads: Array, direction: Array) -> Array:
    """Return the area of the rectangle of this unit direction around each quad."""
    x, y = np.ascontiguousarray(_rotated_back(quads, direction[:, None]).T)
    area: Array = np.ptp(x, axis=0) * np.ptp(y, axis=0)
    return area


def _rotated(points: Array, direction: Array) -> Array:
    """Rotate (..., 2) points about the origin, so that the x axis takes this unit direction."""
    x = points[..., 0]
    y = points[..., 1]
    cos = direction[..., 0]
    sin = direction[..., 1]
    return np.stack([x * cos - y * sin, x * sin + y * cos], axis=-1)


def _rotated_back(points: Array, direction: Array) -> Array:
    """Rotate (..., 2) points about the origin, so that this unit direction becomes the x axis."""
    return _rotated(points, direction * (1, -1))


def _unit(vectors: Array) -> Array:
    x = vectors[..., :1]
    y = vectors[..., 1:]
    lengths = np.hypot(x, y)
    unit: Array = vectors / lengths
    return unit
