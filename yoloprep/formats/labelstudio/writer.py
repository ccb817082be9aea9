"""Write tasks and a labelling configuration, for Label Studio to import."""

import math
from collections.abc import Iterator
from itertools import chain
from typing import Any
from urllib.parse import quote

import msgspec
import numpy as np

from yoloprep.core.arrays import Array
from yoloprep.core.findings import Ledger
from yoloprep.files.folder import Folder
from yoloprep.formats.labelstudio import config
from yoloprep.formats.layout import Layout
from yoloprep.formats.writer import Index, Writer, without_first_comma
from yoloprep.geometry import boxes
from yoloprep.model.dataset import Dataset
from yoloprep.settings.options import WriteOptions
from yoloprep.sources.keypoints import OCCLUDED

Json = dict[str, Any]

_LOCAL_FILES = "/data/local-files/?d="
_DECIMALS = 10  # of a percentage
_MARKER_WIDTH = 0.5  # of a keypoint, in percent
_SLACK = 0.01  # pixels by which a quad may differ from a rectangle


class LabelStudioWriter(Writer):
    """Writes a file of tasks for each split.

    Labels become annotations. If any has a score, all become predictions.
    """

    LAYOUT = Layout(images="images/{split}", index="{split}.json")
    MARKER = config.FILE_NAME
    HOLDS_SHAPES = True
    MIXES_SHAPES = True
    FLAGS_CROWDS = True

    def __init__(self, dataset: Dataset, options: WriteOptions) -> None:
        super().__init__(dataset, options)
        self._has_scores = not np.isnan(dataset.objects.score).all()
        has_outlines = bool(dataset.objects.outline.present.any())
        self._with_outlines = has_outlines and dataset.task in (None, "segment", "obb")

    def write_labels(self, folder: Folder, split: str, part: Dataset) -> bytes:
        results = self._results_by_object(part)
        starts = part.starts.tolist()
        lines = []
        for row, (width, height) in enumerate(part.images.size.tolist()):
            size = {"original_width": width, "original_height": height}
            own = [
                {"id": f"r{number}{suffix}", "to_name": config.IMAGE, **size, **result}
                | ({"parentID": f"r{number}"} if result["type"] == "keypointlabels" else {})
                for number, of_object in enumerate(results[starts[row] : starts[row + 1]])
                for suffix, result in of_object
            ]
            path = f"{self.LAYOUT.image_folder(split)}/{part.images.name[row]}"
            link = _LOCAL_FILES + quote(path, errors="surrogateescape")
            task: Json = {"data": {config.IMAGE: link}, "meta": size}
            if self._has_scores:
                task["predictions"] = [{"model_version": "imported", "result": own}]
            else:
                task["annotations"] = [{"result": own}]
            lines.append(b",\n" + msgspec.json.encode(task))
        return b"".join(lines)

    def finish(self, folder: Folder, index: Index, ledger: Ledger) -> None:
        for split in self.splits:
            tasks = without_first_comma(index(split))
            folder.stream(self.LAYOUT.index_file(split), chain([b"["], tasks, [b"\n]\n"]))
        header = self.header
        folder.write_lines(
            self.MARKER, config.lines(header.classes, header.skeletons, self._with_outlines)
        )

    def _results_by_object(self, part: Dataset) -> list[list[tuple[str, Json]]]:
        """Return each object's results, each with what its id has after the object's."""
        objects = part.objects
        percent = 100 / part.image_sizes  # of a pixel
        sides = (boxes.to_xywh(objects.box) * np.tile(percent, 2)).round(_DECIMALS).tolist()
        flags = np.column_stack([getattr(objects, flag) for flag in config.OBJECT_FLAGS]).tolist()
        outline = objects.outline.joined()
        outlined = (outline.present & self._with_outlines).tolist()
        scores = objects.score.tolist()
        results = []
        for row, label in enumerate(objects.label.tolist()):
            name = part.classes[label]
            value = _rectangle(sides[row], 0)
            if outlined[row]:
                [ring] = outline.rings(row)
                value = _outline(ring, percent[row], part.task == "obb")
            if "points" in value:
                shape = _result("polygonlabels", config.POLYGONS, value, [name])
            else:
                shape = _result("rectanglelabels", config.BOXES, value, [name])
            if not math.isnan(scores[row]):
                shape["score"] = scores[row]
            own = [("", shape)]
            if any(flags[row]):
                pairs = zip(config.OBJECT_FLAGS, flags[row], strict=True)
                chosen = [flag for flag, is_set in pairs if is_set]
                own.append(("", _result("choices", config.FLAGS, value, chosen)))
            if name in part.skeletons:
                names = part.skeletons[name].names
                own += _keypoints(objects.keypoints[row], names, label, percent[row])
            results.append(own)
        return results


def _result(kind: str, tag: str, value: Json, words: list[str]) -> Json:
    return {"type": kind, "from_name": tag, "value": {**value, kind: words}}


def _rectangle(xywh: list[float], rotation: float) -> Json:
    x, y, width, height = xywh
    return {"x": x, "y": y, "width": width, "height": height, "rotation": rotation}


def _outline(ring: Array, percent: Array, is_oriented: bool) -> Json:
    """Return a (P, 2) ring as a polygon, or as a turned rectangle if it is an oriented box."""
    if is_oriented and len(ring) == 4 and (rectangle := _turned_rectangle(ring, percent)):
        return rectangle
    return {"points": (ring * percent).round(_DECIMALS).tolist(), "closed": True}


def _turned_rectangle(quad: Array, percent: Array) -> Json | None:
    """Return (4, 2) corners as a rectangle, if they make one that Label Studio accepts."""
    (x1, y1), (x2, y2) = np.diff(quad[:3], axis=0)
    if x1 * y2 < y1 * x2:  # the corners run anticlockwise
        quad = quad[::-1]
    sides = np.roll(quad, -1, axis=0) - quad
    lengths = np.hypot(*sides.T)
    top = int(np.argmax(sides[:, 0] / np.maximum(lengths, _SLACK)))  # the least turned side
    right = (top + 1) % 4
    is_rectangle = (
        abs(sides[top] @ sides[right]) <= _SLACK * lengths[top]
        and math.hypot(*(sides[0] + sides[2])) <= _SLACK
    )
    xywh = (np.array([quad[top], lengths[[top, right]]]) * percent).round(_DECIMALS)
    if not is_rectangle or xywh.max() > 100:
        return None
    rotation = math.degrees(math.atan2(sides[top, 1], sides[top, 0]))
    return _rectangle(xywh.ravel().tolist(), round(rotation % 360, _DECIMALS) % 360)


def _keypoints(
    points: Array, names: tuple[str, ...], label: int, percent: Array
) -> Iterator[tuple[str, Json]]:
    """Yield the results for the labelled ones of an object's (K, 3) keypoints."""
    places = (points[:, :2] * percent).round(_DECIMALS).tolist()
    for index in np.flatnonzero(points[: len(names), 2]).tolist():
        x, y = places[index]
        value = {"x": x, "y": y, "width": _MARKER_WIDTH}
        suffix = f"k{index}"
        yield suffix, _result("keypointlabels", config.keypoints_tag(label), value, [names[index]])
        if points[index, 2] == OCCLUDED:
            yield suffix, _result("choices", config.FLAGS, value, [config.OCCLUDED])
