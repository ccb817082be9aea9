"""`yoloprep tensorize`."""

from typing import Any

import click

import yoloprep
from yoloprep.cli import shared
from yoloprep.cli.printing import print_summary
from yoloprep.cli.shared import Command, options_of, out_option, settings_of, sources_of
from yoloprep.settings.commands import Grid
from yoloprep.settings.options import Options


@click.command(cls=Command, short_help="Write YOLOv1 target tensors, such as 7×7×30.")
@out_option("The folder to write.")
@options_of(Grid)
@shared.shared((*shared.READING, "job"))
def tensorize(out: str, as_json: bool, **values: Any) -> None:
    """Write YOLOv1 targets: float32 of shape (N, S, S, 5B + C) for each split.

    \b
    Examples:
      yoloprep tensorize VOCdevkit -o tensors --grid 7 --classes voc
      yoloprep tensorize data -o tensors --imgsz 448 --layout classes-first --num-classes 20
    """
    options = settings_of(Options, values)
    summary = yoloprep.tensorize(sources_of(values), out, settings_of(Grid, values), options)
    print_summary(summary, as_json, options.quiet)
