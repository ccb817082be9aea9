"""List the steps of a recipe, in the order that they run."""

from collections.abc import Iterable

from yoloprep.augmentation.plan import Step
from yoloprep.augmentation.steps import colour, flip, geometry, mixing, mosaic
from yoloprep.augmentation.steps.custom import CustomFunction, CustomStep
from yoloprep.core.errors import UsageError
from yoloprep.settings.recipe import Recipe

# What a user may list: a step of `pipeline(recipe)`, a function, or "module:function".
StepLike = Step | CustomFunction | str


def pipeline(recipe: Recipe) -> list[Step]:
    """Return the recipe's steps in Ultralytics' order: a plain list, to insert your own into."""
    built_in = [
        mosaic.Mosaic(probability=recipe.mosaic, tiles=recipe.mosaic_tiles),
        geometry.RandomPerspective(
            degrees=recipe.degrees,
            translate=recipe.translate,
            scale=recipe.scale,
            scale_centre=recipe.scale_centre,
            shear=recipe.shear,
            perspective=recipe.perspective,
        ),
        geometry.Jitter(limit=recipe.jitter),
        mixing.CopyPaste(share=recipe.copy_paste, mode=recipe.copy_paste_mode),
        mixing.MixUp(probability=recipe.mixup, beta=recipe.mixup_beta),
        mixing.CutMix(probability=recipe.cutmix),
        colour.Blur(probability=recipe.blur),
        colour.MedianBlur(probability=recipe.median_blur),
        colour.Grey(probability=recipe.grey),
        colour.Clahe(probability=recipe.clahe),
        colour.BrightnessContrast(probability=recipe.brightness_contrast),
        colour.Gamma(probability=recipe.gamma),
        colour.Jpeg(probability=recipe.jpeg),
        colour.Hsv(
            hue=recipe.hsv_h, saturation=recipe.hsv_s, value=recipe.hsv_v, mode=recipe.hsv_mode
        ),
        flip.Flip(name="flipud", probability=recipe.flipud, axis=flip.Y_AXIS),
        flip.Flip(name="fliplr", probability=recipe.fliplr, axis=flip.X_AXIS),
        geometry.Rot90(probability=recipe.rot90),
        colour.ChannelSwap(probability=recipe.bgr),
    ]
    return [step for step in built_in if step.is_on]


def as_steps(recipe: Recipe, given: Iterable[StepLike] | None) -> list[Step]:
    """Return every step to run.

    `given` is `pipeline(recipe)` with a user's functions put in, or just functions to run after it.
    """
    listed = list(given or ())
    built_in = {each for each in listed if isinstance(each, Step)}
    if built_in:
        _require_steps_of(recipe, built_in)
    else:
        listed = [*pipeline(recipe), *listed]

    steps: list[Step] = []
    for each in listed:
        if isinstance(each, Step):
            steps.append(each)
        else:
            steps.append(CustomStep.of(each, taken_names={step.name for step in steps}))
    return steps


def _require_steps_of(recipe: Recipe, steps: set[Step]) -> None:
    """Refuse built-in steps that differ from the recipe's, or the saved recipe would be false."""
    differing = {step.name for step in steps ^ set(pipeline(recipe))}
    if differing:
        names = ", ".join(sorted(differing))
        raise UsageError(f"steps and the recipe differ in {names}; start from pipeline(recipe)")


def custom_code(steps: Iterable[Step]) -> str:
    """Return the text of the user's steps, so that --resume notices when one was edited."""
    return "".join(step.source_code() for step in steps if isinstance(step, CustomStep))
