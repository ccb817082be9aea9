"""Files that list each split's images, beside a label file for each image."""

import os
import re
from collections import defaultdict
from itertools import repeat

from yoloprep import text
from yoloprep.dataset import SPLITS, TEST, TRAIN, UNLISTED, Dataset
from yoloprep.errors import BadFileError
from yoloprep.formats import attach, words
from yoloprep.formats.pairing import split_name
from yoloprep.formats.source import Source, by_folder, folder_of, stem_of

_PRESENCE_FLAG = re.compile(r"\s+(-1|0|1)$")


def at_home(source: Source) -> list[str]:
    """train.txt and its like, at the top of the dataset."""
    files = by_folder(source.files[".txt"]).get(source.home, [])
    return [path for path in files if words.essence(stem_of(path)) in SPLITS]


def applied(source: Source, dataset: Dataset, *, labelled_test: bool = True) -> Dataset:
    """Each ImageSets folder speaks for the labels beside it; without any, the lists at home do."""
    origins, splits = dataset.images.origin.tolist(), dataset.images.split.copy()
    lists = defaultdict(list)
    for path in set(source.files[".txt"]).difference(origins):
        if match := re.fullmatch(r"(.*[\\/])imagesets([\\/]main)?", folder_of(path), re.I):
            lists[match[1]].append(path)
    if not lists and (loose := set(at_home(source)).difference(origins)):
        lists[os.path.join(source.home, "")] += loose
    for root in sorted(lists):
        files = [
            file
            for file in sorted(lists[root])
            if labelled_test or words.split_of_file(stem_of(file)) != TEST
        ]
        rows = [row for row, origin in enumerate(origins) if origin.startswith(root)]
        ids = [words.fold(stem_of(origins[row])) for row in rows]
        if len(known := set(ids)) < len(ids):  # the same stems in several folders
            known = set(ids := [_nested_id(origins[row][len(root) :]) for row in rows])
        if listed := _listed(source, files, known):
            splits[rows] = list(map(listed.get, ids, repeat(UNLISTED)))
    return dataset.with_images(split=splits)


def _nested_id(path: str) -> str:
    return words.fold(os.path.splitext(path)[0].replace(os.sep, "/").split("/", 1)[-1])


def _listed(source: Source, files: list[str], known: set[str]) -> dict[str, int]:
    members: dict[int, dict[str, tuple[str, int]]] = defaultdict(dict)
    unions: dict[str, tuple[str, int]] = {}
    for file in files:
        try:
            rows = text.rows(text.read_text(file, source.options.encoding))
        except BadFileError as error:
            source.ledger.report(error.code, file, error.message, error.line)
            continue
        name = stem_of(file).lower()
        if "_" in name and all(_PRESENCE_FLAG.search(row) for _, row in rows):
            continue  # CLASS_SPLIT.txt
        split = words.split_of_file(name)
        into = unions if split is None or "trainval" in name.replace("_", "") else members[split]
        for line, row in rows:
            if (key := _known_id(words.fold(row), known)) is not None:
                into[key] = (file, line)
            elif source.whole and row[0] != "#":
                source.ledger.report("missing-image", file, f"lists {row}, which is absent", line)
    # trainval, and lists such as CVAT's default.txt, only add images that no split has.
    return dict.fromkeys(unions, TRAIN) | attach.one_split_each(source, members)


def _known_id(row: str, known: set[str]) -> str | None:
    if row in known:
        return row
    for entry in (row.strip('",;'), row.split()[0]):
        folders, name, _ = split_name(entry.removesuffix(".xml"))
        for key in (f"{folders}/{name}", name):
            if key in known:
                return key
    return None
