"""Read a folder in which labelImg has saved some images' labels in one format, some in another.

That happens whenever its user switches the format halfway through the work.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from yoloprep.core.arrays import Array
from yoloprep.files.paths import by_folder, stem_of
from yoloprep.formats.reader import Reader
from yoloprep.formats.unread.overlooked import lacks_label_file
from yoloprep.model.dataset import Dataset
from yoloprep.sources.collector import RawDataset
from yoloprep.sources.source import Source

LABELIMG_FORMATS = ("voc", "yolo", "createml")
_SUFFIXES = (".xml", ".txt", ".json")


def reader_for_mix(source: Source, readers: Sequence[Reader]) -> Reader | None:
    """Return a reader for all these formats together, if they are labelImg's and are mixed."""
    if len(readers) < 2 or any(reader.name not in LABELIMG_FORMATS for reader in readers):
        return None
    if not has_mixed_folder(source):
        return None
    return replace(readers[0], read=partial(_read, readers), omits_backgrounds=False)


def has_mixed_folder(source: Source) -> bool:
    """Tell whether one folder has label files of several suffixes, mostly for different images.

    If most images have two label files, one set is a conversion of the other, and the user must
    choose between them.
    """
    by_suffix = [by_folder(source.chosen[suffix]) for suffix in _SUFFIXES]
    suffix_counts = Counter(folder for folders in by_suffix for folder in folders)
    shared = [folder for folder, count in suffix_counts.items() if count > 1]
    if not shared:
        return False
    image_stems = set(map(stem_of, source.images))
    for folder in shared:
        stems = [image_stems & set(map(stem_of, each.get(folder, ()))) for each in by_suffix]
        labelled = len(set().union(*stems))
        repeats = sum(map(len, stems)) - labelled
        if sum(map(bool, stems)) > 1 and repeats <= labelled / 2:
            return True
    return False


def _read(readers: Sequence[Reader], source: Source) -> RawDataset:
    findings = source.ledger.findings
    first = len(findings)
    parts = [reader.read(source) for reader in readers]
    # Each reader has gone through the same split lists.
    absent = [each for each in findings[first:] if each.code == "missing-image"]
    others = [each for each in findings[first:] if each.code != "missing-image"]
    findings[first:] = [*others, *dict.fromkeys(absent)]
    dataset = Dataset.concat([part.with_units() for part in parts])
    dataset = dataset.take(np.flatnonzero(~_superseded(dataset)))
    # labelImg's classes.txt serves only its YOLO files, so the others may have further classes.
    declared = [name for part in parts for name in part.table]
    table = dict.fromkeys([*declared, *sorted(dataset.classes)])
    return RawDataset(dataset, tuple(table))


def _superseded(dataset: Dataset) -> Array:
    """Return a mask of the rows without objects whose image has a row that says more.

    Rows with objects all stay, so that labels which contradict each other are reported later.
    """
    images = dataset.images
    says_much = (dataset.counts > 0) | ~images.usable | (images.path == "")
    described = set(images.path[says_much])
    superseded = np.zeros(len(images), bool)
    # An empty label file says more than none.
    for row in np.argsort(lacks_label_file(dataset), kind="stable"):
        if not says_much[row]:
            superseded[row] = images.path[row] in described
            described.add(images.path[row])
    return superseded
