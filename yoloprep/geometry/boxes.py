"""All box arithmetic. Boxes are (N, 4) continuous pixel edges: x1, y1, x2, y2.

A `size` is (N, 2): the width and height of each box's image. The work is done on whole columns,
since NumPy is several times slower along a short last axis.
"""

import numpy as np

from yoloprep.core.arrays import Array

YOLO_DECIMALS = 6
_YOLO_ROUNDING = 0.5001 * 10.0**-YOLO_DECIMALS  # the most that writing moves a fraction


def whole(size: Array) -> Array:
    """Return the boxes that cover whole images of these sizes."""
    return np.concatenate([np.zeros_like(size), size], axis=-1)


def sides(box: Array) -> Array:
    """Return the (N, 2) width and height of each box."""
    x1, y1, x2, y2 = box.T
    return np.column_stack([x2 - x1, y2 - y1])


def areas(box: Array) -> Array:
    """Return the area of each of (..., 4) boxes."""
    product: Array = (box[..., 2] - box[..., 0]) * (box[..., 3] - box[..., 1])
    return product


def from_xywh(xywh: Array) -> Array:
    """Convert from COCO's left, top, width and height."""
    x, y, width, height = xywh.T
    return np.column_stack([x, y, x + width, y + height])


def one_from_xywh(x: float, y: float, width: float, height: float) -> tuple[float, ...]:
    """Convert a single box from left, top, width and height, without the cost of an array."""
    return x, y, x + width, y + height


def to_xywh(box: Array) -> Array:
    """Convert to COCO's left, top, width and height."""
    x1, y1, x2, y2 = box.T
    return np.column_stack([x1, y1, x2 - x1, y2 - y1])


def from_cxcywh(cxcywh: Array) -> Array:
    """Convert from centre x, centre y, width and height."""
    x, y, width, height = cxcywh.T
    return np.column_stack([x - width / 2, y - height / 2, x + width / 2, y + height / 2])


def _axis_fractions(edges: Array, side: Array) -> tuple[Array, Array]:
    """Return the centres and lengths of (2, N) intervals, as fractions of `side`."""
    start, stop = edges
    return (start + stop) / 2 / side, (stop - start) / side


def to_fractions(box: Array, size: Array) -> Array:
    """Convert to YOLO's centre x, centre y, width and height, as fractions of the image."""
    x, width = _axis_fractions(box.T[0::2], size[..., 0])
    y, height = _axis_fractions(box.T[1::2], size[..., 1])
    return np.column_stack([x, y, width, height])


def snapped(box: Array, size: Array) -> Array:
    """Undo the rounding of boxes that were read from YOLO text.

    An axis takes whole or two-decimal edges if those would have been written as the same text.
    """
    box = box.copy()
    for axis, side in enumerate(size.T.astype(float)):
        edges = np.ascontiguousarray(box.T[axis::2])
        read_centre, read_length = _axis_fractions(edges, side)
        for decimals in (2, 0):
            rounded = edges.round(decimals)
            centre, length = _axis_fractions(rounded, side)
            error = np.maximum(abs(centre - read_centre), abs(length - read_length))
            np.copyto(edges, rounded, where=error < _YOLO_ROUNDING)
        box.T[axis::2] = edges
    return box


def ordered(box: Array) -> Array:
    """Swap edges where needed, so that x1 <= x2 and y1 <= y2."""
    x1, y1, x2, y2 = box.T
    left = np.minimum(x1, x2)
    top = np.minimum(y1, y2)
    right = np.maximum(x1, x2)
    bottom = np.maximum(y1, y2)
    return np.column_stack([left, top, right, bottom])


def clipped(box: Array, bounds: Array) -> Array:
    """Clip (..., 4) boxes to the boxes `bounds`. The two broadcast."""
    shape = np.broadcast_shapes(box.shape, bounds.shape)
    inside = np.empty(shape)
    for edge in range(4):
        axis = edge % 2
        low = bounds[..., axis]
        high = bounds[..., axis + 2]
        stated = box[..., edge]
        above_low = np.maximum(stated, low)
        target = inside[..., edge]
        np.minimum(above_low, high, out=target)
    return inside


def covering_pixels(box: Array, width: int, height: int) -> Array:
    """Return (N, 4) integer boxes of the pixels that each box touches: one at least."""
    edges = box.round(3)  # an edge that was stored as a fraction may lie a hair beyond its pixel
    low = np.floor(edges[:, :2]).clip(0, (width - 1, height - 1))
    high = np.ceil(edges[:, 2:]).clip(low + 1, (width, height))
    return np.hstack([low, high]).astype(np.int64)


def shares_within(box: Array, others: Array) -> Array:
    """Return, as (N, M), the share of each of M `others` that lies in each of N boxes."""
    shares: Array = areas(clipped(others[None], box[:, None])) / areas(others)
    return shares


def ious(box: Array, other: Array) -> Array:
    """Return the intersection over union of each box with the other in its row. None is empty."""
    shared = areas(clipped(box, other))
    ratios: Array = shared / (areas(box) + areas(other) - shared)
    return ratios


def left_edge_range(box: Array, least_iou: float) -> tuple[Array, Array]:
    """Return the least and greatest x1 of any box that overlaps each of these by `least_iou`."""
    right = box[:, 2]
    width = right - box[:, 0]
    return right - width / least_iou, right - width * least_iou


def edge_distances(box: Array, other: Array) -> Array:
    """Return the greatest distance between an edge of each box and the same edge of the other."""
    x1, y1, x2, y2 = np.abs(box - other).T
    top_left = np.maximum(x1, y1)
    bottom_right = np.maximum(x2, y2)
    distances: Array = np.maximum(top_left, bottom_right)
    return distances


def padded(box: Array, margin: float) -> Array:
    """Grow each box by `margin` pixels on every side."""
    return box + np.array([-margin, -margin, margin, margin])


def at_least(box: Array, side: float) -> Array:
    """Grow each box about its centre, until its width and height are `side` pixels or more."""
    margins = np.maximum(side - sides(box), 0) / 2
    return box + np.hstack([-margins, margins])


def contain(box: Array, others: Array) -> Array:
    """Return, as (N, M), whether each of M `others` lies wholly in each of N boxes."""
    inside: Array = (clipped(others[None], box[:, None]) == others).all(axis=2)
    return inside


def corners(box: Array) -> Array:
    """Return the (N, 4, 2) corners, clockwise from the top left."""
    return box[:, [[0, 1], [2, 1], [2, 3], [0, 3]]]


def ellipses(box: Array, steps: int = 64) -> Array:
    """Return (N, steps, 2) points on the ellipse that each box encloses."""
    angles = np.arange(steps) * (2 * np.pi / steps)
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    points: Array = box[:, None, :2] + (circle + 1) * sides(box)[:, None] / 2
    return points


def extents(points: Array, starts: Array) -> Array:
    """Return the box around each run of (P, 2) points. Runs begin at `starts`; none is empty."""
    return np.hstack([np.minimum.reduceat(points, starts), np.maximum.reduceat(points, starts)])
