"""Reading, plus the rules that only looking at a whole dataset can apply."""

import re
from collections.abc import Iterable, Sequence

from yoloprep.core.arrays import Array, where
from yoloprep.core.errors import abridged
from yoloprep.core.findings import Finding, Ledger
from yoloprep.model.dataset import SPLITS, TRAIN, Dataset, Images
from yoloprep.prepare.decodable import inspect_all
from yoloprep.prepare.originals import links_to_originals
from yoloprep.prepare.splits import groups
from yoloprep.prepare.splits.leaks import report_pair
from yoloprep.prepare.splits.near_duplicates import similar_pairs, thumbnail
from yoloprep.sources.source import ReadContext

_SHORTEST_SIDE = 10  # that Ultralytics takes
# Other commands mend these in their output, but a trainer meets them in the source as it is.
_UNMENDED = {
    "loose-yolo": "trainer-rejects",
    "gif": "trainer-rejects",
    "held-out-in-train": "split-leak",
}


def examine(dataset: Dataset, context: ReadContext, opened: Array) -> list[Finding]:
    """All findings so far and those of the rules. Only the `opened` images are read in full."""
    ledger, images = context.ledger, dataset.images
    _class_rules(dataset, ledger)
    for row in where(images.size.min(axis=1, initial=_SHORTEST_SIDE) < _SHORTEST_SIDE):
        ledger.report(
            "trainer-rejects",
            images.path[row] or images.origin[row],
            f"has a side under {_SHORTEST_SIDE} px",
        )
    sample = dataset.take(opened[images.path[opened] != ""])
    thumbnails = inspect_all(sample.images.path.tolist(), context, thumbnail)
    if len(dataset.splits) > 1:
        _leak_rules(dataset, sample, thumbnails, context)
    return [
        finding._replace(code=_UNMENDED.get(finding.code, finding.code))
        for finding in ledger.findings
    ]


def _class_rules(dataset: Dataset, ledger: Ledger) -> None:
    counts = dataset.class_counts()
    for split in dataset.splits:
        for label in where((counts[SPLITS.index(split)] == 0) & counts.any(axis=0)):
            ledger.report("class-missing", "", f"{dataset.classes[label]!r} is not in {split}")
    plain = (re.sub(r"[\s_-]", "", name).casefold() for name in dataset.classes)
    for labels in groups.sharing(enumerate(plain)):
        names = abridged(repr(dataset.classes[label]) for label in labels)
        ledger.report("similar-classes", "", f"{names} differ only in case or spacing")


def _leak_rules(
    dataset: Dataset, sample: Dataset, thumbnails: list[bytes | None], context: ReadContext
) -> None:
    """Report each image that is related to one in an earlier split, by the strongest evidence."""
    reported = set()

    def report(images: Images, related: Iterable[Sequence[int]], code: str, relation: str) -> None:
        for first, *others in map(sorted, related):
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
    report(sample.images, similar_pairs(thumbnails), "near-duplicate", "looks like")
