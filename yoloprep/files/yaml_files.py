"""Read YAML files. Every fault in one is raised as a BadFileError."""

from typing import Any

lazy import yaml

from yoloprep.core.errors import BadFileError
from yoloprep.files.text import decode, read_bytes

MOST_YAML_BYTES = 4 << 20
_YAML_NULLS = ("", "~", "null", "None")


def read_yaml(path: str, encoding: str | None) -> dict[str, Any]:
    """Read a mapping, with lower-case keys. Scalars stay text: a class may be called `no`."""
    text = decode(read_bytes(path, MOST_YAML_BYTES), encoding)
    try:
        # Not the C loader, whose stack overflows on deep nesting.
        content = yaml.load(text.expandtabs(2).replace("\xa0", " "), yaml.BaseLoader)
    except yaml.YAMLError as error:
        raise _yaml_fault(error) from None
    except RecursionError:
        raise BadFileError("over-limit", "is nested too deeply") from None
    if not isinstance(content, dict):
        raise BadFileError("broken-file", "holds no `key: value` pairs")
    return {
        key.strip().lower(): value for key, value in content.items() if value not in _YAML_NULLS
    }


def _yaml_fault(error: Exception) -> BadFileError:
    """Describe a syntax error, in plain words where a Windows path is its cause."""
    problem = getattr(error, "problem", error)
    if "escape" in str(problem):
        problem = "a backslash within double quotes; write paths with / or without quotes"
    mark = getattr(error, "problem_mark", None)
    line = mark.line + 1 if mark else 0
    return BadFileError("broken-file", f"is broken YAML: {problem}", line)
