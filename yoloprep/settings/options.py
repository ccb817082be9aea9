"""The options that commands share, in small groups.

`Options` inherits from every group, so it is flat for users. A function names the group that it
uses as its parameter's type. Importing this module stays cheap, since `--help` is built from it.
"""

import codecs
import math
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from yoloprep.core.errors import UsageError
from yoloprep.settings.columns import parse_columns
from yoloprep.settings.fields import Settings, setting

TASKS = ("detect", "segment", "pose", "obb")
SHARE = (0, 1)

StrPath = str | os.PathLike[str]
Names = str | Sequence[str]

_MOST_FOLDS = 100


class SplitRule(NamedTuple):
    """All that decides a new split. The run record keeps it for the next rebuild."""

    shares: tuple[float, ...] | None  # of train, val and test
    fold: tuple[int, int] | None
    group_by: str | None
    duplicates: str
    seed: int


def parse_shares(text: str) -> tuple[float, ...]:
    """Return the shares of train, val and test that a text such as 80/10/10 gives."""
    parts = re.split("[/,:]", text)
    numbers = [float(part) for part in parts if re.fullmatch(r" *\d*\.?\d+ *", part)]
    total = sum(numbers)
    whole = abs(total - 100) <= 1 or abs(total - 1) <= 0.011
    if len(numbers) != len(parts) or len(parts) > 3 or not whole:
        raise UsageError(
            f"--split takes train/val/test shares that add up to 100, such as 80/10/10"
            f" or 90/10, not {text!r}"
        )
    return tuple(number / total for number in [*numbers, 0, 0][:3])


def _parse_part(text: str, flag: str) -> tuple[int, int]:
    """Return the index and the count from a text such as 0/5."""
    match = re.fullmatch(r"(\d{1,6})/(\d{1,6})", text)
    if not match or int(match[1]) >= int(match[2]):
        raise UsageError(f"{flag} takes I/N with I from 0 to N-1, not {text!r}")
    return int(match[1]), int(match[2])


@dataclass(frozen=True, kw_only=True)
class VocOptions(Settings):
    """How VOC files are read and written."""

    voc_coords: str = setting(
        "raw",
        "VOC corners: as they are, the minimum counted from 1, or both counted from 1.",
        "reading",
        choices=("raw", "devkit", "shift"),
    )
    voc_parts: bool = setting(False, "Read VOC <part> boxes as objects too.", "reading")


