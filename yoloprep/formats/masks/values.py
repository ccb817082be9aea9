"""Decode a mask file into one number for each pixel: a grey level, a palette index or a colour."""

import numpy as np
lazy import cv2
lazy from PIL import Image

from yoloprep.core.arrays import Array
from yoloprep.core.errors import BadFileError

COLOUR = 1 << 24  # added to 0xRRGGBB, to tell a colour from an index
WHITE = 255
_MID_GREY = WHITE // 2
_MOST_VALUES = 4096
_FEW_VALUES = 12  # blurred edges have more
_NEAR = 40  # grey levels by which compression may move black and white
_NEAR_WHEN_EVEN = 8  # the same, far from any edge
_LEAST_PURE_SHARE = 0.8  # of a blurred mask's pixels, that are nearly black or white
# The side of a square, and the grey levels by which it may vary, that neither blur nor noise makes.
_GREY_PATCH = (6, 20)
_EVEN_PATCH = (24, 0)


def colour(red: int, green: int, blue: int) -> int:
    return COLOUR | red << 16 | green << 8 | blue


def voc_colour(index: int) -> int:
    """Return an index's colour in VOC's palette, which deals its bits to R, G and B in turn."""
    red, green, blue = (
        sum((index >> (3 * turn + channel) & 1) << (7 - turn) for turn in range(3))
        for channel in range(3)
    )
    return colour(red, green, blue)


def read_values(path: str, *, keep_colours: bool) -> tuple[Array, list[int]]:
    """Return a mask's (H, W) values, and the distinct ones in order.

    Unless `keep_colours`, a grey colour gives its level. Blurred black and white gives 0 and 255.
    """
    pixels, is_indexed = _decoded(path)
    if pixels.ndim == 3:
        pixels = _packed(pixels, keep_colours)
    distinct = _distinct(pixels)
    is_lossy = path.lower().endswith((".jpg", ".jpeg"))
    if is_lossy or (not is_indexed and len(distinct) > _FEW_VALUES and _is_blurred(pixels)):
        pixels = _black_or_white(pixels)
        distinct = _distinct(pixels)
    if len(distinct) > _MOST_VALUES:
        raise BadFileError(
            "over-limit", f"has over {_MOST_VALUES:,} different values, too many for a mask"
        )
    return pixels, distinct


def _decoded(path: str) -> tuple[Array, bool]:
    """Return (H, W) or (H, W, 4) pixels, and whether they are indices into a palette."""
    try:
        with Image.open(path) as picture:
            if picture.mode == "1":
                return np.asarray(picture.convert("L")), False
            if len(picture.getbands()) > 1:
                return np.asarray(picture.convert("RGBA")), False
            if picture.mode == "F":
                raise BadFileError("broken-file", "holds fractions; save masks as whole numbers")
            return np.asarray(picture), picture.mode == "P"
    except OSError, ValueError, SyntaxError, Image.DecompressionBombError:
        raise BadFileError("broken-file", "is a mask that cannot be decoded") from None


def _packed(rgba: Array, keep_colours: bool) -> Array:
    """Return one number for each pixel. What is transparent is background."""
    red, green, blue, alpha = np.moveaxis(rgba, 2, 0)
    if alpha.min() < alpha.max() and not rgba[..., :3].any():  # drawn in black on nothing
        return np.ascontiguousarray(alpha)
    if not keep_colours and np.array_equal(red, green) and np.array_equal(red, blue):
        values: Array = red
    else:
        values = COLOUR | red.astype(np.int32) << 16 | green.astype(np.int32) << 8 | blue
    opaque: Array = values * (alpha > 0)
    return opaque


def _distinct(pixels: Array) -> list[int]:
    """Return the values in order. Only the first of each run is sorted, since runs are long."""
    flat = pixels.ravel()
    starts_run = flat[1:] != flat[:-1]
    later_runs = flat[1:][starts_run]
    runs = np.append(later_runs, flat[0])
    values: list[int] = np.unique(runs).tolist()
    return values


def _is_blurred(pixels: Array) -> bool:
    """Tell whether most values never fill a patch, as after smoothing or lossy compression."""
    corner = pixels[:-1, :-1]
    is_flat = (corner == pixels[1:, :-1]) & (corner == pixels[:-1, 1:]) & (corner == pixels[1:, 1:])
    is_between = (corner != 0) & (corner != WHITE) & (corner != COLOUR)
    has_bright_values = pixels.max() > WHITE - _NEAR  # small numbers are classes of thin objects
    return bool(has_bright_values and (is_between & ~is_flat).sum() > is_between.sum() / 2)


def _black_or_white(pixels: Array) -> Array:
    """Cut blurred pixels at mid-grey. Raise BadFileError if that would lose or merge a class."""
    if pixels.max() > WHITE or _is_grey(pixels).mean() > 1 - _LEAST_PURE_SHARE:
        fault = "has blended colours"
    elif _has_other_levels(pixels.astype(np.uint8)):
        fault = "has grey levels other than black and white, which compression or blur has mixed"
    else:
        return np.where(pixels > _MID_GREY, WHITE, 0).astype(np.uint8)
    raise BadFileError("broken-file", f"{fault}; save masks as PNG, with one value for each class")


def _is_grey(levels: Array) -> Array:
    return (levels >= _NEAR) & (levels <= WHITE - _NEAR)


def _has_other_levels(pixels: Array) -> bool:
    """Tell whether a blurred mask was drawn with more than black and white."""
    if 0 < pixels.max() <= _MID_GREY:  # without white there is no noise
        return True
    if _is_grey(_patch_levels(pixels, *_GREY_PATCH)).any():
        return True
    # Classes such as 1 and 2 are as dark as noise, but they are even.
    levels = _patch_levels(pixels, *_EVEN_PATCH)
    is_dark = levels <= _NEAR_WHEN_EVEN
    is_white = levels >= WHITE - _NEAR_WHEN_EVEN
    return bool(is_dark.sum() > 1 or not (is_dark | is_white).all())


def _patch_levels(pixels: Array, side: int, spread: int) -> Array:
    """Return the distinct levels of the squares whose pixels differ by at most `spread`."""
    square = np.ones((side, side), np.uint8)
    is_flat = cv2.morphologyEx(pixels, cv2.MORPH_GRADIENT, square) <= spread
    return np.flatnonzero(np.bincount(pixels[is_flat]))
