"""Count what a job would write, without writing it."""

from yoloprep.files.folder import DryFolder
from yoloprep.jobs import chunks, tasks
from yoloprep.jobs.chunks import Batch, Chunk
from yoloprep.jobs.finish import write_index_files
from yoloprep.jobs.job import Job
from yoloprep.jobs.receipts import Receipt, Tally

_MOST_SAMPLES = 6  # new images that are rendered, to measure them


def dry_run(job: Job, stages: list[list[Chunk]]) -> Tally:
    """Return the tally of these chunks. It is exact, but for the bytes of new images."""
    workers = job.context.workers.size
    batches = [batch for stage in stages for batch in chunks.batches(stage, workers)]
    receipts = _receipts(job, batches, renders=False)
    if not receipts:  # a shard may have no work
        return Tally()
    tally = write_index_files(job, DryFolder(""), lambda: receipts)
    rendered = [chunk for stage in stages for chunk in stage if chunk.block.producer.RENDERS]
    if rendered:
        tally.sizes["new images"] = _estimated_bytes(job, rendered)
    return tally


def _estimated_bytes(job: Job, rendered: list[Chunk]) -> int:
    """Estimate the size of the chunks' images from the first output of a few of them."""
    step = len(rendered) // _MOST_SAMPLES + 1
    samples = [[chunk._replace(outputs=chunk.outputs[:1])] for chunk in rendered[::step]]
    receipts = _receipts(job, samples, renders=True)
    sizes = [job.writer.images.pixel_bytes(receipt.tally.sizes) for receipt in receipts]
    return round(sum(sizes) / len(sizes) * sum(len(chunk.outputs) for chunk in rendered))


def _receipts(job: Job, batches: list[Batch], *, renders: bool) -> list[Receipt]:
    results = tasks.submit(job, batches, staging=None, renders=renders)
    return [receipt for receipts in results for receipt in receipts]
