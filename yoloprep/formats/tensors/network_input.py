"""Write and read images.npy, which holds a split's pixels as the network takes them.

A row is (side, side, 3) uint8 RGB, or else (3, side, side) float32.
"""

import math
import os

import numpy as np

from yoloprep.core.arrays import Array
from yoloprep.core.findings import Ledger
from yoloprep.files.folder import Folder
from yoloprep.formats.image_store import ImageStore
from yoloprep.formats.layout import Layout
from yoloprep.formats.tensors import npy
from yoloprep.model.tables import SPLITS, Images
from yoloprep.settings.commands import Grid
from yoloprep.settings.options import WriteOptions
lazy from yoloprep.files.pixels import rgb

IMAGENET = {"mean": [0.485, 0.456, 0.406], "std": [0.229, 0.224, 0.225]}
_FILE = "images.npy"
_WHITE = 255


class ArrayStore(ImageStore):
    """Stores new images as rows of images.npy, and no image files."""

    def __init__(self, layout: Layout, options: WriteOptions, grid: Grid) -> None:
        super().__init__(layout, options, loaders_apply_exif=False)
        self._grid = grid
        side = grid.imgsz or 0
        is_uint8 = grid.pixels == "uint8"
        self._row_shape = (side, side, 3) if is_uint8 else (3, side, side)
        self._dtype = "|u1" if is_uint8 else "<f4"

    def store_files(self, folder: Folder, images: Images, ledger: Ledger) -> Array:
        """Store nothing, since index.txt names the images where they are."""
        return images.name

    def store_pixels(
        self, folder: Folder, pixels: Array, split: int, stem: str, number: int, ledger: Ledger
    ) -> str:
        values = as_input(rgb(pixels), self._grid)
        npy.write_rows(folder, self.image_path(split, _FILE), number, values[None])
        return f"{stem}.jpg"

    def pixel_bytes(self, sizes: dict[str, int]) -> int:
        return math.prod(self._row_shape) * np.dtype(self._dtype).itemsize

    def finish(self, folder: Folder, split: str, image_count: int) -> None:
        """Complete a split's images.npy, if it has one."""
        if self._grid.imgsz:
            name = self.image_path(SPLITS.index(split), _FILE)
            npy.write_header(folder, name, (image_count, *self._row_shape), self._dtype)


def as_input(image: Array, grid: Grid) -> Array:
    """Return a (height, width, 3) uint8 RGB image in the form that `grid.pixels` names."""
    if grid.pixels == "uint8":
        return image
    mean, deviation = _normalisation(grid)
    values = np.ascontiguousarray(image.transpose(2, 0, 1)) / np.float32(_WHITE)
    normalised: Array = (values - mean) / deviation
    return normalised


def read_pixels(folder: str, row: int, grid: Grid) -> Array:
    """Return one row of a split's images.npy as (side, side, 3) uint8 RGB."""
    values = np.load(os.path.join(folder, _FILE), mmap_mode="r")[row]
    if grid.pixels != "uint8":
        mean, deviation = _normalisation(grid)
        values = np.rint((values * deviation + mean) * _WHITE)
        values = values.clip(0, _WHITE).transpose(1, 2, 0)
    return np.array(values, np.uint8)


def _normalisation(grid: Grid) -> Array:
    """Return the mean and the deviation of float pixels, as (2, channels, 1, 1)."""
    moments = list(IMAGENET.values()) if grid.pixels == "imagenet" else [[0.0], [1.0]]
    return np.array(moments, np.float32).reshape(2, -1, 1, 1)
