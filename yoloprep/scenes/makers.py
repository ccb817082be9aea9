"""From scenes to stored images and their labels; and the simplest scenes, for validation."""

import gc
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from yoloprep import geometry
from yoloprep.arrays import Array, column
from yoloprep.dataset import SPLITS, Dataset, Objects
from yoloprep.findings import Ledger
from yoloprep.formats.writer import stem
from yoloprep.options import Fit, Visibility
from yoloprep.provenance import Lender, Made
from yoloprep.scenes.plan import centring, fitted, fitted_size
from yoloprep.scenes.project import Rules, project
from yoloprep.scenes.render import Renderer, paint
from yoloprep.scenes.scene import PADDING, Scene
from yoloprep.work import Make, Maker, Sink


class Attempt(NamedTuple):
    scene: Scene
    must_differ: bool = False  # only its colours set it apart from the original, if they do


class Wanted(NamedTuple):
    """One new image."""

    source: int  # whose split it joins
    stem: str
    attempts: Iterator[Attempt]


class Studio:
    """Turns the scenes of one block into outputs."""

    def __init__(
        self, block: Dataset, rules: Rules, *, mixes: bool = False, counts_unseen: bool = True
    ) -> None:
        self.block, self.rules, self._mixes, self._counts_unseen = (
            block,
            rules,
            mixes,
            counts_unseen,
        )
        self._renderer, self._latest = Renderer(block), -1

    def store(self, wanted: Sequence[Wanted], sink: Sink) -> Dataset:
        """Each image is stored as it is made, so that only one is held.

        Planning comes before all rendering, and labels after it: Python runs twice as fast while
        no pixels push it out of the processor's cache.
        """
        images = self.block.images
        firsts = [list(islice(each.attempts, 1)) for each in wanted]
        rows, names, scenes = [], [], []
        for (source, base, others), first in zip(wanted, firsts, strict=True):
            for scene, must_differ in chain(first, others):
                if not sink.renders:
                    names.append(f"{base}.jpg")
                elif (pixels := self._pixels(source, scene, must_differ)) is None:
                    continue
                else:
                    place = int(images.split[source]), base, int(images.number[source])
                    names.append(sink.writer.store_pixels(sink.folder, pixels, *place, sink.ledger))
                rows.append(source)
                scenes.append(scene)
                break
            else:
                sink.ledger.report("no-new-copy", images.path[source], "no step changes it")
        gc.collect(0)  # a user's step may leave images in cycles, which Python takes for small
        sizes = np.array([scene.size for scene in scenes], np.int64).reshape(-1, 2)
        made = replace(images.take(np.array(rows, np.int64)), name=column(names), size=sizes)
        if sink.writer.HOLDS_IMAGES:
            for split, name, scene in zip(made.split.tolist(), names, scenes, strict=True):
                path = sink.writer.image_path(split, name)
                sink.provenance.append(self._provenance(path, split, scene))
        return replace(self.block, images=made, objects=self._objects(scenes, sink.ledger))

    def _objects(self, scenes: list[Scene], ledger: Ledger) -> Objects:
        found = project(self.block, scenes, self.rules)
        unseen = found.unseen * self._counts_unseen
        ledger.read += len(found.seen) + unseen
        ledger.drop("out-of-view", unseen)
        ledger.drop("low-visibility", found.faint.sum())
        ledger.drop("too-small", found.small.sum())
        return found.seen.take(np.flatnonzero(found.kept))

    def _pixels(self, source: int, scene: Scene, must_differ: bool) -> Array | None:
        if source != self._latest and not self._mixes:
            self._renderer.forget()
        self._latest = source
        canvas = self._renderer.render(scene)
        if self.rules.visibility.erase_dropped:
            self._erase_dropped(canvas, scene)
        middle = len(canvas) // 2
        row = canvas[middle].copy()  # nearly always enough to tell that painting did something
        canvas = paint(canvas, scene)
        if must_differ and np.array_equal(row, canvas[middle]):
            return None if np.array_equal(canvas, self._renderer.render(scene)) else canvas
        return canvas

    def _erase_dropped(self, canvas: Array, scene: Scene) -> None:
        found = project(self.block, [scene], self.rules)
        erased = np.zeros(canvas.shape[:2], bool)
        for rows, value in ((~found.kept, True), (found.kept, False)):  # kept objects stay whole
            for box in found.seen.box[rows]:
                (left, top), (right, bottom) = np.floor(box[:2]), np.ceil(box[2:])
                erased[int(top) : int(bottom), int(left) : int(right)] = value
        canvas[erased] = self._renderer.padding(scene)

    def _provenance(self, path: str, split: int, scene: Scene) -> bytes:
        images = self.block.images
        sources = [
            Lender(
                images.name[layer.source],
                int(images.source[layer.source]),
                self.block.file_of(layer.source).encode(errors="replace").decode(),
                geometry.bounds(layer.window),
                layer.matrix,
                layer.opacity,
            )
            for layer in scene.layers
            if layer.source != PADDING
        ]
        return Made(path, SPLITS[split], scene.size, dict(scene.drawn), sources).line()


class Drawing(Maker):
    DRAWS = True
    CHUNK = 32


def certain(studio: Studio, plan: Callable[[int], tuple[int, str, Scene]]) -> Make:
    """For outputs with nothing random: `plan` gives each one's source, stem and scene."""
    return lambda outputs, sink: studio.store(
        [Wanted(row, name, iter([Attempt(scene)])) for row, name, scene in map(plan, outputs)], sink
    )


@dataclass(frozen=True)
class Resize(Drawing):
    fit: Fit

    def start(self, block: Dataset) -> Make:
        def plan(row: int) -> tuple[int, str, Scene]:
            size, side = block.images.size[row].tolist(), self.fit.imgsz or 0
            scene = fitted(row, size, fitted_size(size, side, self.fit.fit))
            padding = centring(scene.size, (side, side))
            scene = scene.transformed(geometry.shift(*padding), (side, side))
            return row, stem(block.images.name[row]), scene.noting(self.fit.fit, padding=padding)

        # Ground truth for validation loses no object, however small it has become.
        return certain(Studio(block, Rules(Visibility(min_size=0))), plan)


@dataclass(frozen=True)
class NetworkInput(Resize):
    """Stretched pixels beside labels that are fractions, which stretching leaves as they were."""

    def start(self, block: Dataset) -> Make:
        resize, keep = super().start(block), Maker().start(block)

        def make(outputs: range, sink: Sink) -> Dataset:
            resize(outputs, Sink(sink.writer, sink.folder, sink.renders))
            return keep(outputs, sink)

        return make
