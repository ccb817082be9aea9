"""Decode, shrink and encode images. Pixels are (rows, columns, channels), in OpenCV's BGR order.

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
_BRAND_OFFSET = 4  # of "ftyp", in an AVIF file
_EIGHT_TO_SIXTEEN_BITS = 257  # takes 255 to 65,535
_MOST_LOST_PIXELS = 0.25  # at the edge of a shrunk image, in its own pixels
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
    if pixels.dtype != np.uint8 and data.startswith(b"ftyp", _BRAND_OFFSET):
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
    """Decode a TIFF, with all its bands."""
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
    """Return whether these are the pixels of a multi-page TIFF."""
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
    """Drop an alpha channel that hides nothing."""
    if pixels.shape[-1] == 4 and pixels[..., 3].min() == white(pixels):
        return cv2.cvtColor(pixels, cv2.COLOR_BGRA2BGR)
    return pixels


def upright(pixels: Array, orientation: int) -> Array:
    """Turn stored pixels as this EXIF orientation says."""
    if orientation >= transforms.FIRST_TRANSPOSED:
        pixels = pixels.swapaxes(0, 1)
    if orientation in (2, 3, 6, 7):  # left to right
        pixels = pixels[:, ::-1]
    if orientation in (3, 4, 7, 8):  # top to bottom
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
    """Decode an image with no more detail than will show. Return it, and its matrix to upright.

    `size` is the upright width and height, and `scale` the output pixels for each pixel along x
    and y. The pixels are as stored (not turned), and are scaled from `bits` to the full range.
    Without `keeps_alpha` they have alpha only if it hides something.
    """
    scale_x, scale_y = scale
    if orientation >= transforms.FIRST_TRANSPOSED:
        scale_y, scale_x = scale
    width, height = transforms.stored_size(orientation, size)
    largest_scale = max(scale_x, scale_y)

    allowed = [reduction for reduction in _REDUCTIONS if reduction * largest_scale <= 1]
    pixels, reduction, _ = decode(path, max(allowed, default=1))
    if pixels.shape[:2] != (math.ceil(height / reduction), math.ceil(width / reduction)):
        raise BadFileError(
            "bad-image", "is damaged: its picture does not have the size that its header states"
        )
    if not keeps_alpha:
        pixels = without_opaque_alpha(pixels)
    pixels = at_full_range(pixels, bits)

    while largest_scale * reduction <= 0.5:
        pixels = halved(pixels)
        reduction *= 2
    pixels, factor_x, factor_y = _shrunk(pixels, scale_x * reduction, scale_y * reduction)
    to_stored = transforms.zoom(reduction / factor_x, reduction / factor_y)
    return pixels, transforms.chain(to_stored, transforms.upright(orientation, width, height))


def halved(pixels: Array) -> Array:
    """Shrink to half the size, rounded up."""
    height, width = pixels.shape[:2]
    return _resized(pixels, 0.5, 0.5, width % 2, height % 2)


def _shrunk(pixels: Array, factor_x: float, factor_y: float) -> tuple[Array, float, float]:
    """Shrink by these factors, if that is worth it. Return the pixels and the factors applied."""
    if min(factor_x, factor_y) >= _CLOSE_ENOUGH:
        return pixels, 1, 1
    height, width = pixels.shape[:2]
    factor_x = max(min(1, factor_x), 1 / width)
    factor_y = max(min(1, factor_y), 1 / height)
    pad_x = _padding(width, factor_x)
    pad_y = _padding(height, factor_y)
    small = _resized(pixels, factor_x, factor_y, pad_x, pad_y)
    if small.shape[:2] == (height + pad_y, width + pad_x):  # OpenCV then ignores the factors
        return pixels, 1, 1
    return small, factor_x, factor_y


def _resized(pixels: Array, factor_x: float, factor_y: float, pad_x: int, pad_y: int) -> Array:
    """Repeat the last column `pad_x` times and the last row `pad_y` times, and then resize."""
    if has_bands(pixels):
        return by_band(lambda band: _resized(band, factor_x, factor_y, pad_x, pad_y), pixels)
    if pad_x or pad_y:
        pixels = cv2.copyMakeBorder(pixels, 0, pad_y, 0, pad_x, cv2.BORDER_REPLICATE)
    method = cv2.INTER_AREA if min(factor_x, factor_y) <= 0.5 else cv2.INTER_LINEAR
    return np.atleast_3d(cv2.resize(pixels, None, fx=factor_x, fy=factor_y, interpolation=method))


def _padding(side: int, factor: float) -> int:
    """Return the pixels to add to a side, so that rounding its new length loses none of it."""
    lost = side * factor - round(side * factor)
    return math.ceil(0.5 / factor) if lost > _MOST_LOST_PIXELS else 0


def white(pixels: Array) -> int:
    """Return the greatest value that such pixels can hold."""
    return 255 if pixels.dtype == np.uint8 else (1 << FULL_DEPTH) - 1


def converted(pixels: Array, channels: int, depth: type | np.dtype = np.uint8) -> Array:
    """Convert to 1, 3 or 4 channels of this depth. New alpha is opaque, and white stays white."""
    if pixels.dtype != depth:
        if pixels.dtype == np.uint8:
            pixels = pixels * np.uint16(_EIGHT_TO_SIXTEEN_BITS)
        else:
            pixels = np.atleast_3d(cv2.convertScaleAbs(pixels, alpha=255 / white(pixels)))
    if pixels.shape[2] == channels:
        return pixels
    names = {1: "GRAY", 3: "BGR", 4: "BGRA"}
    code = getattr(cv2, f"COLOR_{names[pixels.shape[2]]}2{names[channels]}")
    return np.atleast_3d(cv2.cvtColor(pixels, code))


def _flattened(pixels: Array) -> Array:
    """Return an image that can be looked at: bands become their mean."""
    if not has_bands(pixels):
        return pixels
    mean: Array = pixels.mean(axis=2, dtype=np.float32)
    return mean.astype(pixels.dtype)


def rgb(pixels: Array) -> Array:
    """Return (rows, columns, 3) 8-bit RGB pixels."""
    return cv2.cvtColor(converted(_flattened(pixels), 3), cv2.COLOR_BGR2RGB)


def has_depth_or_alpha(pixels: Array) -> bool:
    """Return whether a JPEG would lose this image's 16 bits or its alpha."""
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
                f"an image is {width}×{height}, and a JPEG can have at most"
                f" {jpeg.LONGEST_SIDE:,} pixels a side; leave out --image-format jpg and"
                " --jpeg"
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
