"""Writes COCO JSON as a stream, so that no run holds all of it."""

from collections.abc import Iterator
from itertools import islice, pairwise, repeat
from typing import Any

import msgspec
import numpy as np

from yoloprep import boxes, masks
from yoloprep.arrays import where
from yoloprep.dataset import Dataset
from yoloprep.errors import UsageError
from yoloprep.findings import Ledger
from yoloprep.folder import Folder
from yoloprep.formats.writer import Entries, Entry, Writer, stem
from yoloprep.options import Options
from yoloprep.outlines import Outlines

_DECIMALS = 6
# Ids are known only at the end. JSON holds no NUL, so that can stand for the image's.
_OPENING = b',\n{"id":%d,"image_id":\0,'
_encode = msgspec.json.encode


class _Annotation(msgspec.Struct, omit_defaults=True, gc=False):
    category_id: int | None
    bbox: list[float]
    area: float
    iscrowd: int
    segmentation: Any
    keypoints: list[float] | None = None
    num_keypoints: int | None = None
    score: float | None = None


class CocoWriter(Writer):
    MARKER = "annotations"
    HOLDS_SHAPES = True
    FLAGS_CROWDS = True

    def __init__(self, dataset: Dataset, options: Options) -> None:
        super().__init__(dataset, options)
        self.has_shapes = dataset.task in (None, "segment", "obb")
        if options.category_ids == "source":
            self.ids = [dataset.category_ids.get(name) for name in dataset.classes]
            if None in self.ids or len(set(self.ids)) < len(self.ids):
                raise UsageError("--category-ids source needs one COCO id for every class")
        else:
            self.ids = [int(options.category_ids) + n for n in range(len(dataset.classes))]

    def folders(self) -> list[str]:
        return [*super().folders(), "annotations"]

    def write_labels(self, folder: Folder, part: Dataset) -> list[Entry]:
        """An entry has a line for the image's id and one for the image, then its annotations."""
        encoded = map(_encode, self._annotations(part))
        lines = [_OPENING + line[1:].replace(b"%", b"%%") for line in encoded]
        images, starts = part.images, part.starts.tolist()
        splits, sizes, entries = images.split.tolist(), images.size.tolist(), []
        for row, (name, (width, height)) in enumerate(zip(images.name, sizes, strict=True)):
            image = {"file_name": name, "width": width, "height": height}
            id, own = self._image_id(name, images.id[row]), lines[starts[row] : starts[row + 1]]
            text = b"\n".join([_encode(id), _encode(image), b"".join(own)])
            entries.append(Entry(splits[row], name, text))
        return entries

    def _image_id(self, name: str, source_id: Any) -> int | str | None:
        if self.options.image_ids == "stem":
            return int(stem(name)) if stem(name).isdecimal() else stem(name)
        if self.options.image_ids == "source" and source_id is None:
            raise UsageError(f"--image-ids source needs COCO ids, and {name} has none")
        return source_id if self.options.image_ids == "source" else None

    def _annotations(self, part: Dataset) -> list[_Annotation]:
        objects, outline = part.objects, part.objects.outline
        area = boxes.areas(objects.box)
        drawn: Iterator[list[list[float]]] = repeat([])
        if self.has_shapes and len(outline.points):
            area, drawn = np.where(outline.present, outline.areas(), area), _polygons(outline)
        columns = (
            np.array(self.ids, object)[objects.label],
            boxes.to_xywh(objects.box).round(_DECIMALS),
            np.where(objects.area > 0, objects.area, area).round(_DECIMALS + 6),
            objects.crowd.astype(int),
        )
        annotations = list(map(_Annotation, *(each.tolist() for each in columns), drawn))
        for row in where(objects.mask.astype(bool)):
            annotations[row].segmentation = objects.mask[row]
        for row in where(objects.crowd & outline.present & self.has_shapes):
            size = part.images.size[objects.image[row]].tolist()
            annotations[row].segmentation = masks.encode(outline.rings(row), *size)
        for row in where(~np.isnan(objects.score)):
            annotations[row].score = float(objects.score[row])
        for row, keypoints, seen in _keypoints(part):
            annotations[row].keypoints, annotations[row].num_keypoints = keypoints, seen
        return annotations

    def finish(self, folder: Folder, entries: Entries, ledger: Ledger) -> None:
        counts = {"image": 0, "annotation": 0}  # ids run on from split to split
        for split in self.splits:
            pieces = self._document(entries, split, counts)
            folder.stream(f"annotations/instances_{split}.json", _in_bulk(pieces))

    def _document(self, entries: Entries, split: str, counts: dict[str, int]) -> Iterator[bytes]:
        yield b'{"info":{"description":"Written by yoloprep"},"licenses":[],\n"categories":'
        yield _encode(list(self._categories()))
        yield b',\n"images":['
        ids: dict[bytes, None] = {}
        for entry in self.in_split(entries, split):
            id, image, *_ = entry.text.split(b"\n", 2)
            counts["image"] += 1
            id = b"%d" % counts["image"] if id == b"null" else id
            if id in ids:
                raise UsageError(f"two images would get the id {id.decode()}; omit --image-ids")
            yield b'%s\n{"id":%s,%s' % (b"," if ids else b"", id, image[1:])
            ids[id] = None
        yield b'],\n"annotations":['
        before = counts["annotation"]
        for id, entry in zip(ids, self.in_split(entries, split), strict=True):
            template, last = entry.text.split(b"\n", 2)[2], counts["annotation"]
            counts["annotation"] += template.count(b"\0")
            lines = template % tuple(range(last + 1, counts["annotation"] + 1))
            yield lines.replace(b"\0", id).removeprefix(b"," * (last == before))
        yield b"]}\n"

    def _categories(self) -> Iterator[dict[str, Any]]:
        for id, name in zip(self.ids, self.header.classes, strict=True):
            category: dict[str, Any] = {"id": id, "name": name, "supercategory": ""}
            if skeleton := self.header.skeletons.get(name):
                category["keypoints"] = skeleton.names
                category["skeleton"] = [[end + 1 for end in bone] for bone in skeleton.bones]
            yield category


def _in_bulk(pieces: Iterator[bytes]) -> Iterator[bytes]:
    while joined := b"".join(islice(pieces, 512)):
        yield joined


def _polygons(outline: Outlines) -> Iterator[list[list[float]]]:
    numbers = outline.points.round(_DECIMALS).ravel().tolist()
    rings = [numbers[start:stop] for start, stop in pairwise((2 * outline.ring_starts).tolist())]
    return (rings[start:stop] for start, stop in pairwise(outline.first_ring.tolist()))


def _keypoints(part: Dataset) -> Iterator[tuple[int, list[float], int]]:
    """For each object with a skeleton: its row, its keypoints, and how many are labelled."""
    for label, name in enumerate(part.classes):
        if skeleton := part.skeletons.get(name):
            rows = where(part.objects.label == label)
            points = part.objects.keypoints[rows, : len(skeleton.names)].round(_DECIMALS)
            values = points.astype(object)
            values[..., 2] = points[..., 2].astype(int)  # flags are written without a point
            flat = values.reshape(len(rows), 3 * points.shape[1]).tolist()
            yield from zip(rows, flat, (points[..., 2] > 0).sum(axis=1).tolist(), strict=True)
