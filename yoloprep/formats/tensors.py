"""Folders of YOLOv1 tensors."""

import io
import json
import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from yoloprep.core.arrays import Array, column, where
from yoloprep.core.errors import BadFileError, UsageError
from yoloprep.core.findings import Ledger
from yoloprep.files import text
from yoloprep.files.folder import Folder, as_lines
from yoloprep.formats.writer import Index, Writer
from yoloprep.model import grid as targets
from yoloprep.model.dataset import SPLITS, Dataset, Images, Objects
from yoloprep.settings.commands import Grid
from yoloprep.settings.options import WriteOptions
from yoloprep.sources import attach
from yoloprep.sources.collector import RawDataset
from yoloprep.sources.source import Source

DESCRIPTION = "tensors.json"
TARGETS = "targets.npy"
FORMAT_VERSION = 1
IMAGENET = {"mean": [0.485, 0.456, 0.406], "std": [0.229, 0.224, 0.225]}
_HEADER_BYTES = 128  # of a .npy file with these few dimensions
_IMAGES_AT_ONCE = 4096


def detect(source: Source) -> bool:
    return bool(source.named(DESCRIPTION))


def read_grid(file: str) -> tuple[Grid, dict[str, Any]]:
    description = text.read_json(file, None, dict)
    if description.get("format_version") != FORMAT_VERSION:
        raise BadFileError("broken-file", "is of an unknown format version; upgrade yoloprep")
    return Grid(**{each.name: description[each.name] for each in Grid.described()}), description


def read(source: Source) -> RawDataset:
    parts = []
    for file in source.named(DESCRIPTION)[:1]:
        try:
            grid, description = read_grid(file)
            classes = tuple(map(str, description["classes"]))
            for split in description["splits"]:
                folder = os.path.join(os.path.dirname(file), SPLITS[SPLITS.index(split)])
                parts.append(_read_split(folder, SPLITS.index(split), grid, classes))
        except Exception as error:  # NumPy raises many kinds on a damaged header
            source.ledger.report("broken-file", file, f"does not describe its folder: {error}")
    dataset = Dataset.concat(parts or [Dataset((), Images.of(0), Objects.of(0))])
    source.ledger.read += len(dataset.objects)
    dataset = attach.by_stated_name(source, dataset, [SPLITS[n] for n in dataset.images.split])
    return RawDataset(dataset, dataset.classes, fractions=True)


def _read_split(folder: str, split: int, grid: Grid, classes: tuple[str, ...]) -> Dataset:
    def load(name: str) -> Array:
        array: Array = np.load(os.path.join(folder, name), mmap_mode="r")
        if len(array) != len(names):
            raise ValueError(f"{name} has {len(array)} rows, and index.txt {len(names)}")
        return array

    with open(
        os.path.join(folder, "index.txt"), encoding="utf-8-sig", errors="surrogateescape"
    ) as index:
        names = [name for line in index if (name := line.rstrip("\n"))]
    count = grid.num_classes or len(classes)
    cells = load(TARGETS)
    if cells.shape[1:] != (grid.grid, grid.grid, targets.channels(grid, count).total):
        raise ValueError(f"targets.npy has the shape {cells.shape}")
    slots = load("slot_classes.npy") if grid.collision == "slots" else None
    parts = []
    for first in range(0, len(names), _IMAGES_AT_ONCE):
        rows = slice(first, first + _IMAGES_AT_ONCE)
        part = targets.decode(cells[rows], None if slots is None else slots[rows], grid, count)
        parts.append(replace(part, image=part.image + first))
    objects = Objects.concat(parts or [Objects.of(0)])
    if where((objects.label < 0) | (objects.label >= len(classes))):
        raise ValueError("a cell has a class that is not in the table")
    images = Images.of(
        len(names),
        stated_name=column(names),
        origin=column([os.path.join(folder, TARGETS)] * len(names)),
        size=np.array(load("sizes.npy"), np.int64).reshape(len(names), 2),
        split=np.full(len(names), split, np.int8),
        id=column(list(range(len(names)))),
    )
    return Dataset(classes, images, objects)


def _moments(grid: Grid) -> Array:
    """The mean and deviation that float pixels are normalised by, shaped for CHW."""
    moments = list(IMAGENET.values()) if grid.pixels == "imagenet" else [[0.0], [1.0]]
    return np.array(moments, np.float32).reshape(2, -1, 1, 1)


def read_pixels(folder: str, row: int, grid: Grid) -> Array:
    """One row of images.npy, as 8-bit RGB."""
    values = np.load(os.path.join(folder, "images.npy"), mmap_mode="r")[row]
    if grid.pixels != "uint8":
        mean, deviation = _moments(grid)
        values = np.rint((values * deviation + mean) * 255).clip(0, 255).transpose(1, 2, 0)
    return np.array(values, np.uint8)


