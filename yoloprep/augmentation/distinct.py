"""Choosing each copy's scene, so that no picture is written twice."""

import threading
import zlib
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from yoloprep.augmentation.plan import Planner, centring
from yoloprep.augmentation.scene import PADDING, Scene
from yoloprep.augmentation.scene_renderer import SceneRenderer
from yoloprep.core.arrays import Array
from yoloprep.files import pixels
from yoloprep.geometry import transforms

# For each attempt at a new picture, the least probability that any step has: the recipe's own,
# then certainty, then even odds, which reach the rare combinations.
_LEAST_CHANCES = (0.0,) * 24 + (1.0,) * 8 + (0.5,) * 32
_CONTINUOUS_STEPS = ("warp", "jitter")  # no two draws of these resample an image alike
# Two pictures differ only by JPEG's noise if the means of their cells are this close.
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
        self,
        planner: Planner,
        renderer: SceneRenderer,
        counts: dict[int, int],
        numbers: Sequence[int],
    ) -> None:
        """`counts` gives each member's row and its number of copies, which take `numbers`."""
        self._planner = planner
        self._counts = counts
        self._renderer = (
            renderer if renderer.mixes else SceneRenderer(renderer.block, renderer.policy)
        )
        self._lock = threading.Lock()
        self._order = (
            (source, copy, numbers[copy])
            for source, count in counts.items()
            for copy in range(count)
        )
        self._chosen: dict[tuple[int, int], Scene | None] = {}
        self._tried: set[Hashable] = set()
        self._checksums: set[Hashable] = set()
        self._thumbnails: list[tuple[int, Array]] = []  # each with the member that it shows
        self.distinct: dict[int, int] = {}  # for each member that ran out, how many copies it got

    @property
    def has_earlier_copies(self) -> bool:
        return len(self._counts) > 1

    def choose(self, source: int, copy: int) -> Choice:
        """Return the choice for a member's copy, counted from 0."""
        with self._lock:
            rendered = None
            while (source, copy) not in self._chosen:
                member, position, number = next(self._order)
                scene, rendered = self._first_new(member, number)
                self._chosen[member, position] = scene
                if scene is None:
                    self.distinct.setdefault(member, position)
                if position == self._counts[member] - 1:
                    self._renderer.release()
            return Choice(self._chosen[source, copy], rendered)

    def _first_new(self, source: int, number: int) -> Choice:
        if source in self.distinct:
            return Choice(None)
        for scene in self._untried(source, number):
            if not _may_repeat(scene, source):
                return Choice(scene)
            if not self._checksums:
                self._remember_members()
            picture = self._renderer.render(scene)
            if not self._is_known(source, picture):
                return Choice(scene, picture)
        return Choice(None)

    def _untried(self, source: int, number: int) -> Iterator[Scene]:
        """Yield draws of a copy, but for blank ones and those that were drawn before."""
        for attempt, least_chance in enumerate(_LEAST_CHANCES):
            scene = self._planner.plan(source, number, attempt, least_chance)
            key = (scene.size, scene.layers, scene.paints and repr(scene.drawn))
            if key not in self._tried and any(layer.source != PADDING for layer in scene.layers):
                self._tried.add(key)
                yield scene

    def _remember_members(self) -> None:
        for source in reversed(self._counts):  # so that the first, which is needed next, is held
            scene = self._planner.whole(source)
            if side := self._planner.recipe.side:
                padding = centring(scene.size, (side, side))
                scene = scene.transformed(transforms.shift(*padding), (side, side))
            picture = self._renderer.render(scene)
            self._tried.add((scene.size, scene.layers, ()))
            self._checksums.add(_checksum(picture))
            if self.has_earlier_copies:
                self._thumbnails.append((source, _thumbnail(picture)))

    def _is_known(self, source: int, picture: Array) -> bool:
        """Return whether the family has this picture already; if not, it has from now on."""
        checksum = _checksum(picture)
        if checksum in self._checksums:
            return True
        if self.has_earlier_copies:  # these were compressed, so what they repeat is not exact
            thumbnail = _thumbnail(picture)
            others = (other for member, other in self._thumbnails if member != source)
            if any(_look_alike(thumbnail, other) for other in others):
                return True
            self._thumbnails.append((source, thumbnail))
        self._checksums.add(checksum)
        return False


def _may_repeat(scene: Scene, source: int) -> bool:
    """Return whether another scene could give the same pixels, as on a grey or symmetric image."""
    if any(step in _CONTINUOUS_STEPS for step, _ in scene.drawn):
        return False
    return all(layer.source in (source, PADDING) for layer in scene.layers)


def _checksum(picture: Array) -> Hashable:
    return picture.shape, zlib.crc32(np.ascontiguousarray(picture).data)


def _thumbnail(picture: Array) -> Array:
    height, width = picture.shape[:2]
    cells = (-(-width // _CELL_SIDE), -(-height // _CELL_SIDE))
    return cv2.resize(pixels.rgb(picture), cells, interpolation=cv2.INTER_AREA)


def _look_alike(first: Array, second: Array) -> bool:
    if first.shape != second.shape:
        return False
    difference = cv2.absdiff(first, second)
    return bool(difference.max() <= _MOST_NOISE and difference.mean() <= _MOST_MEAN_NOISE)
