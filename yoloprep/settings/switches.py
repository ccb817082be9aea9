"""Switches, such as --mosaic, which turn a step on at its usual strength.

A field of `Recipe` joins a switch in its own declaration, so there is no separate list to keep.
"""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, cast

from yoloprep.settings.fields import Settings


class _Role(NamedTuple):
    """What one field has to do with a switch."""

    switch: str
    strength: float | None  # the value that the switch gives it, if any
    companions: Mapping[str, float]


def switched[T](switch: str, strength: float, declared: T, **companions: float) -> T:
    """Declare that a switch sets this field to `strength`.

    `companions` are fields of other steps, which it sets only if nothing else has.
    """
    return _with_role(declared, _Role(switch, strength, companions))


def parameter_of[T](switch: str, declared: T) -> T:
    """Declare that giving this field a value turns a switch on."""
    return _with_role(declared, _Role(switch, None, {}))


def _with_role[T](declared: T, role: _Role) -> T:
    plain = cast("dataclasses.Field[T]", declared)
    return cast(T, field(default=plain.default, metadata={**plain.metadata, "switch": role}))


@dataclass
class Switch:
    """The fields that belong to one switch."""

    strengths: dict[str, float] = field(default_factory=dict)
    companions: dict[str, float] = field(default_factory=dict)
    parameters: list[str] = field(default_factory=list)

    @property
    def values(self) -> dict[str, float]:
        """All that it sets, by field."""
        return self.strengths | self.companions

    def is_named_by(self, given: Mapping[str, Any]) -> bool:
        """Tell whether these values ask for the step. A lone strength of 0 does not."""
        if any(name in given for name in self.parameters):
            return True
        if len(self.strengths) > 1:
            return any(name in given for name in self.strengths)
        return any(given.get(name) for name in self.strengths)

    def is_on(self, values: Mapping[str, Any]) -> bool:
        """Tell whether these values give the step any strength."""
        return any(values.get(name) for name in self.strengths)

    def turned_on(self, values: dict[str, Any]) -> dict[str, Any]:
        """Return the values with the step at its usual strength."""
        return self.companions | values | self.strengths


def switches_of(kind: type[Settings]) -> dict[str, Switch]:
    """Return the switches that the fields of a class declare, by name."""
    switches: dict[str, Switch] = {}
    for each in dataclasses.fields(kind):
        role = each.metadata.get("switch")
        if role is None:
            continue
        switch = switches.setdefault(role.switch, Switch())
        switch.companions |= role.companions
        if role.strength is None:
            switch.parameters.append(each.name)
        else:
            switch.strengths[each.name] = role.strength
    return switches
