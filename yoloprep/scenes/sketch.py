"""The arithmetic of drawing a scene: which pixels each layer takes, and where they go."""

import functools
import math
from collections.abc import Callable
from itertools import groupby
from typing import NamedTuple

import cv2
import numpy as np

from yoloprep import geometry, pixels
from yoloprep.arrays import Array
from yoloprep.dataset import Dataset
from yoloprep.errors import BadFileError
from yoloprep.geometry import Matrix, Point, Size
from yoloprep.scenes.scene import GREY, PADDING, Layer, Scene

Resample = Callable[[Array, Array], object]  # from a source into a target


class Stroke(NamedTuple):
    source: Array  # a view of the part that shows
    halvings: int  # to be done first, so that resampling skips no pixels
    resample: Resample
    place: tuple[slice, slice]  # rows and columns of the output
    rings: list[Array] | None  # what shows of the place, unless all does


class Sketch(NamedTuple):
    size: Size
    padding: Array  # a grey pixel, with the most channels and the greatest depth of any source
    coats: list[tuple[float, list[Stroke]]]  # from the bottom up, each with its opacity


class _Source(NamedTuple):
    pixels: Array
    to_upright: Matrix
    from_upright: Matrix
    kind: tuple[int, int]  # its channels, and its white


class Sketcher:
    """Decodes each source once, and holds it until told to forget."""

    def __init__(self, dataset: Dataset) -> None:
        self._dataset = dataset
        self._source = functools.cache(functools.partial(_decoded, dataset))

    def forget(self) -> None:
        self._source.cache_clear()

    def sketch(self, scene: Scene) -> Sketch:
        drawn = [layer for layer in scene.layers if layer.source != PADDING]
        padding = _padding(frozenset(self._source(each.source, each.detail).kind for each in drawn))
        coats = [
            (opacity, [s for layer in layers if (s := self._stroke(layer, scene.size, padding))])
            for opacity, layers in groupby(scene.layers, lambda layer: layer.opacity)
        ]
        return Sketch(scene.size, padding, coats)

    def _stroke(self, layer: Layer, size: Size, padding: Array) -> Stroke | None:
        """Over the pixels whose centres the layer covers, so that neighbours leave no seam."""
        left, top, right, bottom = [math.ceil(n - 0.500001) for n in geometry.bounds(layer.region)]
        left, top, right, bottom = (
            max(left, 0),
            max(top, 0),
            min(right, size[0]),
            min(bottom, size[1]),
        )
        rings = None if layer.is_upright else self._rings(layer)
        if right <= left or bottom <= top or rings == []:
            return None
        place = slice(top, bottom), slice(left, right)
        if layer.source == PADDING:
            return Stroke(padding[None, None], 0, _copy, place, rings)
        source = self._source(layer.source, layer.detail)
        matrix = geometry.chain(source.to_upright, layer.matrix)
        window = geometry.moved(layer.window, source.from_upright)
        scale = math.sqrt(abs(geometry.area_scale(matrix, window[0])))
        halvings = max(0, math.ceil(-math.log2(scale) - 1 - 1e-9))
        step = 1 << halvings
        x, y, x_end, y_end = map(int, geometry.bounds(window))
        x, y = max(0, x - 2 * step), max(0, y - 2 * step)
        # Sides that halve evenly need no padding first.
        x_end, y_end = x_end + 2 * step + (x - x_end) % step, y_end + 2 * step + (y - y_end) % step
        # OpenCV puts a pixel's centre on its index, and labels put it half a pixel further.
        from_part = (float(step), 0.0, x + step / 2, 0.0, float(step), y + step / 2, 0.0, 0.0, 1.0)
        matrix = geometry.chain(from_part, matrix, geometry.shift(-left - 0.5, -top - 0.5))
        part = source.pixels[y:y_end, x:x_end]
        part, resample = _resampling(part, matrix, (right - left, bottom - top))
        return Stroke(part, halvings, resample, place, rings)

    def _rings(self, layer: Layer) -> list[Array]:
        if not layer.stencil:
            return [np.array(layer.region)]
        from yoloprep.scenes.visible import footprint_rings

        return footprint_rings(self._dataset, layer)


def _decoded(dataset: Dataset, row: int, detail: Point) -> _Source:
    images = dataset.images
    path, size = images.path[row], images.size[row].tolist()
    try:
        decoded, to_upright = pixels.load(path, int(images.orientation[row]), size, detail)
    except BadFileError as error:
        raise BadFileError(error.code, f"{path} {error}") from None
    kind = decoded.shape[2], pixels.white(decoded)
    return _Source(decoded, to_upright, geometry.inverse(to_upright), kind)


@functools.cache
def _padding(kinds: frozenset[tuple[int, int]]) -> Array:
    channels, whites = zip(*kinds or [(3, 255)], strict=True)
    depth = np.min_scalar_type(max(whites))
    full = np.iinfo(depth).max
    white = full if 255 in whites else max(whites)  # 8 bits are stretched over the whole range
    return np.array([*[round(GREY * white / 255)] * 3, full][: max(channels)], depth)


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
