"""Decode JPEGs, and judge those that end too early."""

import math
import re
from collections.abc import Callable
from typing import NamedTuple

import simplejpeg

from yoloprep.core.arrays import Array
from yoloprep.core.errors import BadFileError

START = b"\xff\xd8"
END = b"\xff\xd9"
LONGEST_SIDE = 65_500
_SCAN = b"\xff\xda"
_SEGMENT = re.compile(b"\xff[\xc0-\xcf\xda-\xfe]")  # a marker that a length follows
_BLOCK_SIDE = 8
_FILLER = bytes(range(255))  # decodes to noise, and holds no marker
_FILLER_BYTES_PER_PIXEL = 8  # more than any picture takes
# A file may lack this many pixels, or this share of them, but never more than the last share.
_SPARE_PIXELS = 4 * 16 * 16
_SPARE_SHARE = 0.001
_MOST_SPARE_SHARE = 0.25


class Decoded(NamedTuple):
    """An image's pixels, as they are stored."""

    pixels: Array  # (rows, columns, 1 or 3), BGR
    reduction: int  # how many times smaller each side is than in the file
    complaint: str = ""  # what the decoder found wrong, and got past


def _end_of_picture(data: bytes) -> int | None:
    """Return where the end marker is, passing over those of thumbnails in the header."""
    position = 0
    while segment := _SEGMENT.search(data, position):
        length = int.from_bytes(data[segment.end() : segment.end() + 2])
        position = segment.end() + length
        if segment[0] == _SCAN:
            end = data.find(END, position)
            return end if end >= 0 else None
    return None


def lacks_end(data: bytes) -> bool:
    """Return whether this is a JPEG without its end marker."""
    return data.startswith(START) and not data.endswith(END) and _end_of_picture(data) is None


def _up_to_end(data: bytes) -> bytes:
    """Return what precedes the end marker, or the zeros that a failed copy leaves in its place."""
    return data[: _end_of_picture(data)].rstrip(b"\0").removesuffix(END[:1])


def with_end(data: bytes) -> bytes:
    """Return the data with an end marker, which is added only if it is missing."""
    if not lacks_end(data):
        return data
    return data.removesuffix(END[:1]) + END


def decode(data: bytes, reduction: int = 1) -> Decoded | None:
    """Decode at 1/`reduction` of the size; return None for kinds that simplejpeg cannot read.

    Raises BadFileError if the data ends before a real part of the picture.
    """
    try:
        height, width, colours, _ = simplejpeg.decode_jpeg_header(data, strict=False)
    except ValueError, KeyError:
        return None
    if max(width, height) < _BLOCK_SIDE:  # several reductions would give the same size
        reduction = 1
    space = {"Gray": "GRAY", "CMYK": "CMYK", "YCCK": "CMYK"}.get(colours, "BGR")

    def pixels_of(data: bytes, reduction: int, strict: bool) -> Array:
        rows = math.ceil(height / reduction)
        columns = math.ceil(width / reduction)
        pixels: Array = simplejpeg.decode_jpeg(
            data, space, min_height=rows, min_width=columns, strict=strict
        )
        return _from_inks(pixels) if space == "CMYK" else pixels

    whole = with_end(data)
    try:
        return Decoded(pixels_of(whole, reduction, strict=True), reduction)
    except ValueError as error:
        complaint = str(error)
    try:
        if whole is not data or "premature end" in complaint.lower():
            _require_picture(data, width * height, lambda data: pixels_of(data, 1, strict=False))
        return Decoded(pixels_of(whole, reduction, strict=False), reduction, complaint)
    except ValueError:
        raise BadFileError("bad-image", "is truncated or damaged, and cannot be decoded") from None


def _require_picture(data: bytes, area: int, pixels_of: Callable[[bytes], Array]) -> None:
    """Raise unless few pixels are missing. Those are the ones that change with what follows."""
    spare = min(max(_SPARE_PIXELS, _SPARE_SHARE * area), _MOST_SPARE_SHARE * area)
    filler = _FILLER * math.ceil(_FILLER_BYTES_PER_PIXEL * spare / len(_FILLER))
    body = _up_to_end(data)
    missing = (pixels_of(body + END) != pixels_of(body + filler + END)).any(axis=2)
    if missing.sum() > spare:
        raise BadFileError("bad-image", "is truncated: a part of its picture is missing")


def _from_inks(inks: Array) -> Array:
    """Convert CMYK to BGR. JPEG stores each ink inverted."""
    pixels: Array = (inks[..., 2::-1] * (inks[..., 3:] / 255)).round().astype(inks.dtype, "C")
    return pixels
