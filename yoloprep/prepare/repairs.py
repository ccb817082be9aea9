"""Clip shapes to their images, reorder swapped corners, and drop empty or duplicate objects."""

from typing import NamedTuple

import numpy as np

from yoloprep.core.arrays import Array, where
from yoloprep.core.findings import Ledger
from yoloprep.files.text import LARGEST_NUMBER
from yoloprep.geometry import boxes
from yoloprep.model.dataset import Dataset
from yoloprep.model.tables import LEAST_KEYPOINT_CONFIDENCE
from yoloprep.prepare import backgrounds
lazy from yoloprep.geometry import oriented, polygons

_ROUNDING = 1e-4  # of the image's side: an overshoot that only rounding made
_THINNEST = 2e-6  # of the image's side: anything thinner is written as zero
_STEPS_PER_PIXEL = 1e4  # edges that are closer than one step count as equal
_HASH_FACTOR = np.uint64(0x9E3779B97F4A7C15)
_VISIBLE = 2  # the flag of a keypoint that is labelled and in view


def repaired(dataset: Dataset, ledger: Ledger) -> Dataset:
    """Apply every repair, and report each object that was changed or dropped."""
    dataset = _within_limits(dataset, ledger)
    dataset = _inside_image(dataset, ledger)
    dataset = _keypoints_inside(dataset, ledger)
    return _without_repeats(dataset, ledger)


