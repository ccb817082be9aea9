"""The command `yoloprep tensorize`."""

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
from yoloprep.cli.sources import resolve_sources
from yoloprep.cli.summary import print_summary
from yoloprep.settings.commands import Grid
from yoloprep.settings.options import Options


@click.command(
    cls=Command,
    usual="--out --grid --boxes --imgsz --classes --split --images-dir --overwrite",
    short_help="Write the target tensors for training YOLOv1, such as 7×7×30.",
)
@out_option("The folder to write.")
@options_of(Grid)
@common_parameters((*READING, "job"))
def tensorize(out: str, as_json: bool, **values: Any) -> None:
    """Write the labels as the target tensors that YOLOv1 is trained on.

    Each split gets a float32 array of shape (N, S, S, 5B + C), for N images, S×S cells, B boxes in
    a cell and C classes. Later YOLO versions do not need this; for them, use convert.

    \b
    Examples:
      yoloprep tensorize VOCdevkit -o tensors --grid 7 --classes voc
      yoloprep tensorize data -o tensors --imgsz 448 --layout classes-first --num-classes 20
    """
    options = settings_of(Options, values)
    sources = resolve_sources(values["sources"])
    summary = yoloprep.tensorize(sources, out, settings_of(Grid, values), options)
    print_summary(summary, as_json, options.quiet)
