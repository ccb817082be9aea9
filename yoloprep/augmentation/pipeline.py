"""The ordered list of steps for a recipe, and users' own steps."""

import importlib
import os
import pickle
import sys
from collections.abc import Callable, Iterable
from functools import partial
from random import Random
from typing import Any

import numpy as np

from yoloprep.augmentation import colour, layout_steps, mixing_steps
from yoloprep.augmentation.plan import Step, StepContext
from yoloprep.augmentation.scene import Scene
from yoloprep.core.errors import UsageError, YoloprepError
from yoloprep.settings.recipe import Recipe

Custom = Callable[[Any, "np.random.Generator"], Any]

# Each colour step's function, and how its parameters are drawn.
_COLOUR_STEPS: dict[str, tuple[Callable[..., Any], Callable[[Random], dict[str, Any]]]] = {
    "blur": (colour.blur, lambda rng: {"side": rng.choice((3, 5, 7))}),
    "median_blur": (colour.median_blur, lambda rng: {"side": rng.choice((3, 5, 7))}),
    "grey": (colour.grey, lambda _: {}),
    "clahe": (colour.clahe, lambda rng: {"clip_limit": rng.uniform(1, 4)}),
    "brightness_contrast": (
        colour.brightness_contrast,
        lambda rng: {"brightness": rng.uniform(-0.2, 0.2), "contrast": rng.uniform(0.8, 1.2)},
    ),
    "gamma": (colour.gamma, lambda rng: {"power": rng.uniform(0.8, 1.2)}),
    "jpeg": (colour.jpeg, lambda rng: {"quality": rng.randint(75, 100)}),
    "bgr": (colour.swap_channels, lambda _: {}),
}


def pipeline(recipe: Recipe) -> list[Step]:
    """The recipe's steps in Ultralytics' order: a plain list, to insert your own into."""
    colours = [Step(name, partial(_colour, name), getattr(recipe, name)) for name in _COLOUR_STEPS]
    steps = [
        Step("mosaic", layout_steps.mosaic, recipe.mosaic, True),
        Step("warp", layout_steps.warp, 1, True),
        Step("jitter", layout_steps.jitter, bool(recipe.jitter), True),
        Step("copy_paste", mixing_steps.copy_paste, bool(recipe.copy_paste), True),
        Step("mixup", mixing_steps.mixup, recipe.mixup),
        Step("cutmix", mixing_steps.cutmix, recipe.cutmix),
        *colours[:-1],
        Step("hsv", _hsv, bool(recipe.hsv_h or recipe.hsv_s or recipe.hsv_v)),
        Step("flipud", layout_steps.flipud, recipe.flipud),
        Step("fliplr", layout_steps.fliplr, recipe.fliplr),
        Step("rot90", layout_steps.rot90, recipe.rot90),
        colours[-1],
    ]
    return [step for step in steps if step.probability]


def _colour(name: str, scene: Scene, draw: StepContext) -> Scene:
    function, drawing = _COLOUR_STEPS[name]
    parameters = drawing(draw.rng)
    return scene.painted(function, *parameters.values()).with_params(name, **parameters)


def _hsv(scene: Scene, draw: StepContext) -> Scene:
    recipe = draw.recipe
    hue, *gains = (draw.rng.uniform(-g, g) for g in (recipe.hsv_h, recipe.hsv_s, recipe.hsv_v))
    as_ratio = recipe.hsv_mode == "ratio"
    saturation, value = (1 / (1 - gain) if as_ratio and gain < 0 else 1 + gain for gain in gains)
    painted = scene.painted(colour.hsv, hue, saturation, value)
    return painted.with_params("hsv", hue=hue, saturation=saturation, value=value)


def scene_step[F: Callable[[Scene, "np.random.Generator"], Scene]](function: F) -> F:
    """Marks `function(scene, rng) -> scene` as a step that edits the Scene, not the pixels."""
    function.edits_scene = True  # type: ignore[attr-defined]
    return function


def as_steps(recipe: Recipe, given: Iterable[Step | Custom | str] | None) -> list[Step]:
    """From an edited `pipeline(recipe)`, or only the functions and `module:function`s to add."""
    given, own = list(given or ()), pipeline(recipe)
    listed = {each.name for each in given if isinstance(each, Step)}
    if not listed:
        given = [*own, *given]
    elif differing := listed ^ {step.name for step in own}:  # or the saved recipe would be false
        names = ", ".join(sorted(differing))
        raise UsageError(f"steps and the recipe differ in {names}; start from pipeline(recipe)")
    steps: list[Step] = []
    for each in given:
        if not isinstance(each, Step):
            function = _imported(each) if isinstance(each, str) else each
            name = getattr(function, "__name__", type(function).__name__)
            while name in {step.name for step in steps}:
                name += "+"  # or the two would draw alike
            # By name where it came by name: workers then import it the same way.
            each = Step(name, _UsersStep(name, each), 1, hasattr(function, "edits_scene"))
        steps.append(each)
    return steps


class _UsersStep:
    def __init__(self, name: str, given: Custom | str) -> None:
        self.name, self.given, self.folder = name, given, os.getcwd()

    def __getstate__(self) -> bytes:
        """Pickle the function by value, since workers cannot import a script or a notebook."""
        import cloudpickle

        try:
            state: bytes = cloudpickle.dumps(vars(self))
        except Exception as error:  # whatever the function's own objects raise
            raise UsageError(
                f"the step {self.name} cannot be sent to the workers ({error});"
                " create that object inside the step, or use jobs=1"
            ) from None
        return state

    def __setstate__(self, state: bytes) -> None:
        vars(self).update(pickle.loads(state))

    @property
    def function(self) -> Custom:
        return _imported(self.given, self.folder) if isinstance(self.given, str) else self.given

    def __call__(self, scene: Scene, draw: StepContext) -> Scene:
        function, seed = self.function, draw.rng.getrandbits(53)
        if not hasattr(function, "edits_scene"):
            return scene.painted(colour.custom, self.name, function, seed).with_params(
                self.name, seed=seed
            )
        try:
            with colour.USERS_CODE:
                edited = function(scene, np.random.default_rng(seed))
        except Exception as error:
            raise YoloprepError(f"the step {self.name} failed: {error!r}") from error
        if not isinstance(edited, Scene):
            raise YoloprepError(f"the step {self.name} must return a Scene")
        return edited if edited == scene else edited.with_params(self.name, seed=seed)


def code_of(step: Step) -> str:
    """A user's step as text, so that --resume notices when it was edited."""
    import inspect

    if not isinstance(step.apply, _UsersStep):
        return ""
    try:
        return inspect.getsource(step.apply.function)
    except OSError, TypeError:
        return ""


def _imported(name: str, folder: str = "") -> Custom:
    module, _, attribute = name.rpartition(":")
    if not module or not attribute:
        raise UsageError(f"--step takes module:function, not {name!r}")
    if (folder := folder or os.getcwd()) not in sys.path:
        sys.path.append(folder)
    try:
        function: Custom = getattr(importlib.import_module(module.removesuffix(".py")), attribute)
    except Exception as error:
        raise UsageError(f"--step {name} cannot be imported: {error!r}") from error
    if not callable(function):
        raise UsageError(f"--step {name} is not a function")
    return function