class TensorWriter(Writer):
    """Workers write their rows in place. The headers come last, so no part opens as the whole."""

    MARKER = DESCRIPTION
    HOLDS_IMAGES = False

    def __init__(self, dataset: Dataset, options: WriteOptions, grid: Grid) -> None:
        super().__init__(dataset, options)
        self.grid, self.classes = grid, grid.num_classes or len(dataset.classes)
        if self.classes < len(dataset.classes):
            raise UsageError(
                f"--num-classes {self.classes} cannot hold {len(dataset.classes)} classes;"
                " raise it, or choose some with --keep"
            )
        if grid.imgsz and dataset.images.bands.max() > 1:
            raise UsageError("images.npy is RGB, and these images have bands; leave out --imgsz")
        self.rows = dict(zip(SPLITS, np.bincount(dataset.images.split).tolist(), strict=False))

    def folders(self) -> list[str]:
        return self.splits

    def store_files(self, folder: Folder, images: Images, ledger: Ledger) -> Array:
        """The index names them where they are."""
        return images.name

    def store_pixels(
        self, folder: Folder, pixels: Array, split: int, stem: str, number: int, ledger: Ledger
    ) -> str:
        from yoloprep.files.pixels import rgb

        values = rgb(pixels)
        if self.grid.pixels != "uint8":
            values = np.ascontiguousarray(values.transpose(2, 0, 1)) / np.float32(255)
            mean, deviation = _moments(self.grid)
            values = (values - mean) / deviation
        _write_rows(folder, f"{SPLITS[split]}/images.npy", number, values[None])
        return f"{stem}.jpg"

    def pixel_bytes(self, sizes: dict[str, int]) -> int:
        return (self.grid.imgsz or 0) ** 2 * (3 if self.grid.pixels == "uint8" else 12)

    def select(self, part: Dataset, ledger: Ledger) -> Dataset:
        return part.without_objects(targets.place(part, self.grid).lost, "shared-cell", ledger)

    def _arrays(self, part: Dataset) -> dict[str, Array]:
        cells, slot_classes = targets.encode(part, self.grid, self.classes)
        arrays = {"targets": cells, "sizes": part.images.size.astype("<i4")}
        return arrays | ({"slot_classes": slot_classes} if self.grid.collision == "slots" else {})

    def write_labels(self, folder: Folder, split: str, part: Dataset) -> bytes:
        images = part.images
        for name, rows in self._arrays(part).items():
            _write_rows(folder, f"{split}/{name}.npy", int(images.number[0]), rows)
        return as_lines(path or name for name, path in zip(images.name, images.path, strict=True))

    def finish(self, folder: Folder, index: Index, ledger: Ledger) -> None:
        grid, side = self.grid, self.grid.imgsz
        kinds = {k: (v.shape[1:], v.dtype.str) for k, v in self._arrays(self.header).items()}
        if side:
            plain = grid.pixels == "uint8"
            kinds["images"] = ((side, side, 3), "|u1") if plain else ((3, side, side), "<f4")
        for split in self.splits:
            for name, (shape, kind) in kinds.items():
                folder.patch(f"{split}/{name}.npy", 0, _header((self.rows[split], *shape), kind))
            folder.stream(f"{split}/index.txt", index(split))
        layout = targets.channels(grid, self.classes)
        description = {
            "format_version": FORMAT_VERSION,
            **replace(grid, num_classes=self.classes or None).as_json(),
            "shape": [grid.grid, grid.grid, layout.total],
            "axes": ["image", "row", "column", "channel"],
            "channels": {"classes": layout.classes, "flags": layout.flags, "xywh": layout.boxes},
            "xy": "offsets within the cell",
            "wh": "fractions of the image" if layout.size_unit == 1 else "in cells",
            **({"normalisation": IMAGENET} if grid.pixels == "imagenet" else {}),
            "splits": {split: self.rows[split] for split in self.splits},
            "classes": self.header.classes,
        }
        folder.write_lines(DESCRIPTION, [json.dumps(description, indent=2, ensure_ascii=False)])


def _write_rows(folder: Folder, name: str, first: int, rows: Array) -> None:
    data = np.ascontiguousarray(rows).reshape(-1).view(np.uint8).data
    folder.patch(name, _HEADER_BYTES + first * rows[0].nbytes, data)


def _header(shape: Sequence[int], kind: str) -> bytes:
    header = io.BytesIO()
    fields = {"descr": kind, "fortran_order": False, "shape": tuple(shape)}
    np.lib.format.write_array_header_1_0(header, fields)
    assert header.tell() == _HEADER_BYTES
    return header.getvalue()
