"""What a command that writes a dataset prints when it is done."""

import math
import sys

from yoloprep.cli.display import display
from yoloprep.cli.printing import print_findings, print_json, print_text
from yoloprep.cli.tables import format_table
from yoloprep.core.errors import abridged
from yoloprep.core.findings import counted, short_path
from yoloprep.jobs.summary import ClassCounts, ImageCounts, ObjectCounts, Summary

_LABEL_WIDTH = 10
_CLASSES_WIDTH = 68  # which makes a line of 80
_MOST_LISTED_CLASSES = 12  # few enough to read through for a typing mistake
_FIRST_CLASSES = 3  # that stand for a longer list
_NEXT_LINE = f"\n  {'':{_LABEL_WIDTH}}"
# Why a new image may lack an object of its sources. That is how it is made, and no loss.
_CROPPED_AWAY = ("out-of-view", "low-visibility", "too-small")
# Why images or objects were left out, by the name that --json gives the reason.
_REASONS = {
    "bad-file": "errors in the image or its labels",
    "class-filter": "of a class that was not chosen",
    "crowd": "marked as a crowd (see --crowd)",
    "difficult": "marked as difficult",
    "duplicate": "the same picture as another image",
    "emptied": "no object left after filtering",
    "ignore-region": "marked as an area to ignore",
    "low-score": "confidence below --min-score",
    "min-box": "smaller than --min-box",
    "missing-image": "image file not found",
    "no-label-file": "no label file",
    "no-mask": "no mask",
    "no-object-left": "only objects that cannot be written",
    "not-a-region": "drawn as a point or a line",
    "not-chosen": "not chosen by your options",
    "not-in-split": "not listed in any split",
    "not-predicted": "no predictions",
    "not-sampled": "not picked for the sample",
    "other-annotation": "in an annotation that another one replaces",
    "repeated-image": "listed twice",
    "repeated-row": "labelled twice",
    "replaced-by-predictions": "replaced by the predictions",
    "same-as-held-out": "in train, but identical to a val or test image",
    "shared-cell": "no room in the grid cell (see --grid)",
    "shows-held-out": "in train, but showing part of a val or test image",
    "unknown-image": "predicted for an image that is not in the dataset",
    "unlabelled-split": "in a split without labels",
    "unlabelled-task": "not yet labelled in Label Studio",
    "zero-area": "no area",
}
_MIN_BYTES_FOR_MB = 100_000


def print_summary(
    summary: Summary, as_json: bool, quiet: bool, *, show_balance: bool = False
) -> None:
    """Print what was written; with `show_balance`, also each class's count before and after."""
    if as_json:
        print_json(summary.as_json())
    elif not quiet:
        print_findings(summary.findings, sys.stderr)
        print_text(_describe(summary, show_balance))


def _describe(summary: Summary, show_balance: bool) -> str:
    rows = {
        "Images": _describe_images(summary.images),
        "Objects": f"{summary.objects.written:,}",
        "Classes": _describe_classes(summary.classes),
        "Left out": _describe_left_out(summary),
    }
    codes = {finding.code for finding in summary.findings}
    if "labels-only" in codes:
        rows["Images"] += f"{_NEXT_LINE}Only their labels were written, without the image files."
    if display.get().verbose:
        rows["Objects"] = _account_for_objects(summary.objects)
    lines = [_heading(summary)]
    lines += [f"  {label:{_LABEL_WIDTH}}{text}" for label, text in rows.items() if text]
    if show_balance:
        counts = [(each.name, each.train_before, each.train) for each in summary.classes]
        lines += ["", format_table([("training objects", "before", "after"), *counts])]
    if summary.status != "partial" and summary.images.splits.keys() == {"train"}:
        lines.append("No images are held out for validation. For a val split, add --split 80/20")
    if summary.status != "partial" and "train" not in summary.images.splits:
        lines.append("There are no training images. To train on these, add --split 80/10/10")
    elif "test" in summary.images.splits and "stand-in-split" in codes:
        lines.append("The test images also serve as val. For a val split, add --split 80/10/10")
    if summary.training:
        lines += ["", f"To use it with {summary.training.trainer}:"]
        lines += [f"  {line}" for line in summary.training.lines]
    return "\n".join(lines)


def _heading(summary: Summary) -> str:
    out = short_path(summary.output)
    size = _format_bytes(summary.bytes)
    headings = {
        "complete": f"Wrote {out} ({size})",
        "partial": f"This shard is done ({size}); the last to finish completes {out}",
        "dry-run": f"Would write {out} (about {size})",
    }
    return headings[summary.status]


def _format_bytes(count: int) -> str:
    if count >= _MIN_BYTES_FOR_MB:
        return f"{count / 1e6:,.1f} MB"
    return f"{math.ceil(count / 1e3)} kB"


def _describe_images(images: ImageCounts) -> str:
    text = f"{images.written:,}{_breakdown(images.splits)}"
    kinds = []
    if images.new:
        kinds.append(f"{images.new:,} new")
    if images.backgrounds:
        kinds.append(f"{images.backgrounds:,} without objects")
    return f"{text}, including {' and '.join(kinds)}" if kinds else text


def _describe_left_out(summary: Summary) -> str:
    """Count what the source has and the output lacks, with a line for each reason."""
    dropped = {"image": summary.images.dropped, "object": summary.objects.dropped}
    lines = []
    for reason in dropped["image"] | dropped["object"]:
        amounts = [counted(each[reason], noun) for noun, each in dropped.items() if reason in each]
        if reason not in _CROPPED_AWAY:
            lines.append(f"{' and '.join(amounts)}: {_REASONS.get(reason, reason)}")
    return _NEXT_LINE.join(lines)


def _account_for_objects(objects: ObjectCounts) -> str:
    dropped = f"{sum(objects.dropped.values()):,} dropped{_breakdown(objects.dropped)}"
    text = f"{objects.read:,} read = {objects.written:,} written + {dropped}"
    if objects.read == objects.in_source:
        return text
    return f"{text}; each use of the source's {objects.in_source:,} objects counts"


def _describe_classes(classes: list[ClassCounts]) -> str:
    """List the classes, each with the id that the files give it. A long list is abridged."""
    names = [each.name if each.id is None else f"{each.id} {each.name}" for each in classes]
    if len(names) > _MOST_LISTED_CLASSES and not display.get().verbose:
        return abridged(names, _FIRST_CLASSES)
    lines = names[:1] or ["none"]
    for name in names[1:]:
        if len(f"{lines[-1]}, {name},") <= _CLASSES_WIDTH:
            lines[-1] += f", {name}"
        else:
            lines.append(name)
    return f",{_NEXT_LINE}".join(lines)


def _breakdown(counts: dict[str, int]) -> str:
    """Return the parts of a total, as in " (train 80, val 20)", or "" if there are none."""
    if not counts:
        return ""
    parts = [f"{name.replace('-', ' ')} {count:,}" for name, count in counts.items()]
    return f" ({', '.join(parts)})"
