"""Counts and sizes."""

from dataclasses import dataclass

import numpy as np

from yoloprep.core.arrays import Array
from yoloprep.core.findings import Finding
from yoloprep.core.results import Result
from yoloprep.geometry import boxes
from yoloprep.model import grid
from yoloprep.model.dataset import SPLITS, Dataset
from yoloprep.settings.commands import Grid, Training

_QUANTILES = {"min": 0, "5%": 0.05, "median": 0.5, "95%": 0.95, "max": 1}


@dataclass(frozen=True)
class ClassStats(Result):
    name: str
    objects: dict[str, int]  # by split
    images: dict[str, int]
    tiny_share: float


@dataclass(frozen=True)
class Stats(Result):
    images: dict[str, int]  # by split
    backgrounds: dict[str, int]
    objects: dict[str, int]
    classes: list[ClassStats]  # in index order
    spreads: dict[str, dict[str, float]]
    tiny_share: float
    grid_loss_share: float
    training: Training
    findings: list[Finding]


def trained_sides(dataset: Dataset, imgsz: int) -> Array:
    """Each box's width and height once its image is letterboxed."""
    zoom = imgsz / dataset.images.size.max(axis=1, initial=1)
    sides: Array = boxes.sides(dataset.objects.box) * zoom[dataset.objects.image, None]
    return sides


def measure(dataset: Dataset, training: Training, findings: list[Finding]) -> Stats:
    images, objects, splits = dataset.images, dataset.objects, dataset.splits

    def by_split(counts: Array) -> dict[str, int]:
        return {split: int(counts[SPLITS.index(split)]) for split in splits}

    def tally(of: Array) -> dict[str, int]:
        return by_split(np.bincount(of, minlength=len(SPLITS)))

    counts, sides = dataset.class_counts(), boxes.sides(objects.box)
    _, firsts = np.unique(objects.image * len(dataset.classes) + objects.label, return_index=True)
    showing = dataset.class_counts(firsts)
    tiny = np.minimum(*trained_sides(dataset, training.imgsz).T) < training.tiny
    tiny_shares = dataset.class_counts(tiny).sum(axis=0) / np.maximum(counts.sum(axis=0), 1)
    measures = {
        "objects_per_image": dataset.counts,
        "image_width": images.size[:, 0],
        "image_height": images.size[:, 1],
        "box_width": sides[:, 0],
        "box_height": sides[:, 1],
    }
    return Stats(
        images=tally(images.split),
        backgrounds=tally(images.split[dataset.counts == 0]),
        objects=by_split(counts.sum(axis=1)),
        classes=[
            ClassStats(name, by_split(counts[:, n]), by_split(showing[:, n]), float(tiny_shares[n]))
            for n, name in enumerate(dataset.classes)
        ],
        spreads={name: _spread(values) for name, values in measures.items()},
        tiny_share=_mean(tiny),
        grid_loss_share=_mean(grid.place(dataset, Grid(grid=training.grid)).lost),
        training=training,
        findings=findings,
    )


def _mean(values: Array) -> float:
    return float(values.mean()) if len(values) else 0.0


def _spread(values: Array) -> dict[str, float]:
    quantiles = np.quantile(values if len(values) else [0], list(_QUANTILES.values())).tolist()
    return {**dict(zip(_QUANTILES, quantiles, strict=True)), "mean": _mean(values)}
