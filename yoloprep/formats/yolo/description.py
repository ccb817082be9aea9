"""Read data.yaml and Darknet's obj.data: classes, keypoints and where each split is."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from yoloprep.core.errors import BadFileError, UsageError, abridged
from yoloprep.files import text
from yoloprep.files.paths import name_of
from yoloprep.files.yaml_files import read_yaml
from yoloprep.formats.yolo import darknet
from yoloprep.formats.yolo.places import SPLIT_KEYS, possible_places, search_splits
from yoloprep.model.skeletons import Skeleton
from yoloprep.settings.options import TASKS
from yoloprep.sources import class_lists
from yoloprep.sources.source import Source

SUFFIXES = (".yaml", ".yml", ".data")
_USUAL_NAMES = ("data.yaml", "data.yml", "dataset.yaml", "obj.data")
_TELLING_KEY = re.compile(r"""(^|[{,])\s*["']?(names|nc|classes|train)["']?\s*[:=]""", re.M | re.I)
_HEAD_BYTES = 1 << 16
_MOST_KEYPOINTS = 10_000
_MOST_CHANNELS = 10_000


@dataclass
class Description:
    """What a data.yaml or an obj.data says. Every field is blank for a dataset without one."""

    file: str = ""
    names: list[str] = field(default_factory=list)
    class_count: int = 0
    places: dict[int, list[str]] = field(default_factory=dict)  # by split: folders, lists, images
    task: str | None = None
    channels: int | None = None
    keypoint_shape: tuple[int, int] | None = None
    skeleton: Skeleton | None = None  # of the classes that have none of their own
    own_skeletons: dict[int, Skeleton] = field(default_factory=dict)  # by class index

    def skeletons(self, classes: Sequence[str], count: int) -> dict[str, Skeleton]:
        """Return each class's skeleton, by its name, for rows that hold `count` keypoints."""
        shared = self.skeleton or Skeleton.numbered(count)
        if not shared.names:
            return {}
        return {name: self.own_skeletons.get(label, shared) for label, name in enumerate(classes)}


def candidates(source: Source) -> list[str]:
    """Return the files of a source that may describe a dataset."""
    if source.description and not source.description.endswith(".json"):
        return [source.description]
    files = source.named(*SUFFIXES)
    return [path for path in files if _has_usual_name(path) or _has_dataset_keys(source, path)]


def describe(source: Source) -> Description:
    """Read a source's description. Return a blank one if it has none, or that is unreadable."""
    file = _main_file(source)
    if not file:
        return Description()
    if _is_darknet(file):
        darknet.skip_second_copies(source, os.path.dirname(file))
    try:
        return _read(source, file)
    except BadFileError as error:
        source.ledger.report(error.code, file, error.message, error.line)
        return Description()


def named_places(file: str, encoding: str | None) -> Iterator[str]:
    """Yield where a description's splits are, and every place where they are looked for first."""
    try:
        searches = search_splits(file, _fields(file, encoding))
    except BadFileError:
        return  # reading the source reports it
    for search in searches:
        yield from filter(None, [*search.tried, search.place])


def _has_usual_name(path: str) -> bool:
    return name_of(path).lower() in _USUAL_NAMES


def _has_dataset_keys(source: Source, path: str) -> bool:
    """Tell a dataset's description from other files, such as the settings of a training run."""
    head = text.peek(path, source.options.encoding, _HEAD_BYTES)
    return bool(_TELLING_KEY.search(head)) and "epochs:" not in head


def _is_darknet(file: str) -> bool:
    return file.lower().endswith(".data")


def _main_file(source: Source) -> str | None:
    """Return the shallowest candidate, preferring the usual names. Raise UsageError on a tie."""
    files = candidates(source)
    if not files:
        return None
    depth = min(path.count(os.sep) for path in files)
    files = [path for path in files if path.count(os.sep) == depth]
    files = list(filter(_has_usual_name, files)) or files
    if len(files) > 1:
        listed = abridged(map(source.within, files))
        raise UsageError(f"{source.name} describes several datasets; name one as SRC: {listed}")
    return files[0]


def _fields(file: str, encoding: str | None) -> dict[str, Any]:
    """Return the fields of either kind of file, under data.yaml's keys. Scalars are text."""
    if not _is_darknet(file):
        return read_yaml(file, encoding)
    rows = (row.partition("=") for _, row in text.rows(text.read_text(file, encoding)))
    fields = {key.strip().lower(): value.strip() for key, _, value in rows}
    return fields | {"nc": fields.get("classes", "0")}


def _read(source: Source, file: str) -> Description:
    fields = _fields(file, source.options.encoding)
    if source.list_is_replaced:
        fields.pop("names", None)
    elif isinstance(fields.get("names"), str):
        fields["names"] = _names_from_text(file, fields, source.options.encoding)
    description = Description(file, class_lists.from_yaml(fields))
    [description.class_count] = _integers([fields.get("nc", "0")], "nc", class_lists.MOST_CLASSES)
    if fields.get("task") in TASKS:
        description.task = fields["task"]
    if fields.get("channels"):
        [description.channels] = _integers([fields["channels"]], "channels", _MOST_CHANNELS)
    if "kpt_shape" in fields:
        _read_keypoints(fields, description)
    for search in search_splits(file, fields):
        if search.place:
            description.places.setdefault(SPLIT_KEYS[search.key], []).append(search.place)
        elif source.images and not source.options.images_dir:
            tried = abridged(search.tried, 3)
            message = f"`{search.key}: {search.value}` was not found; tried {tried}"
            source.ledger.report("missing-split", file, message)
    return description


def _names_from_text(
    file: str, fields: dict[str, Any], encoding: str | None
) -> list[str] | dict[str, str]:
    """Return the classes when `names` is one string: a list's path, or names run together."""
    names: str = fields["names"]
    for place in possible_places(file, fields, names):
        if os.path.isfile(place):
            return class_lists.read_list(place, encoding)
    if re.search(r"\.(names|txt)$", names):
        raise BadFileError("broken-file", f"names the class list {names}, which does not exist")
    if re.match(r"\d+:", names):  # YAML joins `0:a` and `1:b`, for want of a space after the colon
        return dict(re.findall(r"(\d+):(.*?)(?=\s\d+:|$)", names))
    return names.split(",")


def _integers(values: Any, key: str, most: int) -> list[int]:
    """Parse the list of whole numbers, from 0 to `most`, that a field must hold."""
    if isinstance(values, list) and all(isinstance(value, str) for value in values):
        numbers = [text.number(value, key) for value in values]
        if all(number.is_integer() and 0 <= number <= most for number in numbers):
            return list(map(int, numbers))
    raise BadFileError("broken-file", f"must give `{key}` in whole numbers from 0 to {most}")


def _read_keypoints(fields: dict[str, Any], description: Description) -> None:
    """Set the description's keypoint shape and skeletons."""
    shape = _integers(fields["kpt_shape"], "kpt_shape", _MOST_KEYPOINTS)
    if len(shape) != 2 or not shape[0] or shape[1] not in (2, 3):
        raise BadFileError("broken-file", "must give `kpt_shape` as [K, 2] or [K, 3]")
    count, values_each = shape
    flip = _integers(fields.get("flip_idx", []), "flip_idx", count - 1)
    if flip and not Skeleton.is_flip(flip, count):
        message = (
            f"must give `flip_idx` as {count} indices that swap keypoints in pairs, such as"
            " [0, 2, 1]"
        )
        raise BadFileError("broken-file", message)
    names, own_names = _by_class(fields.get("kpt_names"), description.names)
    bones, own_bones = _by_class(fields.get("kpt_bones"), description.names)
    name_lists = list(own_names.values())
    if name_lists and all(each == name_lists[0] for each in name_lists):
        names = name_lists[0]  # they serve the unlisted classes too
    description.keypoint_shape = (count, values_each)
    description.skeleton = _skeleton(names, bones, flip, count)
    description.own_skeletons = {
        label: _skeleton(own_names.get(label, names), own_bones.get(label, bones), flip, count)
        for label in own_names.keys() | own_bones.keys()
    }


def _by_class(value: Any, classes: list[str]) -> tuple[Any, dict[int, Any]]:
    """Return a field's value for all classes, and its values by class index.

    The field is one value, or a mapping whose keys are class indices or class names.
    """
    if not isinstance(value, dict):
        return value, {}
    labels = {name: label for label, name in enumerate(classes)}
    labels |= {key: int(key) for key in value if key.isdecimal()}
    return None, {labels[key]: each for key, each in value.items() if key in labels}


def _skeleton(names: Any, bones: Any, flip: list[int], count: int) -> Skeleton:
    """Make a skeleton of `count` keypoints, in which those without a name are numbered."""
    is_text = isinstance(names, list) and all(isinstance(name, str) for name in names)
    named = names if is_text and len(names) <= count else []
    pairs = [tuple(_integers(pair, "kpt_bones", count - 1)) for pair in bones or ()]
    return Skeleton(
        names=(*named, *Skeleton.numbered(count).names[len(named) :]),
        bones=tuple(pair for pair in pairs if len(pair) == 2),
        flip=tuple(flip),
    )
