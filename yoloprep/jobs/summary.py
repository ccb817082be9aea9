"""What a writing command did."""

from dataclasses import dataclass, field
from typing import Any

from yoloprep.core.findings import Finding


@dataclass(frozen=True)
class ImageCounts:
    written: int
    new: int  # of those written, the ones that yoloprep drew
    backgrounds: int  # of those written, the ones without objects
    splits: dict[str, int]
    dropped: dict[str, int]  # source images, by reason


@dataclass(frozen=True)
class ObjectCounts:
    """`read` = `written` + the sum of `dropped`."""

    in_source: int
    read: int  # an object counts once for each output that its image goes into
    written: int
    dropped: dict[str, int]  # by reason


@dataclass(frozen=True)
class ClassCounts:
    name: str
    train_before: int
    train: int
    val: int
    test: int


@dataclass(frozen=True)
class Summary:
    command: str
    status: str  # complete, partial (other shards are still to finish) or dry-run
    output: str
    task: str | None
    images: ImageCounts
    objects: ObjectCounts
    classes: list[ClassCounts]  # in index order
    bytes: int  # an estimate, in a dry run
    findings: list[Finding] = field(default_factory=list)

    def as_json(self) -> dict[str, Any]:
        return vars(self) | {
            "images": vars(self.images),
            "objects": vars(self.objects),
            "classes": [vars(counts) for counts in self.classes],
            "findings": [finding.as_json() for finding in self.findings],
        }
