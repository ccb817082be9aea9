"""Saving pictures and pages, never over a file that yoloprep did not write."""

import os
from collections.abc import Iterable
from dataclasses import dataclass

from yoloprep.core.errors import UsageError
from yoloprep.core.findings import Finding
from yoloprep.core.results import Result
from yoloprep.files.folder import SIGNATURE as SIGNATURE
from yoloprep.files.folder import Folder, is_signed


@dataclass(frozen=True)
class Written(Result):
    output: str
    shown: list[str]  # the names of the images in it
    findings: list[Finding]


def require_ours(paths: Iterable[str]) -> None:
    for path in filter(os.path.lexists, paths):
        if not is_signed(path):
            raise UsageError(f"{path} exists, and is no preview or report; choose another name")


def save(path: str, content: bytes) -> None:
    folder, name = os.path.split(path)
    os.makedirs(folder, exist_ok=True)
    part = f".{name}.{os.getpid()}"
    Folder(folder).write(part, content)
    os.replace(os.path.join(folder, part), path)
