"""Recognise the images of one dataset in another, by their bytes and names."""

from collections import Counter, defaultdict, deque
from collections.abc import Hashable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from yoloprep.core.arrays import Array, where
from yoloprep.core.errors import BadFileError
from yoloprep.files.images import image_bytes, is_embedded
from yoloprep.files.paths import split_name
from yoloprep.model.dataset import Dataset
from yoloprep.model.tables import SPLITS
from yoloprep.prepare.checksums import checksums
from yoloprep.prepare.names import safe_stem
from yoloprep.sources.folder_names import fold
from yoloprep.workers import Workers

UNMATCHED = -1


@dataclass(frozen=True)
class ImageMatches:
    """Columns with a row for each image of the new dataset."""

    old_row: Array  # or UNMATCHED
    same_bytes: Array  # false also where either file is absent
    same_name: Array  # apart from the renaming that yoloprep does


def match_images(old: Dataset, new: Dataset, workers: Workers) -> Array:
    """Return for each new image its row in `old`, or UNMATCHED. No row comes twice."""
    return image_matches(old, new, workers).old_row


def image_matches(old: Dataset, new: Dataset, workers: Workers) -> ImageMatches:
    """Pair images that agree in name and bytes, then in bytes alone, then in name alone."""
    old_lengths = _lengths(old, workers)
    new_lengths = _lengths(new, workers)
    namesake = _match_names(old, new)
    old_row = np.full(len(new.images), UNMATCHED)

    rows = np.flatnonzero((namesake != UNMATCHED) & (new_lengths > 0))
    rows = rows[old_lengths[namesake[rows]] == new_lengths[rows]]
    rows = rows[_are_identical(old, namesake[rows], new, rows, workers)]
    old_row[rows] = namesake[rows]

    # Of the rest, only files whose length occurs on both sides are read.
    old_lengths[old_row[rows]] = 0
    new_lengths[rows] = 0
    shared = np.setdiff1d(np.intersect1d(old_lengths, new_lengths), [0])
    old_digests = _digests_by_row(old, np.isin(old_lengths, shared), workers)
    new_digests = _digests_by_row(new, np.isin(new_lengths, shared), workers)
    for row, match in _match_digests(old, old_digests, new, new_digests).items():
        old_row[row] = match
    same_bytes = old_row != UNMATCHED

    by_name = ~same_bytes & ~np.isin(namesake, old_row)
    old_row[by_name] = namesake[by_name]
    return ImageMatches(old_row, same_bytes, (old_row == namesake) & (old_row != UNMATCHED))


def _lengths(dataset: Dataset, workers: Workers) -> Array:
    """Return the length of each image in bytes, or 0 where it has no file."""
    paths = dataset.images.path
    lengths = dataset.images.file_stat[:, 0].copy()
    embedded = where(list(map(is_embedded, paths.tolist())))
    batches = workers.batches("Reading images", _read_lengths, paths[embedded].tolist(), 100)
    lengths[embedded] = [length for batch in batches for length in batch]
    return lengths


def _read_lengths(paths: Sequence[str]) -> list[int]:
    return [len(_content(path)) for path in paths]


def _content(path: str) -> bytes:
    """Return the image's bytes, which are empty if it cannot be read."""
    with suppress(BadFileError):
        return image_bytes(path)
    return b""


def _are_identical(
    old: Dataset, old_rows: Array, new: Dataset, new_rows: Array, workers: Workers
) -> Array:
    """Tell whether each pair of files has the same bytes.

    Two files are not read if they agree in length, time of change and orientation, and no other
    file has that length and time. Such files are links, or copies that kept their time.
    """
    identical: Array = (old.images.file_stat[old_rows] == new.images.file_stat[new_rows]).all(
        axis=1
    )
    identical &= old.images.orientation[old_rows] == new.images.orientation[new_rows]
    identical &= (
        _is_unique(old.images.file_stat)[old_rows] & _is_unique(new.images.file_stat)[new_rows]
    )
    unsure = np.flatnonzero(~identical)
    paths = zip(old.images.path[old_rows[unsure]], new.images.path[new_rows[unsure]], strict=True)
    batches = workers.batches("Comparing images", _compare_files, list(paths))
    identical[unsure] = [equal for batch in batches for equal in batch]
    return identical


def _is_unique(rows: Array) -> Array:
    """Tell for each row of a 2-D array whether it occurs only once."""
    order = np.lexsort(rows.T)
    repeats = (np.diff(rows[order], axis=0) == 0).all(axis=1)
    unique = np.ones(len(rows), bool)
    unique[order[1:][repeats]] = False
    unique[order[:-1][repeats]] = False
    return unique


