"""Tell polygons from keypoints, `x y confidence` or plain `x y`, where no `kpt_shape` is given.

One row could be any of the three, so the first rows of a dataset are judged together.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice

import numpy as np

from yoloprep.core.arrays import Array
from yoloprep.core.errors import BadFileError, UsageError
from yoloprep.core.findings import enforce
from yoloprep.files import text
from yoloprep.formats.yolo.rows import fields_of
from yoloprep.model.dataset import LEAST_KEYPOINT_CONFIDENCE
from yoloprep.sources.source import Source

_JUDGED_ROWS = 100
_FEWEST_POINTS = 16  # a few corners of polygons could pass for keypoints by chance
_REACH = 0.65  # of a box's side, from its centre: a hand may be predicted just outside
_FEWEST_ROWS = 3  # for a likeness between rows to be more than chance
_MOST = 0.8  # shares of the points or rows
_HALF = 0.5
_SOME = 0.2
_OVERSHOOT = 0.05  # of the image, by which a box may leave it
_CONVEX = 0.99  # of the area of its hull


def keypoint_shape(source: Source, labels: Iterable[str]) -> tuple[int, int] | None:
    """Return the keypoints on each row, and the values of each, as `kpt_shape` would.

    Returns None for boxes, for polygons, and for keypoints with flags, which the parser knows.
    Raises UsageError if the rows could as well be polygons as keypoints.
    """
    first_rows = islice(_rows(labels, source.options.encoding), _JUDGED_ROWS)
    long_rows = [row for row in first_rows if len(row) > 5]
    if len(set(map(len, long_rows))) != 1:
        return None
    rows = np.array(long_rows)
    extra = rows.shape[1] - 4
    count = extra // 3  # the box's confidence and a tracker's id may follow
    enough = count > 1 and count * len(rows) >= _FEWEST_POINTS
    if enough and _are_triples(rows[:, : 4 + 3 * count]):
        return count, 3
    if not (np.abs(rows) < 2).all():
        return None
    if extra % 3 == 0 and _have_low_flags(rows):
        return count, 3
    count = extra // 2
    are_pairs = _are_pairs(rows[:, : 4 + 2 * count])
    if are_pairs is None:
        # A data.yaml that could not be read may be the cause.
        enforce(source.ledger.findings, strict=False, skip_bad=source.options.skip_bad)
        raise shape_unknown(source, count)
    return (count, 2) if are_pairs else None


def shape_unknown(source: Source, pair_count: int = 0) -> UsageError:
    example = f"kpt_shape: [{pair_count}, 2]" if pair_count else "kpt_shape"
    return UsageError(
        f"the long rows of {source.name} could be polygons or keypoints;"
        f" give `{example}` or `task: segment` in its data.yaml"
    )


def _have_low_flags(rows: Array) -> bool:
    """Whether every third value is the flag 0 or 1, and the flagged points lie in their boxes."""
    triples = rows[:, 4:].reshape(len(rows), -1, 3)
    flags = triples[..., 2]
    if not np.isin(flags, (0, 1)).all():
        return False
    return _share_inside(rows[:, :4], triples[..., :2], flags == 1) >= _MOST


def _are_pairs(rows: Array) -> bool | None:
    """Whether (N, 4 + 2K) rows are boxes with `x y` keypoints, not polygons. None if unsure.

    That the points lie in the box proves little: so do a small polygon's, when its first two
    corners are read as a box. But keypoints make a bad polygon. It crosses itself, or its second
    corner, which is really the size of the box, lies far from all the others.
    """
    box = rows[:, :4]
    points = rows[:, 4:].reshape(len(rows), -1, 2)
    inside = _share_inside(box, points, points.min(axis=2) > 0)
    in_image = (np.abs(box[:, :2] - 0.5) + box[:, 2:] / 2 <= 0.5 + _OVERSHOOT).all(axis=1)
    if inside < _HALF or in_image.mean() < _MOST:
        return False

    import shapely

    rings = shapely.polygons(rows.reshape(len(rows), -1, 2))
    crossed = 1 - shapely.is_simple(rings).mean()
    if inside < _MOST:
        return None if crossed >= _MOST and len(rows) >= _FEWEST_ROWS else False
    spiked = 1 - _share_inside(box, box[:, None, 2:], np.ones((len(rows), 1), bool))
    count = points.shape[1]
    several = len(rows) >= _FEWEST_ROWS
    tangled = several and count > 2 and crossed >= _MOST  # four corners may just be out of order
    if count * len(rows) >= _FEWEST_POINTS and (spiked >= _HALF or tangled):
        return True
    convex = shapely.area(rings) >= _CONVEX * shapely.area(shapely.convex_hull(rings))
    if count > 1 and convex.all():
        return False
    return None if several or max(spiked, crossed) >= _SOME else False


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
    return as_triples >= max(as_pairs, _MOST) and bool(by_three < by_two)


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
