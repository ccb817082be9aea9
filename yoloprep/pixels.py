"""Decoding, shrinking and encoding. Pixels are (rows, columns, channels), in OpenCV's BGR order.

Files are read and written by Python and only coded by OpenCV, which cannot open every path.
"""

import io
import math
import os
import sys
import tempfile
import threading
from collections.abc import Sequence

import cv2
import numpy as np

from yoloprep import geometry
from yoloprep.arrays import Array
from yoloprep.errors import BadFileError, YoloprepError
from yoloprep.geometry import Matrix, Point
from yoloprep.images import JPEG_START, image_bytes, opened

_REDUCED = {
    1: 0,
    2: cv2.IMREAD_REDUCED_GRAYSCALE_2,
    4: cv2.IMREAD_REDUCED_GRAYSCALE_4,
    8: cv2.IMREAD_REDUCED_GRAYSCALE_8,
}
_TIFF_STARTS = (b"II", b"MM")
_DEEP_WHITES = tuple((1 << bits) - 1 for bits in (10, 12, 14, 16))
_REDIRECTING = threading.Lock()  # Dask workers may have several threads
_CLOSE_ENOUGH = 0.9  # a smaller saving of memory is not worth resampling twice


def decode(path: str, reduction: int = 1) -> tuple[Array, int]:
    """The stored pixels, and by how much they were reduced: only a JPEG can be, for free."""
    data = image_bytes(path)
    if data.startswith(JPEG_START):
        flags = cv2.IMREAD_ANYCOLOR | cv2.IMREAD_IGNORE_ORIENTATION | _REDUCED[reduction]
    else:
        flags, reduction = cv2.IMREAD_UNCHANGED, 1
    try:
        pixels = cv2.imdecode(np.frombuffer(data, np.uint8), flags)
    except cv2.error:
        pixels = None
    if pixels is None:
        raise BadFileError("bad-image", "is truncated or damaged, and cannot be decoded")
    if pixels.dtype not in (np.uint8, np.uint16):
        raise BadFileError("bad-image", f"holds {pixels.dtype} pixels, not 8 or 16 bits unsigned")
    if data.startswith(_TIFF_STARTS) and pixels.shape[2:] == (4,) and pixels.dtype == np.uint8:
        with opened(io.BytesIO(data)) as image:  # OpenCV has multiplied the colours by alpha
            if image.mode == "RGBA":
                pixels = cv2.cvtColor(np.asarray(image), cv2.COLOR_RGBA2BGRA)
    return np.atleast_3d(pixels), reduction


def inspect(path: str) -> tuple[Array, str]:
    """Small pixels that prove the file decodes, and what the codec muttered meanwhile."""
    # Codecs write straight to the descriptor, and never say which file they mean.
    sys.stderr.flush()
    with _REDIRECTING, tempfile.TemporaryFile() as log:
        terminal = os.dup(2)
        os.dup2(log.fileno(), 2)
        try:
            pixels, _ = decode(path, 8)
        finally:
            os.dup2(terminal, 2)
            os.close(terminal)
        log.seek(0)
        return pixels, log.readline().decode(errors="replace").strip()


def load(path: str, orientation: int, size: Sequence[int], scale: Point) -> tuple[Array, Matrix]:
    """With no more detail than drawing at `scale` can show; and the way to the upright image."""
    want_x, want_y = scale[::-1] if orientation >= 5 else scale
    width, height = geometry.stored_size(orientation, size)
    most = max(want_x, want_y)
    pixels, reduction = decode(path, max(n for n in _REDUCED if n == 1 or n * most <= 1))
    if pixels.shape[:2] != (-(-height // reduction), -(-width // reduction)):
        raise BadFileError("bad-image", "decodes to another size than its header stated")
    while most * reduction <= 0.5:
        pixels, reduction = halved(pixels), reduction * 2
    x, y = min(1, want_x * reduction), min(1, want_y * reduction)
    pixels, x, y = _shrunk(pixels, x, y) if min(x, y) < _CLOSE_ENOUGH else (pixels, 1, 1)
    to_stored = geometry.zoom(reduction / x, reduction / y)
    return pixels, geometry.chain(to_stored, geometry.upright(orientation, width, height))


def halved(pixels: Array) -> Array:
    height, width, _ = pixels.shape
    return _resized(pixels, 0.5, 0.5, width % 2, height % 2)


def _shrunk(pixels: Array, x: float, y: float) -> tuple[Array, float, float]:
    """Also gives the exact factors that it shrank by, whatever the new size rounds to."""
    height, width, _ = pixels.shape
    x, y = max(x, 1 / width), max(y, 1 / height)
    across, down = _lacking(width, x), _lacking(height, y)
    small = _resized(pixels, x, y, across, down)
    if small.shape[:2] == (height + down, width + across):  # OpenCV then ignores the factors
        return pixels, 1, 1
    return small, x, y


def _resized(pixels: Array, x: float, y: float, across: int, down: int) -> Array:
    """After the last column and row have been repeated this many times."""
    if across or down:
        pixels = cv2.copyMakeBorder(pixels, 0, down, 0, across, cv2.BORDER_REPLICATE)
    method = cv2.INTER_AREA if min(x, y) <= 0.5 else cv2.INTER_LINEAR
    return np.atleast_3d(cv2.resize(pixels, None, fx=x, fy=y, interpolation=method))


def _lacking(side: int, factor: float) -> int:
    """Pixels to add, or rounding the new side down would lose the image's last ones."""
    lost = side * factor - round(side * factor)
    return math.ceil(0.5 / factor) if lost > 0.25 else 0


def white(pixels: Array) -> int:
    """The brightest value. Cameras keep 10, 12 or 14 bits in 16-bit files, and never say so."""
    if pixels.dtype == np.uint8:
        return 255
    most = int(pixels[..., :3].max())
    return next(level for level in _DEEP_WHITES if level >= most)


def converted(pixels: Array, channels: int, depth: type | np.dtype = np.uint8) -> Array:
    """Grey repeats into colour; missing alpha is opaque; white stays white."""
    if pixels.dtype != depth:
        if pixels.dtype == np.uint8:
            pixels = pixels * np.uint16(257)
        else:
            pixels = np.atleast_3d(cv2.convertScaleAbs(pixels, alpha=255 / white(pixels)))
    if pixels.shape[2] == channels:
        return pixels
    names = {1: "GRAY", 3: "BGR", 4: "BGRA"}
    code = getattr(cv2, f"COLOR_{names[pixels.shape[2]]}2{names[channels]}")
    return np.atleast_3d(cv2.cvtColor(pixels, code))


def rgb(pixels: Array) -> Array:
    return cv2.cvtColor(converted(pixels, 3), cv2.COLOR_BGR2RGB)


def fits_jpeg(pixels: Array) -> bool:
    return pixels.dtype == np.uint8 and pixels.shape[2] != 4


def encode(pixels: Array, suffix: str, quality: int) -> memoryview:
    parameters = []
    if suffix == "jpg":
        pixels = converted(pixels, min(pixels.shape[2], 3))
        parameters = [cv2.IMWRITE_JPEG_QUALITY, quality]
    done, data = cv2.imencode(f".{suffix}", pixels, parameters)
    if not done:
        raise YoloprepError(f"an image of shape {pixels.shape} cannot be saved as {suffix}")
    return data.data
