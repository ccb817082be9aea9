"""Steps that lay a second scene over the first."""

import math

import numpy as np

from yoloprep.augmentation.layout_steps import mirrored
from yoloprep.augmentation.plan import StepContext
from yoloprep.augmentation.project import project
from yoloprep.augmentation.scene import PADDING, Layer, Scene
from yoloprep.geometry import boxes, transforms

_CUTMIX_TRIES = 3
_MOST_COVERED = 0.3  # of an object's box, by a pasted object's


def mixup(scene: Scene, draw: StepContext) -> Scene:
    ratio = draw.rng.betavariate(draw.recipe.mixup_beta, draw.recipe.mixup_beta)
    ratio = min(max(ratio, 0.001), 0.999)  # each side must stay a side of the blend
    partner = draw.partner()
    layers = tuple(layer._replace(opacity=1 - ratio) for layer in partner.layers)
    blend = scene._replace(layers=scene.layers + layers)
    return blend.with_params("mixup", ratio=ratio, partner=dict(partner.drawn))


def cutmix(scene: Scene, draw: StepContext) -> Scene:
    """A rectangle of another scene: of a few that are drawn, the one that hides least."""
    planner, (width, height) = draw.planner, scene.size
    rects = []
    for _ in range(_CUTMIX_TRIES):
        share = math.sqrt(1 - draw.rng.random())
        rects.append(
            (draw.rng.random() * width, draw.rng.random() * height, share * width, share * height)
        )
    frame = boxes.whole(np.array(scene.size))
    candidates = boxes.clipped(boxes.from_cxcywh(np.array(rects)), frame).round()
    own = project(planner.dataset, [scene], planner.rules).seen.box
    hidden = boxes.shares_within(candidates, own).sum(axis=1)
    left, top, right, bottom = candidates[hidden.argmin()].tolist()
    if left == right or top == bottom:
        return scene
    rect, partner = (left, top, right, bottom), draw.partner()
    backdrop = Layer(PADDING, transforms.IDENTITY, transforms.window_of(rect), pasted=True)
    layers = [layer for whole in partner.layers if (layer := whole.cropped(rect)).window]
    mixed = scene._replace(layers=(*scene.layers, backdrop, *layers))
    return mixed.with_params("cutmix", rect=rect, partner=dict(partner.drawn))


def copy_paste(scene: Scene, draw: StepContext) -> Scene:
    """A share of the donor's objects, from among those that would hide little."""
    planner, recipe = draw.planner, draw.recipe
    from_mirror = recipe.copy_paste_mode == "flip"
    donor = mirrored(scene, draw, 0) if from_mirror else draw.partner()
    both = project(planner.dataset, [scene, donor], planner.rules)
    own = both.seen.box[both.seen.image == 0]
    rows = np.flatnonzero((both.seen.image == 1) & both.kept & ~both.seen.crowd)
    hidden = boxes.shares_within(both.seen.box[rows], own).max(axis=1, initial=0)
    free = rows[np.argsort(hidden, kind="stable")][: (hidden < _MOST_COVERED).sum()]
    # Rounded by chance, or a small share would never paste into a sparse image.
    chosen = free[: int(recipe.copy_paste * len(free) + draw.rng.random())]
    if not len(chosen):
        return scene
    layers = [
        donor.layers[position]._replace(
            pasted=True, stencil=tuple(both.member[chosen[both.layer[chosen] == position]].tolist())
        )
        for position in sorted(set(both.layer[chosen].tolist()))
    ]
    pasted = scene._replace(layers=(*scene.layers, *layers))
    partner = {} if from_mirror else {"partner": dict(donor.drawn)}
    return pasted.with_params("copy_paste", objects=len(chosen), **partner)
