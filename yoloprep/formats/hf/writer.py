"""Write a folder that `datasets.load_dataset` opens."""

from collections.abc import Iterator
from itertools import count, pairwise
from typing import Any

import msgspec
import numpy as np

from yoloprep.core.findings import Ledger
from yoloprep.files.folder import Folder
from yoloprep.formats.coco.encoding import polygons
from yoloprep.formats.hf.card import CARD, NO_SCORE, card_text
from yoloprep.formats.layout import Layout
from yoloprep.formats.writer import Index, Writer
from yoloprep.geometry import boxes
from yoloprep.model.dataset import Dataset
from yoloprep.model.tables import Objects
from yoloprep.settings.options import WriteOptions

_DECIMALS = 6
_DEFAULT_CONFIG = "default"
_EMPTY_CONFIG = "backgrounds"


class HfWriter(Writer):
    """Writes a line of JSON for each image, in which `objects` holds parallel lists."""

    LAYOUT = Layout(
        images="{split}", index="{split}/metadata.jsonl", split_names={"val": "validation"}
    )
    MARKER = CARD
    NUMBERS_CLASSES = True
    HOLDS_SHAPES = True
    TRAINER = "Hugging Face"

    def __init__(self, dataset: Dataset, options: WriteOptions) -> None:
        super().__init__(dataset, options)
        self._with_scores = not np.isnan(dataset.objects.score).all()

    def write_labels(self, folder: Folder, split: str, part: Dataset) -> bytes:
        columns = self._columns(part.objects)
        spans = pairwise(part.starts.tolist())
        images = zip(part.images.name.tolist(), part.images.size.tolist(), spans, strict=True)
        rows = []
        for name, (width, height), (start, stop) in images:
            objects = {key: values[start:stop] for key, values in columns.items()}
            rows.append({"file_name": name, "width": width, "height": height, "objects": objects})
        return msgspec.json.Encoder().encode_lines(rows)

    def finish(self, folder: Folder, index: Index, ledger: Ledger) -> None:
        image_ids = count(1)  # they run on from split to split
        for split in self.splits:
            pieces = (_with_ids(lines, image_ids) for lines in index(split))
            folder.stream(self.LAYOUT.index_file(split), pieces)
        columns = list(self._columns(self.header.objects))
        folder.write(CARD, card_text(self.header, self._configs(index, ledger), columns).encode())

    def training_lines(self, out: str, augmented: bool) -> list[str]:
        return ["from datasets import load_dataset", f"dataset = load_dataset({out!r})"]

    def _configs(self, index: Index, ledger: Ledger) -> dict[str, list[str]]:
        """Return the split folders that `datasets` can load together, by configuration.

        It guesses the types of each split from its lines, whatever the card states, and refuses
        splits whose types differ. Empty lists have a type of their own.
        """
        folders = {split: self.LAYOUT.image_folder(split) for split in self.splits}
        empty = [split for split in self.splits if not _has_objects(index(split))]
        if len(empty) in (0, len(folders)):
            return {_DEFAULT_CONFIG: list(folders.values())}
        for split in empty:
            message = f'{split} has no objects, so it is in the configuration "{_EMPTY_CONFIG}"'
            ledger.report("unloadable-split", "", message)
        return {
            _DEFAULT_CONFIG: [folders[split] for split in self.splits if split not in empty],
            _EMPTY_CONFIG: [folders[split] for split in empty],
        }

    def _columns(self, objects: Objects) -> dict[str, list[Any]]:
        """Return the lists of `objects` by name, each with a value for every object."""
        columns = {
            "bbox": boxes.to_xywh(objects.box).round(_DECIMALS).tolist(),
            "category": objects.label.tolist(),
            "area": boxes.areas(objects.box).round(_DECIMALS).tolist(),
            "iscrowd": objects.crowd.tolist(),
            "difficult": objects.difficult.tolist(),
            "truncated": objects.truncated.tolist(),
        }
        if self._with_scores:
            columns["score"] = np.nan_to_num(objects.score, nan=NO_SCORE).tolist()
        if self.header.task in ("segment", "obb"):
            columns["segmentation"] = list(polygons(objects.outline))
        if self.header.task == "pose":
            points = objects.keypoints.round(_DECIMALS)
            columns["keypoints"] = points.reshape(len(points), 3 * points.shape[1]).tolist()
        return columns


def _has_objects(pieces: Iterator[bytes]) -> bool:
    return any(b'"bbox":[[' in lines for lines in pieces)


def _with_ids(lines: bytes, ids: Iterator[int]) -> bytes:
    """Put an `image_id` at the start of each line's JSON object."""
    rests = (line.removeprefix(b"{") for line in lines.splitlines(keepends=True))
    return b"".join(b'{"image_id":%d,%s' % (next(ids), rest) for rest in rests)
