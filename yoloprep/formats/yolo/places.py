"""Follow the paths in a dataset's description, though the dataset may have been moved since."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from yoloprep.core.errors import BadFileError
from yoloprep.model.tables import TEST, TRAIN, VAL

SPLIT_KEYS = {"train": TRAIN, "val": VAL, "valid": VAL, "validation": VAL, "test": TEST}


class Search(NamedTuple):
    """The search for one path of one split."""

    key: str  # such as `train`
    value: str  # the path as it is written
    tried: list[str]  # where it is not
    place: str | None  # the folder, list or image that was found


def search_splits(file: str, fields: dict[str, Any]) -> list[Search]:
    """Look for each path that the fields of a description give for a split."""
    searches: list[Search] = []
    for key in SPLIT_KEYS:
        values = fields.get(key) or []
        for value in values if isinstance(values, list) else [values]:
            if not isinstance(value, str):
                raise BadFileError("broken-file", f"must give `{key}` as a path or a list of paths")
            taken = [each.place for each in searches if each.place and each.value != value]
            tried, place = _search(file, fields, value, taken)
            searches.append(Search(key, value, tried, place))
    return searches


def possible_places(file: str, fields: dict[str, Any], value: str) -> Iterator[str]:
    """Yield where a path may lead: as written, with ever less of its start, then from outside."""
    folder = os.path.dirname(file)
    root = _root(fields)
    value = _with_slashes(value)
    yield from _as_written(file, fields, value)
    parts = value.split("/")
    for start in range(1, len(parts)):
        if any(parts[start:]):
            yield os.path.normpath(os.path.join(folder, *parts[start:]))
    yield os.path.abspath(os.path.join(os.path.dirname(folder), root, value))
    if root.strip("./"):
        yield os.path.abspath(os.path.join(root, value))


def _search(
    file: str, fields: dict[str, Any], value: str, taken: list[str]
) -> tuple[list[str], str | None]:
    """Return the places that were tried in vain, and the first that exists.

    A guess must hold none of the `taken` places, or an absent `test/images` would be shortened
    to `images`, and make test images of all.
    """
    tried = []
    as_written = _as_written(file, fields, value)
    for place in dict.fromkeys(possible_places(file, fields, value)):
        existing = _in_real_case(place)
        if not existing:
            tried.append(place)
        elif place in as_written or not any(Path(each).is_relative_to(existing) for each in taken):
            return tried, existing
    return tried, None


def _as_written(file: str, fields: dict[str, Any], value: str) -> list[str]:
    """Return where a path leads from the stated root, and from the description's own folder."""
    folder = os.path.dirname(file)
    bases = (os.path.join(folder, _root(fields)), folder)
    return [os.path.normpath(os.path.join(base, _with_slashes(value))) for base in bases]


def _root(fields: dict[str, Any]) -> str:
    root = fields.get("path", "")
    return root.replace("\\", "/") if isinstance(root, str) else ""


def _with_slashes(path: str) -> str:
    return path.strip().replace("\\", "/")


def _in_real_case(path: str) -> str | None:
    """Return a path in the letter case that it has here, which Windows ignores. None if absent."""
    if os.path.exists(path):
        return path
    parent, name = os.path.split(path)
    real_parent = _in_real_case(parent) if name else None
    if not real_parent:
        return None
    try:
        matches = [entry for entry in os.listdir(real_parent) if entry.lower() == name.lower()]
    except OSError:
        return None
    return os.path.join(real_parent, matches[0]) if len(matches) == 1 else None
