"""The identity of a job, by which --resume and shards know earlier work as their own."""

import json
import os
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from xxhash import xxh3_64

from yoloprep.core.version import versions
from yoloprep.geometry.outlines import Outlines
from yoloprep.model.dataset import Dataset

Identity = dict[str, dict[str, Any]]  # in three sections: settings, versions and inputs


def identity_of(
    settings: dict[str, Any], code: str, dataset: Dataset, class_ids: Sequence[int], renders: bool
) -> Identity:
    """Return all that decides the bytes of a job's output, as it reads back from JSON.

    `code` is that of the custom steps. Each input is named as a message would name it.
    """
    images = dataset.images.columns()
    files = [images.pop(name) for name in ("file_stat", "size", "orientation")]
    inputs = {
        "the classes": _digest(dataset.classes, dataset.task, dataset.skeletons, list(class_ids)),
        "the list of images": _digest(*images.values()),
        "an image file (its size or modification time)": _digest(*files),
        "the labels": _digest(*dataset.objects.columns().values()),
        "the code of a custom step": _digest(code),
    }
    libraries = versions(draws=renders or dataset.task == "obb")
    identity = {"settings": settings, "versions": libraries, "inputs": inputs}
    as_read_back: Identity = json.loads(json.dumps(identity, default=os.fspath))
    return as_read_back


def _digest(*values: Any) -> str:
    """Return a checksum of arrays, outlines and plain values."""
    digest = xxh3_64()
    for value in values:
        for part in _as_bytes(value):
            digest.update(part)
    return digest.hexdigest()


def _as_bytes(value: Any) -> Iterator[bytes | memoryview]:
    if isinstance(value, Outlines):
        for array in (value.points, value.ring_sizes, value.ring_counts):
            yield from _as_bytes(array)
    elif isinstance(value, np.ndarray) and value.dtype != object:
        yield np.ascontiguousarray(value).data
    else:
        yield json.dumps(value, default=_as_plain).encode()


def _as_plain(value: Any) -> Any:
    return value.tolist() if isinstance(value, np.ndarray | np.generic) else repr(value)


def differences(before: Identity, now: Identity) -> list[str]:
    """Describe each way in which two jobs differ.

    Settings decide how inputs are prepared, so inputs are compared only if those are the same.
    """
    changes = []
    for section, values in now.items():
        if section == "inputs" and before.get("settings") != now["settings"]:
            continue
        for name, value in values.items():
            old = before.get(section, {}).get(name)
            if old == value:
                continue
            if section == "inputs":
                changes.append(f"{name} changed")
            else:
                changes.append(f"{name} was {json.dumps(old)} and is {json.dumps(value)}")
    return changes
