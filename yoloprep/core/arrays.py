"""Index arithmetic for ragged columns, which hold a run of values for each row."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]


def offsets(counts: Array) -> Array:
    """Return where each run starts, and where the last ends: [2, 3] gives [0, 2, 5]."""
    starts = np.zeros(len(counts) + 1, np.int64)
    np.cumsum(counts, out=starts[1:])
    return starts


def spans(starts: Array, counts: Array) -> Array:
    """Join ranges: starts [10, 20] and counts [2, 3] give [10, 11, 20, 21, 22]."""
    ends = offsets(counts)
    joined: Array = np.repeat(starts - ends[:-1], counts)
    joined += np.arange(ends[-1])
    return joined


def owners(counts: Array) -> Array:
    """Return the run of each value: counts [2, 3] give [0, 0, 1, 1, 1]."""
    return np.repeat(np.arange(len(counts)), counts)


def ranks(groups: Array) -> Array:
    """Return each value's position in its group: sorted [4, 4, 7, 7] gives [0, 1, 0, 1]."""
    return np.arange(len(groups)) - np.searchsorted(groups, groups)


def stable_order(keys: Array) -> Array:
    """Return a stable argsort of keys that fit 32 bits, through NumPy's quicker plain sort."""
    key_then_row = (keys.astype(np.int64) << 32) | np.arange(len(keys))
    return np.sort(key_then_row) & 0xFFFFFFFF


def keeps_all(rows: Array, count: int) -> bool:
    """Return whether taking these rows out of `count` would change nothing."""
    return len(rows) == count and np.array_equal(rows, np.arange(count))


def where(mask: ArrayLike) -> list[int]:
    """Return the rows at which the mask is True, as a list."""
    rows: list[int] = np.flatnonzero(mask).tolist()
    return rows


def constant(value: Any, count: int) -> Array:
    """Return a read-only (count,) array that holds one value in memory, however long it is."""
    return np.broadcast_to(value, (count,))


def is_constant(values: Any) -> bool:
    """Return whether this is an array that `constant` made, and not an empty one."""
    return isinstance(values, np.ndarray) and values.strides == (0,) and len(values) > 0


def column(values: list[Any]) -> Array:
    """Return an (N,) array of these objects, even if they are sequences themselves."""
    return np.fromiter(values, object, len(values))