def _compare_files(pairs: Sequence[tuple[str, str]]) -> list[bool]:
    return [old == new or _content(old) == _content(new) != b"" for old, new in pairs]


def _digests_by_row(dataset: Dataset, among: Array, workers: Workers) -> dict[int, Hashable]:
    paths = dataset.images.path[among].tolist()
    found = zip(where(among), checksums(paths, workers), strict=True)
    return {row: digest for row, digest in found if digest}


def _match_digests(
    old: Dataset, old_digests: dict[int, Hashable], new: Dataset, new_digests: dict[int, Hashable]
) -> dict[int, int]:
    """Map new rows to old rows of equal checksum. Prefer the same name, then the same split."""

    def key(dataset: Dataset, row: int, digest: Hashable, level: int) -> Hashable:
        tie_breakers = (plain_stem(dataset.images.key[row]), dataset.images.split[row], None)
        return digest, tie_breakers[level]

    matches: dict[int, int] = {}
    for level in range(3):
        taken = set(matches.values())
        free = defaultdict[Hashable, deque[int]](deque)
        for row, digest in old_digests.items():
            if row not in taken:
                free[key(old, row, digest, level)].append(row)
        for row, digest in new_digests.items():
            if row not in matches and (rows := free.get(key(new, row, digest, level))):
                matches[row] = rows.popleft()
    return matches


def _match_names(old: Dataset, new: Dataset) -> Array:
    """Return for each new image the one old image that has its name, or UNMATCHED."""
    old_stems = plain_stems(old)
    new_stems = plain_stems(new)
    old_rows = _sole_rows(enumerate(old_stems))
    namesake = np.full(len(new_stems), UNMATCHED)
    new_rows = _sole_rows(enumerate(new_stems))
    namesake[list(new_rows.values())] = [old_rows.get(stem, UNMATCHED) for stem in new_rows]

    old_left = np.setdiff1d(np.arange(len(old_stems)), namesake).tolist()
    new_left = where(namesake == UNMATCHED)
    if not old_left or not new_left:
        return namesake
    repeated = (set(old_stems) - old_rows.keys()) | (set(new_stems) - new_rows.keys())
    taken = set()
    old_names = [(row, _long_names(old, row, old_stems[row], repeated)) for row in old_left]
    new_names = [(row, _long_names(new, row, new_stems[row], repeated)) for row in new_left]
    for level in range(3):
        old_rows = _sole_rows((row, name) for row, names in old_names for name in names[level])
        new_rows = _sole_rows((row, name) for row, names in new_names for name in names[level])
        for name, row in new_rows.items():
            if name in old_rows and old_rows[name] not in taken and namesake[row] == UNMATCHED:
                namesake[row] = old_rows[name]
                taken.add(old_rows[name])
    return namesake


def _sole_rows(names: Iterable[tuple[int, str]]) -> dict[str, int]:
    """Return the row of each name that only one row has."""
    listed = list(names)
    uses = Counter(name for _, name in listed)
    return {name: row for row, name in listed if uses[name] == 1}


def _long_names(
    dataset: Dataset, row: int, stem: str, repeated: set[str]
) -> tuple[list[str], list[str], list[str]]:
    """Return three kinds of name that tell apart images of one stem, the most exact first.

    They are the path, the stem after each folder's name, and the stem within its split.
    The last is without the number that yoloprep puts after a repeated stem.
    """
    file = dataset.images.key[row]
    folders = dict.fromkeys(map(_plain, filter(None, split_name(file)[0].split("/"))))
    prefixed = [stem, *(f"{folder}_{stem}" for folder in folders)]
    base, _, number = stem.rpartition("_")
    is_numbered = number.isdigit() and base in repeated and stem not in repeated
    split = SPLITS[dataset.images.split[row]]
    return [file], prefixed, [f"{split}/{base if is_numbered else stem}"]


def plain_stems(dataset: Dataset) -> list[str]:
    """Return the `plain_stem` of each image."""
    files = zip(dataset.images.path.tolist(), dataset.images.stated_name.tolist(), strict=True)
    return [plain_stem(name if not path or is_embedded(path) else path) for path, name in files]


def plain_stem(file: str) -> str:
    """Return a file's stem, in a form that yoloprep's renaming does not change."""
    return _plain(split_name(file)[1])


def _plain(name: str) -> str:
    """Return a text that is equal for a name and for every safe form that yoloprep gives it."""
    return fold(safe_stem(name)).replace(".", "_")
