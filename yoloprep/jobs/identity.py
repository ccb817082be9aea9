"""What makes two runs the same job."""

import hashlib
import json
import os
from collections.abc import Iterator
from typing import Any

import numpy as np

from yoloprep.dataset import Dataset
from yoloprep.version import versions

Identity = dict[str, dict[str, Any]]


def identity_of(settings: dict[str, Any], code: str, dataset: Dataset, redraws: bool) -> Identity:
    images, objects, outline = dataset.images, dataset.objects, dataset.objects.outline
    columns = (objects.image, objects.label, objects.box, objects.keypoints)
    numbers = (objects.score, objects.area)
    flags = (objects.difficult, objects.truncated, objects.crowd)
    rings = (outline.points, outline.ring_sizes, outline.ring_counts)
    masks = objects.mask[objects.mask.astype(bool)].tolist()
    inputs = {
        "the classes": _digest(
            dataset.classes, dataset.task, dataset.skeletons, dataset.category_ids
        ),
        "the list of images": _digest(
            images.path.tolist(), images.name.tolist(), images.id.tolist(), images.split
        ),
        "an image file (its length or time of change)": _digest(
            images.stamp, images.size, images.orientation
        ),
        "the labels": _digest(*columns, *numbers, *flags, masks, *rings),
        "the code of a custom step": _digest(code),
    }
    libraries = versions(draws=redraws or dataset.task == "obb")
    identity = {"settings": settings, "versions": libraries, "inputs": inputs}
    as_read_back: Identity = json.loads(json.dumps(identity, default=os.fspath))
    return as_read_back


def _digest(*values: Any) -> str:
    digest = hashlib.sha256()
    for value in values:
        array = isinstance(value, np.ndarray)
        digest.update(np.ascontiguousarray(value).data if array else json.dumps(value).encode())
    return digest.hexdigest()[:16]


def differences(before: Identity, now: Identity) -> Iterator[str]:
    """Settings decide how inputs are prepared, so inputs count only while those are the same."""
    for section, values in now.items():
        if section == "inputs" and before.get("settings") != now["settings"]:
            continue
        for name, value in values.items():
            if (old := before.get(section, {}).get(name)) != value:
                changed = f"{name} was {json.dumps(old)} and is {json.dumps(value)}"
                yield f"{name} changed" if section == "inputs" else changed
