"""Printing results to stdout and messages to stderr, for people or as one JSON value."""

import json
import sys
from collections.abc import Iterable, Sequence
from typing import Any, TextIO

from yoloprep.cli.display import display
from yoloprep.core.codes import REMEDY, ROUTINE, SEVERITY, TITLE
from yoloprep.core.findings import Finding, by_code, counted, short_path
lazy from yoloprep.visualization.saving import Written

_EXAMPLES = 3  # of each kind of finding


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
    print_findings(findings, sys.stderr)
    print_text(f"Error: {display.get().as_typed(message)}", sys.stderr)
    return code


def print_findings(findings: Iterable[Finding], stream: TextIO) -> None:
    """Print each kind of finding once: what happened, a few examples, and what to do."""
    for code, group in by_code(findings).items():
        if code not in ROUTINE or display.get().verbose:
            print_text(_describe(code, group), stream)


def _describe(code: str, group: list[Finding]) -> str:
    count = f", {len(group):,} times" if len(group) > 1 else ""
    lines = [f"{SEVERITY[code].capitalize()}: {TITLE[code]} ({code}{count})"]
    # A line that only counts one more example might as well show it.
    shows_all = display.get().verbose or len(group) <= _EXAMPLES + 1
    shown = group if shows_all else group[:_EXAMPLES]
    lines += [f"    {display.get().shortened(str(finding))}" for finding in shown]
    if not shows_all:
        lines.append(f"    and {len(group) - len(shown):,} more, which --verbose lists")
    lines.append(f"  {REMEDY[code]}")
    return "\n".join(lines)


def print_written(command: str, written: Written, as_json: bool, quiet: bool) -> None:
    """Print the result of writing a preview or a report."""
    if as_json:
        print_json({"command": command, **written.as_json()})
    elif not quiet:
        print_findings(written.findings, sys.stderr)
        images = counted(len(written.shown), "image")
        print_text(f"Wrote {short_path(written.output)} ({images} shown)")
