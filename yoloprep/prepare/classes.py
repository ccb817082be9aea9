"""Join the classes of all sources into one table."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from yoloprep.core.arrays import Array
from yoloprep.core.errors import abridged
from yoloprep.model import keypoint_order
from yoloprep.model.dataset import Dataset
from yoloprep.prepare import class_options, filters
from yoloprep.prepare.inheritance import Inheritance
from yoloprep.settings.options import ClassOptions
from yoloprep.sources import class_lists
from yoloprep.sources.collector import RawDataset
from yoloprep.sources.source import ReadContext, Source


def merge(
    raw_datasets: Sequence[RawDataset],
    sources: Sequence[Source],
    task: str | None,
    inheritance: Inheritance,
    context: ReadContext,
) -> Dataset:
    """Return the sources as one dataset, with classes renamed, filtered and joined by name."""
    options = context.options
    ledger = context.ledger
    known = {name for raw in raw_datasets for name in (*raw.table, *raw.dataset.classes)}
    renames = class_options.pairs(options.rename, "--rename", known)
    class_options.require_known(renames, known, "--rename")
    parts = [raw.dataset for raw in raw_datasets]
    if task in (None, "pose"):
        parts = keypoint_order.aligned(parts, ledger, renames)
    parts = [_renamed(part, renames) for part in parts]
    own_tables = [[renames.get(name, name) for name in raw.table] for raw in raw_datasets]

    found = _in_source_order(parts, own_tables)
    pinned = class_lists.from_option(options.classes, options.encoding)
    unwanted = _unwanted(options, {*found, *pinned})
    inherited = _renamed_table(inheritance.classes_for(found), renames)
    table = pinned or [name for name in dict.fromkeys([*inherited, *found]) if name not in unwanted]
    roots = [context.scratch.named(source.home) for source in sources]
    inheritance.report_forgotten_options(table, roots, options, ledger)

    checked = []
    for part, own_table, source in zip(parts, own_tables, sources, strict=True):
        allowed = pinned or [*(own_table or found), *renames.values()]
        unknown = _has_class(part, set(part.classes) - {*allowed, *unwanted})
        fault = "is not in --classes" if pinned else "is not in the class list"
        part.report_objects(unknown, "unknown-class", fault, ledger)
        checked.append(part.mark_unusable(unknown).without_unusable(ledger))
        present = {*own_table, *part.classes}
        absent = [name for name in table if name not in present]
        if absent and len(parts) > 1:
            ledger.report("class-not-in-source", source.name, f"lacks {abridged(absent)}")

    dataset = Dataset.concat(checked)
    dataset = filters.drop(dataset, _has_class(dataset, unwanted), "class-filter", options, ledger)
    return replace(dataset.relabelled(table), task=task, unfiltered_classes=tuple(pinned or found))


def _in_source_order(parts: Sequence[Dataset], tables: Sequence[list[str]]) -> list[str]:
    """Return the classes that the sources list, in their order, and then the others sorted."""
    declared = dict.fromkeys(name for table in tables for name in table)
    in_use = {name for part in parts for name in part.classes}
    return [*declared, *sorted(in_use - declared.keys())]


def _unwanted(options: ClassOptions, known: set[str]) -> set[str]:
    """Return the classes that --keep and --drop rule out."""
    keep = class_options.listed(options.keep, "--keep", known)
    drop = class_options.listed(options.drop, "--drop", known)
    return {name for name in known if name in drop or (keep and name not in keep)}


def _renamed_table(table: Sequence[str], renames: dict[str, str]) -> list[str]:
    """Rename the classes of an earlier dataset, unless it has the new name already."""
    return [name if renames.get(name) in table else renames.get(name, name) for name in table]


def _has_class(dataset: Dataset, names: Collection[str]) -> Array:
    """Return a mask of the objects whose class is one of these."""
    wanted: Array = np.array([name in names for name in dataset.classes], bool)
    return wanted[dataset.objects.label]


def _renamed(dataset: Dataset, renames: dict[str, str]) -> Dataset:
    """Return the dataset with its classes renamed. Classes that get one name are joined."""
    if not renames:
        return dataset
    classes = tuple(renames.get(name, name) for name in dataset.classes)
    return replace(
        dataset,
        classes=classes,
        skeletons={renames.get(k, k): value for k, value in dataset.skeletons.items()},
        category_ids={renames.get(k, k): value for k, value in dataset.category_ids.items()},
    ).relabelled(tuple(dict.fromkeys(classes)))
