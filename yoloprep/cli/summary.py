"""What a command that writes a dataset prints when it is done."""

import sys

from yoloprep.cli.printing import print_findings, print_json, print_text
from yoloprep.cli.tables import format_table
from yoloprep.core.findings import counted, short_path
from yoloprep.jobs.summary import ClassCounts, ImageCounts, ObjectCounts, Summary

_MAX_CLASSES = 30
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
    objects = summary.objects
    lines = [
        _heading(summary),
        f"  images   {_describe_images(summary.images)}",
        f"  objects  {_describe_objects(objects)}",
    ]
    if summary.images.new and objects.read != objects.in_source:
        lines.append(f"           (each use of the source's {objects.in_source:,} objects counts)")
    lines.append(f"  classes  {_describe_classes(summary.classes)}")
    if show_balance:
        rows = [(each.name, each.train_before, each.train) for each in summary.classes]
        lines += ["", format_table([("training objects", "before", "after"), *rows])]
    if summary.status != "partial" and summary.images.splits.keys() == {"train"}:
        lines.append("No images are held out for validation. For a val split, add --split 80/20")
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
    return f"{count / 1e3:.0f} kB"


def _describe_images(images: ImageCounts) -> str:
    text = f"{images.written:,}{_breakdown(images.splits)}"
    if images.new:
        text += f", {images.new:,} new"
    text += f", {counted(images.backgrounds, 'background')}"
    if images.dropped:
        text += f"; {sum(images.dropped.values()):,} left out{_breakdown(images.dropped)}"
    return text


def _describe_objects(objects: ObjectCounts) -> str:
    dropped = f"{sum(objects.dropped.values()):,} dropped{_breakdown(objects.dropped)}"
    return f"{objects.read:,} read = {objects.written:,} written + {dropped}"


def _describe_classes(classes: list[ClassCounts]) -> str:
    names = [f"{index} {each.name}" for index, each in enumerate(classes[:_MAX_CLASSES])]
    if len(classes) > _MAX_CLASSES:
        names.append(f"and {len(classes) - _MAX_CLASSES} more")
    return ", ".join(names) or "none"


def _breakdown(counts: dict[str, int]) -> str:
    """Return the parts of a total, as in " (train 80, val 20)", or "" if there are none."""
    if not counts:
        return ""
    parts = [f"{name} {count:,}" for name, count in counts.items()]
    return f" ({', '.join(parts)})"
