"""File names for the output: flat, safe, and unique even where letter case is ignored."""

import hashlib
import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Iterator

import numpy as np

from yoloprep.core.arrays import column, ranks
from yoloprep.core.findings import Ledger
from yoloprep.files.images import is_embedded
from yoloprep.files.paths import name_of, split_name
from yoloprep.formats.writer import Writer
from yoloprep.model.dataset import Dataset
from yoloprep.model.tables import SPLITS, Images
from yoloprep.sources.folder_names import fold, normalized_name

_UNSAFE = re.compile("^[. ]|[\0-\x1f\x7f\x85\u2028\u2029\ud800-\udfff\ufffe\uffff\\\\/]| $")
_PLAIN = re.compile(r"\w[\w.-]{0,190}\.(jpg|png|JPG|jpeg)", re.ASCII)  # needs no further look
_LONGEST_STEM = 200  # bytes, which leaves room for what augment and tile add
_USUAL_SUFFIXES = {".jfif": ".jpg", ".jpe": ".jpg", "": ".jpg"}


def named(dataset: Dataset, writer: type[Writer] | None, ledger: Ledger) -> Dataset:
    """Give each image its output name, and sort the images by split and name."""
    images = dataset.images
    safe_for_writer = (writer or Writer).safe_name
    given = list(map(_own_name, images.stated_name.tolist(), images.path.tolist()))
    names = [safe_for_writer(_safe_name(name)) for name in given]
    keys = [fold(name.rpartition(".")[0]) for name in names]  # equal where two files would clash
    if _has_repeats(keys):
        # Names must not depend on a split that another seed would change.
        shares_folder = writer and writer.LAYOUT.splits_share_folder
        if dataset.split_rule is None and not shares_folder:
            keys = [f"{n}/{key}" for n, key in zip(images.split.tolist(), keys, strict=True)]
        _set_apart(images, names, keys)
    if writer and names != given:
        _report_renamed(images, given, names, ledger)
    order = np.array(sorted(range(len(names)), key=names.__getitem__), np.int64)
    order = order[np.argsort(images.split[order], kind="stable")]
    return numbered(dataset.with_images(name=column(names)).take(order))


def _has_repeats(keys: list[str]) -> bool:
    return len(set(keys)) < len(keys)


def _report_renamed(images: Images, given: list[str], names: list[str], ledger: Ledger) -> None:
    for row, (old, new) in enumerate(zip(given, names, strict=True)):
        if new not in (old, f"{old}.jpg"):
            file = images.path[row] or images.stated_name[row]
            ledger.report("renamed", file, f"is now {new}", 0, new)


def numbered(dataset: Dataset) -> Dataset:
    """Number the images within each split, from 0."""
    return dataset.with_images(number=ranks(dataset.images.split))


def _own_name(stated: str, path: str) -> str:
    """Return the name of an image's file, or without one, the name that its labels state."""
    if path and not is_embedded(path):
        return name_of(path)
    return stated.replace("\\", "/").rpartition("/")[2]


def _safe_name(name: str) -> str:
    if _PLAIN.fullmatch(name):
        return name
    _, stem, suffix = split_name(name.replace("\\", "_"))
    return safe_stem(stem) + _USUAL_SUFFIXES.get(suffix.lower(), suffix)


def safe_stem(stem: str) -> str:
    """Replace the characters that file systems refuse, and end a long stem with its hash."""
    stem = _UNSAFE.sub("_", stem) or "_"
    encoded = stem.encode()
    if len(encoded) <= _LONGEST_STEM:
        return stem
    ending = "_" + hashlib.blake2b(encoded, digest_size=4).hexdigest()
    return encoded[: _LONGEST_STEM - len(ending)].decode(errors="ignore") + ending


def _set_apart(images: Images, names: list[str], keys: list[str]) -> None:
    """Put a folder before each name whose key repeats, and a number after it if needed."""
    uses = Counter(keys)
    taken = {key for key, count in uses.items() if count == 1}
    clashing = [row for row, key in enumerate(keys) if uses[key] > 1]
    prefixes = _telling_folders({row: images.key[row] for row in clashing}, keys)
    numbers: dict[str, Iterator[int]] = defaultdict(lambda: itertools.count(2))
    for row in sorted(clashing, key=lambda row: (images.source[row], images.key[row])):
        _, stem, suffix = split_name(names[row])
        base = safe_stem(f"{prefixes[row]}_{stem}") if prefixes[row] else stem
        scope = keys[row][: keys[row].rfind("/") + 1]  # the split, where splits have own folders
        candidate = base
        while scope + fold(candidate) in taken:
            candidate = f"{base}_{next(numbers[scope + fold(base)])}"
        taken.add(scope + fold(candidate))
        names[row] = candidate + suffix


def _telling_folders(files: dict[int, str], keys: list[str]) -> dict[int, str]:
    """Return for each row the deepest folder that tells it from the others of its key, or ""."""
    folders = {row: split_name(file)[0].split("/") for row, file in files.items()}
    common: dict[str, set[str]] = {}
    for row, own in folders.items():
        common.setdefault(keys[row], set(own)).intersection_update(own)

    def is_telling(folder: str, row: int) -> bool:
        return folder not in common[keys[row]] and normalized_name(folder) not in ("", *SPLITS)

    return {
        row: next((folder for folder in reversed(own) if is_telling(folder, row)), "")
        for row, own in folders.items()
    }
