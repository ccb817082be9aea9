"""Read the unit that a heading ends in, as in `xmin (%)` or `left_px`."""

import re
from collections.abc import Sequence
from enum import StrEnum

from yoloprep.core.errors import BadFileError


class Unit(StrEnum):
    PIXELS = "pixels"
    PERCENT = "percent"
    FRACTIONS = "fractions"


_SPELLINGS = {
    Unit.PIXELS: r"px|pixels?",
    Unit.PERCENT: r"%|pct|perc|percent(age)?",
    Unit.FRACTIONS: r"norm|normali[sz]ed|rel|relative|frac|fractions?",
}
_OF_THE_WORLD = r"[nuµμmck]?m|in|inch(es)?|ft|pt|deg(rees)?|°"


def without_unit(name: str) -> str:
    """Return a heading without its unit, if that is one of the image."""
    return _ending("|".join(_SPELLINGS.values())).sub("", name)


def unit_of_box(names: Sequence[str]) -> Unit:
    """Return the unit of a box's columns, which is pixels where their headings state none."""
    for name in names:
        if _ending(_OF_THE_WORLD).search(name):
            message = f"gives {name} in a unit that yoloprep does not read; convert it to pixels"
            raise BadFileError("unread-labels", message)
    units = set(map(_unit_of, names))
    if len(units) > 1:
        message = f"has different units in {', '.join(names)}; give them all the same one"
        raise BadFileError("unclear-columns", message)
    return units.pop() if units else Unit.PIXELS


def _unit_of(name: str) -> Unit:
    stated = (unit for unit, words in _SPELLINGS.items() if _ending(words).search(name))
    return next(stated, Unit.PIXELS)


def _ending(words: str) -> re.Pattern[str]:
    """Return a pattern for one of these words at the end of a heading, set apart from the rest."""
    return re.compile(rf"([\W_]|(?=[%°]))({words})[\s)\]]*$", re.IGNORECASE)
