"""What is wrong with a dataset, and the count of what became of its objects."""

import os
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, SupportsInt

from yoloprep.core.codes import REMEDY, SEVERITY
from yoloprep.core.errors import YoloprepError


class LabelledBox(NamedTuple):
    """An object that a finding is about."""

    name: str  # of its class
    box: tuple[float, float, float, float]  # x1, y1, x2, y2

    def __str__(self) -> str:
        edges = ", ".join(f"{edge:.6g}" for edge in self.box)
        return f"{self.name!r} at ({edges})"


class Finding(NamedTuple):
    """One thing that is wrong with a file, or worth knowing about it."""

    code: str
    file: str
    message: str
    line: int = 0  # 0 where the file has no lines to speak of
    image: str = ""  # the picture concerned, where that is not `file`
    objects: tuple[LabelledBox, ...] = ()  # for the report to mark in that picture

    @property
    def severity(self) -> str:
        return SEVERITY[self.code]

    def __str__(self) -> str:
        place = short_path(self.file) + (f":{self.line}" if self.line else "")
        return f"{place}: {self.message}" if place else self.message

    def as_json(self) -> dict[str, Any]:
        return {
            "code": self.code,
            "severity": self.severity,
            "file": self.file or None,
            "line": self.line or None,
            "message": self.message,
            "remedy": REMEDY[self.code],
        }


class DatasetError(YoloprepError):
    """The input has faults that stop the job. `findings` names every one."""

    def __init__(self, message: str, findings: list[Finding]) -> None:
        super().__init__(message, findings)
        self.findings = findings

    def __str__(self) -> str:
        return str(self.args[0])


@dataclass
class Ledger:
    """Findings, and object counts such that `read` = objects kept + objects `dropped`."""

    findings: list[Finding] = field(default_factory=list)
    read: int = 0
    dropped: Counter[str] = field(default_factory=Counter)
    images_dropped: Counter[str] = field(default_factory=Counter)
    # Images that show an object which no label can carry, and so are never backgrounds. Each is
    # a label file and the image's name in it, or "" where the file describes only one image.
    incomplete: set[tuple[str, str]] = field(default_factory=set)

    def report(self, code: str, file: str, message: str, line: int = 0, image: str = "") -> None:
        self.findings.append(Finding(code, file, message, line, image))

    def drop(self, reason: str, count: SupportsInt) -> None:
        """Count objects that are left out for this reason."""
        if count:
            self.dropped[reason] += int(count)

    def absorb(self, other: Ledger) -> None:
        """Add another ledger's findings and counts to this one."""
        self.findings += other.findings
        self.read += other.read
        self.dropped.update(other.dropped)
        self.images_dropped.update(other.images_dropped)
        self.incomplete |= other.incomplete


def failing(findings: Iterable[Finding], *, strict: bool, skip_bad: bool) -> list[Finding]:
    """Return the findings that stop a job under --strict and --skip-bad."""
    fatal = []
    if not skip_bad:
        fatal.append("error")
    if strict:
        fatal += ["warning", "repair"]
    return [finding for finding in findings if finding.severity in fatal]


def enforce(findings: list[Finding], *, strict: bool, skip_bad: bool) -> None:
    """Raise DatasetError if any of the findings stops the job."""
    fatal = failing(findings, strict=strict, skip_bad=skip_bad)
    if not fatal:
        return
    if any(finding.severity == "error" for finding in fatal):
        advice = "Correct the files, or add --skip-bad to leave their images out"
    else:
        advice = "Correct the files, or leave out --strict"
    raise DatasetError(
        f"stopped by {counted(len(fatal), 'fault')} in the input. {advice}", findings
    )


def by_code(findings: Iterable[Finding]) -> dict[str, list[Finding]]:
    """Group findings by their code, the gravest first."""
    groups: dict[str, list[Finding]] = {code: [] for code in SEVERITY}
    for finding in findings:
        groups[finding.code].append(finding)
    return {code: group for code, group in groups.items() if group}


def short_path(path: str) -> str:
    """Return the path relative to the working folder, if it lies within it."""
    return path.removeprefix(os.path.join(os.getcwd(), ""))


def counted(count: int, noun: str) -> str:
    """Return a count with its noun, such as "1 image" or "1,200 images"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
