"""Measuring how unusual each box's size and shape are for its class."""

from typing import NamedTuple

import numpy as np

from yoloprep.core.arrays import Array, offsets
from yoloprep.geometry import boxes
from yoloprep.model.dataset import Dataset

KINDS = ("large", "small", "wide", "tall")
_MIN_OBJECTS = 5  # with fewer, a class has no usual size
_DEVIATIONS_PER_MAD = 1.4826  # of a normal distribution
_MIN_DEVIATION = 0.1  # of a logarithm: where all boxes are alike, a few pixels are still not odd
_EDGE_DISTANCE = 2  # pixels
_EDGE_WEIGHT = 0.3


class Oddness(NamedTuple):
    """Columns with a row for each object."""

    score: Array  # standard deviations from the median of its class; 0 or more
    kind: Array  # index into KINDS: the way in which it differs most


def oddness(dataset: Dataset) -> Oddness:
    """Compare each box's share of its image, and its aspect ratio, with those of its class."""
    box = dataset.objects.box
    labels = dataset.objects.label
    whole = boxes.whole(dataset.image_sizes)
    width, height = boxes.sides(box).T
    size = _standard_scores(np.log(boxes.areas(box) / boxes.areas(whole)) / 2, labels)
    aspect = _standard_scores(np.log(width / height), labels)

    # The edge of an image cuts objects, which explains a small or narrow box but no large one.
    at_edge = (np.abs(box - whole) <= _EDGE_DISTANCE).any(axis=1)
    weight = np.where(at_edge, _EDGE_WEIGHT, 1)
    by_kind = np.stack([size, -size * weight, aspect * weight, -aspect * weight])
    has_enough = np.bincount(labels)[labels] >= _MIN_OBJECTS
    return Oddness(by_kind.max(axis=0) * has_enough, by_kind.argmax(axis=0))


def _standard_scores(values: Array, labels: Array) -> Array:
    """Standardize within each class, by medians, which the odd values themselves do not move."""
    differences = values - _class_medians(values, labels)
    deviations = _DEVIATIONS_PER_MAD * _class_medians(np.abs(differences), labels)
    scores: Array = differences / np.maximum(deviations, _MIN_DEVIATION)
    return scores


def _class_medians(values: Array, labels: Array) -> Array:
    """Return, for each value, the median of its class."""
    counts = np.bincount(labels)
    groups = np.split(values[np.argsort(labels, kind="stable")], offsets(counts)[1:-1])
    medians = np.array([np.median(group) if len(group) else 0 for group in groups])
    of_values: Array = medians[labels]
    return of_values
