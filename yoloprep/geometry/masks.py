"""Between pixel masks and outlines, without losing a pixel."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from yoloprep.core.arrays import Array
from yoloprep.geometry.outlines import bridged

Rle = dict[str, Any]  # COCO's: `size` is [height, width]; `counts` is a list or packed text


def trace(mask: Array, left: float = 0, top: float = 0) -> list[Array]:
    """Rings that run along the edges of the mask's pixels."""
    import cv2

    x, y, width, height = cv2.boundingRect((mask > 0).astype(np.uint8))
    if not width:
        return []
    # Contours pass through pixel centres. At twice the size, those round to the true edges.
    doubled = (mask[y : y + height, x : x + width] > 0).astype(np.uint8).repeat(2, 0).repeat(2, 1)
    contours, tree = cv2.findContours(doubled, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    parts: dict[int, list[Array]] = {}
    for number, (contour, parent) in enumerate(zip(contours, tree[0, :, 3].tolist(), strict=True)):
        ring = (contour[:, 0] + 1) // 2 + np.array([left + x, top + y], float)
        ring = ring[(ring != np.roll(ring, 1, axis=0)).any(axis=1)]
        parts.setdefault(number if parent < 0 else parent, []).append(ring)
    return [bridged(rings) for rings in parts.values()]


def from_runs(runs: Sequence[int], rows: int, columns: int) -> Array:
    """Row-major runs that start with background."""
    if min(runs, default=0) < 0 or sum(runs) > rows * columns:
        raise ValueError("the mask's runs do not fit its size")
    values = (np.arange(len(runs) + 1) % 2).astype(np.uint8)
    values[-1] = 0
    return np.repeat(values, [*runs, rows * columns - sum(runs)]).reshape(rows, columns)


def decode(rle: Rle) -> Array:
    (height, width), counts = rle["size"], rle["counts"]
    return from_runs(_unpacked(counts) if isinstance(counts, str) else counts, width, height).T


def _unpacked(text: str) -> list[int]:
    """COCO's packed runs. pycocotools trusts them, and gives stray memory for damaged ones."""
    runs: list[int] = []
    value = bits = 0
    for code in text.encode():
        group = code - 48
        if not 0 <= group < 64 or bits > 40:
            raise ValueError("the mask's runs are damaged")
        value |= (group & 31) << bits
        bits += 5
        if not group & 32:
            value -= (1 << bits) if group & 16 else 0
            runs.append(value + (runs[-2] if len(runs) > 2 else 0))
            value = bits = 0
    return runs


def encode(rings: Sequence[Array], width: int, height: int) -> Rle:
    from pycocotools import mask

    rle = mask.merge(mask.frPyObjects([ring.ravel().tolist() for ring in rings], height, width))
    return {"size": [height, width], "counts": rle["counts"].decode()}


def fill(rings: Sequence[Array], left: int, top: int, right: int, bottom: int) -> Array:
    """The pixels of a rectangle whose centres lie inside the rings.

    OpenCV's fillPoly also paints the pixels that an edge touches, which would fatten every shape.
    """
    start = np.concatenate(rings) - (left, top)
    stop = np.concatenate([np.roll(ring, -1, axis=0) for ring in rings]) - (left, top)
    centres = np.arange(right - left) + 0.5
    edge, x = np.nonzero((start[:, :1] <= centres) != (stop[:, :1] <= centres))
    (x0, y0), (x1, y1) = start[edge].T, stop[edge].T
    y = np.ceil(y0 + (centres[x] - x0) * (y1 - y0) / (x1 - x0) - 0.500001).astype(np.int64)
    crossings = np.zeros((bottom - top + 1, right - left), np.uint8)
    np.bitwise_xor.at(crossings, (y.clip(0, bottom - top), x), 1)
    inside: Array = np.bitwise_xor.accumulate(crossings[:-1], axis=0)
    return inside
