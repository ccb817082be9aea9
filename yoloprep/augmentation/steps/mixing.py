"""Steps that lay a second scene over the first: MixUp, CutMix and Copy-Paste."""

import math
from dataclasses import dataclass
from random import Random

import numpy as np

from yoloprep.augmentation.plan import Step, StepContext
from yoloprep.augmentation.project import Projection, project
from yoloprep.augmentation.scene import PADDING, Layer, Scene
from yoloprep.augmentation.steps.flip import X_AXIS, mirrored
from yoloprep.core.arrays import Array
from yoloprep.geometry import boxes, transforms
from yoloprep.geometry.transforms import Size

_LEAST_RATIO = 0.001  # an opacity of 0 or 1 would no longer mark a layer as blended
_MOST_RATIO = 0.999
_CUTMIX_TRIES = 3
_MOST_COVERED = 0.3  # of an object's box, by a pasted object's


@dataclass(frozen=True, kw_only=True)
class MixUp(Step):
    """Blends the scene with a partner, and keeps the objects of both."""

    MIXES = True

    name: str = "mixup"
    beta: float  # the scene's share of the blend follows Beta(beta, beta)

    def apply(self, scene: Scene, context: StepContext) -> Scene:
        ratio = context.rng.betavariate(self.beta, self.beta)
        ratio = min(max(ratio, _LEAST_RATIO), _MOST_RATIO)
        partner = context.partner()
        layers = [layer._replace(opacity=1 - ratio) for layer in partner.layers]
        blend = scene.with_layers(*layers)
        return blend.with_params(self.name, ratio=ratio, partner=dict(partner.params))


@dataclass(frozen=True, kw_only=True)
class CutMix(Step):
    """Pastes a rectangle of a partner: of a few random ones, that which hides least."""

    MIXES = True

    name: str = "cutmix"

    def apply(self, scene: Scene, context: StepContext) -> Scene:
        planner = context.planner
        candidates = _random_rects(scene.size, context.rng)
        own_boxes = project(planner.block, [scene], planner.policy).seen.box
        hidden = boxes.shares_within(candidates, own_boxes).sum(axis=1)
        left, top, right, bottom = candidates[hidden.argmin()].tolist()
        if left == right or top == bottom:
            return scene

        rect = (left, top, right, bottom)
        partner = context.partner()
        backdrop = Layer(PADDING, transforms.IDENTITY, transforms.window_of(rect), pasted=True)
        cropped = [layer.cropped(rect) for layer in partner.layers]
        mixed = scene.with_layers(backdrop, *(layer for layer in cropped if layer.window))
        return mixed.with_params(self.name, rect=rect, partner=dict(partner.params))


def _random_rects(size: Size, rng: Random) -> Array:
    """Return (N, 4) xyxy rectangles within an image, in whole pixels."""
    width, height = size
    rects = []
    for _ in range(_CUTMIX_TRIES):
        share = math.sqrt(1 - rng.random())  # of a side, so that areas are uniform
        centre_x = rng.random() * width
        centre_y = rng.random() * height
        rects.append((centre_x, centre_y, share * width, share * height))
    return boxes.clipped(boxes.from_cxcywh(np.array(rects)), boxes.whole(np.array(size))).round()


@dataclass(frozen=True, kw_only=True)
class CopyPaste(Step):
    """Pastes some of a donor's objects, from among those that would hide little."""

    MIXES = True
    MIRRORS = True

    name: str = "copy_paste"
    applies_to_partners: bool = True
    share: float  # of the objects that could be pasted
    mode: str  # "flip" if the donor is the scene's own mirror image, "mixup" if it is a partner

    @property
    def is_on(self) -> bool:
        return self.share > 0

    def apply(self, scene: Scene, context: StepContext) -> Scene:
        planner = context.planner
        from_mirror = self.mode == "flip"
        donor = mirrored(scene, context, X_AXIS) if from_mirror else context.partner()
        both = project(planner.block, [scene, donor], planner.policy)
        free = _free_objects(both)
        # Rounded by chance, or a small share would never paste into a sparse image.
        count = int(self.share * len(free) + context.rng.random())
        chosen = free[:count]
        if not len(chosen):
            return scene

        pasted = scene.with_layers(*_stencilled_layers(donor, both, chosen))
        if from_mirror:
            return pasted.with_params(self.name, objects=len(chosen))
        return pasted.with_params(self.name, objects=len(chosen), partner=dict(donor.params))


def _free_objects(both: Projection) -> Array:
    """Return the rows of the second scene's objects that hide little of the first's, best first."""
    objects = both.seen
    own_boxes = objects.box[objects.image == 0]
    rows = np.flatnonzero((objects.image == 1) & both.kept & ~objects.crowd)
    hidden = boxes.shares_within(objects.box[rows], own_boxes).max(axis=1, initial=0)
    best_first = rows[np.argsort(hidden, kind="stable")]
    return best_first[: np.count_nonzero(hidden < _MOST_COVERED)]


def _stencilled_layers(donor: Scene, both: Projection, chosen: Array) -> list[Layer]:
    """Return the donor's layers, cut down to the objects in these rows of the projection."""
    layers = []
    for position in sorted(set(both.layer[chosen].tolist())):
        rows = chosen[both.layer[chosen] == position]
        stencil = tuple(both.member[rows].tolist())
        layers.append(donor.layers[position]._replace(pasted=True, stencil=stencil))
    return layers
