"""Resolve the image files that a source describes more than once."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import replace

import numpy as np

from yoloprep.core.arrays import Array, where
from yoloprep.core.findings import Ledger
from yoloprep.files.paths import folder_of
from yoloprep.model.dataset import Dataset
from yoloprep.model.tables import SPLITS, TRAIN, VAL, Images


def once_each(dataset: Dataset, ledger: Ledger) -> Dataset:
    """Keep one row for each image file.

    Rows from one label file pool their objects. Between label files, the held-out split wins.
    """
    images = dataset.images
    files = _files(images)
    if len(set(files)) == len(files):
        return dataset
    dataset = dataset.with_images(split=_true_splits(images, files))
    splits = dataset.images.split
    rows_of = defaultdict(list)
    for row, file in enumerate(files):
        rows_of[file].append(row)

    owner = np.arange(len(images))  # the row that gets each row's objects
    usable = np.ones(len(images), bool)
    repeated = np.zeros(len(images), bool)
    for rows in rows_of.values():
        kept = max(rows, key=lambda row: splits[row])
        for row in rows:
            if row == kept:
                continue
            repeated[row] = True
            code, message = _finding(dataset, row, kept)
            ledger.report(code, images.origin[row], message, 0, images.path[row])
            if code == "ambiguous-labels":
                usable[kept] = False
            if images.origin[row] == images.origin[kept]:
                owner[row] = kept

    pooled = replace(dataset.objects, image=owner[dataset.objects.image])
    dataset = replace(dataset, objects=pooled.take(np.argsort(pooled.image, kind="stable")))
    dataset = dataset.with_images(usable=usable)
    return dataset.without_images(repeated, "repeated-image", ledger).without_unusable(ledger)


def _files(images: Images) -> Sequence[Hashable]:
    """Return what identifies each image: its path or, without image files, its place and name."""
    paths: list[str] = images.path.tolist()
    if any(paths):
        return paths
    folders = map(folder_of, images.origin)
    return list(zip(folders, images.split.tolist(), images.stated_name, strict=True))


def _true_splits(images: Images, files: Sequence[Hashable]) -> Array:
    """Return each row's split. A val split that only repeats the train split is none."""
    train = {files[row] for row in where(images.split == TRAIN)}
    val = {files[row] for row in where(images.split == VAL)}
    splits = images.split.copy()
    if train == val:
        splits[splits == VAL] = TRAIN
    return splits


def _finding(dataset: Dataset, row: int, kept: int) -> tuple[str, str]:
    """Return the code and message for a row that repeats the one that is kept."""
    images = dataset.images
    name = images.stated_name[row]
    if images.origin[row] != images.origin[kept]:
        if images.split[row] != images.split[kept]:
            both = f"{SPLITS[images.split[row]]} and {SPLITS[images.split[kept]]}"
            return "split-overlap", f"{name} is in both {both}"
        if _labels(dataset, row) != _labels(dataset, kept):
            return "ambiguous-labels", f"{name} has other labels in {images.origin[kept]}"
    return "repeated-image", f"{name} is listed again"


def _labels(dataset: Dataset, row: int) -> Counter[tuple[float, ...]]:
    """Return an image's classes and boxes, to a hundredth of a pixel, in no order."""
    own = slice(dataset.starts[row], dataset.starts[row + 1])
    table = np.column_stack([dataset.objects.label[own], dataset.objects.box[own].round(2)])
    return Counter(map(tuple, table.tolist()))
