"""yoloprep.json: the record, in every output, of the run that wrote it."""

import json
import os
from typing import Any

import msgspec

RUN_RECORD = "yoloprep.json"
FORMAT_VERSION = 1


class RunRecord(msgspec.Struct, kw_only=True):
    """The fields of the file, in its order. Those from `command` to `bytes` are the summary's."""

    format_version: int = FORMAT_VERSION
    command: str
    status: str
    task: str | None
    images: dict[str, Any]
    objects: dict[str, Any]
    classes: list[dict[str, Any]]
    bytes: int
    sources: list[str]  # absolute paths
    renamed: dict[str, str]  # the source file of each image that got a new name
    split_rule: dict[str, Any] | None = None  # version 0.1.0 recorded none
    absent: dict[str, str] = {}  # the split of each image that has one, but was left out
    settings: dict[str, Any]
    versions: dict[str, str]

    def text(self) -> str:
        """Return the content of the file."""
        return json.dumps(msgspec.structs.asdict(self), indent=1)


def has_run_record(folder: str | os.PathLike[str]) -> bool:
    """Return whether the folder is a finished output of yoloprep."""
    return os.path.exists(os.path.join(folder, RUN_RECORD))


def read_run_record(folder: str) -> RunRecord | None:
    """Return the folder's run record, or None if it is missing or damaged."""
    try:
        with open(os.path.join(folder, RUN_RECORD), "rb") as file:
            fields = json.load(file)  # msgspec would reject paths that are not valid UTF-8
        return msgspec.convert(fields, RunRecord)
    except OSError, ValueError, RecursionError:
        return None
