"""Make a job's summary, and keep it in the run record."""

from yoloprep.core.errors import YoloprepError
from yoloprep.core.findings import Ledger, short_path
from yoloprep.files.paths import names_a_zip
from yoloprep.files.run_record import RunRecord, read_run_record
from yoloprep.jobs.identity import Identity
from yoloprep.jobs.job import Job
from yoloprep.jobs.receipts import Tally
from yoloprep.jobs.summary import ClassCounts, ImageCounts, ObjectCounts, Summary, TrainingStart
from yoloprep.model.tables import SPLITS, TRAIN


def summarize(job: Job, out: str, status: str, tally: Tally) -> Summary:
    """Return the summary of what was read, and of the chunks that `tally` counts."""
    reading = job.context.ledger
    # What preparation dropped belongs to the whole job, and to none of its shards.
    prepared = Ledger() if status == "partial" else reading
    images = ImageCounts(
        written=tally.images.total(),
        new=tally.new_images,
        backgrounds=tally.backgrounds,
        splits={SPLITS[split]: count for split, count in sorted(tally.images.items())},
        dropped=dict(sorted(prepared.images_dropped.items())),
    )
    objects = ObjectCounts(
        in_source=reading.read,
        read=prepared.dropped.total() + tally.ledger.read,
        written=tally.objects.total(),
        dropped=dict(sorted((prepared.dropped + tally.ledger.dropped).items())),
    )
    return Summary(
        command=job.command,
        status=status,
        output=out,
        task=job.dataset.task,
        images=images,
        objects=objects,
        classes=_class_counts(job, tally),
        bytes=sum(tally.sizes.values()),
        findings=job.context.scratch.named_findings(reading.findings + tally.ledger.findings),
        training=_training_start(job, out) if status == "complete" else None,
    )


def _training_start(job: Job, out: str) -> TrainingStart | None:
    has_images = any(job.dataset.images.path)
    if names_a_zip(out) or not has_images or not job.writer.can_train():
        return None
    lines = job.writer.training_lines(short_path(out), augmented=job.command == "augment")
    return TrainingStart(job.writer.TRAINER, lines)


def _class_counts(job: Job, tally: Tally) -> list[ClassCounts]:
    train_before = job.dataset.class_counts()[TRAIN].tolist()
    ids = job.writer.class_ids()
    classes = []
    for label, name in enumerate(job.dataset.classes):
        written = {SPLITS[split]: tally.objects[split, label] for split in range(len(SPLITS))}
        classes.append(
            ClassCounts(name, train_before[label], **written, id=ids[label] if ids else None)
        )
    return classes


def run_record(job: Job, summary: Summary, identity: Identity) -> RunRecord:
    """Return the record of a complete job."""
    rule = job.dataset.split_rule
    return RunRecord(
        command=summary.command,
        status=summary.status,
        task=summary.task,
        images=summary.images.as_json(),
        objects=summary.objects.as_json(),
        classes=[counts.as_json() for counts in summary.classes],
        bytes=summary.bytes,
        sources=list(map(job.context.scratch.named, job.dataset.roots)),
        renamed={each.image: each.file for each in summary.findings if each.code == "renamed"},
        split_rule=rule._asdict() if rule else None,
        absent=job.dataset.absent,
        settings=identity["settings"],
        versions=identity["versions"],
    )


def recorded_summary(job: Job, out: str) -> Summary:
    """Return the summary of a job that an earlier run completed."""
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
            training=_training_start(job, out),
        )
    except TypeError:
        raise damaged from None
