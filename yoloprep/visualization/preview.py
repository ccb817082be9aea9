"""Pictures of a dataset's labels, and of what a recipe would make."""

import os
from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np
from PIL import Image

from yoloprep.core import seeds
from yoloprep.core.arrays import Array
from yoloprep.core.errors import UsageError
from yoloprep.core.findings import Ledger
from yoloprep.formats.tensors.description import DESCRIPTION, read_grid
from yoloprep.formats.tensors.network_input import read_pixels
from yoloprep.formats.tensors.reader import TARGETS
from yoloprep.model.dataset import Dataset
from yoloprep.prepare import shapes
from yoloprep.settings.commands import Grid
from yoloprep.sources.source import ReadContext
from yoloprep.visualization import draw, saving

SHEET_SIDE = 480  # the longer side of a picture


def sheet_kind(out: str) -> str:
    if not (kind := draw.SUFFIXES.get(os.path.splitext(out)[1].lower())):
        raise UsageError(f"a sheet is a .jpg or .png file, not {os.path.basename(out)}")
    saving.require_ours([out])
    return kind


def save_sheet(out: str, drawn: Sequence[Image.Image], captions: Sequence[str]) -> None:
    saving.save(out, draw.encoded(draw.sheet(drawn, captions), sheet_kind(out)))


def shuffled(dataset: Dataset, rows: Iterable[int], seed: int) -> Array:
    images = dataset.images
    return np.array(seeds.shuffled(rows, seed, images.split.tolist(), images.name), np.int64)


def pictures(sample: Dataset, side: int, context: ReadContext) -> list[Image.Image]:
    """Each image with its labels."""
    sample = shapes.traced(sample, np.ones(len(sample.objects), bool), Ledger(), check_size=True)
    parts = [sample.take(np.array([row])) for row in range(len(sample.images))]
    batches = context.workers.batches("Drawing", partial(_pictures, side), parts, 4)
    return [picture for batch in batches for picture in batch]


def _pictures(side: int, parts: Sequence[Dataset]) -> list[Image.Image]:
    drawn = []
    for part in parts:
        picture, cells = None, None
        if (origin := part.images.origin[0]).endswith(TARGETS):
            picture, cells = _network_input(origin, int(part.images.id[0]), side)
        drawn.append(draw.labelled(picture or draw.photo(part, 0, side), part, 0, cells))
    return drawn


def _network_input(targets: str, row: int, side: int) -> tuple[Image.Image | None, Grid]:
    """What the trainer gets, if the folder holds it."""
    folder = os.path.dirname(targets)
    cells, _ = read_grid(os.path.join(os.path.dirname(folder), DESCRIPTION))
    if not cells.imgsz:
        return None, cells
    return Image.fromarray(read_pixels(folder, row, cells)).resize((side, side)), cells
