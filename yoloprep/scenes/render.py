"""The pixels of a scene. Each layer is resampled once, straight into its place in the output."""

import math
from itertools import groupby

import cv2
import numpy as np

from yoloprep import geometry, masks, pixels
from yoloprep.arrays import Array
from yoloprep.dataset import Dataset
from yoloprep.errors import BadFileError
from yoloprep.geometry import Matrix, Point
from yoloprep.pixels import Picture
from yoloprep.scenes.scene import GREY, PADDING, Layer, Scene


class Renderer:
    def __init__(self, dataset: Dataset) -> None:
        self._dataset = dataset
        self._decoded: dict[tuple[int, Point], Picture] = {}

    def forget(self) -> None:
        """Free the decoded sources."""
        self._decoded.clear()

    def _load(self, source: int, detail: Point) -> Picture:
        images = self._dataset.images
        path, size = images.path[source], images.size[source].tolist()
        try:
            return pixels.load(path, int(images.orientation[source]), size, detail)
        except BadFileError as error:
            raise BadFileError(error.code, f"{path} {error}") from None

    def _picture(self, layer: Layer) -> Picture:
        key = layer.source, layer.detail
        if key not in self._decoded:
            self._decoded[key] = self._load(*key)
        return self._decoded[key]

    def padding(self, scene: Scene) -> Array:
        """A grey pixel, with the most channels and the greatest depth that any source has."""
        sources = [self._picture(each).pixels for each in scene.layers if each.source != PADDING]
        depth = np.result_type(np.uint8, *sources)
        full = np.iinfo(depth).max
        white = max((pixels.white(s) if s.dtype == depth else full for s in sources), default=full)
        channels = max((source.shape[2] for source in sources), default=3)
        return np.array([*[round(GREY * white / 255)] * 3, full][:channels], depth)

    def render(self, scene: Scene) -> Array:
        padding = self.padding(scene)
        canvas = _blank(scene.size, padding)
        for opacity, layers in groupby(scene.layers, lambda layer: layer.opacity):
            target = canvas if opacity == 1 else _blank(scene.size, padding)
            for layer in layers:
                self._draw(target, layer, padding)
            if opacity != 1:
                cv2.addWeighted(canvas, 1 - opacity, target, opacity, 0, dst=canvas)
        return canvas

    def _draw(self, canvas: Array, layer: Layer, padding: Array) -> None:
        """Paint the pixels whose centres the layer covers, so that neighbours leave no seam."""
        region = layer.region
        left, top, right, bottom = _pixel_bounds(region)
        place = canvas[top:bottom, left:right]
        if not place.size:
            return
        patch = place if layer.is_upright else np.empty_like(place)
        if layer.source == PADDING:
            patch[:] = padding
        else:
            source, to_upright = _needed(self._picture(layer), layer)
            matrix = geometry.chain(to_upright, layer.matrix, geometry.shift(-left, -top))
            _resample(pixels.converted(source, canvas.shape[2], canvas.dtype), matrix, patch)
        if patch is place:
            return
        rings = [np.array(region)]
        if layer.stencil:
            from yoloprep.scenes.visible import footprint_rings

            rings = footprint_rings(self._dataset, layer)
        if rings:
            mask = masks.fill(rings, left, top, left + place.shape[1], top + place.shape[0])
            cv2.copyTo(patch, mask, place)


def _needed(picture: Picture, layer: Layer) -> Picture:
    """The part of a source that the layer shows, halved until sampling it skips no pixels."""
    scale = math.sqrt(abs(layer.scale * geometry.area_scale(picture.to_upright, (0, 0))))
    halvings = max(0, math.ceil(-math.log2(scale) - 1 - 1e-9))
    window = geometry.moved(layer.window, geometry.inverse(picture.to_upright))
    margin = 2 << halvings
    left, top, right, bottom = map(int, geometry.bounds(window))
    left, top = max(0, left - margin), max(0, top - margin)
    part = Picture(
        picture.pixels[top : bottom + margin, left : right + margin],
        geometry.chain(geometry.shift(left, top), picture.to_upright),
    )
    for _ in range(halvings):
        part = pixels.shrunk(part, 0.5, 0.5)
    return part


def _blank(size: geometry.Size, padding: Array) -> Array:
    canvas = np.full((size[1], size[0], len(padding)), padding[0])  # far quicker than by pixel
    canvas[..., 3:] = padding[3:]
    return canvas


def _resample(source: Array, matrix: Matrix, target: Array) -> None:
    height, width, _ = target.shape
    # OpenCV puts a pixel's centre on its index, and labels put it half a pixel further.
    matrix = geometry.chain(geometry.shift(0.5, 0.5), matrix, geometry.shift(-0.5, -0.5))
    a, b, x, d, e, y, g, h, i = matrix
    if g == h == 0 and i == 1 and b == d == 0 and abs(a) == e == 1 and x % 1 == y % 1 == 0:
        # Whole pixels, at most mirrored: a copy is exact, faster, and has no limit on size.
        left, top = int(-x if a > 0 else x - width + 1), int(-y)
        part = source[max(top, 0) : top + height, max(left, 0) : left + width]
        if part.shape == target.shape:
            cv2.flip(part, 1, target) if a < 0 else np.copyto(target, part)
            return
    # A warp jumps about in its source. After a copy that is in the cache, and takes half the time.
    source = source.copy()
    array, size = np.array(matrix, float).reshape(3, 3), (width, height)
    if g == h == 0:
        cv2.warpAffine(source, array[:2] / i, size, target, cv2.INTER_LINEAR, cv2.BORDER_REPLICATE)
    else:
        cv2.warpPerspective(source, array, size, target, cv2.INTER_LINEAR, cv2.BORDER_REPLICATE)


def paint(canvas: Array, scene: Scene) -> Array:
    """Apply the scene's colour steps, which may reuse the canvas. They never see alpha."""
    if not scene.paints:
        return canvas
    colours = np.ascontiguousarray(canvas[..., :3])
    for function, arguments in scene.paints:
        colours = np.ascontiguousarray(np.atleast_3d(function(colours, *arguments)))
    return np.dstack([colours, canvas[..., 3]]) if canvas.shape[2] == 4 else colours


def _pixel_bounds(region: geometry.Window) -> list[int]:
    """Of the pixels whose centres lie within the region's bounds."""
    return [max(0, math.ceil(edge - 0.500001)) for edge in geometry.bounds(region)]
