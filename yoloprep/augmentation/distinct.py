"""Choose each copy's scene, so that no picture is written twice."""

import math
import threading
from collections.abc import Hashable, Iterator
from typing import NamedTuple

import cv2
import numpy as np
from xxhash import xxh3_128_intdigest

from yoloprep.augmentation.fitting import centred
from yoloprep.augmentation.plan import Planner
from yoloprep.augmentation.scene import Scene
from yoloprep.augmentation.scene_renderer import SceneRenderer
from yoloprep.core.arrays import Array
from yoloprep.files import pixels

# For each attempt at a new picture, the least probability that any step has: first the recipe's
# own, then certainty, then even odds, which reach the rare combinations.
_LEAST_PROBABILITIES = (0.0,) * 24 + (1.0,) * 8 + (0.5,) * 32
# Two pictures differ only by JPEG's noise if the 8-bit means of their cells are this close.
_CELL_SIDE = 16
_MOST_MEAN_NOISE = 1
_MOST_NOISE = 8


class Choice(NamedTuple):
    scene: Scene | None  # None if the recipe has no new picture left for this image
    pixels: Array | None = None  # if they had to be rendered to tell


class Family:
    """Chooses the copies of an image, and of the earlier copies of it that the source holds.

    Each choice depends on those before it, so they are always made in order, from the first,
    whichever are asked for. The result is thus the same however a job is divided.
    """

    def __init__(
        self, planner: Planner, renderer: SceneRenderer, counts: dict[int, int], first_number: int
    ) -> None:
        """`counts` gives each member's row and its number of copies."""
        self.distinct_counts: dict[int, int] = {}  # the copies of each member that ran out
        self._planner = planner
        self._counts = counts
        self._first_number = first_number
        if renderer.mixes:
            self._renderer = renderer
        else:  # that one holds a single source, and other threads' families need theirs
            self._renderer = SceneRenderer(renderer.block, renderer.policy)
        self._never_repeating = {step.name for step in planner.steps if step.never_repeats}
        self._lock = threading.Lock()
        self._pending = ((row, copy) for row, count in counts.items() for copy in range(count))
        self._chosen: dict[tuple[int, int], Scene | None] = {}
        self._tried: set[Hashable] = set()
        self._checksums: set[Hashable] = set()
        self._thumbnails: list[tuple[int, Array]] = []  # each with the member that it shows

    @property
    def has_earlier_copies(self) -> bool:
        return len(self._counts) > 1

    def choose(self, source: int, copy: int) -> Choice:
        """Return the choice for a member's copy, counted from 0."""
        with self._lock:
            rendered = None
            while (source, copy) not in self._chosen:
                rendered = self._choose_next()
            return Choice(self._chosen[source, copy], rendered)

    def _choose_next(self) -> Array | None:
        """Make the family's next choice, and return its pixels if they were rendered."""
        source, copy = next(self._pending)
        choice = self._first_new(source, self._first_number + copy)
        self._chosen[source, copy] = choice.scene
        if choice.scene is None:
            self.distinct_counts.setdefault(source, copy)
        if copy == self._counts[source] - 1:
            self._renderer.release()
        return choice.pixels

    def _first_new(self, source: int, number: int) -> Choice:
        """Return the first attempt at a copy whose picture the family does not have."""
        if source in self.distinct_counts:
            return Choice(None)
        for scene in self._untried(source, number):
            if not self._may_repeat(scene, source):
                return Choice(scene)
            if not self._checksums:
                self._remember_members()
            picture = self._renderer.render(scene)
            if self._add_if_new(source, picture):
                return Choice(scene, picture)
        return Choice(None)

    def _untried(self, source: int, number: int) -> Iterator[Scene]:
        """Yield attempts at a copy, except those that were tried before."""
        for scene in attempts(self._planner, source, number):
            key = _key_of(scene)
            if key not in self._tried:
                self._tried.add(key)
                yield scene

    def _may_repeat(self, scene: Scene, source: int) -> bool:
        """Tell whether another scene could give the same pixels, as on a symmetric image."""
        if any(step in self._never_repeating for step, _ in scene.params):
            return False
        return all(layer.source == source for layer in scene.image_layers)

    def _remember_members(self) -> None:
        """Add the members' own pictures, which no copy may equal."""
        side = self._planner.sizing.side
        for source in reversed(self._counts):  # so that the first, needed next, stays decoded
            scene = self._planner.whole(source)
            if side:
                scene = centred(scene, (side, side))
            picture = self._renderer.render(scene)
            self._tried.add(_key_of(scene))
            self._checksums.add(_checksum(picture))
            if self.has_earlier_copies:
                self._thumbnails.append((source, _thumbnail(picture)))

    def _add_if_new(self, source: int, picture: Array) -> bool:
        """Add a picture unless the family has it already, and tell whether it was added."""
        checksum = _checksum(picture)
        if checksum in self._checksums:
            return False
        if self.has_earlier_copies:  # these were compressed, so what they repeat is not exact
            thumbnail = _thumbnail(picture)
            others = (other for member, other in self._thumbnails if member != source)
            if any(_look_alike(thumbnail, other) for other in others):
                return False
            self._thumbnails.append((source, thumbnail))
        self._checksums.add(checksum)
        return True


def attempts(planner: Planner, source: int, number: int) -> Iterator[Scene]:
    """Yield the scenes to try for an image's copy with this number, except blank ones."""
    for attempt, least_probability in enumerate(_LEAST_PROBABILITIES):
        scene = planner.plan(source, number, attempt, least_probability)
        if scene.image_layers:
            yield scene


def _key_of(scene: Scene) -> Hashable:
    """Return a value that is equal only for scenes that give the same picture."""
    colours = repr(scene.params) if scene.colour_ops else ""
    return scene.size, scene.layers, colours


def _checksum(picture: Array) -> Hashable:
    return picture.shape, xxh3_128_intdigest(np.ascontiguousarray(picture).data)


def _thumbnail(picture: Array) -> Array:
    """Return the mean RGB colour of each cell."""
    height, width = picture.shape[:2]
    cells = (math.ceil(width / _CELL_SIDE), math.ceil(height / _CELL_SIDE))
    return cv2.resize(pixels.rgb(picture), cells, interpolation=cv2.INTER_AREA)


def _look_alike(first: Array, second: Array) -> bool:
    if first.shape != second.shape:
        return False
    difference = cv2.absdiff(first, second)
    return bool(difference.max() <= _MOST_NOISE and difference.mean() <= _MOST_MEAN_NOISE)
