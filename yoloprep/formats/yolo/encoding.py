"""Turn objects into the text of YOLO label files, many files at a time.

Every field is first laid out in a slot of nine bytes, from tables of digits, which is ten times
faster than formatting it. The NULs that pad the slots are then removed.
"""

import functools
from itertools import pairwise

import numpy as np

from yoloprep.core.arrays import Array, offsets
from yoloprep.geometry import boxes
from yoloprep.model.dataset import Dataset

_SLOT = np.dtype("S9")
_FRACTION_SLOT = np.dtype([("units", "S3"), ("high", "S3"), ("low", "S3")])  # " 0.", 123, 456


def label_texts(part: Dataset) -> list[bytes]:
    """Return the content of each image's label file."""
    fields, counts = _coordinate_slots(part)
    classes = np.array([b"\n%d" % label for label in range(len(part.classes))], _SLOT)
    text = np.insert(fields, offsets(counts)[:-1], classes.take(part.objects.label)).tobytes()
    image_starts = (_SLOT.itemsize * offsets(counts + 1)[part.starts]).tolist()
    # Each row starts with a line break, so the first one moves to the end of the file.
    return [
        text[start + 1 : stop].replace(b"\0", b"") + b"\n" if stop > start else b""
        for start, stop in pairwise(image_starts)
    ]


def _coordinate_slots(part: Dataset) -> tuple[Array, Array]:
    """Return the slots that follow the class, row after row, and the (N,) count on each row."""
    objects = part.objects
    image_sizes = part.image_sizes
    if part.task in ("segment", "obb"):
        rings = objects.outline.joined()
        fractions = rings.points / image_sizes.repeat(rings.point_counts, axis=0)
        return _fraction_slots(fractions).ravel(), 2 * rings.point_counts
    slots = _fraction_slots(boxes.to_fractions(objects.box, image_sizes))
    if part.task == "pose":
        slots = np.hstack([slots, _keypoint_slots(objects.keypoints, image_sizes)])
    return slots.ravel(), np.full(len(objects), slots.shape[1])


def _keypoint_slots(keypoints: Array, image_sizes: Array) -> Array:
    """Return (N, 3K) slots for (N, K, 3) keypoints in pixels, on images of (N, 2) sizes."""
    points = _fraction_slots(keypoints[..., :2] / image_sizes[:, None])
    flags = np.array([b" 0", b" 1", b" 2"], _SLOT).take(keypoints[..., 2:].astype(int))
    triples = np.concatenate([points, flags], axis=2)
    return triples.reshape(len(keypoints), 3 * triples.shape[1])


def _fraction_slots(values: Array) -> Array:
    """Return a slot such as " 0.123456" for each value, which is clipped to 0 to 1."""
    millionths = np.rint(values.clip(0, 1) * 10**boxes.YOLO_DECIMALS).astype(np.int32)
    thousandths, low = np.divmod(millionths, 1000)
    units, high = np.divmod(thousandths, 1000)
    slots = np.empty(values.shape, _FRACTION_SLOT)
    slots["units"] = np.array([b" 0.", b" 1."]).take(units)
    slots["high"] = _three_digits().take(high)
    slots["low"] = _three_digits().take(low)
    return slots.view(_SLOT)


@functools.cache
def _three_digits() -> Array:
    return np.array([b"%03d" % number for number in range(1000)])
