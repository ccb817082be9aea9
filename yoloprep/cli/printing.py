"""Printing results to stdout and messages to stderr, for people or as one JSON value."""

import json
import sys
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, TextIO

from yoloprep.core.findings import REMEDY, SEVERITY, Finding, by_code, counted, short_path

if TYPE_CHECKING:
    from yoloprep.visualization.saving import Written

_MAX_SHOWN = {"error": 20, "warning": 5, "repair": 3, "note": 3}  # findings of one code


def print_text(text: str, stream: TextIO | None = None) -> None:
    """Print with control characters escaped, since names come from users' files."""
    print("".join(map(_escape, text)), file=stream)


def _escape(character: str) -> str:
    if character.isprintable() or character == "\n":
        return character
    return repr(character)[1:-1]


def print_json(value: dict[str, Any], ok: bool = True) -> None:
    """Print the one JSON value of a command."""
    print(json.dumps({"ok": ok, **value}))


def fail(message: str, code: int, as_json: bool, findings: Sequence[Finding] = ()) -> int:
    """Print a failure with the findings behind it, and return the exit code."""
    if as_json:
        listed = [finding.as_json() for finding in findings]
        print_json({"error": message, "exit_code": code, "findings": listed}, ok=False)
    print_findings(findings, sys.stderr, every_error=True)
    print_text(f"Error: {message}", sys.stderr)
    return code


def print_findings(findings: Iterable[Finding], stream: TextIO, every_error: bool = False) -> None:
    """Print each code with its remedy and its first few findings."""
    for code, group in by_code(findings).items():
        severity = SEVERITY[code]
        limit = len(group) if every_error and severity == "error" else _MAX_SHOWN[severity]
        lines = [f"{severity} {code} ({len(group):,}): {REMEDY[code]}"]
        lines += [f"  {finding}" for finding in group[:limit]]
        if len(group) > limit:
            lines.append(f"  and {len(group) - limit:,} more; --json lists them all")
        print_text("\n".join(lines), stream)


def print_written(command: str, written: Written, as_json: bool, quiet: bool) -> None:
    """Print the result of writing a preview or a report."""
    if as_json:
        print_json({"command": command, **written.as_json()})
    elif not quiet:
        print_findings(written.findings, sys.stderr)
        images = counted(len(written.shown), "image")
        print_text(f"Wrote {short_path(written.output)} ({images} shown)")
