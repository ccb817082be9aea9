"""The command `yoloprep audit`."""

import os
import sys
from collections import Counter
from collections.abc import Iterator
from typing import Any

import click

import yoloprep
from yoloprep.cli.help import Command
from yoloprep.cli.options import common_parameters, option, out_option, settings_of
from yoloprep.cli.printing import print_findings, print_json, print_text
from yoloprep.cli.sources import resolve_sources
from yoloprep.cli.tables import format_table
from yoloprep.core.errors import UsageError
from yoloprep.core.findings import counted, short_path
from yoloprep.settings.options import Options
lazy from yoloprep.analysis.audit.result import Audit

_MAX_CONFUSIONS = 5
_MAX_SUSPECTS = 10


@click.command(
    cls=Command,
    usual="--predictions --out --classes --list --json",
    short_help="Find wrong labels with a model's predictions.",
)
@out_option("Also write a web page that shows each suspect label.", "FILE.html", required=False)
@option(
    "--list",
    "as_list",
    is_flag=True,
    help="Print only the paths of the images with suspect labels.",
)
@option("--top", type=click.IntRange(min=1), metavar="N", help="With --list, print only N images.")
@common_parameters(("format", "reading", "predictions", "classes", "policy", "running"))
def audit(out: str | None, as_list: bool, top: int | None, as_json: bool, **values: Any) -> None:
    """Compare a model's predictions with your labels, and list the labels that may be wrong.

    A suspect is a missing label, a wrong class, a misplaced box, or a label that no prediction
    supports. Use predictions for images that the model was not trained on. No label is changed.

    \b
    Examples:
      yoloprep audit data --predictions runs/detect/val/predictions.json
      yoloprep audit data --predictions runs/detect/predict/labels -o audit.html
      yoloprep audit data --predictions results.json --list --top 50
    """
    options = settings_of(Options, values)
    if options.predictions is None:
        raise UsageError("name the model's predictions, as in --predictions predictions.json")
    if as_list and as_json:
        raise UsageError("choose one of --list and --json")
    if top and not as_list:
        raise UsageError("--top only applies to --list; add --list")
    result = yoloprep.audit(resolve_sources(values["sources"]), options.predictions, out, options)
    if as_json:
        print_json({"command": "audit", **result.as_json()})
        return
    if not options.quiet:
        print_findings(result.findings, sys.stderr)
    if as_list:
        paths = dict.fromkeys(suspect.path or suspect.image for suspect in result.suspects)
        for path in list(paths)[:top]:
            sys.stdout.buffer.write(os.fsencode(short_path(path)) + b"\n")
    else:
        print_text("\n".join(_describe(result)))


def _describe(result: Audit) -> Iterator[str]:
    """Yield the lines that a person reads."""
    rows: list[list[object]] = [["class", "labels", "predictions", "mAP50", "mAP50-95"]]
    for each in result.classes:
        if each.labels or each.predictions:
            rows.append([each.name, each.labels, each.predictions, *_scores(each.map50, each.map)])
    total = f"all, in {counted(result.images, 'image')}"
    rows.append([total, result.labels, result.predictions, *_scores(result.map50, result.map)])
    yield format_table(rows)

    if result.confusions:
        yield "\nCommonest confusions:"
    for confusion in result.confusions[:_MAX_CONFUSIONS]:
        times = counted(confusion.count, "time")
        yield f"  {confusion.labelled} is taken for {confusion.predicted} {times}"

    kinds = Counter(suspect.kind for suspect in result.suspects).most_common()
    by_kind = ", ".join(f"{count:,} {kind}" for kind, count in kinds)
    yield f"\n{counted(len(result.suspects), 'suspect')}: {by_kind}" if kinds else "\nNo suspects."
    for suspect in result.suspects[:_MAX_SUSPECTS]:
        box = ", ".join(f"{edge:.0f}" for edge in suspect.box)
        yield f"  {suspect.score:.3f} {suspect.image} ({box}): {suspect.reason}"
    if len(result.suspects) > _MAX_SUSPECTS:
        more = len(result.suspects) - _MAX_SUSPECTS
        yield f"  and {more:,} more; --json lists them all, and -o audit.html shows them"
    if result.output:
        yield f"Wrote {short_path(result.output)}"


def _scores(*values: float | None) -> list[str]:
    return ["-" if value is None else f"{value:.3f}" for value in values]
