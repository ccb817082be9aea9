"""Describe the work of a job: blocks of source images, and the producers of their outputs."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import ClassVar, NamedTuple

import numpy as np

from yoloprep.core.arrays import Array
from yoloprep.core.findings import Ledger
from yoloprep.files.folder import Folder
from yoloprep.formats.writer import Writer
from yoloprep.model.dataset import Dataset
from yoloprep.model.tables import SPLITS, Images
from yoloprep.prepare.originals import derived_rows

_CHUNKS_IN_BLOCK = 2


@dataclass
class Sink:
    """Where a producer stores one chunk of outputs, and what it records about them."""

    writer: Writer
    folder: Folder
    renders: bool = True  # false in a dry run, which needs labels alone
    ledger: Ledger = field(default_factory=Ledger)
    provenance: list[bytes] = field(default_factory=list)  # a JSON line for each image
    new_images: int = 0


# Stores the images of a block's outputs with these numbers, and returns their labels.
Make = Callable[[range, Sink], Dataset]


class Producer:
    """Stores each image of a block as it is. Those in `new_images.py` render images instead."""

    RENDERS: ClassVar[bool] = False
    CHUNK: ClassVar[int] = 1000  # outputs that are worth finishing, and recording, together

    def start(self, block: Dataset) -> Make:
        """Return the function that makes this block's outputs, a chunk at a time."""
        return partial(_store_unchanged, block)


def _store_unchanged(block: Dataset, outputs: range, sink: Sink) -> Dataset:
    part = block.take(np.arange(outputs.start, outputs.stop))
    sink.ledger.read += len(part.objects)
    names = sink.writer.store_unchanged(sink.folder, part, sink.ledger)
    part = part.with_images(name=names)
    if sink.writer.HOLDS_IMAGES:
        sink.provenance += _carried_provenance(part.images, sink.writer)
    return part


def _carried_provenance(images: Images, writer: Writer) -> Iterator[bytes]:
    """Yield a line for each image that an earlier run made."""
    for row in derived_rows(images):
        split = images.split[row]
        path = writer.images.image_path(split, images.name[row])
        yield images.provenance[row].carried_to(path, SPLITS[split], images.size[row]).line()


class Block(NamedTuple):
    """Images that travel to a worker together."""

    rows: Array  # of the dataset's images
    outputs: int  # how many images it writes
    producer: Producer


Stage = list[Block]  # of one kind, so that outputs cost about the same


def one_for_one(rows: Array, producer: Producer) -> Stage:
    """Return a stage that makes one output from each of these images."""
    size = _CHUNKS_IN_BLOCK * producer.CHUNK
    groups = (rows[start : start + size] for start in range(0, len(rows), size))
    return [Block(group, len(group), producer) for group in groups]
