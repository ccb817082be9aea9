"""The settings that belong to one command each."""

from dataclasses import KW_ONLY, dataclass

from yoloprep.core.errors import UsageError
from yoloprep.settings.fields import Settings, setting
from yoloprep.settings.options import SHARE, Names

SIDES = (16, 16384)  # the least and most pixels along a side of a new image


@dataclass(frozen=True, kw_only=True)
class Fit(Settings):
    """How `convert` resizes images, with nothing random."""

    imgsz: int | None = setting(
        None, "Resize every image to a square of this many pixels.", between=SIDES
    )
    fit: str = setting(
        "letterbox",
        "How images are made square for --imgsz. letterbox adds grey borders, and stretch"
        " distorts the picture.",
        choices=("letterbox", "stretch"),
    )
    max_side: int | None = setting(
        None, "Shrink large images until their longer side has this many pixels.", between=SIDES
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.imgsz and self.max_side:
            raise UsageError("--imgsz and --max-side both set the size; choose one")


@dataclass(frozen=True, kw_only=True)
class Visibility(Settings):
    """When what is left of an object is too little to label."""

    min_size: float = setting(
        2.0,
        "Drop an object's label if it ends up smaller than this many pixels. For an object that"
        " was cut, its shorter side counts; for a whole one, its longer side.",
        "labels",
        between=(0, SIDES[1]),
    )
    min_visibility: float = setting(
        0.1,
        "Drop an object's label if less than this share of it is still visible, from 0 to 1.",
        "labels",
        between=SHARE,
    )
    erase_dropped: bool = setting(
        False,
        "In new images, paint grey over crowds and over objects whose labels were dropped.",
        "labels",
    )


@dataclass(frozen=True, kw_only=True)
class Tiling(Visibility):
    size: int = setting(1024, "The width and height of a tile, in pixels.", between=SIDES)
    overlap: float = setting(
        0.2,
        "How much neighbouring tiles overlap, where 0.2 is a fifth of a tile.",
        between=(0, 0.9),
    )
    empty_share: float = setting(
        0.1,
        "The largest share of tiles that may have no objects, from 0 to 1. It applies to each"
        " split, and 1 keeps all tiles.",
        between=SHARE,
    )


@dataclass(frozen=True)
class Grid(Settings):
    """The shape and meaning of YOLOv1 targets."""

    grid: int = setting(
        7, "The number of grid cells along each side of an image (S).", between=(1, 256)
    )
    _: KW_ONLY
    boxes: int = setting(2, "The number of boxes in each cell (B).", between=(1, 16))
    num_classes: int | None = setting(
        None,
        "The number of classes to leave room for (C). Default: as many as there are.",
        between=(1, 100_000),
    )
    layout: str = setting(
        "boxes-first",
        "The order of the values in each cell.",
        choices=("boxes-first", "classes-first", "darknet"),
    )
    collision: str = setting(
        "largest",
        "Which object to keep when several fall in one cell. slots keeps the B largest.",
        choices=("largest", "first", "last", "slots"),
    )
    imgsz: int | None = setting(
        None,
        "Also write the images, stretched to a square of this many pixels. They go into"
        " images.npy as RGB.",
        between=SIDES,
    )
    pixels: str = setting(
        "uint8",
        "How images.npy stores pixels. uint8 is 0 to 255 in NHWC order, float32 is 0 to 1 in"
        " NCHW order, and imagenet is float32 normalised by ImageNet's mean and deviation.",
        choices=("uint8", "float32", "imagenet"),
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.layout == "darknet" and self.collision == "slots":
            raise UsageError(
                "--layout darknet holds one object in each cell; leave out --collision slots"
            )
        if self.pixels != "uint8" and not self.imgsz:
            raise UsageError("--pixels only applies when images are written; add --imgsz 448")


@dataclass(frozen=True, kw_only=True)
class Sampling(Settings):
    """Which images a preview shows."""

    count: int = setting(16, "How many images to show.", between=(1, 10_000))
    with_class: Names = setting(
        (),
        "Show only images that have one of these classes.",
        "choosing",
        metavar="a,b,...",
        flag="--class",
    )
    in_split: str | None = setting(
        None, "Show only images of this split.", choices=("train", "val", "test")
    )
    name: str | None = setting(
        None, "Show only images whose name contains this text. * and ? are wildcards.", "choosing"
    )


@dataclass(frozen=True, kw_only=True)
class Training(Settings):
    """The trainer that statistics are judged for."""

    imgsz: int = setting(640, "The image size that you will train at, in pixels.", between=SIDES)
    tiny: int = setting(
        8,
        "Count an object as tiny if a side has fewer pixels than this at --imgsz.",
        between=(1, SIDES[1]),
    )
    grid: int = setting(
        Grid.grid,
        "For YOLOv1, count the objects that are lost in a grid with this many cells a side.",
        between=(1, 256),
    )
