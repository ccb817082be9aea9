"""Encode images and objects as COCO JSON, in templates that lack only the ids.

Ids are known only once every worker has finished. JSON holds no control characters, so two of
those stand for the ids while encoding, and then become placeholders for the `%` operator.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise, repeat
from typing import Any

import msgspec
import numpy as np

from yoloprep.core.arrays import Array, where
from yoloprep.geometry import boxes, masks
from yoloprep.geometry.outlines import Outlines
from yoloprep.model.dataset import Dataset
from yoloprep.model.skeletons import Skeleton
from yoloprep.model.tables import NO_TRACK

_DECIMALS = 6
_AREA_DECIMALS = 2 * _DECIMALS
_CORNERS = [0, 1, 2, 1, 2, 3, 0, 3]  # of x1, y1, x2, y2: clockwise from the top left
_IMAGE_ID = b"\0"
_ANNOTATION_ID = b"\1"


class _Image(msgspec.Struct, gc=False):
    id: msgspec.Raw
    file_name: str
    width: int
    height: int


class _Annotation(msgspec.Struct, omit_defaults=True, gc=False):
    id: msgspec.Raw
    image_id: msgspec.Raw
    category_id: int
    bbox: list[float]
    area: float
    iscrowd: int
    segmentation: Any
    bbox_only: bool = False  # the segmentation merely repeats the bbox, since pycocotools needs one
    keypoints: list[float] | None = None
    num_keypoints: int | None = None
    score: float | None = None
    track_id: int | None = None
    attributes: dict[str, bool] | None = None  # where CVAT and Datumaro keep VOC's flags


def image_template(part: Dataset) -> bytes:
    """Return a line for each image, each after a comma, with `%s` for its id."""
    widths, heights = part.images.size.T.tolist()
    ids = repeat(msgspec.Raw(_IMAGE_ID))
    return _template(map(_Image, ids, part.images.name.tolist(), widths, heights))


def annotation_template(part: Dataset, category_ids: Sequence[int], with_outlines: bool) -> bytes:
    """Return a line for each object, each after a comma.

    It has `%d` for the annotation's id and `%s` for its image's. `category_ids` is by label.
    """
    objects = part.objects
    outlined = objects.outline.present & with_outlines
    masked = objects.mask.astype(bool)
    annotations = _plain_annotations(part, category_ids, outlined, masked)
    for row in where(masked):
        annotations[row].segmentation = objects.mask[row]
    for row in where(objects.crowd & outlined & ~masked):  # a crowd must be a mask
        width, height = part.images.size[objects.image[row]].tolist()
        annotations[row].segmentation = masks.encode(objects.outline.rings(row), width, height)
    for row in where(~np.isnan(objects.score)):
        annotations[row].score = float(objects.score[row])
    for row in where(objects.track != NO_TRACK):
        annotations[row].track_id = int(objects.track[row])
    for row in where(objects.difficult | objects.truncated):
        annotations[row].attributes = {
            "difficult": bool(objects.difficult[row]),
            "truncated": bool(objects.truncated[row]),
        }
    for row, keypoints, labelled_count in _keypoints(part):
        annotations[row].keypoints = keypoints
        annotations[row].num_keypoints = labelled_count
    return _template(annotations)


def categories_json(dataset: Dataset, category_ids: Sequence[int]) -> bytes:
    """Return the whole list of categories."""
    categories = []
    for id, name in zip(category_ids, dataset.classes, strict=True):
        category: dict[str, Any] = {"id": id, "name": name, "supercategory": ""}
        if skeleton := dataset.skeletons.get(name):
            category["keypoints"] = skeleton.names
            category["skeleton"] = [[end + 1 for end in bone] for bone in skeleton.bones]
            if skeleton.flip_order() != Skeleton(skeleton.names).flip_order():
                category["flip_idx"] = skeleton.flip  # the names alone would not give it
        categories.append(category)
    return msgspec.json.encode(categories)


def _template(records: Iterable[msgspec.Struct]) -> bytes:
    lines = b",\n".join([b"", *map(msgspec.json.encode, records)])
    return lines.replace(b"%", b"%%").replace(_IMAGE_ID, b"%s").replace(_ANNOTATION_ID, b"%d")


def _plain_annotations(
    part: Dataset, category_ids: Sequence[int], outlined: Array, masked: Array
) -> list[_Annotation]:
    """Return annotations with the fields that every one has. The two masks are (N,)."""
    objects = part.objects
    area = boxes.areas(objects.box)
    segmentations: list[Any] = objects.box.round(_DECIMALS)[:, None, _CORNERS].tolist()
    if outlined.any():
        area = np.where(outlined, objects.outline.areas(), area)
        pairs = zip(polygons(objects.outline), segmentations, strict=True)
        segmentations = [rings or rectangle for rings, rectangle in pairs]
    area = np.where(objects.area > 0, objects.area, area)  # a stated area is kept
    columns = (
        repeat(msgspec.Raw(_ANNOTATION_ID)),
        repeat(msgspec.Raw(_IMAGE_ID)),
        np.array(category_ids, object)[objects.label].tolist(),
        boxes.to_xywh(objects.box).round(_DECIMALS).tolist(),
        area.round(_AREA_DECIMALS).tolist(),
        objects.crowd.astype(int).tolist(),
        segmentations,
        (~outlined & ~masked).tolist(),
    )
    return list(map(_Annotation, *columns))


def polygons(outline: Outlines) -> Iterator[list[list[float]]]:
    """Yield each object's rings, each as x, y, x, y, ..."""
    numbers = outline.points.round(_DECIMALS).ravel().tolist()
    rings = [numbers[start:stop] for start, stop in pairwise((2 * outline.ring_starts).tolist())]
    return (rings[start:stop] for start, stop in pairwise(outline.first_ring.tolist()))


def _keypoints(part: Dataset) -> Iterator[tuple[int, list[float], int]]:
    """Yield each object's row, its flat keypoints, and how many of those are labelled.

    pycocotools needs both fields on every object, so a class without a skeleton gets zeros.
    """
    if not part.skeletons:
        return
    for label in np.unique(part.objects.label).tolist():
        skeleton = part.skeletons.get(part.classes[label])
        rows = where(part.objects.label == label)
        points = part.objects.keypoints[rows].round(_DECIMALS)
        if skeleton:
            points = points[:, : len(skeleton.names)]
        flags = points[..., 2].astype(int)
        values = points.astype(object)
        values[..., 2] = flags  # written without a decimal point
        flat = values.reshape(len(rows), 3 * points.shape[1]).tolist()
        yield from zip(rows, flat, (points[..., 2] > 0).sum(axis=1).tolist(), strict=True)
