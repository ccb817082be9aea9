"""The command `yoloprep report`."""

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
from yoloprep.settings.commands import Training
from yoloprep.settings.options import Options


@click.command(
    cls=Command,
    usual="--out --imgsz --images-dir",
    short_help="Write a web page with charts, problems and sample images.",
)
@out_option("The web page to write.", "FILE.html")
@options_of(Training)
@common_parameters(READING)
def report(out: str, as_json: bool, **values: Any) -> None:
    """Write a web page that shows the classes, object sizes, problems and sample images.

    \b
    Examples:
      yoloprep report data -o report.html
      yoloprep report more -o report.html --imgsz 1280
    """
    options = settings_of(Options, values)
    sources = resolve_sources(values["sources"])
    written = yoloprep.report(sources, out, settings_of(Training, values), options)
    print_written("report", written, as_json, options.quiet)
