"""The numbers behind the report's plots. The template draws them."""

from typing import Any

import numpy as np

from yoloprep.analysis.stats import trained_sides
from yoloprep.core.arrays import Array
from yoloprep.geometry import boxes
from yoloprep.model.dataset import Dataset

CELLS = 24


def charts(dataset: Dataset, imgsz: int) -> dict[str, Any]:
    fractions = boxes.to_fractions(dataset.objects.box, dataset.image_sizes)
    side = np.sqrt(trained_sides(dataset, imgsz).prod(axis=1))
    doublings = [0, *(2**n for n in range(2, 15) if 2**n < imgsz)]
    most = int(np.quantile(dataset.counts, 0.99)) if len(dataset.counts) else 0
    return {
        "centres": _heat(fractions[:, 0], fractions[:, 1]),
        "shapes": _heat(fractions[:, 2], 1 - fractions[:, 3]),
        "sides": _bars(side, doublings),
        "crowding": _bars(dataset.counts, list(range(0, most + 1, most // 10 + 1))),
    }


def _heat(across: Array, down: Array) -> list[tuple[int, int, float, int]]:
    """Column, row, strength and count of each cell that has any."""
    column, row = ((values * CELLS).astype(int).clip(0, CELLS - 1) for values in (across, down))
    counts = np.bincount(row * CELLS + column, minlength=CELLS * CELLS).tolist()
    most = max(counts)
    return [
        (cell % CELLS, cell // CELLS, round(0.1 + 0.9 * (count / most) ** 0.6, 2), count)
        for cell, count in enumerate(counts)
        if count
    ]


def _bars(values: Array, starts: list[int]) -> list[tuple[int, int, float]]:
    """Where each bar's range starts, its count, and its height from 0 to 1."""
    counts = np.bincount(np.searchsorted(starts, values, "right") - 1, minlength=len(starts))
    heights = counts / counts.max(initial=1)
    return list(zip(starts, counts.tolist(), heights.round(3).tolist(), strict=True))
