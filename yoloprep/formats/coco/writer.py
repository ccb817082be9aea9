"""Writes COCO JSON as a stream, so that no run holds all of it."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, count, islice, pairwise, repeat
from typing import Any

import msgspec
import numpy as np

from yoloprep.core.arrays import Array, where
from yoloprep.core.errors import UsageError
from yoloprep.core.findings import Ledger
from yoloprep.files.folder import Folder
from yoloprep.files.paths import stem_of
from yoloprep.formats.layout import Layout
from yoloprep.formats.writer import Index, Writer
from yoloprep.geometry import boxes, masks
from yoloprep.geometry.outlines import Outlines
from yoloprep.model.dataset import Dataset, Skeleton
from yoloprep.settings.options import WriteOptions

_DECIMALS = 6
_CORNERS = [0, 1, 2, 1, 2, 3, 0, 3]  # of x1, y1, x2, y2: clockwise from the top left
# Ids are known only at the end. JSON holds no control characters, so those can stand for them.
_IMAGE_ID, _NUMBER = b"\0", b"\1"
_encode = msgspec.json.encode


class _Image(msgspec.Struct, gc=False):
    id: msgspec.Raw
    file_name: str
    width: int
    height: int


class _Annotation(msgspec.Struct, omit_defaults=True, gc=False):
    id: msgspec.Raw
    image_id: msgspec.Raw
    category_id: int | None
    bbox: list[float]
    area: float
    iscrowd: int
    segmentation: Any
    bbox_only: bool = False  # the segmentation merely repeats the bbox, since pycocotools needs one
    keypoints: list[float] | None = None
    num_keypoints: int | None = None
    score: float | None = None


class _Piece(msgspec.Struct):
    """Consecutive images and their annotations, as templates that lack only the ids."""

    images: bytes
    annotations: bytes
    ids: list[bytes | None]  # in JSON; None where the image is to be numbered
    owners: list[int]  # each annotation's image


class CocoWriter(Writer):
    LAYOUT = Layout(images="images/{split}", index="annotations/instances_{split}.json")
    MARKER = "annotations"
    HOLDS_SHAPES = True
    HOLDS_MASKS = True
    MIXES_SHAPES = True
    FLAGS_CROWDS = True

    def __init__(self, dataset: Dataset, options: WriteOptions) -> None:
        super().__init__(dataset, options)
        self.has_shapes = dataset.task in (None, "segment", "obb")
        if options.category_ids == "source" or dataset.keeps_category_ids:
            self.ids = [dataset.category_ids.get(name) for name in dataset.classes]
            if None in self.ids or len(set(self.ids)) < len(self.ids):
                raise UsageError("--category-ids source needs one COCO id for every class")
        else:
            self.ids = [int(options.category_ids or 1) + n for n in range(len(dataset.classes))]

    def write_labels(self, folder: Folder, split: str, part: Dataset) -> bytes:
        names, sizes = part.images.name.tolist(), part.images.size.T.tolist()
        ids = map(self._image_id, names, part.images.id.tolist())
        piece = _Piece(
            _template(map(_Image, repeat(msgspec.Raw(_IMAGE_ID)), names, *sizes)),
            _template(self._annotations(part)),
            [None if id is None else _encode(id) for id in ids],
            part.objects.image.tolist(),
        )
        return msgspec.msgpack.encode(piece)

    def _image_id(self, name: str, source_id: Any) -> int | str | None:
        if self.options.image_ids == "stem":
            return int(stem_of(name)) if stem_of(name).isdecimal() else stem_of(name)
        if self.options.image_ids == "source" and source_id is None:
            raise UsageError(f"--image-ids source needs COCO ids, and {name} has none")
        return source_id if self.options.image_ids == "source" else None

    def _annotations(self, part: Dataset) -> list[_Annotation]:
        objects, outline = part.objects, part.objects.outline
        area = boxes.areas(objects.box)
        outlined = outline.present & self.has_shapes
        masked = objects.mask.astype(bool)
        drawn = _rectangles(objects.box)
        if outlined.any():
            area = np.where(outlined, outline.areas(), area)
            drawn = [own or box for own, box in zip(_polygons(outline), drawn, strict=True)]
        columns = (
            np.array(self.ids, object)[objects.label],
            boxes.to_xywh(objects.box).round(_DECIMALS),
            np.where(objects.area > 0, objects.area, area).round(_DECIMALS + 6),
            objects.crowd.astype(int),
        )
        ids = repeat(msgspec.Raw(_NUMBER)), repeat(msgspec.Raw(_IMAGE_ID))
        values = (each.tolist() for each in columns)
        bbox_only = (~outlined & ~masked).tolist()
        annotations = list(map(_Annotation, *ids, *values, drawn, bbox_only))
        for row in where(masked):
            annotations[row].segmentation = objects.mask[row]
        for row in where(objects.crowd & outlined & ~masked):
            size = part.images.size[objects.image[row]].tolist()
            annotations[row].segmentation = masks.encode(outline.rings(row), *size)
        for row in where(~np.isnan(objects.score)):
            annotations[row].score = float(objects.score[row])
        for row, keypoints, seen in _keypoints(part):
            annotations[row].keypoints, annotations[row].num_keypoints = keypoints, seen
        return annotations

    def finish(self, folder: Folder, index: Index, ledger: Ledger) -> None:
        numbers = count(1), count(1)  # of images and annotations; they run on from split to split
        for split in self.splits:
            document = self._document(index, split, *numbers)
            folder.stream(self.LAYOUT.index_file(split), document)

    def _document(
        self, index: Index, split: str, image_numbers: Iterator[int], numbers: Iterator[int]
    ) -> Iterator[bytes]:
        decode = msgspec.msgpack.Decoder(_Piece).decode
        ids: list[tuple[bytes, ...]] = []  # for each piece
        # pycocotools loses the images with numbers for ids, where others have text.
        has_text_ids = self.options.image_ids != "count" and any(
            id and id.startswith(b'"') for piece in map(decode, index(split)) for id in piece.ids
        )

        def images() -> Iterator[bytes]:
            for piece in map(decode, index(split)):
                own = (id or b"%d" % next(image_numbers) for id in piece.ids)
                ids.append(tuple(map(_as_text, own) if has_text_ids else own))
                yield piece.images % ids[-1]

        def annotations() -> Iterator[bytes]:
            for piece, own in zip(map(decode, index(split)), ids, strict=True):
                values: list[Any] = piece.owners * 2
                values[::2] = islice(numbers, len(piece.owners))
                values[1::2] = map(own.__getitem__, piece.owners)
                yield piece.annotations % tuple(values)

        yield b'{"info":{"description":"Written by yoloprep"},"licenses":[],\n"categories":'
        yield _encode(list(self._categories()))
        yield b',\n"images":['
        yield from _without_first_comma(images())
        for id, uses in Counter(chain.from_iterable(ids)).most_common(1):
            if uses > 1:
                raise UsageError(f"two images would get the id {id.decode()}; omit --image-ids")
        yield b'],\n"annotations":['
        yield from _without_first_comma(annotations())
        yield b"]}\n"

    def _categories(self) -> Iterator[dict[str, Any]]:
        for id, name in zip(self.ids, self.header.classes, strict=True):
            category: dict[str, Any] = {"id": id, "name": name, "supercategory": ""}
            if skeleton := self.header.skeletons.get(name):
                category["keypoints"] = skeleton.names
                category["skeleton"] = [[end + 1 for end in bone] for bone in skeleton.bones]
                if skeleton.flip_order() != Skeleton(skeleton.names).flip_order():
                    category["flip_idx"] = skeleton.flip
            yield category


def _template(items: Iterable[msgspec.Struct]) -> bytes:
    """A comma and a line for each."""
    lines = b",\n".join([b"", *map(_encode, items)])
    return lines.replace(b"%", b"%%").replace(_IMAGE_ID, b"%s").replace(_NUMBER, b"%d")


def _without_first_comma(pieces: Iterator[bytes]) -> Iterator[bytes]:
    yield next(filter(None, pieces), b"").removeprefix(b",")
    yield from pieces


def _polygons(outline: Outlines) -> Iterator[list[list[float]]]:
    numbers = outline.points.round(_DECIMALS).ravel().tolist()
    rings = [numbers[start:stop] for start, stop in pairwise((2 * outline.ring_starts).tolist())]
    return (rings[start:stop] for start, stop in pairwise(outline.first_ring.tolist()))


def _rectangles(box: Array) -> list[Any]:
    """For each of these (N, 4) boxes, a segmentation of one polygon with its four corners."""
    rectangles: list[Any] = box.round(_DECIMALS)[:, None, _CORNERS].tolist()
    return rectangles


def _keypoints(part: Dataset) -> Iterator[tuple[int, list[float], int]]:
    """For each object: its row, its keypoints, and how many are labelled.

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
        values = points.astype(object)
        values[..., 2] = points[..., 2].astype(int)  # flags are written without a point
        flat = values.reshape(len(rows), 3 * points.shape[1]).tolist()
        yield from zip(rows, flat, (points[..., 2] > 0).sum(axis=1).tolist(), strict=True)


def _as_text(id: bytes) -> bytes:
    """A JSON number or string, as a JSON string."""
    return id if id.startswith(b'"') else b'"%s"' % id
