"""All box arithmetic. A box is a row of continuous pixel edges: x1, y1, x2, y2."""

import numpy as np

from yoloprep.arrays import Array

YOLO_DECIMALS = 6


def whole(size: Array) -> Array:
    """The boxes that cover images of these (width, height) sizes."""
    return np.concatenate([np.zeros_like(size), size], axis=-1)


def sides(box: Array) -> Array:
    return box[..., 2:] - box[..., :2]


def centres(box: Array) -> Array:
    middle: Array = (box[..., :2] + box[..., 2:]) / 2
    return middle


def areas(box: Array) -> Array:
    product: Array = (box[..., 2] - box[..., 0]) * (box[..., 3] - box[..., 1])
    return product


def from_xywh(xywh: Array) -> Array:
    return np.concatenate([xywh[:, :2], xywh[:, :2] + xywh[:, 2:]], axis=1)


def to_xywh(box: Array) -> Array:
    return np.concatenate([box[:, :2], sides(box)], axis=1)


def from_cxcywh(cxcywh: Array) -> Array:
    centre, half = cxcywh[:, :2], cxcywh[:, 2:] / 2
    return np.concatenate([centre - half, centre + half], axis=1)


def to_cxcywh(box: Array) -> Array:
    return np.concatenate([centres(box), sides(box)], axis=1)


def to_fractions(box: Array, size: Array) -> Array:
    """Centre and sides as fractions of the image, as YOLO has them."""
    fractions: Array = to_cxcywh(box) / np.tile(size, 2)
    return fractions


def snapped(box: Array, size: Array) -> Array:
    """Boxes that came from YOLO text, with its rounding undone.

    An axis takes whole or two-decimal edges if those would have been written as the same text.
    """
    read = to_fractions(box, size)
    for decimals in (2, 0):
        plain = box.round(decimals)
        same = np.abs(to_fractions(plain, size) - read) < 0.5001 * 10.0**-YOLO_DECIMALS
        box = np.where(np.tile(same[:, :2] & same[:, 2:], 2), plain, box)
    return box


def ordered(box: Array) -> Array:
    first, second = box[:, :2], box[:, 2:]
    return np.concatenate([np.minimum(first, second), np.maximum(first, second)], axis=1)


def clipped(box: Array, bounds: Array) -> Array:
    shape = np.broadcast_shapes(box.shape, bounds.shape)
    inside = np.empty(shape)
    for edge in range(4):  # whole columns, as NumPy is slow along a short last axis
        low, high = bounds[..., edge % 2], bounds[..., edge % 2 + 2]
        np.minimum(np.maximum(box[..., edge], low), high, out=inside[..., edge])
    return inside


def shares_within(box: Array, others: Array) -> Array:
    """For each of `box` and each of `others`, the share of the other that lies in the box."""
    shares: Array = areas(clipped(others[None], box[:, None])) / areas(others)
    return shares


def corners(box: Array) -> Array:
    """Four points for each box, clockwise from the top left."""
    return box[:, [[0, 1], [2, 1], [2, 3], [0, 3]]]


def ellipses(box: Array, steps: int = 64) -> Array:
    """Points on the ellipse that each box encloses."""
    angles = np.arange(steps) * (2 * np.pi / steps)
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    points: Array = centres(box)[:, None] + circle * sides(box)[:, None] / 2
    return points


def extents(points: Array, starts: Array) -> Array:
    """The box around each run of points. No run may be empty."""
    return np.hstack([np.minimum.reduceat(points, starts), np.maximum.reduceat(points, starts)])
