"""Change colours layer by layer, where that leaves fewer pixels to change.

HSV treats each pixel alone, and is a quarter of a mosaic's work. Padding needs it only once, and a
source that is enlarged has fewer pixels before it is resampled than after.
"""

from collections.abc import Sequence
from functools import partial

from yoloprep.augmentation.colour_ops import hsv
from yoloprep.augmentation.render import apply_colour_ops
from yoloprep.augmentation.render_plan import RenderPlan, Resample, Warp
from yoloprep.augmentation.scene import ColourOp
from yoloprep.core.arrays import Array

_MOST_SHARE = 0.9  # of the image's pixels; a smaller saving is lost to the extra calls and copies


def with_hsv_in_layers(
    plan: RenderPlan, colour_ops: Sequence[ColourOp]
) -> tuple[RenderPlan, Sequence[ColourOp]]:
    """Move a first HSV step into the plan, if that is quicker. Return it and the steps left."""
    starts_with_hsv = colour_ops and colour_ops[0].function is hsv
    if not (starts_with_hsv and _saves_pixels(plan)):
        return plan, colour_ops
    first, *later = colour_ops
    [(opacity, warps)] = plan.blend_groups
    padding = apply_colour_ops(plan.padding[None, None].copy(), [first])[0, 0]
    recoloured = [_recoloured(warp, first) for warp in warps]
    return RenderPlan(plan.size, padding, [(opacity, recoloured)]), later


def _saves_pixels(plan: RenderPlan) -> bool:
    opacities = [opacity for opacity, _ in plan.blend_groups]
    if opacities != [1]:  # a blend of changed colours is not the changed colour of the blend
        return False
    [(_, warps)] = plan.blend_groups
    width, height = plan.size
    area = sum(min(warp.source_area, warp.area) for warp in warps)
    return area < _MOST_SHARE * width * height


def _recoloured(warp: Warp, colour_op: ColourOp) -> Warp:
    """Return a warp that also changes colours, on whichever side of it has fewer pixels."""
    resample = _change_source if warp.source_area < warp.area else _change_target
    return warp._replace(resample=partial(resample, warp.resample, colour_op))


def _change_source(resample: Resample, colour_op: ColourOp, source: Array, target: Array) -> None:
    resample(apply_colour_ops(source.copy(), [colour_op]), target)


def _change_target(resample: Resample, colour_op: ColourOp, source: Array, target: Array) -> None:
    resample(source, target)
    target[:] = apply_colour_ops(target, [colour_op])
