"""Decoding, shrinking and encoding. Pixels are (rows, columns, channels), in OpenCV's BGR order.

A multi-page TIFF's pixels are (rows, columns, bands, 1): each band is a grey image of its own.
Files are read and written by Python and only coded by libraries, which cannot open every path.
"""

import io
import math
from collections.abc import Callable, Sequence

import cv2
import numpy as np

from yoloprep.core.arrays import Array
from yoloprep.core.errors import BadFileError, UsageError, YoloprepError
from yoloprep.files import jpeg, png
from yoloprep.files.images import FULL_DEPTH, count_bands, image_bytes, opened
from yoloprep.files.jpeg import Decoded
from yoloprep.geometry import transforms
from yoloprep.geometry.transforms import Matrix, Point

_REDUCTIONS = (1, 2, 4, 8)
_TIFF_STARTS = (b"II", b"MM")
_AS_STORED_8_BITS = cv2.IMREAD_ANYCOLOR | cv2.IMREAD_IGNORE_ORIENTATION
_UNDECODABLE = "is truncated or damaged, and cannot be decoded"
_CLOSE_ENOUGH = 0.9  # a smaller saving of memory is not worth resampling twice
_LOSSLESS_JP2 = 1000
_LEAST_INSPECTED_SIDE = 32  # fewer pixels are too coarse to compare images by

# It logs every unknown TIFF tag and failed decoding, without saying which file it means.
cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)


def decode(path: str, reduction: int = 1) -> Decoded:
    """Return the stored pixels. Only a JPEG's are reduced, which makes it quicker to decode."""
    data = image_bytes(path)
    if data.startswith(jpeg.START):
        decoded = jpeg.decode(data, reduction)
        return decoded or Decoded(_by_opencv(data, _AS_STORED_8_BITS), 1)
    if data.startswith(_TIFF_STARTS):
        pixels = _tiff(data)
    else:
        pixels = _by_opencv(png.picture_only(data) if data.startswith(png.START) else data)
    if pixels.dtype != np.uint8 and data.startswith(b"ftyp", 4):
        pixels = _by_opencv(data, _AS_STORED_8_BITS)  # only its decoder knows an AVIF's range
    if pixels.dtype not in (np.uint8, np.uint16):
        raise BadFileError("bad-image", f"holds {pixels.dtype} pixels, not 8 or 16 bits unsigned")
    return Decoded(pixels, 1)


def _by_opencv(data: bytes, flags: int = cv2.IMREAD_UNCHANGED) -> Array:
    try:
        pixels = cv2.imdecode(np.frombuffer(data, np.uint8), flags)
    except cv2.error:
        pixels = None
    if pixels is None:
        raise BadFileError("bad-image", _UNDECODABLE)
    return np.atleast_3d(pixels)


