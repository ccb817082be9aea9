"""Decode YOLOv1 target tensors back into boxes."""

import os
from dataclasses import replace

import numpy as np

from yoloprep.core.arrays import Array, column
from yoloprep.files.images import is_embedded
from yoloprep.formats.reader import Reader
from yoloprep.formats.tensors.description import DESCRIPTION, read_grid
from yoloprep.model import grid as targets
from yoloprep.model.dataset import Dataset
from yoloprep.model.tables import SPLITS, Images, Objects
from yoloprep.settings.commands import Grid
from yoloprep.sources import attach
from yoloprep.sources.collector import RawDataset
from yoloprep.sources.source import Source

TARGETS = "targets.npy"
_LENGTHS = "lengths.npy"
_IMAGES_AT_ONCE = 4096


def detect(source: Source) -> bool:
    return bool(source.named(DESCRIPTION))


def read(source: Source) -> RawDataset:
    parts = []
    for file in source.named(DESCRIPTION)[:1]:
        try:
            grid, description = read_grid(file)
            classes = tuple(map(str, description["classes"]))
            for name in description["splits"]:
                parts.append(_read_split(os.path.dirname(file), SPLITS.index(name), grid, classes))
        except Exception as error:  # NumPy raises many kinds on a damaged header
            source.ledger.report("broken-file", file, f"does not describe its folder: {error}")
    dataset = Dataset.concat(parts or [Dataset((), Images.of(0), Objects.of(0))])
    source.ledger.read += len(dataset.objects)
    hints = [SPLITS[split] for split in dataset.images.split]
    dataset = attach.by_stated_name(source, dataset, hints)
    if not source.options.images_dir:
        dataset = _without_changed_images(source, dataset)
    return RawDataset(dataset, dataset.classes, fractions=True)


READER = Reader(
    name="tensors",
    detect=detect,
    read=read,
    suffix=".json",
    looks_for=DESCRIPTION,
    is_self_contained=True,
)


def _without_changed_images(source: Source, dataset: Dataset) -> Dataset:
    """Refuse each image whose file has another length than when the tensors were written."""
    images = dataset.images
    usable = images.usable.copy()
    for row, (path, length) in enumerate(zip(images.path, images.file_stat[:, 0], strict=True)):
        if path and length and not is_embedded(path) and os.path.getsize(path) != length:
            source.ledger.report("changed-image", path, "is not the file that the labels are for")
            usable[row] = False
    return dataset.with_images(usable=usable)


def _read_split(root: str, split: int, grid: Grid, classes: tuple[str, ...]) -> Dataset:
    """Read one split's folder. Raise ValueError if its files disagree."""
    folder = os.path.join(root, SPLITS[split])
    names = _read_index(os.path.join(folder, "index.txt"))
    count = len(names)
    objects = _read_objects(folder, count, grid, grid.num_classes or len(classes))
    if ((objects.label < 0) | (objects.label >= len(classes))).any():
        raise ValueError("a cell has a class that is not in the class list")
    images = Images.of(
        count,
        stated_name=column(names),
        origin=column([os.path.join(folder, TARGETS)] * count),
        size=np.array(_load(folder, "sizes.npy", count), np.int64).reshape(count, 2),
        split=np.full(count, split, np.int8),
        id=column(list(range(count))),
    )
    if os.path.exists(os.path.join(folder, _LENGTHS)):  # version 0.1.0 wrote none
        images.file_stat[:, 0] = _load(folder, _LENGTHS, count)
    return Dataset(classes, images, objects)


def _read_index(path: str) -> list[str]:
    with open(path, encoding="utf-8-sig", errors="surrogateescape") as index:
        return [name for name in index.read().split("\n") if name]


def _read_objects(folder: str, image_count: int, grid: Grid, class_count: int) -> Objects:
    """Decode a split's targets, a few images at a time. Boxes are in fractions of the image."""
    cells = _load(folder, TARGETS, image_count)
    if cells.shape[1:] != (grid.grid, grid.grid, targets.channels(grid, class_count).total):
        raise ValueError(f"{TARGETS} has the shape {cells.shape}")
    slots = _load(folder, "slot_classes.npy", image_count) if grid.collision == "slots" else None
    parts = []
    for first in range(0, image_count, _IMAGES_AT_ONCE):
        rows = slice(first, first + _IMAGES_AT_ONCE)
        slot_classes = None if slots is None else slots[rows]
        part = targets.decode(cells[rows], slot_classes, grid, class_count)
        parts.append(replace(part, image=part.image + first))
    return Objects.concat(parts or [Objects.of(0)])


def _load(folder: str, name: str, image_count: int) -> Array:
    """Map an array into memory, and check that it has a row for each image."""
    array: Array = np.load(os.path.join(folder, name), mmap_mode="r")
    if len(array) != image_count:
        raise ValueError(f"{name} has {len(array)} rows, and index.txt {image_count}")
    return array
