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
from yoloprep.model.dataset import Dataset
from yoloprep.model.tables import SPLITS
from yoloprep.prepare.same_images import UNMATCHED, image_matches
from yoloprep.workers import Workers

Entry = dict[str, Any]  # one change, as `--json` prints it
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
        """Whether no difference was found."""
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
    return {
        "images": len(dataset.images),
        "objects": len(dataset.objects),
        "classes": len(dataset.classes),
    }


def _list_images(comparison: Comparison) -> Changes:
    def paired(kind: str) -> list[Entry]:
        rows = comparison.new_images[kind]
        before = _image_entries(comparison.old, comparison.old_row[rows])
        return _with_old_state(before, _image_entries(comparison.new, rows))

    return {
        "added": _image_entries(comparison.new, comparison.new_images["added"]),
        "removed": _image_entries(comparison.old, comparison.removed_images),
        "changed": paired("changed"),
        "renamed": paired("renamed"),
        "moved": paired("moved"),
    }


def _list_objects(comparison: Comparison) -> Changes:
    def paired(rows: Array) -> list[Entry]:
        before = _object_entries(comparison.old, rows[:, 0])
        return _with_old_state(before, _object_entries(comparison.new, rows[:, 1]))

    changes = comparison.objects
    return {
        "added": _object_entries(comparison.new, changes.added),
        "removed": _object_entries(comparison.old, changes.removed),
        "moved": paired(changes.moved),
        "relabelled": paired(changes.relabelled),
        "flagged": _with_old_state(
            _entries_with_flags(comparison.old, changes.flagged[:, 0]),
            _entries_with_flags(comparison.new, changes.flagged[:, 1]),
        ),
    }


def _entries_with_flags(dataset: Dataset, rows: Array) -> list[Entry]:
    return [
        entry | {"flags": [flag for flag in FLAGS if getattr(dataset.objects, flag)[row]]}
        for row, entry in zip(rows.tolist(), _object_entries(dataset, rows), strict=True)
    ]


def _list_classes(old: Dataset, new: Dataset) -> Changes:
    """Compare class ids: positions in the list, or category ids between two COCO datasets."""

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
            if name in before and before[name] != entry
        ],
    }


def _with_old_state(before: list[Entry], after: list[Entry]) -> list[Entry]:
    """Put each entry of `before` into its partner in `after`, under the key "old"."""
    return [new | {"old": old} for old, new in zip(before, after, strict=True)]


def _image_entries(dataset: Dataset, rows: Array) -> list[Entry]:
    splits = dataset.images.split[rows].tolist()
    sizes = dataset.images.size[rows].tolist()
    return [
        {"image": dataset.images.key[row], "split": SPLITS[split], "size": size}
        for row, split, size in zip(rows.tolist(), splits, sizes, strict=True)
    ]


def _object_entries(dataset: Dataset, rows: Array) -> list[Entry]:
    keys = dataset.images.key[dataset.objects.image[rows]].tolist()
    labels = dataset.objects.label[rows].tolist()
    corners = dataset.objects.box[rows].round(2).tolist()
    return [
        {"image": key, "class": dataset.classes[label], "box": box}
        for key, label, box in zip(keys, labels, corners, strict=True)
    ]
