"""Say what to do to each copy, under the names that Ultralytics uses."""

import os
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, Self

lazy import yaml

from yoloprep.core.errors import BadFileError, UsageError, suggestion
from yoloprep.settings.commands import SIDES, Visibility
from yoloprep.settings.fields import setting
from yoloprep.settings.options import SHARE, Names, StrPath
from yoloprep.settings.switches import parameter_of, switched, switches_of
lazy from yoloprep.settings.hyp import FORMAT_VERSION, VERSION_KEY, read_hyp

MIXING_SIZE = 640  # the default side of images that are mixed
_STEP_GROUPS = ("mixing", "geometry", "colour")


def _probability(of: str, group: str, flag: str = "") -> float:
    """Declare the probability that a step runs."""
    return setting(0.0, f"The probability of {of}.", group, between=SHARE, flag=flag)


def _step(switch: str, usual: float, of: str, group: str, **companions: float) -> float:
    """Declare a step's probability as --SWITCH-prob, and --SWITCH, which sets it to `usual`."""
    flag = f"--{switch.replace('_', '-')}-prob"
    return switched(switch, usual, _probability(of, group, flag), **companions)


@dataclass(frozen=True, kw_only=True)
class Recipe(Visibility):
    """The copies to make, and the strength of each step.

    Every step is off until it is given a strength. `Recipe.of` follows the command line.
    """

    copies: int = setting(
        1, "How many new images to make for each training image.", "copies", between=(1, 10_000)
    )
    originals: bool = setting(
        True, "Whether to write the original training images beside the new ones.", "copies"
    )
    balance: bool = setting(
        False, "Make more copies of images with rare classes, and fewer of the others.", "copies"
    )
    max_reuse: int = setting(
        20,
        "With --balance, no image gets more than this many times --copies.",
        "copies",
        between=(1, 10_000),
    )
    imgsz: int | None = setting(
        None,
        f"Make the new images squares of this many pixels. Default: {MIXING_SIZE} with --mosaic,"
        " --mixup or --native-scale; otherwise each keeps its size.",
        "copies",
        between=SIDES,
    )
    fit: str = setting(
        "letterbox",
        "How images are made square for --imgsz. letterbox adds grey borders, and stretch"
        " distorts the picture.",
        "copies",
        choices=("letterbox", "stretch"),
    )

    mosaic: float = _step("mosaic", 1, "Mosaic", "mixing", scale=0.5, translate=0.1)
    mosaic_tiles: int = parameter_of(
        "mosaic", setting(4, "How many images make up a mosaic.", "mixing", choices=("4", "9"))
    )
    native_scale: bool = setting(
        False,
        "Crop large images to --imgsz instead of shrinking them, so that small objects keep"
        " their size. They are zoomed only if --scale or a preset says so.",
        "mixing",
    )
    mixup: float = _step("mixup", 0.5, "MixUp", "mixing")
    mixup_beta: float = parameter_of(
        "mixup",
        setting(
            32.0,
            "How evenly MixUp blends two images; higher is closer to half and half. The ratio is"
            " drawn from Beta(X, X).",
            "mixing",
            between=(0.01, 1e6),
        ),
    )
    cutmix: float = _step("cutmix", 0.5, "CutMix", "mixing")
    copy_paste: float = switched(
        "copy_paste",
        0.5,
        setting(
            0.0,
            "The share of objects to paste, among those that cover no others.",
            "mixing",
            between=SHARE,
            flag="--copy-paste-share",
        ),
    )
    copy_paste_mode: str = parameter_of(
        "copy_paste",
        setting(
            "flip",
            "Where pasted objects come from. flip takes them from the image's own mirror image,"
            " and mixup from another image.",
            "mixing",
            choices=("flip", "mixup"),
        ),
    )

    degrees: float = setting(
        0.0, "Rotate by up to this many degrees, either way.", "geometry", between=(0, 360)
    )
    translate: float = setting(
        0.0,
        "Shift the picture by up to this share of its width and height.",
        "geometry",
        between=SHARE,
    )
    scale: float = setting(
        0.0,
        "Zoom in or out by up to this share. 0.5 gives 50% to 150% of the size.",
        "geometry",
        between=SHARE,
    )
    scale_centre: float = setting(
        1.0, "The zoom factor around which --scale varies.", "geometry", between=(0.05, 8)
    )
    shear: float = setting(
        0.0, "Slant the picture by up to this many degrees.", "geometry", between=(0, 44)
    )
    perspective: float = setting(
        0.0,
        "Tilt the picture, as if it were seen at an angle. 0.0005 is strong.",
        "geometry",
        between=(0, 0.001),
    )
    jitter: float = setting(
        0.0,
        "Crop or pad each edge by up to this share of the picture, as Darknet does.",
        "geometry",
        between=(0, 0.45),
    )
    fliplr: float = switched("flip", 0.5, _probability("a left-right flip", "geometry"))
    flipud: float = _probability("an upside-down flip", "geometry")
    rot90: float = _step("rot90", 0.75, "one to three exact quarter turns", "geometry")
    flip_swap: Names = setting(
        (),
        "Pairs of classes that turn into each other in a mirror image. Names with left and right"
        " are paired without it.",
        "labels",
        metavar="a=b,...",
    )
    no_flip_classes: Names = setting(
        (), "Never mirror images that show one of these classes.", "labels", metavar="a,b,..."
    )
    box_fit: str = setting(
        "corners",
        "How to fit a new box around a rotated object that has no polygon. corners encloses the"
        " whole old box, and ellipse is tighter and suits round objects.",
        "labels",
        choices=("corners", "ellipse"),
    )

    hsv_h: float = switched(
        "hsv",
        0.015,
        setting(
            0.0, "Shift the hue by up to this share of the colour wheel.", "colour", between=SHARE
        ),
    )
    hsv_s: float = switched(
        "hsv",
        0.7,
        setting(0.0, "Raise or lower the saturation by up to this share.", "colour", between=SHARE),
    )
    hsv_v: float = switched(
        "hsv",
        0.4,
        setting(0.0, "Raise or lower the brightness by up to this share.", "colour", between=SHARE),
    )
    hsv_mode: str = setting(
        "gain",
        "How --hsv-s and --hsv-v are applied. gain multiplies by 1 ± X, and ratio multiplies or"
        " divides by up to 1 + X, as Darknet does.",
        "colour",
        choices=("gain", "ratio"),
    )
    blur: float = _step("blur", 0.1, "a box blur", "colour")
    median_blur: float = _step("median_blur", 0.1, "a median blur", "colour")
    grey: float = _step("grey", 0.1, "turning grey", "colour")
    clahe: float = _step("clahe", 0.1, "raising local contrast (CLAHE)", "colour")
    brightness_contrast: float = _step(
        "brightness_contrast", 0.1, "a change of up to 20% in brightness and contrast", "colour"
    )
    gamma: float = _step("gamma", 0.1, "a gamma of 0.8 to 1.2", "colour")
    jpeg: float = _step("jpeg", 0.1, "JPEG compression at a quality of 75 to 100", "colour")
    bgr: float = _step("channel_swap", 0.1, "swapping red and blue", "colour")

    @property
    def side(self) -> int | None:
        """The side of every new image, in pixels; None if each keeps its own size."""
        if self.imgsz:
            return self.imgsz
        if self.mosaic or self.mixup or self.native_scale:
            return MIXING_SIZE
        return None

    @classmethod
    def of(
        cls, *switches: str, preset: str | None = None, hyp: StrPath | None = None, **given: Any
    ) -> Self:
        """Build a recipe from a preset, a hyper-parameter file, switches and single values.

        Each overrides those before it. Giving a step's strength or parameter turns its switch on.
        """
        values: dict[str, Any] = {}
        if preset is not None:
            _require_known(preset, PRESETS)
            values |= PRESETS[preset]
        for name in switches:
            _require_known(name, SWITCHES)
        if hyp:
            values |= _hyp_values(os.fspath(hyp), overridden=given)
        if given.get("native_scale"):
            values.setdefault("scale", 0)  # so that --mosaic brings no zoom with it
        for name, switch in SWITCHES.items():
            is_implied = switch.is_named_by(given) and not switch.is_on(values)
            if name in switches or is_implied:
                values = switch.turned_on(values)
        return cls(**values | given)

    def as_yaml(self) -> bytes:
        """Return the recipe as a file that --hyp takes back."""
        fields: dict[str, Any] = {VERSION_KEY: FORMAT_VERSION}
        for name, value in self.as_json().items():
            fields[name] = list(value) if isinstance(value, list | tuple) else value
        return yaml.safe_dump(fields, sort_keys=False, allow_unicode=True).encode()


