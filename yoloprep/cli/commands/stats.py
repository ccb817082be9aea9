"""The command `yoloprep stats`."""

import sys
from typing import Any

import click

import yoloprep
from yoloprep.cli.help import Command
from yoloprep.cli.options import (
    READING,
    common_parameters,
    options_of,
    settings_of,
    typed_values,
)
from yoloprep.cli.printing import print_findings, print_json, print_text
from yoloprep.cli.sources import resolve_sources
from yoloprep.cli.tables import format_table
from yoloprep.settings.commands import Training
from yoloprep.settings.options import Options
lazy from yoloprep.analysis.stats import Stats


@click.command(
    cls=Command, usual="--imgsz --images-dir --json", short_help="Count images, objects and sizes."
)
@options_of(Training)
@common_parameters(READING)
def stats(as_json: bool, **values: Any) -> None:
    """Count images and objects by class and split, and measure their sizes.

    \b
    Examples:
      yoloprep stats data
      yoloprep stats VOCdevkit --imgsz 448 --grid 7 --json
    """
    options = settings_of(Options, values)
    sources = resolve_sources(values["sources"])
    result = yoloprep.stats(sources, settings_of(Training, values), options)
    if as_json:
        print_json({"command": "stats", **result.as_json()})
    else:
        if not options.quiet:
            print_findings(result.findings, sys.stderr)
        print_text(_describe(result, show_grid="grid" in typed_values(Training, values)))


def _describe(stats: Stats, show_grid: bool) -> str:
    tables = [_totals_table(stats), _classes_table(stats), _spreads_table(stats)]
    return "\n\n".join([*tables, _shares(stats, show_grid)])


def _with_total(by_split: dict[str, int]) -> list[int]:
    return [*by_split.values(), sum(by_split.values())]


def _totals_table(stats: Stats) -> str:
    rows: list[list[object]] = [
        ["", *stats.images, "all"],
        ["images", *_with_total(stats.images)],
        ["backgrounds", *_with_total(stats.backgrounds)],
        ["objects", *_with_total(stats.objects)],
    ]
    return format_table(rows)


def _classes_table(stats: Stats) -> str:
    rows: list[list[object]] = [["class", *stats.images, "all", "images", "tiny"]]
    for index, each in enumerate(stats.classes):
        image_count = sum(each.images.values())
        tiny = f"{each.tiny_share:.0%}"
        rows.append([f"{index} {each.name}", *_with_total(each.objects), image_count, tiny])
    return format_table(rows)


def _spreads_table(stats: Stats) -> str:
    rows = [["", *stats.spreads["image_width"]]]
    for name, spread in stats.spreads.items():
        numbers = [f"{value:,.1f}".removesuffix(".0") for value in spread.values()]
        rows.append([name.replace("_", " "), *numbers])
    return format_table(rows)


def _shares(stats: Stats, show_grid: bool) -> str:
    training = stats.training
    lines = [
        f"{stats.tiny_share:.1%} of objects are tiny, with a side under {training.tiny} px"
        f" at --imgsz {training.imgsz}"
    ]
    if show_grid:
        lines.append(
            f"{stats.grid_loss_share:.1%} of objects would be lost in a"
            f" {training.grid}×{training.grid} grid, since each cell holds only one"
        )
    return "\n".join(lines)
