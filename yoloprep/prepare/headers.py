"""Read the header of every image file into the columns of the dataset."""

from collections.abc import Sequence

import numpy as np

from yoloprep.core.arrays import Array, where
from yoloprep.core.errors import BadFileError
from yoloprep.core.findings import Finding, counted
from yoloprep.files import jpeg
from yoloprep.files.images import (
    FULL_DEPTH,
    Header,
    image_bytes,
    read_header,
)
from yoloprep.model.dataset import Dataset
from yoloprep.sources.source import ReadContext
lazy from yoloprep.files.pixels import inspect

_NUMBERS = Header._fields[:-1]  # all but the format's name
_UNREADABLE = Header(0, 0)[:-1]
_CHANNELS_OF_ONE_PAGE = (None, 1, 3)


def with_headers(dataset: Dataset, context: ReadContext) -> Dataset:
    """Return the dataset with what the files say: upright size, orientation, depth and so on.

    An image whose header cannot be read is reported, and marked unusable.
    """
    paths = dataset.images.path.tolist()
    batches = context.workers.batches("Reading headers", _read_headers, paths)
    context.ledger.findings += [finding for _, findings in batches for finding in findings]
    table = np.concatenate([np.zeros((0, len(_NUMBERS)), np.int64), *(rows for rows, _ in batches)])
    width, height, orientation, is_disputed, is_deep, bands, extra_pages = table.T[:-3]
    length, changed, has_end = table.T[-3:]
    stored_size = np.column_stack([width, height])
    swaps_sides = orientation[:, None] >= 5
    usable = width > 0
    needs_pages = dataset.channels not in _CHANNELS_OF_ONE_PAGE
    for row in where(extra_pages > 0):
        message = f"has {counted(int(extra_pages[row]), 'page')} after the first"
        if needs_pages and (context.renders or is_disputed[row]):
            message += f", so a copy would lack some of its {dataset.channels} channels"
            context.ledger.report("unread-channels", paths[row], message)
            usable[row] = False
        else:
            context.ledger.report("extra-pages", paths[row], message)
    return dataset.with_images(
        size=np.where(swaps_sides, stored_size[:, ::-1], stored_size),
        orientation=orientation.astype(np.int8),
        turn_is_disputed=is_disputed > 0,
        bits=np.where(is_deep, FULL_DEPTH, 0).astype(np.int8),
        bands=bands.astype(np.int32),
        file_stat=np.column_stack([length, changed]),
        linkable=has_end > 0,
        usable=usable,
    )


def _read_headers(paths: Sequence[str]) -> tuple[Array, list[Finding]]:
    """Return a row of numbers from each file's header, and what is wrong with the files."""
    cells: list[int] = []
    findings = []
    for path in paths:
        try:
            header = read_header(path)
            if not header.ends_properly:
                findings.append(_odd_ending(path))
            if header.format == "GIF":
                findings.append(Finding("gif", path, "is a GIF"))
            cells += header[:-1]
        except BadFileError as error:
            findings.append(Finding(error.code, path, error.message))
            cells += _UNREADABLE
    return np.fromiter(cells, np.int64).reshape(-1, len(_NUMBERS)), findings


def _odd_ending(path: str) -> Finding:
    """Say why a file does not end with its end marker. Raises if its picture is cut short."""
    inspect(path)
    if jpeg.lacks_end(image_bytes(path)):
        return Finding("unfinished-image", path, "lacks its last bytes, but its picture is there")
    return Finding("trailing-bytes", path, "has extra bytes after the picture")
