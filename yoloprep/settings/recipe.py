"""What to do to each copy, under the names that Ultralytics uses."""

import dataclasses
import difflib
import os
from dataclasses import dataclass
from typing import Any, Self

from yoloprep.core.errors import BadFileError, UsageError, suggestion
from yoloprep.settings.commands import SIDES, Visibility
from yoloprep.settings.fields import Setting, setting
from yoloprep.settings.options import SHARE, Names, StrPath

FORMAT_VERSION = 1
MIXING_SIZE = 640
_MISSPELT = 0.82  # as alike as mosiac and mosaic; no trainer's other key is

# What each switch turns on. Giving one of a step's strengths turns it on too.
SWITCHES: dict[str, dict[str, float]] = {
    "mosaic": {"mosaic": 1, "scale": 0.5, "translate": 0.1},
    "mixup": {"mixup": 0.5},
    "cutmix": {"cutmix": 0.5},
    "copy_paste": {"copy_paste": 0.5},
    "hsv": {"hsv_h": 0.015, "hsv_s": 0.7, "hsv_v": 0.4},
    "flip": {"fliplr": 0.5},
    "rot90": {"rot90": 0.75},
    **{
        name: {name: 0.1}
        for name in ("blur", "median_blur", "grey", "clahe", "brightness_contrast", "gamma", "jpeg")
    },
    "channel_swap": {"bgr": 0.1},
}
_STRENGTHS = {
    "mosaic": ("mosaic_tiles",),
    "mixup": ("mixup_beta",),
    "copy_paste": ("copy_paste_mode",),
    "hsv": ("hsv_h", "hsv_s", "hsv_v"),
}
_USUAL = {**SWITCHES["mosaic"], **SWITCHES["hsv"], **SWITCHES["flip"]}
PRESETS: dict[str, dict[str, Any]] = {
    "ultralytics": _USUAL,
    "yolov5-low": _USUAL,
    "yolov5-med": _USUAL | {"scale": 0.9, "mixup": 0.1},
    "yolov5-high": _USUAL | {"scale": 0.9, "mixup": 0.1, "copy_paste": 0.1},
    "yolov1": {
        "imgsz": 448, "fit": "stretch", "jitter": 0.2, "fliplr": 0.5,
        "hsv_h": 0.1, "hsv_s": 0.5, "hsv_v": 0.5, "hsv_mode": "ratio",
    },
}  # fmt: skip


def _chance(of: str, group: str, flag: str = "") -> float:
    return setting(0.0, f"The probability of {of}.", group, between=SHARE, flag=flag)


