"""The options that commands share. Importing this stays cheap, since `--help` is built from it."""

import codecs
import math
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from yoloprep.errors import UsageError
from yoloprep.settings import Settings, setting

READABLE = ("voc", "coco", "yolo", "darknet", "labelme", "cvat", "kitti", "dota", "tensors")
WRITABLE = ("yolo", "voc", "coco", "darknet")
TASKS = ("detect", "segment", "pose", "obb")
SIDES = (16, 16384)  # of an image that yoloprep makes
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
class Options(Settings):
    """How to read, prepare and write. Each field is the command-line option of the same name."""

    source_format: str = setting(
        "auto", "The format of SRC.", "format", choices=("auto", *READABLE), flag="--from"
    )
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
    encoding: str | None = setting(
        None, "The encoding of text files without a BOM. Default: UTF-8.", "reading", metavar="NAME"
    )
    exif: str = setting(
        "upright",
        "What labels of an EXIF-turned image were drawn on, where its size cannot tell.",
        "reading",
        choices=("upright", "stored"),
    )
    bit_depth: int | None = setting(
        None,
        "How many bits the 16-bit images use; 16 leaves their values as they are."
        " Default: the least of 10, 12, 14 and 16 that holds every image.",
        "reading",
        between=(8, 16),
    )
    voc_coords: str = setting(
        "raw",
        "VOC corners: as they are, the minimum counted from 1, or both counted from 1.",
        "reading",
        choices=("raw", "devkit", "shift"),
    )
    voc_parts: bool = setting(False, "Read VOC <part> boxes as objects too.", "reading")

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

    strict: bool = setting(False, "Fail on repairs and warnings too.", "policy")
    skip_bad: bool = setting(False, "Go on without files that cannot be read.", "policy")

    overwrite: bool = setting(False, "Replace what yoloprep wrote in OUT before.", "job")
    discard_edits: bool = setting(
        False, "Let --overwrite replace files that were edited after yoloprep wrote them.", "job"
    )
    resume: bool = setting(False, "Finish an interrupted run.", "job")
    dry_run: bool = setting(False, "Report counts and expected size; write nothing.", "job")
    shard: str | None = setting(
        None, "Do part I of N, from 0; the last to finish completes OUT.", "job", metavar="I/N"
    )
    scheduler: str | None = setting(
        None, "Run on this Dask cluster, which shares the file system.", "job", metavar="ADDRESS"
    )
    jobs: int | None = setting(
        None, "Worker processes. Default: every core.", "running", between=(1, 4096)
    )
    quiet: bool = setting(False, "No progress bar, and no messages but errors.", "running")

    def __post_init__(self) -> None:
        super().__post_init__()
        self.split_rule()
        self.shard_of()
        self.sample_size(1)
        if self.group_by and not (self.split or self.like or self.fold):
            raise UsageError("--group-by says how to split; add --split 80/10/10")
        try:
            re.compile(self.group_by or "")
            codecs.encode("", self.encoding or "utf-8").decode()
        except re.error as error:
            raise UsageError(f"--group-by is not a regular expression: {error}") from None
        except LookupError, TypeError, AttributeError:
            raise UsageError(f"--encoding {self.encoding} is unknown; try gbk or cp1252") from None

    def split_rule(self) -> SplitRule:
        shares = None if self.split is None else parse_shares(self.split)
        fold = None if self.fold is None else _parse_part(self.fold, "--fold")
        if fold and not 2 <= fold[1] <= _MOST_FOLDS:
            raise UsageError(f"--fold takes 2 to {_MOST_FOLDS} folds, such as 0/5")
        return SplitRule(shares, fold, self.group_by, self.duplicates, self.seed)

    def shard_of(self) -> tuple[int, int]:
        """This run's index, and how many runs share the job."""
        return (0, 1) if self.shard is None else _parse_part(self.shard, "--shard")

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
class Fit(Settings):
    """The validation path: one size for every image, with nothing random."""

    imgsz: int | None = setting(None, "Resize every image to this square.", between=SIDES)
    fit: str = setting(
        "letterbox", "Pad to the square, or stretch to it.", choices=("letterbox", "stretch")
    )


@dataclass(frozen=True, kw_only=True)
class Visibility(Settings):
    """When what is left of an object is too little to label."""

    min_size: float = setting(
        2.0,
        "Drop a cut object with one side under this many pixels, an uncut one with both.",
        "labels",
        between=(0, SIDES[1]),
    )
    min_visibility: float = setting(
        0.1, "Drop a cut or covered object that shows less than this.", "labels", between=SHARE
    )
    erase_dropped: bool = setting(
        False, "In new images, paint grey over what shows of dropped objects and crowds.", "labels"
    )


@dataclass(frozen=True, kw_only=True)
class Tiling(Visibility):
    size: int = setting(1024, "The side of a tile.", between=SIDES)
    overlap: float = setting(0.2, "The share of a tile that the next repeats.", between=(0, 0.9))
    empty_share: float = setting(
        0.1, "The largest share of a split's tiles that may be empty; 1 keeps all.", between=SHARE
    )


@dataclass(frozen=True, kw_only=True)
class Grid(Settings):
    """The shape and meaning of YOLOv1 targets."""

    grid: int = setting(7, "S: cells along each side.", between=(1, 256))
    boxes: int = setting(2, "B: box slots in a cell.", between=(1, 16))
    num_classes: int | None = setting(
        None, "C: pad the class table to this many. Default: its length.", between=(1, 100_000)
    )
    layout: str = setting(
        "boxes-first", "The order of channels.", choices=("boxes-first", "classes-first", "darknet")
    )
    collision: str = setting(
        "largest",
        "Which objects a shared cell keeps; slots keeps the B largest.",
        choices=("largest", "first", "last", "slots"),
    )
    imgsz: int | None = setting(
        None, "Also write images.npy: RGB, stretched to this square.", between=SIDES
    )
    pixels: str = setting(
        "uint8",
        "images.npy as uint8 NHWC, or as float32 NCHW in 0..1 or by ImageNet's mean and deviation.",
        choices=("uint8", "float32", "imagenet"),
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.layout == "darknet" and self.collision == "slots":
            raise UsageError("the darknet layout has one slot a cell; choose another --collision")
        if self.pixels != "uint8" and not self.imgsz:
            raise UsageError("--pixels describes images.npy; add --imgsz 448")


@dataclass(frozen=True, kw_only=True)
class Sampling(Settings):
    """Which images a preview shows."""

    count: int = setting(16, "How many images.", between=(1, 10_000))
    with_class: Names = setting(
        (), "Only images with one of these.", "choosing", metavar="a,b,...", flag="--class"
    )
    in_split: str | None = setting(None, "Only this split.", choices=("train", "val", "test"))
    name: str | None = setting(
        None, "Only images whose names hold this, or match it with * and ?.", "choosing"
    )


@dataclass(frozen=True, kw_only=True)
class Training(Settings):
    """The trainer that statistics are judged for."""

    imgsz: int = setting(640, "The side that images will be trained at.", between=SIDES)
    tiny: int = setting(
        8, "An object with a side under this many pixels there is tiny.", between=(1, SIDES[1])
    )
    grid: int = setting(Grid.grid, "The YOLOv1 grid whose losses to count.", between=(1, 256))
