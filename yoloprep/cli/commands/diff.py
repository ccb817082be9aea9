"""`yoloprep diff`."""

import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import click

import yoloprep
from yoloprep.analysis.diff_text import (
    describe_class,
    describe_image,
    describe_not_compared,
    describe_object,
)
from yoloprep.cli.printing import print_findings, print_json, say
from yoloprep.cli.shared import Command, option, options_of, out_option, settings_of
from yoloprep.core.findings import short_path
from yoloprep.settings.options import Options

if TYPE_CHECKING:
    from yoloprep.analysis.diff import Diff

_SHOWN = 5  # of each kind of change


@click.command(cls=Command, short_help="Show what changed between two datasets.")
@click.argument("old", type=click.Path())
@click.argument("new", type=click.Path())
@out_option("Also write a page that shows the changes side by side.", "FILE.html", required=False)
@option("--strict", is_flag=True, help="Exit with 1 if there is any difference.")
@option("--skip-bad", is_flag=True, group="policy", help="Compare without the bad files.")
@options_of(Options, ("format", "reading", "classes", "running"))
@option("--json", "as_json", is_flag=True, group="running", help="Print one JSON value.")
def diff(old: str, new: str, out: str | None, as_json: bool, **values: Any) -> None:
    """List the images, objects and class ids that differ between OLD and NEW.

    The two may be in different formats; rounding by a format is no change. Options for reading and
    for classes apply to both.

    \b
    Examples:
      yoloprep diff last_week data
      yoloprep diff last_week data -o changes.html
      yoloprep diff VOCdevkit data --strict
    """
    options = settings_of(Options, values)
    result = yoloprep.diff(old, new, out, options)
    ok = result.same or not options.strict
    if as_json:
        print_json({"command": "diff", **result.as_json()}, ok)
    else:
        print_findings(() if options.quiet else result.findings, sys.stderr)
        say("\n".join(_lines(result)))
    click.get_current_context().exit(int(not ok))


def _lines(result: Diff) -> Iterator[str]:
    for subject, key, describe in (
        ("images", "image", describe_image),
        ("objects", "image", describe_object),
        ("classes", "class", describe_class),
    ):
        changes = getattr(result, subject)
        totals = f"{subject:8} {result.old[subject]:,} before, {result.new[subject]:,} now"
        counts = [f"{len(entries):,} {kind}" for kind, entries in changes.items() if entries]
        yield f"{totals}: {', '.join(counts)}" if counts else totals
        for kind, entries in changes.items():
            for entry in entries[:_SHOWN]:
                yield f"  {entry[key]}: {describe(kind, entry)}"
            if len(entries) > _SHOWN:
                yield f"  and {len(entries) - _SHOWN:,} more {kind}; --json lists them all"
    if result.not_compared:
        yield describe_not_compared(result.not_compared)
    if result.same:
        yield "No differences in the rest." if result.not_compared else "No differences."
    if result.output:
        yield f"Wrote {short_path(result.output)}"
