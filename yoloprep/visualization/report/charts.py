"""The shapes and axes of the report's charts. The template draws them.

Positions are shares of the plotting area, from its bottom left corner.
"""

import math
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from yoloprep.analysis.stats import trained_sides
from yoloprep.core.arrays import Array
from yoloprep.core.findings import counted
from yoloprep.geometry import boxes
from yoloprep.model.dataset import Dataset

_HEATMAP_CELLS = 20  # along each side
_MIN_OPACITY = 0.1  # so that a cell with a single object shows
_OPACITY_GAMMA = 0.6
_SIDE_BINS = (8, 16, 32, 64, 128, 256)  # pixels
_MAX_COUNT_BARS = 7
_COUNT_QUANTILE = 0.99  # more crowded images share the last bar
_BAR_GAP = 0.08  # on each side, as a share of the room for one bar
_MAX_TICK_STEPS = 5
_DOT_CELLS = 60  # along each side; image sizes that share a cell share a dot


class Tick(NamedTuple):
    position: float
    text: str


class Axis(NamedTuple):
    title: str
    ticks: list[Tick]


class Rectangle(NamedTuple):
    """A bar, or a cell of a heatmap."""

    left: float
    bottom: float
    width: float
    height: float
    tooltip: str
    opacity: float = 1


class Dot(NamedTuple):
    x: float
    y: float
    weight: float  # up to 1, for the dot that stands for most
    tooltip: str


@dataclass(frozen=True)
class Chart:
    x: Axis
    y: Axis
    rectangles: list[Rectangle] = field(default_factory=list)
    dots: list[Dot] = field(default_factory=list)


@dataclass(frozen=True)
class Charts:
    """All the charts of a report."""

    image_sizes: Chart
    objects_per_image: Chart
    sides: Chart  # the shorter side of each box, in pixels at the training size
    centres: Chart  # of boxes, within their images
    shapes: Chart  # box width against height, as shares of the image


def make_charts(dataset: Dataset, imgsz: int) -> Charts:
    """Chart the images and the boxes, for training at `imgsz` pixels."""
    x, y, width, height = boxes.to_fractions(dataset.objects.box, dataset.image_sizes).T
    sides = np.minimum(*trained_sides(dataset, imgsz).T)
    side_bins = [0, *(start for start in _SIDE_BINS if start < imgsz)]
    counts = dataset.counts
    percent = [Tick(step / 4, f"{step / 4:.0%}") for step in range(5)]
    across = Axis("Across the image", [Tick(0, "left"), Tick(0.5, "middle"), Tick(1, "right")])
    down = Axis("Down the image", [Tick(0, "bottom"), Tick(0.5, "middle"), Tick(1, "top")])
    return Charts(
        image_sizes=_size_plot(dataset.images.size),
        objects_per_image=_histogram(counts, _count_bins(counts), "Objects in the image", "Images"),
        sides=_histogram(sides, side_bins, "Shorter side of the box, in pixels", "Objects"),
        centres=Chart(across, down, _heatmap(x, 1 - y)),
        shapes=Chart(
            Axis("Share of the image's width", percent),
            Axis("Share of the image's height", percent),
            _heatmap(width, height),
        ),
    )


def _number_axis(title: str, highest: float) -> tuple[Axis, int]:
    """Return an axis with round whole ticks from 0 to at least `highest`, and its last value."""
    least_step = max(1, highest / _MAX_TICK_STEPS)
    power = 10 ** math.floor(math.log10(least_step))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least_step)
    end = step * max(1, math.ceil(highest / step))
    return Axis(title, [Tick(value / end, f"{value:,}") for value in range(0, end + 1, step)]), end


def _size_plot(sizes: Array) -> Chart:
    """Plot (N, 2) widths and heights on equal axes, with a larger dot for a commoner size."""
    highest = sizes.max(initial=1)
    x_axis, end = _number_axis("Width, in pixels", highest)
    y_axis, _ = _number_axis("Height, in pixels", highest)
    x, y = (sizes / end).T
    cells = _cells(x, y, _DOT_CELLS)
    counts = np.bincount(cells)
    dots = []
    groups = np.split(sizes[np.argsort(cells)], np.cumsum(counts[counts > 0]))[:-1]
    for group in groups:
        width, height = group.mean(axis=0).round().astype(int).tolist()
        about = "" if (group == group[0]).all() else "about "
        tooltip = f"{counted(len(group), 'image')} of {about}{width}×{height}"
        dots.append(Dot(width / end, height / end, len(group) / counts.max(), tooltip))
    return Chart(x_axis, y_axis, dots=dots)


def _count_bins(counts: Array) -> list[int]:
    """Return the starts of equal bins for the numbers of objects in each image."""
    highest = math.ceil(np.quantile(counts, _COUNT_QUANTILE)) if len(counts) else 0
    bin_width = highest // _MAX_COUNT_BARS + 1
    return list(range(0, highest + 1, bin_width))


def _cells(x: Array, y: Array, side: int) -> Array:
    """Number the cells, row by row, that points from 0 to 1 have in a square grid."""
    columns = (x * side).astype(int).clip(0, side - 1)
    rows = (y * side).astype(int).clip(0, side - 1)
    cells: Array = rows * side + columns
    return cells


def _heatmap(x: Array, y: Array) -> list[Rectangle]:
    """Return a square for each cell that holds any of these points, stronger for more."""
    counts = np.bincount(_cells(x, y, _HEATMAP_CELLS)).tolist()
    highest = max(counts, default=0)
    side = 1 / _HEATMAP_CELLS
    squares = []
    for cell, count in enumerate(counts):
        if count:
            row, column = divmod(cell, _HEATMAP_CELLS)
            opacity = _MIN_OPACITY + (1 - _MIN_OPACITY) * (count / highest) ** _OPACITY_GAMMA
            tooltip = counted(count, "object")
            squares.append(Rectangle(column * side, row * side, side, side, tooltip, opacity))
    return squares


def _histogram(values: Array, starts: list[int], x_title: str, y_title: str) -> Chart:
    """Count the values in the bins that begin at `starts`. The last bin has no end."""
    bins = np.searchsorted(starts, values, "right") - 1
    counts = np.bincount(bins, minlength=len(starts)).tolist()
    y_axis, end = _number_axis(y_title, max(counts))
    names = [_bin_name(start, stop) for start, stop in pairwise(starts)] + [f"{starts[-1]}+"]
    room = 1 / len(starts)
    width = (1 - 2 * _BAR_GAP) * room
    ticks = []
    bars = []
    for index, (name, count) in enumerate(zip(names, counts, strict=True)):
        ticks.append(Tick((index + 0.5) * room, name))
        left = (index + _BAR_GAP) * room
        bars.append(Rectangle(left, 0, width, count / end, f"{y_title}: {count:,}"))
    return Chart(Axis(x_title, ticks), y_axis, bars)


def _bin_name(start: int, stop: int) -> str:
    return str(start) if stop == start + 1 else f"{start}–{stop - 1}"
