"""Look up COCO ids, which may be numbers or text, a whole column at a time."""

import numpy as np

from yoloprep.core.arrays import Array, where
from yoloprep.core.errors import BadFileError
from yoloprep.formats.coco.schema import Id

ABSENT = -1
_LONGEST_ID = 300  # characters
_LARGEST_TABLE = 1 << 22  # ids


def as_ids(ids: list[Id]) -> Array:
    """Return ids as numbers if they all can be, so that 7 and "7" are one; otherwise as text."""
    try:
        return np.array(ids, np.int64)
    except ValueError, OverflowError:
        return np.array([str(id)[:_LONGEST_ID] for id in ids])


def look_up(ids: Array, known: Array, values: Array, what: str) -> Array:
    """Return the value of each id, or ABSENT. `values` has an integer for each of `known`.

    Raises BadFileError if a known id has two values; `what` names those things in the message.
    """
    if not len(known):
        return np.full(len(ids), ABSENT)
    if ids.dtype.kind != known.dtype.kind:
        ids = ids.astype(str)
        known = known.astype(str)
    order = np.argsort(known)
    known = known[order]
    values = values[order]
    clashes = where((known[1:] == known[:-1]) & (values[1:] != values[:-1]))
    if clashes:
        raise BadFileError("broken-file", f"gives the id {known[clashes[0]]} to two {what}")
    if ids.dtype.kind == "i" and 0 <= known[0] <= known[-1] < _LARGEST_TABLE:
        # Ten times quicker than a search. The spare last entry takes every id out of range.
        table = np.full(known[-1] + 2, ABSENT)
        table[known] = values
        return table.take(ids.clip(-1, len(table) - 1))
    found = np.searchsorted(known, ids).clip(0, len(known) - 1)
    return np.where(known[found] == ids, values[found], ABSENT)
