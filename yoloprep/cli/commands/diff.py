"""The command `yoloprep diff`."""

import sys
from collections.abc import Callable, Iterator
from typing import Any

import click

import yoloprep
from yoloprep.cli.display import display
from yoloprep.cli.help import Command
from yoloprep.cli.options import (
    json_option,
    option,
    options_of,
    out_option,
    settings_of,
)
from yoloprep.cli.printing import print_findings, print_json, print_text
from yoloprep.core.findings import short_path
from yoloprep.settings.options import Options
lazy from yoloprep.analysis.diff import Diff, Entry
lazy from yoloprep.analysis.diff_text import (
    describe_class,
    describe_image,
    describe_not_compared,
    describe_object,
)

_MAX_SHOWN = 5  # of each kind of change


@click.command(
    cls=Command,
    usual="--out --strict --verbose --json",
    short_help="Show what changed between two datasets.",
)
@click.argument("old", type=click.Path())
@click.argument("new", type=click.Path())
@out_option(
    "Also write a web page that shows the changes side by side.", "FILE.html", required=False
)
@option("--strict", is_flag=True, help="Exit with 1 if there is any difference.")
@option(
    "--skip-bad",
    is_flag=True,
    group="policy",
    help="Leave out the images that have errors, and go on.",
)
@options_of(Options, ("format", "reading", "classes", "running"))
@json_option()
def diff(old: str, new: str, out: str | None, as_json: bool, **values: Any) -> None:
    """List the images, objects and class ids that differ between OLD and NEW.

    The two may be in different formats, and differences that come from rounding are ignored.
    Options for reading and for classes apply to both.

    \b
    Examples:
      yoloprep diff last_week data
      yoloprep diff last_week data -o changes.html
      yoloprep diff VOCdevkit data --strict
    """
    options = settings_of(Options, values)
    display.get().add_sources([old, new])
    result = yoloprep.diff(old, new, out, options)
    ok = result.same or not options.strict
    if as_json:
        print_json({"command": "diff", **result.as_json()}, ok)
    else:
        if not options.quiet:
            print_findings(result.findings, sys.stderr)
        print_text("\n".join(_describe(result)))
    click.get_current_context().exit(0 if ok else 1)


def _describe(result: Diff) -> Iterator[str]:
    """Yield the lines that a person reads."""
    yield from _describe_subject(result, "images", "image", describe_image)
    yield from _describe_subject(result, "objects", "image", describe_object)
    yield from _describe_subject(result, "classes", "class", describe_class)
    if result.not_compared:
        yield describe_not_compared(result.not_compared)
    if result.same:
        yield "No differences in the rest." if result.not_compared else "No differences."
    if result.output:
        yield f"Wrote {short_path(result.output)}"


def _describe_subject(
    result: Diff, subject: str, name_field: str, describe: Callable[[str, Entry], str]
) -> Iterator[str]:
    """Yield the totals of images, objects or classes, and the first changes of each kind."""
    changes = getattr(result, subject)
    totals = f"{subject:8} {result.old[subject]:,} before, {result.new[subject]:,} now"
    counts = [f"{len(entries):,} {kind}" for kind, entries in changes.items() if entries]
    yield f"{totals}: {', '.join(counts)}" if counts else totals
    for kind, entries in changes.items():
        shows_all = display.get().verbose or len(entries) <= _MAX_SHOWN + 1
        for entry in entries if shows_all else entries[:_MAX_SHOWN]:
            yield f"  {entry[name_field]}: {describe(kind, entry)}"
        if not shows_all:
            yield f"  and {len(entries) - _MAX_SHOWN:,} more {kind}, which --verbose lists"
