"""The `diff` command as a function."""

import copy

from yoloprep import prepare
from yoloprep.analysis.diff import Diff, compare, list_changes
from yoloprep.api.reading import DEFAULTS, Sources, as_paths, read_context
from yoloprep.jobs import overlap
from yoloprep.settings.options import Options, StrPath
from yoloprep.visualization import saving
from yoloprep.workers.tuning import no_cycle_search
lazy from yoloprep.visualization.diff_page import render_diff


def diff(
    old: Sources, new: Sources, out: StrPath | None = None, options: Options = DEFAULTS
) -> Diff:
    """Compare two datasets, both read with `options`. With `out`, also write an HTML page."""
    page = saving.page_path(out)
    # Here `strict` is about differences, and a repair in either dataset is none.
    with read_context(copy.replace(options, strict=False)) as context, no_cycle_search():
        old_dataset = prepare.load_usable(as_paths(old), options, context)
        new_dataset = prepare.load_usable(as_paths(new), options, context)
        if page:
            overlap.require_outside_splits(old_dataset, page, options)
            overlap.require_outside_splits(new_dataset, page, options)
        comparison = compare(old_dataset, new_dataset, context.workers)
        result = list_changes(comparison, page, context.ledger.findings)
        if page:
            saving.save(page, render_diff(comparison, result, context.workers))
    return result
