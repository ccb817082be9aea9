"""What can be put right with certainty is; what holds nothing is left out."""

import numpy as np

from yoloprep.core.arrays import Array, where
from yoloprep.core.findings import Ledger
from yoloprep.files.text import LARGEST_NUMBER
from yoloprep.geometry import boxes
from yoloprep.model.dataset import LEAST_KEYPOINT_CONFIDENCE, Dataset
from yoloprep.prepare import backgrounds

_NOISE = 1e-4  # of a side: an overshoot that only rounding made
_THINNEST = 2e-6  # of a side: anything thinner is written as zero


def repaired(dataset: Dataset, ledger: Ledger) -> Dataset:
    for repair in (_within_limits, _inside_image, _keypoints_inside, _without_repeats):
        dataset = repair(dataset, ledger)
    return dataset


def _any_point(dataset: Dataset, of_points: Array) -> Array:
    """For each object, whether this holds for any point of its outline."""
    mask = np.zeros(len(dataset.objects), bool)
    mask[np.searchsorted(dataset.objects.outline.starts, where(of_points), "right") - 1] = True
    return mask


def _any(columns: Array) -> Array:
    """By row; NumPy is slow to reduce along a short last axis."""
    mask = np.zeros(len(columns), bool)
    mask[np.flatnonzero(columns) // max(1, columns[:1].size)] = True
    return mask


def _within_limits(dataset: Dataset, ledger: Ledger) -> Dataset:
    def beyond(values: Array) -> Array:
        return _any(~((values <= LARGEST_NUMBER) & (values >= -LARGEST_NUMBER)))

    objects = dataset.objects
    absurd = beyond(objects.box) | beyond(objects.keypoints)
    absurd |= _any_point(dataset, beyond(objects.outline.points))
    fault = f"has a coordinate that is no number, or beyond {LARGEST_NUMBER:,.0f}"
    dataset.report_objects(absurd, "over-limit", fault, ledger)
    dataset = dataset.mark_unusable(absurd)
    return dataset.without_images(~dataset.images.usable, "bad-file", ledger)


def _clipped(box: Array, image_sizes: Array) -> tuple[Array, Array, Array]:
    """The boxes within their images, the rows that this moved, and which by more than noise."""
    rows = np.flatnonzero(
        _any(box < 0) | (box[:, 2] > image_sizes[:, 0]) | (box[:, 3] > image_sizes[:, 1])
    )
    inside, cut = box + 0.0, np.zeros(len(box), bool)  # the sum turns -0 into 0
    inside[rows] = boxes.clipped(box[rows], boxes.whole(image_sizes[rows]))
    cut[rows] = _any(np.abs(inside[rows] - box[rows]) > _NOISE * np.tile(image_sizes[rows], 2))
    return inside, rows, cut


def _inside_image(dataset: Dataset, ledger: Ledger) -> Dataset:
    stated, image_sizes = dataset.objects.box, dataset.image_sizes
    swapped = _any(boxes.sides(stated) < 0)
    ordered = boxes.ordered(stated) if swapped.any() else stated
    box, _, over = _clipped(ordered, image_sizes)
    repaired = dataset.with_objects(box=box)
    if len(dataset.objects.outline.points):
        repaired, cut = _outlines_inside(repaired)
        over |= cut
    empty = _any(boxes.sides(repaired.objects.box) <= _THINNEST * image_sizes)
    dataset.report_objects(swapped & ~empty, "swapped-corners", "has its corners swapped", ledger)
    dataset.report_objects(over & ~empty, "over-edge", "reaches over the edge", ledger)
    dataset.report_objects(empty, "zero-area", "covers nothing of the image", ledger)
    return backgrounds.without_uncarried(repaired, empty, "zero-area", ledger)


def _outlines_inside(dataset: Dataset) -> tuple[Dataset, Array]:
    objects, image_sizes = dataset.objects, dataset.image_sizes
    outline = objects.outline.without_slivers()
    _, rows, cut = _clipped(outline.extents(objects.box), image_sizes)
    if not len(rows):
        return dataset.with_objects(outline=outline), cut
    outside, box = outline[rows], objects.box.copy()
    limits = image_sizes[rows].repeat(outside.point_counts, axis=0)
    inside = outside.at(outside.points.clip(0, limits))
    if cut.any():
        from yoloprep.geometry import oriented, polygons

        truly = np.flatnonzero(cut[rows])
        clipped = polygons.clipped(outside[truly], boxes.whole(image_sizes[cut]))
        if dataset.task == "obb":  # its angle is the whole object's
            left = np.flatnonzero(clipped.present)
            clipped = oriented.refitted(clipped, left, image_sizes[cut], outside[truly[left]])
        inside, box[cut] = inside.replaced(truly, clipped), clipped.extents(box[cut])
    area = np.where(cut, np.nan, objects.area)
    return dataset.with_objects(outline=outline.replaced(rows, inside), box=box, area=area), cut


def _keypoints_inside(dataset: Dataset, ledger: Ledger) -> Dataset:
    keypoints = dataset.objects.keypoints.copy()
    if not keypoints.size:
        return dataset
    image_sizes, points, flags = dataset.image_sizes[:, None], keypoints[..., :2], keypoints[..., 2]
    doubtful = _any((flags > 0) & (flags < LEAST_KEYPOINT_CONFIDENCE))
    fault = f"has one with a confidence below {LEAST_KEYPOINT_CONFIDENCE}"
    dataset.report_objects(doubtful, "unsure-keypoint", fault, ledger)
    predicted = _any((flags > 0) & (flags < 1))  # confidences, in place of flags
    flags[predicted] = 2 * (flags[predicted] >= LEAST_KEYPOINT_CONFIDENCE)
    inside = points.clip(0, image_sizes)
    outside = (np.abs(inside - points) > _NOISE * image_sizes).any(axis=2) & (flags > 0)
    dataset.report_objects(outside.any(axis=1), "keypoint-outside", "has one outside", ledger)
    keypoints[..., :2], keypoints[..., 2] = inside, np.ceil(flags.clip(0, 2))
    keypoints[outside | (flags <= 0)] = 0
    return dataset.with_objects(keypoints=keypoints)


def _without_repeats(dataset: Dataset, ledger: Ledger) -> Dataset:
    objects = dataset.objects
    digest = objects.image.astype(np.uint64)
    edges = np.rint(objects.box * 1e4).astype(np.uint64)
    for values in (objects.label.astype(np.uint64), *edges.T):
        digest = digest * np.uint64(0x9E3779B97F4A7C15) + values
    ordered = np.sort(digest)
    shared = ordered[1:][ordered[1:] == ordered[:-1]]
    seen, repeated = set(), np.zeros(len(objects), bool)
    for row in where(np.isin(digest, shared)) if len(shared) else ():
        drawn = dataset.task not in ("detect", "pose")
        shapes = (*objects.outline.rings(row), np.array(str(objects.mask[row]))) if drawn else ()
        values = (objects.image[row], objects.label[row], objects.crowd[row])
        key = (*values, *(a.tobytes() for a in (edges[row], objects.keypoints[row], *shapes)))
        repeated[row] = key in seen
        seen.add(key)
    dataset.report_objects(repeated, "repeated-row", "is there twice", ledger)
    return dataset.without_objects(repeated, "repeated-row", ledger)
