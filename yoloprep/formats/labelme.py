"""LabelMe: a JSON file for each image, which may hold the image too."""

import base64
import io
import math
from typing import Any

import msgspec
import numpy as np

from yoloprep.core.errors import BadFileError
from yoloprep.files import text
from yoloprep.formats.reader import Reader
from yoloprep.sources import attach, class_lists, shapes
from yoloprep.sources.collector import NO_BOX, Collector, RawDataset, collect
from yoloprep.sources.source import Source

_BOXES = ("rectangle", "oriented_rectangle", "rotation")
_NO_REGIONS = ("point", "points", "line", "linestrip")


class _Shape(msgspec.Struct):
    label: str | int | None = None
    points: list[list[Any]] = []
    shape_type: str | None = None
    group_id: int | str | None = None
    mask: str | None = None
    difficult: bool | None = None  # X-AnyLabeling adds these two
    score: float | None = None

    def __post_init__(self) -> None:
        self.shape_type = self.shape_type and self.shape_type.strip().lower()


class _File(msgspec.Struct, rename="camel"):
    shapes: list[_Shape] | None = None
    image_path: str | None = None
    image_width: float | None = None
    image_height: float | None = None


def is_labelme(head: str) -> bool:
    return any(key in head for key in ('"shapes"', '"imagePath"', '"imageData"'))


def detect(source: Source) -> bool:
    return any(is_labelme(text.peek(p, source.options.encoding)) for p in source.samples(".json"))


def read(source: Source) -> RawDataset:
    dataset = attach.by_own_stem(source, collect(source, _parse, source.chosen[".json"]))
    images, paths = dataset.images, dataset.images.path.copy()
    for row in np.flatnonzero((paths == "") & images.usable):
        fields = text.read_json(images.origin[row], source.options.encoding, dict)
        if fields.get("imageData"):
            paths[row] = images.origin[row]
    return RawDataset(dataset.with_images(path=paths), class_lists.table_beside(source, dataset))


READER = Reader(
    name="labelme",
    detect=detect,
    read=read,
    suffix=".json",
    looks_for="JSON files with shapes",
)


def _parse(path: str, found: Collector) -> None:
    file: _File = text.read_json(path, found.options.encoding, _File)
    if file.shapes is None:
        found.ledger.report("skipped-file", path, "has no `shapes`, so it is no LabelMe file")
        return
    size = [text.number(side, "a side") for side in (file.image_width, file.image_height) if side]
    found.begin(file.image_path or "", *(size if len(size) == 2 else ()))
    groups: dict[Any, list[_Shape]] = {}
    for number, shape in enumerate(file.shapes):
        if shape.label == "__ignore__":
            found.leave_out("ignore-region")
        elif shape.shape_type in _NO_REGIONS:
            found.not_a_region(str(shape.label), f"a {shape.shape_type}", 0)
        else:
            joins = shape.group_id is not None and shape.shape_type not in _BOXES
            groups.setdefault((shape.label, shape.group_id) if joins else number, []).append(shape)
    for parts in groups.values():
        first = parts[0]
        name = None if first.label is None else str(first.label)
        try:
            box, rings = NO_BOX, [ring for part in parts for ring in _rings(part)]
            if first.shape_type == "rectangle":
                xs, ys = rings[0][::2], rings[0][1::2]
                box, rings = (min(xs), min(ys), max(xs), max(ys)), []
            found.add(
                name, box, 0, difficult=bool(first.difficult), score=first.score, outline=rings
            )
        except BadFileError as error:
            found.reject(error, 0)


def _rings(shape: _Shape) -> list[list[float]]:
    if any(len(point) != 2 for point in shape.points):
        raise BadFileError("bad-row", f"a point of {shape.label!r} is not [x, y]")
    ring = shapes.polygon([value for point in shape.points for value in point])
    if shape.shape_type == "circle" and len(ring) == 4:
        radius = math.dist(ring[:2], ring[2:])
        return [shapes.ellipse(ring[0], ring[1], radius, radius)]
    if shape.shape_type == "mask":
        from PIL import Image

        try:
            png = Image.open(io.BytesIO(base64.b64decode(shape.mask or "")), formats=["PNG"])
            return shapes.traced(np.array(png.convert("L")), int(ring[0]), int(ring[1]))
        except OSError, ValueError, SyntaxError, Image.DecompressionBombError:
            raise BadFileError("bad-row", f"the mask of {shape.label!r} is damaged") from None
    if shape.shape_type not in (None, "polygon", *_BOXES):
        raise BadFileError("bad-row", f"{shape.label!r} is an unknown {shape.shape_type!r} shape")
    return [ring]
