"""Decodes a run of COCO annotations into columns."""

import math
from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

import msgspec
import numpy as np

from yoloprep.core.arrays import Array, column
from yoloprep.core.errors import BadFileError
from yoloprep.files import text
from yoloprep.files.images import too_large
from yoloprep.geometry import boxes, masks
from yoloprep.model.dataset import Objects
from yoloprep.sources import shapes
from yoloprep.sources.collector import keypoints_of, outlines_of

Id = int | str
# Annotations and the commas between them: a file, a start and a length, or recoded bytes.
Piece = tuple[str, int, int] | bytes
_LONGEST_ID = 300
_EXTRA_KEYPOINTS = ("foot_kpts", "face_kpts", "lefthand_kpts", "righthand_kpts")  # COCO-WholeBody
_ROUNDING = 1e-5  # in pixels, between a bbox and the polygon that was written for it
_PLACEHOLDER = (0.0, 0.0, 0.0, 0.0)  # as the bbox of an object that has only a segmentation


class Decoded(NamedTuple):
    objects: Objects
    image_ids: Array
    category_ids: Array
    faults: list[tuple[Id, str, str]]  # image id, code, message
    unread_keys: list[str]  # those of `_EXTRA_KEYPOINTS` that the annotations have


class _Rle(msgspec.Struct):
    size: tuple[int, int]
    counts: list[int] | str


class _Attributes(msgspec.Struct, gc=False):
    rotation: float | None = None  # of the bbox, in CVAT's exports

    def __post_init__(self) -> None:
        if self.rotation:
            raise ValueError("a rotated box needs mending")


class _Box(msgspec.Struct, gc=False):
    """Without a field for them, polygons are skipped and cost no memory."""

    image_id: Id
    category_id: Id
    bbox: tuple[float, float, float, float]
    iscrowd: bool | None = None
    ignore: bool | None = None
    area: float | None = None
    score: float | None = None
    attributes: _Attributes | None = None


class _Shape(_Box, gc=False):
    segmentation: list[list[float]] | _Rle | None = None
    keypoints: list[float] | None = None
    bbox_only: bool = False  # our mark on a segmentation that merely repeats the bbox

    def __post_init__(self) -> None:
        if self.bbox_only and self._repeats_bbox():
            self.segmentation = None
        if type(self.segmentation) is list:
            for ring in self.segmentation:
                if len(ring) % 2 or len(ring) < 6:
                    raise ValueError("a polygon needs three or more pairs of numbers")
        elif isinstance(self.segmentation, _Rle) and too_large(*self.segmentation.size):
            raise ValueError("a mask is too large")
        if self.keypoints and len(self.keypoints) % 3:
            raise ValueError("keypoints come in threes")

    def _repeats_bbox(self) -> bool:
        """False once someone has drawn a real polygon in its place."""
        left, top, width, height = self.bbox
        right = left + width
        bottom = top + height
        corners = [left, top, right, top, right, bottom, left, bottom]
        match self.segmentation:
            case [ring] if len(ring) == len(corners):
                return math.dist(ring, corners) < _ROUNDING
        return False


def _as_list(piece: Piece) -> bytes | bytearray:
    if isinstance(piece, bytes):
        return b"[%s]" % piece
    path, start, length = piece
    data = bytearray(length + 2)
    data[0], data[-1] = b"[]"
    with open(path, "rb") as file:
        file.seek(start)
        file.readinto(memoryview(data)[1:-1])
    return data


def decode_pieces(shapes: bool, pieces: Sequence[Piece]) -> list[Decoded]:
    return [_decoded(_as_list(piece), shapes) for piece in pieces]


def _decoded(data: bytes | bytearray, shapes: bool) -> Decoded:
    faults: list[tuple[Any, str, str]] = []
    found = _standard(data, shapes)
    if found is None:
        found = [*filter(None, (_mended(raw, faults) for raw in text.decode_json(data, list)))]
    count = len(found)
    xywh = np.fromiter(chain.from_iterable([each.bbox for each in found]), float, 4 * count)
    columns: dict[str, Any] = {
        "box": boxes.from_xywh(xywh.reshape(-1, 4)),
        "crowd": np.array([each.iscrowd or each.ignore for each in found], bool),
        "area": np.array([each.area for each in found], float),
        "score": np.array([each.score for each in found], float),
    }
    if shapes:
        drawn = [each.segmentation for each in found]
        columns["outline"] = outlines_of([s if type(s) is list else () for s in drawn])
        columns["mask"] = column([_as_dict(s) if type(s) is _Rle else None for s in drawn])
        columns["keypoints"] = keypoints_of([each.keypoints or () for each in found])
    image_ids, category_ids = [e.image_id for e in found], [e.category_id for e in found]
    objects = Objects.of(count, **columns)
    unread_keys = _extra_keypoints(data) if objects.keypoints.size else []
    return Decoded(objects, as_ids(image_ids), as_ids(category_ids), faults, unread_keys)


