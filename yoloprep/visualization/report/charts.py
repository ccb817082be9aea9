"""The numbers behind the report's charts. The template draws them."""

from dataclasses import dataclass

import numpy as np

from yoloprep.analysis.stats import trained_sides
from yoloprep.core.arrays import Array
from yoloprep.geometry import boxes
from yoloprep.model.dataset import Dataset

HEATMAP_CELLS = 24  # along each side
_MIN_OPACITY = 0.1  # so that a cell with a single object shows
_OPACITY_GAMMA = 0.6
_SIDE_BINS = tuple(2**power for power in range(2, 15))  # pixels
_MAX_COUNT_BARS = 10
_COUNT_QUANTILE = 0.99  # more crowded images share the last bar


@dataclass(frozen=True)
class HeatmapCell:
    """A cell that holds at least one object. Row 0 is at the top."""

    column: int
    row: int
    opacity: float
    count: int


@dataclass(frozen=True)
class Bar:
    """A bar of a histogram, for the values from `start` up to the next bar's."""

    start: int
    count: int
    height: float  # from 0 to 1


@dataclass(frozen=True)
class Charts:
    """All the charts of a report."""

    centres: list[HeatmapCell]  # of boxes, within their images
    shapes: list[HeatmapCell]  # box width against height, as fractions of the image
    sides: list[Bar]  # the square root of a box's area, in pixels at the training size
    objects_per_image: list[Bar]


def make_charts(dataset: Dataset, imgsz: int) -> Charts:
    """Chart the positions and sizes of the boxes, for training at `imgsz` pixels."""
    x, y, width, height = boxes.to_fractions(dataset.objects.box, dataset.image_sizes).T
    sides = np.sqrt(trained_sides(dataset, imgsz).prod(axis=1))
    side_bins = [0, *(start for start in _SIDE_BINS if start < imgsz)]
    return Charts(
        centres=_heatmap(x, y),
        shapes=_heatmap(width, 1 - height),
        sides=_histogram(sides, side_bins),
        objects_per_image=_histogram(dataset.counts, _count_bins(dataset.counts)),
    )


def _count_bins(counts: Array) -> list[int]:
    """Return the starts of equal bins for the numbers of objects in each image."""
    highest = int(np.quantile(counts, _COUNT_QUANTILE)) if len(counts) else 0
    bin_width = highest // _MAX_COUNT_BARS + 1
    return list(range(0, highest + 1, bin_width))


def _heatmap(x: Array, y: Array) -> list[HeatmapCell]:
    """Count points with coordinates from 0 to 1 in a square grid."""
    columns = (x * HEATMAP_CELLS).astype(int).clip(0, HEATMAP_CELLS - 1)
    rows = (y * HEATMAP_CELLS).astype(int).clip(0, HEATMAP_CELLS - 1)
    counts = np.bincount(rows * HEATMAP_CELLS + columns).tolist()
    highest = max(counts, default=0)
    cells = []
    for index, count in enumerate(counts):
        if count:
            row, column = divmod(index, HEATMAP_CELLS)
            opacity = _MIN_OPACITY + (1 - _MIN_OPACITY) * (count / highest) ** _OPACITY_GAMMA
            cells.append(HeatmapCell(column, row, round(opacity, 2), count))
    return cells


def _histogram(values: Array, starts: list[int]) -> list[Bar]:
    """Count the values in the bins that begin at `starts`. The last bin has no end."""
    bins = np.searchsorted(starts, values, "right") - 1
    counts = np.bincount(bins, minlength=len(starts))
    heights = (counts / counts.max(initial=1)).round(3)
    return [Bar(*fields) for fields in zip(starts, counts.tolist(), heights.tolist(), strict=True)]
