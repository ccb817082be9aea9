"""The `report` command as a function."""

import os

import numpy as np

from yoloprep import prepare
from yoloprep.analysis.check import examine
from yoloprep.api.reading import DEFAULTS, Sources, as_paths, read_context
from yoloprep.core.errors import UsageError
from yoloprep.jobs import overlap
from yoloprep.settings.commands import Training
from yoloprep.settings.options import Options, StrPath
from yoloprep.visualization import saving
from yoloprep.visualization.preview import shuffled
from yoloprep.visualization.report import covering, render_page
from yoloprep.visualization.saving import Written

_MOST_OPENED, _MOST_OPENED_BYTES = 3000, 300 << 20


def report(
    sources: Sources,
    out: StrPath,
    training: Training | None = None,
    options: Options = DEFAULTS,
) -> Written:
    """Faults in the data go on the page, and do not stop it."""
    out, training = os.path.abspath(out), training or Training()
    if not out.lower().endswith((".html", ".htm")):
        raise UsageError(f"a report is an .html file, not {os.path.basename(out)}")
    saving.require_ours([out])
    with read_context(options) as context:
        dataset = prepare.load(as_paths(sources), options, context)
        overlap.require_outside_splits(dataset, out, options)
        order = shuffled(dataset, range(len(dataset.images)), options.seed)
        affordable = np.cumsum(dataset.images.file_stat[order, 0]) <= _MOST_OPENED_BYTES
        opened = np.sort(order[affordable][:_MOST_OPENED])
        findings = examine(dataset, context, opened)
        sample = dataset.take(np.sort(covering(dataset, order)))
        page = render_page(dataset, sample, training, findings, opened, context)
    saving.save(out, page.encode(errors="replace"))
    return Written(out, sample.images.name.tolist(), findings)
