"""Tell polygons from keypoints, `x y confidence` or plain `x y`, where no `kpt_shape` is given.

One row could be any of the three, so the first rows of a dataset are judged together. `rows` is
always (N, values) without the class, and a box is `cx cy w h` in fractions of the image.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice

import numpy as np
lazy import shapely

from yoloprep.core.arrays import Array
from yoloprep.core.errors import BadFileError, UsageError
from yoloprep.core.findings import enforce
from yoloprep.files import text
from yoloprep.formats.yolo.rows import BOX_VALUES, ends_in_id, fields_of
from yoloprep.model.tables import LEAST_KEYPOINT_CONFIDENCE
from yoloprep.sources.source import Source

_JUDGED_ROWS = 100
_FEWEST_POINTS = 16  # a few corners of polygons could pass for keypoints by chance
_FEWEST_ROWS = 3  # for a likeness between rows to be more than chance
_REACH = 0.65  # of a box's side, from its centre: a hand may be predicted just outside
_OVERSHOOT = 0.05  # of the image, by which a box may leave it
_CONVEX = 0.99  # of the area of its hull
_FRACTION_LIMIT = 2  # from here on, a value is a visibility flag, an id or a fault

# Shares of the points, or of the rows.
_MOST = 0.8
_HALF = 0.5
_SOME = 0.2


def guess_keypoint_shape(
    source: Source, labels: Iterable[str], is_tracked: bool
) -> tuple[int, int] | None:
    """Return the keypoints on each row, and the values of each, as `kpt_shape` would.

    Returns None for boxes, for polygons, and for keypoints with flags, which the parser knows.
    Raises UsageError if the rows could as well be polygons as keypoints.
    """
    first_rows = islice(_read_rows(labels, source.options.encoding, is_tracked), _JUDGED_ROWS)
    long_rows = [row for row in first_rows if len(row) > BOX_VALUES + 1]
    if len(set(map(len, long_rows))) != 1:
        return None
    rows = np.array(long_rows)
    extra = rows.shape[1] - BOX_VALUES

    triple_count = extra // 3  # the box's confidence and a tracker's id may follow
    are_enough = triple_count > 1 and triple_count * len(rows) >= _FEWEST_POINTS
    if are_enough and _are_triples(rows[:, : BOX_VALUES + 3 * triple_count]):
        return triple_count, 3
    if not _are_fractions(rows):
        return None
    if extra % 3 == 0 and _have_low_flags(rows):
        return triple_count, 3

    pair_count = extra // 2
    are_pairs = _are_pairs(rows[:, : BOX_VALUES + 2 * pair_count])
    if are_pairs is None:
        # A data.yaml that could not be read may be the cause.
        enforce(source.ledger.findings, strict=False, skip_bad=source.options.skip_bad)
        raise unknown_shape_error(source, pair_count)
    return (pair_count, 2) if are_pairs else None


def unknown_shape_error(source: Source, pair_count: int = 0) -> UsageError:
    """Return the error that asks the user whether the rows are polygons or keypoints."""
    example = f"kpt_shape: [{pair_count}, 2]" if pair_count else "kpt_shape"
    return UsageError(
        f"the long rows of {source.name} could be polygons or keypoints;"
        f" give `{example}` or `task: segment` in its data.yaml"
    )


def _are_fractions(rows: Array) -> bool:
    return bool((np.abs(rows) < _FRACTION_LIMIT).all())


def _have_low_flags(rows: Array) -> bool:
    """Tell whether every third value is the flag 0 or 1, and flagged points lie in their boxes."""
    triples = rows[:, BOX_VALUES:].reshape(len(rows), -1, 3)
    flags = triples[..., 2]
    if not np.isin(flags, (0, 1)).all():
        return False
    return _share_inside(rows[:, :BOX_VALUES], triples[..., :2], flags == 1) >= _MOST


def _are_pairs(rows: Array) -> bool | None:
    """Tell whether (N, 4 + 2K) rows are boxes with `x y` keypoints, not polygons. None if unsure.

    That the points lie in the box proves little: so do a small polygon's, when its first two
    corners are read as a box. But keypoints make a bad polygon. It crosses itself, or has a
    spike: its second corner, which is really the size of the box, lies far from all the others.
    """
    box = rows[:, :BOX_VALUES]
    points = rows[:, BOX_VALUES:].reshape(len(rows), -1, 2)
    share_inside = _share_inside(box, points, points.min(axis=2) > 0)
    reach_from_middle = np.abs(box[:, :2] - 0.5) + box[:, 2:] / 2
    in_image = (reach_from_middle <= 0.5 + _OVERSHOOT).all(axis=1)
    if share_inside < _HALF or in_image.mean() < _MOST:
        return False

    polygons = shapely.polygons(rows.reshape(len(rows), -1, 2))
    share_crossed = 1 - shapely.is_simple(polygons).mean()
    enough_rows = len(rows) >= _FEWEST_ROWS
    mostly_crossed = enough_rows and share_crossed >= _MOST
    if share_inside < _MOST:
        return None if mostly_crossed else False

    share_spiked = 1 - _share_inside(box, box[:, None, 2:], np.ones((len(rows), 1), bool))
    count = points.shape[1]
    are_tangled = mostly_crossed and count > 2  # four corners may just be out of order
    if count * len(rows) >= _FEWEST_POINTS and (share_spiked >= _HALF or are_tangled):
        return True
    convex = shapely.area(polygons) >= _CONVEX * shapely.area(shapely.convex_hull(polygons))
    if count > 1 and convex.all():
        return False
    if enough_rows or max(share_spiked, share_crossed) >= _SOME:
        return None
    return False


def _are_triples(rows: Array) -> bool:
    """Tell whether (N, 4 + 3K) rows are boxes with `x y confidence` keypoints.

    Read so, most points must lie in their boxes, and no fewer than if they were read as pairs.
    """
    if not _are_fractions(rows):
        return False
    box = rows[:, :BOX_VALUES]
    rest = rows[:, BOX_VALUES:]
    triples = rest.reshape(len(rows), -1, 3)
    pairs = rest[:, : rest.shape[1] // 2 * 2].reshape(len(rows), -1, 2)
    as_triples = _share_inside(box, triples[..., :2], triples[..., 2] >= LEAST_KEYPOINT_CONFIDENCE)
    as_pairs = _share_inside(box, pairs, pairs.min(axis=2) > 0)
    # An x is like the next x. That is two places on in a polygon, and three here.
    change_over_two = np.abs(rest[:, 2:] - rest[:, :-2]).mean()
    change_over_three = np.abs(rest[:, 3:] - rest[:, :-3]).mean()
    return as_triples >= max(as_pairs, _MOST) and bool(change_over_three < change_over_two)


def _share_inside(box: Array, points: Array, counted: Array) -> float:
    """Return the share of the (N, K) counted ones of (N, K, 2) points that are in their box."""
    inside = (np.abs(points - box[:, None, :2]) <= _REACH * box[:, None, 2:]).all(axis=2)
    return float(inside[counted].mean()) if counted.any() else 0


def _read_rows(
    labels: Iterable[str], encoding: str | None, is_tracked: bool
) -> Iterator[list[float]]:
    """Yield each row's values without class and id. Faults are left for the parser to report."""
    for path in labels:
        with suppress(BadFileError, ValueError):
            for _, row in text.rows(text.read_text(path, encoding)):
                if fields := fields_of(row.partition("#")[0]):
                    values = list(map(float, fields))
                    yield values[1:-1] if is_tracked and ends_in_id(values) else values[1:]
