"""Render the scenes of one block, and decide which decoded sources to hold meanwhile."""

from collections.abc import Iterable, Iterator
from itertools import groupby

import numpy as np

from yoloprep.augmentation.decoded import Decode, decode_file
from yoloprep.augmentation.layer_colours import with_hsv_in_layers
from yoloprep.augmentation.project import LabelPolicy, project, unlabelled_parts
from yoloprep.augmentation.render import apply_colour_ops, render
from yoloprep.augmentation.render_plan import RenderPlan, RenderPlanner
from yoloprep.augmentation.scene import Scene
from yoloprep.core.arrays import Array
from yoloprep.model.dataset import Dataset


class SceneRenderer:
    """Makes the finished pixels of scenes, as (height, width, channels) arrays."""

    def __init__(
        self,
        block: Dataset,
        policy: LabelPolicy,
        *,
        mixes: bool = False,
        decode: Decode = decode_file,
    ) -> None:
        """If scenes mix images, every decoded source is held. If not, only the latest is."""
        self.block = block
        self.policy = policy
        self.mixes = mixes
        self._planner = RenderPlanner(block, decode)
        self._held: frozenset[int] | None = None

    def render(self, scene: Scene) -> Array:
        """Return the pixels of one scene."""
        return next(self.render_all([scene]))

    def render_all(self, scenes: Iterable[Scene]) -> Iterator[Array]:
        """Yield the pixels of each scene.

        Scenes that use the same held sources are all planned before any is rendered, because
        Python runs faster while no pixels push it out of the processor's cache.
        """
        for sources, group in groupby(scenes, self._sources_to_hold):
            if sources != self._held:
                self._planner.forget()
                self._held = sources
            planned = [(scene, self._planner.plan(scene)) for scene in group]
            for scene, plan in planned:
                yield self._finished(scene, plan)

    def release(self) -> None:
        """Let go of the latest decoded source, unless all are held for mixing."""
        if not self.mixes:
            self._planner.forget()

    def _sources_to_hold(self, scene: Scene) -> frozenset[int] | None:
        """Return the rows to keep decoded for a scene, or None for all of them."""
        if self.mixes:
            return None
        return frozenset(layer.source for layer in scene.image_layers)

    def _finished(self, scene: Scene, plan: RenderPlan) -> Array:
        plan, colour_ops = with_hsv_in_layers(plan, scene.colour_ops)
        canvas = render(plan)
        if self.policy.visibility.erase_dropped:
            canvas[self._dropped_area(scene)] = plan.padding
        return apply_colour_ops(canvas, colour_ops)

    def _dropped_area(self, scene: Scene) -> Array:
        """Return a (height, width) mask of the boxes that lost their labels, less kept boxes."""
        projection = project(self.block, [scene], self.policy)
        unlabelled = unlabelled_parts(self.block, [scene], self.policy)
        width, height = scene.size
        mask = np.zeros((height, width), bool)
        _fill_boxes(mask, projection.seen.box[~projection.kept], True)
        _fill_boxes(mask, unlabelled.box, True)
        _fill_boxes(mask, projection.seen.box[projection.kept], False)
        return mask


def _fill_boxes(mask: Array, boxes: Array, value: bool) -> None:
    """Set every pixel that any of these (N, 4) boxes touches."""
    for box in boxes:
        left, top = np.floor(box[:2]).astype(int)
        right, bottom = np.ceil(box[2:]).astype(int)
        mask[top:bottom, left:right] = value
