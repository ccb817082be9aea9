"""3×3 matrices and convex windows.

A matrix is nine numbers, row by row, and acts on continuous coordinates in which a pixel's centre
lies at +0.5. Plain tuples keep scenes frozen, and are faster than arrays of this size. They hold
only floats, since Python is slower to multiply a float by an integer.
"""

import math
from collections.abc import Sequence

import numpy as np

from yoloprep.core.arrays import Array

Matrix = tuple[float, ...]
Point = tuple[float, float]
Window = tuple[Point, ...]
Rect = tuple[float, float, float, float]
Size = tuple[int, int]

IDENTITY: Matrix = (1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0)


def shift(x: float, y: float) -> Matrix:
    return (1.0, 0.0, float(x), 0.0, 1.0, float(y), 0.0, 0.0, 1.0)


def zoom(x: float, y: float) -> Matrix:
    return (float(x), 0.0, 0.0, 0.0, float(y), 0.0, 0.0, 0.0, 1.0)


def turn(degrees: float) -> Matrix:
    """About the origin, anticlockwise on screen."""
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    return (cos, sin, 0.0, -sin, cos, 0.0, 0.0, 0.0, 1.0)


def mirror(axis: int, length: float) -> Matrix:
    """Takes x (axis 0) or y (axis 1) to `length` minus itself."""
    return chain(zoom(1, -1), shift(0, length)) if axis else chain(zoom(-1, 1), shift(length, 0))


def upright(orientation: int, width: float, height: float) -> Matrix:
    """From pixels stored at this size to the picture that the EXIF orientation means."""
    first_rows = {
        2: (-1, 0, width, 0, 1, 0),
        3: (-1, 0, width, 0, -1, height),
        4: (1, 0, 0, 0, -1, height),
        5: (0, 1, 0, 1, 0, 0),
        6: (0, -1, height, 1, 0, 0),
        7: (0, -1, height, -1, 0, width),
        8: (0, 1, 0, -1, 0, width),
    }
    return (*first_rows.get(orientation, IDENTITY[:6]), 0, 0, 1)


def stored_size(orientation: int, size: Sequence[int]) -> Size:
    """Orientations 5 to 8 swap the sides, in either direction."""
    return (size[1], size[0]) if orientation >= 5 else (size[0], size[1])


def chain(first: Matrix, *later: Matrix) -> Matrix:
    """The matrix that does each of these in turn."""
    for a, b, c, d, e, f, g, h, i in later:
        r, s, t, u, v, w, x, y, z = first
        first = (
            a * r + b * u + c * x, a * s + b * v + c * y, a * t + b * w + c * z,
            d * r + e * u + f * x, d * s + e * v + f * y, d * t + e * w + f * z,
            g * r + h * u + i * x, g * s + h * v + i * y, g * t + h * w + i * z,
        )  # fmt: skip
    return first


def inverse(matrix: Matrix) -> Matrix:
    a, b, c, d, e, f, g, h, i = matrix
    first, second, third = e * i - f * h, f * g - d * i, d * h - e * g
    k = 1 / (a * first + b * second + c * third)
    return (
        k * first, k * (c * h - b * i), k * (b * f - c * e),
        k * second, k * (a * i - c * g), k * (c * d - a * f),
        k * third, k * (b * g - a * h), k * (a * e - b * d),
    )  # fmt: skip


def keeps_axes(matrix: Matrix) -> bool:
    """Whether upright rectangles stay upright rectangles."""
    a, b, _, d, e, _, g, h, _ = matrix
    return g == h == 0 and (b == d == 0 or a == e == 0)


def area_scale(matrix: Matrix, at: Point) -> float:
    """How areas grow near a point; negative where the picture is mirrored."""
    a, b, c, d, e, f, g, h, i = matrix
    determinant = a * (e * i - f * h) - b * (d * i - f * g) + c * (d * h - e * g)
    return determinant / (g * at[0] + h * at[1] + i) ** 3


def moved(window: Window, matrix: Matrix) -> Window:
    a, b, c, d, e, f, g, h, i = matrix
    points = []
    for x, y in window:
        depth = g * x + h * y + i
        points.append(((a * x + b * y + c) / depth, (d * x + e * y + f) / depth))
    return tuple(points)


def move_points(points: Array, matrices: Array | Matrix) -> Array:
    """Points of shape (..., 2), each through its matrix of shape (..., 9)."""
    m, x, y = np.asarray(matrices), points[..., 0], points[..., 1]
    u, v, w = (m[..., k] * x + m[..., k + 1] * y + m[..., k + 2] for k in (0, 3, 6))
    return np.stack([u / w, v / w], axis=-1)


def window_of(rect: Rect) -> Window:
    left, top, right, bottom = map(float, rect)
    return ((left, top), (right, top), (right, bottom), (left, bottom))


def bounds(window: Window) -> Rect:
    left, top = right, bottom = window[0]
    for x, y in window:  # quicker than min and max
        left, right = x if x < left else left, x if x > right else right
        top, bottom = y if y < top else top, y if y > bottom else bottom
    return left, top, right, bottom


def is_rect(window: Window) -> bool:
    if len(window) != 4:
        return False
    (x0, y0), (x1, y1), (x2, y2), (x3, y3) = window
    return (x0, y1, x2, y3) == (x1, y2, x3, y0) or (y0, x1, y2, x3) == (y1, x2, y3, x0)


def clip_polygon(rect: Rect, window: Window, matrix: Matrix) -> Window:
    """The part of a convex window that the matrix puts inside the rectangle.

    The rectangle's sides are pulled back and the cut is made before the matrix, so a point beyond
    a perspective's horizon is never divided by its depth.
    """
    a, b, c, d, e, f, g, h, i = matrix
    left, top, right, bottom = map(float, rect)
    for p, q, r in (
        (a - left * g, b - left * h, c - left * i),
        (right * g - a, right * h - b, right * i - c),
        (d - top * g, e - top * h, f - top * i),
        (bottom * g - d, bottom * h - e, bottom * i - f),
    ):
        inside = outside = False
        for x, y in window:
            depth = p * x + q * y + r
            if depth > 1e-9:
                inside = True
            elif depth < -1e-9:
                outside = True
        if not inside:
            return ()
        if outside:
            window = _cut(window, p, q, r)
    return window


def _cut(window: Window, p: float, q: float, r: float) -> Window:
    kept = []
    x0, y0 = window[-1]
    before = p * x0 + q * y0 + r
    for x, y in window:
        depth = p * x + q * y + r
        if before * depth < 0.0:
            along = before / (before - depth)
            # An upright cut is placed exactly, so that a rectangle stays one.
            kept.append((x0 + along * (x - x0) if q else -r / p,
                         y0 + along * (y - y0) if p else -r / q))  # fmt: skip
        if depth >= 0.0:
            kept.append((x, y))
        x0, y0, before = x, y, depth
    return tuple(kept)
