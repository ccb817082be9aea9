"""What became of each object between two versions of a dataset."""

from dataclasses import dataclass, replace

import numpy as np
lazy import shapely

from yoloprep.core.arrays import Array, owners, spans
from yoloprep.core.findings import Ledger
from yoloprep.geometry import boxes
from yoloprep.geometry.matching import Pairs, one_to_one, overlapping
from yoloprep.geometry.outlines import Outlines
from yoloprep.model.dataset import Dataset
from yoloprep.prepare.same_images import UNMATCHED
from yoloprep.prepare.shapes import traced
lazy from yoloprep.geometry.polygons import to_shapes

_LEAST_MOVE = 0.999  # pixels; rounding or cutting to whole pixels moves a point by less than one
_MARGIN = 2  # pixels around each box, so that a tiny one still overlaps itself after a small move
_LEAST_IOU = 0.2  # for two objects of one class to be the same object
_LEAST_RELABELLED_IOU = 0.5  # for objects of two classes to be the same object
FLAGS = ("crowd", "difficult")  # the columns that decide whether an object counts in a score
_PAIRS_AT_ONCE = 4096  # whose outlines or keypoints are compared


@dataclass(frozen=True)
class ObjectChanges:
    """Rows of objects. An object can be moved, relabelled and flagged at once."""

    added: Array  # new rows
    removed: Array  # old rows
    moved: Array  # (pairs, 2): the old row and the new row
    relabelled: Array  # (pairs, 2)
    flagged: Array  # (pairs, 2), where one of FLAGS differs


def are_both_coco(old: Dataset, new: Dataset) -> bool:
    """Tell whether both datasets are COCO, the only format with category ids."""
    return bool(old.category_ids and new.category_ids)


def not_compared(old: Dataset, new: Dataset) -> set[str]:
    """Name the details that only one dataset has, and that the other's format may not hold."""
    return set() if are_both_coco(old, new) else _details(old) ^ _details(new)


def _details(dataset: Dataset) -> set[str]:
    """Name what the objects have besides classes and boxes, such as "outlines"."""
    objects = dataset.objects
    present = {
        "outlines": len(objects.outline.points) or any(objects.mask),
        "keypoints": objects.keypoints[..., 2].any(),
        **{f"{flag} flags": getattr(objects, flag).any() for flag in FLAGS},
    }
    return {detail for detail, is_present in present.items() if is_present}


def object_changes(old: Dataset, new: Dataset, old_row: Array) -> ObjectChanges:
    """Compare the objects, given for each new image its row in `old`, or UNMATCHED."""
    details = (_details(old) | _details(new)) - not_compared(old, new)
    old = _resized(old, new, old_row)
    pairs = overlapping(
        old.objects.image,
        boxes.padded(old.objects.box, _MARGIN),
        old_row[new.objects.image],
        boxes.padded(new.objects.box, _MARGIN),
        _LEAST_IOU,
    )
    old_labels = old.relabelled(new.classes).objects.label
    same_class = old_labels[pairs.first] == new.objects.label[pairs.second]
    eligible = np.flatnonzero(same_class | (pairs.iou >= _LEAST_RELABELLED_IOU))
    pairs = pairs.take(eligible)
    same_class = same_class[eligible]
    in_place = _in_place(old, new, pairs, details)
    same_flags = _same_flags(old, new, pairs, details)

    # The same place counts for most, then the same class, the same flags and the overlap.
    priority = pairs.iou.copy()
    priority[in_place] += 8
    priority[same_class] += 4
    priority[same_flags] += 2
    kept = one_to_one(pairs, priority)
    rows = np.column_stack([pairs.first[kept], pairs.second[kept]])
    return ObjectChanges(
        added=np.delete(np.arange(len(new.objects)), rows[:, 1]),
        removed=np.delete(np.arange(len(old.objects)), rows[:, 0]),
        moved=rows[~in_place[kept]],
        relabelled=rows[~same_class[kept]],
        flagged=rows[~same_flags[kept]],
    )


def _resized(old: Dataset, new: Dataset, old_row: Array) -> Dataset:
    """Return `old` with the objects of each image scaled to the size that it has in `new`."""
    matched = old_row != UNMATCHED
    size = old.images.size.copy()
    size[old_row[matched]] = new.images.size[matched]
    resized = (size != old.images.size).any(axis=1)
    if not resized.any():
        return old
    old = traced(old, resized[old.objects.image], Ledger(), check_size=False)
    matrices = np.zeros((len(size), 9))  # 3×3, row by row; 0, 4 and 8 are the diagonal
    matrices[:, [0, 4]] = size / old.images.size
    matrices[:, 8] = 1
    return replace(old, objects=old.objects.moved(matrices[old.objects.image]))


