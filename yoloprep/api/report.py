"""The `report` command as a function."""

import os

import numpy as np

from yoloprep import prepare
from yoloprep.analysis.check import examine
from yoloprep.analysis.stats import measure
from yoloprep.api.reading import DEFAULTS, Sources, as_paths, read_context
from yoloprep.core.arrays import Array
from yoloprep.core.errors import UsageError
from yoloprep.jobs import overlap
from yoloprep.model.dataset import Dataset
from yoloprep.settings.commands import Training
from yoloprep.settings.options import Options, StrPath
from yoloprep.visualization import saving
from yoloprep.visualization.report.gallery import GALLERY_COUNT
from yoloprep.visualization.report.page import render_report
from yoloprep.visualization.sampling import covering_sample, shuffled_rows
from yoloprep.visualization.saving import Written

# A report of a large dataset decodes only a sample, so that it stays quick.
_MAX_DECODED = 3000
_MAX_DECODED_BYTES = 300 * 2**20


def report(
    sources: Sources, out: StrPath, training: Training | None = None, options: Options = DEFAULTS
) -> Written:
    """Write one HTML page about a dataset. Faults in the data are shown, and do not stop it."""
    out = os.path.abspath(out)
    if not out.lower().endswith(saving.PAGE_SUFFIXES):
        raise UsageError(
            f"a report is an .html file, not {os.path.basename(out)}; use -o report.html"
        )
    saving.require_replaceable([out])
    with read_context(options) as context:
        dataset = prepare.load(as_paths(sources), options, context)
        overlap.require_outside_splits(dataset, out, options)
        order = shuffled_rows(dataset, range(len(dataset.images)), options.seed)
        decoded_rows = _rows_to_decode(dataset, order)
        examine(dataset, context, decoded_rows)
        stats = measure(dataset, training or Training(), context.ledger.findings)
        sample = covering_sample(dataset, order, GALLERY_COUNT)
        decoded_count = len(decoded_rows) if any(dataset.images.path) else 0
        page = render_report(dataset, stats, sample, decoded_count, context.workers)
    saving.save(out, page)
    return Written(out, sample.images.name.tolist(), context.ledger.findings)


def _rows_to_decode(dataset: Dataset, order: Array) -> Array:
    """Take the first image rows of `order` that fit both limits, and sort them."""
    file_sizes = dataset.images.file_stat[order, 0]
    within_bytes = np.cumsum(file_sizes) <= _MAX_DECODED_BYTES
    return np.sort(order[within_bytes][:_MAX_DECODED])
