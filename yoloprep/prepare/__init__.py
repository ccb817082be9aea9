"""From what the user named to one clean, split and named Dataset."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from yoloprep import formats
from yoloprep.dataset import UNLISTED, Dataset
from yoloprep.findings import DatasetError, Ledger, counted, enforce
from yoloprep.formats import unread
from yoloprep.formats.collector import Draft
from yoloprep.formats.source import Reading, Source, by_folder, name_of, sources
from yoloprep.formats.writer import Writer
from yoloprep.prepare import backgrounds, classes, names, repairs, shapes, sizes, split
from yoloprep.prepare.repeats import once_each
from yoloprep.tuning import no_cycle_search

Paths = Iterable[str | list[str]]


@no_cycle_search()
def load(paths: Paths, reading: Reading, writer: type[Writer] | None = None) -> Dataset:
    """Whatever can be used, fit for the writer if there is one. Faults go in the ledger."""
    options, ledger = reading.options, reading.ledger
    named = sources(paths, reading)
    drafts = [_read(source, number) for number, source in enumerate(named)]
    labels_only = not any(any(draft.dataset.images.path) for draft in drafts)
    drafts = [
        replace(draft, dataset=once_each(sizes.settle(draft, source, labels_only), ledger))
        for draft, source in zip(drafts, named, strict=True)
    ]
    dataset = classes.merge(drafts, named, shapes.task_of(drafts, reading, writer), reading)
    dataset = replace(dataset, roots=tuple(source.home for source in named))
    del drafts  # large, and about to be copied
    if not options.split:
        dataset = _listed_only(dataset, ledger)
    dataset = classes.filtered(dataset, options, writer is None or writer.FLAGS_CROWDS, ledger)
    dataset = repairs.repaired(shapes.for_task(dataset, reading), ledger)
    dataset = shapes.completed(dataset, reading, writer is not None and writer.FLAGS_CROWDS)
    dataset = backgrounds.without_incomplete(dataset, ledger)
    if shares := options.split_shares():
        dataset = split.resplit(dataset, shares, reading)
    return names.named(dataset, writer, bool(options.split), ledger)


def load_usable(paths: Paths, reading: Reading, writer: type[Writer] | None = None) -> Dataset:
    """`load`, under the error policy."""
    dataset = load(paths, reading, writer)
    require_usable(dataset, reading)
    return dataset


def require_usable(dataset: Dataset, reading: Reading) -> None:
    options, findings = reading.options, reading.ledger.findings
    enforce(findings, strict=options.strict, skip_bad=options.skip_bad)
    if not len(dataset.images):
        raise DatasetError("the source has no usable image", findings)


def _read(source: Source, number: int) -> Draft:
    format_name = formats.format_of(source)
    reader = formats.READERS[format_name]
    first_finding = len(source.ledger.findings)
    draft = reader.read(source)
    unread.explain_faults(source, format_name, first_finding)
    dataset = draft.dataset
    if source.name == source.home and source.whole and not source.options.images_dir:
        _report_unused(source, set(dataset.images.path.tolist()))
    if source.only_images:
        chosen = np.array([path in source.only_images for path in dataset.images.path], bool)
        dataset = dataset.without_images(~chosen, "not-chosen", source.ledger)
    dataset = unread.checked(source, dataset, format_name)
    dataset = backgrounds.only_stated(source, dataset, reader)
    origin = np.full(len(dataset.images), number, np.int32)
    return replace(draft, dataset=dataset.with_images(source=origin))


def _report_unused(source: Source, used: set[str]) -> None:
    for folder, paths in by_folder(path for path in source.images if path not in used).items():
        message = (
            f"no label refers to {counted(len(paths), 'image')} here, such as {name_of(paths[0])}"
        )
        source.ledger.report("unused-images", folder, message)


def _listed_only(dataset: Dataset, ledger: Ledger) -> Dataset:
    """An image in no list may be held out, or labelled for another task: never train on it."""
    images = dataset.images
    unlisted = images.split == UNLISTED
    for origin, path in zip(images.origin[unlisted], images.path[unlisted], strict=True):
        ledger.report("not-in-split", origin, "is in none of the split lists", 0, path)
    return dataset.without_images(unlisted, "not-in-split", ledger)
