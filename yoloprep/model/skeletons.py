"""One order of keypoints for each class, where several files or sources describe it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from yoloprep.core.arrays import where
from yoloprep.core.errors import abridged
from yoloprep.core.findings import Ledger
from yoloprep.model.dataset import Dataset, Skeleton


def aligned(
    parts: Sequence[Dataset], ledger: Ledger, renames: Mapping[str, str] = {}
) -> list[Dataset]:
    """Keypoints are joined by name, as classes are. The first to use a class sets its order."""
    agreed: dict[str, Skeleton] = {}
    moved = [_onto(agreed, part, ledger, renames) for part in parts]
    return [
        replace(p, skeletons={k: agreed.get(renames.get(k, k), v) for k, v in p.skeletons.items()})
        for p in moved
    ]


def _onto(
    agreed: dict[str, Skeleton], part: Dataset, ledger: Ledger, renames: Mapping[str, str]
) -> Dataset:
    objects = part.objects
    posed = objects.keypoints[..., 2].any(axis=1)
    for label in where(np.bincount(objects.label[posed])):
        name, own = part.classes[label], objects.label == label
        if not (skeleton := part.skeletons.get(name)):
            continue
        first = agreed.setdefault(renames.get(name, name), skeleton)
        if (order := _order(first, skeleton)) is None:
            theirs = f"{len(first.names)}: {abridged(first.names)}"
            fault = f"has other keypoints, or another flip order, than elsewhere ({theirs})"
            part.report_objects(own & posed, "other-keypoints", fault, ledger)
            part = part.mark_unusable(own & posed)
        elif order != sorted(order):
            keypoints = part.objects.keypoints.copy()
            keypoints[own, : len(order)] = keypoints[own][:, order]
            part = part.with_objects(keypoints=keypoints)
        elif not first.flip_order() and skeleton.flip_order():
            agreed[renames.get(name, name)] = skeleton
    return part


def _order(wanted: Skeleton, given: Skeleton) -> list[int] | None:
    """Where each wanted keypoint is among the given; None if they do not correspond."""
    count = len(wanted.names)
    ours, theirs = ([re.sub(r"[\W_]", "", n).casefold() for n in s.names] for s in (wanted, given))
    if len(theirs) != count:
        return None
    if ours == theirs or Skeleton.numbered(count).names in (wanted.names, given.names):
        flips = {wanted.flip_order(), given.flip_order()} - {()}
        return list(range(count)) if len(flips) < 2 else None
    alike = sorted(ours) == sorted(theirs) and len(set(ours)) == count
    return list(map(theirs.index, ours)) if alike else None
