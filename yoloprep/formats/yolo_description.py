"""data.yaml and Darknet's obj.data: classes, keypoints and where each split is."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from yoloprep import text
from yoloprep.dataset import TEST, TRAIN, VAL, Skeleton
from yoloprep.errors import BadFileError, UsageError, abridged
from yoloprep.formats import class_lists
from yoloprep.formats.source import Source, name_of
from yoloprep.options import TASKS

_SPLIT_KEYS = {"train": TRAIN, "val": VAL, "valid": VAL, "validation": VAL, "test": TEST}
_USUAL_NAMES = ("data.yaml", "data.yml", "dataset.yaml", "obj.data")
_MOST_KEYPOINTS = 10_000


@dataclass
class Description:
    file: str = ""
    names: list[str] = field(default_factory=list)
    class_count: int = 0
    places: dict[int, list[str]] = field(default_factory=dict)  # folders, lists or images
    task: str | None = None
    keypoint_shape: tuple[int, int] | None = None
    skeleton: Skeleton | None = None


def candidates(source: Source) -> list[str]:
    if source.description and not source.description.endswith(".json"):
        return [source.description]
    key = re.compile(r"""(^|[{,])\s*["']?(names|nc|classes|train)["']?\s*[:=]""", re.M | re.I)
    heads = {
        path: text.peek(path, source.options.encoding, 1 << 16)
        for path in source.named(".yaml", ".yml", ".data")
    }
    return [
        path
        for path, head in heads.items()
        if name_of(path).lower() in _USUAL_NAMES or (key.search(head) and "epochs:" not in head)
    ]


def describe(source: Source) -> Description:
    """Blank where the source has no description, or it cannot be read."""
    files = candidates(source)
    depth = min((path.count(os.sep) for path in files), default=0)
    files = [path for path in files if path.count(os.sep) == depth]
    files = [path for path in files if name_of(path).lower() in _USUAL_NAMES] or files
    if len(files) > 1:
        listed = abridged(map(source.within, files))
        raise UsageError(f"{source.name} describes several datasets; name one as SRC: {listed}")
    try:
        return _read(source, files[0]) if files else Description()
    except BadFileError as error:
        source.ledger.report(error.code, files[0], error.message, error.line)
        return Description()


def _read(source: Source, file: str) -> Description:
    encoding, folder = source.options.encoding, os.path.dirname(file)
    if file.lower().endswith(".data"):
        rows = (row.partition("=") for _, row in text.rows(text.read_text(file, encoding)))
        fields: dict[str, Any] = {key.strip().lower(): value.strip() for key, _, value in rows}
        fields["nc"] = fields.get("classes", "0")
    else:
        fields = text.read_yaml(file, encoding)
    root = fields.get("path", "")
    root = root.replace("\\", "/") if isinstance(root, str) else ""
    if source.list_is_replaced:
        fields.pop("names", None)
    elif isinstance(names := fields.get("names"), str):
        listed = next(filter(os.path.isfile, _places(folder, root, names)), None)
        if not listed and re.search(r"\.(names|txt)$", names):
            raise BadFileError("broken-file", f"names the class list {names}, which is absent")
        fields["names"] = class_lists.read_list(listed, encoding) if listed else _run_on(names)
    found = Description(file, class_lists.from_yaml(fields))
    found.class_count = _integers([fields.get("nc", "0")], "nc", class_lists.MOST_CLASSES)[0]
    found.task = fields["task"] if fields.get("task") in TASKS else None
    _read_keypoints(fields, found)
    for key, split in _SPLIT_KEYS.items():
        values = fields.get(key) or []
        for value in values if isinstance(values, list) else [values]:
            if not isinstance(value, str):
                raise BadFileError("broken-file", f"must give `{key}` as a path or a list of paths")
            tried = list(dict.fromkeys(_places(folder, root, value)))
            if place := next(filter(None, map(_existing, tried)), None):
                found.places.setdefault(split, []).append(place)
            elif source.images and not source.options.images_dir:
                message = f"`{key}: {value}` was not found; tried {abridged(tried, 3)}"
                source.ledger.report("missing-split", file, message)
    return found


def _run_on(names: str) -> list[str] | dict[str, str]:
    """`a, b`; or `0:a` and `1:b`, which YAML joins for want of a space after each colon."""
    if re.match(r"\d+:", names):
        return dict(re.findall(r"(\d+):(.*?)(?=\s\d+:|$)", names))
    return names.split(",")


def _places(folder: str, root: str, value: str) -> Iterator[str]:
    """Where a path may lead: as written, then with ever less of its start, as after a move."""
    value = value.strip().replace("\\", "/")
    parts = value.split("/")
    for base in (os.path.join(folder, root), folder):
        yield os.path.normpath(os.path.join(base, value))
    for start in range(1, len(parts)):
        if any(parts[start:]):
            yield os.path.normpath(os.path.join(folder, *parts[start:]))
    for base in (
        os.path.join(os.path.dirname(folder), root),
        *([root] if root.strip("./") else []),
    ):
        yield os.path.abspath(os.path.join(base, value))


def _existing(path: str) -> str | None:
    """The path in the letter case that it has here, since Windows never minded."""
    if os.path.exists(path):
        return path
    parent, name = os.path.split(path)
    if not name or not (real_parent := _existing(parent)):
        return None
    try:
        twins = [each for each in os.listdir(real_parent) if each.lower() == name.lower()]
    except OSError:
        return None
    return os.path.join(real_parent, twins[0]) if len(twins) == 1 else None


def _integers(values: Any, key: str, most: int) -> list[int]:
    if isinstance(values, list) and all(isinstance(value, str) for value in values):
        numbers = [text.number(value, key) for value in values]
        if all(number.is_integer() and 0 <= number <= most for number in numbers):
            return list(map(int, numbers))
    raise BadFileError("broken-file", f"must give `{key}` in whole numbers from 0 to {most}")


def _read_keypoints(fields: dict[str, Any], found: Description) -> None:
    if "kpt_shape" not in fields:
        return
    shape = _integers(fields["kpt_shape"], "kpt_shape", _MOST_KEYPOINTS)
    if len(shape) != 2 or not shape[0] or shape[1] not in (2, 3):
        raise BadFileError("broken-file", "must give `kpt_shape` as [K, 2] or [K, 3]")
    count = shape[0]
    flip = _integers(fields.get("flip_idx", []), "flip_idx", count - 1)
    if flip and not Skeleton.is_flip(flip, count):
        message = f"must give `flip_idx` as {count} indices that, applied twice, change nothing"
        raise BadFileError("broken-file", message)
    named = fields.get("kpt_names")
    names = next(iter(named.values()), None) if isinstance(named, dict) else named
    if not isinstance(names, list) or [type(name) for name in names] != [str] * count:
        names = list(Skeleton.numbered(count).names)
    pairs = fields.get("kpt_bones", [])
    bones = [tuple(_integers(pair, "kpt_bones", count - 1)) for pair in pairs]
    found.keypoint_shape = count, shape[1]
    found.skeleton = Skeleton(tuple(names), tuple(b for b in bones if len(b) == 2), tuple(flip))
