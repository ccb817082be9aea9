"""All box arithmetic. A box is a row of continuous pixel edges: x1, y1, x2, y2.

The work is done on whole columns, since NumPy is several times slower along a short last axis.
"""

import numpy as np

from yoloprep.core.arrays import Array

YOLO_DECIMALS = 6


def whole(size: Array) -> Array:
    """The boxes that cover images of these (width, height) sizes."""
    return np.concatenate([np.zeros_like(size), size], axis=-1)


def sides(box: Array) -> Array:
    x1, y1, x2, y2 = box.T
    return np.column_stack([x2 - x1, y2 - y1])


def areas(box: Array) -> Array:
    product: Array = (box[..., 2] - box[..., 0]) * (box[..., 3] - box[..., 1])
    return product


def from_xywh(xywh: Array) -> Array:
    x, y, width, height = xywh.T
    return np.column_stack([x, y, x + width, y + height])


def to_xywh(box: Array) -> Array:
    x1, y1, x2, y2 = box.T
    return np.column_stack([x1, y1, x2 - x1, y2 - y1])


def from_cxcywh(cxcywh: Array) -> Array:
    x, y, width, height = cxcywh.T
    return np.column_stack([x - width / 2, y - height / 2, x + width / 2, y + height / 2])


def _axis_fractions(edges: Array, side: Array) -> tuple[Array, Array]:
    start, stop = edges
    return (start + stop) / 2 / side, (stop - start) / side


def to_fractions(box: Array, size: Array) -> Array:
    """Centre and sides as fractions of the image, as YOLO has them."""
    (x, width), (y, height) = map(_axis_fractions, (box.T[::2], box.T[1::2]), size.T)
    return np.column_stack([x, y, width, height])


def snapped(box: Array, size: Array) -> Array:
    """Boxes that came from YOLO text, with its rounding undone.

    An axis takes whole or two-decimal edges if those would have been written as the same text.
    """
    box, rounding = box.copy(), 0.5001 * 10.0**-YOLO_DECIMALS
    for axis, side in enumerate(size.T.astype(float)):
        edges = np.ascontiguousarray(box.T[axis::2])
        read = _axis_fractions(edges, side)
        for decimals in (2, 0):
            plain = edges.round(decimals)
            centre, length = map(np.subtract, _axis_fractions(plain, side), read)
            np.copyto(edges, plain, where=np.maximum(abs(centre), abs(length)) < rounding)
        box.T[axis::2] = edges
    return box


def ordered(box: Array) -> Array:
    x1, y1, x2, y2 = box.T
    low, high = np.minimum, np.maximum
    return np.column_stack([low(x1, x2), low(y1, y2), high(x1, x2), high(y1, y2)])


def clipped(box: Array, bounds: Array) -> Array:
    shape = np.broadcast_shapes(box.shape, bounds.shape)
    inside = np.empty(shape)
    for edge in range(4):
        low, high = bounds[..., edge % 2], bounds[..., edge % 2 + 2]
        np.minimum(np.maximum(box[..., edge], low), high, out=inside[..., edge])
    return inside


def shares_within(box: Array, others: Array) -> Array:
    """For each of `box` and each of `others`, the share of the other that lies in the box."""
    shares: Array = areas(clipped(others[None], box[:, None])) / areas(others)
    return shares


def ious(box: Array, other: Array) -> Array:
    """Intersection over union of each box with the other in its row. No box may be empty."""
    shared = areas(clipped(box, other))
    ratios: Array = shared / (areas(box) + areas(other) - shared)
    return ratios


def left_edge_range(box: Array, least_iou: float) -> tuple[Array, Array]:
    """The least and greatest x1 of any box that overlaps each of these by `least_iou`."""
    right = box[:, 2]
    width = right - box[:, 0]
    return right - width / least_iou, right - width * least_iou


def edge_distances(box: Array, other: Array) -> Array:
    """The greatest distance between an edge of each box and the same edge of the other."""
    x1, y1, x2, y2 = np.abs(box - other).T
    distances: Array = np.maximum(np.maximum(x1, y1), np.maximum(x2, y2))
    return distances


def padded(box: Array, margin: float) -> Array:
    return box + np.array([-margin, -margin, margin, margin])


def corners(box: Array) -> Array:
    """Four points for each box, clockwise from the top left."""
    return box[:, [[0, 1], [2, 1], [2, 3], [0, 3]]]


def ellipses(box: Array, steps: int = 64) -> Array:
    """Points on the ellipse that each box encloses."""
    angles = np.arange(steps) * (2 * np.pi / steps)
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    points: Array = box[:, None, :2] + (circle + 1) * sides(box)[:, None] / 2
    return points


def extents(points: Array, starts: Array) -> Array:
    """The box around each run of points. No run may be empty."""
    return np.hstack([np.minimum.reduceat(points, starts), np.maximum.reduceat(points, starts)])
