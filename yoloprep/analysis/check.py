"""The rules of `check` that need the whole dataset, and so cannot be applied while reading."""

import re
from collections.abc import Iterable, Sequence

from yoloprep.analysis.doubles import report_doubles
from yoloprep.core.arrays import Array, where
from yoloprep.core.errors import abridged
from yoloprep.core.findings import Ledger
from yoloprep.model.dataset import Dataset
from yoloprep.model.tables import SPLITS, TRAIN, Images
from yoloprep.prepare.decodable import inspect_all
from yoloprep.prepare.originals import links_to_originals
from yoloprep.prepare.splits import groups
from yoloprep.prepare.splits.leaks import report_pair
from yoloprep.prepare.splits.near_duplicates import similar_pairs, thumbnail
from yoloprep.sources.source import ReadContext

_MIN_IMAGE_SIDE = 10  # pixels; Ultralytics rejects smaller images
# Other commands mend these faults in their output. A trainer meets them in the source as it is,
# so here they get a graver code.
_GRAVER_CODE = {
    "loose-yolo": "trainer-rejects",
    "gif": "trainer-rejects",
    "held-out-in-train": "split-leak",
}


def examine(dataset: Dataset, context: ReadContext, decoded_rows: Array) -> None:
    """Apply every rule, and add its findings to the context's ledger.

    Only the images in `decoded_rows` are read in full.
    """
    ledger = context.ledger
    _report_missing_classes(dataset, ledger)
    _report_similar_classes(dataset, ledger)
    _report_small_images(dataset.images, ledger)
    report_doubles(dataset, ledger)
    has_file = dataset.images.path[decoded_rows] != ""
    sample = dataset.take(decoded_rows[has_file])
    thumbnails = inspect_all(sample.images.path.tolist(), context, thumbnail)
    if len(dataset.splits) > 1:
        _report_leaks(dataset, sample, thumbnails, context)
    ledger.findings[:] = [
        finding._replace(code=_GRAVER_CODE.get(finding.code, finding.code))
        for finding in ledger.findings
    ]


def _report_missing_classes(dataset: Dataset, ledger: Ledger) -> None:
    """Report each class that has objects, but none in some split."""
    counts = dataset.class_counts()
    in_any_split = counts.any(axis=0)
    for split in dataset.splits:
        missing = counts[SPLITS.index(split)] == 0
        for label in where(missing & in_any_split):
            ledger.report("class-missing", "", f"{dataset.classes[label]!r} is not in {split}")


def _report_similar_classes(dataset: Dataset, ledger: Ledger) -> None:
    """Report class names that are probably two spellings of one."""
    normalized = (re.sub(r"[\s_-]", "", name).casefold() for name in dataset.classes)
    for labels in groups.sharing(enumerate(normalized)):
        names = abridged(repr(dataset.classes[label]) for label in labels)
        ledger.report("similar-classes", "", f"{names} differ only in case or spacing")


def _report_small_images(images: Images, ledger: Ledger) -> None:
    for row in where((images.size < _MIN_IMAGE_SIDE).any(axis=1)):
        file = images.path[row] or images.origin[row]
        ledger.report("trainer-rejects", file, f"has a side under {_MIN_IMAGE_SIDE} px")


def _report_leaks(
    dataset: Dataset, sample: Dataset, thumbnails: list[bytes | None], context: ReadContext
) -> None:
    """Report each image that is related to one in an earlier split, once.

    The strongest evidence is tried first. `thumbnails` has an item for each image of `sample`.
    """
    reported = set()

    def report(images: Images, related: Iterable[Sequence[int]], code: str, relation: str) -> None:
        for rows in related:
            first, *others = sorted(rows)
            for row in others:
                key = images.path[row] or images.stated_name[row]
                if images.split[row] != images.split[first] and key not in reported:
                    reported.add(key)
                    report_pair(images, row, first, code, relation, context)

    held_out = sample.images.split != TRAIN  # preparing has compared these with train
    identical = groups.identical(sample.images, held_out, context.workers)
    report(sample.images, groups.sharing(identical), "split-leak", "is identical to")
    versions = groups.roboflow_versions(dataset.images)
    versions += links_to_originals(dataset.images, context.workers)
    report(dataset.images, groups.sharing(versions), "near-duplicate", "has the same original as")
    frames = groups.sharing(groups.clips(dataset.images))
    report(dataset.images, frames, "near-duplicate", "is from the same video as")
    report(sample.images, similar_pairs(thumbnails), "near-duplicate", "looks like")
