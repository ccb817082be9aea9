"""Writes COCO JSON as a stream, so that no run holds all of it."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import msgspec
import numpy as np

from yoloprep import boxes, masks
from yoloprep.dataset import Dataset
from yoloprep.errors import UsageError
from yoloprep.findings import Ledger
from yoloprep.folder import Folder
from yoloprep.formats.writer import Entries, Entry, Writer, stem
from yoloprep.options import Options

_DECIMALS = 6
_encode = msgspec.json.encode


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
        """Each entry is lines of JSON: the image, then its annotations, all still without ids."""
        lines = list(map(_encode, self._annotations(part)))
        images, starts = part.images, part.starts.tolist()
        entries = []
        for row, (name, (width, height)) in enumerate(
            zip(images.name, images.size.tolist(), strict=True)
        ):
            image = {"file_name": name, "width": width, "height": height}
            own = [_encode(self._image_id(name, images.id[row])), _encode(image)]
            text = b"\n".join(own + lines[starts[row] : starts[row + 1]])
            entries.append(Entry(int(images.split[row]), name, text))
        return entries

    def _image_id(self, name: str, source_id: Any) -> int | str | None:
        if self.options.image_ids == "stem":
            return int(stem(name)) if stem(name).isdecimal() else stem(name)
        if self.options.image_ids == "source" and source_id is None:
            raise UsageError(f"--image-ids source needs COCO ids, and {name} has none")
        return source_id if self.options.image_ids == "source" else None

    def _annotations(self, part: Dataset) -> Iterator[dict[str, Any]]:
        objects, outline = part.objects, part.objects.outline
        area = boxes.areas(objects.box)
        if self.has_shapes and len(outline.points):
            area = np.where(outline.present, outline.areas(), area)
        area = np.where(objects.area > 0, objects.area, area).round(_DECIMALS + 6)
        numbers = outline.points.round(_DECIMALS).ravel().tolist() if self.has_shapes else []
        edges, first_ring = (2 * outline.ring_starts).tolist(), outline.first_ring.tolist()
        columns = (objects.label, boxes.to_xywh(objects.box).round(_DECIMALS), area, objects.crowd)
        for row, (label, box, size, crowd) in enumerate(
            zip(*(c.tolist() for c in columns), strict=True)
        ):
            rings = range(first_ring[row], first_ring[row + 1]) if numbers else ()
            drawn = objects.mask[row] or [numbers[edges[ring] : edges[ring + 1]] for ring in rings]
            if crowd and rings:
                drawn = masks.encode(
                    outline.rings(row), *part.images.size[objects.image[row]].tolist()
                )
            annotation = {
                "category_id": self.ids[label],
                "bbox": box,
                "area": size,
                "iscrowd": int(crowd),
                "segmentation": drawn,
            }
            if skeleton := part.skeletons.get(part.classes[label]):
                points = objects.keypoints[row, : len(skeleton.names)].round(_DECIMALS).tolist()
                annotation["keypoints"] = [n for x, y, seen in points for n in (x, y, int(seen))]
                annotation["num_keypoints"] = sum(seen > 0 for _, _, seen in points)
            if (score := objects.score[row]) == score:
                annotation["score"] = float(score)
            yield annotation

    def finish(self, folder: Folder, entries: Entries, ledger: Ledger) -> None:
        counts = {"image": 0, "annotation": 0}  # ids run on from split to split
        for split in self.splits:
            pieces = self._document(entries, split, counts)
            joined = iter(lambda pieces=pieces: b"".join(islice(pieces, 4096)), b"")  # type: ignore[misc]
            folder.stream(f"annotations/instances_{split}.json", joined)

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
        comma = b""
        for id, entry in zip(ids, self.in_split(entries, split), strict=True):
            for line in entry.text.split(b"\n")[2:]:
                counts["annotation"] += 1
                yield b'%s\n{"id":%d,"image_id":%s,%s' % (comma, counts["annotation"], id, line[1:])
                comma = b","
        yield b"]}\n"

    def _categories(self) -> Iterator[dict[str, Any]]:
        for id, name in zip(self.ids, self.header.classes, strict=True):
            category: dict[str, Any] = {"id": id, "name": name, "supercategory": ""}
            if skeleton := self.header.skeletons.get(name):
                category["keypoints"] = skeleton.names
                category["skeleton"] = [[end + 1 for end in bone] for bone in skeleton.bones]
            yield category
