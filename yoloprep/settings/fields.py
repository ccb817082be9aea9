"""Frozen settings whose fields carry their own help and limits, for Python and the shell alike."""

import dataclasses
import math
from collections.abc import Mapping, Set, ValuesView
from numbers import Integral, Real
from typing import Any, NamedTuple

from yoloprep.core.errors import UsageError, suggestion


class About(NamedTuple):
    """What the command line and the manual say about a setting, and the values that it takes."""

    help: str
    group: str = ""
    choices: tuple[str, ...] = ()
    between: tuple[float, float] | None = None
    metavar: str | None = None
    flag: str = ""  # on the command line, where it is not the field's name


def setting[T](default: T, help: str, group: str = "", **about: Any) -> T:
    """Declare a field of a Settings class. The arguments are those of `About`."""
    return dataclasses.field(default=default, metadata={"about": About(help, group, **about)})


class Setting(NamedTuple):
    """One field of a Settings class."""

    name: str
    kind: Any
    default: Any
    about: About

    @property
    def flag(self) -> str:
        return self.about.flag or "--" + self.name.replace("_", "-")

    def check(self, value: Any) -> None:
        """Raise a UsageError unless the value is of the right kind and within the limits."""
        if value is None and self.default is None:
            return
        if self.kind in (str, str | None) and not isinstance(value, str):
            raise UsageError(f"{self.flag} takes text, not {value!r}")
        if isinstance(value, Set | Mapping | ValuesView):
            raise UsageError(f"{self.flag} takes text or a list of text, not {value!r}")
        choices = self.about.choices
        if choices and str(value) not in choices:
            raise UsageError(f"{self.flag} cannot be {value!r}; {suggestion(str(value), choices)}")
        if self.about.between:
            self._check_number(value, *self.about.between)

    def _check_number(self, value: Any, least: float, most: float) -> None:
        is_whole = self.kind in (int, int | None)
        is_number: bool = isinstance(value, Integral if is_whole else Real)
        if is_number and least <= value <= most:
            return
        kind = "a whole number" if is_whole else "a number"
        upper_limit = "up" if most == math.inf else f"to {most}"
        raise UsageError(f"{self.flag} takes {kind} from {least} {upper_limit}, not {value!r}")


@dataclasses.dataclass(frozen=True, kw_only=True)
class Settings:
    """A base for frozen dataclasses whose fields are made by `setting` and checked on creation."""

    def __post_init__(self) -> None:
        for each in self.described():
            value = getattr(self, each.name)
            each.check(value)
            if each.about.between and value is not None:
                # 1, 1.0 and a NumPy scalar must all make the same job.
                number = float(value) if each.kind is float else int(value)
                object.__setattr__(self, each.name, number)

    @classmethod
    def described(cls) -> list[Setting]:
        fields = dataclasses.fields(cls)
        return [Setting(f.name, f.type, f.default, f.metadata["about"]) for f in fields]

    def as_json(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in self.described()}