def _extra_keypoints(data: bytes | bytearray) -> list[str]:
    return [key for key in _EXTRA_KEYPOINTS if f'"{key}"'.encode() in data]


def _standard(data: bytes | bytearray, shapes: bool) -> list[Any] | None:
    """None if any annotation needs mending."""
    try:
        found: list[Any] = text.decode_json(data, list[_Shape] if shapes else list[_Box])
    except BadFileError:
        return None
    return None if _PLACEHOLDER in [each.bbox for each in found] else found


def as_ids(ids: list[Id]) -> Array:
    """Numbers if they all can be, so that 7 and "7" are one id; otherwise text."""
    try:
        return np.array(ids, np.int64)
    except ValueError, OverflowError:
        return np.array([str(id)[:_LONGEST_ID] for id in ids])


def _as_dict(rle: _Rle) -> masks.Rle:
    return {"counts": rle.counts, "size": list(rle.size)}


def _mended(raw: Any, faults: list[tuple[Any, str, str]]) -> _Shape | None:
    """The slow way, which takes what tools write in place of the standard, or names the fault."""
    fields = dict(raw) if isinstance(raw, dict) else {}
    try:
        drawn = fields.get("segmentation") or None
        if isinstance(drawn, list):
            rings = drawn if isinstance(drawn[0], list) else [drawn]
            drawn = [ring for ring in map(_numbers, rings) if len(ring) >= 6 or len(ring) % 2]
        stated = _numbers(fields.get("bbox") or ())
        if len(stated) == 5:
            raise ValueError("tools disagree on a bbox with an angle; export its four corners")
        attributes = fields.pop("attributes", None)
        degrees = attributes.get("rotation") if isinstance(attributes, dict) else 0
        if not drawn and len(stated) == 4 and (degrees := text.number(degrees or 0, "rotation")):
            box = boxes.from_xywh(np.array([stated]))[0].tolist()
            drawn, stated = [shapes.rectangle(box, degrees)], []
        elif drawn and not any(stated):
            stated = []
        fields["segmentation"], fields["bbox"] = drawn, stated or _PLACEHOLDER
        for name in ("iscrowd", "ignore"):
            fields[name] = text.truth(str(fields.get(name)))
        for name in ("area", "score"):
            if isinstance(fields.get(name), str):
                fields[name] = _numbers([fields[name] or "0"])[0]
        shape = msgspec.convert(fields, _Shape, strict=False)
        if not stated:
            shape.bbox = _box_around(shape.segmentation)
        return shape
    except (BadFileError, ValueError, TypeError, msgspec.ValidationError) as error:
        image_id = fields.get("image_id")
        message = f"annotation {fields.get('id')!r:.40}: {error}"
        code = getattr(error, "code", "bad-row")
        faults.append((image_id if isinstance(image_id, Id) else "", code, message))
        return None


def _numbers(values: Any) -> list[float]:
    if isinstance(values, str):
        raise ValueError(f"{values!r:.40} is text, not a list of numbers")
    flat = chain.from_iterable(value if isinstance(value, list) else [value] for value in values)
    return [text.number(value, "a number") for value in flat]


def _box_around(drawn: list[list[float]] | _Rle | None) -> tuple[float, float, float, float]:
    if not drawn:
        raise ValueError("it has neither a bbox nor a segmentation")
    if isinstance(drawn, _Rle):
        drawn = [ring.ravel().tolist() for ring in masks.trace(masks.decode(_as_dict(drawn)))]
    x, y, width, height = boxes.to_xywh(outlines_of([drawn]).extents(np.zeros((1, 4))))[0].tolist()
    return x, y, width, height
