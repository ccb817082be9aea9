"""The `check` command as a function."""

from dataclasses import dataclass

import numpy as np

from yoloprep import prepare
from yoloprep.analysis.check import examine
from yoloprep.api.reading import DEFAULTS, Sources, as_paths, read_context
from yoloprep.core.findings import Finding, failing
from yoloprep.core.results import Result
from yoloprep.settings.options import Options


@dataclass(frozen=True)
class Checked(Result):
    ok: bool
    images: int  # usable ones
    objects: int
    findings: list[Finding]


def check(sources: Sources, options: Options = DEFAULTS) -> Checked:
    """Every finding, in one pass. Nothing is raised for faults in the data."""
    with read_context(options) as context:
        dataset = prepare.load(as_paths(sources), options, context)
        findings = examine(dataset, context, np.arange(len(dataset.images)))
    ok = not failing(findings, strict=options.strict, skip_bad=options.skip_bad)
    return Checked(
        ok and len(dataset.images) > 0, len(dataset.images), len(dataset.objects), findings
    )
