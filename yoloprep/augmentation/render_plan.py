"""The arithmetic of drawing a scene: which pixels each layer takes, and where they go."""

import functools
import math
from collections.abc import Callable
from itertools import groupby
from typing import NamedTuple

import cv2
import numpy as np

from yoloprep.augmentation.scene import GREY, PADDING, Layer, Scene
from yoloprep.core.arrays import Array
from yoloprep.core.errors import BadFileError
from yoloprep.files import pixels
from yoloprep.geometry import transforms
from yoloprep.geometry.transforms import Matrix, Point, Size
from yoloprep.model.dataset import Dataset

Resample = Callable[[Array, Array], object]  # from a source into a target
_LEAST_AREA_SCALE = 0.25 - 1e-9  # below half size a warp skips pixels, so the source is halved
_MARGIN = 2  # pixels round a window, which interpolation may touch


class Warp(NamedTuple):
    source: Array  # a view of the part that shows
    resample: Resample
    place: tuple[slice, slice]  # rows and columns of the output
    rings: list[Array] | None  # what shows of the place, unless all does


class RenderPlan(NamedTuple):
    size: Size
    padding: Array  # a grey pixel, with the most channels and the greatest depth of any source
    blend_groups: list[tuple[float, list[Warp]]]  # from the bottom up, each with its opacity


class _Source(NamedTuple):
    pixels: Array
    to_upright: Matrix
    from_upright: Matrix
    kind: tuple[tuple[int, ...], int]  # the shape of a pixel, and its white


class RenderPlanner:
    """Decodes each source once, and holds it until told to forget."""

    def __init__(self, dataset: Dataset) -> None:
        self._dataset = dataset
        self._sources: dict[tuple[int, Point, int], _Source] = {}

    def forget(self) -> None:
        self._sources = {}

    def _source(self, layer: Layer, halvings: int = 0) -> _Source:
        key = layer.source, layer.detail, halvings
        if not (source := self._sources.get(key)):
            if halvings:
                source = _halved(self._source(layer, halvings - 1))
            else:
                source = _decoded(self._dataset, layer.source, layer.detail)
            self._sources[key] = source
        return source

    def sketch(self, scene: Scene) -> RenderPlan:
        drawn = [layer for layer in scene.layers if layer.source != PADDING]
        padding = _padding(frozenset(self._source(each).kind for each in drawn))
        blend_groups = [
            (opacity, [s for layer in layers if (s := self._stroke(layer, scene.size, padding))])
            for opacity, layers in groupby(scene.layers, lambda layer: layer.opacity)
        ]
        return RenderPlan(scene.size, padding, blend_groups)

    def _stroke(self, layer: Layer, size: Size, padding: Array) -> Warp | None:
        """Over the pixels whose centres the layer covers, so that neighbours leave no seam."""
        left, top, right, bottom = [
            math.ceil(n - 0.500001) for n in transforms.bounds(layer.region)
        ]
        left, top = max(left, 0), max(top, 0)
        right, bottom = min(right, size[0]), min(bottom, size[1])
        if right <= left or bottom <= top:
            return None
        rings = None if layer.is_upright else self._rings(layer)
        if rings == []:
            return None
        place = slice(top, bottom), slice(left, right)
        if layer.source == PADDING:
            return Warp(padding[None, None], _copy, place, rings)
        source = self._source(layer)
        area_scale = abs(layer.scale / transforms.area_scale(source.from_upright, (0.0, 0.0)))
        if area_scale < _LEAST_AREA_SCALE:
            source = self._source(layer, math.ceil(math.log(_LEAST_AREA_SCALE / area_scale, 4)))
        window = transforms.moved(layer.window, source.from_upright)
        x, y, x_end, y_end = map(int, transforms.bounds(window))
        x, y = max(0, x - _MARGIN), max(0, y - _MARGIN)
        # OpenCV puts a pixel's centre on its index, and labels put it half a pixel further.
        into, out_of = transforms.shift(x + 0.5, y + 0.5), transforms.shift(-left - 0.5, -top - 0.5)
        matrix = transforms.chain(into, source.to_upright, layer.matrix, out_of)
        part = source.pixels[y : y_end + _MARGIN, x : x_end + _MARGIN]
        return Warp(*_resampling(part, matrix, (right - left, bottom - top)), place, rings)

    def _rings(self, layer: Layer) -> list[Array]:
        if not layer.stencil:
            return [np.array(layer.region)]
        from yoloprep.augmentation.visible import footprint_rings

        return footprint_rings(self._dataset, layer)


def _decoded(dataset: Dataset, row: int, detail: Point) -> _Source:
    images = dataset.images
    path, size = images.path[row], images.size[row].tolist()
    try:
        decoded, to_upright = pixels.load(
            path,
            int(images.orientation[row]),
            size,
            detail,
            bits=int(images.bits[row]),
            keeps_alpha=dataset.channels == 4,  # the trainer then needs it, as a band
        )
    except BadFileError as error:
        raise BadFileError(error.code, f"{path} {error}") from None
    kind = decoded.shape[2:], pixels.white(decoded)
    return _Source(decoded, to_upright, transforms.inverse(to_upright), kind)


def _halved(source: _Source) -> _Source:
    matrix = transforms.chain(transforms.zoom(2, 2), source.to_upright)
    return _Source(pixels.halved(source.pixels), matrix, transforms.inverse(matrix), source.kind)


@functools.cache
def _padding(kinds: frozenset[tuple[tuple[int, ...], int]]) -> Array:
    shapes, whites = zip(*kinds or [((3,), 255)], strict=True)
    white = max(whites)
    padding = np.full(max(shapes), GREY * white // 255, np.min_scalar_type(white))
    padding[..., 3:] = white
    return padding


def _resampling(part: Array, matrix: Matrix, size: Size) -> tuple[Array, Resample]:
    a, b, x, d, e, y, g, h, i = matrix
    if g == h == 0 and i == 1 and b == d == 0 and abs(a) == e == 1 and x % 1 == y % 1 == 0:
        # Whole pixels, at most mirrored: a copy is exact, faster, and has no limit on size.
        left, top = int(-x if a > 0 else x - size[0] + 1), int(-y)
        exact = part[max(top, 0) : top + size[1], max(left, 0) : left + size[0]]
        if exact.shape[1::-1] == size:
            return exact, _copy if a > 0 else _mirror
    array = np.array(matrix, float).reshape(3, 3)
    warp, array = (cv2.warpAffine, array[:2] / i) if g == h == 0 else (cv2.warpPerspective, array)
    # A warp jumps about in its source. After a copy that is in the cache, and takes half the time.
    return part, lambda source, target: warp(
        source.copy(), array, size, target, cv2.INTER_LINEAR, cv2.BORDER_REPLICATE
    )


def _copy(source: Array, target: Array) -> None:
    target[:] = source


def _mirror(source: Array, target: Array) -> None:
    cv2.flip(source, 1, target)