def _any_in_row(values: Array) -> Array:
    """Tell for each row whether any value is true. `any` is slow along a short last axis."""
    row_length = max(1, values[:1].size)
    mask = np.zeros(len(values), bool)
    mask[np.flatnonzero(values) // row_length] = True
    return mask


def _within_limits(dataset: Dataset, ledger: Ledger) -> Dataset:
    """Leave out the images that have a coordinate which is huge or not a number."""

    def beyond_limit(values: Array) -> Array:
        return _any_in_row(~((values <= LARGEST_NUMBER) & (values >= -LARGEST_NUMBER)))

    objects = dataset.objects
    invalid = beyond_limit(objects.box) | beyond_limit(objects.keypoints)
    invalid_points = where(beyond_limit(objects.outline.points))
    invalid[np.searchsorted(objects.outline.starts, invalid_points, "right") - 1] = True
    fault = f"has a coordinate that is not a number, or is beyond {LARGEST_NUMBER:,.0f}"
    dataset.report_objects(invalid, "over-limit", fault, ledger)
    return dataset.mark_unusable(invalid).without_unusable(ledger)


class _Clipping(NamedTuple):
    box: Array  # (N, 4), within the images
    moved_rows: Array  # the indices of the boxes that changed at all
    is_cut: Array  # (N,): whether a box changed by more than rounding


def _clip(box: Array, image_sizes: Array) -> _Clipping:
    beyond_far_edges = (box[:, 2] > image_sizes[:, 0]) | (box[:, 3] > image_sizes[:, 1])
    rows = np.flatnonzero(_any_in_row(box < 0) | beyond_far_edges)
    inside = box + 0.0  # the sum turns -0 into 0
    inside[rows] = boxes.clipped(box[rows], boxes.whole(image_sizes[rows]))
    tolerance = _ROUNDING * np.tile(image_sizes[rows], 2)
    is_cut = np.zeros(len(box), bool)
    moves = inside[rows] - box[rows]
    is_beyond_rounding = np.abs(moves) > tolerance
    is_cut[rows] = _any_in_row(is_beyond_rounding)
    return _Clipping(inside, rows, is_cut)


def _inside_image(dataset: Dataset, ledger: Ledger) -> Dataset:
    """Order the corners, clip boxes and outlines, and drop the objects with nothing left."""
    stated = dataset.objects.box
    image_sizes = dataset.image_sizes
    swapped = _any_in_row(boxes.sides(stated) < 0)
    clipping = _clip(boxes.ordered(stated) if swapped.any() else stated, image_sizes)
    result = dataset.with_objects(box=clipping.box)
    is_cut = clipping.is_cut
    if len(dataset.objects.outline.points):
        result, outline_is_cut = _outlines_inside(result)
        is_cut |= outline_is_cut
    empty = _any_in_row(boxes.sides(result.objects.box) <= _THINNEST * image_sizes)
    dataset.report_objects(swapped & ~empty, "swapped-corners", "has its corners swapped", ledger)
    is_far = _reaches_far(stated, image_sizes, is_cut & ~empty)
    dataset.report_objects(is_far, "far-over-edge", "reaches far over the edge", ledger)
    dataset.report_objects(is_cut & ~empty & ~is_far, "over-edge", "reaches over the edge", ledger)
    dataset.report_objects(empty, "zero-area", "has no area inside the image", ledger)
    return backgrounds.without_uncarried(result, empty, "zero-area", ledger)


def _reaches_far(box: Array, image_sizes: Array, among: Array) -> Array:
    """Return a mask of the boxes in `among` that overshoot by more than the image's own side."""
    fractions = box[among] / np.tile(image_sizes[among], 2)
    is_far = among.copy()
    is_far[among] = _any_in_row((fractions < -1) | (fractions > 2))
    return is_far


def _outlines_inside(dataset: Dataset) -> tuple[Dataset, Array]:
    """Return the dataset with its outlines clipped, and a mask of the objects that were cut."""
    objects = dataset.objects
    image_sizes = dataset.image_sizes
    outline = objects.outline.without_slivers()
    _, rows, is_cut = _clip(outline.extents(objects.box), image_sizes)
    if not len(rows):
        return dataset.with_objects(outline=outline), is_cut

    # Moving the points is enough where only rounding put them outside.
    overhanging = outline[rows]
    limits = image_sizes[rows].repeat(overhanging.point_counts, axis=0)
    inside = overhanging.at(overhanging.points.clip(0, limits))
    box = objects.box.copy()
    if is_cut.any():
        cut = np.flatnonzero(is_cut[rows])
        clipped = polygons.clipped(overhanging[cut], boxes.whole(image_sizes[is_cut]))
        if dataset.task == "obb":  # the part keeps the angle of the whole object
            left = np.flatnonzero(clipped.present)
            clipped = oriented.refitted(clipped, left, image_sizes[is_cut], overhanging[cut[left]])
        inside = inside.replaced(cut, clipped)
        box[is_cut] = clipped.extents(box[is_cut])
    area = np.where(is_cut, np.nan, objects.area)
    return dataset.with_objects(outline=outline.replaced(rows, inside), box=box, area=area), is_cut


def _keypoints_inside(dataset: Dataset, ledger: Ledger) -> Dataset:
    """Turn confidences into flags, and mark the keypoints outside their image as unlabelled."""
    keypoints = dataset.objects.keypoints.copy()
    if not keypoints.size:
        return dataset
    points = keypoints[..., :2]
    flags = keypoints[..., 2]

    unsure = _any_in_row((flags > 0) & (flags < LEAST_KEYPOINT_CONFIDENCE))
    fault = f"has a keypoint with a confidence below {LEAST_KEYPOINT_CONFIDENCE}"
    dataset.report_objects(unsure, "unsure-keypoint", fault, ledger)
    has_confidences = _any_in_row((flags > 0) & (flags < 1))
    is_sure = flags[has_confidences] >= LEAST_KEYPOINT_CONFIDENCE
    flags[has_confidences] = np.where(is_sure, _VISIBLE, 0)

    image_sizes = dataset.image_sizes[:, None]
    inside = points.clip(0, image_sizes)
    outside = (np.abs(inside - points) > _ROUNDING * image_sizes).any(axis=2) & (flags > 0)
    dataset.report_objects(
        outside.any(axis=1), "keypoint-outside", "has a keypoint outside the image", ledger
    )
    points[:] = inside
    flags[:] = np.ceil(flags.clip(0, _VISIBLE))
    keypoints[outside | (flags <= 0)] = 0
    return dataset.with_objects(keypoints=keypoints)


def _without_repeats(dataset: Dataset, ledger: Ledger) -> Dataset:
    """Keep the first of the objects in an image that agree in class, flags and every shape."""
    objects = dataset.objects
    edges = np.rint(objects.box * _STEPS_PER_PIXEL).astype(np.uint64)
    seen = set()
    repeated = np.zeros(len(objects), bool)
    for row in _rows_with_equal_hashes([objects.image, objects.label, *edges.T]):
        shapes = [edges[row], objects.keypoints[row]]
        if dataset.task not in ("detect", "pose"):
            shapes += [*objects.outline.rings(row), np.array(str(objects.mask[row]))]
        key = (objects.image[row], objects.label[row], objects.crowd[row])
        key_with_shapes = (*key, *(shape.tobytes() for shape in shapes))
        repeated[row] = key_with_shapes in seen
        seen.add(key_with_shapes)
    dataset.report_objects(repeated, "repeated-row", "is there twice", ledger)
    return dataset.without_objects(repeated, "repeated-row", ledger)


def _rows_with_equal_hashes(columns: list[Array]) -> list[int]:
    """Return the few rows that may equal another row in all these integer columns."""
    hashes = np.zeros(len(columns[0]), np.uint64)
    for values in columns:
        hashes = hashes * _HASH_FACTOR + values.astype(np.uint64, copy=False)
    ordered = np.sort(hashes)
    shared = ordered[1:][ordered[1:] == ordered[:-1]]
    return where(np.isin(hashes, shared)) if len(shared) else []
