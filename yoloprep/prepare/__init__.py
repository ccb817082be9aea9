"""From what the user named to one clean, split and named Dataset."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from yoloprep import formats
from yoloprep.dataset import Dataset
from yoloprep.findings import DatasetError, counted, enforce
from yoloprep.formats import unread
from yoloprep.formats.collector import Draft
from yoloprep.formats.source import Reading, Source, by_folder, name_of, sources
from yoloprep.formats.writer import Writer
from yoloprep.prepare import backgrounds, classes, names, repairs, selection, shapes, sizes
from yoloprep.prepare.earlier import inherit
from yoloprep.prepare.leaks import without_leaks
from yoloprep.prepare.originals import with_original_names, with_provenance
from yoloprep.prepare.repeats import once_each
from yoloprep.prepare.split import assign_splits, listed_only
from yoloprep.tuning import no_cycle_search

Paths = Iterable[str | list[str]]


@no_cycle_search()
def load(paths: Paths, reading: Reading, writer: type[Writer] | None = None) -> Dataset:
    """Whatever can be used, fit for the writer if there is one. Faults go in the ledger."""
    options, ledger = reading.options, reading.ledger
    named = sources(paths, reading)
    inheritance = inherit(reading)
    drafts = [_read(source, number) for number, source in enumerate(named)]
    labels_only = not any(any(draft.dataset.images.path) for draft in drafts)
    drafts = [
        replace(draft, dataset=once_each(sizes.settle(draft, source, labels_only), ledger))
        for draft, source in zip(drafts, named, strict=True)
    ]
    task = shapes.task_of(drafts, reading, writer)
    dataset = classes.merge(drafts, named, task, inheritance.classes, reading)
    if options.like and options.category_ids is None:
        dataset = replace(dataset, category_ids=inheritance.category_ids_for(dataset.classes))
    dataset = replace(dataset, roots=tuple(source.home for source in named))
    del drafts  # large, and about to be copied
    if not options.split and not inheritance.earlier:
        dataset = listed_only(dataset, ledger)
    dataset = classes.filtered(dataset, options, writer is None or writer.FLAGS_CROWDS, ledger)
    dataset = repairs.repaired(shapes.for_task(dataset, reading), ledger)
    dataset = classes.without_small(dataset, options, ledger)
    dataset = shapes.completed(dataset, reading, writer is not None and writer.FLAGS_CROWDS)
    dataset = backgrounds.without_incomplete(dataset, ledger)
    dataset = selection.by_class(dataset, options, ledger)
    selection.require_chosen(dataset, options, ledger)
    dataset = assign_splits(dataset, inheritance.earlier, reading)
    dataset = without_leaks(dataset, reading)
    dataset = selection.sampled(dataset, options, ledger)
    return with_original_names(names.named(dataset, writer, ledger), reading.workers)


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
    dataset = replace(dataset, roots=(source.home,))
    dataset = selection.by_name(dataset, source.options, source.ledger)
    dataset = with_provenance(dataset, source.home)
    origin = np.full(len(dataset.images), number, np.int32)
    return replace(draft, dataset=dataset.with_images(source=origin))


def _report_unused(source: Source, used: set[str]) -> None:
    for folder, paths in by_folder(path for path in source.images if path not in used).items():
        message = (
            f"no label refers to {counted(len(paths), 'image')} here, such as {name_of(paths[0])}"
        )
        source.ledger.report("unused-images", folder, message)
