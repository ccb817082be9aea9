"""Index arithmetic for ragged columns."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]


def offsets(counts: Array) -> Array:
    """Where each of the consecutive runs starts, and where the last ends."""
    starts = np.zeros(len(counts) + 1, np.int64)
    np.cumsum(counts, out=starts[1:])
    return starts


def spans(starts: Array, counts: Array) -> Array:
    """The ranges `start .. start + count`, joined."""
    ends = offsets(counts)
    joined: Array = np.repeat(starts - ends[:-1], counts)
    joined += np.arange(ends[-1])
    return joined


def owners(counts: Array) -> Array:
    """For each member of consecutive runs, the number of its run."""
    return np.repeat(np.arange(len(counts)), counts)


def ranks(groups: Array) -> Array:
    """For each member of sorted `groups`, its position within its group."""
    return np.arange(len(groups)) - np.searchsorted(groups, groups)


def stable_order(keys: Array) -> Array:
    """For keys that fit 32 bits: a stable argsort, through NumPy's quicker plain sort."""
    return np.sort(keys.astype(np.int64) << 32 | np.arange(len(keys))) & 0xFFFFFFFF


def keeps_all(rows: Array, count: int) -> bool:
    """Whether taking these rows out of `count` would change nothing."""
    return len(rows) == count and np.array_equal(rows, np.arange(count))


def where(mask: ArrayLike) -> list[int]:
    rows: list[int] = np.flatnonzero(mask).tolist()
    return rows


def column(values: list[Any]) -> Array:
    """Python values as one column, whatever their length."""
    return np.fromiter(values, object, len(values))
