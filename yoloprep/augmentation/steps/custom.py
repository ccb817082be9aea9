"""Run a user's own function as a step."""

import copyreg
import gc
import importlib
import os
import pickle
import sys
import threading
from collections.abc import Callable
from dataclasses import dataclass
from types import LazyImportType
from typing import Any

import numpy as np
lazy import cloudpickle

from yoloprep.augmentation.colour_ops import swap_channels
from yoloprep.augmentation.plan import Step, StepContext
from yoloprep.augmentation.scene import Scene
from yoloprep.augmentation.steps.function_text import describe
from yoloprep.core.arrays import Array
from yoloprep.core.errors import UsageError, YoloprepError

# A function of an RGB image or a Scene, and of a random generator.
CustomFunction = Callable[[Any, "np.random.Generator"], Any]

_SEED_BITS = 53  # any JSON reader holds this many exactly
_ONE_AT_A_TIME = threading.RLock()  # a function may seed a global generator, and then use it


def scene_step[F: Callable[[Scene, "np.random.Generator"], Scene]](function: F) -> F:
    """Mark `function(scene, rng) -> scene` as a step that edits the Scene, not the pixels."""
    function.edits_scene = True  # type: ignore[attr-defined]
    return function


def _edits_scene(function: CustomFunction) -> bool:
    return hasattr(function, "edits_scene")


def _same[T](value: T) -> T:
    return value


# A user's function may name a lazy import that is not loaded yet. Pickle that as what it imports.
copyreg.pickle(LazyImportType, lambda name: (_same, (name.resolve(),)))


class _PortableFunction:
    """A user's function, in a form that can be sent to workers."""

    def __init__(self, name: str, given: CustomFunction | str) -> None:
        self._name = name
        self._given = given  # as "module:function" if it came so; workers then import it too
        self._folder = os.getcwd()

    def load(self) -> CustomFunction:
        """Return the function itself."""
        if isinstance(self._given, str):
            return _imported(self._given, self._folder)
        return self._given

    def __getstate__(self) -> bytes:
        """Pickle the function by value, since workers cannot import a script or a notebook."""
        try:
            state: bytes = cloudpickle.dumps(vars(self))
        except Exception as error:  # whatever the function's own objects raise
            raise UsageError(
                f"the step {self._name} cannot be sent to the workers ({error});"
                " create that object inside the step, or use jobs=1"
            ) from None
        return state

    def __setstate__(self, state: bytes) -> None:
        vars(self).update(pickle.loads(state))


@dataclass(frozen=True, kw_only=True)
class CustomStep(Step):
    """Calls a user's function: on the scene if it is a `scene_step`, and else on the pixels."""

    function: _PortableFunction

    @classmethod
    def of(cls, given: CustomFunction | str, taken_names: set[str]) -> CustomStep:
        """Return the step for a function or a `module:function`, under a name of its own."""
        function = _imported(given, os.getcwd()) if isinstance(given, str) else given
        name = getattr(function, "__name__", type(function).__name__)
        while name in taken_names:
            name += "+"  # steps of one name would make the same random choices
        return cls(
            name=name,
            applies_to_partners=_edits_scene(function),
            function=_PortableFunction(name, given),
        )

    def apply(self, scene: Scene, context: StepContext) -> Scene:
        function = self.function.load()
        seed = context.rng.getrandbits(_SEED_BITS)
        if _edits_scene(function):
            edited = _edit_scene(scene, self.name, function, seed)
        else:
            edited = scene.with_colour_op(_edit_pixels, self.name, function, seed)
        return scene if edited == scene else edited.with_params(self.name, seed=seed)

    def source_code(self) -> str:
        """Return a text that changes when the function does."""
        return describe(self.function.load())


def _edit_scene(scene: Scene, name: str, function: CustomFunction, seed: int) -> Scene:
    edited = _call(name, function, scene, seed)
    if not isinstance(edited, Scene):
        raise YoloprepError(f"the step {name} must return a Scene")
    return edited


def _edit_pixels(image: Array, name: str, function: CustomFunction, seed: int) -> Array:
    """Pass a BGR image through a user's function, which takes and returns RGB."""
    with _ONE_AT_A_TIME:
        edited = _call(name, function, swap_channels(image), seed)
        gc.collect(0)  # the function may leave images in cycles, which Python takes for small
    same_shape = isinstance(edited, np.ndarray) and np.atleast_3d(edited).shape == image.shape
    if not same_shape or edited.dtype != image.dtype:
        raise YoloprepError(
            f"the step {name} must return a {image.dtype} array of shape {image.shape};"
            " a step that moves pixels needs @scene_step, so that labels move too"
        )
    return swap_channels(np.atleast_3d(edited).copy())


def _call(name: str, function: CustomFunction, argument: Scene | Array, seed: int) -> Any:
    try:
        with _ONE_AT_A_TIME:
            return function(argument, np.random.default_rng(seed))
    except Exception as error:
        raise YoloprepError(f"the step {name} failed: {error!r}") from error


def _imported(name: str, folder: str) -> CustomFunction:
    """Import `module:function`, from Python's path or else from this folder."""
    module_name, _, attribute = name.rpartition(":")
    if not module_name or not attribute:
        raise UsageError(f"--step takes module:function, not {name!r}")
    if folder not in sys.path:
        sys.path.append(folder)
    try:
        module = importlib.import_module(module_name.removesuffix(".py"))
        function: CustomFunction = getattr(module, attribute)
    except Exception as error:
        raise UsageError(f"--step {name} cannot be imported: {error!r}") from error
    if not callable(function):
        raise UsageError(f"--step {name} is not a function")
    return function
