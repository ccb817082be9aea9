"""The counts and sizes that `stats` and the report show."""

from dataclasses import dataclass

import numpy as np

from yoloprep.core.arrays import Array
from yoloprep.core.findings import Finding
from yoloprep.core.results import Result
from yoloprep.geometry import boxes
from yoloprep.model import grid
from yoloprep.model.dataset import Dataset
from yoloprep.model.tables import SPLITS
from yoloprep.settings.commands import Grid, Training

_QUANTILES = {"min": 0, "5%": 0.05, "median": 0.5, "95%": 0.95, "max": 1}


@dataclass(frozen=True)
class ClassStats(Result):
    """The counts of one class."""

    name: str
    objects: dict[str, int]  # by split
    images: dict[str, int]
    tiny_share: float


@dataclass(frozen=True)
class Stats(Result):
    """The fields of `stats --json`."""

    images: dict[str, int]  # by split
    backgrounds: dict[str, int]
    objects: dict[str, int]
    classes: list[ClassStats]  # in index order
    spreads: dict[str, dict[str, float]]  # quantiles and means, such as those of "box_width"
    tiny_share: float  # of objects, those with a side under `training.tiny` pixels
    grid_loss_share: float  # of objects, those that a YOLOv1 grid has no room for
    training: Training
    findings: list[Finding]


def measure(dataset: Dataset, training: Training, findings: list[Finding]) -> Stats:
    """Count and measure a dataset, as a trainer with these settings would see it."""
    images = dataset.images
    splits = dataset.splits
    widths, heights = trained_sides(dataset, training.imgsz).T
    is_tiny = np.minimum(widths, heights) < training.tiny
    background_splits = images.split[dataset.counts == 0]
    lost_to_grid = grid.place(dataset, Grid(grid=training.grid)).lost
    return Stats(
        images=_by_split(splits, np.bincount(images.split, minlength=len(SPLITS))),
        backgrounds=_by_split(splits, np.bincount(background_splits, minlength=len(SPLITS))),
        objects=_by_split(splits, dataset.class_counts().sum(axis=1)),
        classes=_class_stats(dataset, is_tiny),
        spreads=_spreads(dataset),
        tiny_share=_mean(is_tiny),
        grid_loss_share=_mean(lost_to_grid),
        training=training,
        findings=findings,
    )


def trained_sides(dataset: Dataset, imgsz: int) -> Array:
    """Return (N, 2) box widths and heights, in pixels, after letterboxing to `imgsz`."""
    zoom = imgsz / dataset.images.size.max(axis=1, initial=1)
    sides: Array = boxes.sides(dataset.objects.box) * zoom[dataset.objects.image, None]
    return sides


def _class_stats(dataset: Dataset, is_tiny: Array) -> list[ClassStats]:
    """Count each class, given a mask of the tiny objects."""
    object_counts = dataset.class_counts()
    # To count images, count one object for each pair of an image and a class.
    image_and_class = dataset.objects.image * len(dataset.classes) + dataset.objects.label
    _, one_per_image = np.unique(image_and_class, return_index=True)
    image_counts = dataset.class_counts(one_per_image)
    tiny_counts = dataset.class_counts(is_tiny).sum(axis=0)
    class_totals = object_counts.sum(axis=0).clip(1)
    tiny_shares = tiny_counts / class_totals
    splits = dataset.splits
    return [
        ClassStats(
            name=name,
            objects=_by_split(splits, object_counts[:, label]),
            images=_by_split(splits, image_counts[:, label]),
            tiny_share=float(tiny_shares[label]),
        )
        for label, name in enumerate(dataset.classes)
    ]


def _by_split(splits: list[str], counts: Array) -> dict[str, int]:
    """Pick the counts of these splits out of those for train, val and test."""
    return {split: int(counts[SPLITS.index(split)]) for split in splits}


def _spreads(dataset: Dataset) -> dict[str, dict[str, float]]:
    box_sides = boxes.sides(dataset.objects.box)
    return {
        "objects_per_image": _spread(dataset.counts),
        "image_width": _spread(dataset.images.size[:, 0]),
        "image_height": _spread(dataset.images.size[:, 1]),
        "box_width": _spread(box_sides[:, 0]),
        "box_height": _spread(box_sides[:, 1]),
    }


def _spread(values: Array) -> dict[str, float]:
    """Return the quantiles and the mean, which are all zero if there are no values."""
    if len(values) == 0:
        values = np.zeros(1, int)
    quantiles = np.quantile(values, list(_QUANTILES.values())).tolist()
    return dict(zip(_QUANTILES, quantiles, strict=True)) | {"mean": _mean(values)}


def _mean(values: Array) -> float:
    return float(values.mean()) if len(values) else 0.0
