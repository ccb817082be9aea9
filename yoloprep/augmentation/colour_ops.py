"""Change the colours of (height, width, channels) images: BGR or grey, of 8 or 16 bits.

Nothing here is random. A function may overwrite its input, and may drop a lone channel's axis.
"""

import cv2
import numpy as np

from yoloprep.core.arrays import Array
from yoloprep.files import pixels

_HUES = 180  # in a turn, as OpenCV counts them in 8 bits
_HUES_IN_THIRD = _HUES // 3
_UNCHANGED_HSV = (0, 1, 1)
_LONGEST_ROW = 1 << 30  # values; OpenCV counts them in 32 bits
_LARGEST_DEEP_MEDIAN = 5  # OpenCV has no larger kernel for 16 bits
_CLAHE_GRID = (8, 8)


def hsv(image: Array, turns: float, saturation: float, value: float) -> Array:
    """Add a share of a turn to the hue, and multiply the saturation and the value."""
    if image.shape[2] == 1:
        return brightness_contrast(image, 0, value)
    if (turns, saturation, value) == _UNCHANGED_HSV:
        return image
    if image.dtype == np.uint8:
        rows = _as_long_rows(image)
        return _hsv_8_bit(rows, round(turns * _HUES), saturation, value).reshape(image.shape)
    return _hsv_16_bit(image, turns, saturation, value)


def _as_long_rows(image: Array) -> Array:
    """Join the rows into one, since OpenCV converts the last pixels of each row slowly."""
    if image.size > _LONGEST_ROW:
        return image
    return np.ascontiguousarray(image).reshape(1, -1, image.shape[2])


def _hsv_8_bit(image: Array, shift: int, saturation: float, value: float) -> Array:
    """Change all three planes with one matrix, which takes a sixth of a lookup table's time.

    A matrix cannot wrap the hue round, but OpenCV itself wraps hues above 179. So the shift is
    made positive by reading the channels backwards, which mirrors the hue circle, and made small
    by rotating the channels, which is a third of a turn each time.
    """
    if (shift, saturation, value) == _UNCHANGED_HSV:  # converting would only add noise
        return image
    thirds, rest = divmod(abs(shift), _HUES_IN_THIRD)
    if shift < 0:
        to_hsv = cv2.COLOR_RGB2HSV
        from_hsv = cv2.COLOR_HSV2RGB
        rotation = thirds
    else:
        to_hsv = cv2.COLOR_BGR2HSV
        from_hsv = cv2.COLOR_HSV2BGR
        rotation = -thirds
    if rotation:
        image = np.roll(image, rotation, axis=2)
    matrix = np.array([[1, 0, 0, rest], [0, saturation, 0, 0], [0, 0, value, 0]], np.float32)
    planes = cv2.cvtColor(image, to_hsv)
    changed = cv2.transform(planes, matrix, dst=image)
    return cv2.cvtColor(changed, from_hsv, dst=planes)


def _hsv_16_bit(image: Array, turns: float, saturation: float, value: float) -> Array:
    white = pixels.white(image)
    planes = cv2.cvtColor(image / np.float32(white), cv2.COLOR_BGR2HSV)
    planes[..., 0] = (planes[..., 0] + 360 * turns) % 360
    planes[..., 1:] = (planes[..., 1:] * (saturation, value)).clip(0, 1)
    colours: Array = np.rint(cv2.cvtColor(planes, cv2.COLOR_HSV2BGR) * white)
    return colours.astype(image.dtype)


def blur(image: Array, side: int) -> Array:
    """Replace each pixel with the mean of a square of this side."""
    return cv2.blur(image, (side, side))


def median_blur(image: Array, side: int) -> Array:
    """Replace each pixel with the median of a square of this side."""
    if image.dtype != np.uint8:
        side = min(side, _LARGEST_DEEP_MEDIAN)
    return cv2.medianBlur(image, side)


def grey(image: Array) -> Array:
    """Take the colour out, and keep the number of channels."""
    one_channel = pixels.converted(image, 1, image.dtype)
    return pixels.converted(one_channel, image.shape[2], image.dtype)


def clahe(image: Array, clip_limit: float) -> Array:
    """Equalise the histogram of the brightness, part by part."""
    equalise = cv2.createCLAHE(clip_limit, _CLAHE_GRID).apply
    if image.shape[2] == 1:
        return equalise(image)
    planes = cv2.cvtColor(image, cv2.COLOR_BGR2YCrCb)
    planes[..., 0] = equalise(np.ascontiguousarray(planes[..., 0]))
    return cv2.cvtColor(planes, cv2.COLOR_YCrCb2BGR)


def brightness_contrast(image: Array, brightness: float, contrast: float) -> Array:
    """Multiply by `contrast`, and add `brightness`, which is a share of white."""
    return cv2.addWeighted(image, contrast, image, 0, brightness * pixels.white(image))


def gamma(image: Array, power: float) -> Array:
    """Raise each value, as a share of white, to this power."""
    white = pixels.white(image)
    table = np.rint(np.linspace(0, 1, white + 1) ** power * white).astype(image.dtype)
    return cv2.LUT(image, table) if image.dtype == np.uint8 else table[image]


def jpeg(image: Array, quality: int) -> Array:
    """Compress the image as a JPEG, and decode it to the depth that it had."""
    encoded = np.frombuffer(pixels.encode(image, "jpg", quality), np.uint8)
    decoded = np.atleast_3d(np.asarray(cv2.imdecode(encoded, cv2.IMREAD_UNCHANGED)))
    if image.dtype == np.uint8:
        return decoded
    deep: Array = np.rint(decoded * (pixels.white(image) / 255)).astype(image.dtype)
    return deep


def swap_channels(image: Array) -> Array:
    """Turn BGR into RGB, or back. A grey image stays as it is."""
    return cv2.cvtColor(image, cv2.COLOR_BGR2RGB) if image.shape[2] == 3 else image
