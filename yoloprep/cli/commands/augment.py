"""`yoloprep augment`."""

from typing import Any

import click

import yoloprep
from yoloprep.cli import shared
from yoloprep.cli.printing import print_summary, print_written
from yoloprep.cli.shared import Command, option, options_of, out_option, settings_of, sources_of
from yoloprep.core.errors import UsageError
from yoloprep.settings.options import Options
from yoloprep.settings.recipe import PRESETS, SWITCHES, Recipe, names_a_step

_ALIASES = {"grey": ["--gray"]}


def _switch(name: str) -> Any:
    flags = {each.name: each.flag for each in Recipe.described()}
    means = " ".join(f"{flags[field]} {value}" for field, value in SWITCHES[name].items())
    names = ["--" + name.replace("_", "-"), *_ALIASES.get(name, []), f"switch_{name}"]
    return option(*names, is_flag=True, group="steps", help=f"Means {means}.")


@click.command(cls=Command, short_help="Write Mosaic, MixUp, HSV, flip and other copies.")
@out_option("The folder to write.", required=False)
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
