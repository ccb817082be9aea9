"""Give each class one order of keypoints, where several files or sources describe it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from yoloprep.core.arrays import where
from yoloprep.core.errors import abridged
from yoloprep.core.findings import Ledger
from yoloprep.model.dataset import Dataset
from yoloprep.model.skeletons import Skeleton


def aligned(
    parts: Sequence[Dataset], ledger: Ledger, renames: Mapping[str, str] = {}
) -> list[Dataset]:
    """Reorder keypoints by name. The first part that uses a class sets its order."""
    agreed: dict[str, Skeleton] = {}
    reordered = [_reordered(part, agreed, ledger, renames) for part in parts]
    result = []
    for part in reordered:
        skeletons = {
            name: agreed.get(renames.get(name, name), own) for name, own in part.skeletons.items()
        }
        result.append(replace(part, skeletons=skeletons))
    return result


def _reordered(
    part: Dataset, agreed: dict[str, Skeleton], ledger: Ledger, renames: Mapping[str, str]
) -> Dataset:
    """Put the part's keypoints in the `agreed` order, and add the skeletons that it lacks."""
    objects = part.objects
    has_keypoints = objects.keypoints[..., 2].any(axis=1)
    for label in where(np.bincount(objects.label[has_keypoints])):
        name = part.classes[label]
        skeleton = part.skeletons.get(name)
        if not skeleton:
            continue
        of_class = objects.label == label
        new_name = renames.get(name, name)
        first = agreed.setdefault(new_name, skeleton)
        order = _order(first, skeleton)
        if order is None:
            theirs = f"{len(first.names)}: {abridged(first.names)}"
            fault = f"has other keypoints, or another flip order, than elsewhere ({theirs})"
            part.report_objects(of_class & has_keypoints, "other-keypoints", fault, ledger)
            part = part.mark_unusable(of_class & has_keypoints)
        elif order != sorted(order):
            keypoints = part.objects.keypoints.copy()
            keypoints[of_class, : len(order)] = keypoints[of_class][:, order]
            part = part.with_objects(keypoints=keypoints)
        elif not first.flip_order() and skeleton.flip_order():
            agreed[new_name] = skeleton
    return part


def _order(wanted: Skeleton, given: Skeleton) -> list[int] | None:
    """Return where each wanted keypoint is among the given; None if they do not correspond."""
    count = len(wanted.names)
    if len(given.names) != count:
        return None
    wanted_names = _plain_names(wanted)
    given_names = _plain_names(given)
    is_unnamed = Skeleton.numbered(count).names in (wanted.names, given.names)
    if wanted_names == given_names or is_unnamed:
        known_flips = {wanted.flip_order(), given.flip_order()} - {()}
        return list(range(count)) if len(known_flips) < 2 else None
    if sorted(wanted_names) == sorted(given_names) and len(set(wanted_names)) == count:
        return [given_names.index(name) for name in wanted_names]
    return None


def _plain_names(skeleton: Skeleton) -> list[str]:
    return [re.sub(r"[\W_]", "", name).casefold() for name in skeleton.names]
