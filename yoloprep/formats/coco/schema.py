"""The records of a COCO file, as msgspec decodes and checks them."""

import math
from typing import Any

import msgspec

from yoloprep.files.images import too_large
from yoloprep.geometry import boxes, masks

Id = int | str
Xywh = tuple[float, float, float, float]  # left, top, width and height, in pixels

FLAGS = ("difficult", "truncated")  # among an annotation's attributes
FEWEST_POLYGON_VALUES = 6
_ROUNDING = 1e-5  # in pixels, between a bbox and the polygon that was written for it


class Image(msgspec.Struct, gc=False):
    id: Id
    file_name: str = ""
    coco_url: str | None = None  # all that LVIS has
    width: float | None = None
    height: float | None = None


class Category(msgspec.Struct):
    id: Id
    name: str | int
    supercategory: Any = None
    keypoints: list[str | int] | None = None
    skeleton: list[list[int]] | None = None
    flip_idx: list[int] | None = None


class Tables(msgspec.Struct):
    """A whole file, with its annotations left undecoded."""

    images: list[Image]
    categories: list[Category]
    annotations: list[msgspec.Raw] = []


class Rle(msgspec.Struct):
    """A run-length encoded mask."""

    size: tuple[int, int]  # height, width
    counts: list[int] | str

    def as_dict(self) -> masks.Rle:
        return {"counts": self.counts, "size": list(self.size)}


class _Attributes(msgspec.Struct, gc=False):
    rotation: float | None = None  # of the bbox, in CVAT's exports
    difficult: Any = None  # these two may be true, 1 or text
    truncated: Any = None

    def __post_init__(self) -> None:
        if self.rotation:
            raise ValueError("a rotated box needs mending")


class BoxAnnotation(msgspec.Struct, gc=False):
    """An annotation without its shapes, which are then skipped and cost no memory."""

    image_id: Id
    category_id: Id
    bbox: Xywh
    iscrowd: bool | None = None
    ignore: bool | None = None
    area: float | None = None
    score: float | None = None
    track_id: Any = None  # some tools write text here, which is passed over
    attributes: _Attributes | None = None


class Annotation(BoxAnnotation, gc=False):
    """An annotation with its polygons or mask, and its keypoints."""

    segmentation: list[list[float]] | Rle | None = None
    keypoints: list[float] | None = None
    bbox_only: bool = False  # our mark on a segmentation that merely repeats the bbox

    def __post_init__(self) -> None:
        if self.bbox_only and self._repeats_bbox():
            self.segmentation = None
        if type(self.segmentation) is list:
            for ring in self.segmentation:
                if len(ring) % 2 or len(ring) < FEWEST_POLYGON_VALUES:
                    raise ValueError("a polygon needs three or more pairs of numbers")
        elif isinstance(self.segmentation, Rle) and too_large(*self.segmentation.size):
            raise ValueError("a mask is too large")
        if self.keypoints and len(self.keypoints) % 3:
            raise ValueError("each keypoint needs three numbers: x, y and visibility")

    def _repeats_bbox(self) -> bool:
        """Tell whether the segmentation is still the bbox, and no one has drawn a real one."""
        left, top, right, bottom = boxes.one_from_xywh(*self.bbox)
        corners = [left, top, right, top, right, bottom, left, bottom]
        match self.segmentation:
            case [ring] if len(ring) == len(corners):
                return math.dist(ring, corners) < _ROUNDING
        return False
