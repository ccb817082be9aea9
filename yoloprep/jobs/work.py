"""The shape of a job: blocks of source images, and makers that turn them into outputs."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple

import numpy as np

from yoloprep.core.arrays import Array
from yoloprep.core.findings import Ledger
from yoloprep.files.folder import Folder
from yoloprep.formats.writer import Writer
from yoloprep.model.dataset import SPLITS, Dataset, Images
from yoloprep.prepare.originals import derived_rows


@dataclass
class Sink:
    """Where a maker puts one chunk of outputs."""

    writer: Writer
    folder: Folder
    renders: bool = True  # false in a dry run, which needs labels alone
    ledger: Ledger = field(default_factory=Ledger)
    provenance: list[bytes] = field(default_factory=list)
    new_images: int = 0


Make = Callable[[range, Sink], Dataset]  # stores these outputs' images; returns their labels


class Producer:
    """Keeps images as they are. Others draw new ones."""

    DRAWS: ClassVar[bool] = False
    CHUNK: ClassVar[int] = 1000  # outputs that are worth finishing, and recording, together

    def start(self, block: Dataset) -> Make:
        def make(outputs: range, sink: Sink) -> Dataset:
            part = block.take(np.arange(outputs.start, outputs.stop))
            sink.ledger.read += len(part.objects)
            names = sink.writer.images.store_files(sink.folder, part.images, sink.ledger)
            part = part.with_images(name=names)
            if sink.writer.HOLDS_IMAGES:
                sink.provenance += _carried_provenance(part.images, sink.writer)
            return part

        return make


def _carried_provenance(images: Images, writer: Writer) -> Iterator[bytes]:
    """Yield a line for each image that an earlier run made."""
    for row in derived_rows(images):
        split = images.split[row]
        path = writer.images.image_path(split, images.name[row])
        yield images.provenance[row].carried_to(path, SPLITS[split], images.size[row]).line()


class Block(NamedTuple):
    """Images that travel to a worker together."""

    rows: Array
    outputs: int
    producer: Producer


Stage = list[Block]  # of one kind, so that outputs cost about the same


def one_for_one(rows: Array, producer: Producer) -> Stage:
    size = 2 * producer.CHUNK
    groups = (rows[start : start + size] for start in range(0, len(rows), size))
    return [Block(group, len(group), producer) for group in groups]
