"""File names for the output: flat, safe, and unique even where letter case is ignored."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterator

import numpy as np

from yoloprep.core.arrays import column, ranks
from yoloprep.core.findings import Ledger
from yoloprep.files.images import is_embedded
from yoloprep.files.paths import name_of, split_name
from yoloprep.formats.writer import Writer
from yoloprep.model.dataset import SPLITS, Dataset
from yoloprep.sources.folder_names import fold, normalized_name

_UNSAFE = re.compile("^[. ]|[\0-\x1f\x7f\x85\u2028\u2029\ud800-\udfff\ufffe\uffff\\\\/]| $")
_PLAIN = re.compile(r"\w[\w.-]{0,190}\.(jpg|png|JPG|jpeg)", re.ASCII)  # needs no further look
_LONGEST_STEM = 200  # bytes, which leaves room for what augment and tile add
_KNOWN_AS = {".jfif": ".jpg", ".jpe": ".jpg", "": ".jpg"}


def named(dataset: Dataset, writer: type[Writer] | None, ledger: Ledger) -> Dataset:
    """In output order: by split, then by name."""
    images, safe_name = dataset.images, (writer or Writer).safe_name
    given = list(map(_own_name, images.stated_name.tolist(), images.path.tolist()))
    names = [safe_name(name if _PLAIN.fullmatch(name) else _safe_name(name)) for name in given]
    keys = [fold(name.rpartition(".")[0]) for name in names]
    resplit = dataset.split_rule is not None
    # Names must not depend on a split that the next seed would change.
    if (
        not resplit
        and not (writer and writer.LAYOUT.splits_share_folder)
        and len(set(keys)) < len(keys)
    ):
        keys = [f"{split}/{key}" for split, key in zip(images.split.tolist(), keys, strict=True)]
    if len(set(keys)) < len(keys):
        _set_apart(dataset, names, keys)
    for row in range(len(names)) if writer and names != given else ():
        if names[row] not in (given[row], f"{given[row]}.jpg"):
            file = images.path[row] or images.stated_name[row]
            ledger.report("renamed", file, f"is now {names[row]}", 0, names[row])
    order = np.array(sorted(range(len(names)), key=names.__getitem__), np.int64)
    order = order[np.argsort(images.split[order], kind="stable")]
    return numbered(dataset.with_images(name=column(names)).take(order))


def numbered(dataset: Dataset) -> Dataset:
    return dataset.with_images(number=ranks(dataset.images.split))


def _own_name(stated: str, path: str) -> str:
    if path and not is_embedded(path):
        return name_of(path)
    return stated.replace("\\", "/").rpartition("/")[2]


def _safe_name(name: str) -> str:
    _, stem, suffix = split_name(name.replace("\\", "_"))
    return _safe(stem) + _KNOWN_AS.get(suffix.lower(), suffix)


def _safe(stem: str) -> str:
    stem = _UNSAFE.sub("_", stem) or "_"
    if len(stem) > _LONGEST_STEM // 4 and len(encoded := stem.encode()) > _LONGEST_STEM:
        digest = hashlib.blake2b(encoded, digest_size=4).hexdigest()
        return f"{encoded[: _LONGEST_STEM - 9].decode(errors='ignore')}_{digest}"
    return stem


def _set_apart(dataset: Dataset, names: list[str], keys: list[str]) -> None:
    """Put the name of its folder before each name that collides, and a number after if need be."""
    uses = Counter(keys)
    taken = {key for key, count in uses.items() if count == 1}
    colliding = [row for row, key in enumerate(keys) if uses[key] > 1]
    files = {row: dataset.images.key[row] for row in colliding}
    folders = {row: split_name(file)[0].split("/") for row, file in files.items()}
    shared = {keys[row]: set(folders[row]) for row in colliding}  # and so of no help
    for row in colliding:
        shared[keys[row]] &= set(folders[row])
    attempts: dict[str, Iterator[int]] = {}
    for row in sorted(colliding, key=lambda row: (dataset.images.source[row], files[row])):
        _, stem, suffix = split_name(names[row])
        own = (name for name in folders[row][::-1] if name not in shared[keys[row]])
        folder = next((name for name in own if normalized_name(name) not in ("", *SPLITS)), "")
        base = wanted = _safe(f"{folder}_{stem}") if folder else stem
        scope = keys[row][: keys[row].rfind("/") + 1]
        numbers = attempts.setdefault(scope + fold(base), iter(range(2, len(names) + 3)))
        while scope + fold(wanted) in taken:
            wanted = f"{base}_{next(numbers)}"
        taken.add(scope + fold(wanted))
        names[row] = wanted + suffix
