"""YOLOv1 targets: objects to an (images, S, S, channels) tensor and back."""

from typing import NamedTuple

import numpy as np

from yoloprep.core.arrays import Array, ranks
from yoloprep.core.errors import UsageError
from yoloprep.geometry import boxes
from yoloprep.model.dataset import Dataset
from yoloprep.model.tables import Objects
from yoloprep.settings.commands import Grid

_SLOT_CHANNELS = 5  # x, y, w, h and the flag that an object is there
_ROUNDING = 1e-9  # of a cell


class Channels(NamedTuple):
    """Which channels of a cell hold what, in one layout."""

    total: int
    classes: int  # the first of the one-hot channels
    flags: list[int]  # one for each slot
    boxes: list[int]  # the x of each slot; y, w and h follow it
    size_unit: int = 1  # w and h are fractions of the image, times this
    repeats: bool = False  # whether a cell's one object fills every slot


def class_count(grid: Grid, named: int) -> int:
    """Return how many class channels the grid has, for a dataset that names this many classes."""
    count = grid.num_classes or named
    if count < named:
        raise UsageError(
            f"--num-classes {count} cannot hold {named} classes; raise it, or choose classes"
            " with --keep a,b"
        )
    return count


def channels(grid: Grid, classes: int) -> Channels:
    """Return the channels of the grid's layout, for this many classes."""
    if grid.layout == "darknet":
        return Channels(total=classes + _SLOT_CHANNELS, classes=1, flags=[0], boxes=[classes + 1])
    slot_channels = _SLOT_CHANNELS * grid.boxes
    slot_starts = range(0, slot_channels, _SLOT_CHANNELS)
    if grid.layout == "classes-first":
        return Channels(
            total=classes + slot_channels,
            classes=0,
            flags=[classes + start for start in slot_starts],
            boxes=[classes + start + 1 for start in slot_starts],
            size_unit=grid.grid,
        )
    return Channels(
        total=classes + slot_channels,
        classes=slot_channels,
        flags=[start + 4 for start in slot_starts],
        boxes=list(slot_starts),
        repeats=grid.collision != "slots",
    )


class Placement(NamedTuple):
    """Where each of N objects goes in the grid."""

    cell: Array  # (N, 2): column and row
    values: Array  # (N, 4): x and y within the cell, w and h as fractions of the image
    slot: Array  # (N,)
    lost: Array  # (N,): whether other objects fill its cell


def place(dataset: Dataset, grid: Grid) -> Placement:
    """Assign each object to the cell that holds its centre, and to a slot there."""
    objects = dataset.objects
    side = grid.grid
    values = boxes.to_fractions(objects.box, dataset.image_sizes)
    centres = values[:, :2] * side
    # A centre on a grid line belongs to the later cell, whichever way the division rounded.
    cell = np.minimum((centres + _ROUNDING).astype(np.int64), side - 1)
    values[:, :2] = (centres - cell).clip(0, 1)
    cell_number = (objects.image * side + cell[:, 1]) * side + cell[:, 0]
    slot = _ranks_within_cells(objects, cell_number, grid.collision)
    slots = grid.boxes if grid.collision == "slots" else 1
    return Placement(cell, values, slot, lost=slot >= slots)


def _ranks_within_cells(objects: Objects, cell_number: Array, collision: str) -> Array:
    """Number the objects of each cell from 0, in the order that --collision prefers them."""
    _, cell_index, cell_sizes = np.unique(cell_number, return_inverse=True, return_counts=True)
    rows = np.flatnonzero(cell_sizes[cell_index] > 1)
    match collision:
        case "first":
            preference = [rows]
        case "last":
            preference = [-rows]
        case _:  # the largest; ties go by label and place, never by the order in the file
            box = objects.box[rows]
            preference = [*box.T, objects.label[rows], -boxes.areas(box)]
    order = rows[np.lexsort([*preference, cell_number[rows]])]
    rank = np.zeros(len(objects), np.int64)
    rank[order] = ranks(cell_number[order])
    return rank


def encode(dataset: Dataset, grid: Grid, classes: int) -> tuple[Array, Array]:
    """Return float32 targets (images, S, S, channels), and each slot's class (images, S, S, B).

    An empty slot has the class -1. The targets alone cannot tell the classes of two slots apart,
    since a cell has only one set of class channels.
    """
    layout = channels(grid, classes)
    placed = place(dataset, grid)
    shape = (len(dataset.images), grid.grid, grid.grid)
    targets = np.zeros((*shape, layout.total), "<f4")
    slot_classes = np.full((*shape, grid.boxes), -1, "<i4")
    values = placed.values * (1, 1, layout.size_unit, layout.size_unit)
    for slot, (flag, first) in enumerate(zip(layout.flags, layout.boxes, strict=True)):
        here = ~placed.lost & (layout.repeats | (placed.slot == slot))
        label = dataset.objects.label[here]
        image = dataset.objects.image[here]
        column, row = placed.cell[here].T
        targets[image, row, column, first : first + 4] = values[here]
        targets[image, row, column, flag] = 1
        targets[image, row, column, layout.classes + label] = 1
        slot_classes[image, row, column, slot] = label
    return targets, slot_classes


def decode(targets: Array, slot_classes: Array | None, grid: Grid, classes: int) -> Objects:
    """Return the objects that `encode` stored, with boxes as fractions of their images."""
    layout = channels(grid, classes)
    flags = layout.flags if grid.collision == "slots" else layout.flags[:1]
    image, row, column, slot = np.nonzero(targets[..., flags] > 0.5)
    cells = targets[image, row, column].astype(float)
    values = np.take_along_axis(cells, np.array(layout.boxes)[slot, None] + np.arange(4), axis=1)
    values[:, :2] = (values[:, :2] + np.column_stack([column, row])) / grid.grid
    values[:, 2:] /= layout.size_unit
    if slot_classes is None:
        label = cells[:, layout.classes : layout.classes + classes].argmax(axis=1)
    else:
        label = slot_classes[image, row, column, slot]
    box = boxes.from_cxcywh(values)
    return Objects.of(len(image), image=image, label=label.astype(np.int32), box=box)
