"""Keep the pixels of held-out images out of the training split."""

from collections.abc import Hashable, Sequence

import numpy as np

from yoloprep.core.arrays import Array, where
from yoloprep.core.findings import short_path
from yoloprep.model.dataset import Dataset
from yoloprep.model.tables import SPLITS, TRAIN, Images
from yoloprep.prepare.originals import Link, are_copies, links_to_originals
from yoloprep.prepare.splits import groups
from yoloprep.sources.source import ReadContext


def without_leaks(dataset: Dataset, context: ReadContext) -> Dataset:
    """Leave out each training image that is identical to a held-out image, or shows one."""
    images = dataset.images
    in_train = images.split == TRAIN
    if in_train.all() or not in_train.any():
        return dataset
    lengths = images.file_stat[:, 0]
    suspects = np.isin(lengths, np.intersect1d(lengths[in_train], lengths[~in_train]))
    same_bytes = groups.identical(images, suspects, context.workers)
    related = links_to_originals(images, context.workers)
    if dataset.split_rule:  # which keeps a clip's frames together, but all copies in train
        related += groups.clips(images)
    # Within one source, tiles of one image are in different splits only if the user put them there.
    exempt = ~are_copies(images) & (len(dataset.roots) == 1)

    identical = _held_out_twins(images, same_bytes)
    # A copy of an image that is left out here shows the held-out twin as well.
    related += [(identical[row], key) for row, key in related if row in identical]
    showing = {
        row: twin
        for row, twin in _held_out_twins(images, related).items()
        if row not in identical and not exempt[row]
    }
    _report(images, identical, "held-out-in-train", "is identical to", context)
    code = "copy-left-out" if dataset.split_rule else "held-out-in-train"
    _report(images, showing, code, "shares pixels with", context)

    reasons: Array = np.zeros(len(images), object)
    reasons[list(identical)] = "same-as-held-out"
    reasons[list(showing)] = "shows-held-out"
    for reason in ("same-as-held-out", "shows-held-out"):
        dataset = dataset.without_images(reasons == reason, reason, context.ledger)
        reasons = reasons[reasons != reason]
    return dataset


def _held_out_twins(images: Images, links: Sequence[Link]) -> dict[int, int]:
    """Map each training image that is linked to a held-out image to one such image."""
    held_out = set(where(images.split != TRAIN))
    twin_by_key: dict[Hashable, int] = {key: row for row, key in links if row in held_out}
    return {
        row: twin_by_key[key] for row, key in links if key in twin_by_key and row not in held_out
    }


def _report(
    images: Images, twins: dict[int, int], code: str, relation: str, context: ReadContext
) -> None:
    for row, twin in sorted(twins.items()):
        report_pair(images, row, twin, code, relation, context)


def report_pair(
    images: Images, row: int, other: int, code: str, relation: str, context: ReadContext
) -> None:
    """Report that an image is related to one in another split."""
    path = images.path[row] or images.stated_name[row]
    twin = images.path[other] or images.stated_name[other]
    here = SPLITS[images.split[row]]
    there = SPLITS[images.split[other]]
    message = f"(in {here}) {relation} {short_path(twin)} (in {there})"
    context.ledger.report(code, path, message, 0, twin)
