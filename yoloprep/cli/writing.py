"""The commands that write a dataset."""

from dataclasses import replace
from typing import Any

import click

import yoloprep
from yoloprep.cli import shared
from yoloprep.cli.printing import print_summary
from yoloprep.cli.reviewing import print_written
from yoloprep.cli.shared import Command, option, options_of, out_option, settings_of, sources_of
from yoloprep.core.errors import UsageError, suggestion
from yoloprep.settings.commands import Fit, Grid, Tiling
from yoloprep.settings.options import READABLE, WRITABLE, Options
from yoloprep.settings.recipe import PRESETS, SWITCHES, Recipe, names_a_step

_DIRECTIONS = [f"{source}2{target}" for source in ("auto", *READABLE) for target in WRITABLE]
_OUT = "The folder to write."
_ALIASES = {"grey": ["--gray"]}


@click.command(cls=Command, short_help="Convert between formats; merge, edit classes and split.")
@click.argument(
    "direction",
    metavar="FROM2TO",
    shell_complete=lambda _, __, typed: [each for each in _DIRECTIONS if each.startswith(typed)],
)
@out_option(_OUT)
@options_of(Fit)
@shared.shared(shared.WRITING[1:])
def convert(direction: str, out: str, as_json: bool, **values: Any) -> None:
    """Convert datasets to another format. Several sources are merged.

    FROM is auto, voc, coco, yolo, darknet, labelme, cvat, kitti, dota or tensors, and TO is yolo,
    voc, coco or darknet. SRC is a dataset's folder, its label folder, a COCO JSON, a data.yaml,
    or - for a list of label files on standard input.

    \b
    Examples:
      yoloprep convert voc2yolo VOCdevkit -o data
      yoloprep convert coco2yolo coco -o data --task segment --images link
      yoloprep convert auto2yolo phone roboflow cvat -o data --classes old.yaml --split 80/10/10
      find labels -name '*.xml' | yoloprep convert voc2coco - -o data
    """
    if (direction := direction.lower()) not in _DIRECTIONS:
        raise UsageError(f"FROM2TO cannot be {direction!r}; {suggestion(direction, _DIRECTIONS)}")
    source_format, to = direction.split("2")
    options = replace(settings_of(Options, values), source_format=source_format)
    fit = settings_of(Fit, values)
    if not fit.imgsz and shared.given(Fit, values):
        raise UsageError("--fit needs --imgsz")
    summary = yoloprep.convert(sources_of(values), out, to, options, fit=fit)
    print_summary(summary, as_json, options.quiet)


@click.command(cls=Command, short_help="Write YOLOv1 target tensors, such as 7×7×30.")
@out_option(_OUT)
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


def _switch(name: str) -> Any:
    flags = {each.name: each.flag for each in Recipe.described()}
    means = " ".join(f"{flags[field]} {value}" for field, value in SWITCHES[name].items())
    names = ["--" + name.replace("_", "-"), *_ALIASES.get(name, []), f"switch_{name}"]
    return option(*names, is_flag=True, group="steps", help=f"Means {means}.")


@click.command(cls=Command, short_help="Write Mosaic, MixUp, HSV, flip and other copies.")
@out_option(_OUT, required=False)
@shared.to_option()
@option(
    "--preview", metavar="FILE", type=click.Path(), help="Write a sheet of samples, and no dataset."
)
@option("--preset", type=click.Choice(list(PRESETS)), group="steps", help="Start from this recipe.")
@option(
    "--hyp",
    metavar="FILE",
    type=click.Path(),
    group="steps",
    help="Start from an Ultralytics or YOLOv5 YAML, or a saved recipe.yaml.",
)
@shared.each_of([_switch(name) for name in SWITCHES])
@option(
    "--step",
    "custom",
    metavar="MODULE:FUNCTION",
    multiple=True,
    group="steps",
    help="Add your own step at the end.",
)
@options_of(Recipe)
@shared.shared(shared.WRITING)
def augment(
    out: str | None,
    to: str,
    preview: str | None,
    custom: tuple[str, ...],
    as_json: bool,
    **values: Any,
) -> None:
    """Write a complete dataset, with new copies of each training image.

    Applies the steps that are named, and the ultralytics preset when none is. Giving a step's
    strength names that step. Val and test pass through untouched.

    \b
    Examples:
      yoloprep augment data -o more --mosaic --mixup --hsv --flip --copies 3
      yoloprep augment data -o more --hyp hyp.scratch-high.yaml --degrees 10 --balance
      yoloprep augment data --preset yolov5-high --preview sheet.jpg
    """
    switches = [name for name in SWITCHES if values[f"switch_{name}"]]
    strengths = shared.given(Recipe, values)
    named = switches or custom or values["hyp"] or names_a_step(strengths)
    preset = values["preset"] or (None if named else "ultralytics")
    recipe = Recipe.of(*switches, preset=preset, hyp=values["hyp"], **strengths)
    options = settings_of(Options, values)
    if not out and not preview:
        raise UsageError("name the output with -o OUT, or ask for --preview FILE")
    sources = sources_of(values)
    if preview:
        written = yoloprep.preview_recipe(sources, preview, recipe, options, to=to, steps=custom)
        print_written("augment", written, as_json, options.quiet)
    elif out:
        summary = yoloprep.augment(sources, out, recipe, options, to=to, steps=custom)
        print_summary(summary, as_json, options.quiet, recipe.balance)


@click.command(cls=Command, short_help="Cut large images into overlapping tiles.")
@out_option(_OUT)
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


COMMANDS = (convert, tensorize, augment, tile)
