"""Hand batches of chunks to the workers, and do them there."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from yoloprep.core.arrays import where
from yoloprep.files.clips import ClipRecord
from yoloprep.files.folder import BulkFolder, DryFolder, Folder
from yoloprep.formats.writer import Writer
from yoloprep.jobs.chunks import Batch
from yoloprep.jobs.job import Job
from yoloprep.jobs.receipts import Receipt, Staging, Tally
from yoloprep.jobs.work import Make, Producer, Sink
from yoloprep.model.dataset import Dataset
from yoloprep.model.tables import Images
from yoloprep.workers.threads import on_spare_cores
from yoloprep.workers.tuning import one_opencv_thread

# Rough costs on one core, which tell whether workers are worth starting.
_SECONDS_TO_COPY = 0.0003  # one output
_SECONDS_TO_RENDER = 0.005  # one output
_SECONDS_TO_DECODE = 1e-8  # one byte of a source image


class Task(NamedTuple):
    """A batch, with all that a worker on any machine needs for it."""

    block: Dataset
    producer: Producer
    chunks: dict[int, range]  # the outputs of each, by its number
    writer: Writer
    staging: Staging | None  # None in a dry run
    renders: bool  # if not, only labels are made


def submit(
    job: Job, batches: list[Batch], staging: Staging | None, *, renders: bool = True
) -> Iterator[list[Receipt]]:
    """Start the workers, and return an iterator that does the batches as it is read.

    Receipts are saved in `staging`. Without one, nothing is written and they are yielded.
    """
    tasks = (
        Task(
            block=job.dataset.take(batch[0].block.rows),
            producer=batch[0].block.producer,
            chunks={chunk.number: chunk.outputs for chunk in batch},
            writer=job.writer,
            staging=staging,
            renders=renders,
        )
        for batch in batches
    )
    seconds = sum(_expected_seconds(job.dataset, batch) for batch in batches)
    return job.context.workers.map(_perform, tasks, len(batches), seconds)


def _expected_seconds(dataset: Dataset, batch: Batch) -> float:
    block = batch[0].block
    outputs = sum(len(chunk.outputs) for chunk in batch)
    if not block.producer.RENDERS:
        return outputs * _SECONDS_TO_COPY
    source_bytes = int(dataset.images.file_stat[block.rows, 0].sum())
    return outputs * _SECONDS_TO_RENDER + source_bytes * _SECONDS_TO_DECODE


def _perform(task: Task) -> list[Receipt]:
    """Do a task's chunks, saving each receipt as it is made. Only a dry run gets them back."""
    receipts: dict[int, Receipt] = {}

    def do_chunk(number: int) -> None:
        receipt = _write_chunk(task, make, task.chunks[number])
        if task.staging:
            task.staging.save(number, receipt)
        else:
            receipts[number] = receipt

    with one_opencv_thread():
        make = task.producer.start(task.block)
        if task.producer.RENDERS and task.renders:
            on_spare_cores(do_chunk, task.chunks)
        else:
            for number in task.chunks:
                do_chunk(number)
    return [receipts[number] for number in sorted(receipts)]


def _write_chunk(task: Task, make: Make, outputs: range) -> Receipt:
    """Write the images and labels of these outputs."""
    folder = _folder_for(task)
    sink = Sink(task.writer, folder, task.renders)
    part = task.writer.select(make(outputs, sink), sink.ledger)
    index_parts = {
        split: task.writer.write_labels(folder, split, part.in_split(split))
        for split in part.splits
    }
    folder.flush()
    tally = Tally(
        ledger=sink.ledger,
        objects=_objects_by_split_and_class(part),
        images=Counter(part.images.split.tolist()),
        new_images=sink.new_images,
        backgrounds=int((part.counts == 0).sum()),
        with_provenance=len(sink.provenance),
        sizes=folder.sizes,
        fingerprints=folder.fingerprints,
    )
    clip_lines = _clip_lines(part.images, task.writer)
    return Receipt(tally, index_parts, b"".join(sink.provenance), b"".join(clip_lines))


def _clip_lines(images: Images, writer: Writer) -> Iterator[bytes]:
    """Yield a line for each image that shows a frame of a video."""
    for row in where(images.clip != ""):
        path = writer.images.image_path(images.split[row], images.name[row])
        yield ClipRecord(path, images.clip[row], images.frame[row]).line()


def _folder_for(task: Task) -> Folder:
    if not task.staging:
        return DryFolder("")
    if task.producer.RENDERS:
        return BulkFolder(task.staging.files)
    return Folder(task.staging.files)


def _objects_by_split_and_class(part: Dataset) -> Counter[tuple[int, int]]:
    counts = part.class_counts()
    cells = np.argwhere(counts).tolist()
    return Counter({(split, label): int(counts[split, label]) for split, label in cells})
