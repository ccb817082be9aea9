"""The command `yoloprep convert`."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import click

import yoloprep
from yoloprep.cli.options import (
    WRITING,
    Command,
    common_parameters,
    options_of,
    out_option,
    settings_of,
    typed_values,
)
from yoloprep.cli.sources import resolve_sources
from yoloprep.cli.summary import print_summary
from yoloprep.core.errors import UsageError, suggestion
from yoloprep.formats import AUTO, READABLE, WRITABLE
from yoloprep.settings.commands import Fit
from yoloprep.settings.options import Options

_DIRECTIONS = {
    f"{source}2{target}": (source, target) for source in (AUTO, *READABLE) for target in WRITABLE
}


def _one_of(names: Sequence[str]) -> str:
    return f"{', '.join(names[:-1])} or {names[-1]}"


_HELP = f"""Convert datasets to another format. Several sources are merged.

FROM is {_one_of([AUTO, *READABLE])}, and TO is {_one_of(WRITABLE)}.
SRC is a dataset's folder, its label folder, a COCO JSON, a data.yaml,
or - for a list of label files on standard input.

\b
Examples:
  yoloprep convert voc2yolo VOCdevkit -o data
  yoloprep convert coco2yolo coco -o data --task segment --images link
  yoloprep convert auto2yolo phone roboflow cvat -o data --classes old.yaml --split 80/10/10
  find labels -name '*.xml' | yoloprep convert voc2coco - -o data
"""


def _complete_direction(
    _context: click.Context, _parameter: click.Parameter, typed: str
) -> list[str]:
    return [direction for direction in _DIRECTIONS if direction.startswith(typed)]


@click.command(
    cls=Command, help=_HELP, short_help="Convert between formats; merge, edit classes and split."
)
@click.argument("direction", metavar="FROM2TO", shell_complete=_complete_direction)
@out_option("The folder to write.")
@options_of(Fit)
@common_parameters([group for group in WRITING if group != "format"])
def convert(direction: str, out: str, as_json: bool, **values: Any) -> None:
    direction = direction.lower()
    if direction not in _DIRECTIONS:
        raise UsageError(f"FROM2TO cannot be {direction!r}; {suggestion(direction, _DIRECTIONS)}")
    source_format, to = _DIRECTIONS[direction]
    options = replace(settings_of(Options, values), source_format=source_format)
    fit = settings_of(Fit, values)
    if not fit.imgsz and typed_values(Fit, values):
        raise UsageError("--fit needs --imgsz")
    sources = resolve_sources(values["sources"])
    summary = yoloprep.convert(sources, out, to, options, fit=fit)
    print_summary(summary, as_json, options.quiet)
