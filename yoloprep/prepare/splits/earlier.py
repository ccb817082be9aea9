"""The earlier dataset whose splits a run keeps: --like, and --overwrite."""

import os
import re
from collections.abc import Hashable
from contextlib import suppress
from dataclasses import dataclass, replace

import msgspec
import numpy as np

from yoloprep.core.arrays import Array
from yoloprep.core.errors import UsageError, YoloprepError
from yoloprep.core.findings import Ledger, counted
from yoloprep.files.run_record import RunRecord, read_run_record
from yoloprep.formats.detection import reader_of
from yoloprep.model.dataset import Dataset
from yoloprep.model.tables import SPLITS, TRAIN, UNLISTED, Images
from yoloprep.prepare.originals import are_copies, links_to_originals, with_provenance
from yoloprep.prepare.recorded import with_clips
from yoloprep.prepare.splits import groups
from yoloprep.prepare.splits.absent import with_absent
from yoloprep.settings.options import Options, SplitOptions, SplitRule
from yoloprep.sources.source import ReadContext, sources
lazy from yoloprep.prepare.same_images import UNMATCHED, match_images


@dataclass(frozen=True)
class Earlier:
    """An earlier dataset. Its image files are not opened, and its objects are not checked."""

    dataset: Dataset
    rule: SplitRule  # by which it was split, as far as that is known

    def continued(self, asked: SplitRule, new: Dataset) -> SplitRule:
        """Return the rule for new images: what the options ask for, and else this dataset's."""
        if asked.shares:
            return asked
        pattern = self.rule.group_by
        applies = pattern and any(re.search(pattern, file) for file in new.images.key)
        return asked._replace(
            shares=self.rule.shares,
            group_by=asked.group_by or (pattern if applies else None),
            duplicates="identical" if asked.duplicates == "identical" else self.rule.duplicates,
        )

    def splits_of(self, new: Dataset, options: SplitOptions, context: ReadContext) -> Array | None:
        """Return the split that each image of `new` had here, or UNLISTED if it is new.

        Return None if this is only the former content of OUT, and has none of the images.
        """
        old = self.dataset.images
        rows = match_images(self.dataset, new, context.workers)
        splits = np.where(rows == UNMATCHED, UNLISTED, old.split[rows])

        # One side may hold only the tiles or copies of the other side's images, or other frames.
        both = Images.concat([new.images, replace(old, source=np.full(len(old), -1))])
        links = [*links_to_originals(both, context.workers), *groups.clips(both)]
        split_by_key: dict[Hashable, int] = {}
        for row, key in links:
            if row >= len(rows):
                split_by_key[key] = max(both.split[row], split_by_key.get(key, UNLISTED))
        for row, key in links:
            if row < len(rows) and rows[row] == UNMATCHED:
                splits[row] = max(splits[row], split_by_key.get(key, UNLISTED))

        known = int((splits != UNLISTED).sum())
        if not known and options.like is None:
            return None
        message = f"decided the split of {known:,} of {counted(len(splits), 'image')}"
        code = "kept-splits" if known else "no-known-image"
        context.ledger.report(code, self.dataset.roots[0], message)
        return splits


def recorded_rule(record: RunRecord) -> SplitRule:
    """Version 0.1.0 recorded only the options that the rule comes from."""
    if rule := record.split_rule:
        return msgspec.convert([rule[name] for name in SplitRule._fields], SplitRule)
    settings = {name: record.settings[name] for name in ("split", "group_by", "seed")}
    return Options(**settings).split_rule() if settings["split"] else Options().split_rule()


def usable_record(folder: str) -> RunRecord | None:
    """Return the folder's run record, if it states its classes and its split rule."""
    record = read_run_record(folder)
    if not record or not all("name" in each for each in record.classes):
        return None
    try:
        recorded_rule(record)
    except ValueError, LookupError, TypeError, UsageError:
        return None
    return record


def read_earlier(path: str, context: ReadContext) -> Earlier:
    """Read every image that the dataset lists, even one whose labels have faults."""
    options = Options(encoding=context.options.encoding)
    try:
        own = ReadContext(options, context.workers, Ledger(), context.scratch, shapes=False)
        (source,) = sources([path], own)
        raw = reader_of(source).read(source)
    except YoloprepError as error:
        raise UsageError(f"--like needs a dataset, but {error}") from None
    images = raw.dataset.images
    table = dict.fromkeys([*raw.table, *sorted(raw.dataset.classes)])
    dataset = raw.dataset.relabelled(tuple(table)).with_root(source.home)
    dataset = dataset.with_images(file_stat=_file_stats(images))
    dataset = with_clips(dataset, source.home)
    dataset = with_provenance(dataset, source.home).take(np.flatnonzero(images.split != UNLISTED))
    if not len(dataset.images):
        raise UsageError(f"--like needs a dataset, but {path} has no images")
    record = usable_record(source.home)
    rule = recorded_rule(record) if record else options.split_rule()
    if not rule.shares or rule.fold:
        rule = rule._replace(shares=_shares(dataset.images))
    absent = record.absent if record else {}
    return Earlier(with_absent(dataset, absent), rule)


def _shares(images: Images) -> tuple[float, ...]:
    """Return each split's share of the images, before any were augmented."""
    copies = are_copies(images)
    sizes = np.bincount(images.split[~copies], minlength=len(SPLITS))
    if not sizes[TRAIN]:  # --no-originals left only the copies
        records = images.provenance[copies]
        shown = {each.name for record in records for each in record.sources or record.originals}
        sizes[TRAIN] = len(shown)
    return tuple((sizes / sizes.sum()).tolist())


def _file_stats(images: Images) -> Array:
    """Return the length and time of change of each image's file; zeros where it has none."""
    stats = np.zeros((len(images), 2), np.int64)
    for row, path in enumerate(images.path.tolist()):
        with suppress(OSError, ValueError):
            status = os.stat(path)
            stats[row] = status.st_size, status.st_mtime_ns
    return stats
