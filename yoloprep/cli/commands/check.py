"""The command `yoloprep check`."""

import sys
from collections import Counter
from typing import Any

import click

import yoloprep
from yoloprep.cli.help import Command
from yoloprep.cli.options import (
    READING,
    common_parameters,
    settings_of,
)
from yoloprep.cli.printing import print_findings, print_json, print_text
from yoloprep.cli.sources import resolve_sources
from yoloprep.core.codes import SEVERITIES
from yoloprep.core.findings import counted
from yoloprep.settings.options import Options
lazy from yoloprep.api.check import Checked


@click.command(
    cls=Command,
    usual="--images-dir --task --strict --verbose --json",
    short_help="Find broken files and faulty labels.",
)
@common_parameters(READING)
def check(as_json: bool, **values: Any) -> None:
    """Check every label and image, and say what is wrong and how to fix it.

    No file is changed. The exit code is 1 if there are errors. With --strict, warnings and repairs
    count as errors.

    \b
    Examples:
      yoloprep check data
      yoloprep check labels --images-dir photos
      yoloprep check VOCdevkit --json | jq '.findings[] | select(.severity == "error")'
    """
    options = settings_of(Options, values)
    sources = resolve_sources(values["sources"])
    result = yoloprep.check(sources, options)
    if as_json:
        print_json({"command": "check", **result.as_json()}, result.ok)
    elif options.quiet:
        errors = [finding for finding in result.findings if finding.severity == "error"]
        print_findings(errors, sys.stdout)
    else:
        print_findings(result.findings, sys.stdout)
        print_text(_totals(result))
    click.get_current_context().exit(0 if result.ok else 1)


def _totals(result: Checked) -> str:
    images = counted(result.images, "usable image")
    objects = counted(result.objects, "object")
    by_severity = Counter(finding.severity for finding in result.findings)
    findings = ", ".join(counted(by_severity[severity], severity) for severity in SEVERITIES)
    return f"{images}, {objects}: {findings}"
