"""What a writing command did."""

from dataclasses import dataclass, field

from yoloprep.core.findings import Finding
from yoloprep.core.results import Result


@dataclass(frozen=True)
class ImageCounts(Result):
    """How many images were written, and how many left out."""

    written: int
    new: int  # of those written, the ones that yoloprep rendered
    backgrounds: int  # of those written, the ones without objects
    splits: dict[str, int]
    dropped: dict[str, int]  # source images, by reason


@dataclass(frozen=True)
class ObjectCounts(Result):
    """What became of the objects: `read` = `written` + the sum of `dropped`."""

    in_source: int
    read: int  # an object counts once for each output that its image goes into
    written: int
    dropped: dict[str, int]  # by reason


@dataclass(frozen=True)
class ClassCounts(Result):
    """The objects of one class: in train before the job, and in each split of the output."""

    name: str
    train_before: int
    train: int
    val: int
    test: int
    id: int | None = None  # in the label files, if those give classes by number


@dataclass(frozen=True)
class TrainingStart(Result):
    """How to start a trainer on the output."""

    trainer: str
    lines: list[str]  # a shell command, or Python code


@dataclass(frozen=True)
class Summary(Result):
    """The result of a writing command, with the fields that `--json` prints."""

    command: str
    status: str  # complete, partial (other shards are still to finish) or dry-run
    output: str
    task: str | None
    images: ImageCounts
    objects: ObjectCounts
    classes: list[ClassCounts]  # in index order
    bytes: int  # an estimate, in a dry run
    findings: list[Finding] = field(default_factory=list)
    training: TrainingStart | None = None  # only for an output that is ready to train on
