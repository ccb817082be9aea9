"""The command `yoloprep tile`."""

from typing import Any

import click

import yoloprep
from yoloprep.cli.help import Command
from yoloprep.cli.options import (
    WRITING,
    common_parameters,
    options_of,
    out_option,
    settings_of,
    to_option,
)
from yoloprep.cli.sources import resolve_sources
from yoloprep.cli.summary import print_summary
from yoloprep.settings.commands import Tiling
from yoloprep.settings.options import Options


@click.command(
    cls=Command,
    usual="--out --size --overlap --empty-share --split --task --to --overwrite",
    short_help="Cut large images into overlapping tiles.",
)
@out_option("The folder to write.")
@to_option()
@options_of(Tiling)
@common_parameters(WRITING)
def tile(out: str, to: str, as_json: bool, **values: Any) -> None:
    """Cut large images into overlapping tiles, so that small objects are not shrunk in training.

    An object smaller than the overlap is whole in some tile. Tiles keep their image's split.

    \b
    Examples:
      yoloprep tile aerial -o tiles --size 1024 --overlap 0.2
      yoloprep tile DOTA -o tiles --task obb --empty-share 0
    """
    options = settings_of(Options, values)
    sources = resolve_sources(values["sources"])
    summary = yoloprep.tile(sources, out, settings_of(Tiling, values), options, to=to)
    print_summary(summary, as_json, options.quiet)
