"""Read the files that list each split's images, such as VOC's ImageSets/Main/train.txt.

A list names an image by an id: its label file's stem, with folders before it where stems repeat.
"""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Hashable
from itertools import groupby, repeat
from typing import NamedTuple

import numpy as np

from yoloprep.core.errors import BadFileError
from yoloprep.files import text
from yoloprep.files.paths import by_folder, folder_of, lineage, split_name, stem_of
from yoloprep.model.dataset import Dataset
from yoloprep.model.tables import SPLITS, TEST, TRAIN, UNLISTED, VAL
from yoloprep.sources import folder_names
from yoloprep.sources.source import Source

_PRESENCE_FLAG = re.compile(r"\s+(-1|0|1)$")
_LABEL_SUFFIX = re.compile(r"\.(xml|json|txt)$")


class _Entry(NamedTuple):
    """A row of a list."""

    file: str
    line: int
    row: str


def at_home(source: Source, files: list[str]) -> list[str]:
    """Return train.txt and its like, of the files at the top of the dataset."""
    at_top = by_folder(files).get(source.home, [])
    return [path for path in at_top if folder_names.normalized_name(stem_of(path)) in SPLITS]


def applied(source: Source, dataset: Dataset) -> Dataset:
    """Give each image the split that the source's lists put it in, if there are any."""
    origins = dataset.images.origin.tolist()
    splits = dataset.images.split.copy()
    lists = _lists_by_root(source, origins)
    rows_under = _rows_under(lists, origins)
    for root, files in sorted(lists.items()):
        rows = rows_under[root]
        ids = _ids(root, [origins[row] for row in rows])
        listed = _read_lists(source, root, files, set(ids))
        if not listed:
            continue
        # A loose test.txt holds images out, but does not say that the rest are unwanted.
        is_complete = TRAIN in listed.values() or folder_of(files[0]) != source.home
        otherwise = UNLISTED if is_complete else TRAIN
        by_list = np.fromiter(map(listed.get, ids, repeat(otherwise)), int)
        # What a folder holds out stays held out.
        current = splits[rows]
        splits[rows] = np.where(current == TRAIN, by_list, np.maximum(by_list, current))
    return dataset.with_images(split=splits)


def one_split_each[Key: Hashable](
    source: Source, members: dict[int, dict[Key, tuple[str, int]]]
) -> dict[Key, int]:
    """Return each member's split, from each split's members with the file and line that list them.

    A val that merely repeats train is no split. Otherwise the held-out split keeps a shared image.
    If none is held out, all are in the source's own split.
    """
    if TRAIN in members and members.get(VAL, {}).keys() == members[TRAIN].keys():
        members = {split: keys for split, keys in members.items() if split != VAL}
    if not any(keys for split, keys in members.items() if split != TRAIN):
        return dict.fromkeys(members.get(TRAIN, ()), source.own_split)
    splits: dict[Key, int] = {}
    for split in sorted(members):
        for key in filter(splits.__contains__, members[split]):
            file, line = members[split][key]
            name = os.path.basename(str(key))
            message = f"{name} is in both {SPLITS[splits[key]]} and {SPLITS[split]}"
            source.ledger.report("split-overlap", file, message, line)
        splits |= dict.fromkeys(members[split], split)
    return splits


def _lists_by_root(source: Source, labels: list[str]) -> dict[str, list[str]]:
    """Return the lists by the folder that they apply to, which ends in a separator."""
    files = sorted(set(source.files[".txt"]).difference(labels))
    of_masks = _in_image_sets(files, r"[\\/]segmentation")
    if of_masks and source.options.task == "segment":
        return of_masks
    if main := _in_image_sets(files, r"([\\/]main)?"):
        return main
    if loose := at_home(source, files):
        at_top = {stem_of(path): path for path in by_folder(files)[source.home]}
        loose += [at_top[stem] for stem in folder_names.dev_beside_train(at_top)]
        return {os.path.join(source.home, ""): loose}
    return of_masks


