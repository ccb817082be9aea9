"""Colour changes, on BGR or grey pixels of 8 or 16 bits. None of them is random."""

import gc
import threading
from collections.abc import Callable

import cv2
import numpy as np

from yoloprep.core.arrays import Array
from yoloprep.core.errors import YoloprepError
from yoloprep.files import pixels

USERS_CODE = threading.RLock()  # a step may seed a global generator, and then draw from it
_HUES = 180  # OpenCV's, in 8 bits
_THIRD = _HUES // 3


def hsv(image: Array, turns: float, saturation: float, value: float) -> Array:
    """Add to the hue, wrapping round, and multiply the other two."""
    if image.shape[2] == 1:
        return brightness_contrast(image, 0, value)
    if (turns, saturation, value) == (0, 1, 1):
        return image
    if image.dtype != np.uint8:
        white = pixels.white(image)
        planes = cv2.cvtColor(image / np.float32(white), cv2.COLOR_BGR2HSV)
        planes[..., 0] = (planes[..., 0] + 360 * turns) % 360
        planes[..., 1:] = (planes[..., 1:] * (saturation, value)).clip(0, 1)
        colours: Array = np.rint(cv2.cvtColor(planes, cv2.COLOR_HSV2BGR) * white)
        return colours.astype(image.dtype)
    # One matrix does all three channels in a sixth of a lookup table's time, but it cannot wrap.
    # OpenCV itself wraps hues above 179, so the shift is made positive by reading the channels
    # backwards, which mirrors the hue circle, and small by rotating them, a third of a turn each.
    shift = round(turns * _HUES)
    if (shift, saturation, value) == (0, 1, 1):  # converting there and back would only add noise
        return image
    there, back = cv2.COLOR_BGR2HSV, cv2.COLOR_HSV2BGR
    if shift < 0:
        there, back = cv2.COLOR_RGB2HSV, cv2.COLOR_HSV2RGB
    thirds, rest = divmod(abs(shift), _THIRD)
    if thirds:
        image = np.roll(image, thirds if shift < 0 else -thirds, axis=2)
    gains = np.array([[1, 0, 0, rest], [0, saturation, 0, 0], [0, 0, value, 0]], np.float32)
    planes = cv2.cvtColor(image, there)
    return cv2.cvtColor(cv2.transform(planes, gains, image), back, planes)


def blur(image: Array, side: int) -> Array:
    return cv2.blur(image, (side, side))


def median_blur(image: Array, side: int) -> Array:
    return cv2.medianBlur(image, side if image.dtype == np.uint8 else min(side, 5))


def grey(image: Array) -> Array:
    return pixels.converted(pixels.converted(image, 1, image.dtype), image.shape[2], image.dtype)


def clahe(image: Array, clip_limit: float) -> Array:
    equalise = cv2.createCLAHE(clip_limit, (8, 8)).apply
    if image.shape[2] == 1:
        return equalise(image)
    planes = cv2.cvtColor(image, cv2.COLOR_BGR2YCrCb)
    planes[..., 0] = equalise(np.ascontiguousarray(planes[..., 0]))
    return cv2.cvtColor(planes, cv2.COLOR_YCrCb2BGR)


def brightness_contrast(image: Array, brightness: float, contrast: float) -> Array:
    return cv2.addWeighted(image, contrast, image, 0, brightness * pixels.white(image))


def gamma(image: Array, power: float) -> Array:
    white = pixels.white(image)
    table = np.rint(np.linspace(0, 1, white + 1) ** power * white).astype(image.dtype)
    return cv2.LUT(image, table) if image.dtype == np.uint8 else table[image]


def jpeg(image: Array, quality: int) -> Array:
    coded = np.frombuffer(pixels.encode(image, "jpg", quality), np.uint8)
    decoded = np.atleast_3d(np.asarray(cv2.imdecode(coded, cv2.IMREAD_UNCHANGED)))
    if image.dtype == np.uint8:
        return decoded
    deep: Array = np.rint(decoded * (pixels.white(image) / 255)).astype(image.dtype)
    return deep


def swap_channels(image: Array) -> Array:
    return cv2.cvtColor(image, cv2.COLOR_BGR2RGB) if image.shape[2] == 3 else image


def custom(image: Array, name: str, function: Callable[..., Array], seed: int) -> Array:
    """A user's function of an RGB image and a generator."""
    try:
        with USERS_CODE:
            changed = function(swap_channels(image), np.random.default_rng(seed))
            gc.collect(0)  # the step may leave images in cycles, which Python takes for small
    except Exception as error:
        raise YoloprepError(f"the step {name} failed: {error!r}") from error
    fits = isinstance(changed, np.ndarray) and np.atleast_3d(changed).shape == image.shape
    if not fits or changed.dtype != image.dtype:
        raise YoloprepError(
            f"the step {name} must return a {image.dtype} array of shape {image.shape};"
            " a step that moves pixels needs @scene_step, so that labels move too"
        )
    return swap_channels(np.atleast_3d(changed).copy())