SWITCHES = switches_of(Recipe)

_ULTRALYTICS = SWITCHES["mosaic"].values | SWITCHES["hsv"].values | SWITCHES["flip"].values
PRESETS: dict[str, dict[str, Any]] = {
    "ultralytics": _ULTRALYTICS,
    "yolov5-low": _ULTRALYTICS,
    "yolov5-med": _ULTRALYTICS | {"scale": 0.9, "mixup": 0.1},
    "yolov5-high": _ULTRALYTICS | {"scale": 0.9, "mixup": 0.1, "copy_paste": 0.1},
    "yolov1": {
        "imgsz": 448,
        "fit": "stretch",
        "jitter": 0.2,
        "fliplr": 0.5,
        "hsv_h": 0.1,
        "hsv_s": 0.5,
        "hsv_v": 0.5,
        "hsv_mode": "ratio",
    },
}


def names_a_step(given: Collection[str]) -> bool:
    """Tell whether any of these fields is a step's, and not about copies, sizes or labels."""
    step_fields = [each for each in Recipe.described() if each.about.group in _STEP_GROUPS]
    return any(each.name in given for each in step_fields)


def _require_known(name: str, known: Collection[str]) -> None:
    if name not in known:
        raise UsageError(f"{name!r} is unknown; {suggestion(name, known)}")


def _hyp_values(path: str, overridden: Collection[str]) -> dict[str, Any]:
    """Return the values in a hyper-parameter file, and blame it for any wrong one that counts."""
    try:
        values = read_hyp(path, Recipe.described())
        Recipe(**{name: value for name, value in values.items() if name not in overridden})
    except (BadFileError, UsageError) as error:
        raise UsageError(f"--hyp {path}: {error}") from None
    if not names_a_step(values):
        raise UsageError(f"--hyp {path} has no augmentation settings, such as mosaic or hsv_h")
    return values
