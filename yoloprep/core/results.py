"""The base of the results that commands return, and that `--json` prints."""

from typing import Any


class Result:
    """A dataclass that can give its fields as plain values."""

    def as_json(self) -> dict[str, Any]:
        """Return the fields by name. Dictionaries among them must hold plain values already."""
        return {name: _as_plain(value) for name, value in vars(self).items()}


def _as_plain(value: Any) -> Any:
    if isinstance(value, list):
        return [_as_plain(item) for item in value]
    if hasattr(value, "as_json"):
        return value.as_json()
    return value
