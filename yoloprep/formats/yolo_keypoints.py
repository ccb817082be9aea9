"""Tells predicted keypoints, `x y confidence`, from polygons and from plain `x y` keypoints.

One row could be any of the three, so the first rows of a dataset are judged together.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice

import numpy as np

from yoloprep import text
from yoloprep.arrays import Array
from yoloprep.dataset import LEAST_KEYPOINT_CONFIDENCE
from yoloprep.errors import BadFileError
from yoloprep.formats.yolo_rows import fields_of

_JUDGED_ROWS = 100
_FEWEST_POINTS = 16  # a few corners of polygons could pass for keypoints by chance
_REACH = 0.65  # of a box's side, from its centre: a hand may be predicted just outside
_LEAST_INSIDE = 0.8


def predicted_count(labels: Iterable[str], encoding: str | None) -> int:
    """How many keypoints with a confidence follow the box on each row; 0 if none do."""
    rows = list(islice(_rows(labels, encoding), _JUDGED_ROWS))
    if len(set(map(len, rows))) != 1:
        return 0
    count = (len(rows[0]) - 4) // 3  # the box's confidence and a tracker's id may follow
    enough = count > 1 and count * len(rows) >= _FEWEST_POINTS
    return count if enough and _are_triples(np.array(rows)[:, : 4 + 3 * count]) else 0


def _are_triples(rows: Array) -> bool:
    """Read so, the points lie in their boxes, and no fewer than if they were read as pairs."""
    if not (np.abs(rows) < 2).all():
        return False
    box, rest = rows[:, :4], rows[:, 4:]
    triples = rest.reshape(len(rows), -1, 3)
    pairs = rest[:, : rest.shape[1] // 2 * 2].reshape(len(rows), -1, 2)
    as_triples = _share_inside(box, triples[..., :2], triples[..., 2] >= LEAST_KEYPOINT_CONFIDENCE)
    as_pairs = _share_inside(box, pairs, pairs.min(axis=2) > 0)
    # An x is like the next x. That is two places on in a polygon, and three here.
    by_two, by_three = (np.abs(rest[:, step:] - rest[:, :-step]).mean() for step in (2, 3))
    return as_triples >= max(as_pairs, _LEAST_INSIDE) and bool(by_three < by_two)


def _share_inside(box: Array, points: Array, shown: Array) -> float:
    inside = (np.abs(points - box[:, None, :2]) <= _REACH * box[:, None, 2:]).all(axis=2)
    return float(inside[shown].mean()) if shown.any() else 0


def _rows(labels: Iterable[str], encoding: str | None) -> Iterator[list[float]]:
    """Without the class. Faults are for the parser to report."""
    for path in labels:
        with suppress(BadFileError, ValueError):
            for _, row in text.rows(text.read_text(path, encoding)):
                if fields := fields_of(row.partition("#")[0]):
                    yield list(map(float, fields[1:]))
