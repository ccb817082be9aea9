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
_EFFECTS = {
    "mosaic": "Join four images into one, then zoom and shift it",
    "mixup": "Blend two images, so that both show through",
    "cutmix": "Paste in a rectangle from another image",
    "copy_paste": "Paste in extra objects",
    "flip": "Mirror the picture from left to right",
    "rot90": "Turn the picture by 90, 180 or 270 degrees",
    "hsv": "Vary the hue, saturation and brightness",
    "blur": "Blur the picture",
    "median_blur": "Smooth away fine detail, but keep edges sharp",
    "grey": "Remove the colour",
    "clahe": "Raise the local contrast",
    "brightness_contrast": "Vary the brightness and contrast",
    "gamma": "Lighten or darken the middle tones",
    "jpeg": "Add the flaws of JPEG compression",
    "channel_swap": "Swap red and blue",
}


def _switch_option(name: str) -> Decorator:
    """Declare a flag such as `--mosaic`, which turns a step on at its usual strength."""
    flag_of = {setting.name: setting.flag for setting in Recipe.described()}
    meaning = " ".join(
        f"{flag_of[field]} {value}" for field, value in SWITCHES[name].values.items()
    )
    flags = ["--" + name.replace("_", "-"), *_ALIASES.get(name, [])]
    help = f"{_EFFECTS[name]}. Short for {meaning}."
    return option(*flags, f"switch_{name}", is_flag=True, group="steps", help=help)


@click.command(
    cls=Command,
    usual="--out --copies --mosaic --mixup --hsv --flip --imgsz --split --preview --to --overwrite",
    short_help="Add changed copies of the training images, with their labels.",
)
@out_option("The folder to write.", required=False)
@to_option()
@option(
    "--preview",
    metavar="FILE",
    type=click.Path(),
    help="Write only one picture with samples, such as sheet.jpg, to try the options.",
)
@option(
    "--preset",
    type=click.Choice(list(PRESETS)),
    group="steps",
    help="Use the same augmentations as this trainer. Other options adjust them.",
)
@option(
    "--hyp",
    metavar="FILE",
    type=click.Path(),
    group="steps",
    help="Take the augmentations from a YAML file. It may hold hyperparameters of Ultralytics or"
    " YOLOv5, or be the recipe.yaml of an earlier run.",
)
@stacked([_switch_option(name) for name in SWITCHES])
@option(
    "--step",
    "custom",
    metavar="MODULE:FUNCTION",
    multiple=True,
    group="steps",
    help="Run your own Python function on each new image, after the other steps.",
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
    """Write a larger dataset, with changed copies of each training image and its labels.

    Choose the changes with steps such as --mosaic and --flip, or by giving a strength, as in
    --degrees 10. If you choose none, you get those of Ultralytics: --mosaic --hsv --flip.
    Val and test images are not augmented.

    \b
    Examples:
      yoloprep augment data -o more --mosaic --mixup --hsv --flip --copies 3
      yoloprep augment data --preset yolov5-high --preview sheet.jpg
      yoloprep augment data -o more --hyp hyp.scratch-high.yaml --degrees 10 --balance
    """
    recipe = _recipe_of(values, has_custom_steps=bool(custom))
    options = settings_of(Options, values)
    if not out and not preview:
        raise UsageError(
            "name the folder to write with -o OUT, or look at samples with --preview sheet.jpg"
        )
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
