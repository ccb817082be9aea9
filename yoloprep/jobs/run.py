"""Runs a job, or this shard of it, and completes the dataset when every chunk is done."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from yoloprep.core.errors import BadFileError, UsageError, YoloprepError
from yoloprep.core.findings import DatasetError, Ledger, enforce
from yoloprep.files import provenance
from yoloprep.files.folder import DryFolder, Folder
from yoloprep.files.run_record import RUN_RECORD, RunRecord, read_run_record
from yoloprep.formats.writer import Writer
from yoloprep.jobs import chunks
from yoloprep.jobs.chunks import Chunk, Receipt, Stores, Tally
from yoloprep.jobs.identity import identity_of
from yoloprep.jobs.output import Output
from yoloprep.jobs.summary import ClassCounts, ImageCounts, ObjectCounts, Summary
from yoloprep.jobs.work import Stage
from yoloprep.model.dataset import SPLITS, TRAIN, Dataset
from yoloprep.settings.options import Options
from yoloprep.sources.source import ReadContext
from yoloprep.workers.progress import watching

_SAMPLES = 6  # new images that a dry run makes, to measure them

Receipts = Callable[[], Iterator[Receipt]]


@dataclass(frozen=True)
class Job:
    context: ReadContext
    options: Options
    dataset: Dataset
    command: str
    writer: Writer
    stages: Sequence[Stage]
    settings: dict[str, Any]  # beyond the shared options
    extra_files: dict[str, bytes] = field(default_factory=dict)
    code: str = ""  # of custom steps


def run(job: Job, out: str) -> Summary:
    options = job.options
    enforce(job.context.ledger.findings, strict=options.strict, skip_bad=options.skip_bad)
    stages = chunks.cut(job.stages)
    if not any(stages):
        raise DatasetError("there is nothing to write", job.context.ledger.findings)
    shard, shards = options.shard_of()
    own = [chunks.parts(stage, shards)[shard] for stage in stages]
    if options.dry_run:
        return _dry_run(job, out, own)
    settings = {"command": job.command, **options.as_json(), **job.settings}
    settings["bit_depth"] = job.dataset.bit_depth  # as measured, where it was not given
    identity = identity_of(settings, job.code, job.dataset, job.context.redraws)
    output = Output(out, identity, options, job.writer.folders())
    if not output.join():
        return _recorded_summary(job, out)
    try:
        _perform(job, own, output.stores)
        with output.state.locked():
            if output.finish_shard():
                return _complete(job, output, stages)
            return _summary(job, out, "partial", _total(_stored(own, output.stores)), Ledger())
    except BadFileError as error:
        output.abandon()
        raise _every_bad_image(job, error) from None
    except DatasetError, UsageError:
        output.abandon()
        raise
    finally:
        output.leave()


def _perform(job: Job, stages: list[list[Chunk]], stores: Stores) -> None:
    workers, options = job.context.workers, job.options
    before = set(os.listdir(stores.receipts))
    waiting = [
        [c for c in stage if str(c.number) not in before or not stores.is_done(c)]
        for stage in stages
    ]
    # The later stages are the slow ones; the quick ones then fill the gaps at the end.
    runs = [run for stage in waiting[::-1] for run in chunks.runs(stage, workers.size)]
    weights = {str(chunk.number): len(chunk.outputs) for stage in stages for chunk in stage}

    def done() -> int:
        return sum(weights.get(name, 0) for name in os.listdir(stores.receipts))

    tasks = chunks.tasks(job.dataset, runs, job.writer, stores)
    seconds = sum(chunks.expected_seconds(job.dataset, run) for run in runs)
    results = workers.map(chunks.perform, tasks, len(runs), seconds)
    with watching("Writing", sum(weights.values()), options.quiet, done):
        list(results)


def _stored(stages: list[list[Chunk]], stores: Stores) -> Receipts:
    return lambda: (stores.receipt(chunk) for stage in stages for chunk in stage)


def _total(receipts: Receipts) -> Tally:
    tally = Tally()
    for receipt in receipts():
        tally.absorb(receipt.tally)
    return tally


def _finish(job: Job, folder: Folder, receipts: Receipts) -> Tally:
    """Write the files that speak for the whole dataset."""
    tally, options = _total(receipts), job.options
    enforce(tally.ledger.findings, strict=options.strict, skip_bad=options.skip_bad)
    job.writer.splits = [name for n, name in enumerate(SPLITS) if tally.images[n]]
    if not job.writer.splits:
        raise DatasetError("there is nothing to write", tally.ledger.findings)
    folder.sizes = tally.sizes
    folder.fingerprints = tally.fingerprints

    def index(split: str) -> Iterator[bytes]:
        return (receipt.indexed[split] for receipt in receipts() if split in receipt.indexed)

    job.writer.finish(folder, index, tally.ledger)
    if tally.others["with_provenance"]:
        folder.stream(provenance.FILE, (receipt.provenance for receipt in receipts()))
    for name, content in job.extra_files.items():
        folder.write(name, content)
    return tally


def _complete(job: Job, output: Output, stages: list[list[Chunk]]) -> Summary:
    if output.shards > 1:  # another machine may have lost files since it finished
        _perform(job, stages, output.stores)
    folder = Folder(output.stores.files)
    tally = _finish(job, folder, _stored(stages, output.stores))
    summary = _summary(job, output.out, "complete", tally, job.context.ledger)
    renamed = {f.image: f.file for f in summary.findings if f.code == "renamed"}
    record = RunRecord(
        command=summary.command,
        status=summary.status,
        task=summary.task,
        images=summary.images.as_json(),
        objects=summary.objects.as_json(),
        classes=[counts.as_json() for counts in summary.classes],
        bytes=summary.bytes,
        sources=list(job.dataset.roots),
        renamed=renamed,
        split_rule=job.dataset.split_rule._asdict() if job.dataset.split_rule else None,
        settings=output.identity["settings"],
        versions=output.identity["versions"],
    )
    folder.write_lines(RUN_RECORD, [record.text()])
    output.publish(folder, [job.writer.MARKER, RUN_RECORD])
    return summary


def _recorded_summary(job: Job, out: str) -> Summary:
    damaged = YoloprepError(f"the run record in {out} is damaged; use --overwrite")
    record = read_run_record(out)
    if not record:
        raise damaged
    try:
        return Summary(
            command=job.command,
            status="complete",
            output=out,
            task=record.task,
            images=ImageCounts(**record.images),
            objects=ObjectCounts(**record.objects),
            classes=[ClassCounts(**counts) for counts in record.classes],
            bytes=record.bytes,
            findings=job.context.ledger.findings,
        )
    except TypeError:
        raise damaged from None


def _dry_run(job: Job, out: str, stages: list[list[Chunk]]) -> Summary:
    workers = job.context.workers

    def receipts_of(runs: list[list[Chunk]], renders: bool) -> list[Receipt]:
        tasks = chunks.tasks(job.dataset, runs, job.writer, None, renders)
        seconds = sum(chunks.expected_seconds(job.dataset, run) for run in runs)
        return [
            receipt
            for receipts in workers.map(chunks.perform, tasks, len(runs), seconds)
            for receipt in receipts
        ]

    receipts = receipts_of([run for s in stages for run in chunks.runs(s, workers.size)], False)
    tally = _finish(job, DryFolder(""), lambda: iter(receipts)) if receipts else Tally()
    drawn = [chunk for stage in stages for chunk in stage if chunk.block.producer.DRAWS]
    samples = [[c._replace(outputs=c.outputs[:1])] for c in drawn[:: len(drawn) // _SAMPLES + 1]]
    if samples:
        try:
            made = receipts_of(samples, True)
        except BadFileError as error:
            raise _every_bad_image(job, error) from None
        each = sum(job.writer.images.pixel_bytes(receipt.tally.sizes) for receipt in made) / len(
            made
        )
        tally.sizes["new images"] = round(each * sum(len(chunk.outputs) for chunk in drawn))
    return _summary(job, out, "dry-run", tally, job.context.ledger)


def _every_bad_image(job: Job, first: BadFileError) -> YoloprepError:
    """One image failed to decode. Name all that would, so that one more run is enough."""
    from yoloprep.prepare.decodable import decodable

    decodable(job.dataset, job.context)
    findings = job.context.ledger.findings
    try:
        enforce(findings, strict=False, skip_bad=False)
    except DatasetError as error:
        return error
    return YoloprepError(str(first))


def _summary(job: Job, out: str, status: str, tally: Tally, prepared: Ledger) -> Summary:
    dropped = prepared.dropped + tally.ledger.dropped
    before = job.dataset.class_counts()[TRAIN].tolist()
    return Summary(
        job.command,
        status,
        out,
        job.dataset.task,
        ImageCounts(
            written=tally.images.total(),
            new=tally.others["new"],
            backgrounds=tally.others["backgrounds"],
            splits={name: tally.images[n] for n, name in enumerate(SPLITS) if tally.images[n]},
            dropped=dict(sorted(prepared.images_dropped.items())),
        ),
        ObjectCounts(
            in_source=job.context.ledger.read,
            read=prepared.dropped.total() + tally.ledger.read,
            written=tally.objects.total(),
            dropped=dict(sorted(dropped.items())),
        ),
        [
            ClassCounts(name, before[label], *(tally.objects[n, label] for n in range(len(SPLITS))))
            for label, name in enumerate(job.dataset.classes)
        ],
        sum(tally.sizes.values()),
        [*job.context.ledger.findings, *tally.ledger.findings],
    )
