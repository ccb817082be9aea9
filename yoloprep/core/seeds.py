"""Seeds that depend on what they are for, and never on when or where the work is done."""

import hashlib
from collections.abc import Iterable, Sequence

from yoloprep.core.arrays import Array


def seed_of(*parts: object) -> int:
    """Return a 64-bit seed that follows from the text of the parts, on any machine."""
    text = "\0".join(map(str, parts)).encode(errors="surrogateescape")
    return int.from_bytes(hashlib.blake2b(text, digest_size=8).digest(), "little")


def shuffled(rows: Iterable[int], seed: int, *keys: Sequence[object] | Array) -> list[int]:
    """Return the rows in a random order that follows from the seed and their values in `keys`.

    Each of `keys` is a column. Adding or removing rows leaves the others in the same order.
    """
    return sorted(rows, key=lambda row: seed_of(seed, *[column[row] for column in keys]))
