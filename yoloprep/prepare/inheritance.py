"""What a run takes over from an earlier dataset, through --like or --overwrite."""

import json
import os
import shlex
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from yoloprep.core.errors import UsageError
from yoloprep.core.findings import Ledger
from yoloprep.files.run_record import RunRecord
from yoloprep.formats import WRITABLE, writer_for
from yoloprep.formats.writer import Writer
from yoloprep.prepare import class_options
from yoloprep.prepare.splits.earlier import Earlier, read_earlier, recorded_rule, usable_record
from yoloprep.settings.options import ClassOptions, Names, Options, SplitRule
from yoloprep.sources.source import ReadContext
from yoloprep.sources.unpacking import is_archive

_CLASS_SETTINGS = ("classes", "names", "rename", "keep", "drop")


@dataclass(frozen=True)
class Inheritance:
    """The splits and classes that an earlier dataset passes on."""

    earlier: Earlier | None = None  # whose splits are kept
    classes: tuple[str, ...] = ()
    is_named: bool = False  # by --like, as opposed to being the former content of OUT
    record: RunRecord | None = None  # of the earlier run

    def classes_for(self, new: Sequence[str]) -> tuple[str, ...]:
        """Return the classes to keep. OUT passes none on to a dataset that has none of them."""
        return self.classes if self.is_named or set(self.classes) & set(new) else ()

    def category_ids_for(
        self, classes: Sequence[str], writer: type[Writer] | None
    ) -> dict[str, int]:
        """Return the earlier COCO ids, if there are any, and new ids for new classes."""
        ids = self._earlier_ids(writer) if self.classes_for(classes) else {}
        for name in classes if ids else ():
            ids.setdefault(name, max(ids.values()) + 1)
        return ids

    def _earlier_ids(self, writer: type[Writer] | None) -> dict[str, int]:
        """Return the ids of --like, or those that the same writer gave the classes in OUT."""
        if self.earlier and self.is_named:
            return dict(self.earlier.dataset.category_ids)
        to = self.record.settings.get("to") if self.record else None
        if not self.record or to not in WRITABLE or writer_for(to) is not writer:
            return {}
        numbered = (each for each in self.record.classes if each.get("id") is not None)
        return {each["name"]: each["id"] for each in numbered}

    def report_forgotten_options(
        self, classes: Sequence[str], roots: Collection[str], options: ClassOptions, ledger: Ledger
    ) -> None:
        """Warn of each class option of the earlier run that is left out and changes the classes.

        `classes` are this run's, and `roots` are the folders of its sources.
        """
        if not self.record:
            return
        words = []
        for name in _CLASS_SETTINGS:
            before = self.record.settings.get(name)
            if not before or getattr(options, name):
                continue
            if _is_missed(name, before, self.record, classes, roots):
                words += [f"--{name}", before if isinstance(before, str) else ",".join(before)]
        if words:
            message = f"it was made with {shlex.join(words)}, which this command lacks"
            ledger.report("classes-changed", "", message)


def _is_missed(
    option: str, value: Names, record: RunRecord, classes: Sequence[str], roots: Collection[str]
) -> bool:
    """Tell whether a run that has these classes would have others with the earlier option."""
    earlier = [each["name"] for each in record.classes]
    gained = set(classes) - set(earlier)
    match option:
        case "rename":
            return not gained.isdisjoint(class_options.pairs(value, "--rename", gained))
        case "drop":
            return not gained.isdisjoint(class_options.items(value, gained))
        case "keep":
            return bool(gained)
        case "classes":
            return list(classes[: len(earlier)]) != earlier
    # --names may only have put the source's own names in another order.
    return not set(record.sources).isdisjoint(roots)


def inherit(options: Options, context: ReadContext) -> Inheritance:
    """Return what --like, or the dataset that is about to be replaced, passes on."""
    if options.like is not None:
        earlier = read_earlier(os.path.abspath(options.like), context)
        record = usable_record(earlier.dataset.roots[0])
        return Inheritance(earlier, earlier.dataset.classes, is_named=True, record=record)
    if not context.out or not (options.overwrite or options.resume):
        return Inheritance()
    out = context.unpacked(context.out) if is_archive(context.out) else context.out
    record = usable_record(out)
    if not record:
        return Inheritance()
    now = json.loads(json.dumps(options.as_json(), default=os.fspath))
    same_classes = all(record.settings.get(name) == now[name] for name in _CLASS_SETTINGS)
    classes = tuple(each["name"] for each in record.classes) if same_classes else ()
    kept = _kept_splits(out, recorded_rule(record), options, context)
    return Inheritance(kept, classes, record=record)


def _kept_splits(
    out: str, before: SplitRule, options: Options, context: ReadContext
) -> Earlier | None:
    """Return the dataset in OUT if its splits are to be kept, and say so if they are lost."""
    if not before.shares and not before.fold:
        return None  # they were the source's own
    cause = "was split with other options"
    if _asks_for_same(before, options.split_rule()):
        cause = "cannot be read back"
        with suppress(UsageError):  # it holds crops, or its files were deleted
            earlier = read_earlier(out, context)
            # With --fold alone, the source goes on deciding the test split.
            return earlier if before.shares else replace(earlier, rule=before)
    if options.overwrite:
        context.ledger.report("new-split", out, cause)
    return None


def _asks_for_same(before: SplitRule, asked: SplitRule) -> bool:
    """Tell whether the options ask for the earlier split, or for no particular one."""
    if not before.shares:
        return asked == before
    if before.fold and not asked.fold:
        return False
    return not asked.shares or asked._replace(fold=None) == before._replace(fold=None)
