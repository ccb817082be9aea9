"""From scenes to stored images and their labels; and the simplest scenes, for validation."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from yoloprep import geometry
from yoloprep.arrays import Array, column
from yoloprep.dataset import SPLITS, Dataset
from yoloprep.formats.writer import stem
from yoloprep.options import Fit, Visibility
from yoloprep.provenance import Lender, Made
from yoloprep.scenes.plan import centring, fitted, fitted_size
from yoloprep.scenes.project import Rules, project
from yoloprep.scenes.render import Renderer, blank, paint
from yoloprep.scenes.scene import PADDING, Scene
from yoloprep.work import Make, Maker, Sink


class Output(NamedTuple):
    source: int  # whose split it joins
    stem: str
    scene: Scene
    pixels: Array | None  # None in a dry run


class Studio:
    """Turns the scenes of one block into outputs."""

    def __init__(self, block: Dataset, rules: Rules, *, mixes: bool) -> None:
        self.block, self.rules, self._mixes = block, rules, mixes
        self.renderer, self._latest = Renderer(block), -1

    def pixels(self, source: int, scene: Scene) -> Array:
        if source != self._latest and not self._mixes:
            self.renderer.forget()
        self._latest = source
        canvas = self.renderer.render(scene)
        if self.rules.visibility.erase_dropped:
            self._erase_dropped(canvas, scene)
        return paint(canvas, scene)

    def _erase_dropped(self, canvas: Array, scene: Scene) -> None:
        found = project(self.block, [scene], self.rules)
        erased = np.zeros(canvas.shape[:2], bool)
        for rows, value in ((~found.kept, True), (found.kept, False)):  # kept objects stay whole
            for box in found.seen.box[rows]:
                (left, top), (right, bottom) = np.floor(box[:2]), np.ceil(box[2:])
                erased[int(top) : int(bottom), int(left) : int(right)] = value
        canvas[erased] = blank((1, 1), canvas.shape[2], canvas.dtype)[0, 0]

    def store(
        self, outputs: Iterable[Output], sink: Sink, *, counts_unseen: bool = True
    ) -> Dataset:
        """Each image is stored as it comes, so that only one is held."""
        images, ledger = self.block.images, sink.ledger
        rows, names, scenes = [], [], []
        for source, base, scene, pixels in outputs:
            split, name = int(images.split[source]), f"{base}.jpg"
            if pixels is not None:
                number = int(images.number[source])
                name = sink.writer.store_pixels(sink.folder, pixels, split, base, number, ledger)
            if sink.writer.HOLDS_IMAGES:
                path = sink.writer.image_path(split, name)
                sink.provenance.append(self._provenance(path, split, scene))
            rows.append(source)
            names.append(name)
            scenes.append(scene)
        found = project(self.block, scenes, self.rules)
        unseen = found.unseen * counts_unseen
        ledger.read += len(found.seen) + unseen
        ledger.drop("out-of-view", unseen)
        ledger.drop("low-visibility", found.faint.sum())
        ledger.drop("too-small", found.small.sum())
        sizes = np.array([scene.size for scene in scenes], np.int64).reshape(-1, 2)
        made = replace(images.take(np.array(rows, np.int64)), name=column(names), size=sizes)
        return replace(self.block, images=made, objects=found.seen.take(np.flatnonzero(found.kept)))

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


def certain(
    block: Dataset,
    rules: Rules,
    plan: Callable[[int], tuple[int, str, Scene]],
    *,
    counts_unseen: bool,
) -> Make:
    """For outputs of one source each, with nothing random: `plan` gives source, stem and scene."""
    studio = Studio(block, rules, mixes=False)

    def make(outputs: range, sink: Sink) -> Dataset:
        def drawn() -> Iterator[Output]:
            for source, base, scene in map(plan, outputs):
                yield Output(
                    source, base, scene, studio.pixels(source, scene) if sink.renders else None
                )

        return studio.store(drawn(), sink, counts_unseen=counts_unseen)

    return make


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
        return certain(block, Rules(Visibility(min_size=0)), plan, counts_unseen=True)


@dataclass(frozen=True)
class NetworkInput(Resize):
    """Stretched pixels beside labels that are fractions, which stretching leaves as they were."""

    def start(self, block: Dataset) -> Make:
        resize, keep = super().start(block), Maker().start(block)

        def make(outputs: range, sink: Sink) -> Dataset:
            resize(outputs, Sink(sink.writer, sink.folder, sink.renders))
            return keep(outputs, sink)

        return make
