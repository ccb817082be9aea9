"""The report's wall of crops for each class, with the odd sizes and shapes first."""

from dataclasses import dataclass

import numpy as np

from yoloprep.analysis.unusual import KINDS, oddness
from yoloprep.core.arrays import Array, offsets
from yoloprep.model.dataset import Dataset
from yoloprep.visualization.captions import Mark
from yoloprep.visualization.crops import Crop, cropped_pictures
from yoloprep.visualization.draw import class_colour
from yoloprep.visualization.pages import data_url
from yoloprep.workers import Workers

_CROP_SIDE = 128  # pixels
_MARGIN = 0.15
_MAX_CROPS = 480  # on the page
_MAX_CLASSES = 120
_MAX_PER_CLASS = 18
_ODD_SHARE = 2 / 3  # of a wall at most, so that ordinary objects are there to compare with
_LEAST_ODD_SCORE = 2.5


@dataclass(frozen=True)
class WallCrop:
    """A close view of one object."""

    url: str
    image: str
    size: list[int]  # the width and height of its box
    oddity: str  # such as "small"; "" for an ordinary object


@dataclass(frozen=True)
class Wall:
    """Some of the objects of one class."""

    name: str
    count: int  # of all its objects
    crops: list[WallCrop]


def make_walls(dataset: Dataset, workers: Workers) -> list[Wall]:
    """Return a wall for each of the commonest classes, the commonest first."""
    objects = dataset.objects
    odd = oddness(dataset)
    can_show = (dataset.images.path != "")[objects.image] & ~objects.crowd
    rows_of_class = _choose(dataset, odd.score, np.flatnonzero(can_show))
    rows = [row for own in rows_of_class.values() for row in own]
    crops = [_crop_of(dataset, row) for row in rows]
    pictures = cropped_pictures(dataset, crops, _CROP_SIDE, workers)

    shown = {}
    for row, crop, picture in zip(rows, crops, pictures, strict=True):
        x1, y1, x2, y2 = crop.box
        shown[row] = WallCrop(
            url=data_url(picture),
            image=dataset.images.name[crop.image],
            size=[round(x2 - x1), round(y2 - y1)],
            oddity=KINDS[odd.kind[row]] if odd.score[row] >= _LEAST_ODD_SCORE else "",
        )
    counts = np.bincount(objects.label)
    return [
        Wall(dataset.classes[label], int(counts[label]), [shown[row] for row in own])
        for label, own in rows_of_class.items()
    ]


def _crop_of(dataset: Dataset, row: int) -> Crop:
    name, box = dataset.labelled_box(row)
    return Crop(int(dataset.objects.image[row]), box, [Mark(box, class_colour(name))], _MARGIN)


def _choose(dataset: Dataset, scores: Array, rows: Array) -> dict[int, list[int]]:
    """Choose, for each class index, which of the objects in `rows` to show."""
    labels = dataset.objects.label[rows]
    counts = np.bincount(labels)
    starts = offsets(counts)
    by_class = rows[np.argsort(labels, kind="stable")]
    commonest = np.argsort(-counts, kind="stable")[: min(np.count_nonzero(counts), _MAX_CLASSES)]
    length = _MAX_PER_CLASS
    while np.minimum(counts[commonest], length).sum() > _MAX_CROPS:
        length -= 1
    return {
        label: _odd_then_ordinary(by_class[starts[label] : starts[label + 1]], scores, length)
        for label in commonest.tolist()
    }


def _odd_then_ordinary(rows: Array, scores: Array, length: int) -> list[int]:
    """Take up to `length` rows: the oddest, and then some at even steps down to the most usual."""
    ranked = rows[np.argsort(-scores[rows], kind="stable")]
    odd_count = int(np.count_nonzero(scores[rows] >= _LEAST_ODD_SCORE))
    ordinary = ranked[odd_count:]
    room_for_odd = max(int(length * _ODD_SHARE), length - len(ordinary))
    odd = ranked[: min(odd_count, room_for_odd)]
    steps = np.linspace(0, len(ordinary) - 1, min(len(ordinary), length - len(odd)))
    return [*odd.tolist(), *ordinary[steps.round().astype(int)].tolist()]
