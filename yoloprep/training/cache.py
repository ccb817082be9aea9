"""Keep decoded images in memory that a loader's workers share."""

import math
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import psutil

from yoloprep.augmentation.decoded import DecodedImage, decode_file
from yoloprep.augmentation.fitting import Sizing, fitted, fitted_size
from yoloprep.core.arrays import Array
from yoloprep.core.errors import UsageError
from yoloprep.geometry.transforms import Point
from yoloprep.model.dataset import Dataset
from yoloprep.training.shared import SharedBytes

_USABLE_SHARE = 0.75  # of the free memory; the rest is left for the training itself
_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")
_BUFFERS = 16  # about so many, since each costs a file descriptor in every worker
_ALIGNMENT = 64  # bytes


class _Entry(NamedTuple):
    image: DecodedImage  # with an empty array of the pixels' type
    shape: tuple[int, ...]
    buffer: SharedBytes
    offset: int


class ImageCache:
    """Decodes images once, at the detail that a sizing needs."""

    def __init__(self, dataset: Dataset, rows: Array, sizing: Sizing, threads: int) -> None:
        """Decode the images in these rows, or refuse if they would not fit in memory."""
        details = [_detail(size, sizing) for size in dataset.images.size[rows].tolist()]
        expected_bytes = _expected_bytes(dataset, rows, details)
        _require_room(expected_bytes)

        self._entries: dict[tuple[str, Point], _Entry] = {}
        self._buffer_bytes = math.ceil(expected_bytes / _BUFFERS)
        self._buffer = SharedBytes(self._buffer_bytes)
        self._used_bytes = 0  # of that buffer
        with ThreadPoolExecutor(threads) as pool:
            datasets = [dataset] * len(rows)
            decoded = pool.map(decode_file, datasets, rows, details, buffersize=2 * threads)
            for path, detail, image in zip(
                dataset.images.path[rows], details, decoded, strict=True
            ):
                self._entries[path, detail] = self._stored(image)

    def decode(self, dataset: Dataset, row: int, detail: Point) -> DecodedImage:
        """Return an image from the cache, or from its file if it is wanted in other detail."""
        entry = self._entries.get((dataset.images.path[row], detail))
        if entry is None:
            return decode_file(dataset, row, detail)
        return entry.image._replace(pixels=_pixels_of(entry))

    def _stored(self, image: DecodedImage) -> _Entry:
        pixels = image.pixels
        if self._used_bytes + pixels.nbytes > len(self._buffer.view):
            self._buffer = SharedBytes(self._buffer_bytes + pixels.nbytes)
            self._used_bytes = 0
        without_pixels = image._replace(pixels=np.empty(0, pixels.dtype))
        entry = _Entry(without_pixels, pixels.shape, self._buffer, self._used_bytes)
        _pixels_of(entry)[:] = pixels
        self._used_bytes += math.ceil(pixels.nbytes / _ALIGNMENT) * _ALIGNMENT
        return entry


def _pixels_of(entry: _Entry) -> Array:
    return np.ndarray(entry.shape, entry.image.pixels.dtype, entry.buffer.view, entry.offset)


def _detail(size: list[int], sizing: Sizing) -> Point:
    """Return the detail in which scenes ask for an image of this width and height."""
    side = None if sizing.native_scale else sizing.side
    [layer] = fitted(0, size, fitted_size(size, side, sizing.fit), sizing.most_zoom).layers
    return layer.detail


def _expected_bytes(dataset: Dataset, rows: Array, details: list[Point]) -> int:
    images = dataset.images
    pixel_counts = (images.size[rows] * details).prod(axis=1)
    channels = np.where(images.bands[rows] > 1, images.bands[rows], dataset.channels or 3)
    value_bytes = np.where(images.bits[rows] > 0, 2, 1)
    return int((pixel_counts * channels * value_bytes).sum())


def _require_room(needed: int) -> None:
    room = _USABLE_SHARE * _free_bytes()
    if needed > room:
        raise UsageError(
            f"the cache would take {needed / 1e6:,.0f} MB, and {room / 1e6:,.0f} MB can be spared;"
            " leave out cache=True, or lower imgsz"
        )


def _free_bytes() -> int:
    free: int = psutil.virtual_memory().available
    with suppress(OSError, ValueError):  # outside a container, or in one without a limit
        free = min(free, int(_CONTAINER_LIMIT.read_text()))
    return free
