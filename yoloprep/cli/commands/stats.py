"""`yoloprep stats`."""

import sys
from typing import TYPE_CHECKING, Any

import click

import yoloprep
from yoloprep.cli import shared
from yoloprep.cli.printing import print_findings, print_json, say, table
from yoloprep.cli.shared import Command, options_of, settings_of, sources_of
from yoloprep.settings.commands import Training
from yoloprep.settings.options import Options

if TYPE_CHECKING:
    from yoloprep.analysis.stats import Stats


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
