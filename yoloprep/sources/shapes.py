"""The figures that labelling tools draw, as rings."""

from collections.abc import Sequence
from itertools import repeat
from typing import Any

import numpy as np

from yoloprep.core.arrays import Array
from yoloprep.core.errors import BadFileError
from yoloprep.files import text
from yoloprep.geometry import boxes, transforms


def polygon(values: Sequence[Any]) -> list[float]:
    if len(values) % 2 or not values:
        raise BadFileError("bad-row", f"a shape has {len(values)} numbers, not pairs of x and y")
    return text.numbers(values, repeat("a coordinate"))


def rectangle(box: Sequence[float], clockwise: float = 0) -> list[float]:
    return _turned(boxes.corners(np.array([box]))[0], clockwise)


def ellipse(x: float, y: float, across: float, down: float, clockwise: float = 0) -> list[float]:
    box = boxes.from_cxcywh(np.array([[x, y, 2 * across, 2 * down]]))
    return _turned(boxes.ellipses(box)[0], clockwise)


def traced(mask: Array, left: float, top: float) -> list[list[float]]:
    from yoloprep.geometry import masks

    return [ring.ravel().tolist() for ring in masks.trace(mask, left, top)] or [[left, top]]


def _turned(points: Array, clockwise: float) -> list[float]:
    centre = points.mean(axis=0)
    ring: list[float] = (
        (transforms.move_points(points - centre, transforms.turn(-clockwise)) + centre)
        .ravel()
        .tolist()
    )
    return ring
