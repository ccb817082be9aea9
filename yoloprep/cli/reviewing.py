"""The commands that look at a dataset."""

import sys
from collections import Counter
from typing import TYPE_CHECKING, Any

import click

import yoloprep
from yoloprep.cli import shared
from yoloprep.cli.printing import print_findings, print_json, say, table
from yoloprep.cli.shared import Command, options_of, out_option, settings_of, sources_of
from yoloprep.core.findings import SEVERITIES, counted, short_path
from yoloprep.settings.commands import Sampling, Training
from yoloprep.settings.options import Options

if TYPE_CHECKING:
    from yoloprep.analysis.stats import Stats
    from yoloprep.visualization.saving import Written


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


@click.command(cls=Command, short_help="Count images, objects and sizes.")
@options_of(Training)
@shared.shared(shared.READING)
def stats(as_json: bool, **values: Any) -> None:
    """Count images and objects by class and split, and measure their sizes.

    \b
    Examples:
      yoloprep stats data
      yoloprep stats VOCdevkit --imgsz 448 --grid 7 --json
    """
    options = settings_of(Options, values)
    result = yoloprep.stats(sources_of(values), settings_of(Training, values), options)
    if as_json:
        print_json({"command": "stats", **result.as_json()})
    else:
        print_findings(() if options.quiet else result.findings, sys.stderr)
        say(_described(result))


def _described(stats: Stats) -> str:
    def row(name: str, counts: dict[str, int]) -> list[object]:
        return [name, *counts.values(), sum(counts.values())]

    splits, training = list(stats.images), stats.training
    counts = [row(name, getattr(stats, name)) for name in ("images", "backgrounds", "objects")]
    classes = [
        [
            *row(f"{index} {each.name}", each.objects),
            sum(each.images.values()),
            f"{each.tiny_share:.0%}",
        ]
        for index, each in enumerate(stats.classes)
    ]
    spreads = [
        [name.replace("_", " "), *(f"{value:,.1f}".removesuffix(".0") for value in spread.values())]
        for name, spread in stats.spreads.items()
    ]
    return "\n\n".join([
        table([["", *splits, "all"], *counts]),
        table([["class", *splits, "all", "images", "tiny"], *classes]),
        table([["", *stats.spreads["image_width"]], *spreads]),
        f"{stats.tiny_share:.1%} of objects have a side under {training.tiny} px"
        f" at --imgsz {training.imgsz}\n"
        f"{stats.grid_loss_share:.1%} would be lost to shared cells"
        f" of a {training.grid}×{training.grid} grid",
    ])  # fmt: skip


@click.command(cls=Command, short_help="Draw the labels on a sample of images.")
@out_option("An image file for one contact sheet, or a folder for single images.")
@options_of(Sampling, [""])
@shared.shared(shared.READING)
def preview(out: str, as_json: bool, **values: Any) -> None:
    """Draw the labels on a seeded sample of the files on disk.

    For a tensor folder it also draws the grid and the responsible cells.

    \b
    Examples:
      yoloprep preview data -o sheet.jpg
      yoloprep preview data -o dogs --class dog --in-split val --count 50
    """
    options = settings_of(Options, values)
    sampling = Sampling(count=values["count"], in_split=values["in_split"])
    written = yoloprep.preview(sources_of(values), out, sampling, options)
    print_written("preview", written, as_json, options.quiet)


@click.command(cls=Command, short_help="Write one HTML page about a dataset.")
@out_option("The page to write.", "FILE.html")
@options_of(Training)
@shared.shared(shared.READING)
def report(out: str, as_json: bool, **values: Any) -> None:
    """Write one self-contained page: class balance, sizes, findings and a gallery.

    \b
    Examples:
      yoloprep report data -o report.html
      yoloprep report more -o report.html --imgsz 1280
    """
    options = settings_of(Options, values)
    written = yoloprep.report(sources_of(values), out, settings_of(Training, values), options)
    print_written("report", written, as_json, options.quiet)


def print_written(command: str, written: Written, as_json: bool, quiet: bool) -> None:
    if as_json:
        print_json({"command": command, **written.as_json()})
    elif not quiet:
        print_findings(written.findings, sys.stderr)
        say(f"Wrote {short_path(written.output)} ({counted(len(written.shown), 'image')} shown)")


COMMANDS = (check, stats, preview, report)
