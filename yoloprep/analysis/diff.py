"""The differences between two datasets, in any formats."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from yoloprep.analysis.object_changes import (
    FLAGS,
    ObjectChanges,
    are_both_coco,
    not_compared,
    object_changes,
)
from yoloprep.core.arrays import Array
from yoloprep.core.findings import Finding
from yoloprep.core.results import Result
from yoloprep.model.dataset import SPLITS, Dataset
from yoloprep.prepare.same_images import UNMATCHED, image_matches
from yoloprep.workers import Workers

Entry = dict[str, Any]
Changes = dict[str, list[Entry]]  # by kind, such as "added"


@dataclass(frozen=True)
class Diff(Result):
    """The fields of `diff --json`, which docs/diff.md describes."""

    old: dict[str, int]  # how many images, objects and classes it has
    new: dict[str, int]
    images: Changes
    objects: Changes
    classes: Changes
    not_compared: list[str]  # what only one dataset has, such as "outlines"
    output: str | None
    findings: list[Finding]

    @property
    def same(self) -> bool:
        return not any([*self.images.values(), *self.objects.values(), *self.classes.values()])

    def as_json(self) -> dict[str, Any]:
        return {"same": self.same, **super().as_json()}


@dataclass(frozen=True)
class Comparison:
    """Two datasets, and the rows in which they differ."""

    old: Dataset
    new: Dataset
    old_row: Array  # for each new image, or UNMATCHED
    removed_images: Array  # old rows
    new_images: dict[str, Array]  # the new rows that are added, changed, renamed and moved
    objects: ObjectChanges


def list_changes(comparison: Comparison, output: str | None, findings: list[Finding]) -> Diff:
    """Turn the rows of a comparison into entries that name files and classes."""
    return Diff(
        old=_counts(comparison.old),
        new=_counts(comparison.new),
        images=_list_images(comparison),
        objects=_list_objects(comparison),
        classes=_list_classes(comparison.old, comparison.new),
        not_compared=sorted(not_compared(comparison.old, comparison.new)),
        output=output,
        findings=findings,
    )


def compare(old: Dataset, new: Dataset, workers: Workers) -> Comparison:
    """Match the images and objects of two datasets, and find those that differ."""
    matches = image_matches(old, new, workers)
    old_row = matches.old_row
    matched = old_row != UNMATCHED
    before = old.images.take(old_row)  # meaningless where not matched
    after = new.images
    have_files = (before.path != "") & (after.path != "")
    resized = (before.size != after.size).any(axis=1)
    masks = {
        "added": ~matched,
        "changed": matched & (resized | (have_files & ~matches.same_bytes)),
        "renamed": matched & ~matches.same_name & (before.name != after.name),
        "moved": matched & (before.split != after.split),
    }
    return Comparison(
        old=old,
        new=new,
        old_row=old_row,
        removed_images=np.delete(np.arange(len(old.images)), old_row[matched]),
        new_images={kind: np.flatnonzero(mask) for kind, mask in masks.items()},
        objects=object_changes(old, new, old_row),
    )


def _counts(dataset: Dataset) -> dict[str, int]:
    return {name: len(getattr(dataset, name)) for name in ("images", "objects", "classes")}


def _list_images(comparison: Comparison) -> Changes:
    def paired(kind: str) -> list[Entry]:
        rows = comparison.new_images[kind]
        before = image_entries(comparison.old, comparison.old_row[rows])
        return _joined(before, image_entries(comparison.new, rows))

    return {
        "added": image_entries(comparison.new, comparison.new_images["added"]),
        "removed": image_entries(comparison.old, comparison.removed_images),
        **{kind: paired(kind) for kind in ("changed", "renamed", "moved")},
    }


def _list_objects(comparison: Comparison) -> Changes:
    def paired(rows: Array) -> list[Entry]:
        before = object_entries(comparison.old, rows[:, 0])
        return _joined(before, object_entries(comparison.new, rows[:, 1]))

    changes = comparison.objects
    return {
        "added": object_entries(comparison.new, changes.added),
        "removed": object_entries(comparison.old, changes.removed),
        "moved": paired(changes.moved),
        "relabelled": paired(changes.relabelled),
        "flagged": _joined(
            _entries_with_flags(comparison.old, changes.flagged[:, 0]),
            _entries_with_flags(comparison.new, changes.flagged[:, 1]),
        ),
    }


def _entries_with_flags(dataset: Dataset, rows: Array) -> list[Entry]:
    return [
        entry | {"flags": [flag for flag in FLAGS if getattr(dataset.objects, flag)[row]]}
        for row, entry in zip(rows.tolist(), object_entries(dataset, rows), strict=True)
    ]


def _list_classes(old: Dataset, new: Dataset) -> Changes:
    """An id is a position in the class list, or between two COCO datasets, the category id."""

    def entries(dataset: Dataset) -> dict[str, Entry]:
        stated = dataset.category_ids if are_both_coco(old, new) else {}
        return {
            name: {"class": name, "id": stated.get(name, position)}
            for position, name in enumerate(dataset.classes)
        }

    before = entries(old)
    after = entries(new)
    return {
        "added": [entry for name, entry in after.items() if name not in before],
        "removed": [entry for name, entry in before.items() if name not in after],
        "renumbered": [
            entry | {"old": before[name]}
            for name, entry in after.items()
            if before.get(name, entry) != entry
        ],
    }


def _joined(before: list[Entry], after: list[Entry]) -> list[Entry]:
    return [new | {"old": old} for old, new in zip(before, after, strict=True)]


def image_entries(dataset: Dataset, rows: Array) -> list[Entry]:
    splits = dataset.images.split[rows].tolist()
    sizes = dataset.images.size[rows].tolist()
    return [
        {"image": dataset.images.key[row], "split": SPLITS[split], "size": size}
        for row, split, size in zip(rows.tolist(), splits, sizes, strict=True)
    ]


def object_entries(dataset: Dataset, rows: Array) -> list[Entry]:
    images = dataset.objects.image[rows].tolist()
    file_of = {image: dataset.images.key[image] for image in set(images)}
    labels = dataset.objects.label[rows].tolist()
    corners = dataset.objects.box[rows].round(2).tolist()
    return [
        {"image": file_of[image], "class": dataset.classes[label], "box": box}
        for image, label, box in zip(images, labels, corners, strict=True)
    ]
