"""The samples and batches that a training loop receives."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from yoloprep.augmentation.samples import Sample, as_dataset
from yoloprep.core.arrays import Array, owners
from yoloprep.core.errors import UsageError
from yoloprep.core.findings import Ledger
from yoloprep.files import pixels
from yoloprep.formats.tensors.network_input import as_input
from yoloprep.formats.writer import Writer
from yoloprep.geometry.outlines import Outlines
from yoloprep.model import grid as targets
from yoloprep.model.dataset import Dataset
from yoloprep.settings.commands import Grid

_TO_RGB = {3: cv2.COLOR_BGR2RGB, 4: cv2.COLOR_BGRA2RGBA}  # by the number of channels


class TrainingSample(NamedTuple):
    """One image and its N objects. Coordinates are float32, in the image's pixels."""

    name: str
    image: Array  # (height, width, channels), RGB
    boxes: Array  # (N, 4): x1, y1, x2, y2
    labels: Array  # (N,) int64: index into `Samples.classes`
    outlines: Outlines | None  # to segment; `outlines.rings(n)` lists an object's (P, 2) polygons
    corners: Array | None  # (N, 4, 2), of oriented boxes
    keypoints: Array | None  # (N, K, 3): x, y, visibility
    target: Array | None  # (S, S, channels), with a grid


class Batch(NamedTuple):
    """B samples. The N objects of all its images are joined, one image after another."""

    names: list[str]
    images: Array  # (B, height, width, channels)
    counts: Array  # (B,): the objects in each image
    image_index: Array  # (N,): each object's image
    boxes: Array
    labels: Array
    outlines: Outlines | None
    corners: Array | None
    keypoints: Array | None
    targets: Array | None  # (B, S, S, channels)


class Encoder:
    """Gives rendered samples the channels, shapes and targets that a training loop wants."""

    def __init__(self, dataset: Dataset, writer: Writer, grid: Grid | None) -> None:
        """The labels are those that `writer` would store."""
        self._writer = writer
        self._grid = grid
        self._channels = dataset.channels or 3
        self._depth = np.uint16 if dataset.images.bits.any() else np.uint8
        self._class_count = targets.class_count(grid, len(dataset.classes)) if grid else 0
        if grid and dataset.images.bands.max() > 1:
            raise UsageError("a grid's images are RGB, and these have bands; leave out the grid")

    def encode(self, block: Dataset, sample: Sample) -> TrainingSample:
        assert sample.pixels is not None
        objects = sample.objects
        target = None
        if self._grid or block.task == "obb":
            labelled = self._writer.select(as_dataset(block, [sample]), Ledger())
            objects = labelled.objects
            if self._grid:
                [target], _ = targets.encode(labelled, self._grid, self._class_count)
        corners = None
        if block.task == "obb":
            corners = objects.outline.points.reshape(-1, 4, 2).astype(np.float32)
        return TrainingSample(
            name=sample.name,
            image=self._image(sample.pixels),
            boxes=objects.box.astype(np.float32),
            labels=objects.label.astype(np.int64),
            outlines=objects.outline if block.task == "segment" else None,
            corners=corners,
            keypoints=objects.keypoints.astype(np.float32) if block.task == "pose" else None,
            target=target,
        )

    def _image(self, rendered: Array) -> Array:
        if self._grid:
            return as_input(pixels.rgb(rendered), self._grid)
        if pixels.has_bands(rendered):
            return rendered[..., 0]
        image = pixels.converted(rendered, self._channels, self._depth)
        return cv2.cvtColor(image, _TO_RGB[self._channels]) if self._channels > 1 else image


def collate(samples: Sequence[TrainingSample]) -> Batch:
    """Join samples of one size into a batch."""
    first = samples[0]
    for sample in samples:
        if sample.image.shape != first.image.shape:
            raise UsageError(
                f"{first.name} and {sample.name} differ in size, so they cannot share a batch;"
                " give the recipe an imgsz"
            )

    def joined(field: str) -> Array:
        return np.concatenate([getattr(sample, field) for sample in samples])

    counts = np.array([len(sample.labels) for sample in samples], np.int64)
    outlines = [sample.outlines for sample in samples if sample.outlines is not None]
    grids = [sample.target for sample in samples if sample.target is not None]
    return Batch(
        names=[sample.name for sample in samples],
        images=np.stack([sample.image for sample in samples]),
        counts=counts,
        image_index=owners(counts),
        boxes=joined("boxes"),
        labels=joined("labels"),
        outlines=Outlines.concat(outlines) if outlines else None,
        corners=None if first.corners is None else joined("corners"),
        keypoints=None if first.keypoints is None else joined("keypoints"),
        targets=np.stack(grids) if grids else None,
    )
