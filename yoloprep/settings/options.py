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
            "--split takes percentages for train/val/test that add up to 100, such as 80/10/10"
            f" or 80/20, not {text!r}"
        )
    return tuple(number / total for number in [*numbers, 0, 0][:3])


def _parse_part(text: str, flag: str) -> tuple[int, int]:
    """Return the index and the count from a text such as 0/5."""
    match = re.fullmatch(r"(\d{1,6})/(\d{1,6})", text)
    if not match or int(match[1]) >= int(match[2]):
        raise UsageError(
            f"{flag} takes a part and the number of parts, from 0/5 to 4/5 for five, not {text!r}"
        )
    return int(match[1]), int(match[2])


@dataclass(frozen=True, kw_only=True)
class VocOptions(Settings):
    """How VOC files are read and written."""

    voc_coords: str = setting(
        "raw",
        "How VOC files count pixels. raw takes the numbers as they are, devkit counts xmin and"
        " ymin from 1, and shift counts all four from 1.",
        "reading",
        choices=("raw", "devkit", "shift"),
    )
    voc_parts: bool = setting(False, "Read VOC <part> boxes as objects too.", "reading")


@dataclass(frozen=True, kw_only=True)
class ReadOptions(Settings):
    """Where the files of a source are, and what they mean."""

    source_format: str = setting(
        "auto", "The format of SRC, if it is not recognised by itself.", "format", flag="--from"
    )
    images_dir: StrPath | None = setting(
        None,
        "The folder with the images, if they are not found near the labels.",
        "reading",
        metavar="DIR",
    )
    task: str | None = setting(
        None,
        "The kind of labels to use. detect is boxes, segment polygons, pose keypoints, and obb"
        " rotated boxes. Default: what a YOLO source holds, else detect; COCO output keeps all"
        " that the source has.",
        "reading",
        choices=TASKS,
    )
    names: StrPath | Names | None = setting(
        None,
        "The names of the source's classes, in the order of their numbers. Use it if the class"
        " list is lost or wrong. When sources are merged, it is only for those without a list.",
        "reading",
        metavar="FILE|a,b,c",
    )
    first_category: int | None = setting(
        None,
        "The category id of the first class in a COCO results list: 0 or 1. It is only needed if"
        " the predictions do not tell.",
        "reading",
        between=(0, 1),
        metavar="0|1",
    )
    columns: str | None = setting(
        None,
        "What the columns of a CSV file hold. Give their headings, as in"
        " image=photo,class=species, or say what each holds in turn, as in"
        " image,class,xmin,ymin,w,h.",
        "reading",
        metavar="ROLE=NAME,...",
    )
    encoding: str | None = setting(
        None,
        "The encoding of the label files, such as gbk or cp1252. Default: UTF-8.",
        "reading",
        metavar="NAME",
    )
    exif: str = setting(
        "upright",
        "Whether photos that are stored on their side were labelled upright or as stored. It is"
        " only used where the labels do not tell.",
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
        "How many bits the camera recorded in 16-bit images. They are brightened to fit, and 16"
        " leaves them as they are. Default: the least of 10, 12, 14 and 16 that holds every"
        " image.",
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
        "The classes in the order that gives them their ids. Default: the source's class list,"
        " or else alphabetical order.",
        "classes",
        metavar="FILE|a,b,c|voc|coco",
    )
    rename: Names = setting(
        (),
        "Rename a class. Giving two classes the same name joins them.",
        "classes",
        metavar="OLD=NEW,...",
    )
    keep: Names = setting(
        (), "Keep only the objects of these classes.", "classes", metavar="a,b,..."
    )
    drop: Names = setting(
        (), "Leave out the objects of these classes.", "classes", metavar="a,b,..."
    )
    emptied: str = setting(
        "keep",
        "What to do with an image once all its objects are filtered out.",
        "classes",
        choices=("keep", "drop"),
    )
    difficult: str = setting(
        "keep",
        "What to do with objects that are marked as difficult, as in VOC.",
        "classes",
        choices=("keep", "drop"),
    )
    crowd: str | None = setting(
        None,
        "What to do with COCO's crowds, where one label covers many objects. Default: drop them"
        " if the output format cannot mark them.",
        "classes",
        choices=("keep", "drop"),
    )
    min_score: float = setting(
        0.0,
        "Leave out predicted objects with a confidence below this, from 0 to 1.",
        "classes",
        between=SHARE,
    )
    min_box: float = setting(
        0.0,
        "Leave out objects that are narrower or lower than this many pixels.",
        "classes",
        between=(0, math.inf),
        metavar="PX",
    )


@dataclass(frozen=True, kw_only=True)
class PredictionOptions(Settings):
    """A model's predictions for the images of a source."""

    predictions: StrPath | None = setting(
        None,
        "The file or folder with a model's predictions for the images of SRC. It may hold YOLO"
        " text files, a COCO results list, or a dataset with scores. Except in audit, the"
        " predictions replace the labels.",
        "predictions",
        metavar="PATH",
    )
    unpredicted: str = setting(
        "auto",
        "What it means when an image has no predictions. With empty, the model found nothing in"
        " it; with skip, the model was not run on it.",
        "predictions",
        choices=("auto", "empty", "skip"),
    )


