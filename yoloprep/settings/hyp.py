"""Read a hyper-parameter file: Ultralytics', YOLOv5's, or a saved recipe.yaml."""

import difflib
from collections.abc import Iterable, Sequence
from typing import Any

from yoloprep.core.errors import BadFileError, UsageError
from yoloprep.files import text
from yoloprep.files.yaml_files import read_yaml
from yoloprep.settings.fields import Setting

VERSION_KEY = "yoloprep_recipe"
FORMAT_VERSION = 1
_MISSPELT = 0.82  # as alike as mosiac and mosaic; no trainer's other key is


def read_hyp(path: str, settings: Sequence[Setting]) -> dict[str, Any]:
    """Return the file's values for these settings. The many other keys are passed over."""
    fields = read_yaml(path, None)
    if fields.get(VERSION_KEY, str(FORMAT_VERSION)) != str(FORMAT_VERSION):
        raise BadFileError("broken-file", "is from a newer yoloprep")
    fields = _without_ranges(fields)
    present = [each for each in settings if each.name in fields]
    values = {each.name: _typed(each, fields[each.name]) for each in present}
    absent = [each.name for each in settings if each.name not in fields]
    _refuse_misspelt([key for key in fields if key not in values], absent)
    return values


def _without_ranges(fields: dict[str, Any]) -> dict[str, Any]:
    """Return the fields with a [low, high] scale and a [height, width] imgsz as single numbers."""
    fields = dict(fields)
    zooms = fields.get("scale")
    if isinstance(zooms, list) and len(zooms) == 2:
        low, high = (text.number(zoom, "scale") for zoom in zooms)
        fields["scale_centre"] = (low + high) / 2
        fields["scale"] = abs(high - low) / (low + high or 1)
    sides = fields.get("imgsz")
    if isinstance(sides, list):
        # An empty list is refused, as a missing number is.
        fields["imgsz"] = max(text.number(side, "imgsz") for side in sides or [None])
    return fields


def _typed(setting: Setting, value: Any) -> Any:
    """Convert a value from the file's text to the setting's type."""
    if setting.kind is bool:
        return text.truth(str(value))
    if setting.kind is float:
        return text.number(value, setting.name)
    if setting.kind in (int, int | None):
        number = text.number(value, setting.name)
        return int(number) if number.is_integer() else number  # the setting refuses a fraction
    if isinstance(value, list):
        return tuple(str(item) for item in value)
    return value


def _refuse_misspelt(unknown: Iterable[str], absent: Sequence[str]) -> None:
    """Refuse an unknown key that is very like a setting which the file lacks."""
    for key in unknown:
        matches = difflib.get_close_matches(key, absent, n=1, cutoff=_MISSPELT)
        if matches:
            raise UsageError(f"{key!r} is unknown; did you mean {matches[0]!r}?")
