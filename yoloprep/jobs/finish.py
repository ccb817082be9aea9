"""Write the files that describe the whole dataset, once every chunk is done."""

from collections.abc import Callable, Iterable, Iterator

from yoloprep.core.findings import DatasetError, enforce
from yoloprep.files import clips, provenance
from yoloprep.files.folder import Folder
from yoloprep.jobs.job import Job
from yoloprep.jobs.receipts import Receipt, Tally
from yoloprep.model.tables import SPLITS


def write_index_files(job: Job, folder: Folder, receipts: Callable[[], Iterable[Receipt]]) -> Tally:
    """Write the format's index files, the records and the extra files; return the job's total.

    `receipts` is called for each pass over them, so that they need not all be in memory.
    """
    total = Tally.of(receipts())
    enforce(total.ledger.findings, strict=job.options.strict, skip_bad=job.options.skip_bad)
    job.writer.splits = [name for split, name in enumerate(SPLITS) if total.images[split]]
    if not job.writer.splits:
        raise DatasetError(
            "there is nothing to write, since every image was left out", total.ledger.findings
        )

    # Shared, so that the total also counts the files that are written below.
    folder.sizes = total.sizes
    folder.fingerprints = total.fingerprints

    def index_parts(split: str) -> Iterator[bytes]:
        for receipt in receipts():
            if split in receipt.index_parts:
                yield receipt.index_parts[split]

    job.writer.finish(folder, index_parts, total.ledger)
    if total.with_provenance:
        folder.stream(provenance.FILE, (receipt.provenance for receipt in receipts()))
    if any(job.dataset.images.clip):
        folder.stream(clips.FILE, (receipt.clips for receipt in receipts()))
    for name, content in job.extra_files.items():
        folder.write(name, content)
    return total
