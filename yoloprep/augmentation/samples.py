"""Turn scenes into samples: new images with their objects and provenance. Nothing is stored.

Every consumer works alike, whether it writes files, makes a preview or feeds a trainer:

    for block in blocks:
        renderer = block.renderer(dataset)
        for sample in renderer.samples(range(block.outputs), ledger):
            ...
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from yoloprep.augmentation.project import project
from yoloprep.augmentation.provenance import ProvenanceRecorder
from yoloprep.augmentation.scene import Scene
from yoloprep.augmentation.scene_renderer import SceneRenderer
from yoloprep.core.arrays import Array, column, offsets, owners
from yoloprep.core.findings import Ledger
from yoloprep.files.provenance import ProvenanceRecord
from yoloprep.geometry.transforms import Size
from yoloprep.model.dataset import Dataset
from yoloprep.model.tables import Objects

# A batch of requests is held in memory at once, so both its length and its pixels are bounded.
_MOST_REQUESTS_IN_BATCH = 32
_MOST_BYTES_IN_BATCH = 8 << 20


class Sample(NamedTuple):
    """One new image, with its labels and a record of how it was made."""

    name: str  # without a suffix
    source: int  # the row, in the block, of the image whose split it joins
    size: Size  # width, height
    pixels: Array | None  # (height, width, channels), BGR if in colour; None if not asked for
    objects: Objects  # in the new image's pixels; ignore their `image` column
    provenance: ProvenanceRecord  # its `image` is `name`, until a writer gives it a path


class SampleRequest(NamedTuple):
    """A planned image."""

    name: str
    source: int
    scene: Scene
    pixels: Array | None = None  # if planning had to render them


# Plans the output with this number. Returns None, and may report why, if there is no such image.
PlanOutput = Callable[[int, Ledger], SampleRequest | None]


class SampleRenderer:
    """Makes the samples of one block. Several threads may share it."""

    def __init__(
        self, scenes: SceneRenderer, plan_output: PlanOutput, *, counts_out_of_view: bool = True
    ) -> None:
        """`counts_out_of_view` says whether a source's objects that do not show are dropped."""
        self.block = scenes.block
        self._scenes = scenes
        self._plan_output = plan_output
        self._counts_out_of_view = counts_out_of_view
        self._recorder = ProvenanceRecorder(scenes.block)

    def samples(
        self,
        outputs: Iterable[int],
        ledger: Ledger,
        *,
        with_pixels: bool = True,
        with_checksums: bool = True,
    ) -> Iterator[Sample]:
        """Yield the samples with these numbers, and count their objects in the ledger.

        A sample is the same whichever others are asked for, and in whatever order. An output is
        skipped if it would repeat an earlier picture. Asking for many at once is faster, since
        their labels are projected together; pixels are rendered only as they are consumed.
        The checksums in a provenance record cost one more reading of each source file.
        """
        planned = (self._plan_output(output, ledger) for output in outputs)
        for batch in _batches(request for request in planned if request is not None):
            samples = self._without_pixels(
                batch, ledger, with_checksums=with_pixels and with_checksums
            )
            if with_pixels:
                for sample, pixels in zip(samples, self._pixels(batch), strict=True):
                    yield sample._replace(pixels=pixels)
            else:
                yield from samples

    def _without_pixels(
        self, batch: Sequence[SampleRequest], ledger: Ledger, *, with_checksums: bool
    ) -> list[Sample]:
        labels = self._objects([request.scene for request in batch], ledger)
        samples = []
        for (name, source, scene, _), objects in zip(batch, labels, strict=True):
            record = self._recorder.record(name, source, scene, with_checksums=with_checksums)
            samples.append(Sample(name, source, scene.size, None, objects, record))
        return samples

    def _objects(self, scenes: Sequence[Scene], ledger: Ledger) -> list[Objects]:
        """Return the objects that each scene keeps, and count the rest as dropped."""
        projection = project(self.block, scenes, self._scenes.policy)
        out_of_view = projection.unseen if self._counts_out_of_view else 0
        ledger.read += len(projection.seen) + out_of_view
        ledger.drop("out-of-view", out_of_view)
        ledger.drop("low-visibility", projection.low_visibility.sum())
        ledger.drop("too-small", projection.small.sum())

        kept = np.flatnonzero(projection.kept)
        counts = np.bincount(projection.seen.image[kept], minlength=len(scenes))
        edges = pairwise(offsets(counts).tolist())
        return [projection.seen.take(kept[start:stop]) for start, stop in edges]

    def _pixels(self, batch: Sequence[SampleRequest]) -> Iterator[Array]:
        """Yield each request's pixels."""
        pending = [request.scene for request in batch if request.pixels is None]
        rendered = self._scenes.render_all(pending)
        for request in batch:
            yield next(rendered) if request.pixels is None else request.pixels


def _batches(requests: Iterable[SampleRequest]) -> Iterator[list[SampleRequest]]:
    """Group consecutive requests, as many as may be held at once."""
    batch = []
    held_bytes = 0
    for request in requests:
        batch.append(request)
        if request.pixels is not None:
            held_bytes += request.pixels.nbytes
        if len(batch) == _MOST_REQUESTS_IN_BATCH or held_bytes >= _MOST_BYTES_IN_BATCH:
            yield batch
            batch = []
            held_bytes = 0
    if batch:
        yield batch


class SampleSpec(ABC):
    """Says which new images to make from a block. It is small, and can be sent to a worker."""

    @abstractmethod
    def renderer(self, block: Dataset) -> SampleRenderer:
        """Return a renderer for the block's images."""


class SampleBlock(NamedTuple):
    """Source images that are decoded together, and the new images to make from them."""

    rows: Array  # of the dataset's images
    outputs: int  # how many new images; they are numbered from 0
    spec: SampleSpec

    def renderer(self, dataset: Dataset) -> SampleRenderer:
        """Return this block's renderer, given the whole dataset."""
        return self.spec.renderer(dataset.take(self.rows))


def as_dataset(block: Dataset, samples: Sequence[Sample]) -> Dataset:
    """Return the labels of a block's samples as a dataset, with an image row for each."""
    sources = np.array([sample.source for sample in samples], np.int64)
    names = column([sample.name for sample in samples])
    sizes = np.array([sample.size for sample in samples], np.int64).reshape(-1, 2)
    images = replace(block.images.take(sources), name=names, size=sizes)

    parts = [sample.objects for sample in samples]
    counts = np.array([len(part) for part in parts], np.int64)
    objects = Objects.concat(parts) if parts else block.objects.take(np.zeros(0, np.int64))
    return replace(block, images=images, objects=replace(objects, image=owners(counts)))
