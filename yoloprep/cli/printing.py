"""Results go to stdout and messages to stderr, for people or as one JSON value."""

import json
import sys
import unicodedata
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, TextIO

from yoloprep.core.findings import REMEDY, SEVERITY, Finding, by_code, counted, short_path
from yoloprep.jobs.summary import Summary

if TYPE_CHECKING:
    from yoloprep.visualization.saving import Written

_SHOWN = {"error": 20, "warning": 5, "repair": 3, "note": 3}  # of each kind of finding
_CLASSES_SHOWN = 30


def say(text: str, stream: TextIO | None = None) -> None:
    """Names come from users' files, and must not steer the terminal."""
    plain = "".join(c if c.isprintable() or c == "\n" else repr(c)[1:-1] for c in text)
    print(plain, file=stream)


def print_json(value: dict[str, Any], ok: bool = True) -> None:
    print(json.dumps({"ok": ok, **value}))


def fail(message: str, code: int, as_json: bool, findings: Sequence[Finding] = ()) -> int:
    if as_json:
        listed = [finding.as_json() for finding in findings]
        print_json({"error": message, "exit_code": code, "findings": listed}, ok=False)
    print_findings(findings, sys.stderr, every_error=True)
    say(f"Error: {message}", sys.stderr)
    return code


def print_findings(findings: Iterable[Finding], stream: TextIO, every_error: bool = False) -> None:
    for code, group in by_code(findings).items():
        severity = SEVERITY[code]
        most = len(group) if every_error and severity == "error" else _SHOWN[severity]
        lines = [f"{severity} {code} ({len(group):,}): {REMEDY[code]}"]
        lines += [f"  {finding}" for finding in group[:most]]
        if len(group) > most:
            lines.append(f"  and {len(group) - most:,} more; --json lists them all")
        say("\n".join(lines), stream)


def table(rows: Sequence[Sequence[object]]) -> str:
    """The first column to the left and the others to the right."""
    cells = [[f"{cell:,}" if isinstance(cell, int) else str(cell) for cell in row] for row in rows]
    widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]
    lines = []
    for first, *rest in cells:
        padded = (" " * (w - _width(cell)) + cell for cell, w in zip(rest, widths[1:], strict=True))
        lines.append("  ".join([first + " " * (widths[0] - _width(first)), *padded]).rstrip())
    return "\n".join(lines)


def _width(text: str) -> int:
    return sum(1 + (unicodedata.east_asian_width(character) in "WF") for character in text)


def print_summary(summary: Summary, as_json: bool, quiet: bool, balanced: bool = False) -> None:
    if as_json:
        print_json(summary.as_json())
    elif not quiet:
        print_findings(summary.findings, sys.stderr)
        say(_described(summary, balanced))


def _described(summary: Summary, balanced: bool) -> str:
    images, objects, out = summary.images, summary.objects, short_path(summary.output)
    size = (
        f"{summary.bytes / 1e6:,.1f} MB"
        if summary.bytes >= 1e5
        else f"{summary.bytes / 1e3:.0f} kB"
    )
    heading = {
        "complete": f"Wrote {out} ({size})",
        "partial": f"This shard is done ({size}); the last to finish completes {out}",
        "dry-run": f"Would write {out} (about {size})",
    }[summary.status]
    kinds = [f"{images.new:,} new"] * bool(images.new) + [counted(images.backgrounds, "background")]
    left_out = f"; {sum(images.dropped.values()):,} left out{_reasons(images.dropped)}" * bool(
        images.dropped
    )
    names = [f"{index} {each.name}" for index, each in enumerate(summary.classes)]
    more = f", and {len(names) - _CLASSES_SHOWN} more" * (len(names) > _CLASSES_SHOWN)
    lines = [
        heading,
        f"  images   {images.written:,}{_reasons(images.splits)}, {', '.join(kinds)}{left_out}",
        f"  objects  {objects.read:,} read = {objects.written:,} written"
        f" + {sum(objects.dropped.values()):,} dropped{_reasons(objects.dropped)}",
    ]
    if images.new and objects.read != objects.in_source:
        lines.append(f"           (each use of the source's {objects.in_source:,} objects counts)")
    lines.append(f"  classes  {', '.join(names[:_CLASSES_SHOWN]) or 'none'}{more}")
    if balanced:
        rows = [(each.name, each.train_before, each.train) for each in summary.classes]
        lines += ["", table([("training objects", "before", "after"), *rows])]
    if summary.status != "partial" and images.splits.keys() == {"train"}:
        lines.append("No images are held out for validation. For a val split, add --split 80/20")
    return "\n".join(lines)


def _reasons(counts: dict[str, int]) -> str:
    return (
        f" ({', '.join(f'{name} {count:,}' for name, count in counts.items())})" if counts else ""
    )


def print_written(command: str, written: Written, as_json: bool, quiet: bool) -> None:
    if as_json:
        print_json({"command": command, **written.as_json()})
    elif not quiet:
        print_findings(written.findings, sys.stderr)
        say(f"Wrote {short_path(written.output)} ({counted(len(written.shown), 'image')} shown)")
