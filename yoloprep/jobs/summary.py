"""What a writing command did."""

from dataclasses import dataclass, field

from yoloprep.core.findings import Finding
from yoloprep.core.results import Result


@dataclass(frozen=True)
class ImageCounts(Result):
    written: int
    new: int  # of those written, the ones that yoloprep drew
    backgrounds: int  # of those written, the ones without objects
    splits: dict[str, int]
    dropped: dict[str, int]  # source images, by reason


@dataclass(frozen=True)
class ObjectCounts(Result):
    """`read` = `written` + the sum of `dropped`."""

    in_source: int
    read: int  # an object counts once for each output that its image goes into
    written: int
    dropped: dict[str, int]  # by reason


@dataclass(frozen=True)
class ClassCounts(Result):
    name: str
    train_before: int
    train: int
    val: int
    test: int


@dataclass(frozen=True)
class Summary(Result):
    command: str
    status: str  # complete, partial (other shards are still to finish) or dry-run
    output: str
    task: str | None
    images: ImageCounts
    objects: ObjectCounts
    classes: list[ClassCounts]  # in index order
    bytes: int  # an estimate, in a dry run
    findings: list[Finding] = field(default_factory=list)
