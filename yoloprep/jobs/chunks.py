"""A job cut into chunks. The cut depends on the job alone, so any run can finish any other's."""

import marshal
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby, pairwise
from typing import Any, NamedTuple

import numpy as np

from yoloprep.core.findings import Finding, Ledger
from yoloprep.files.folder import BulkFolder, DryFolder, Fingerprint, Folder
from yoloprep.formats.writer import Writer
from yoloprep.jobs.work import Block, Make, Producer, Sink, Stage
from yoloprep.model.dataset import Dataset
from yoloprep.workers.threads import on_spare_cores
from yoloprep.workers.tuning import one_opencv_thread

_FEWEST_CHUNKS = 64  # in a stage, if it has as many outputs
_SECONDS_TO_COPY = 0.0003  # for one output, roughly
_SECONDS_TO_DRAW = 0.005
_SECONDS_PER_SOURCE_BYTE = 1e-8  # to decode


class Chunk(NamedTuple):
    number: int
    block: Block
    outputs: range


def cut(stages: Sequence[Stage]) -> list[list[Chunk]]:
    chunked: list[list[Chunk]] = []
    number = 0
    for stage in stages:
        total, chunks = sum(block.outputs for block in stage), []
        for block in stage:
            size = min(max(1, total // _FEWEST_CHUNKS), block.producer.CHUNK)
            for start in range(0, block.outputs, size):
                chunks.append(Chunk(number, block, range(start, min(start + size, block.outputs))))
                number += 1
        chunked.append(chunks)
    return chunked


def parts[T](items: list[T], count: int) -> list[list[T]]:
    """Consecutive, and as equal as can be."""
    return [items[a:b] for a, b in pairwise(len(items) * n // count for n in range(count + 1))]


def runs(chunks: list[Chunk], workers: int) -> list[list[Chunk]]:
    """A run for each block, which then decodes once; the last are divided, so that none idles."""
    whole = [list(own) for _, own in groupby(chunks, lambda chunk: id(chunk.block))]
    spare = len(whole) % workers
    if not spare:
        return whole
    divided = (part for run in whole[-spare:] for part in parts(run, -(-workers // spare)))
    return [*whole[:-spare], *filter(None, divided)]


def expected_seconds(dataset: Dataset, run: list[Chunk]) -> float:
    """Estimate one core's time for a run, to tell whether workers are worth starting."""
    block = run[0].block
    outputs = sum(len(chunk.outputs) for chunk in run)
    if not block.producer.DRAWS:
        return outputs * _SECONDS_TO_COPY
    source_bytes = int(dataset.images.file_stat[block.rows, 0].sum())
    return outputs * _SECONDS_TO_DRAW + source_bytes * _SECONDS_PER_SOURCE_BYTE


@dataclass
class Tally:
    ledger: Ledger = field(default_factory=Ledger)
    objects: Counter[tuple[int, int]] = field(default_factory=Counter)  # by split and class
    images: Counter[int] = field(default_factory=Counter)  # by split
    others: Counter[str] = field(default_factory=Counter)  # new images and backgrounds
    sizes: dict[str, int] = field(default_factory=dict)  # of the files
    fingerprints: dict[str, Fingerprint] = field(default_factory=dict)

    def absorb(self, other: Tally) -> None:
        self.ledger.absorb(other.ledger)
        self.objects.update(other.objects)
        self.images.update(other.images)
        self.others.update(other.others)
        self.sizes |= other.sizes
        self.fingerprints |= other.fingerprints


class Receipt(NamedTuple):
    """Proof that a chunk is done, and all that completing the dataset needs of it."""

    tally: Tally
    indexed: dict[str, bytes]  # its part of each split's index
    provenance: bytes

    def pack(self) -> bytes:
        """Not pickle: reading a folder back must never run code."""
        tally, ledger = self.tally, self.tally.ledger
        counters: list[Any] = [
            ledger.dropped,
            tally.objects,
            tally.images,
            tally.others,
            tally.sizes,
            tally.fingerprints,
        ]
        rows = (list(map(tuple, ledger.findings)), self.indexed)
        return marshal.dumps((ledger.read, *rows, self.provenance, *(dict(c) for c in counters)))

    @classmethod
    def unpack(cls, data: bytes) -> Receipt:
        read, findings, indexed, provenance, dropped, *counters = marshal.loads(data)
        *counters, sizes, fingerprints = counters
        objects, images, others = map(Counter[Any], counters)
        ledger = Ledger([Finding(*finding) for finding in findings], read, Counter(dropped))
        tally = Tally(ledger, objects, images, others, sizes, fingerprints)
        return cls(tally, dict(indexed), provenance)


class Stores(NamedTuple):
    """The folders of an unfinished run."""

    files: str
    receipts: str

    def receipt(self, chunk: Chunk) -> Receipt:
        with open(os.path.join(self.receipts, str(chunk.number)), "rb") as file:
            return Receipt.unpack(file.read())

    def is_done(self, chunk: Chunk) -> bool:
        """The files are measured too: a machine that lost power may have kept only the receipt."""
        try:
            sizes = self.receipt(chunk).tally.sizes
            return all(os.lstat(f"{self.files}/{name}").st_size >= sizes[name] for name in sizes)
        except OSError, EOFError, ValueError, TypeError:
            return False


class Task(NamedTuple):
    """Chunks of one block, with all that a worker on any machine needs for them."""

    block: Dataset
    producer: Producer
    chunks: list[tuple[int, range]]
    writer: Writer
    stores: Stores | None  # None in a dry run
    renders: bool = True


def tasks(
    dataset: Dataset,
    of: Iterable[list[Chunk]],
    writer: Writer,
    stores: Stores | None,
    renders: bool = True,
) -> Iterator[Task]:
    for run in of:
        block, chunks = run[0].block, [(chunk.number, chunk.outputs) for chunk in run]
        yield Task(dataset.take(block.rows), block.producer, chunks, writer, stores, renders)


def perform(task: Task) -> list[Receipt]:
    """Receipts are stored one by one; only a dry run gets them back."""
    receipts: dict[int, Receipt] = {}

    def finish(chunk: tuple[int, range]) -> None:
        number, outputs = chunk
        receipt = _make_chunk(task, make, outputs)
        if task.stores:
            Folder(task.stores.receipts).write(str(number), receipt.pack())
        else:
            receipts[number] = receipt

    with one_opencv_thread():
        make = task.producer.start(task.block)
        if task.producer.DRAWS and task.renders:
            on_spare_cores(finish, task.chunks)
        else:
            list(map(finish, task.chunks))
    return [receipts[number] for number in sorted(receipts)]


def _make_chunk(task: Task, make: Make, outputs: range) -> Receipt:
    kind = BulkFolder if task.producer.DRAWS else Folder
    folder = kind(task.stores.files) if task.stores else DryFolder("")
    sink = Sink(task.writer, folder, task.renders)
    part = task.writer.select(make(outputs, sink), sink.ledger)
    indexed = {s: task.writer.write_labels(folder, s, part.in_split(s)) for s in part.splits}
    folder.flush()
    counts = part.class_counts()
    cells = np.argwhere(counts).tolist()
    objects = Counter({(split, label): int(counts[split, label]) for split, label in cells})
    others = Counter(
        new=sink.new_images,
        with_provenance=len(sink.provenance),
        backgrounds=int((part.counts == 0).sum()),
    )
    images = Counter(part.images.split.tolist())
    tally = Tally(sink.ledger, objects, images, others, folder.sizes, folder.fingerprints)
    return Receipt(tally, indexed, b"".join(sink.provenance))
