"""The `stats` command as a function."""

from yoloprep import prepare
from yoloprep.analysis.stats import Stats, measure
from yoloprep.api.reading import DEFAULTS, Sources, as_paths, read_context
from yoloprep.settings.commands import Training
from yoloprep.settings.options import Options


def stats(sources: Sources, training: Training | None = None, options: Options = DEFAULTS) -> Stats:
    with read_context(options, shapes=options.task not in (None, "detect")) as context:
        dataset = prepare.load_usable(as_paths(sources), options, context)
    return measure(dataset, training or Training(), context.ledger.findings)