def _tiff(data: bytes) -> Array:
    try:
        with opened(io.BytesIO(data)) as image:
            bands = count_bands(image)
            if bands > 1:
                _, pages = cv2.imdecodemulti(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
                stack = np.stack(pages, axis=2)
                return stack.reshape(*stack.shape[:2], bands, 1)
            pixels = _by_opencv(data)
            if pixels.shape[2] == 4 and pixels.dtype == np.uint8 and image.mode == "RGBA":
                # OpenCV has multiplied the colours by alpha.
                return cv2.cvtColor(np.asarray(image), cv2.COLOR_RGBA2BGRA)
            return pixels
    except Exception:  # Pillow's parsers raise many kinds on damaged files
        raise BadFileError("bad-image", _UNDECODABLE) from None


def has_bands(pixels: Array) -> bool:
    return pixels.ndim == 4


def _bands(pixels: Array) -> list[Array]:
    return [pixels[:, :, band].copy() for band in range(pixels.shape[2])]


def by_band(function: Callable[[Array], Array], pixels: Array) -> Array:
    """Apply a function of one grey image to every band."""
    return np.stack([function(band) for band in _bands(pixels)], axis=2)


def inspect(path: str) -> tuple[Array, str]:
    """Return small 8-bit pixels that prove the file decodes, and the decoder's complaint."""
    pixels, reduction, complaint = decode(path, max(_REDUCTIONS))
    if reduction > 1 and min(pixels.shape[:2]) < _LEAST_INSPECTED_SIDE:
        pixels = decode(path).pixels
    pixels = _flattened(pixels)
    if pixels.dtype != np.uint8:  # for comparing shapes, which show best at its own range
        gain = 255 / max(1, int(pixels[..., :3].max()))
        pixels = np.atleast_3d(cv2.convertScaleAbs(pixels, alpha=gain))
    return pixels, complaint


def at_full_range(pixels: Array, bits: int) -> Array:
    """Scale 16-bit pixels that use only this many bits, so that their white is 65,535."""
    if pixels.dtype == np.uint8 or bits in (0, FULL_DEPTH):
        return pixels
    gain = white(pixels) / ((1 << bits) - 1)
    rows = pixels.reshape(len(pixels), -1)
    scaled = cv2.addWeighted(rows, gain, rows, 0, 0).reshape(pixels.shape)  # rounds and clips
    scaled[..., 3:] = pixels[..., 3:]
    return scaled


def without_opaque_alpha(pixels: Array) -> Array:
    if pixels.shape[-1] == 4 and pixels[..., 3].min() == white(pixels):
        return cv2.cvtColor(pixels, cv2.COLOR_BGRA2BGR)
    return pixels


def upright(pixels: Array, orientation: int) -> Array:
    """Turn stored pixels as this EXIF orientation says."""
    if orientation >= 5:
        pixels = pixels.swapaxes(0, 1)
    if orientation in (2, 3, 6, 7):
        pixels = pixels[:, ::-1]
    if orientation in (3, 4, 7, 8):
        pixels = pixels[::-1]
    return np.ascontiguousarray(pixels)


def load(
    path: str,
    orientation: int,
    size: Sequence[int],
    scale: Point,
    *,
    bits: int = 0,
    keeps_alpha: bool = False,
) -> tuple[Array, Matrix]:
    """Return pixels with no more detail than `scale` can show, and their matrix to upright.

    They are at the full range, and without `keeps_alpha` have alpha only if it hides something.
    """
    want_x, want_y = scale[::-1] if orientation >= 5 else scale
    width, height = transforms.stored_size(orientation, size)
    most = max(want_x, want_y)
    pixels, reduction, _ = decode(path, max(n for n in _REDUCTIONS if n == 1 or n * most <= 1))
    if pixels.shape[:2] != (-(-height // reduction), -(-width // reduction)):
        raise BadFileError("bad-image", "decodes to another size than its header stated")
    pixels = at_full_range(pixels if keeps_alpha else without_opaque_alpha(pixels), bits)
    while most * reduction <= 0.5:
        pixels, reduction = halved(pixels), reduction * 2
    x, y = min(1, want_x * reduction), min(1, want_y * reduction)
    pixels, x, y = _shrunk(pixels, x, y) if min(x, y) < _CLOSE_ENOUGH else (pixels, 1, 1)
    to_stored = transforms.zoom(reduction / x, reduction / y)
    return pixels, transforms.chain(to_stored, transforms.upright(orientation, width, height))


def halved(pixels: Array) -> Array:
    height, width = pixels.shape[:2]
    return _resized(pixels, 0.5, 0.5, width % 2, height % 2)


def _shrunk(pixels: Array, x: float, y: float) -> tuple[Array, float, float]:
    """Also gives the exact factors that it shrank by, whatever the new size rounds to."""
    height, width = pixels.shape[:2]
    x, y = max(x, 1 / width), max(y, 1 / height)
    across, down = _lacking(width, x), _lacking(height, y)
    small = _resized(pixels, x, y, across, down)
    if small.shape[:2] == (height + down, width + across):  # OpenCV then ignores the factors
        return pixels, 1, 1
    return small, x, y


def _resized(pixels: Array, x: float, y: float, across: int, down: int) -> Array:
    """After the last column and row have been repeated this many times."""
    if has_bands(pixels):
        return by_band(lambda band: _resized(band, x, y, across, down), pixels)
    if across or down:
        pixels = cv2.copyMakeBorder(pixels, 0, down, 0, across, cv2.BORDER_REPLICATE)
    method = cv2.INTER_AREA if min(x, y) <= 0.5 else cv2.INTER_LINEAR
    return np.atleast_3d(cv2.resize(pixels, None, fx=x, fy=y, interpolation=method))


def _lacking(side: int, factor: float) -> int:
    """Pixels to add, or rounding the new side down would lose the image's last ones."""
    lost = side * factor - round(side * factor)
    return math.ceil(0.5 / factor) if lost > 0.25 else 0


def white(pixels: Array) -> int:
    return 255 if pixels.dtype == np.uint8 else (1 << FULL_DEPTH) - 1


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


def _flattened(pixels: Array) -> Array:
    """Return an image that can be looked at: bands become their mean."""
    return (
        pixels.mean(axis=2, dtype=np.float32).astype(pixels.dtype) if has_bands(pixels) else pixels
    )


def rgb(pixels: Array) -> Array:
    return cv2.cvtColor(converted(_flattened(pixels), 3), cv2.COLOR_BGR2RGB)


def has_depth_or_alpha(pixels: Array) -> bool:
    return pixels.dtype != np.uint8 or pixels.shape[-1] == 4


def suffix_for(pixels: Array) -> str:
    """Return the most compact format that holds such an image."""
    if has_bands(pixels):
        return "tiff"
    too_long = max(pixels.shape[:2]) > jpeg.LONGEST_SIDE
    return "png" if too_long or has_depth_or_alpha(pixels) else "jpg"


def encode(pixels: Array, suffix: str, quality: int) -> memoryview:
    """Return an image file's content. `quality` is for JPEG and AVIF, which lose detail."""
    height, width = pixels.shape[:2]
    if suffix == "jpg":
        if max(height, width) > jpeg.LONGEST_SIDE:
            raise UsageError(
                f"an image is {width}×{height}, and a JPEG's sides end at {jpeg.LONGEST_SIDE:,};"
                " leave out --image-format jpg and --jpeg"
            )
        pixels = converted(pixels, min(pixels.shape[2], 3))
    parameters = {
        "jpg": [cv2.IMWRITE_JPEG_QUALITY, quality],
        "avif": [cv2.IMWRITE_AVIF_QUALITY, quality],
        "jp2": [cv2.IMWRITE_JPEG2000_COMPRESSION_X1000, _LOSSLESS_JP2],
    }
    try:
        if has_bands(pixels):
            done, data = cv2.imencodemulti(f".{suffix}", _bands(pixels))
        else:
            done, data = cv2.imencode(f".{suffix}", pixels, parameters.get(suffix, []))
    except cv2.error:
        done = False
    if not done:
        raise YoloprepError(f"an image of {width}×{height} cannot be saved as {suffix}")
    return data.data