@dataclass(frozen=True, kw_only=True)
class Recipe(Visibility):
    """Every step is off until it is given a strength. `Recipe.of` follows the command line."""

    copies: int = setting(1, "New images for each training image.", "copies", between=(1, 10_000))
    originals: bool = setting(True, "Write the training originals too.", "copies")
    balance: bool = setting(False, "Spend the copies mostly on rare classes.", "copies")
    max_reuse: int = setting(
        20,
        "With --balance, at most this many times --copies of one image.",
        "copies",
        between=(1, 10_000),
    )
    imgsz: int | None = setting(
        None,
        f"The side of new images. Default: {MIXING_SIZE} with Mosaic, MixUp or"
        " --native-scale, else unchanged.",
        "copies",
        between=SIDES,
    )
    fit: str = setting(
        "letterbox", "How an image fills --imgsz.", "copies", choices=("letterbox", "stretch")
    )

    mosaic: float = _chance("Mosaic", "mixing", "--mosaic-prob")
    mosaic_tiles: int = setting(4, "Images in a mosaic.", "mixing", choices=("4", "9"))
    native_scale: bool = setting(
        False,
        "Crop large images to --imgsz, and zoom only if --scale or a preset says so.",
        "mixing",
    )
    mixup: float = _chance("MixUp", "mixing", "--mixup-prob")
    mixup_beta: float = setting(
        32.0, "MixUp's ratio is Beta(this, this).", "mixing", between=(0.01, 1e6)
    )
    cutmix: float = _chance("CutMix", "mixing", "--cutmix-prob")
    copy_paste: float = setting(
        0.0,
        "The share of a donor's free objects to paste.",
        "mixing",
        between=SHARE,
        flag="--copy-paste-share",
    )
    copy_paste_mode: str = setting(
        "flip",
        "The donor: the image's own mirror, or another image.",
        "mixing",
        choices=("flip", "mixup"),
    )

    degrees: float = setting(0.0, "Rotate by up to this.", "geometry", between=(0, 360))
    translate: float = setting(
        0.0, "Shift by up to this share of a side.", "geometry", between=SHARE
    )
    scale: float = setting(0.0, "Zoom by up to this share, in or out.", "geometry", between=SHARE)
    scale_centre: float = setting(
        1.0, "The middle of the zoom's range.", "geometry", between=(0.05, 8)
    )
    shear: float = setting(0.0, "Shear by up to this many degrees.", "geometry", between=(0, 44))
    perspective: float = setting(
        0.0, "Tilt by up to this; 0.0005 is strong.", "geometry", between=(0, 0.001)
    )
    jitter: float = setting(
        0.0, "Move each edge by up to this share, as Darknet does.", "geometry", between=(0, 0.45)
    )
    fliplr: float = _chance("a left-right flip", "geometry")
    flipud: float = _chance("an upside-down flip", "geometry")
    rot90: float = _chance("one to three exact quarter turns", "geometry", "--rot90-prob")
    flip_swap: Names = setting(
        (),
        "Classes that trade places in a mirror, besides those named left and right.",
        "labels",
        metavar="a=b,...",
    )
    no_flip_classes: Names = setting(
        (), "Never mirror images with these.", "labels", metavar="a,b,..."
    )
    box_fit: str = setting(
        "corners",
        "What a turned box without a polygon is refitted from.",
        "labels",
        choices=("corners", "ellipse"),
    )

    hsv_h: float = setting(0.0, "Shift hue by up to this share of a turn.", "colour", between=SHARE)
    hsv_s: float = setting(0.0, "Multiply saturation by 1 ± this.", "colour", between=SHARE)
    hsv_v: float = setting(0.0, "Multiply value by 1 ± this.", "colour", between=SHARE)
    hsv_mode: str = setting(
        "gain",
        "ratio multiplies or divides by up to 1 + the gain, as Darknet does.",
        "colour",
        choices=("gain", "ratio"),
    )
    blur: float = _chance("a box blur", "colour", "--blur-prob")
    median_blur: float = _chance("a median blur", "colour", "--median-blur-prob")
    grey: float = _chance("turning grey", "colour", "--grey-prob")
    clahe: float = _chance("CLAHE", "colour", "--clahe-prob")
    brightness_contrast: float = _chance(
        "a change of ±20% in each", "colour", "--brightness-contrast-prob"
    )
    gamma: float = _chance("a gamma of 0.8 to 1.2", "colour", "--gamma-prob")
    jpeg: float = _chance("JPEG compression at 75 to 100", "colour", "--jpeg-prob")
    bgr: float = _chance("swapping red and blue", "colour", "--channel-swap-prob")

    @property
    def side(self) -> int | None:
        """Of every new image; None if each keeps its own size."""
        return self.imgsz or (
            MIXING_SIZE if self.mosaic or self.mixup or self.native_scale else None
        )

    @classmethod
    def of(
        cls, *switches: str, preset: str | None = None, hyp: StrPath | None = None, **given: Any
    ) -> Self:
        """A preset, then a hyper-parameter file, then switches, then single values."""
        for name, known in [(preset, PRESETS), *((switch, SWITCHES) for switch in switches)]:
            if name is not None and name not in known:
                raise UsageError(f"{name!r} is unknown; {suggestion(name, known)}")
        values = PRESETS.get(preset or "", {}) | (_read_hyp(hyp, given) if hyp else {})
        if given.get("native_scale"):
            values.setdefault("scale", 0)
        for switch, defaults in SWITCHES.items():
            own = [name for name in defaults if name not in ("scale", "translate")]
            implied = given.get(own[0]) or given.keys() & _STRENGTHS.get(switch, ())
            if switch in switches or (implied and not any(values.get(name) for name in own)):
                values |= {k: v for k, v in defaults.items() if k in own or k not in values}
        return cls(**values | given)

    def as_yaml(self) -> bytes:
        """In the form that --hyp takes back."""
        import yaml

        fields = {
            k: list(v) if isinstance(v, tuple) else v for k, v in dataclasses.asdict(self).items()
        }
        fields = {"yoloprep_recipe": FORMAT_VERSION, **fields}
        return yaml.safe_dump(fields, sort_keys=False, allow_unicode=True).encode()


def names_a_step(given: dict[str, Any]) -> bool:
    """Whether any of these values is a step's, rather than one about copies, sizes or labels."""
    groups = {each.name: each.about.group for each in Recipe.described()}
    return any(groups[name] in ("mixing", "geometry", "colour") for name in given)


def _read_hyp(path: StrPath, overriding: dict[str, Any]) -> dict[str, Any]:
    """An Ultralytics or YOLOv5 file holds much besides augmentation, which is passed over."""
    from yoloprep.files import text

    try:
        fields = text.read_yaml(os.fspath(path), None)
        if fields.get("yoloprep_recipe", str(FORMAT_VERSION)) != str(FORMAT_VERSION):
            raise BadFileError("broken-file", "is from a newer yoloprep")
        if isinstance(zooms := fields.get("scale"), list) and len(zooms) == 2:
            low, high = (text.number(zoom, "scale") for zoom in zooms)
            fields |= {
                "scale_centre": (low + high) / 2,
                "scale": abs(high - low) / (low + high or 1),
            }
        if isinstance(sides := fields.get("imgsz"), list):
            fields["imgsz"] = max(text.number(side, "imgsz") for side in sides or [None])
        values = {e.name: _typed(e, fields[e.name]) for e in Recipe.described() if e.name in fields}
        Recipe(**{name: value for name, value in values.items() if name not in overriding})
        absent = [each.name for each in Recipe.described() if each.name not in fields]
        for key in fields.keys() - values.keys():
            for meant in difflib.get_close_matches(key, absent, 1, _MISSPELT):
                raise UsageError(f"{key!r} is unknown; did you mean {meant!r}?")
    except (BadFileError, UsageError) as error:
        raise UsageError(f"--hyp {os.fspath(path)}: {error}") from None
    if not names_a_step(values):
        raise UsageError(
            f"--hyp {os.fspath(path)} has no augmentation keys, such as mosaic or hsv_h"
        )
    return values


def _typed(setting: Setting, value: Any) -> Any:
    from yoloprep.files import text

    if setting.kind is bool:
        return text.truth(str(value))
    if setting.kind in (float, int, int | None):
        number = text.number(value, setting.name)
        return int(number) if setting.kind is not float and number.is_integer() else number
    return tuple(map(str, value)) if isinstance(value, list) else value
