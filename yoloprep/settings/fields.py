"""Frozen settings whose fields carry their own help and limits, for Python and the shell alike."""

import dataclasses
import math
from collections.abc import Mapping, Set, ValuesView
from numbers import Integral, Real
from typing import Any, NamedTuple

from yoloprep.core.errors import UsageError, suggestion


class About(NamedTuple):
    help: str
    group: str = ""
    choices: tuple[str, ...] = ()
    between: tuple[float, float] | None = None
    metavar: str | None = None
    flag: str = ""  # on the command line, where it is not the field's name


def setting[T](default: T, help: str, group: str = "", **about: Any) -> T:
    return dataclasses.field(default=default, metadata={"about": About(help, group, **about)})


class Setting(NamedTuple):
    name: str
    kind: Any
    default: Any
    about: About

    @property
    def flag(self) -> str:
        return self.about.flag or "--" + self.name.replace("_", "-")

    def check(self, value: Any) -> None:
        choices, between = self.about.choices, self.about.between
        if value is None and self.default is None:
            return
        if self.kind in (str, str | None) and not isinstance(value, str):
            raise UsageError(f"{self.flag} takes text, not {value!r}")
        if isinstance(value, Set | Mapping | ValuesView):
            raise UsageError(f"{self.flag} takes text or a list of text, not {value!r}")
        if choices and str(value) not in choices:
            raise UsageError(f"{self.flag} cannot be {value!r}; {suggestion(str(value), choices)}")
        if between:
            whole = self.kind in (int, int | None)
            is_number: bool = isinstance(value, Integral if whole else Real)
            if not is_number or not between[0] <= value <= between[1]:
                top = "up" if between[1] == math.inf else f"to {between[1]}"
                kind = "a whole number" if whole else "a number"
                raise UsageError(f"{self.flag} takes {kind} from {between[0]} {top}, not {value!r}")


@dataclasses.dataclass(frozen=True, kw_only=True)
class Settings:
    def __post_init__(self) -> None:
        for each in self.described():
            each.check(value := getattr(self, each.name))
            if each.about.between and value is not None:  # 1, 1.0 and NumPy's make the same job
                object.__setattr__(self, each.name, (float if each.kind is float else int)(value))

    @classmethod
    def described(cls) -> list[Setting]:
        fields = dataclasses.fields(cls)
        return [Setting(f.name, f.type, f.default, f.metadata["about"]) for f in fields]

    def as_json(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in self.described()}
