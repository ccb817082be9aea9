"""Read LabelMe: a JSON file for each image, which may hold the image too."""

import base64
import io
import math
from collections.abc import Hashable
from typing import Any

import msgspec
import numpy as np
lazy from PIL import Image

from yoloprep.core.errors import BadFileError
from yoloprep.files import text
from yoloprep.files.json_files import read_json
from yoloprep.formats.reader import Reader
from yoloprep.model.dataset import Dataset
from yoloprep.sources import attach, class_lists, keypoints, shapes
from yoloprep.sources.collector import NO_BOX, Collector, RawDataset, Ring, collect
from yoloprep.sources.source import Source

_BOX_TYPES = ("rectangle", "oriented_rectangle", "rotation")
_POINT_TYPES = ("point", "points")
_LINE_TYPES = ("line", "linestrip")


class _Shape(msgspec.Struct):
    label: str | int | None = None
    points: list[list[Any]] = []
    shape_type: str | None = None
    group_id: int | str | None = None
    flags: Any = None
    mask: str | None = None  # a PNG in base 64
    difficult: bool | None = None  # X-AnyLabeling adds these two
    score: float | None = None

    def __post_init__(self) -> None:
        if self.shape_type:
            self.shape_type = self.shape_type.strip().lower()


class _File(msgspec.Struct, rename="camel"):
    shapes: list[_Shape] | None = None
    image_path: str | None = None
    image_width: float | None = None
    image_height: float | None = None


def is_labelme(head: str) -> bool:
    """Tell whether the start of a JSON file has one of LabelMe's keys."""
    return any(key in head for key in ('"shapes"', '"imagePath"', '"imageData"'))


def detect(source: Source) -> bool:
    heads = (text.peek(path, source.options.encoding) for path in source.samples(".json"))
    return any(map(is_labelme, heads))


def read(source: Source) -> RawDataset:
    dataset = collect(source, _parse_file, source.chosen[".json"])
    dataset = attach.by_own_stem(source, dataset)
    dataset = _with_embedded_images(source, dataset)
    table = class_lists.table_beside(source, dataset)
    if table and dataset.skeletons:  # points without a box may make a class that no list names
        table = tuple(
            dict.fromkeys([*table, *dataset.skeletons.keys() & {keypoints.UNNAMED_CLASS}])
        )
    if source.options.task == "pose":  # LabelMe's list of labels names the points too
        points = {name for skeleton in dataset.skeletons.values() for name in skeleton.names}
        table = tuple(name for name in table if name in dataset.classes or name not in points)
    return RawDataset(dataset, table)


READER = Reader(
    name="labelme", detect=detect, read=read, suffix=".json", looks_for="JSON files with shapes"
)


def _with_embedded_images(source: Source, dataset: Dataset) -> Dataset:
    """Where an image has no file, let the label file that holds its pixels serve as one."""
    images = dataset.images
    paths = images.path.copy()
    for row in np.flatnonzero((paths == "") & images.usable):
        fields = read_json(images.origin[row], source.options.encoding, dict)
        if fields.get("imageData"):
            paths[row] = images.origin[row]
    return dataset.with_images(path=paths)


def _parse_file(path: str, collector: Collector) -> None:
    file: _File = read_json(path, collector.options.encoding, _File)
    if file.shapes is None:
        collector.ledger.report(
            "skipped-file", path, "has no `shapes`, so it is not a LabelMe file"
        )
        return
    name = file.image_path or ""
    sides = [text.number(side, "a side") for side in (file.image_width, file.image_height) if side]
    if len(sides) == 2:
        collector.begin(name, *sides)
    else:
        collector.begin(name)
    for parts in _objects(file.shapes, collector):
        try:
            _add_object(parts, collector)
        except BadFileError as error:
            collector.reject(error, 0)


def _objects(all_shapes: list[_Shape], collector: Collector) -> list[list[_Shape]]:
    """Return each object's shapes. Those of one label and group are one object, unless boxes."""
    objects: dict[Hashable, list[_Shape]] = {}
    for number, shape in enumerate(all_shapes):
        if shape.label == "__ignore__":
            collector.leave_out("ignore-region")
        elif shape.shape_type in _LINE_TYPES:
            collector.not_a_region(str(shape.label), f"a {shape.shape_type}", 0)
        elif shape.group_id is None or shape.shape_type in (*_BOX_TYPES, *_POINT_TYPES):
            objects[number] = [shape]
        else:
            objects.setdefault((shape.label, shape.group_id), []).append(shape)
    return list(objects.values())


def _add_object(parts: list[_Shape], collector: Collector) -> None:
    first = parts[0]
    name = None if first.label is None else str(first.label)
    group = None if first.group_id is None else str(first.group_id)
    if first.shape_type in _POINT_TYPES:
        flag = keypoints.OCCLUDED if _is_occluded(first) else keypoints.VISIBLE
        points = keypoints.numbered(name or "", _coordinates(first), flag)
        collector.add_points(name or "", points, 0, group=group)
        return
    box: Ring = NO_BOX
    rings = [ring for part in parts for ring in _rings(part)]
    if first.shape_type == "rectangle":
        corners = rings.pop()
        xs = corners[::2]
        ys = corners[1::2]
        box = (min(xs), min(ys), max(xs), max(ys))
    collector.add(
        name, box, 0, difficult=bool(first.difficult), score=first.score, outline=rings, group=group
    )


def _is_occluded(point: _Shape) -> bool:
    """Tell whether a point is marked as hidden. X-AnyLabeling's exports take `difficult` so."""
    flags = point.flags if isinstance(point.flags, dict) else {}
    return bool(point.difficult or flags.get("occluded"))


def _coordinates(shape: _Shape) -> list[float]:
    """Return a shape's points as x, y, x, y, ... in pixels."""
    if any(len(point) != 2 for point in shape.points):
        raise BadFileError("bad-row", f"a point of {shape.label!r} is not [x, y]")
    return shapes.polygon([value for point in shape.points for value in point])


def _rings(shape: _Shape) -> list[list[float]]:
    """Return the rings that bound a shape, each as x, y, x, y, ... in pixels."""
    ring = _coordinates(shape)
    if shape.shape_type == "circle" and len(ring) == 4:  # the centre, and a point on the rim
        radius = math.dist(ring[:2], ring[2:])
        return [shapes.ellipse(ring[0], ring[1], radius, radius)]
    if shape.shape_type == "mask":
        return _mask_rings(shape, left=int(ring[0]), top=int(ring[1]))
    if shape.shape_type not in (None, "polygon", *_BOX_TYPES):
        raise BadFileError("bad-row", f"{shape.label!r} is an unknown {shape.shape_type!r} shape")
    return [ring]


def _mask_rings(shape: _Shape, left: int, top: int) -> list[list[float]]:
    try:
        png = Image.open(io.BytesIO(base64.b64decode(shape.mask or "")), formats=["PNG"])
        return shapes.traced(np.array(png.convert("L")), left, top)
    except OSError, ValueError, SyntaxError, Image.DecompressionBombError:
        raise BadFileError("bad-row", f"the mask of {shape.label!r} is damaged") from None
