"""Work out which pixels each layer of a scene takes, and where they go."""

import functools
import math
from collections.abc import Callable
from itertools import groupby
from typing import NamedTuple

import cv2
import numpy as np

from yoloprep.augmentation.decoded import (
    Decode,
    DecodedImage,
    DecodedImages,
    PixelFormat,
    decode_file,
)
from yoloprep.augmentation.scene import GREY, PADDING, Layer, Scene
from yoloprep.core.arrays import Array
from yoloprep.geometry import transforms
from yoloprep.geometry.transforms import Matrix, Size
from yoloprep.model.dataset import Dataset
lazy from yoloprep.augmentation.visible import footprint_rings

Resample = Callable[[Array, Array], object]  # fills its second argument from its first

_LEAST_AREA_SCALE = 0.25 - 1e-9  # below half size a warp skips pixels, so the source is halved
_MARGIN = 2  # pixels round a window, which interpolation may touch
_PAST_CENTRE = 0.500001  # a pixel whose centre lies on an edge falls to one side, despite rounding
_BGR_8_BIT = PixelFormat(shape=(3,), white=255)


class Warp(NamedTuple):
    """How to render one layer."""

    source: Array  # a view of the part of the decoded image that shows
    resample: Resample
    place: tuple[slice, slice]  # rows and columns of the output
    rings: list[Array] | None  # the (N, 2) outlines of what shows; None if all of the place does

    @property
    def source_area(self) -> int:
        """The number of pixels that it reads."""
        return math.prod(self.source.shape[:2])

    @property
    def area(self) -> int:
        """The number of pixels in its place."""
        rows, columns = self.place
        return int((rows.stop - rows.start) * (columns.stop - columns.start))


class RenderPlan(NamedTuple):
    """How to render one scene."""

    size: Size
    padding: Array  # a grey pixel, with the most channels and the greatest depth of any source
    blend_groups: list[tuple[float, list[Warp]]]  # from the bottom up, each with its opacity


class RenderPlanner:
    """Turns scenes into render plans, and holds their decoded sources until told to forget."""

    def __init__(self, dataset: Dataset, decode: Decode = decode_file) -> None:
        self._dataset = dataset
        self._images = DecodedImages(dataset, decode)

    def forget(self) -> None:
        """Let go of the decoded sources."""
        self._images.clear()

    def plan(self, scene: Scene) -> RenderPlan:
        """Return the scene's plan, decoding any source that is not held."""
        formats = frozenset(self._images.get(layer).format for layer in scene.image_layers)
        padding = _padding(formats)
        blend_groups = []
        for opacity, layers in groupby(scene.layers, lambda layer: layer.opacity):
            warps = [self._warp(layer, scene.size, padding) for layer in layers]
            blend_groups.append((opacity, [warp for warp in warps if warp is not None]))
        return RenderPlan(scene.size, padding, blend_groups)

    def _warp(self, layer: Layer, size: Size, padding: Array) -> Warp | None:
        """Return how to render a layer, or None if it covers no pixel."""
        left, top, right, bottom = _covered_pixels(layer, size)
        if right <= left or bottom <= top:
            return None
        rings = None if layer.is_upright else self._rings(layer)
        if rings == []:
            return None
        place = (slice(top, bottom), slice(left, right))
        if layer.source == PADDING:
            return Warp(padding[None, None], _copy, place, rings)

        image = self._image_for(layer)
        window = transforms.moved(layer.window, image.from_upright)
        x, y, x_end, y_end = map(int, transforms.bounds(window))
        x = max(0, x - _MARGIN)
        y = max(0, y - _MARGIN)
        part = image.pixels[y : y_end + _MARGIN, x : x_end + _MARGIN]
        # OpenCV puts a pixel's centre on its index, and labels put it half a pixel further.
        matrix = transforms.chain(
            transforms.shift(x + 0.5, y + 0.5),
            image.to_upright,
            layer.matrix,
            transforms.shift(-left - 0.5, -top - 0.5),
        )
        source, resample = _resampling(part, matrix, (right - left, bottom - top))
        return Warp(source, resample, place, rings)

    def _image_for(self, layer: Layer) -> DecodedImage:
        """Return the layer's source, halved until a warp would skip none of its pixels."""
        image = self._images.get(layer)
        area_scale = abs(layer.area_scale / transforms.area_scale(image.from_upright, (0.0, 0.0)))
        if area_scale >= _LEAST_AREA_SCALE:
            return image
        halvings = math.ceil(math.log(_LEAST_AREA_SCALE / area_scale, 4))
        return self._images.get(layer, halvings)

    def _rings(self, layer: Layer) -> list[Array]:
        if not layer.stencil:
            return [np.array(layer.region)]
        return footprint_rings(self._dataset, layer)


def _covered_pixels(layer: Layer, size: Size) -> tuple[int, int, int, int]:
    """Return the box of the pixels whose centres a layer covers, so that tiles leave no seam."""
    edges = transforms.bounds(layer.region)
    left, top, right, bottom = [math.ceil(edge - _PAST_CENTRE) for edge in edges]
    return max(left, 0), max(top, 0), min(right, size[0]), min(bottom, size[1])


@functools.cache
def _padding(formats: frozenset[PixelFormat]) -> Array:
    """Return an opaque grey pixel, in a format that can hold each of these."""
    formats = formats or frozenset([_BGR_8_BIT])
    shape = max(each.shape for each in formats)
    white = max(each.white for each in formats)
    padding = np.full(shape, GREY * white // 255, np.min_scalar_type(white))
    padding[..., 3:] = white  # alpha, if there is any
    return padding


def _resampling(part: Array, matrix: Matrix, size: Size) -> tuple[Array, Resample]:
    """Return the pixels to read, and the function that moves them into a target of this size."""
    exact = _exact_copy(part, matrix, size)
    if exact is not None:
        return exact
    array = np.array(matrix, float).reshape(3, 3)
    tilt_x, tilt_y, divisor = matrix[6:]
    if tilt_x == tilt_y == 0:
        return part, functools.partial(_interpolate, cv2.warpAffine, array[:2] / divisor, size)
    return part, functools.partial(_interpolate, cv2.warpPerspective, array, size)


def _exact_copy(part: Array, matrix: Matrix, size: Size) -> tuple[Array, Resample] | None:
    """Return a plain copy if the matrix moves whole pixels, at most mirrored left to right.

    A copy is exact, is faster than a warp, and has no limit on size.
    """
    scale_x, shear_x, x, shear_y, scale_y, y = matrix[:6]
    only_shifts = matrix[6:] == (0, 0, 1) and shear_x == shear_y == 0
    if not (only_shifts and abs(scale_x) == scale_y == 1 and x % 1 == y % 1 == 0):
        return None
    width, height = size
    is_mirrored = scale_x < 0
    left = int(x - width + 1 if is_mirrored else -x)
    top = int(-y)
    exact = part[max(top, 0) : top + height, max(left, 0) : left + width]
    if exact.shape[:2] != (height, width):
        return None
    return exact, _mirror if is_mirrored else _copy


def _interpolate(
    warp: Callable[..., object], matrix: Array, size: Size, source: Array, target: Array
) -> None:
    # A warp jumps about in its source. A fresh copy is in the cache, which halves the time.
    warp(source.copy(), matrix, size, target, cv2.INTER_LINEAR, cv2.BORDER_REPLICATE)


def _copy(source: Array, target: Array) -> None:
    target[:] = source


def _mirror(source: Array, target: Array) -> None:
    cv2.flip(source, 1, target)
