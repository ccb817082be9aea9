"""README.md, the dataset card. Its YAML header names the splits, columns and classes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import msgspec
lazy import yaml

from yoloprep.core.errors import BadFileError
from yoloprep.files import text
from yoloprep.model.dataset import Dataset
from yoloprep.model.skeletons import Skeleton
from yoloprep.settings.options import TASKS

CARD = "README.md"
NO_SCORE = -1.0  # not null, which would give a split without scores another type than the rest
_FENCE = "---"
_OWN_KEY = "yoloprep"  # for what `datasets` has no field for
_NUMBERS = {"list": "float64"}
_COLUMN_TYPES = {
    "bbox": _NUMBERS,
    "area": "float64",
    "iscrowd": "bool",
    "difficult": "bool",
    "truncated": "bool",
    "score": "float64",
    "segmentation": {"list": _NUMBERS},
    "keypoints": _NUMBERS,
}


@dataclass
class Card:
    """What a card says of the labels."""

    classes: list[str] = field(default_factory=list)
    task: str | None = None
    skeletons: dict[str, Skeleton] = field(default_factory=dict)


def card_text(dataset: Dataset, configs: Mapping[str, list[str]], columns: Sequence[str]) -> str:
    """Return the card, given each configuration's split folders, and the columns in `objects`."""
    names = {str(label): name for label, name in enumerate(dataset.classes)}
    types = _COLUMN_TYPES | {"category": {"class_label": {"names": names}}}
    # Stated, since metadata.jsonl alone cannot make `category` a ClassLabel with names.
    features = [
        {"name": "image", "dtype": "image"},
        *({"name": name, "dtype": "int64"} for name in ("image_id", "width", "height")),
        {"name": "objects", "struct": [{"name": name, "list": types[name]} for name in columns]},
    ]
    header = {
        "task_categories": ["object-detection"],
        "configs": [
            {"config_name": name, "data_files": _data_files(folders), "features": features}
            for name, folders in configs.items()
        ],
        _OWN_KEY: {"task": dataset.task, "skeletons": dataset.skeletons},
    }
    unshared = msgspec.json.decode(msgspec.json.encode(header))  # or YAML would write aliases
    fields = yaml.safe_dump(unshared, allow_unicode=True, sort_keys=False)
    note = "Each `bbox` is the left, top, width and height of an object, in pixels."
    return f"{_FENCE}\n{fields}{_FENCE}\n\n{note}\n"


def _data_files(folders: Sequence[str]) -> list[dict[str, str]]:
    return [{"split": folder, "path": f"{folder}/*"} for folder in folders]


def read_card(path: str, encoding: str | None) -> Card:
    """Read a card, which may have no header. Raise BadFileError if its header is damaged."""
    content = text.read_text(path, encoding).lstrip()
    if not content.startswith(_FENCE):
        return Card()
    try:
        header = yaml.load(content.partition(f"\n{_FENCE}")[0], yaml.BaseLoader) or {}
        card = msgspec.convert(header.get(_OWN_KEY, {}), Card, strict=False)
        card.classes = [text.clean_name(name) for name in _class_names(header)]
    except yaml.YAMLError, ValueError, TypeError, LookupError, AttributeError, RecursionError:
        raise BadFileError("broken-file", "has a damaged YAML header") from None
    if card.task not in TASKS:
        card.task = None
    return card


def _class_names(node: Any, in_objects: bool = False) -> list[str]:
    """Return the names of the first ClassLabel within the feature `objects`."""
    if isinstance(node, Mapping):
        if in_objects and "class_label" in node:
            names = node["class_label"]["names"]
            return names if isinstance(names, list) else [names[str(n)] for n in range(len(names))]
        in_objects = in_objects or node.get("name") == "objects"
        node = list(node.values())
    children = node if isinstance(node, list) else []
    return next(filter(None, (_class_names(child, in_objects) for child in children)), [])
