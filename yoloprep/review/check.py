"""Reading, plus the rules that only looking at a whole dataset can apply."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from yoloprep import api, prepare
from yoloprep.arrays import Array, where
from yoloprep.dataset import SPLITS, Dataset
from yoloprep.errors import abridged
from yoloprep.findings import Finding, Ledger, failing
from yoloprep.formats.source import Reading
from yoloprep.options import Options
from yoloprep.prepare import groups
from yoloprep.prepare.decodable import inspect_all
from yoloprep.prepare.leaks import Leaks
from yoloprep.review import likeness

_SHORTEST_SIDE = 10  # that Ultralytics takes


@dataclass(frozen=True)
class Checked:
    ok: bool
    images: int  # usable ones
    objects: int
    findings: list[Finding]

    def as_json(self) -> dict[str, Any]:
        return vars(self) | {"findings": [finding.as_json() for finding in self.findings]}


def check(sources: api.Sources, options: Options = api.DEFAULTS) -> Checked:
    """Every finding, in one pass. Nothing is raised for faults in the data."""
    with api.reading_for(options) as reading:
        dataset = prepare.load(api.as_paths(sources), reading)
        findings = examine(dataset, reading, np.arange(len(dataset.images)))
    ok = not failing(findings, strict=options.strict, skip_bad=options.skip_bad)
    return Checked(
        ok and len(dataset.images) > 0, len(dataset.images), len(dataset.objects), findings
    )


def examine(dataset: Dataset, reading: Reading, opened: Array) -> list[Finding]:
    """All findings so far and those of the rules. Only the `opened` images are read in full."""
    ledger, images = reading.ledger, dataset.images
    _class_rules(dataset, ledger)
    for row in where(images.size.min(axis=1, initial=_SHORTEST_SIDE) < _SHORTEST_SIDE):
        ledger.report(
            "trainer-rejects",
            images.path[row] or images.origin[row],
            f"has a side under {_SHORTEST_SIDE} px",
        )
    sample = dataset.take(opened[images.path[opened] != ""])
    thumbnails = inspect_all(sample.images.path.tolist(), reading, likeness.thumbnail)
    if len(dataset.splits) > 1:
        leaks = Leaks(ledger)
        leaks.identical(sample, reading.workers, "split-leak")
        leaks.linked(dataset, groups.copies(dataset), "near-duplicate", "has the same original as")
        for row, other in _near_duplicates(sample, thumbnails):
            leaks.pair(sample, row, other, "near-duplicate", "looks like")
    return [
        finding._replace(code="trainer-rejects")
        if finding.code in ("loose-yolo", "gif")
        else finding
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


def _near_duplicates(dataset: Dataset, thumbnails: list[Any]) -> Iterator[tuple[int, int]]:
    decoded = np.array([thumbnail is not None for thumbnail in thumbnails], bool)
    for split in range(1, len(SPLITS)):
        queries = where(decoded & (dataset.images.split == split))
        earlier = where(decoded & (dataset.images.split < split))
        sides = ([thumbnails[row] for row in rows] for rows in (queries, earlier))
        for query, match in likeness.near_duplicates(*sides).items():
            yield queries[query], earlier[match]
