"""The pixels of a scene. Each layer is resampled once, straight into its place in the output."""

import cv2
import numpy as np

from yoloprep.augmentation.render_plan import RenderPlan, Warp
from yoloprep.augmentation.scene import Scene
from yoloprep.core.arrays import Array
from yoloprep.files import pixels
from yoloprep.geometry import masks


def render(sketch: RenderPlan) -> Array:
    if sketch.padding.ndim == 2:
        bands = range(len(sketch.padding))
        return np.stack([render(_one_band(sketch, band)) for band in bands], axis=2)
    canvas = _blank(sketch)
    for opacity, strokes in sketch.blend_groups:
        coat = canvas if opacity == 1 else _blank(sketch)
        for stroke in strokes:
            _draw(stroke, coat)
        if opacity != 1:
            cv2.addWeighted(canvas, 1 - opacity, coat, opacity, 0, dst=canvas)
    return canvas


def _one_band(sketch: RenderPlan, band: int) -> RenderPlan:
    blend_groups = [
        (opacity, [stroke._replace(source=stroke.source[:, :, band]) for stroke in strokes])
        for opacity, strokes in sketch.blend_groups
    ]
    return RenderPlan(sketch.size, sketch.padding[band], blend_groups)


def _blank(sketch: RenderPlan) -> Array:
    (width, height), padding = sketch.size, sketch.padding
    canvas = np.empty((height, width, len(padding)), padding.dtype)
    canvas.fill(padding[0])  # far quicker than by pixel
    if len(padding) == 4:
        canvas[..., 3] = padding[3]
    return canvas


def _draw(stroke: Warp, canvas: Array) -> None:
    source, resample, place, rings = stroke
    source, target = pixels.converted(source, canvas.shape[2], canvas.dtype), canvas[place]
    if rings is None:
        resample(source, target)
        return
    (rows, columns), patch = place, np.empty_like(target)
    resample(source, patch)
    cv2.copyTo(patch, masks.fill(rings, columns.start, rows.start, columns.stop, rows.stop), target)


def paint(canvas: Array, scene: Scene) -> Array:
    """Apply the scene's colour steps, which may reuse the canvas. They never see alpha."""
    if pixels.has_bands(canvas) and scene.paints:
        return pixels.by_band(lambda band: paint(band, scene), canvas)
    if canvas.shape[2] == 4 and scene.paints:
        return np.dstack([paint(canvas[..., :3].copy(), scene), canvas[..., 3]])
    for function, arguments in scene.paints:
        canvas = function(canvas, *arguments).reshape(canvas.shape)  # OpenCV drops a lone channel
    return canvas
