"""From scenes to stored images and their labels; and the simplest scenes, for validation."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from typing import NamedTuple

import numpy as np

from yoloprep.augmentation.plan import centring, fitted, fitted_size
from yoloprep.augmentation.project import LabelPolicy, project, unlabelled_parts
from yoloprep.augmentation.render import paint, render
from yoloprep.augmentation.render_plan import RenderPlan, RenderPlanner
from yoloprep.augmentation.scene import PADDING, Scene
from yoloprep.core.arrays import Array, column
from yoloprep.core.findings import Ledger
from yoloprep.files.paths import stem_of
from yoloprep.files.provenance import Original, ProvenanceRecord, SourceRecord
from yoloprep.geometry import transforms
from yoloprep.jobs.work import Make, Producer, Sink
from yoloprep.model.dataset import SPLITS, Dataset, Objects
from yoloprep.prepare.checksums import checksum
from yoloprep.prepare.marks import names_a_copy
from yoloprep.settings.commands import Fit, Visibility


class Wanted(NamedTuple):
    """One new image."""

    source: int  # whose split it joins
    stem: str
    scene: Scene
    pixels: Array | None = None  # if they have been rendered already


class SampleRenderer:
    """Turns the scenes of one block into outputs."""

    def __init__(
        self, block: Dataset, rules: LabelPolicy, *, mixes: bool = False, counts_unseen: bool = True
    ) -> None:
        self.block, self.rules = block, rules
        self.mixes, self._counts_unseen = mixes, counts_unseen
        self.render_planner, self._latest = RenderPlanner(block), -1
        self._checksums: dict[int, str | None] = {}

    def store(self, wanted: Iterable[Wanted], sink: Sink) -> Dataset:
        """Store each image as it is made, so that only one is held, and return their labels."""
        images = self.block.images
        rows, names, scenes = [], [], []
        for source, base, scene, pixels in self._rendered(wanted) if sink.renders else wanted:
            if pixels is None or not sink.renders:
                names.append(f"{base}.jpg")
            else:
                place = int(images.split[source]), base, int(images.number[source])
                names.append(sink.writer.store_pixels(sink.folder, pixels, *place, sink.ledger))
            rows.append(source)
            scenes.append(scene)
        sizes = np.array([scene.size for scene in scenes], np.int64).reshape(-1, 2)
        made = replace(images.take(np.array(rows, np.int64)), name=column(names), size=sizes)
        if sink.writer.HOLDS_IMAGES:
            for split, name, scene in zip(made.split.tolist(), names, scenes, strict=True):
                path = sink.writer.image_path(split, name)
                sink.provenance.append(self._provenance(path, split, scene, sink.renders))
            sink.new_images += len(names)
        return replace(self.block, images=made, objects=self._objects(scenes, sink.ledger))

    def _objects(self, scenes: list[Scene], ledger: Ledger) -> Objects:
        found = project(self.block, scenes, self.rules)
        unseen = found.unseen * self._counts_unseen
        ledger.read += len(found.seen) + unseen
        ledger.drop("out-of-view", unseen)
        ledger.drop("low-visibility", found.low_visibility.sum())
        ledger.drop("too-small", found.small.sum())
        return found.seen.take(np.flatnonzero(found.kept))

    def _rendered(self, wanted: Iterable[Wanted]) -> Iterator[Wanted]:
        """Yield each image with its pixels.

        All that share the sources which are held are planned and sketched before any is rendered:
        Python runs faster while no pixels push it out of the processor's cache.
        """

        def sources_needed(each: Wanted) -> int | None:
            if each.pixels is not None:
                return None
            return -1 if self.mixes else each.source

        for held, run in groupby(wanted, sources_needed):
            if held is None:
                yield from run
                continue
            if held != self._latest:
                self.render_planner.forget()
            self._latest = held
            planned = list(run)
            sketches = [self.render_planner.sketch(each.scene) for each in planned]
            for each, sketch in zip(planned, sketches, strict=True):
                yield each._replace(pixels=self.pixels(each.scene, sketch))

    def pixels(self, scene: Scene, sketch: RenderPlan) -> Array:
        canvas = render(sketch)
        if self.rules.visibility.erase_dropped:
            self._erase_dropped(canvas, scene, sketch.padding)
        return paint(canvas, scene)

    def _erase_dropped(self, canvas: Array, scene: Scene, padding: Array) -> None:
        found = project(self.block, [scene], self.rules)
        unlabelled = unlabelled_parts(self.block, [scene], self.rules).box
        dropped = np.concatenate([found.seen.box[~found.kept], unlabelled])
        erased = np.zeros(canvas.shape[:2], bool)
        # Kept objects come second, so that they stay whole.
        for group, value in ((dropped, True), (found.seen.box[found.kept], False)):
            for box in group:
                (left, top), (right, bottom) = np.floor(box[:2]), np.ceil(box[2:])
                erased[int(top) : int(bottom), int(left) : int(right)] = value
        canvas[erased] = padding

    def _provenance(self, path: str, split: int, scene: Scene, reads: bool) -> bytes:
        images = self.block.images
        sources = [
            SourceRecord(
                images.name[layer.source],
                int(images.source[layer.source]),
                self.block.images.key[layer.source].encode(errors="replace").decode(),
                transforms.bounds(layer.window),
                layer.matrix,
                layer.opacity,
            )
            for layer in scene.layers
            if layer.source != PADDING
        ]
        rows = [layer.source for layer in scene.layers if layer.source != PADDING]
        originals = dict.fromkeys(each for row in rows for each in self._originals(row, reads))
        earlier = filter(None, images.provenance[rows])
        augmented = names_a_copy(stem_of(path)) or any(record.augmented for record in earlier)
        steps = dict(scene.drawn)
        return ProvenanceRecord(
            path, SPLITS[split], scene.size, steps, sources, list(originals), augmented
        ).line()

    def _originals(self, row: int, reads: bool) -> list[Original]:
        """Return the originals that show in a source image, which may be one itself."""
        images = self.block.images
        record: ProvenanceRecord | None = images.provenance[row]
        if record:
            return record.originals
        if reads and row not in self._checksums:
            self._checksums[row] = checksum(images.path[row])
        return [Original(images.name[row], self._checksums.get(row))]


class Drawing(Producer):
    DRAWS = True
    CHUNK = 32


def deterministic(renderer: SampleRenderer, plan: Callable[[int], tuple[int, str, Scene]]) -> Make:
    """For outputs with nothing random: `plan` gives each one's source, stem and scene."""
    return lambda outputs, sink: renderer.store([Wanted(*plan(output)) for output in outputs], sink)


@dataclass(frozen=True)
class Resize(Drawing):
    fit: Fit

    def start(self, block: Dataset) -> Make:
        def plan(row: int) -> tuple[int, str, Scene]:
            size, side = block.images.size[row].tolist(), self.fit.imgsz or 0
            scene = fitted(row, size, fitted_size(size, side, self.fit.fit))
            padding = centring(scene.size, (side, side))
            scene = scene.transformed(transforms.shift(*padding), (side, side))
            return (
                row,
                stem_of(block.images.name[row]),
                scene.with_params(self.fit.fit, padding=padding),
            )

        # Ground truth for validation loses no object, however small it has become.
        return deterministic(SampleRenderer(block, LabelPolicy(Visibility(min_size=0))), plan)


@dataclass(frozen=True)
class NetworkInput(Resize):
    """Stretched pixels beside labels that are fractions, which stretching leaves as they were."""

    def start(self, block: Dataset) -> Make:
        resize, keep = super().start(block), Producer().start(block)

        def make(outputs: range, sink: Sink) -> Dataset:
            resize(outputs, Sink(sink.writer, sink.folder, sink.renders))
            return keep(outputs, sink)

        return make
