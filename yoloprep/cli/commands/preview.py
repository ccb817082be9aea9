"""The command `yoloprep preview`."""

from typing import Any

import click

import yoloprep
from yoloprep.cli.help import Command
from yoloprep.cli.options import (
    READING,
    common_parameters,
    options_of,
    out_option,
    settings_of,
)
from yoloprep.cli.printing import print_written
from yoloprep.cli.sources import resolve_sources
from yoloprep.settings.commands import Sampling
from yoloprep.settings.options import Options


@click.command(
    cls=Command,
    usual="--out --count --class --name --in-split --images-dir",
    short_help="Draw the labels on a sample of images.",
)
@out_option("A file such as sheet.jpg for one overview, or a folder for single images.")
@options_of(Sampling, groups=[""])  # its other fields have options among the common ones
@common_parameters(READING)
def preview(out: str, as_json: bool, **values: Any) -> None:
    """Draw the labels on a sample of the images, so that you can see whether they fit.

    For a folder that tensorize wrote, it also draws the grid and marks the cell of each object.

    \b
    Examples:
      yoloprep preview data -o sheet.jpg
      yoloprep preview data -o dogs --class dog --in-split val --count 50
    """
    options = settings_of(Options, values)
    sampling = Sampling(count=values["count"], in_split=values["in_split"])
    sources = resolve_sources(values["sources"])
    written = yoloprep.preview(sources, out, sampling, options)
    print_written("preview", written, as_json, options.quiet)
