"""The command `yoloprep augment`."""

from typing import Any

import click

import yoloprep
from yoloprep.cli.help import Command
from yoloprep.cli.options import (
    WRITING,
    Decorator,
    Values,
    common_parameters,
    option,
    options_of,
    out_option,
    settings_of,
    stacked,
    to_option,
    typed_values,
)
from yoloprep.cli.printing import print_written
from yoloprep.cli.sources import resolve_sources
from yoloprep.cli.summary import print_summary
from yoloprep.core.errors import UsageError
from yoloprep.settings.options import Options
from yoloprep.settings.recipe import PRESETS, SWITCHES, Recipe, names_a_step

_ALIASES = {"grey": ["--gray"]}


def _switch_option(name: str) -> Decorator:
    """Declare a flag such as `--mosaic`, which turns a step on at its usual strength."""
    flag_of = {setting.name: setting.flag for setting in Recipe.described()}
    meaning = " ".join(
        f"{flag_of[field]} {value}" for field, value in SWITCHES[name].values.items()
    )
    flags = ["--" + name.replace("_", "-"), *_ALIASES.get(name, [])]
    return option(*flags, f"switch_{name}", is_flag=True, group="steps", help=f"Means {meaning}.")


@click.command(
    cls=Command,
    usual="--out --copies --mosaic --mixup --hsv --flip --imgsz --split --preview --to --overwrite",
    short_help="Write Mosaic, MixUp, HSV, flip and other copies.",
)
@out_option("The folder to write.", required=False)
@to_option()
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
@stacked([_switch_option(name) for name in SWITCHES])
@option(
    "--step",
    "custom",
    metavar="MODULE:FUNCTION",
    multiple=True,
    group="steps",
    help="Add your own step at the end.",
)
@options_of(Recipe)
@common_parameters(WRITING)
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
    recipe = _recipe_of(values, has_custom_steps=bool(custom))
    options = settings_of(Options, values)
    if not out and not preview:
        raise UsageError("name the output with -o OUT, or ask for --preview FILE")
    sources = resolve_sources(values["sources"])
    if preview:
        written = yoloprep.preview_recipe(sources, preview, recipe, options, to=to, steps=custom)
        print_written("augment", written, as_json, options.quiet)
    elif out:
        summary = yoloprep.augment(sources, out, recipe, options, to=to, steps=custom)
        print_summary(summary, as_json, options.quiet, show_balance=recipe.balance)


def _recipe_of(values: Values, has_custom_steps: bool) -> Recipe:
    """Build the recipe from the options. If they name no step at all, use the default preset."""
    switches = [name for name in SWITCHES if values[f"switch_{name}"]]
    strengths = typed_values(Recipe, values)
    has_steps = switches or has_custom_steps or values["hyp"] or names_a_step(strengths)
    preset = values["preset"]
    if not preset and not has_steps:
        preset = "ultralytics"
    return Recipe.of(*switches, preset=preset, hyp=values["hyp"], **strengths)
