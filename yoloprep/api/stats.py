"""The `stats` command as a function."""

from yoloprep import prepare
from yoloprep.analysis.stats import Stats, measure
from yoloprep.api.reading import DEFAULTS, Sources, as_paths, read_context
from yoloprep.settings.commands import Training
from yoloprep.settings.options import Options


def stats(sources: Sources, training: Training | None = None, options: Options = DEFAULTS) -> Stats:
    """Count images and objects by class and split, and measure their sizes."""
    needs_shapes = options.task not in (None, "detect")
    with read_context(options, shapes=needs_shapes) as context:
        dataset = prepare.load_usable(as_paths(sources), options, context)
    return measure(dataset, training or Training(), context.ledger.findings)
