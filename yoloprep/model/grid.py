"""YOLOv1 targets: objects to an (images, S, S, channels) tensor and back."""

from typing import NamedTuple

import numpy as np

from yoloprep.core.arrays import Array, ranks
from yoloprep.geometry import boxes
from yoloprep.model.dataset import Dataset, Objects
from yoloprep.settings.commands import Grid


class Channels(NamedTuple):
    """Where a layout keeps things within a cell."""

    total: int
    classes: int  # the first of the one-hot channels
    flags: list[int]  # one for each slot
    boxes: list[int]  # the x of each slot; y, w and h follow it
    size_unit: int  # w and h are fractions of the image, times this
    repeats: bool  # whether a cell's one object fills every slot


def channels(grid: Grid, classes: int) -> Channels:
    repeats = grid.layout == "boxes-first" and grid.collision != "slots"
    slots = range(0, 5 * grid.boxes, 5)
    if grid.layout == "darknet":
        return Channels(classes + 5, 1, [0], [classes + 1], 1, repeats)
    count = classes + 5 * grid.boxes
    if grid.layout == "classes-first":
        flags = [classes + slot for slot in slots]
        return Channels(count, 0, flags, [flag + 1 for flag in flags], grid.grid, repeats)
    return Channels(count, 5 * grid.boxes, [slot + 4 for slot in slots], list(slots), 1, repeats)


class Placement(NamedTuple):
    cell: Array  # column and row
    values: Array  # x and y within the cell, w and h as fractions of the image
    slot: Array
    lost: Array  # to another object in the same cell


def place(dataset: Dataset, grid: Grid) -> Placement:
    objects, side = dataset.objects, grid.grid
    values = boxes.to_fractions(objects.box, dataset.image_sizes)
    # A centre on a grid line belongs to the later cell, whichever way the division rounded.
    cell = np.minimum((values[:, :2] * side + 1e-9).astype(np.int64), side - 1)
    values[:, :2] = (values[:, :2] * side - cell).clip(0, 1)
    key = (objects.image * side + cell[:, 1]) * side + cell[:, 0]
    _, which, sharers = np.unique(key, return_inverse=True, return_counts=True)
    row = np.flatnonzero(sharers[which] > 1)
    box = objects.box[row]
    by_size = (*box.T, objects.label[row], -boxes.areas(box))
    preference = {"first": (row,), "last": (-row,)}.get(grid.collision, by_size)
    order = row[np.lexsort((*preference, key[row]))]
    slot = np.zeros(len(objects), np.int64)
    slot[order] = ranks(key[order])
    return Placement(cell, values, slot, slot >= (grid.boxes if grid.collision == "slots" else 1))


def encode(dataset: Dataset, grid: Grid, classes: int) -> tuple[Array, Array]:
    """The targets, and the class in each slot (or -1), which shared class bits cannot tell."""
    layout, placed = channels(grid, classes), place(dataset, grid)
    shape = (len(dataset.images), grid.grid, grid.grid)
    targets = np.zeros((*shape, layout.total), "<f4")
    slot_classes = np.full((*shape, grid.boxes), -1, "<i4")
    values = placed.values * (1, 1, layout.size_unit, layout.size_unit)
    for slot, (flag, first) in enumerate(zip(layout.flags, layout.boxes, strict=True)):
        here = ~placed.lost & (layout.repeats | (placed.slot == slot))
        label = dataset.objects.label[here]
        image, (column, row) = dataset.objects.image[here], placed.cell[here].T
        targets[image, row, column, first : first + 4] = values[here]
        targets[image, row, column, flag] = 1
        targets[image, row, column, layout.classes + label] = 1
        slot_classes[image, row, column, slot] = label
    return targets, slot_classes


def decode(targets: Array, slot_classes: Array | None, grid: Grid, classes: int) -> Objects:
    """The objects, with boxes as fractions of their images."""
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
