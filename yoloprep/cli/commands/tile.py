"""`yoloprep tile`."""

from typing import Any

import click

import yoloprep
from yoloprep.cli import shared
from yoloprep.cli.printing import print_summary
from yoloprep.cli.shared import Command, options_of, out_option, settings_of, sources_of
from yoloprep.settings.commands import Tiling
from yoloprep.settings.options import Options


@click.command(cls=Command, short_help="Cut large images into overlapping tiles.")
@out_option("The folder to write.")
@shared.to_option()
@options_of(Tiling)
@shared.shared(shared.WRITING)
def tile(out: str, to: str, as_json: bool, **values: Any) -> None:
    """Cut images into tiles at their own scale.

    An object smaller than the overlap is whole in some tile. Tiles keep their image's split.

    \b
    Examples:
      yoloprep tile aerial -o tiles --size 1024 --overlap 0.2
      yoloprep tile DOTA -o tiles --task obb --empty-share 0
    """
    options = settings_of(Options, values)
    summary = yoloprep.tile(sources_of(values), out, settings_of(Tiling, values), options, to=to)
    print_summary(summary, as_json, options.quiet)
