"""Steps that change colours. Each chooses the arguments for a function in `colour_ops`."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from random import Random
from typing import Any

from yoloprep.augmentation import colour_ops
from yoloprep.augmentation.plan import Step, StepContext
from yoloprep.augmentation.scene import Scene
from yoloprep.core.arrays import Array

# A function of an image, and its other arguments: in order, and named for the provenance.
Choice = tuple[Callable[..., Array], dict[str, Any]]

_KERNEL_SIDES = (3, 5, 7)


@dataclass(frozen=True, kw_only=True)
class ColourStep(Step):
    """A step that changes pixels and moves nothing. A subclass defines `choose`."""

    @abstractmethod
    def choose(self, rng: Random) -> Choice:
        """Return the function to call on the rendered image, and its other arguments."""

    def apply(self, scene: Scene, context: StepContext) -> Scene:
        function, params = self.choose(context.rng)
        return scene.with_colour_op(function, *params.values()).with_params(self.name, **params)


@dataclass(frozen=True, kw_only=True)
class Hsv(ColourStep):
    """Shifts the hue, and multiplies the saturation and the value."""

    name: str = "hsv"
    hue: float  # the most, as a share of a turn
    saturation: float  # the greatest gain
    value: float
    mode: str  # "gain" multiplies by 1 ± the gain; "ratio" multiplies or divides by 1 + the gain

    @property
    def is_on(self) -> bool:
        return any((self.hue, self.saturation, self.value))

    def choose(self, rng: Random) -> Choice:
        hue = rng.uniform(-self.hue, self.hue)
        saturation = self._factor(rng, self.saturation)
        value = self._factor(rng, self.value)
        return colour_ops.hsv, {"hue": hue, "saturation": saturation, "value": value}

    def _factor(self, rng: Random, limit: float) -> float:
        gain = rng.uniform(-limit, limit)
        if self.mode == "ratio" and gain < 0:
            return 1 / (1 - gain)
        return 1 + gain


@dataclass(frozen=True, kw_only=True)
class Blur(ColourStep):
    """Applies a box blur."""

    name: str = "blur"

    def choose(self, rng: Random) -> Choice:
        return colour_ops.blur, {"side": rng.choice(_KERNEL_SIDES)}


@dataclass(frozen=True, kw_only=True)
class MedianBlur(ColourStep):
    """Applies a median blur."""

    name: str = "median_blur"

    def choose(self, rng: Random) -> Choice:
        return colour_ops.median_blur, {"side": rng.choice(_KERNEL_SIDES)}


@dataclass(frozen=True, kw_only=True)
class Grey(ColourStep):
    """Takes the colour out."""

    name: str = "grey"

    def choose(self, rng: Random) -> Choice:
        return colour_ops.grey, {}


@dataclass(frozen=True, kw_only=True)
class Clahe(ColourStep):
    """Equalises the contrast of each part of the image."""

    name: str = "clahe"

    def choose(self, rng: Random) -> Choice:
        return colour_ops.clahe, {"clip_limit": rng.uniform(1, 4)}


@dataclass(frozen=True, kw_only=True)
class BrightnessContrast(ColourStep):
    """Changes the brightness and the contrast by up to 20% each."""

    name: str = "brightness_contrast"

    def choose(self, rng: Random) -> Choice:
        return colour_ops.brightness_contrast, {
            "brightness": rng.uniform(-0.2, 0.2),
            "contrast": rng.uniform(0.8, 1.2),
        }


@dataclass(frozen=True, kw_only=True)
class Gamma(ColourStep):
    """Applies a gamma curve."""

    name: str = "gamma"

    def choose(self, rng: Random) -> Choice:
        return colour_ops.gamma, {"power": rng.uniform(0.8, 1.2)}


@dataclass(frozen=True, kw_only=True)
class Jpeg(ColourStep):
    """Adds the artefacts of JPEG compression."""

    name: str = "jpeg"

    def choose(self, rng: Random) -> Choice:
        return colour_ops.jpeg, {"quality": rng.randint(75, 100)}


@dataclass(frozen=True, kw_only=True)
class ChannelSwap(ColourStep):
    """Swaps red and blue."""

    name: str = "bgr"

    def choose(self, rng: Random) -> Choice:
        return colour_ops.swap_channels, {}
