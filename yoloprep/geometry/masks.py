"""Convert between pixel masks, run lengths and outlines, without losing a pixel."""

from collections.abc import Sequence
from typing import Any

import numpy as np
lazy import cv2
lazy from pycocotools import mask as coco_mask

from yoloprep.core.arrays import Array
from yoloprep.geometry.outlines import bridged

Rle = dict[str, Any]  # COCO's: `size` is [height, width]; `counts` is a list or packed text

# Packed runs take one character for every five bits, lowest first.
_FIRST_CHARACTER = 48
_GROUPS = 64  # the values that a character can have
_GROUP_BITS = 5
_VALUE_MASK = 0b011111
_SIGN_BIT = 0b010000
_MORE_BIT = 0b100000
_MOST_BITS = 40

_CENTRE = 0.500001  # of a pixel; an edge exactly through it passes above


def trace(mask: Array, left: float = 0, top: float = 0) -> list[Array]:
    """Return a (P, 2) ring along the pixels' edges for each part of a mask at (`left`, `top`)."""
    x, y, width, height = cv2.boundingRect((mask > 0).astype(np.uint8))
    if not width:
        return []
    cropped = (mask[y : y + height, x : x + width] > 0).astype(np.uint8)
    # Contours pass through pixel centres. At twice the size, those round to the true edges.
    doubled = cropped.repeat(2, axis=0).repeat(2, axis=1)
    contours, tree = cv2.findContours(doubled, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    parents = tree[0, :, 3].tolist()  # of a hole, its outer contour; otherwise -1
    origin = np.array([left + x, top + y], float)
    parts: dict[int, list[Array]] = {}
    for number, (contour, parent) in enumerate(zip(contours, parents, strict=True)):
        ring = (contour[:, 0] + 1) // 2 + origin
        differs_from_previous = (ring != np.roll(ring, 1, axis=0)).any(axis=1)
        outer = number if parent < 0 else parent
        parts.setdefault(outer, []).append(ring[differs_from_previous])
    return [bridged(rings) for rings in parts.values()]


def is_traced(ring: Array) -> bool:
    """Tell whether a (P, 2) ring runs along the edges of pixels, apart from its bridges."""
    if (ring % 1).any():
        return False
    following = np.roll(ring, -1, axis=0)
    slanted = (ring != following).all(axis=1)
    forth = np.hstack([ring, following])[slanted].tolist()
    back = np.hstack([following, ring])[slanted].tolist()
    return bool(sorted(forth) == sorted(back))


def to_runs(mask: Array) -> list[int]:
    """Return the row-major runs of a mask of 0 and 1. They start with background."""
    changes = np.flatnonzero(np.diff(mask.ravel(), prepend=0))
    runs: list[int] = np.diff(changes, prepend=0, append=mask.size).tolist()
    return runs


def from_runs(runs: Sequence[int], rows: int, columns: int) -> Array:
    """Return the (rows, columns) mask of row-major runs that start with background."""
    if min(runs, default=0) < 0 or sum(runs) > rows * columns:
        raise ValueError("the mask's data does not fit its size")
    values = (np.arange(len(runs) + 1) % 2).astype(np.uint8)
    values[-1] = 0
    return np.repeat(values, [*runs, rows * columns - sum(runs)]).reshape(rows, columns)


def decode(rle: Rle) -> Array:
    """Return the (height, width) mask of COCO's run lengths."""
    height, width = rle["size"]
    counts = rle["counts"]
    runs = _unpacked(counts) if isinstance(counts, str) else counts
    return from_runs(runs, width, height).T  # COCO's runs go down the columns


def _unpacked(text: str) -> list[int]:
    """Read COCO's packed runs. pycocotools trusts them, even if they are damaged."""
    runs: list[int] = []
    value = 0
    bits = 0
    for character in text.encode():
        group = character - _FIRST_CHARACTER
        if not 0 <= group < _GROUPS or bits > _MOST_BITS:
            raise ValueError("the mask's data is damaged")
        value |= (group & _VALUE_MASK) << bits
        bits += _GROUP_BITS
        if group & _MORE_BIT:
            continue
        if group & _SIGN_BIT:
            value -= 1 << bits
        if len(runs) > 2:  # later runs are stored as the change from the last of their colour
            value += runs[-2]
        runs.append(value)
        value = 0
        bits = 0
    return runs


def encode(rings: Sequence[Array], width: int, height: int) -> Rle:
    """Return COCO's packed run lengths of the area within the (P, 2) rings."""
    polygons = [ring.ravel().tolist() for ring in rings]
    rle = coco_mask.merge(coco_mask.frPyObjects(polygons, height, width))
    return {"size": [height, width], "counts": rle["counts"].decode()}


def fill(rings: Sequence[Array], left: int, top: int, right: int, bottom: int) -> Array:
    """Return a mask of the pixels of a rectangle whose centres lie inside the rings.

    OpenCV's fillPoly also paints the pixels that an edge touches, which would fatten every shape.
    """
    start = np.concatenate(rings) - (left, top)
    stop = np.concatenate([np.roll(ring, -1, axis=0) for ring in rings]) - (left, top)
    centres = np.arange(right - left) + 0.5

    # Find where each edge crosses the centre line of each column of pixels.
    edge, x = np.nonzero((start[:, :1] <= centres) != (stop[:, :1] <= centres))
    x0, y0 = start[edge].T
    x1, y1 = stop[edge].T
    y = np.ceil(y0 + (centres[x] - x0) * (y1 - y0) / (x1 - x0) - _CENTRE).astype(np.int64)

    # A pixel is inside if an odd number of crossings lie above it.
    crossings = np.zeros((bottom - top + 1, right - left), np.uint8)
    np.bitwise_xor.at(crossings, (y.clip(0, bottom - top), x), 1)
    inside: Array = np.bitwise_xor.accumulate(crossings[:-1], axis=0)
    return inside
