"""Decode one annotation leniently, taking what tools write in place of the standard."""

from itertools import chain
from typing import Any

import msgspec
import numpy as np

from yoloprep.files import text
from yoloprep.formats.coco.schema import FEWEST_POLYGON_VALUES, FLAGS, Annotation, Rle, Xywh
from yoloprep.geometry import boxes, masks
from yoloprep.sources import shapes
from yoloprep.sources.collector import outlines_of

NO_BBOX = (0.0, 0.0, 0.0, 0.0)  # what tools give an object that has only a segmentation


def mend(fields: dict[str, Any]) -> Annotation:
    """Return the annotation that these JSON fields mean.

    If they are unusable, raises BadFileError, ValueError, TypeError or msgspec.ValidationError.
    """
    fields = dict(fields)
    segmentation = _segmentation(fields.get("segmentation"))
    bbox = _numbers(fields.get("bbox") or ())
    if len(bbox) == 5:
        raise ValueError(
            "a bbox has an angle, which tools read differently; export its four corners"
        )
    attributes = fields.pop("attributes", None)
    if segmentation:
        if not any(bbox):
            bbox = []
    elif len(bbox) == 4 and (degrees := _rotation(attributes)):
        box = boxes.from_xywh(np.array([bbox]))[0].tolist()
        segmentation = [shapes.rectangle(box, degrees)]
        bbox = []
    if isinstance(attributes, dict):
        fields["attributes"] = {flag: attributes.get(flag) for flag in FLAGS}
    fields["segmentation"] = segmentation
    fields["bbox"] = bbox or NO_BBOX
    for name in ("iscrowd", "ignore"):
        fields[name] = text.truth(str(fields.get(name)))
    for name in ("area", "score"):
        if isinstance(fields.get(name), str):
            fields[name] = text.number(fields[name] or "0", "a number")
    annotation = msgspec.convert(fields, Annotation, strict=False)
    if not bbox:
        annotation.bbox = _bbox_around(annotation.segmentation)
    return annotation


def _segmentation(stated: Any) -> Any:
    """Put a lone polygon in a list, and leave out mere points and lines. Masks are unchanged."""
    if not stated:
        return None
    if not isinstance(stated, list):
        return stated
    rings = map(_numbers, stated if isinstance(stated[0], list) else [stated])
    # One of odd length is kept, so that it is refused.
    return [ring for ring in rings if len(ring) >= FEWEST_POLYGON_VALUES or len(ring) % 2]


def _rotation(attributes: Any) -> float:
    """Return the degrees by which CVAT's attributes turn the bbox clockwise."""
    if not isinstance(attributes, dict):
        return 0
    return text.number(attributes.get("rotation") or 0, "rotation")


def _numbers(values: Any) -> list[float]:
    """Return a flat list of numbers, from numbers, text and lists of those."""
    if isinstance(values, str):
        raise ValueError(f"{values!r:.40} is text, not a list of numbers")
    flat = chain.from_iterable(value if isinstance(value, list) else [value] for value in values)
    return [text.number(value, "a number") for value in flat]


def _bbox_around(segmentation: list[list[float]] | Rle | None) -> Xywh:
    if not segmentation:
        raise ValueError("it has neither a bbox nor a segmentation")
    if isinstance(segmentation, Rle):
        rings = masks.trace(masks.decode(segmentation.as_dict()))
        segmentation = [ring.ravel().tolist() for ring in rings]
    box = outlines_of([segmentation]).extents(np.zeros((1, 4)))
    left, top, width, height = boxes.to_xywh(box)[0].tolist()
    return left, top, width, height
