"""Finding objects that were labelled twice, with one class or with two."""

from dataclasses import replace

import numpy as np

from yoloprep.core.arrays import ranks
from yoloprep.core.findings import Ledger
from yoloprep.geometry.matching import Pairs, overlapping_in_batches
from yoloprep.model.dataset import Dataset
from yoloprep.prepare import shapes
lazy from yoloprep.geometry import polygons

_LEAST_IOU = 0.8


def report_doubles(dataset: Dataset, ledger: Ledger) -> None:
    """Report each object that covers nearly the same place as an earlier one in its image."""
    objects = dataset.objects
    for pairs in overlapping_in_batches(
        objects.image, objects.box, objects.image, objects.box, _LEAST_IOU
    ):
        has_crowd = objects.crowd[pairs.first] | objects.crowd[pairs.second]
        with_earlier = pairs.take(np.flatnonzero((pairs.second < pairs.first) & ~has_crowd))
        closest = _closest_of_each(_by_outline(dataset, with_earlier))
        for row, earlier, iou in zip(*(values.tolist() for values in closest), strict=True):
            same_class = objects.label[row] == objects.label[earlier]
            code = "doubled-box" if same_class else "two-classes"
            other = dataset.labelled_box(earlier)
            dataset.report_object(row, code, f"overlaps {other} by {iou:.0%}", ledger, other)


def _by_outline(dataset: Dataset, pairs: Pairs) -> Pairs:
    """Measure again the pairs in which both have outlines, and keep those that still overlap.

    Two long objects that cross, or lie side by side at a slant, have nearly the same box.
    """
    both = dataset.objects.take(np.concatenate([pairs.first, pairs.second]))
    every_object = np.ones(len(both), bool)
    traced = shapes.traced(replace(dataset, objects=both), every_object, Ledger(), check_size=True)
    outlines = traced.objects.outline
    rows = np.flatnonzero(outlines.present.reshape(2, -1).all(axis=0))
    if not len(rows):
        return pairs
    iou = pairs.iou.copy()
    iou[rows] = polygons.ious(outlines[rows], outlines[rows + len(iou)])
    return pairs._replace(iou=iou).take(np.flatnonzero(iou >= _LEAST_IOU))


def _closest_of_each(pairs: Pairs) -> Pairs:
    """Keep, for each first object, the pair with the highest IoU."""
    order = np.lexsort((pairs.second, -pairs.iou, pairs.first))
    return pairs.take(order[ranks(pairs.first[order]) == 0])