@dataclass(frozen=True, kw_only=True)
class ReadOptions(Settings):
    """Where the files of a source are, and what they mean."""

    source_format: str = setting("auto", "The format of SRC.", "format", flag="--from")
    images_dir: StrPath | None = setting(
        None, "Where the images are, when they cannot be found from SRC.", "reading", metavar="DIR"
    )
    task: str | None = setting(
        None,
        "What the labels hold. Default: what a YOLO source holds, else detect;"
        " COCO output keeps all that the source has.",
        "reading",
        choices=TASKS,
    )
    names: StrPath | Names | None = setting(
        None,
        "The source's class list, in place of one that is lost or wrong; in a merge, lost only.",
        "reading",
        metavar="FILE|a,b,c",
    )
    columns: str | None = setting(
        None,
        "What a CSV file's columns hold, such as image=photo,class=species; or a role for each"
        " column in turn, such as image,class,xmin,ymin,w,h.",
        "reading",
        metavar="ROLE=NAME,...",
    )
    encoding: str | None = setting(
        None, "The encoding of text files without a BOM. Default: UTF-8.", "reading", metavar="NAME"
    )
    exif: str = setting(
        "upright",
        "What labels of an EXIF-turned image were drawn on, where its size cannot tell.",
        "reading",
        choices=("upright", "stored"),
    )
    every: int = setting(
        1,
        "Take every Nth frame of each video clip.",
        "choosing",
        between=(1, math.inf),
        metavar="N",
    )
    bit_depth: int | None = setting(
        None,
        "How many bits the 16-bit images use; 16 leaves their values as they are."
        " Default: the least of 10, 12, 14 and 16 that holds every image.",
        "reading",
        between=(8, 16),
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        parse_columns(self.columns)
        try:
            codecs.encode("", self.encoding or "utf-8").decode()
        except LookupError, TypeError, AttributeError:
            raise UsageError(f"--encoding {self.encoding} is unknown; try gbk or cp1252") from None


@dataclass(frozen=True, kw_only=True)
class ClassOptions(Settings):
    """The class table, and the filters on objects."""

    classes: StrPath | Names | None = setting(
        None,
        "Pin the class order. Default: the source's own table, else sorted names.",
        "classes",
        metavar="FILE|a,b,c|voc|coco",
    )
    rename: Names = setting((), "Rename or join classes.", "classes", metavar="OLD=NEW,...")
    keep: Names = setting((), "Keep only these classes.", "classes", metavar="a,b,...")
    drop: Names = setting((), "Leave these classes out.", "classes", metavar="a,b,...")
    emptied: str = setting(
        "keep", "Images whose every object was filtered out.", "classes", choices=("keep", "drop")
    )
    difficult: str = setting(
        "keep", "Objects marked difficult.", "classes", choices=("keep", "drop")
    )
    crowd: str | None = setting(
        None,
        "Crowd regions. Default: drop them where the output cannot flag them.",
        "classes",
        choices=("keep", "drop"),
    )
    min_score: float = setting(
        0.0, "Drop objects that carry a confidence below this.", "classes", between=SHARE
    )
    min_box: float = setting(
        0.0,
        "Drop objects with a side under this many pixels.",
        "classes",
        between=(0, math.inf),
        metavar="PX",
    )


@dataclass(frozen=True, kw_only=True)
class PredictionOptions(Settings):
    """A model's predictions for the images of a source."""

    predictions: StrPath | None = setting(
        None,
        "A model's predictions for the images of SRC: text rows, a JSON list, or a dataset with"
        " scores. Except in audit, they take the place of the labels.",
        "predictions",
        metavar="PATH",
    )
    unpredicted: str = setting(
        "auto",
        "Images that the predictions do not mention: the model found nothing in them (empty), or"
        " was not run on them (skip).",
        "predictions",
        choices=("auto", "empty", "skip"),
    )


@dataclass(frozen=True, kw_only=True)
class SelectionOptions(Settings):
    """Which images to take."""

    name: Names = setting(
        (),
        "Take only images whose path holds this text, or matches it with * and ?.",
        "choosing",
        metavar="PATTERN",
    )
    exclude: Names = setting(
        (), "Leave out images whose path holds or matches this.", "choosing", metavar="PATTERN"
    )
    with_class: Names = setting(
        (),
        "Take only images that show one of these classes, with all their labels.",
        "choosing",
        metavar="a,b,...",
        flag="--class",
    )
    sample: int | str | None = setting(
        None,
        "Take this many images, or this share. Every split and class keeps its share.",
        "choosing",
        metavar="N|N%",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        self.sample_size(1)

    def sample_size(self, count: int) -> int:
        """Return how many of `count` images --sample asks for."""
        if self.sample is None:
            return count
        text = str(self.sample).strip()
        if re.fullmatch(r"0*[1-9]\d{0,11}", text):
            return int(text)
        if re.fullmatch(r"\d*\.?\d+ *%", text) and 0 < float(text[:-1]) <= 100:
            return max(1, round(count * float(text[:-1]) / 100))
        raise UsageError(
            f"--sample takes a count such as 500, or a share such as 10%, not {text!r}"
        )


@dataclass(frozen=True, kw_only=True)
class SplitOptions(Settings):
    """How images are divided into train, val and test."""

    dedupe: bool = setting(False, "Keep one of each set of duplicate images.", "choosing")
    duplicates: str = setting(
        "similar",
        "Which images --dedupe and --split take for duplicates.",
        "choosing",
        choices=("similar", "identical"),
    )
    split: str | None = setting(
        None,
        "Split anew: seeded, stratified, stable and leak-free. Default: the source's own splits.",
        "splitting",
        metavar="80/10/10",
    )
    like: StrPath | None = setting(
        None, "Keep the splits and class ids of this earlier dataset.", "splitting", metavar="OLD"
    )
    fold: str | None = setting(
        None,
        "Make fold I of K, from 0, the val split. A test split stays as it is.",
        "splitting",
        metavar="I/K",
    )
    group_by: str | None = setting(
        None,
        "Images whose paths give the same match (or captured groups) stay in one split.",
        "splitting",
        metavar="REGEX",
    )
    seed: int = setting(0, "Decides everything random.", "splitting", between=(0, math.inf))

    def __post_init__(self) -> None:
        super().__post_init__()
        self.split_rule()
        if self.group_by and not (self.split or self.like or self.fold):
            raise UsageError("--group-by says how to split; add --split 80/10/10")
        try:
            re.compile(self.group_by or "")
        except re.error as error:
            raise UsageError(f"--group-by is not a regular expression: {error}") from None

    def split_rule(self) -> SplitRule:
        shares = None if self.split is None else parse_shares(self.split)
        fold = None if self.fold is None else _parse_part(self.fold, "--fold")
        if fold and not 2 <= fold[1] <= _MOST_FOLDS:
            raise UsageError(f"--fold takes 2 to {_MOST_FOLDS} folds, such as 0/5")
        return SplitRule(shares, fold, self.group_by, self.duplicates, self.seed)


@dataclass(frozen=True, kw_only=True)
class WriteOptions(VocOptions):
    """How images and labels are stored."""

    images: str = setting(
        "copy",
        "How unchanged images get into OUT. Those that loaders would misread are saved anew.",
        "writing",
        choices=("copy", "link", "symlink", "none"),
    )
    image_format: str | None = setting(
        None,
        "For new images. Default: JPEG; PNG for 16 bits or transparency; TIFF for bands.",
        "writing",
        choices=("jpg", "png"),
    )
    quality: int = setting(
        95, "JPEG quality of new images, and of photos saved upright.", "writing", between=(1, 100)
    )
    image_ids: str = setting(
        "count",
        "COCO image ids: counted from 1, the file's stem, or the source's.",
        "writing",
        choices=("count", "stem", "source"),
    )
    category_ids: str | None = setting(
        None,
        "COCO category ids: counted from 1, from 0, or the source's."
        " Default: those of --like, else from 1.",
        "writing",
        choices=("1", "0", "source"),
    )


@dataclass(frozen=True, kw_only=True)
class ErrorPolicy(Settings):
    """Which findings stop a command."""

    strict: bool = setting(False, "Fail on repairs and warnings too.", "policy")
    skip_bad: bool = setting(False, "Go on without files that cannot be read.", "policy")


@dataclass(frozen=True, kw_only=True)
class JobOptions(Settings):
    """How a run treats the output folder. These never change the bytes of a new dataset."""

    overwrite: bool = setting(False, "Replace what yoloprep wrote in OUT before.", "job")
    discard_edits: bool = setting(
        False, "Let --overwrite replace files that were edited after yoloprep wrote them.", "job"
    )
    resume: bool = setting(False, "Finish an interrupted run.", "job")
    dry_run: bool = setting(False, "Report counts and expected size; write nothing.", "job")
    shard: str | None = setting(
        None, "Do part I of N, from 0; the last to finish completes OUT.", "job", metavar="I/N"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        self.shard_of()

    def shard_of(self) -> tuple[int, int]:
        """This run's index, and how many runs share the job."""
        return (0, 1) if self.shard is None else _parse_part(self.shard, "--shard")


@dataclass(frozen=True, kw_only=True)
class WorkerOptions(Settings):
    """Where the work runs. These never change the bytes of a dataset."""

    scheduler: str | None = setting(
        None, "Run on this Dask cluster, which shares the file system.", "job", metavar="ADDRESS"
    )
    jobs: int | None = setting(
        None, "Worker processes. Default: every core.", "running", between=(1, 4096)
    )
    quiet: bool = setting(False, "No progress bar, and no messages but errors.", "running")


@dataclass(frozen=True, kw_only=True)
class SourceOptions(ErrorPolicy, ClassOptions, VocOptions, ReadOptions):
    """All that the reader of a format may depend on."""


@dataclass(frozen=True, kw_only=True)
class Options(
    WorkerOptions,
    JobOptions,
    WriteOptions,
    SplitOptions,
    SelectionOptions,
    PredictionOptions,
    SourceOptions,
):
    """How to read, prepare and write. Each field is the command-line option of the same name."""

    def as_json(self) -> dict[str, Any]:
        """Return the options that decide the bytes of the output."""
        others = {each.name for group in (JobOptions, WorkerOptions) for each in group.described()}
        return {name: value for name, value in super().as_json().items() if name not in others}
