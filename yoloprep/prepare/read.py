"""Read one source, and keep the images that are wanted and labelled."""

from dataclasses import replace

import numpy as np

from yoloprep.core.arrays import column
from yoloprep.core.findings import counted, failing
from yoloprep.files.paths import by_folder, name_of
from yoloprep.formats.detection import reader_of
from yoloprep.formats.unread import explain
from yoloprep.formats.unread.overlooked import refuse_overlooked
from yoloprep.model.dataset import Dataset
from yoloprep.prepare import backgrounds, selection
from yoloprep.prepare.originals import with_provenance
from yoloprep.prepare.recorded import with_clips
from yoloprep.settings.options import SelectionOptions
from yoloprep.sources import clips
from yoloprep.sources.collector import RawDataset
from yoloprep.sources.source import Source


def read_source(source: Source, number: int, options: SelectionOptions) -> RawDataset:
    """Return what the source's reader finds. `number` is its place among the sources."""
    reader = reader_of(source)
    first_finding = len(source.ledger.findings)
    raw = reader.read(source)
    explain.explain_faults(source, reader, first_finding)
    dataset = explain.refuse_camera_raw(source, raw.dataset)
    is_folder = source.name == source.home and source.whole and not source.options.images_dir
    if is_folder and not _awaits_labels(source, dataset, first_finding):
        _report_unused(source, source.left_out.union(dataset.images.path.tolist()))
    if source.only_images:
        chosen = np.array([path in source.only_images for path in dataset.images.path], bool)
        dataset = dataset.without_images(~chosen, "not-chosen", source.ledger)
    dataset = refuse_overlooked(source, dataset, reader)
    dataset = backgrounds.only_stated(source, dataset, reader)
    dataset = dataset.with_root(source.home)
    if scratch := source.context.scratch:  # an image outside its source has its whole path as key
        dataset = dataset.with_images(key=column(list(map(scratch.named, dataset.images.key))))
    if not any(dataset.images.clip):  # a reader that finds clips has thinned them itself
        dataset = clips.thinned(source, with_clips(dataset, source.home))
    dataset = selection.by_name(dataset, options, source.ledger)
    dataset = with_provenance(dataset, source.home)
    numbers = np.full(len(dataset.images), number, np.int32)
    return replace(raw, dataset=dataset.with_images(source=numbers))


def _awaits_labels(source: Source, dataset: Dataset, first_finding: int) -> bool:
    """Tell whether a file that stops the command gave no image, and so may label any of them."""
    findings = source.ledger.findings[first_finding:]
    errors = failing(findings, strict=False, skip_bad=source.options.skip_bad)
    if not errors:
        return False
    paired = set(dataset.images.origin[dataset.images.path != ""])
    return any(error.file not in paired for error in errors)


def _report_unused(source: Source, used: set[str]) -> None:
    """Report each folder with images that no label refers to."""
    unused = (path for path in source.images if path not in used)
    for folder, paths in by_folder(unused).items():
        count = counted(len(paths), "image")
        message = f"no label refers to {count} here, such as {name_of(paths[0])}"
        source.ledger.report("unused-images", folder, message)
