"""Running steps to draw a scene. Everything random happens here, from metadata alone."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from yoloprep.augmentation.project import LabelPolicy
from yoloprep.augmentation.scene import Scene
from yoloprep.core.arrays import Array
from yoloprep.core.seeds import seed_of
from yoloprep.geometry import transforms
from yoloprep.geometry.transforms import Point, Size
from yoloprep.model.dataset import Dataset
from yoloprep.settings.recipe import Recipe

_MOST_ZOOM_KEPT = 1.5  # sources are held with enough detail for this, and no more, to bound memory


class Step(NamedTuple):
    name: str  # seeds its draws, so adding a step changes no other's
    apply: Callable[[Scene, StepContext], Scene]
    probability: float = 1
    shapes_partners: bool = False  # whether a later step's partner goes through it too


def fitted_size(size: Sequence[int], side: int | None, fit: str) -> Size:
    if side is None:
        return size[0], size[1]
    if fit == "stretch":
        return side, side
    ratio = side / max(size)
    return max(1, round(size[0] * ratio)), max(1, round(size[1] * ratio))


def fitted(source: int, size: Sequence[int], target: Size, zoom: float = 1) -> Scene:
    """A whole image at the target size, held with enough detail to be zoomed this much more."""
    x, y = target[0] / size[0], target[1] / size[1]
    scene = Scene.of(source, (size[0], size[1]), (min(1, x * zoom), min(1, y * zoom)))
    return Scene(target, (scene.layers[0]._replace(matrix=transforms.zoom(x, y)),))


def centring(inner: Size, outer: Size) -> Point:
    """Whole pixels, so that padding never blurs."""
    return (outer[0] - inner[0]) // 2, (outer[1] - inner[1]) // 2


def most_zoom(recipe: Recipe) -> float:
    zoom = recipe.scale_centre * (1 + recipe.scale) / (1 - 2 * recipe.jitter)
    return max(1, min(zoom, _MOST_ZOOM_KEPT))


@dataclass(frozen=True)
class Planner:
    """Draws the scenes of one block of images, which lend pixels only to each other."""

    dataset: Dataset
    recipe: Recipe
    steps: Sequence[Step]
    rules: LabelPolicy
    seed: int
    unmirrored: frozenset[int]  # classes that must never be seen in a mirror
    weights: Sequence[int]  # how often each image is to be a partner
    _loaded: dict[int, Scene] = field(default_factory=dict)

    @cached_property
    def sizes(self) -> list[list[int]]:
        sizes: list[list[int]] = self.dataset.images.size.tolist()
        return sizes

    @cached_property
    def thresholds(self) -> list[int]:
        return list(accumulate(self.weights))

    @cached_property
    def protected(self) -> Array:
        """For each image, whether it must not be mirrored."""
        objects, mask = self.dataset.objects, np.zeros(len(self.sizes), bool)
        mask[objects.image[np.isin(objects.label, list(self.unmirrored))]] = True
        return mask

    def load(self, source: int, rng: random.Random) -> Scene:
        size, side = self.sizes[source], self.recipe.side
        if side and self.recipe.native_scale:
            crop = min(size[0], side), min(size[1], side)
            x, y = (rng.randint(0, whole - part) for whole, part in zip(size, crop, strict=True))
            return fitted(source, size, (size[0], size[1])).transformed(
                transforms.shift(-x, -y), crop
            )
        return self.whole(source)

    def whole(self, source: int) -> Scene:
        if source not in self._loaded:
            size = self.sizes[source]
            target = fitted_size(size, self.recipe.side, self.recipe.fit)
            self._loaded[source] = fitted(source, size, target, most_zoom(self.recipe))
        return self._loaded[source]

    def plan(self, source: int, copy: int, attempt: int = 0, least_chance: float = 0) -> Scene:
        """Draw a scene, in which each step has at least this probability."""
        side, (width, height) = self.recipe.side, self.sizes[source]
        key = f"{self.seed}/{self.dataset.images.name[source]}/{copy}/{attempt}"
        size = (side, side) if side else (width, height)
        return StepContext(self, source, key, size, least_chance, self.steps).run()


@dataclass
class StepContext:
    """What a step may use while one scene is drawn."""

    planner: Planner
    source: int
    key: str
    size: Size  # of the output
    least_chance: float
    steps: Sequence[Step]
    rng: random.Random = field(init=False)
    position: int = 0

    @property
    def recipe(self) -> Recipe:
        return self.planner.recipe

    def run(self) -> Scene:
        self.rng = random.Random(seed_of(self.key))
        scene = self.planner.load(self.source, self.rng)
        for self.position, step in enumerate(self.steps):  # noqa: B020
            self.rng.seed(seed_of(self.key, step.name))
            if self.rng.random() < max(step.probability, self.least_chance):
                scene = step.apply(scene, self)
        return scene

    def others(self, count: int) -> list[int]:
        """Images of the block, different from this one and from each other where it has enough."""
        planner, chosen = self.planner, [self.source]
        rows = range(len(planner.sizes))
        for _ in range(count):
            for _ in range(8):
                [row] = self.rng.choices(rows, cum_weights=planner.thresholds)
                if row not in chosen:
                    break
            chosen.append(row)
        return chosen[1:]

    def partner(self) -> Scene:
        """Another image, with draws of its own for the steps so far."""
        steps = [step for step in self.steps[: self.position] if step.shapes_partners]
        key = f"{self.key}/{self.steps[self.position].name}"
        return StepContext(
            self.planner, self.others(1)[0], key, self.size, self.least_chance, steps
        ).run()
