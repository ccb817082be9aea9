"""Held-out images that another split gives away."""

import numpy as np

from yoloprep.dataset import SPLITS, Dataset
from yoloprep.findings import Ledger, short_path
from yoloprep.prepare import groups
from yoloprep.workers import Workers


class Leaks:
    """Reports each image once, so give the strongest evidence first."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._known: set[str] = set()

    def identical(self, dataset: Dataset, workers: Workers, code: str) -> None:
        lengths, splits = dataset.images.stamp[:, 0], dataset.images.split
        suspect = np.zeros(len(lengths), bool)
        for split in range(len(SPLITS)):
            suspect |= (splits == split) & np.isin(lengths, lengths[splits != split])
        part = dataset.take(np.flatnonzero(suspect))
        self.linked(part, groups.identical(part, workers), code, "is identical to")

    def linked(self, dataset: Dataset, links: groups.Links, code: str, relation: str) -> None:
        for rows in groups.sharing(links):
            for row in rows:
                self.pair(dataset, row, min(rows), code, relation)

    def pair(self, dataset: Dataset, row: int, other: int, code: str, relation: str) -> None:
        images = dataset.images
        path, twin = (images.path[n] or images.name[n] for n in (row, other))
        if images.split[row] != images.split[other] and path not in self._known:
            self._known.add(path)
            here, there = SPLITS[images.split[row]], SPLITS[images.split[other]]
            message = f"(in {here}) {relation} {short_path(twin)} (in {there})"
            self._ledger.report(code, path, message, 0, twin)
