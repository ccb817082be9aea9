"""The earlier dataset whose splits and class ids a run keeps: --like, and --overwrite."""

import json
import os
import re
import shlex
from collections.abc import Hashable, Sequence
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
from yoloprep.model.tables import SPLITS, UNLISTED, Images
from yoloprep.prepare.originals import are_copies, links_to_originals, with_provenance
from yoloprep.prepare.recorded import with_clips
from yoloprep.prepare.same_images import UNMATCHED, match_images
from yoloprep.prepare.splits import groups
from yoloprep.settings.options import ClassOptions, Options, SplitOptions, SplitRule
from yoloprep.sources.source import ReadContext, sources
from yoloprep.sources.unpacking import is_archive

_CLASS_SETTINGS = ("classes", "names", "rename", "keep", "drop")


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


@dataclass(frozen=True)
class Inheritance:
    """What a run takes over from an earlier dataset."""

    earlier: Earlier | None = None  # whose splits are kept
    classes: tuple[str, ...] = ()
    is_named: bool = False  # by --like, as opposed to being the former content of OUT
    record: RunRecord | None = None  # of the earlier run

    def report_changed_classes(
        self, classes: Sequence[str], options: ClassOptions, ledger: Ledger
    ) -> None:
        """Warn if the classes differ from the earlier run's, and one of its options is left out."""
        if not self.record or list(classes) == [each["name"] for each in self.record.classes]:
            return
        words = []
        for name in _CLASS_SETTINGS:
            before = self.record.settings.get(name)
            if before and not getattr(options, name):
                words += [f"--{name}", before if isinstance(before, str) else ",".join(before)]
        if words:
            message = f"it was made with {shlex.join(words)}, which this command lacks"
            ledger.report("classes-changed", "", message)

    def classes_for(self, new: Sequence[str]) -> tuple[str, ...]:
        """Return the classes to keep. OUT passes none on to a dataset that has none of them."""
        return self.classes if self.is_named or set(self.classes) & set(new) else ()

    def category_ids_for(self, classes: Sequence[str]) -> dict[str, int]:
        """Return the earlier COCO ids, if there are any, and new ids for new classes."""
        ids = dict(self.earlier.dataset.category_ids) if self.earlier else {}
        for name in classes if ids else ():
            ids.setdefault(name, max(ids.values()) + 1)
        return ids


def inherit(options: Options, context: ReadContext) -> Inheritance:
    """Return what --like, or the dataset that is about to be replaced, passes on."""
    if options.like is not None:
        earlier = _read(os.path.abspath(options.like), context)
        record = _run_record(earlier.dataset.roots[0])
        return Inheritance(earlier, earlier.dataset.classes, is_named=True, record=record)
    if not context.out or not (options.overwrite or options.resume):
        return Inheritance()
    out = context.unpacked(context.out) if is_archive(context.out) else context.out
    record = _run_record(out)
    if not record:
        return Inheritance()
    now = json.loads(json.dumps(options.as_json(), default=os.fspath))
    same_classes = all(record.settings.get(name) == now[name] for name in _CLASS_SETTINGS)
    classes = tuple(each["name"] for each in record.classes) if same_classes else ()
    if _keeps_split(_recorded_rule(record), options.split_rule()):
        with suppress(UsageError):  # its files were deleted, so there is nothing to keep
            return Inheritance(_read(out, context), classes, record=record)
    return Inheritance(None, classes, record=record)


def _keeps_split(before: SplitRule, asked: SplitRule) -> bool:
    """Tell whether yoloprep made the earlier split, and the options do not ask for another."""
    if not before.shares or (before.fold and not asked.fold):
        return False
    return not asked.shares or asked._replace(fold=None) == before._replace(fold=None)


def _recorded_rule(record: RunRecord) -> SplitRule:
    """Version 0.1.0 recorded only the options that the rule comes from."""
    if rule := record.split_rule:
        return msgspec.convert([rule[name] for name in SplitRule._fields], SplitRule)
    settings = {name: record.settings[name] for name in ("split", "group_by", "seed")}
    return Options(**settings).split_rule() if settings["split"] else Options().split_rule()


def _run_record(folder: str) -> RunRecord | None:
    """Return the folder's run record, if it states its classes and its split rule."""
    record = read_run_record(folder)
    if not record or not all("name" in each for each in record.classes):
        return None
    try:
        _recorded_rule(record)
    except ValueError, LookupError, TypeError, UsageError:
        return None
    return record


def _read(path: str, context: ReadContext) -> Earlier:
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
    record = _run_record(source.home)
    rule = _recorded_rule(record) if record else options.split_rule()
    if rule.shares and not rule.fold:
        return Earlier(dataset, rule)
    originals = dataset.images.split[~are_copies(dataset.images)]
    sizes = np.bincount(originals if len(originals) else [0], minlength=len(SPLITS))
    return Earlier(dataset, rule._replace(shares=tuple((sizes / sizes.sum()).tolist())))


def _file_stats(images: Images) -> Array:
    """Return the length and time of change of each image's file; zeros where it has none."""
    stats = np.zeros((len(images), 2), np.int64)
    for row, path in enumerate(images.path.tolist()):
        with suppress(OSError, ValueError):
            status = os.stat(path)
            stats[row] = status.st_size, status.st_mtime_ns
    return stats