@dataclass(frozen=True, kw_only=True)
class SelectionOptions(Settings):
    """Which images to take."""

    name: Names = setting(
        (),
        "Take only images whose path contains this text. * and ? are wildcards.",
        "choosing",
        metavar="PATTERN",
    )
    exclude: Names = setting(
        (),
        "Leave out images whose path contains this text. * and ? are wildcards.",
        "choosing",
        metavar="PATTERN",
    )
    with_class: Names = setting(
        (),
        "Take only images that show one of these classes. They keep all their labels.",
        "choosing",
        metavar="a,b,...",
        flag="--class",
    )
    sample: int | str | None = setting(
        None,
        "Take a random sample of this many images, or of this percentage. Splits and classes"
        " keep their proportions.",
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

    dedupe: bool = setting(
        False, "Where several images show the same picture, keep only one.", "choosing"
    )
    duplicates: str = setting(
        "similar",
        "Which images count as duplicates for --dedupe and --split.",
        "choosing",
        choices=("similar", "identical"),
    )
    split: str | None = setting(
        None,
        "Divide the images into train, val and test by these percentages. Each class is spread"
        " evenly, and duplicates stay in one split. Default: keep the source's splits.",
        "splitting",
        metavar="80/10/10",
    )
    like: StrPath | None = setting(
        None,
        "Keep the splits and class ids of an earlier version of the dataset.",
        "splitting",
        metavar="OLD",
    )
    fold: str | None = setting(
        None,
        "For cross-validation, divide the images into K parts and make part I the val split. I"
        " counts from 0. A test split stays as it is.",
        "splitting",
        metavar="I/K",
    )
    group_by: str | None = setting(
        None,
        "Keep related images, such as those of one video, in one split. Images are related if"
        " this regular expression matches the same text in their paths, or captures the same"
        " groups.",
        "splitting",
        metavar="REGEX",
    )
    seed: int = setting(
        0,
        "The seed for all random choices. The same seed gives the same result.",
        "splitting",
        between=(0, math.inf),
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        self.split_rule()
        if self.group_by and not (self.split or self.like or self.fold):
            raise UsageError("--group-by only works when splitting; add --split 80/10/10")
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
        "How to put unchanged images into OUT. link (a hard link) and symlink save disk space,"
        " and none writes only labels. Images that a trainer would misread are always saved"
        " again.",
        "writing",
        choices=("copy", "link", "symlink", "none"),
    )
    image_format: str | None = setting(
        None,
        "The file type of new images. Default: JPEG, but PNG for 16 bits or transparency, and"
        " TIFF for multispectral images.",
        "writing",
        choices=("jpg", "png"),
    )
    quality: int = setting(
        95,
        "The JPEG quality of new images and of photos that are saved upright, from 1 to 100.",
        "writing",
        between=(1, 100),
    )
    image_ids: str = setting(
        "count",
        "How to choose image ids in COCO output. count numbers them from 1, stem uses the file's"
        " name, and source keeps the source's ids.",
        "writing",
        choices=("count", "stem", "source"),
    )
    category_ids: str | None = setting(
        None,
        "Whether category ids in COCO output start at 1, start at 0, or stay as in the source."
        " Default: those of --like or of the dataset that is replaced, or else from 1.",
        "writing",
        choices=("1", "0", "source"),
    )


@dataclass(frozen=True, kw_only=True)
class ErrorPolicy(Settings):
    """Which findings stop a command."""

    strict: bool = setting(False, "Treat warnings and repairs as errors.", "policy")
    skip_bad: bool = setting(False, "Leave out the images that have errors, and go on.", "policy")


@dataclass(frozen=True, kw_only=True)
class JobOptions(Settings):
    """How a run treats the output folder. These never change the bytes of a new dataset."""

    overwrite: bool = setting(False, "Replace what yoloprep wrote in OUT before.", "job")
    discard_edits: bool = setting(
        False, "Let --overwrite replace files that were edited after yoloprep wrote them.", "job"
    )
    resume: bool = setting(False, "Finish an interrupted run.", "job")
    dry_run: bool = setting(
        False, "Show what would be written and how large it would be, but write nothing.", "job"
    )
    shard: str | None = setting(
        None,
        "Share the work among N machines, and do part I here. I counts from 0. The last part to"
        " finish completes OUT.",
        "job",
        metavar="I/N",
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
        None,
        "Run on the Dask cluster at this address. Its workers must see the same files.",
        "job",
        metavar="ADDRESS",
    )
    jobs: int | None = setting(
        None,
        "How many processes to use. Default: one for each CPU core.",
        "running",
        between=(1, 4096),
    )
    quiet: bool = setting(False, "Print no progress bar, and no messages except errors.", "running")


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
