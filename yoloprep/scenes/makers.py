"""From scenes to stored images and their labels; and the simplest scenes, for validation."""

import gc
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, groupby, islice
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
from yoloprep.scenes.render import paint, render
from yoloprep.scenes.scene import PADDING, Scene
from yoloprep.scenes.sketch import Sketch, Sketcher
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
        self.block, self.rules = block, rules
        self._mixes, self._counts_unseen = mixes, counts_unseen
        self._sketcher, self._latest = Sketcher(block), -1

    def store(self, wanted: Sequence[Wanted], sink: Sink) -> Dataset:
        """Each image is stored as it is made, so that only one is held.

        Plans and sketches come before the pixels, and labels after them: Python runs faster
        while no pixels push it out of the processor's cache.
        """
        images = self.block.images
        planned = [each._replace(attempts=_primed(each.attempts)) for each in wanted]
        rows, names, scenes = [], [], []
        for (source, base, _), sketched in self._sketched(planned, sink.renders):
            for attempt, sketch in sketched:
                if sketch is None:
                    names.append(f"{base}.jpg")
                elif (pixels := self._pixels(attempt, sketch)) is None:
                    continue
                else:
                    place = int(images.split[source]), base, int(images.number[source])
                    names.append(sink.writer.store_pixels(sink.folder, pixels, *place, sink.ledger))
                rows.append(source)
                scenes.append(attempt.scene)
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

    def _sketched(
        self, wanted: Sequence[Wanted], renders: bool
    ) -> Iterator[tuple[Wanted, Iterator[tuple[Attempt, Sketch | None]]]]:
        """As many at a time as share the sources that are held."""

        def sketched(attempt: Attempt) -> tuple[Attempt, Sketch | None]:
            return attempt, self._sketcher.sketch(attempt.scene) if renders else None

        for held, run in groupby(wanted, lambda each: -1 if self._mixes else each.source):
            if held != self._latest:
                self._sketcher.forget()
            self._latest = held
            yield from [(each, _primed(map(sketched, each.attempts))) for each in run]

    def _pixels(self, attempt: Attempt, sketch: Sketch) -> Array | None:
        canvas = render(sketch)
        if self.rules.visibility.erase_dropped:
            self._erase_dropped(canvas, attempt.scene, sketch.padding)
        if not attempt.must_differ:
            return paint(canvas, attempt.scene)
        middle = len(canvas) // 2
        row = canvas[middle].tobytes()  # nearly always enough to tell that painting did something
        canvas = paint(canvas, attempt.scene)
        same = row == canvas[middle].tobytes() and np.array_equal(canvas, render(sketch))
        return None if same else canvas

    def _erase_dropped(self, canvas: Array, scene: Scene, padding: Array) -> None:
        found = project(self.block, [scene], self.rules)
        erased = np.zeros(canvas.shape[:2], bool)
        for rows, value in ((~found.kept, True), (found.kept, False)):  # kept objects stay whole
            for box in found.seen.box[rows]:
                (left, top), (right, bottom) = np.floor(box[:2]), np.ceil(box[2:])
                erased[int(top) : int(bottom), int(left) : int(right)] = value
        canvas[erased] = padding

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


def _primed[T](items: Iterator[T]) -> Iterator[T]:
    """The same, with the first already worked out."""
    return chain(list(islice(items, 1)), items)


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
