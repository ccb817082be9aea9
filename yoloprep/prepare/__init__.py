"""From what the user named to one clean, split and named Dataset."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from yoloprep.core.findings import DatasetError, counted, enforce
from yoloprep.files.paths import by_folder, name_of
from yoloprep.formats.detection import reader_of
from yoloprep.formats.unread import explain
from yoloprep.formats.writer import Writer
from yoloprep.model.dataset import Dataset
from yoloprep.prepare import backgrounds, classes, filters, names, repairs, selection, shapes, sizes
from yoloprep.prepare.originals import with_original_names, with_provenance
from yoloprep.prepare.repeats import once_each
from yoloprep.prepare.splits.assign import assign_splits, listed_only
from yoloprep.prepare.splits.earlier import inherit
from yoloprep.prepare.splits.leaks import without_leaks
from yoloprep.settings.options import Options, SelectionOptions
from yoloprep.sources.collector import RawDataset
from yoloprep.sources.source import ReadContext, Source, sources
from yoloprep.workers.tuning import no_cycle_search

Paths = Iterable[str | list[str]]


@no_cycle_search()
def load(
    paths: Paths, options: Options, context: ReadContext, writer: type[Writer] | None = None
) -> Dataset:
    """Whatever can be used, fit for the writer if there is one. Faults go in the ledger."""
    ledger = context.ledger
    named = sources(paths, context)
    inheritance = inherit(options, context)
    raw_datasets = [_read(source, number, options) for number, source in enumerate(named)]
    labels_only = not any(any(raw.dataset.images.path) for raw in raw_datasets)
    raw_datasets = [
        replace(raw, dataset=once_each(sizes.resolve_sizes(raw, source, labels_only), ledger))
        for raw, source in zip(raw_datasets, named, strict=True)
    ]
    task = shapes.task_of(raw_datasets, context, writer)
    dataset = classes.merge(raw_datasets, named, task, inheritance, context)
    if options.like and options.category_ids is None:
        ids = inheritance.category_ids_for(dataset.classes)
        dataset = replace(dataset, category_ids=ids, keeps_category_ids=bool(ids))
    dataset = replace(dataset, roots=tuple(source.home for source in named))
    del raw_datasets  # large, and about to be copied
    if not options.split and not inheritance.earlier:
        dataset = listed_only(dataset, ledger)
    dataset = filters.by_flag_and_score(
        dataset, options, writer is None or writer.FLAGS_CROWDS, ledger
    )
    dataset = repairs.repaired(shapes.for_task(dataset, context), ledger)
    dataset = filters.by_size(dataset, options, ledger)
    dataset = shapes.completed(dataset, context, writer is not None and writer.HOLDS_MASKS)
    dataset = backgrounds.without_incomplete(dataset, ledger)
    dataset = selection.by_class(dataset, options, ledger)
    selection.require_chosen(dataset, options, ledger)
    dataset = assign_splits(dataset, inheritance.earlier, options, context)
    dataset = without_leaks(dataset, context)
    dataset = selection.sampled(dataset, options, options.seed, ledger)
    return with_original_names(names.named(dataset, writer, ledger), context.workers)


def load_usable(
    paths: Paths, options: Options, context: ReadContext, writer: type[Writer] | None = None
) -> Dataset:
    """`load`, under the error policy."""
    dataset = load(paths, options, context, writer)
    require_usable(dataset, context)
    return dataset


def require_usable(dataset: Dataset, context: ReadContext) -> None:
    options, findings = context.options, context.ledger.findings
    enforce(findings, strict=options.strict, skip_bad=options.skip_bad)
    if not len(dataset.images):
        raise DatasetError("the source has no usable image", findings)


def _read(source: Source, number: int, options: SelectionOptions) -> RawDataset:
    reader = reader_of(source)
    first_finding = len(source.ledger.findings)
    raw = reader.read(source)
    explain.explain_faults(source, reader, first_finding)
    dataset = raw.dataset
    if source.name == source.home and source.whole and not source.options.images_dir:
        _report_unused(source, set(dataset.images.path.tolist()))
    if source.only_images:
        chosen = np.array([path in source.only_images for path in dataset.images.path], bool)
        dataset = dataset.without_images(~chosen, "not-chosen", source.ledger)
    dataset = explain.checked(source, dataset, reader)
    dataset = backgrounds.only_stated(source, dataset, reader)
    dataset = dataset.with_root(source.home)
    dataset = selection.by_name(dataset, options, source.ledger)
    dataset = with_provenance(dataset, source.home)
    origin = np.full(len(dataset.images), number, np.int32)
    return replace(raw, dataset=dataset.with_images(source=origin))


def _report_unused(source: Source, used: set[str]) -> None:
    for folder, paths in by_folder(path for path in source.images if path not in used).items():
        message = (
            f"no label refers to {counted(len(paths), 'image')} here, such as {name_of(paths[0])}"
        )
        source.ledger.report("unused-images", folder, message)
