"""Decode a run of COCO annotations into columns."""

import re
from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

import msgspec
import numpy as np

from yoloprep.core.arrays import Array, column
from yoloprep.core.errors import BadFileError
from yoloprep.files import text
from yoloprep.files.json_files import decode_json
from yoloprep.formats.coco.ids import as_ids
from yoloprep.formats.coco.mending import NO_BBOX, mend
from yoloprep.formats.coco.schema import FLAGS, Annotation, BoxAnnotation, Id, Rle
from yoloprep.geometry import boxes
from yoloprep.model.tables import NO_TRACK, Objects
from yoloprep.sources.collector import keypoints_of, outlines_of

# Annotations and the commas between them: a file, a start and a length, or recoded bytes.
Piece = tuple[str, int, int] | bytes
_EXTRA_KEYPOINTS = ("foot_kpts", "face_kpts", "lefthand_kpts", "righthand_kpts")  # COCO-WholeBody
_LABELLED_KEYPOINTS = re.compile(rb'"keypoints"\s*+:\s*+\[[\s0.,-]*+[1-9]')  # not all zero


class Fault(NamedTuple):
    """An annotation that cannot be used."""

    image_id: Id
    code: str  # of the finding
    message: str


class Decoded(NamedTuple):
    """The annotations of one piece. Their ids have not yet been looked up."""

    objects: Objects
    image_ids: Array  # (N,)
    category_ids: Array  # (N,)
    faults: list[Fault]
    unread_keys: list[str]  # under which the annotations have further keypoints
    skipped_keypoints: bool  # whether some have keypoints, which were not decoded


def decode_pieces(with_shapes: bool, pieces: Sequence[Piece]) -> list[Decoded]:
    """Decode each piece. Without `with_shapes`, polygons, masks and keypoints are skipped."""
    return [_decode(_as_json_list(piece), with_shapes) for piece in pieces]


def _as_json_list(piece: Piece) -> bytes | bytearray:
    """Return the bytes of a piece between square brackets."""
    if isinstance(piece, bytes):
        return b"[%s]" % piece
    path, start, length = piece
    data = bytearray(length + 2)
    data[0] = ord("[")
    data[-1] = ord("]")
    with open(path, "rb") as file:
        file.seek(start)
        file.readinto(memoryview(data)[1:-1])
    return data


def _decode(data: bytes | bytearray, with_shapes: bool) -> Decoded:
    faults: list[Fault] = []
    annotations = _decode_standard(data, with_shapes)
    if annotations is None:
        annotations, faults = _decode_leniently(data)
    objects = _as_objects(annotations, with_shapes)
    unread_keys = []
    if objects.keypoints.size:
        unread_keys = [key for key in _EXTRA_KEYPOINTS if f'"{key}"'.encode() in data]
    return Decoded(
        objects=objects,
        image_ids=as_ids([each.image_id for each in annotations]),
        category_ids=as_ids([each.category_id for each in annotations]),
        faults=faults,
        unread_keys=unread_keys,
        skipped_keypoints=not with_shapes and _has_keypoints(data),
    )


def _has_keypoints(data: bytes | bytearray) -> bool:
    """Tell without decoding whether any annotation has a labelled keypoint."""
    first = data.find(b'"keypoints"')  # quicker than the pattern
    return first >= 0 and bool(_LABELLED_KEYPOINTS.search(data, first))


def _decode_standard(data: bytes | bytearray, with_shapes: bool) -> list[Any] | None:
    """Decode all annotations in one quick call. Return None if any needs mending."""
    kind = list[Annotation] if with_shapes else list[BoxAnnotation]
    try:
        annotations: list[Any] = decode_json(data, kind)
    except BadFileError:
        return None
    return None if NO_BBOX in [each.bbox for each in annotations] else annotations


def _decode_leniently(data: bytes | bytearray) -> tuple[list[Annotation], list[Fault]]:
    """Mend the annotations one by one, and name the fault of each that is beyond mending."""
    annotations = []
    faults = []
    for entry in decode_json(data, list):
        fields = entry if isinstance(entry, dict) else {}
        try:
            annotations.append(mend(fields))
        except (BadFileError, ValueError, TypeError, msgspec.ValidationError) as error:
            image_id = fields.get("image_id")
            code = error.code if isinstance(error, BadFileError) else "bad-row"
            message = f"annotation {fields.get('id')!r:.40}: {error}"
            faults.append(Fault(image_id if isinstance(image_id, Id) else "", code, message))
    return annotations, faults


def _track(stated: Any) -> int:
    return stated if type(stated) is int and 0 <= stated < 2**63 else NO_TRACK


def _as_objects(annotations: list[Any], with_shapes: bool) -> Objects:
    count = len(annotations)
    bboxes = [each.bbox for each in annotations]
    xywh = np.fromiter(chain.from_iterable(bboxes), float, 4 * count).reshape(-1, 4)
    columns: dict[str, Any] = {
        "box": boxes.from_xywh(xywh),
        "crowd": np.array([each.iscrowd or each.ignore for each in annotations], bool),
        "area": np.array([each.area for each in annotations], float),
    }
    if any(each.score is not None for each in annotations):
        columns["score"] = np.array([each.score for each in annotations], float)
    if any(each.track_id is not None for each in annotations):
        columns["track"] = np.array([_track(each.track_id) for each in annotations], np.int64)
    if any(each.attributes for each in annotations):
        for flag in FLAGS:
            stated = [getattr(each.attributes, flag, None) for each in annotations]
            columns[flag] = np.array(
                [bool(each) and text.truth(str(each)) for each in stated], bool
            )
    if with_shapes:
        segmentations = [each.segmentation for each in annotations]
        polygons = [each if type(each) is list else () for each in segmentations]
        masks = [each.as_dict() if type(each) is Rle else None for each in segmentations]
        columns["outline"] = outlines_of(polygons)
        columns["mask"] = column(masks)
        columns["keypoints"] = keypoints_of([each.keypoints or () for each in annotations])
    return Objects.of(count, **columns)
