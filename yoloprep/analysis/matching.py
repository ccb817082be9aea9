"""Pairing the objects of two datasets by how much their boxes overlap."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from yoloprep.core.arrays import Array, offsets, spans
from yoloprep.geometry import boxes

_PAIRS_AT_ONCE = 1 << 15


class Pairs(NamedTuple):
    """Columns with a row for each pair of objects."""

    first: Array  # row among the first objects
    second: Array  # row among the second objects
    iou: Array

    def take(self, rows: Array) -> Pairs:
        return Pairs(self.first[rows], self.second[rows], self.iou[rows])


def overlapping(
    first_image: Array, first_box: Array, second_image: Array, second_box: Array, least_iou: float
) -> Pairs:
    """Every pair of boxes on one image whose IoU is at least `least_iou`, which is above 0.

    Both sides must number their images alike; a number that one side lacks, such as -1, gives no
    pair. Only boxes that are near in x are compared, a fixed number at a time, so memory grows
    with the objects and the pairs found.
    """
    # One sorted axis holds the left edges of all images, each image after the one before.
    left = second_box[:, 0]
    least = left.min(initial=0) - 1
    most = left.max(initial=0) + 1
    stride = most - least
    positions = second_image * stride + left
    order = np.argsort(positions, kind="stable")
    positions = positions[order]
    low, high = boxes.left_edge_range(boxes.padded(first_box, 0.01), least_iou)  # against rounding
    starts = np.searchsorted(positions, first_image * stride + low.clip(least, most))
    counts = np.searchsorted(positions, first_image * stride + high.clip(least, most)) - starts

    ends = offsets(counts)
    cuts = np.searchsorted(ends, np.arange(_PAIRS_AT_ONCE, ends[-1], _PAIRS_AT_ONCE))
    found = []
    for start, stop in pairwise([0, *cuts.tolist(), len(counts)]):
        first = np.arange(start, stop).repeat(counts[start:stop])
        second = order[spans(starts[start:stop], counts[start:stop])]
        iou = boxes.ious(first_box.take(first, axis=0), second_box.take(second, axis=0))
        found.append(Pairs(first, second, iou).take(np.flatnonzero(iou >= least_iou)))
    return Pairs(*map(np.concatenate, zip(*found, strict=True)))


def one_to_one(pairs: Pairs, priority: Array) -> Array:
    """The rows of the pairs that greedy matching keeps, in ascending order.

    Pairs are taken by falling priority, then by row, and each object joins at most one. Every round
    takes at once all pairs that are the best remaining for both of their objects.
    """
    first_taken = np.zeros(pairs.first.max(initial=0) + 1, bool)
    second_taken = np.zeros(pairs.second.max(initial=0) + 1, bool)
    kept = np.zeros(len(priority), bool)
    rows = np.argsort(-priority, kind="stable")
    while len(rows):
        first = pairs.first[rows]
        second = pairs.second[rows]
        best = _is_earliest(first) & _is_earliest(second)
        kept[rows[best]] = True
        first_taken[first[best]] = True
        second_taken[second[best]] = True
        rows = rows[~(first_taken[first] | second_taken[second])]
    return np.flatnonzero(kept)


def _is_earliest(values: Array) -> Array:
    """Whether each of these row numbers has not occurred before."""
    positions = np.arange(len(values))
    earliest = np.empty(values.max() + 1, np.int64)
    earliest[values] = len(values)
    np.minimum.at(earliest, values, positions)
    is_earliest: Array = earliest[values] == positions
    return is_earliest
