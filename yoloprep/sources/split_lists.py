"""Files that list each split's images, beside a label file for each image."""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Hashable
from itertools import groupby, repeat

import numpy as np

from yoloprep.core.errors import BadFileError
from yoloprep.core.findings import Finding
from yoloprep.files import text
from yoloprep.files.paths import by_folder, folder_of, lineage, split_name, stem_of
from yoloprep.model.dataset import SPLITS, TEST, TRAIN, UNLISTED, VAL, Dataset
from yoloprep.sources import folder_names
from yoloprep.sources.source import Source

_PRESENCE_FLAG = re.compile(r"\s+(-1|0|1)$")


def at_home(source: Source, files: list[str]) -> list[str]:
    """train.txt and its like, at the top of the dataset."""
    at_top = by_folder(files).get(source.home, [])
    return [path for path in at_top if folder_names.normalized_name(stem_of(path)) in SPLITS]


def applied(source: Source, dataset: Dataset) -> Dataset:
    origins, splits = dataset.images.origin.tolist(), dataset.images.split.copy()
    lists = _lists(source, origins)
    rows_under = _rows_under(lists, origins)
    for root, files in sorted(lists.items()):
        rows = rows_under[root]
        ids = [folder_names.fold(stem_of(origins[row])) for row in rows]
        if len(known := set(ids)) < len(ids):  # the same stems in several folders
            known = set(ids := [_nested_id(origins[row][len(root) :]) for row in rows])
        if listed := _listed(source, files, known):
            # A loose test.txt holds images out, but does not say that the rest are unwanted.
            complete = TRAIN in listed.values() or folder_of(files[0]) != source.home
            said = np.fromiter(map(listed.get, ids, repeat(UNLISTED if complete else TRAIN)), int)
            # What a folder holds out stays held out.
            splits[rows] = np.where(splits[rows] == TRAIN, said, np.maximum(said, splits[rows]))
    return dataset.with_images(split=splits)


def _rows_under(roots: Collection[str], origins: list[str]) -> dict[str, list[int]]:
    """For each root, which ends in a separator, the rows of the label files below it."""
    found: dict[str, list[int]] = defaultdict(list)
    if not roots:
        return found
    for folder, run in groupby(range(len(origins)), lambda row: folder_of(origins[row])):
        rows = list(run)
        for above in lineage(folder):
            if (root := os.path.join(above, "")) in roots:
                found[root] += rows
    return found


def _lists(source: Source, labels: list[str]) -> dict[str, list[str]]:
    """By the folder that they speak for: an ImageSets folder's is the one that holds it."""
    files = sorted(set(source.files[".txt"]).difference(labels))

    def within(folder: str) -> dict[str, list[str]]:
        lists = defaultdict(list)
        for path in files:
            if match := re.fullmatch(rf"(.*[\\/])imagesets{folder}", folder_of(path), re.I):
                lists[match[1]].append(path)
        return lists

    loose = at_home(source, files)
    at_top = {os.path.join(source.home, ""): loose} if loose else {}
    return within(r"([\\/]main)?") or at_top or within(r"[\\/]segmentation")


def _nested_id(path: str) -> str:
    return folder_names.fold(os.path.splitext(path)[0].replace(os.sep, "/").split("/", 1)[-1])


def _listed(source: Source, files: list[str], known: set[str]) -> dict[str, int]:
    members: dict[int, dict[str, tuple[str, int]]] = defaultdict(dict)
    unions: dict[str, tuple[str, int]] = {}
    absent: list[Finding] = []
    for file in files:
        try:
            rows = text.rows(text.read_text(file, source.options.encoding))
        except BadFileError as error:
            source.ledger.report(error.code, file, error.message, error.line)
            continue
        name = stem_of(file).lower()
        if "_" in name and all(_PRESENCE_FLAG.search(row) for _, row in rows):
            continue  # CLASS_SPLIT.txt
        split = folder_names.split_of_file(name)
        into = unions if split is None or "trainval" in name.replace("_", "") else members[split]
        for line, row in rows:
            if (key := _known_id(folder_names.fold(row), known)) is not None:
                into[key] = (file, line)
            elif source.whole and row[0] != "#":
                absent.append(Finding("missing-image", file, f"lists {row}, which is absent", line))
    # KITTI's test images have no labels, and the same names as all its labelled ones.
    if members.get(TEST, {}).keys() == known and members.get(TRAIN):
        for file in sorted({file for file, _ in members.pop(TEST).values()}):
            source.ledger.report("other-test-list", file, "names every image, training ones too")
            absent = [finding for finding in absent if finding.file != file]
    source.ledger.findings += absent
    # trainval, and lists such as CVAT's default.txt, only add images that no split has.
    return dict.fromkeys(unions, TRAIN) | one_split_each(source, members)


def one_split_each[Key: Hashable](
    source: Source, members: dict[int, dict[Key, tuple[str, int]]]
) -> dict[Key, int]:
    """From each split's members, with the file and line that list them, to each member's split.

    A val that merely repeats train is no split. Otherwise the held-out split keeps a shared image.
    """
    if TRAIN in members and members.get(VAL, {}).keys() == members[TRAIN].keys():
        members = {split: keys for split, keys in members.items() if split != VAL}
    splits: dict[Key, int] = {}
    for split in sorted(members):
        for key in filter(splits.__contains__, members[split]):
            name, (file, line) = os.path.basename(str(key)), members[split][key]
            message = f"{name} is in both {SPLITS[splits[key]]} and {SPLITS[split]}"
            source.ledger.report("split-overlap", file, message, line)
        splits |= dict.fromkeys(members[split], split)
    return splits


def _known_id(row: str, known: set[str]) -> str | None:
    if row in known:
        return row
    for entry in (row.strip('",;'), row.split()[0]):
        folders, name, _ = split_name(re.sub(r"\.(xml|json|txt)$", "", entry))
        for key in (f"{folders}/{name}", name):
            if key in known:
                return key
    return None
