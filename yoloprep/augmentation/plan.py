"""Plan scenes by running steps. Every random choice is made here, without reading a pixel."""

import random
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import ClassVar

import numpy as np

from yoloprep.augmentation.fitting import Sizing, fitted, fitted_size
from yoloprep.augmentation.project import LabelPolicy
from yoloprep.augmentation.scene import Scene
from yoloprep.core.arrays import Array
from yoloprep.core.seeds import seed_of
from yoloprep.geometry import transforms
from yoloprep.geometry.transforms import Size
from yoloprep.model.dataset import Dataset

_TRIES_FOR_NEW_IMAGE = 8  # after these, an image may appear twice in one scene


@dataclass(frozen=True, kw_only=True)
class Step(ABC):
    """One augmentation. A subclass holds its parameters as fields, and defines `apply`."""

    MIXES: ClassVar[bool] = False  # whether it may bring in other images of the block
    MIRRORS: ClassVar[bool] = False  # whether it may show an image in a mirror

    name: str  # seeds its choices, so that adding a step changes no other's
    probability: float = 1
    applies_to_partners: bool = False  # whether a later step's partner goes through it too

    @abstractmethod
    def apply(self, scene: Scene, context: StepContext) -> Scene:
        """Return the edited scene. Take everything random from `context.rng`."""

    @property
    def is_on(self) -> bool:
        """Whether it belongs in the pipeline."""
        return self.probability > 0

    @property
    def has_effect(self) -> bool:
        """Whether it can make a copy differ from its original."""
        return True

    @property
    def never_repeats(self) -> bool:
        """Whether it always resamples the image in a new way, so that no two copies are equal."""
        return False

    def most_zoom(self, before: float) -> float:
        """Return the greatest enlargement of a source after this step, given that before it."""
        return before


class Planner:
    """Plans the scenes of one block of images, which are mixed only with each other."""

    def __init__(
        self,
        block: Dataset,
        *,
        steps: Sequence[Step],
        sizing: Sizing,
        policy: LabelPolicy,
        seed: int,
        weights: Sequence[int],
    ) -> None:
        """`weights` says how often each image is to be a partner, relative to the others."""
        self.block = block
        self.steps = steps
        self.sizing = sizing
        self.policy = policy
        self.never_mirrored = _images_with(block, policy.never_mirrored)  # a flag for each image
        self._seed = seed
        self._sizes: list[list[int]] = block.images.size.tolist()
        self._cumulative_weights = list(accumulate(weights))
        self._whole_scenes: dict[int, Scene] = {}

    def plan(
        self, source: int, number: int, attempt: int = 0, least_probability: float = 0
    ) -> Scene:
        """Return the scene of an image's copy with this number.

        Each attempt makes other choices. Every step runs with at least `least_probability`.
        """
        width, height = self._sizes[source]
        side = self.sizing.side
        size = (side, side) if side else (width, height)
        key = f"{self._seed}/{self.block.images.name[source]}/{number}/{attempt}"
        return StepContext(self, source, key, size, least_probability, self.steps).run()

    def starting_scene(self, source: int, rng: random.Random) -> Scene:
        """Return an image as steps receive it: whole, or at native scale a random crop."""
        side = self.sizing.side
        if not (side and self.sizing.native_scale):
            return self.whole(source)
        width, height = self._sizes[source]
        crop = (min(width, side), min(height, side))
        left = rng.randint(0, width - crop[0])
        top = rng.randint(0, height - crop[1])
        return Scene.of(source, (width, height)).transformed(transforms.shift(-left, -top), crop)

    def whole(self, source: int) -> Scene:
        """Return a whole image, resized to fit the output but not padded."""
        if source not in self._whole_scenes:
            size = self._sizes[source]
            target = fitted_size(size, self.sizing.side, self.sizing.fit)
            self._whole_scenes[source] = fitted(source, size, target, self.sizing.most_zoom)
        return self._whole_scenes[source]

    def choose_image(self, rng: random.Random, avoiding: Sequence[int]) -> int:
        """Return the row of a random image, and try not to return one of `avoiding`."""
        rows = range(len(self._sizes))
        for _ in range(_TRIES_FOR_NEW_IMAGE):
            [row] = rng.choices(rows, cum_weights=self._cumulative_weights)
            if row not in avoiding:
                break
        return row


class StepContext:
    """Runs the steps for one scene, and offers them a random generator and other images."""

    def __init__(
        self,
        planner: Planner,
        source: int,
        key: str,
        size: Size,
        least_probability: float,
        steps: Sequence[Step],
    ) -> None:
        """`key` names the scene, and decides every random choice."""
        self.planner = planner
        self.size = size  # of the output
        self.rng = random.Random(seed_of(key))
        self._source = source
        self._key = key
        self._least_probability = least_probability
        self._steps = steps
        self._position = 0  # of the step that is running

    def run(self) -> Scene:
        """Return the scene after every step has had its chance."""
        scene = self.planner.starting_scene(self._source, self.rng)
        for position, step in enumerate(self._steps):
            self._position = position
            self.rng.seed(seed_of(self._key, step.name))
            if self.rng.random() < max(step.probability, self._least_probability):
                scene = step.apply(scene, self)
        return scene

    def other_images(self, count: int) -> list[Scene]:
        """Return random images that no step has touched; all different, if there are enough."""
        return [self.planner.starting_scene(row, self.rng) for row in self._other_rows(count)]

    def partner(self) -> Scene:
        """Return a random image that went through the earlier steps, with choices of its own."""
        steps = [step for step in self._steps[: self._position] if step.applies_to_partners]
        key = f"{self._key}/{self._steps[self._position].name}"
        [row] = self._other_rows(1)
        return StepContext(self.planner, row, key, self.size, self._least_probability, steps).run()

    def _other_rows(self, count: int) -> list[int]:
        chosen = [self._source]
        for _ in range(count):
            chosen.append(self.planner.choose_image(self.rng, avoiding=chosen))
        return chosen[1:]


def _images_with(block: Dataset, labels: frozenset[int]) -> Array:
    """Return a mask of the images that have an object of any of these classes."""
    mask = np.zeros(len(block.images), bool)
    mask[block.objects.image[np.isin(block.objects.label, list(labels))]] = True
    return mask