def _same_flags(old: Dataset, new: Dataset, pairs: Pairs, details: set[str]) -> Array:
    """Mark the pairs whose objects agree in the flags among `details`."""
    same = np.ones(len(pairs.iou), bool)
    for flag in FLAGS:
        if f"{flag} flags" in details:
            before = getattr(old.objects, flag)[pairs.first]
            same &= before == getattr(new.objects, flag)[pairs.second]
    return same


def _in_place(old: Dataset, new: Dataset, pairs: Pairs, details: set[str]) -> Array:
    """Mark the pairs whose objects agree in their boxes, and in the shapes among `details`."""
    old_box = old.objects.box.take(pairs.first, axis=0)
    new_box = new.objects.box.take(pairs.second, axis=0)
    in_place: Array = boxes.edge_distances(old_box, new_box) < _LEAST_MOVE
    if "outlines" in details:
        # Only COCO states a box beside an outline. Elsewhere the box follows from the outline.
        if not are_both_coco(old, new):
            in_place[:] = True
        for rows in _batches(in_place):
            in_place[rows] = _same_outlines(old, new, pairs.take(rows))
    if "keypoints" in details:
        for rows in _batches(in_place):
            in_place[rows] = _same_keypoints(old, new, pairs.take(rows))
    return in_place


def _batches(mask: Array) -> list[Array]:
    """Split the rows where `mask` is true into batches."""
    rows = np.flatnonzero(mask)
    return np.split(rows, range(_PAIRS_AT_ONCE, len(rows), _PAIRS_AT_ONCE))


def _same_keypoints(old: Dataset, new: Dataset, pairs: Pairs) -> Array:
    """Mark the pairs whose keypoints agree. Any that only one side has must be unlabelled."""
    count = min(old.objects.keypoints.shape[1], new.objects.keypoints.shape[1])
    before = old.objects.keypoints[pairs.first]
    after = new.objects.keypoints[pairs.second]
    # A change of visibility is a whole step, and so counts as a move too.
    same: Array = (np.abs(before[:, :count] - after[:, :count]) < _LEAST_MOVE).all(axis=(1, 2))
    same &= ~before[:, count:].any(axis=(1, 2)) & ~after[:, count:].any(axis=(1, 2))
    return same


def _same_outlines(old: Dataset, new: Dataset, pairs: Pairs) -> Array:
    """Mark the pairs whose outlines enclose the same region. A box stands in for no outline."""
    old_masks = old.objects.mask[pairs.first]
    same: Array = old_masks.astype(bool) & (old_masks == new.objects.mask[pairs.second])
    rows = np.flatnonzero(~same)
    before = _outlines(old, pairs.first[rows])
    after = _outlines(new, pairs.second[rows])
    same[rows] = _same_points(before, after)

    # The same region may start at another point, or have its parts bridged into one ring.
    unused = np.zeros((len(rows), 4))
    near = boxes.edge_distances(before.extents(unused), after.extents(unused)) < _LEAST_MOVE
    unsure = np.flatnonzero(near & ~same[rows])
    if len(unsure):
        distances = shapely.hausdorff_distance(to_shapes(before[unsure]), to_shapes(after[unsure]))
        same[rows[unsure]] = distances < _LEAST_MOVE
    return same


def _outlines(dataset: Dataset, rows: Array) -> Outlines:
    """Return the outline of each of these objects: its own, its mask's, or else its box."""
    part = replace(dataset, objects=dataset.objects.take(rows))
    objects = traced(part, np.ones(len(rows), bool), Ledger(), check_size=False).objects
    return objects.outline.or_else(objects.box)


def _same_points(before: Outlines, after: Outlines) -> Array:
    """Mark the pairs of outlines that have the same points in the same order."""
    same: Array = before.point_counts == after.point_counts
    counts = np.where(same, before.point_counts, 0)
    old_points = before.points.take(spans(before.starts[:-1], counts), axis=0)
    new_points = after.points.take(spans(after.starts[:-1], counts), axis=0)
    moved_coordinates = np.flatnonzero(np.abs(old_points - new_points) >= _LEAST_MOVE)
    moved_points = moved_coordinates // 2
    same[owners(counts)[moved_points]] = False
    return same
