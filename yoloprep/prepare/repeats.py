"""One image file that a source describes more than once."""

from collections import Counter, defaultdict
from dataclasses import replace

import numpy as np

from yoloprep.core.findings import Ledger
from yoloprep.files.paths import folder_of
from yoloprep.model.dataset import SPLITS, TRAIN, VAL, Dataset


def once_each(dataset: Dataset, ledger: Ledger) -> Dataset:
    """Entries of one label file pool their objects. Between files the held-out split wins."""
    images = dataset.images
    keys = images.path.tolist()
    if not any(keys):
        keys = list(
            zip(
                map(folder_of, images.origin),
                images.split.tolist(),
                images.stated_name,
                strict=True,
            )
        )
    if len(set(keys)) == len(keys):
        return dataset
    rows_of = defaultdict(list)
    for row, key in enumerate(keys):
        rows_of[key].append(row)
    splits = images.split.copy()
    train, val = ({keys[row] for row in np.flatnonzero(splits == n)} for n in (TRAIN, VAL))
    if train == val:
        splits[splits == VAL] = TRAIN
    home, usable = np.arange(len(images)), np.ones(len(images), bool)
    for rows in rows_of.values():
        kept = max(rows, key=splits.__getitem__)
        for row in rows:
            if row == kept:
                continue
            code, message = "repeated-image", f"{images.stated_name[row]} is listed again"
            if images.origin[row] == images.origin[kept]:
                home[row] = kept
            elif splits[row] != splits[kept]:
                both = f"{SPLITS[splits[row]]} and {SPLITS[splits[kept]]}"
                code, message = "split-overlap", f"{images.stated_name[row]} is in both {both}"
            elif _labels(dataset, row) != _labels(dataset, kept):
                usable[kept] = False
                code = "ambiguous-labels"
                message = f"{images.stated_name[row]} has other labels in {images.origin[kept]}"
            ledger.report(code, images.origin[row], message, 0, images.path[row])
            keys[row] = None
    pooled = replace(dataset.objects, image=home[dataset.objects.image])
    dataset = replace(dataset, objects=pooled.take(np.argsort(pooled.image, kind="stable")))
    dataset = dataset.with_images(split=splits, usable=usable)
    dataset = dataset.without_images(np.array([k is None for k in keys]), "repeated-image", ledger)
    return dataset.without_images(~dataset.images.usable, "bad-file", ledger)


def _labels(dataset: Dataset, row: int) -> Counter[tuple[float, ...]]:
    own = slice(dataset.starts[row], dataset.starts[row + 1])
    table = np.column_stack([dataset.objects.label[own], dataset.objects.box[own].round(2)])
    return Counter(map(tuple, table.tolist()))
