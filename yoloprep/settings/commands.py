"""The settings that belong to one command each."""

from dataclasses import KW_ONLY, dataclass

from yoloprep.core.errors import UsageError
from yoloprep.settings.fields import Settings, setting
from yoloprep.settings.options import SHARE, Names

SIDES = (16, 16384)  # the least and most pixels along a side of a new image


@dataclass(frozen=True, kw_only=True)
class Fit(Settings):
    """How `convert` resizes images, with nothing random."""

    imgsz: int | None = setting(None, "Resize every image to this square.", between=SIDES)
    fit: str = setting(
        "letterbox", "Pad to the square, or stretch to it.", choices=("letterbox", "stretch")
    )
    max_side: int | None = setting(
        None, "Shrink images with a longer side than this, keeping their shape.", between=SIDES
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


@dataclass(frozen=True)
class Grid(Settings):
    """The shape and meaning of YOLOv1 targets."""

    grid: int = setting(7, "S: cells along each side.", between=(1, 256))
    _: KW_ONLY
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
