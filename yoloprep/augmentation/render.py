"""Render pixels from a plan. Each layer is resampled once, straight into its place."""

from collections.abc import Sequence

import cv2
import numpy as np

from yoloprep.augmentation.render_plan import RenderPlan, Warp
from yoloprep.augmentation.scene import ColourOp
from yoloprep.core.arrays import Array
from yoloprep.files import pixels
from yoloprep.geometry import masks

_ALPHA = 3  # its position among the channels


def render(plan: RenderPlan) -> Array:
    """Return the (height, width, channels) image, before any change of colours.

    An image with bands has the shape (height, width, bands, 1).
    """
    if plan.padding.ndim == 2:
        bands = [render(_one_band(plan, band)) for band in range(len(plan.padding))]
        return np.stack(bands, axis=2)
    canvas = _blank(plan)
    for opacity, warps in plan.blend_groups:
        target = canvas if opacity == 1 else _blank(plan)
        for warp in warps:
            _render_warp(warp, target)
        if opacity != 1:
            cv2.addWeighted(canvas, 1 - opacity, target, opacity, 0, dst=canvas)
    return canvas


def apply_colour_ops(image: Array, colour_ops: Sequence[ColourOp]) -> Array:
    """Return the image with its colours changed, perhaps in place. Alpha stays as it is."""
    if not colour_ops:
        return image
    if pixels.has_bands(image):
        return pixels.by_band(lambda band: apply_colour_ops(band, colour_ops), image)
    if image.shape[2] > _ALPHA:
        colours = apply_colour_ops(image[..., :_ALPHA].copy(), colour_ops)
        return np.dstack([colours, image[..., _ALPHA]])
    for function, arguments in colour_ops:
        image = function(image, *arguments).reshape(image.shape)  # OpenCV drops a lone channel
    return image


def _one_band(plan: RenderPlan, band: int) -> RenderPlan:
    blend_groups = [
        (opacity, [warp._replace(source=warp.source[:, :, band]) for warp in warps])
        for opacity, warps in plan.blend_groups
    ]
    return RenderPlan(plan.size, plan.padding[band], blend_groups)


def _blank(plan: RenderPlan) -> Array:
    """Return a canvas that is all padding."""
    width, height = plan.size
    channels = len(plan.padding)
    canvas = np.empty((height, width, channels), plan.padding.dtype)
    canvas.fill(plan.padding[0])  # far quicker than assigning the whole pixel
    if channels > _ALPHA:
        canvas[..., _ALPHA] = plan.padding[_ALPHA]
    return canvas


def _render_warp(warp: Warp, canvas: Array) -> None:
    source = pixels.converted(warp.source, canvas.shape[2], canvas.dtype)
    target = canvas[warp.place]
    if warp.rings is None:
        warp.resample(source, target)
        return
    patch = np.empty_like(target)
    warp.resample(source, patch)
    rows, columns = warp.place
    mask = masks.fill(warp.rings, columns.start, rows.start, columns.stop, rows.stop)
    cv2.copyTo(patch, mask, target)
