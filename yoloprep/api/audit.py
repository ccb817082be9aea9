"""The `audit` command as a function."""

import copy

import numpy as np

from yoloprep import prepare
from yoloprep.analysis.audit.ranking import rank
from yoloprep.analysis.audit.result import Audit, report_training_images, summarize
from yoloprep.api.reading import DEFAULTS, Sources, as_paths, read_context
from yoloprep.jobs import overlap
from yoloprep.prepare import filters
from yoloprep.prepare.predictions import for_dataset
from yoloprep.settings.options import Options, StrPath
from yoloprep.visualization import saving
from yoloprep.workers.tuning import no_cycle_search
lazy from yoloprep.visualization.audit_page import render_audit


def audit(
    sources: Sources, predictions: StrPath, out: StrPath | None = None, options: Options = DEFAULTS
) -> Audit:
    """Score a model's predictions, and rank the labels that they call into doubt.

    With `out`, also write an HTML page. `options.min_score` applies to the predictions.
    """
    page = saving.page_path(out)
    label_options = copy.replace(options, predictions=None, min_score=0.0)
    with read_context(label_options, shapes=False) as context, no_cycle_search():
        ledger = context.ledger
        whole = prepare.load_usable(as_paths(sources), label_options, context)
        if page:
            overlap.require_outside_splits(whole, page, options)
        found, covered = for_dataset(whole, copy.replace(options, predictions=predictions), context)
        labels = whole.take(np.flatnonzero(covered))
        found = found.take(np.flatnonzero(covered))
        unsure = found.objects.score < options.min_score
        found = filters.drop(found, unsure, "low-score", DEFAULTS, ledger)
        report_training_images(labels, whole, ledger)
        prepare.require_usable(labels, context)

        ranking = rank(labels, found)
        result = summarize(context.with_lasting_paths(labels), found, ranking, page, ledger)
        if page:
            saving.save(page, render_audit(labels, ranking.image, result, context.workers))
    return result
