"""data.yaml and Darknet's obj.data: classes, keypoints and where each split is."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from yoloprep.core.errors import BadFileError, UsageError, abridged
from yoloprep.files import text
from yoloprep.files.paths import name_of
from yoloprep.formats.yolo import darknet
from yoloprep.model.dataset import TEST, TRAIN, VAL, Skeleton
from yoloprep.settings.options import TASKS
from yoloprep.sources import class_lists
from yoloprep.sources.source import Source

SUFFIXES = (".yaml", ".yml", ".data")
_SPLIT_KEYS = {"train": TRAIN, "val": VAL, "valid": VAL, "validation": VAL, "test": TEST}
_USUAL_NAMES = ("data.yaml", "data.yml", "dataset.yaml", "obj.data")
_MOST_KEYPOINTS = 10_000
_MOST_CHANNELS = 10_000


@dataclass
class Description:
    file: str = ""
    names: list[str] = field(default_factory=list)
    class_count: int = 0
    places: dict[int, list[str]] = field(default_factory=dict)  # folders, lists or images
    task: str | None = None
    channels: int | None = None
    keypoint_shape: tuple[int, int] | None = None
    skeleton: Skeleton | None = None  # of the classes that have none of their own
    own_skeletons: dict[int, Skeleton] = field(default_factory=dict)  # by class index

    def skeletons(self, classes: Sequence[str], count: int) -> dict[str, Skeleton]:
        """Each class's skeleton, by its name, for rows that hold `count` keypoints."""
        shared = self.skeleton or Skeleton.numbered(count)
        if not shared.names:
            return {}
        return {name: self.own_skeletons.get(label, shared) for label, name in enumerate(classes)}


class _Search(NamedTuple):
    key: str  # such as `train`
    value: str  # the path as it is written
    tried: list[str]  # where it is not
    place: str | None


def candidates(source: Source) -> list[str]:
    if source.description and not source.description.endswith(".json"):
        return [source.description]
    key = re.compile(r"""(^|[{,])\s*["']?(names|nc|classes|train)["']?\s*[:=]""", re.M | re.I)
    heads = {
        path: text.peek(path, source.options.encoding, 1 << 16) for path in source.named(*SUFFIXES)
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
    if files and files[0].lower().endswith(".data"):
        darknet.skip_second_copies(source, os.path.dirname(files[0]))
    try:
        return _read(source, files[0]) if files else Description()
    except BadFileError as error:
        source.ledger.report(error.code, files[0], error.message, error.line)
        return Description()


def named_places(file: str, encoding: str | None) -> Iterator[str]:
    """Where a description's splits are, and every place where they are looked for first."""
    try:
        searches = _searches(os.path.dirname(file), _fields(file, encoding))
    except BadFileError:
        return  # reading the source reports it
    for search in searches:
        yield from filter(None, [*search.tried, search.place])


def _fields(file: str, encoding: str | None) -> dict[str, Any]:
    if not file.lower().endswith(".data"):
        return text.read_yaml(file, encoding)
    rows = (row.partition("=") for _, row in text.rows(text.read_text(file, encoding)))
    fields = {key.strip().lower(): value.strip() for key, _, value in rows}
    return fields | {"nc": fields.get("classes", "0")}


def _root(fields: dict[str, Any]) -> str:
    root = fields.get("path", "")
    return root.replace("\\", "/") if isinstance(root, str) else ""


def _read(source: Source, file: str) -> Description:
    encoding = source.options.encoding
    folder = os.path.dirname(file)
    fields = _fields(file, encoding)
    root = _root(fields)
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
    if channels := fields.get("channels"):
        [found.channels] = _integers([channels], "channels", _MOST_CHANNELS)
    _read_keypoints(fields, found)
    for key, value, tried, place in _searches(folder, fields):
        if place:
            found.places.setdefault(_SPLIT_KEYS[key], []).append(place)
        elif source.images and not source.options.images_dir:
            message = f"`{key}: {value}` was not found; tried {abridged(tried, 3)}"
            source.ledger.report("missing-split", file, message)
    return found


def _searches(folder: str, fields: dict[str, Any]) -> list[_Search]:
    """Look for each path that a description gives for a split."""
    searches: list[_Search] = []
    for key in _SPLIT_KEYS:
        values = fields.get(key) or []
        for value in values if isinstance(values, list) else [values]:
            if not isinstance(value, str):
                raise BadFileError("broken-file", f"must give `{key}` as a path or a list of paths")
            taken = [each.place for each in searches if each.place and each.value != value]
            searches.append(_Search(key, value, *_find(folder, _root(fields), value, taken)))
    return searches


def _find(folder: str, root: str, value: str, taken: list[str]) -> tuple[list[str], str | None]:
    """Return the places that were tried in vain, and the first that exists.

    A guess must hold none of the `taken` places, or an absent `test/images` would be shortened
    to `images`, and make test images of all.
    """
    tried = []
    as_written = _as_written(folder, root, value)
    for place in dict.fromkeys(_places(folder, root, value)):
        existing = _existing(place)
        if not existing:
            tried.append(place)
        elif place in as_written or not any(Path(each).is_relative_to(existing) for each in taken):
            return tried, existing
    return tried, None


def _run_on(names: str) -> list[str] | dict[str, str]:
    """`a, b`; or `0:a` and `1:b`, which YAML joins for want of a space after each colon."""
    if re.match(r"\d+:", names):
        return dict(re.findall(r"(\d+):(.*?)(?=\s\d+:|$)", names))
    return names.split(",")


def _as_written(folder: str, root: str, value: str) -> list[str]:
    """Where a path leads from the stated root, and from the description's own folder."""
    value = value.strip().replace("\\", "/")
    bases = (os.path.join(folder, root), folder)
    return [os.path.normpath(os.path.join(base, value)) for base in bases]


def _places(folder: str, root: str, value: str) -> Iterator[str]:
    """Where a path may lead: as written, then with ever less of its start, as after a move."""
    value = value.strip().replace("\\", "/")
    parts = value.split("/")
    yield from _as_written(folder, root, value)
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
    found.keypoint_shape = count, shape[1]
    names, own_names = _by_class(fields.get("kpt_names"), found.names)
    bones, own_bones = _by_class(fields.get("kpt_bones"), found.names)
    listed = list(own_names.values())
    if listed and listed.count(listed[0]) == len(listed):
        names = listed[0]
    found.skeleton = _skeleton(names, bones, flip, count)
    found.own_skeletons = {
        label: _skeleton(own_names.get(label, names), own_bones.get(label, bones), flip, count)
        for label in own_names.keys() | own_bones.keys()
    }


def _by_class(value: Any, classes: list[str]) -> tuple[Any, dict[int, Any]]:
    """A field's value for all classes, and its values by class index. Keys may be class names."""
    if not isinstance(value, dict):
        return value, {}
    labels = {name: label for label, name in enumerate(classes)}
    labels |= {key: int(key) for key in value if key.isdecimal()}
    return None, {labels[key]: each for key, each in value.items() if key in labels}


def _skeleton(names: Any, bones: Any, flip: list[int], count: int) -> Skeleton:
    """A skeleton of `count` keypoints, in which those without a name are numbered."""
    is_text = isinstance(names, list) and all(isinstance(name, str) for name in names)
    named = names if is_text and len(names) <= count else []
    pairs = [tuple(_integers(pair, "kpt_bones", count - 1)) for pair in bones or ()]
    return Skeleton(
        names=(*named, *Skeleton.numbered(count).names[len(named) :]),
        bones=tuple(pair for pair in pairs if len(pair) == 2),
        flip=tuple(flip),
    )
