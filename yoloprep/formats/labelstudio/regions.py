"""Turn the results of one annotation into objects and keypoints."""

from collections import defaultdict
from collections.abc import Hashable, Mapping
from typing import Any

import msgspec

from yoloprep.core.errors import BadFileError
from yoloprep.files import text
from yoloprep.formats.labelstudio import config
from yoloprep.geometry import boxes
from yoloprep.model.skeletons import Skeleton
from yoloprep.sources import keypoints, shapes
from yoloprep.sources.collector import NO_BOX, Collector, Ring

Scale = tuple[float, float]  # pixels for each percent of the width, and of the height

_SHAPES = ("rectangle", "polygon", "ellipse", "keypoint")
_UNREAD_SHAPES = ("brush", "bitmask", "magicwand", "vector", "videorectangle")
_RECTANGLE = ("x", "y", "width", "height")
_ELLIPSE = ("x", "y", "radiusX", "radiusY")
_SHAPE_OF_TYPE = {
    shape + ending: shape for shape in (*_SHAPES, *_UNREAD_SHAPES) for ending in ("", "labels")
}


class Result(msgspec.Struct, gc=False):
    """A shape, or something said about one. The results of one region share an id."""

    type: str = ""
    id: str | int | None = None
    from_name: str = ""
    value: dict[str, Any] = {}
    original_width: float | None = None
    original_height: float | None = None
    score: float | None = None
    parent: str | int | None = msgspec.field(name="parentID", default=None)
    from_id: str | int | None = None  # these two are the ends of a relation
    to_id: str | int | None = None


class Regions:
    """The results of one annotation."""

    def __init__(self, results: list[Result], skeletons: Mapping[str, Skeleton]) -> None:
        self._skeletons = skeletons
        self._shapes = _shapes(results)
        self._labels: dict[Hashable, list[Any]] = defaultdict(list)  # these three by region id
        self._choices: dict[Hashable, list[Any]] = defaultdict(list)
        self._related: dict[Hashable, Hashable] = {}
        for result in results:
            if result.type == "labels":
                self._labels[result.id] += _listed(result.value.get("labels"))
            elif result.type == "choices" and result.id is not None:
                self._choices[result.id] += _listed(result.value.get("choices"))
            elif result.type == "relation":
                self._related |= {result.from_id: result.to_id, result.to_id: result.from_id}
        self._object_ids = {each.id for each in self._shapes if "keypoint" not in each.type}

    def __len__(self) -> int:
        return len(self._shapes)

    def add_to(self, collector: Collector, scale: Scale, is_sized: bool) -> None:
        """Add each shape to the current image. Without its true size, none can be turned."""
        for result in self._shapes:
            try:
                if not is_sized and _rotation(result.value):
                    raise BadFileError("bad-row", "a turned shape has no original_width")
                self._add(result, collector, scale)
            except BadFileError as error:
                collector.reject(error, 0)

    def _add(self, result: Result, collector: Collector, scale: Scale) -> None:
        shape = _SHAPE_OF_TYPE.get(result.type)
        if shape is None:
            raise BadFileError(
                "bad-row", f"a region has the type {result.type!r}, which is no shape"
            )
        if shape in _UNREAD_SHAPES:
            message = f"has a {shape} region, which yoloprep does not read; export it as COCO"
            raise BadFileError("unread-labels", message)
        name = self._name(result)
        flags = self._choices.get(result.id, ())
        if shape == "keypoint":
            self._add_keypoint(result, name, config.OCCLUDED in flags, collector, scale)
            return
        box, outline = _geometry(shape, result.value, scale)
        collector.add(
            name,
            box,
            0,
            difficult="difficult" in flags,
            truncated="truncated" in flags,
            crowd="crowd" in flags,
            score=result.score,
            outline=outline,
            group=result.id if len(self._object_ids) < len(self._shapes) else None,
        )

    def _name(self, result: Result) -> str:
        """Return a shape's label, which a tool without labels leaves to a result of its own."""
        if result.type in _SHAPES:
            otherwise = [] if self._labels else [keypoints.UNNAMED_CLASS]
            names = self._labels.get(result.id, otherwise)
        else:
            names = _listed(result.value.get(result.type))
        if len(names) > 1:
            listed = ", ".join(map(str, names))
            raise BadFileError("bad-row", f"an object has several classes: {listed}")
        return str(names[0]) if names else ""

    def _add_keypoint(
        self, result: Result, name: str, is_occluded: bool, collector: Collector, scale: Scale
    ) -> None:
        x, y = _in_pixels(result.value, ("x", "y"), scale)
        flag = keypoints.OCCLUDED if is_occluded else keypoints.VISIBLE
        owner = result.parent if result.parent is not None else self._related.get(result.id)
        is_owned = owner is not None and owner in self._object_ids
        collector.add_points(
            name,
            [keypoints.Keypoint(name, x, y, flag)],
            0,
            group=owner if is_owned else None,
            skeleton=self._skeletons.get(result.from_name) if is_owned else None,
        )


def _shapes(results: list[Result]) -> list[Result]:
    """Return the results that draw a region, whether or not their type is known.

    What is said about a region, such as its text, repeats the region's coordinates and its id.
    """
    drawn = {each.id for each in results if each.type in _SHAPE_OF_TYPE}

    def is_shape(result: Result) -> bool:
        if result.type in _SHAPE_OF_TYPE:
            return True
        is_remark = result.id in drawn and (result.id is not None or result.type == "labels")
        return not is_remark and ("x" in result.value or "points" in result.value)

    return list(filter(is_shape, results))


def _listed(value: Any) -> list[Any]:
    if isinstance(value, list):
        return value
    return [] if value is None else [value]


def _rotation(value: dict[str, Any]) -> float:
    """Return a shape's rotation, in degrees clockwise."""
    rotation = value.get("rotation")
    return text.number(rotation, "rotation") % 360 if rotation else 0


def _in_pixels(value: dict[str, Any], keys: tuple[str, ...], scale: Scale) -> list[float]:
    """Parse percentages that are of the width and of the height in turn."""
    return _scaled(text.numbers([value.get(key) for key in keys], keys), scale)


def _scaled(ring: list[float], scale: Scale) -> list[float]:
    factors = scale * (len(ring) // 2)
    return [value * factor for value, factor in zip(ring, factors, strict=True)]


def _geometry(shape: str, value: dict[str, Any], scale: Scale) -> tuple[Ring, list[Ring]]:
    """Return a shape's box, or else its ring, in pixels."""
    if shape == "polygon":
        points = _listed(value.get("points"))
        if not all(isinstance(point, list) and len(point) == 2 for point in points):
            raise BadFileError("bad-row", "a point of a polygon is not [x, y]")
        ring = shapes.polygon([number for point in points for number in point])
        return NO_BOX, [_scaled(ring, scale)]
    rotation = _rotation(value)
    if shape == "ellipse":
        x, y, radius_x, radius_y = _in_pixels(value, _ELLIPSE, scale)
        return NO_BOX, [shapes.ellipse(x, y, radius_x, radius_y, rotation)]
    box = boxes.one_from_xywh(*_in_pixels(value, _RECTANGLE, scale))
    if rotation:
        return NO_BOX, [shapes.hinged_rectangle(box, rotation)]
    return box, []
