"""Turn the shapes that labelling tools draw into rings: x, y, x, y, ... in pixels."""

from collections.abc import Sequence
from itertools import repeat
from typing import Any

import numpy as np

from yoloprep.core.arrays import Array
from yoloprep.core.errors import BadFileError
from yoloprep.files import text
from yoloprep.geometry import boxes, transforms
lazy from yoloprep.geometry import masks


def polygon(values: Sequence[Any]) -> list[float]:
    """Parse x, y, x, y, ... from numbers or text. Raise BadFileError unless they are pairs."""
    if len(values) % 2 or not values:
        raise BadFileError("bad-row", f"a shape has {len(values)} numbers, not pairs of x and y")
    return text.numbers(values, repeat("a coordinate"))


def rectangle(box: Sequence[float], clockwise: float = 0) -> list[float]:
    """Return the corners of an xyxy box that is rotated about its centre, in degrees."""
    return _rotated(boxes.corners(np.array([box]))[0], clockwise)


def hinged_rectangle(box: Sequence[float], clockwise: float) -> list[float]:
    """Return the corners of an xyxy box that is rotated about its top left corner, in degrees."""
    corners = boxes.corners(np.array([box]))[0]
    return _rotated(corners, clockwise, corners[0])


def ellipse(
    x: float, y: float, radius_x: float, radius_y: float, clockwise: float = 0
) -> list[float]:
    """Return points around an ellipse that is rotated about its centre (x, y), in degrees."""
    box = boxes.from_cxcywh(np.array([[x, y, 2 * radius_x, 2 * radius_y]]))
    return _rotated(boxes.ellipses(box)[0], clockwise)


def traced(mask: Array, left: float, top: float) -> list[list[float]]:
    """Return the rings of an (H, W) mask that lies at (left, top). An empty one gives a point."""
    return [ring.ravel().tolist() for ring in masks.trace(mask, left, top)] or [[left, top]]


def _rotated(points: Array, clockwise: float, pivot: Array | None = None) -> list[float]:
    centre = points.mean(axis=0) if pivot is None else pivot
    moved = transforms.move_points(points - centre, transforms.turn(-clockwise)) + centre
    ring: list[float] = moved.ravel().tolist()
    return ring
