"""`yoloprep check`."""

import sys
from collections import Counter
from typing import Any

import click

import yoloprep
from yoloprep.cli import shared
from yoloprep.cli.printing import print_findings, print_json, say
from yoloprep.cli.shared import Command, settings_of, sources_of
from yoloprep.core.findings import SEVERITIES, counted
from yoloprep.settings.options import Options


@click.command(cls=Command, short_help="Find everything that is wrong with a dataset.")
@shared.shared(shared.READING)
def check(as_json: bool, **values: Any) -> None:
    """Read every label and decode every image; name each fault, with its remedy.

    Exits with 1 if there are errors, or with --strict, warnings or repairs.

    \b
    Examples:
      yoloprep check data
      yoloprep check VOCdevkit --json | jq '.findings[] | select(.severity == "error")'
    """
    options = settings_of(Options, values)
    result = yoloprep.check(sources_of(values), options)
    if as_json:
        print_json({"command": "check", **result.as_json()}, result.ok)
    elif options.quiet:
        print_findings((f for f in result.findings if f.severity == "error"), sys.stdout)
    else:
        print_findings(result.findings, sys.stdout)
        severities = Counter(finding.severity for finding in result.findings)
        found = ", ".join(counted(severities[severity], severity) for severity in SEVERITIES)
        images, objects = counted(result.images, "usable image"), counted(result.objects, "object")
        say(f"{images}, {objects}: {found}")
    click.get_current_context().exit(int(not result.ok))
