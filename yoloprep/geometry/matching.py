"""Pairing the objects of two datasets by how much their boxes overlap."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from yoloprep.core.arrays import Array, offsets, spans
from yoloprep.geometry import boxes

_PAIRS_AT_ONCE = 2**15
_ROUNDING_MARGIN = 0.01  # pixels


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
    """Find every pair of boxes on one image whose IoU is at least `least_iou`, which is above 0.

    Each side has (N,) image numbers and (N, 4) `xyxy` boxes. Both must number their images alike;
    a number that one side lacks, such as -1, gives no pair. Only boxes that are near in x are
    compared, a fixed number at a time, so memory grows with the objects and the pairs found.
    """
    found = list(
        overlapping_in_batches(first_image, first_box, second_image, second_box, least_iou)
    )
    return Pairs(
        first=np.concatenate([pairs.first for pairs in found]),
        second=np.concatenate([pairs.second for pairs in found]),
        iou=np.concatenate([pairs.iou for pairs in found]),
    )


def overlapping_in_batches(
    first_image: Array, first_box: Array, second_image: Array, second_box: Array, least_iou: float
) -> Iterator[Pairs]:
    """Yield the pairs of `overlapping` a few at a time. Those of one first box come together."""
    order, starts, counts = _candidates(first_image, first_box, second_image, second_box, least_iou)
    for start, stop in _batches(counts):
        first = np.arange(start, stop).repeat(counts[start:stop])
        second = order[spans(starts[start:stop], counts[start:stop])]
        iou = boxes.ious(first_box.take(first, axis=0), second_box.take(second, axis=0))
        yield Pairs(first, second, iou).take(np.flatnonzero(iou >= least_iou))


def _candidates(
    first_image: Array, first_box: Array, second_image: Array, second_box: Array, least_iou: float
) -> tuple[Array, Array, Array]:
    """Find the second boxes whose left edge is near enough to that of each first box.

    Return `order`, `starts` and `counts`: the candidates for first box `i` are the `counts[i]` rows
    from `order[starts[i]]` on.
    """
    # One sorted axis holds the left edges of all images, each image after the one before.
    left = second_box[:, 0]
    min_x = left.min(initial=0) - 1
    max_x = left.max(initial=0) + 1
    stride = max_x - min_x
    positions = second_image * stride + left
    order = np.argsort(positions, kind="stable")
    positions = positions[order]

    low, high = boxes.left_edge_range(boxes.padded(first_box, _ROUNDING_MARGIN), least_iou)
    image_start = first_image * stride
    starts = np.searchsorted(positions, image_start + low.clip(min_x, max_x))
    stops = np.searchsorted(positions, image_start + high.clip(min_x, max_x))
    return order, starts, stops - starts


def _batches(counts: Array) -> Iterator[tuple[int, int]]:
    """Cut the first boxes into ranges that have about `_PAIRS_AT_ONCE` candidates each."""
    ends = offsets(counts)
    cuts = np.searchsorted(ends, np.arange(_PAIRS_AT_ONCE, ends[-1], _PAIRS_AT_ONCE))
    return pairwise([0, *cuts.tolist(), len(counts)])


def one_to_one(pairs: Pairs, priority: Array) -> Array:
    """Match greedily, and return the rows of the pairs that are kept, in ascending order.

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
    """Mark the first occurrence of each of these row numbers."""
    positions = np.arange(len(values))
    earliest = np.empty(values.max() + 1, np.int64)
    earliest[values] = len(values)
    np.minimum.at(earliest, values, positions)
    is_earliest: Array = earliest[values] == positions
    return is_earliest
