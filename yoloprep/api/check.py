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
    """The result of `check`."""

    ok: bool  # some image is usable, and no finding would stop a job under these options
    images: int  # usable ones
    objects: int
    findings: list[Finding]


def check(sources: Sources, options: Options = DEFAULTS) -> Checked:
    """Read every label and decode every image. Faults in the data are returned, not raised."""
    with read_context(options) as context:
        dataset = prepare.load(as_paths(sources), options, context)
        examine(dataset, context, np.arange(len(dataset.images)))
    findings = context.ledger.findings
    failures = failing(findings, strict=options.strict, skip_bad=options.skip_bad)
    return Checked(
        ok=len(dataset.images) > 0 and not failures,
        images=len(dataset.images),
        objects=len(dataset.objects),
        findings=findings,
    )
