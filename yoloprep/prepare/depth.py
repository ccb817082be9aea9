"""One range of values for all 16-bit images. Cameras fill 10, 12 or 14 bits, and never say so."""

import os
from collections.abc import Sequence

import numpy as np

from yoloprep.core.errors import BadFileError
from yoloprep.core.findings import counted
from yoloprep.files.images import FULL_DEPTH
from yoloprep.files.run_record import read_run_record
from yoloprep.model.dataset import Dataset
from yoloprep.sources.source import ReadContext
lazy from yoloprep.files import pixels

_USUAL_DEPTHS = (10, 12, 14, FULL_DEPTH)


def with_bit_depth(dataset: Dataset, context: ReadContext, *, measure: bool = True) -> Dataset:
    """Return the dataset with `bit_depth` set, and `images.bits` to match.

    The depth is --bit-depth, or with `measure` the least that holds the brightest pixel of any
    image. Images that an earlier run scaled to the full range keep that.
    """
    images = dataset.images
    stated = context.options.bit_depth
    if not images.bits.any():
        return dataset
    outputs = tuple(os.path.join(root, "") for root in dataset.roots if _is_scaled(root))
    scaled = np.array([path.startswith(outputs) for path in images.path])
    rows = np.flatnonzero((images.bits > 0) & ~scaled)
    if not len(rows):
        return dataset.with_bit_depth(FULL_DEPTH, rows)
    if not measure and not stated:
        return dataset
    paths = images.path[rows].tolist()
    batches = context.workers.batches("Measuring 16-bit images", _brightest, paths, 8)
    peaks = [peak for batch in batches for peak in batch]
    depth = stated or next(bits for bits in _USUAL_DEPTHS if max(peaks) < 1 << bits)
    for path, peak in zip(paths, peaks, strict=True):
        if peak >= 1 << depth:
            message = f"has values up to {peak:,}; those beyond {depth} bits became white"
            context.ledger.report("bit-depth", path, message)
    if not stated and depth < FULL_DEPTH:
        message = (
            f"no value in {counted(len(rows), '16-bit image')} is above {max(peaks):,},"
            f" so {depth} bits were scaled to the full range"
        )
        context.ledger.report("bit-depth", "", message)
    return dataset.with_bit_depth(depth, rows)


def _is_scaled(root: str) -> bool:
    """Return whether yoloprep wrote this folder, with its 16-bit images at the full range."""
    record = read_run_record(root)
    return record is not None and bool(record.settings.get("bit_depth"))


def _brightest(paths: Sequence[str]) -> list[int]:
    peaks = []
    for path in paths:
        try:
            peaks.append(int(pixels.decode(path).pixels[..., :3].max()))
        except BadFileError:  # whatever needs its pixels reports it
            peaks.append(0)
    return peaks
