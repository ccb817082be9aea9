"""Turn the sources that the user named into one clean, split and named Dataset."""

from collections.abc import Iterable
from dataclasses import replace

from yoloprep.core.errors import UsageError
from yoloprep.core.findings import DatasetError, enforce
from yoloprep.formats.writer import Writer
from yoloprep.model.dataset import Dataset
from yoloprep.prepare import (
    backgrounds,
    classes,
    filters,
    names,
    repairs,
    selection,
    shapes,
    sizes,
)
from yoloprep.prepare.inheritance import Inheritance, inherit
from yoloprep.prepare.originals import with_original_names
from yoloprep.prepare.read import read_source
from yoloprep.prepare.repeats import once_each
from yoloprep.prepare.splits.absent import absent_from
from yoloprep.prepare.splits.assign import assign_splits, listed_only
from yoloprep.prepare.splits.leaks import without_leaks
from yoloprep.settings.options import Options
from yoloprep.sources.source import ReadContext, Source, sources
from yoloprep.workers.tuning import no_cycle_search
lazy from yoloprep.prepare.predictions import in_place_of_labels

Paths = Iterable[str | list[str]]


@no_cycle_search()
def load(
    paths: Paths, options: Options, context: ReadContext, writer: type[Writer] | None = None
) -> Dataset:
    """Return all that is usable in the sources, in the form that the writer needs.

    Without a writer, the dataset keeps every shape and flag. Faults go in the context's ledger.
    """
    ledger = context.ledger
    opened = sources(paths, context)
    inheritance = inherit(options, context)
    dataset = _merged(opened, inheritance, options, context, writer)
    if options.predictions:
        dataset = in_place_of_labels(dataset, options, context)
    if not options.split and not (inheritance.earlier and inheritance.earlier.rule.shares):
        dataset = listed_only(dataset, ledger)
    dataset = _with_clean_objects(dataset, context, writer)
    dataset = selection.by_class(dataset, options, ledger)
    selection.require_chosen(dataset, options, ledger)
    dataset = assign_splits(dataset, inheritance.earlier, options, context)
    whole = without_leaks(dataset, context)
    dataset = selection.sampled(whole, options, options.seed, ledger)
    dataset = names.named(dataset, writer, ledger)
    dataset = _with_absent_splits(dataset, whole, inheritance)
    ids = inheritance.category_ids_for(dataset.classes, writer)
    if ids and options.category_ids is None:
        dataset = replace(dataset, category_ids=ids, keeps_category_ids=True)
    return with_original_names(dataset, context.workers)


def _with_absent_splits(dataset: Dataset, whole: Dataset, inheritance: Inheritance) -> Dataset:
    """Record the splits of the images that only the earlier dataset has, or the `whole` one."""
    others = [inheritance.earlier.dataset.images] if inheritance.earlier else []
    if len(whole.images) > len(dataset.images):
        others.append(whole.images)
    if not others or not dataset.split_rule:
        return dataset
    return replace(dataset, absent=absent_from(dataset, others))


def _merged(
    opened: list[Source],
    inheritance: Inheritance,
    options: Options,
    context: ReadContext,
    writer: type[Writer] | None,
) -> Dataset:
    """Read the sources into one dataset, in pixels and with one class table."""
    parts = [read_source(source, number, options) for number, source in enumerate(opened)]
    if options.every > 1 and not any(any(part.dataset.images.clip) for part in parts):
        raise UsageError("--every is for the frames of a video; for other images, use --sample")
    labels_only = not any(any(part.dataset.images.path) for part in parts)
    for number, source in enumerate(opened):
        sized = sizes.resolve_sizes(parts[number], source, labels_only)
        parts[number] = replace(parts[number], dataset=once_each(sized, context.ledger))
    task = shapes.task_of(parts, context, writer)
    dataset = classes.merge(parts, opened, task, inheritance, context)
    return replace(dataset, roots=tuple(source.home for source in opened))


def _with_clean_objects(
    dataset: Dataset, context: ReadContext, writer: type[Writer] | None
) -> Dataset:
    """Filter and repair the objects, and give them the shapes that the task needs."""
    ledger = context.ledger
    flags_crowds = writer is None or writer.FLAGS_CROWDS
    holds_masks = writer is not None and writer.HOLDS_MASKS
    dataset = filters.by_flag_and_score(dataset, context.options, flags_crowds, ledger)
    dataset = shapes.for_task(dataset, context)
    dataset = repairs.repaired(dataset, ledger)
    dataset = filters.by_size(dataset, context.options, ledger)
    dataset = shapes.completed(dataset, context, holds_masks)
    return backgrounds.without_incomplete(dataset, ledger)


def load_usable(
    paths: Paths, options: Options, context: ReadContext, writer: type[Writer] | None = None
) -> Dataset:
    """Load the dataset, and raise if the error policy does not let the command go on."""
    dataset = load(paths, options, context, writer)
    require_usable(dataset, context)
    return dataset


def require_usable(dataset: Dataset, context: ReadContext) -> None:
    """Raise a DatasetError if a finding stops the command, or no image is left."""
    findings = context.ledger.findings
    if not len(dataset.images):  # first, since --skip-bad would not help
        raise DatasetError("the source has no usable image, so nothing was done", findings)
    enforce(findings, strict=context.options.strict, skip_bad=context.options.skip_bad)
