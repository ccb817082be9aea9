"""One class table for the whole run, and the filters on objects."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

import numpy as np

from yoloprep.core.arrays import Array
from yoloprep.core.errors import UsageError, abridged, suggestion
from yoloprep.core.findings import DatasetError, Ledger
from yoloprep.files.text import clean_name
from yoloprep.geometry import boxes
from yoloprep.model import skeletons
from yoloprep.model.dataset import Dataset, Objects
from yoloprep.prepare import backgrounds
from yoloprep.prepare.splits.earlier import Inheritance
from yoloprep.settings.options import ClassOptions, Names
from yoloprep.sources import class_lists
from yoloprep.sources.collector import RawDataset
from yoloprep.sources.source import ReadContext, Source

_ROUNDING = 0.01  # pixels that a side may have lost in a label file


def merge(
    raw_datasets: Sequence[RawDataset],
    sources: Sequence[Source],
    task: str | None,
    inheritance: Inheritance,
    context: ReadContext,
) -> Dataset:
    """The sources as one, with classes renamed and joined by name.

    The classes of an earlier dataset keep their places, unless --classes is given.
    """
    options, ledger = context.options, context.ledger
    known = {name for raw in raw_datasets for name in (*raw.table, *raw.dataset.classes)}
    renames = pairs(options.rename, "--rename", known)
    _require_known(renames, known, "--rename")
    parts = [raw.dataset for raw in raw_datasets]
    if task in (None, "pose"):
        parts = skeletons.aligned(parts, ledger, renames)
    parts = [_renamed(part, renames) for part in parts]
    tables = [[renames.get(name, name) for name in raw.table] for raw in raw_datasets]
    declared = dict.fromkeys(name for table in tables for name in table)
    every = [*declared, *sorted({name for p in parts for name in p.classes} - set(declared))]
    pinned = class_lists.from_option(options.classes, options.encoding)
    unwanted = unwanted_classes(options, list(dict.fromkeys([*every, *pinned])))
    inherited = inheritance.classes_for(every)
    kept = [
        name if renames.get(name) in inherited else renames.get(name, name) for name in inherited
    ]
    table = pinned or [name for name in dict.fromkeys([*kept, *every]) if name not in unwanted]
    for number, (part, own) in enumerate(zip(parts, tables, strict=True)):
        allowed = {*(pinned or own or every), *unwanted, *(() if pinned else renames.values())}
        stray = _has_class(part, set(part.classes) - allowed)
        fault = f"is not in {'--classes' if pinned else 'the class list'}"
        part.report_objects(stray, "unknown-class", fault, ledger)
        part = part.mark_unusable(stray)
        parts[number] = part.without_images(~part.images.usable, "bad-file", ledger)
        absent = [name for name in table if name not in {*own, *part.classes}]
        if absent and len(parts) > 1:
            ledger.report("class-not-in-source", sources[number].name, f"lacks {abridged(absent)}")
    dataset = Dataset.concat(parts)
    had_objects = dataset.counts > 0
    dataset = dataset.without_objects(_has_class(dataset, unwanted), "class-filter", ledger)
    dataset = _after_filter(dataset, had_objects, options, "--keep or --drop", ledger)
    return replace(dataset.relabelled(table), task=task)


def unwanted_classes(options: ClassOptions, known: list[str]) -> set[str]:
    keep, drop = listed(options.keep, "--keep", known), listed(options.drop, "--drop", known)
    return {name for name in known if name in drop or (keep and name not in keep)}


def filtered(
    dataset: Dataset, options: ClassOptions, flags_crowds: bool, ledger: Ledger
) -> Dataset:
    if not options.crowd and not flags_crowds:  # our default, not the user's filter
        crowds = dataset.objects.crowd
        if len(crowds) and crowds.all():
            raise DatasetError("every object is a crowd; see --crowd keep", ledger.findings)
        dataset = backgrounds.without_uncarried(dataset, crowds, "crowd", ledger)
    if options.min_score and np.isnan(dataset.objects.score).all():
        ledger.report("no-scores", "", "no object has a confidence")
    filters: list[tuple[str, str, Callable[[Objects], Array]]] = [
        ("crowd", "--crowd keep", lambda objects: objects.crowd & (options.crowd == "drop")),
        ("difficult", "--difficult keep", lambda o: o.difficult & (options.difficult == "drop")),
        ("low-score", "a lower --min-score", lambda objects: objects.score < options.min_score),
    ]
    for reason, way_out, test in filters:
        had_objects = dataset.counts > 0
        dataset = dataset.without_objects(test(dataset.objects), reason, ledger)
        dataset = _after_filter(dataset, had_objects, options, way_out, ledger)
    return dataset


def without_small(dataset: Dataset, options: ClassOptions, ledger: Ledger) -> Dataset:
    """Apply --min-box to boxes that have been clipped to their images."""
    if not options.min_box:
        return dataset
    had_objects = dataset.counts > 0
    small = boxes.sides(dataset.objects.box).min(axis=1) < options.min_box - _ROUNDING
    dataset = dataset.without_objects(small, "min-box", ledger)
    return _after_filter(dataset, had_objects, options, "a lower --min-box", ledger)


def _after_filter(
    dataset: Dataset, had_objects: Array, options: ClassOptions, option: str, ledger: Ledger
) -> Dataset:
    if had_objects.any() and not len(dataset.objects):
        raise DatasetError(f"every object was filtered out; see {option}", ledger.findings)
    emptied = had_objects & (dataset.counts == 0) & (options.emptied == "drop")
    return dataset.without_images(emptied, "emptied", ledger)


def _has_class(dataset: Dataset, names: Collection[str]) -> Array:
    wanted: Array = np.array([name in names for name in dataset.classes], bool)
    return wanted[dataset.objects.label]


def _renamed(dataset: Dataset, renames: dict[str, str]) -> Dataset:
    if not renames:
        return dataset
    classes = tuple(renames.get(name, name) for name in dataset.classes)
    return replace(
        dataset,
        classes=classes,
        skeletons={renames.get(k, k): value for k, value in dataset.skeletons.items()},
        category_ids={renames.get(k, k): value for k, value in dataset.category_ids.items()},
    ).relabelled(tuple(dict.fromkeys(classes)))


def _items(given: Names, known: Collection[str]) -> list[str]:
    """From a repeated option, split at commas unless the comma is part of a class's name."""
    items = []
    for value in [given] if isinstance(given, str) else given:
        items += (
            [value]
            if value.partition("=")[0] in known and value.count("=") < 2
            else value.split(",")
        )
    return list(filter(None, map(clean_name, items)))


def listed(given: Names, option: str, known: Collection[str]) -> list[str]:
    names = _items(given, known)
    _require_known(names, known, option)
    return names


def pairs(given: Names, option: str, known: Collection[str]) -> dict[str, str]:
    found: dict[str, str] = {}
    for item in _items(given, known):
        old, _, new = map(clean_name, item.partition("="))
        if not old or not new or found.setdefault(old, new) != new:
            raise UsageError(f"{option} takes OLD=NEW, once for each OLD, not {item!r}")
    return found


def _require_known(names: Collection[str], known: Collection[str], option: str) -> None:
    for name in names:
        if name not in known:
            raise UsageError(
                f"{option} {name!r} matches no class; {suggestion(name, sorted(known))}"
            )