def _in_image_sets(files: list[str], subfolder: str) -> dict[str, list[str]]:
    """Group the files in such subfolders of ImageSets, by the folder that holds ImageSets."""
    lists = defaultdict(list)
    for path in files:
        if match := re.fullmatch(rf"(.*[\\/])imagesets{subfolder}", folder_of(path), re.I):
            lists[match[1]].append(path)
    return lists


def _rows_under(roots: Collection[str], origins: list[str]) -> dict[str, list[int]]:
    """Return, for each root, the rows of the label files below it."""
    rows_under: dict[str, list[int]] = defaultdict(list)
    if not roots:
        return rows_under
    for folder, run in groupby(range(len(origins)), lambda row: folder_of(origins[row])):
        rows = list(run)
        for above in lineage(folder):
            root = os.path.join(above, "")
            if root in roots:
                rows_under[root] += rows
    return rows_under


def _ids(root: str, labels: list[str]) -> list[str]:
    """Return the id of each label file below a root."""
    stems = [folder_names.fold(stem_of(label)) for label in labels]
    if len(set(stems)) == len(stems):
        return stems
    return [_nested_id(label.removeprefix(root)) for label in labels]


def _nested_id(path: str) -> str:
    """Return `clip/a` for `Annotations/clip/a.xml`."""
    without_suffix = os.path.splitext(path)[0].replace(os.sep, "/")
    return folder_names.fold(without_suffix.split("/", 1)[-1])


def _read_lists(source: Source, root: str, files: list[str], known: set[str]) -> dict[str, int]:
    """Return the split of each known id that these files list, and report the absent images."""
    members: dict[int, dict[str, tuple[str, int]]] = defaultdict(dict)
    in_any_split: dict[str, tuple[str, int]] = {}
    unknown: list[_Entry] = []
    split_of_stem = folder_names.splits_of_names(list(map(stem_of, files)))
    for file in files:
        try:
            rows = text.rows(text.read_text(file, source.options.encoding))
        except BadFileError as error:
            source.ledger.report(error.code, file, error.message, error.line)
            continue
        name = stem_of(file).lower()
        if "_" in name and all(_PRESENCE_FLAG.search(row) for _, row in rows):
            continue  # VOC's CLASS_SPLIT.txt
        split = split_of_stem.get(stem_of(file))
        is_trainval = "trainval" in name.replace("_", "")
        listed = in_any_split if split is None or is_trainval else members[split]
        for line, row in rows:
            id = _known_id(folder_names.fold(row), known)
            if id is not None:
                listed[id] = (file, line)
            elif source.whole and row[0] != "#":
                unknown.append(_Entry(file, line, row))
    # KITTI's test images have no labels, and the same names as all its labelled ones.
    if members.get(TEST, {}).keys() == known and members.get(TRAIN):
        for file in sorted({file for file, _ in members.pop(TEST).values()}):
            source.ledger.report("other-test-list", file, "names every image, training ones too")
            unknown = [entry for entry in unknown if entry.file != file]
    _report_absent(source, root, unknown)
    # trainval, and lists such as CVAT's default.txt, only add images that no split has.
    return dict.fromkeys(in_any_split, TRAIN) | one_split_each(source, members)


def _report_absent(source: Source, root: str, entries: list[_Entry]) -> None:
    """Report the entries without an image. The others may have labels in another format."""
    if not entries:
        return
    present = set(_ids(root, [path for path in source.images if path.startswith(root)]))
    for file, line, row in entries:
        if _known_id(folder_names.fold(row), present) is None:
            source.ledger.report("missing-image", file, f"lists {row}, which was not found", line)


def _known_id(row: str, known: set[str]) -> str | None:
    """Return the id on a row, which may also have quotes, folders, a suffix or further columns."""
    if row in known:
        return row
    for entry in (row.strip('",;'), row.split()[0]):
        folders, stem, _ = split_name(_LABEL_SUFFIX.sub("", entry))
        for id in (f"{folders}/{stem}", stem):
            if id in known:
                return id
    return None
