"""Run a job, or one shard of it, and complete the dataset when every chunk is done."""

import os
from collections.abc import Iterator

from yoloprep.core.errors import BadFileError, UsageError, YoloprepError
from yoloprep.core.findings import DatasetError, enforce
from yoloprep.files.folder import Folder
from yoloprep.files.paths import names_a_zip
from yoloprep.files.run_record import RUN_RECORD
from yoloprep.jobs import chunks, tasks
from yoloprep.jobs.chunks import Chunk
from yoloprep.jobs.finish import write_index_files
from yoloprep.jobs.identity import Identity, identity_of
from yoloprep.jobs.job import Job
from yoloprep.jobs.output import Output
from yoloprep.jobs.receipts import Receipt, Staging, Tally
from yoloprep.jobs.summarize import recorded_summary, run_record, summarize
from yoloprep.jobs.summary import Summary
from yoloprep.workers.progress import watching
lazy from yoloprep.jobs.dry_run import dry_run
lazy from yoloprep.jobs.zip_output import ZipOutput
lazy from yoloprep.prepare.decodable import decodable


def run(job: Job, out: str) -> Summary:
    """Write the job's dataset into the folder or zip `out`, which is an absolute path."""
    findings = job.context.ledger.findings
    enforce(findings, strict=job.options.strict, skip_bad=job.options.skip_bad)
    stages = chunks.cut(job.stages)
    if not any(stages):
        raise DatasetError("there is nothing to write, since every image was left out", findings)
    try:
        if job.options.dry_run:
            return summarize(job, out, "dry-run", dry_run(job, _own_share(job, stages)))
        return _write(job, out, stages)
    except BadFileError as error:
        raise _every_bad_image(job, error) from None


def _own_share(job: Job, stages: list[list[Chunk]]) -> list[list[Chunk]]:
    """Return this shard's chunks of each stage."""
    shard, shards = job.options.shard_of()
    return [chunks.divide(stage, shards)[shard] for stage in stages]


def _write(job: Job, out: str, stages: list[list[Chunk]]) -> Summary:
    """Write this shard's chunks. The last shard to finish completes the dataset."""
    kind: type[Output] = Output
    if names_a_zip(out):
        kind = ZipOutput
    output = kind(out, _identity(job), job.options, job.writer.folders())
    if not output.join():
        return recorded_summary(job, out)
    own = _own_share(job, stages)
    try:
        _write_chunks(job, own, output.staging)
        with output.state.locked():
            if output.finish_shard():
                return _complete(job, output, stages)
            return summarize(job, out, "partial", Tally.of(_receipts(own, output.staging)))
    except BadFileError, DatasetError, UsageError:  # --resume would only fail again
        output.abandon()
        raise
    finally:
        output.leave()


def _identity(job: Job) -> Identity:
    settings = {"command": job.command, **job.options.as_json(), **job.settings}
    settings["bit_depth"] = job.dataset.bit_depth  # as measured, where it was not given
    dataset = job.context.with_lasting_paths(job.dataset)
    return identity_of(settings, job.code, dataset, job.writer.class_ids(), job.context.renders)


def _write_chunks(job: Job, stages: list[list[Chunk]], staging: Staging) -> None:
    """Write those of the chunks that are not done yet."""
    receipt_names = set(os.listdir(staging.receipts))

    def is_done(chunk: Chunk) -> bool:
        return str(chunk.number) in receipt_names and staging.is_done(chunk)

    batches = []
    # The later stages are the slow ones; the quick ones then fill the gaps at the end.
    for stage in reversed(stages):
        waiting = [chunk for chunk in stage if not is_done(chunk)]
        batches += chunks.batches(waiting, job.context.workers.size)

    outputs = {str(chunk.number): len(chunk.outputs) for stage in stages for chunk in stage}

    def outputs_done() -> int:
        return sum(outputs.get(name, 0) for name in os.listdir(staging.receipts))

    results = tasks.submit(job, batches, staging)
    with watching("Writing", sum(outputs.values()), job.options.quiet, outputs_done):
        list(results)


def _receipts(stages: list[list[Chunk]], staging: Staging) -> Iterator[Receipt]:
    return (staging.receipt(chunk) for stage in stages for chunk in stage)


def _complete(job: Job, output: Output, stages: list[list[Chunk]]) -> Summary:
    """Write the index files and the run record, and publish the dataset."""
    if output.shards > 1:  # another machine may have lost files since it finished
        _write_chunks(job, stages, output.staging)
    folder = Folder(output.staging.files)
    tally = write_index_files(job, folder, lambda: _receipts(stages, output.staging))
    summary = summarize(job, output.out, "complete", tally)
    folder.write_lines(RUN_RECORD, [run_record(job, summary, output.identity).text()])
    output.publish(folder, markers=[job.writer.MARKER, RUN_RECORD])
    return summary


def _every_bad_image(job: Job, first: BadFileError) -> YoloprepError:
    """Return an error that names every image that cannot be decoded, and not only the first."""
    decodable(job.dataset, job.context)
    try:
        enforce(job.context.ledger.findings, strict=False, skip_bad=False)
    except DatasetError as error:
        return error
    return YoloprepError(str(first))
