"""Saving pictures and pages, never over a file that yoloprep did not write."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from yoloprep.errors import UsageError
from yoloprep.findings import Finding
from yoloprep.folder import Folder

SIGNATURE = "Made by yoloprep for review"  # near the start of every such file


@dataclass(frozen=True)
class Written:
    output: str
    shown: list[str]  # the names of the images in it
    findings: list[Finding]

    def as_json(self) -> dict[str, Any]:
        return vars(self) | {"findings": [finding.as_json() for finding in self.findings]}


def require_ours(paths: Iterable[str]) -> None:
    for path in filter(os.path.lexists, paths):
        if os.path.isfile(path):
            with open(path, "rb") as file:
                if SIGNATURE.encode() in file.read(1024):
                    continue
        raise UsageError(f"{path} exists, and is no preview or report; choose another name")


def save(path: str, content: bytes) -> None:
    folder, name = os.path.split(path)
    os.makedirs(folder, exist_ok=True)
    part = f".{name}.{os.getpid()}"
    Folder(folder).write(part, content)
    os.replace(os.path.join(folder, part), path)
