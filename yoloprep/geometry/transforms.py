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
Window = tuple[Point, ...]  # the corners of a convex polygon, in order
Rect = tuple[float, float, float, float]  # left, top, right and bottom
Size = tuple[int, int]  # width and height

IDENTITY: Matrix = (1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0)
FIRST_TRANSPOSED = 5  # EXIF orientations from this one up swap the width and height
_ON_LINE = 1e-9  # a point this near to a line is on neither side


def shift(x: float, y: float) -> Matrix:
    """Return a translation, in pixels."""
    return (1.0, 0.0, float(x), 0.0, 1.0, float(y), 0.0, 0.0, 1.0)


def zoom(x: float, y: float) -> Matrix:
    """Return a scaling about the origin."""
    return (float(x), 0.0, 0.0, 0.0, float(y), 0.0, 0.0, 0.0, 1.0)


def turn(degrees: float) -> Matrix:
    """Return a rotation about the origin, anticlockwise on screen."""
    cos = math.cos(math.radians(degrees))
    sin = math.sin(math.radians(degrees))
    return (cos, sin, 0.0, -sin, cos, 0.0, 0.0, 0.0, 1.0)


def mirror(axis: int, length: float) -> Matrix:
    """Return a reflection that takes x (axis 0) or y (axis 1) to `length` minus itself."""
    if axis == 0:
        return chain(zoom(-1, 1), shift(length, 0))
    return chain(zoom(1, -1), shift(0, length))


def upright(orientation: int, width: float, height: float) -> Matrix:
    """Return the matrix from pixels stored at this size to the picture that EXIF means."""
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
    """Convert an upright size to the stored one, or back, for this EXIF orientation."""
    if orientation >= FIRST_TRANSPOSED:
        return size[1], size[0]
    return size[0], size[1]


def chain(first: Matrix, *later: Matrix) -> Matrix:
    """Return the matrix that does each of these in turn."""
    for a, b, c, d, e, f, g, h, i in later:
        r, s, t, u, v, w, x, y, z = first
        first = (
            a * r + b * u + c * x,
            a * s + b * v + c * y,
            a * t + b * w + c * z,
            d * r + e * u + f * x,
            d * s + e * v + f * y,
            d * t + e * w + f * z,
            g * r + h * u + i * x,
            g * s + h * v + i * y,
            g * t + h * w + i * z,
        )
    return first


def inverse(matrix: Matrix) -> Matrix:
    a, b, c, d, e, f, g, h, i = matrix
    # The cofactors of the top row.
    first = e * i - f * h
    second = f * g - d * i
    third = d * h - e * g
    k = 1 / (a * first + b * second + c * third)
    return (
        k * first,
        k * (c * h - b * i),
        k * (b * f - c * e),
        k * second,
        k * (a * i - c * g),
        k * (c * d - a * f),
        k * third,
        k * (b * g - a * h),
        k * (a * e - b * d),
    )


def keeps_axes(matrix: Matrix) -> bool:
    """Return whether upright rectangles stay upright rectangles."""
    a, b, _, d, e, _, g, h, _ = matrix
    return g == h == 0 and (b == d == 0 or a == e == 0)


def area_scale(matrix: Matrix, at: Point) -> float:
    """Return the factor by which areas grow near a point; negative if they are mirrored."""
    a, b, c, d, e, f, g, h, i = matrix
    determinant = a * (e * i - f * h) - b * (d * i - f * g) + c * (d * h - e * g)
    return determinant / (g * at[0] + h * at[1] + i) ** 3


def moved(window: Window, matrix: Matrix) -> Window:
    """Return the window's corners after the matrix."""
    a, b, c, d, e, f, g, h, i = matrix
    points = []
    for x, y in window:
        depth = g * x + h * y + i
        points.append(((a * x + b * y + c) / depth, (d * x + e * y + f) / depth))
    return tuple(points)


def move_points(points: Array, matrices: Array | Matrix) -> Array:
    """Move (..., 2) points, each by its (..., 9) matrix."""
    m = np.asarray(matrices)
    x = points[..., 0]
    y = points[..., 1]
    u, v, w = (m[..., k] * x + m[..., k + 1] * y + m[..., k + 2] for k in (0, 3, 6))
    return np.stack([u / w, v / w], axis=-1)


def window_of(rect: Rect) -> Window:
    """Return a rectangle's corners, clockwise from the top left."""
    left, top, right, bottom = map(float, rect)
    return ((left, top), (right, top), (right, bottom), (left, bottom))


def bounds(window: Window) -> Rect:
    """Return the rectangle around a window."""
    left, top = window[0]
    right, bottom = window[0]
    for x, y in window:  # quicker than min and max
        if x < left:
            left = x
        elif x > right:
            right = x
        if y < top:
            top = y
        elif y > bottom:
            bottom = y
    return left, top, right, bottom


def is_rect(window: Window) -> bool:
    """Return whether the window is an upright rectangle."""
    if len(window) != 4:
        return False
    (x0, y0), (x1, y1), (x2, y2), (x3, y3) = window
    return (x0, y1, x2, y3) == (x1, y2, x3, y0) or (y0, x1, y2, x3) == (y1, x2, y3, x0)


def clip_polygon(rect: Rect, window: Window, matrix: Matrix) -> Window:
    """Return the part of a convex window that the matrix puts inside the rectangle.

    The rectangle's sides are pulled back and the cut is made before the matrix, so a point beyond
    a perspective's horizon is never divided by its depth.
    """
    a, b, c, d, e, f, g, h, i = matrix
    left, top, right, bottom = map(float, rect)
    # For each side of the rectangle: a point is within it where p * x + q * y + r >= 0.
    half_planes = (
        (a - left * g, b - left * h, c - left * i),
        (right * g - a, right * h - b, right * i - c),
        (d - top * g, e - top * h, f - top * i),
        (bottom * g - d, bottom * h - e, bottom * i - f),
    )
    for p, q, r in half_planes:
        any_inside = False
        any_outside = False
        for x, y in window:
            distance = p * x + q * y + r
            if distance > _ON_LINE:
                any_inside = True
            elif distance < -_ON_LINE:
                any_outside = True
        if not any_inside:
            return ()
        if any_outside:
            window = _clip_to_half_plane(window, p, q, r)
    return window


def _clip_to_half_plane(window: Window, p: float, q: float, r: float) -> Window:
    """Return the part of a convex window in which p * x + q * y + r >= 0."""
    kept = []
    last_x, last_y = window[-1]
    last_distance = p * last_x + q * last_y + r
    for x, y in window:
        distance = p * x + q * y + r
        if last_distance * distance < 0.0:
            share = last_distance / (last_distance - distance)
            # A cut along an axis is placed exactly, so that a rectangle stays one.
            cut_x = last_x + share * (x - last_x) if q else -r / p
            cut_y = last_y + share * (y - last_y) if p else -r / q
            kept.append((cut_x, cut_y))
        if distance >= 0.0:
            kept.append((x, y))
        last_x = x
        last_y = y
        last_distance = distance
    return tuple(kept)
