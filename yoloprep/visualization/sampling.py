"""Choosing the images that a preview or a report shows."""

from collections.abc import Iterable

import numpy as np

from yoloprep.core import seeds
from yoloprep.core.arrays import Array, where
from yoloprep.core.errors import UsageError
from yoloprep.model.dataset import Dataset
from yoloprep.model.tables import SPLITS
from yoloprep.prepare import selection
from yoloprep.settings.commands import Sampling

_MIN_PER_SPLIT = 4


def shuffled_rows(dataset: Dataset, rows: Iterable[int], seed: int) -> Array:
    """Shuffle image rows, in an order that depends only on the seed, the splits and the names."""
    images = dataset.images
    return np.array(seeds.shuffled(rows, seed, images.split.tolist(), images.name), np.int64)


def filtered_sample(dataset: Dataset, sampling: Sampling, seed: int) -> Dataset:
    """Take a random sample of the images that pass the filters, in the dataset's order."""
    passes = np.ones(len(dataset.images), bool)
    if sampling.with_class:
        passes &= selection.images_with_class(dataset, sampling.with_class)
    if sampling.in_split:
        passes &= dataset.images.split == SPLITS.index(sampling.in_split)
    if sampling.name:
        passes &= selection.named_images(dataset, sampling.name)
    if not passes.any():
        raise UsageError("no image passes the filters")
    rows = shuffled_rows(dataset, where(passes), seed)[: sampling.count]
    return dataset.take(np.sort(rows))


def covering_sample(dataset: Dataset, order: Array, count: int) -> Dataset:
    """Take up to `count` images that show every split and many classes, the rarest first.

    `order` holds all image rows. Where several images would do, the earliest in it is taken.
    """
    candidates = []
    for split in range(len(SPLITS)):
        in_split = order[dataset.images.split[order] == split]
        candidates += in_split[:_MIN_PER_SPLIT].tolist()
    max_for_classes = count * 3 // 4
    candidates += _one_image_per_class(dataset, order)[:max_for_classes].tolist()
    candidates += order[:count].tolist()
    rows = list(dict.fromkeys(candidates))[:count]
    return dataset.take(np.array(sorted(rows), np.int64))


def _one_image_per_class(dataset: Dataset, order: Array) -> Array:
    """Return the first row in `order` that shows each class, from the rarest class up."""
    position_of_image = np.argsort(order)
    absent = len(order)
    first_position = np.full(len(dataset.classes), absent)
    np.minimum.at(first_position, dataset.objects.label, position_of_image[dataset.objects.image])
    rarest_first = np.argsort(dataset.class_counts().sum(axis=0), kind="stable")
    positions = first_position[rarest_first]
    rows: Array = order[positions[positions != absent]]
    return rows
