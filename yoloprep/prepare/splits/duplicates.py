"""Images that look the same, for --split to keep together and --dedupe to thin out."""

from collections import defaultdict

import numpy as np

from yoloprep.core.arrays import where
from yoloprep.core.findings import short_path
from yoloprep.model.dataset import Dataset
from yoloprep.prepare.originals import are_copies
from yoloprep.prepare.splits import groups
from yoloprep.sources.source import ReadContext
lazy from yoloprep.prepare.decodable import inspect_all
lazy from yoloprep.prepare.splits.near_duplicates import similar_pairs, thumbnail

Pairs = list[tuple[str, str]]  # of paths, which stay valid when images are left out


def find_duplicates(dataset: Dataset, kind: str, context: ReadContext) -> tuple[Dataset, Pairs]:
    """Return the images that decode, and the similar or identical pairs, as `kind` says.

    Augmented copies are meant to look like their originals, so they are not compared.
    """
    images = dataset.images
    compared = ~are_copies(images) & (images.path != "")
    same_bytes = groups.sharing(groups.identical(images, compared, context.workers))
    pairs = [(images.path[rows[0]], path) for rows in same_bytes for path in images.path[rows[1:]]]
    if kind == "identical" or not compared.any():
        return dataset, pairs

    paths = images.path[compared].tolist()
    thumbnails = inspect_all(paths, context, thumbnail)
    pairs += [(paths[first], paths[second]) for first, second in similar_pairs(thumbnails)]
    broken = np.zeros(len(images), bool)
    broken[compared] = [each is None for each in thumbnails]
    return dataset.without_images(broken, "bad-file", context.ledger), pairs


def rows_of_pairs(dataset: Dataset, pairs: Pairs) -> list[tuple[int, int]]:
    row_of = {path: row for row, path in enumerate(dataset.images.path.tolist())}
    return [(row_of[a], row_of[b]) for a, b in pairs if a in row_of and b in row_of]


def deduplicated(dataset: Dataset, pairs: Pairs, context: ReadContext) -> Dataset:
    """Leave out each image that looks like one that is kept.

    The one kept is held out if any is; then it has the most objects, and then the most pixels.
    """
    images = dataset.images
    twins = defaultdict(list)
    for first, second in rows_of_pairs(dataset, pairs):
        twins[first].append(second)
        twins[second].append(first)

    def preference(row: int) -> tuple[int, int, int, str]:
        return -images.split[row], -dataset.counts[row], -images.size[row].prod(), images.path[row]

    kept_twin = np.full(len(images), -1)
    for row in sorted(twins, key=preference):
        if kept_twin[row] < 0:
            kept_twin[twins[row]] = row
    for row in where(kept_twin >= 0):
        twin = images.path[kept_twin[row]]
        context.ledger.report(
            "duplicate", images.path[row], f"looks like {short_path(twin)}", 0, twin
        )
    return dataset.without_images(kept_twin >= 0, "duplicate", context.ledger)
