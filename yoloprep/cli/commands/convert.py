"""The command `yoloprep convert`."""

import os
import shlex
from collections.abc import Sequence
from dataclasses import replace
from typing import Any
lazy import difflib

import click
from click.shell_completion import CompletionItem

import yoloprep
from yoloprep.cli.help import Command
from yoloprep.cli.options import (
    WRITING,
    json_option,
    options_of,
    out_option,
    settings_of,
    to_option,
    typed_values,
)
from yoloprep.cli.sources import resolve_sources
from yoloprep.cli.summary import print_summary
from yoloprep.core.errors import UsageError
from yoloprep.formats import AUTO, FORMATS, READABLE, WRITABLE
from yoloprep.settings.commands import Fit
from yoloprep.settings.options import Options

_DIRECTIONS = {
    f"{source}2{target}": (source, target) for source in (AUTO, *READABLE) for target in WRITABLE
}


def _one_of(names: Sequence[str]) -> str:
    return f"{', '.join(names[:-1])} or {names[-1]}"


_HELP = """Convert a dataset to another format. If you name several, they are merged into one.

SRC is a dataset's folder, its label folder, a COCO JSON, a data.yaml,
or - for a list of label files on standard input.
Its format is recognised by itself. Name the format to write with --to.

A word such as voc2yolo before SRC is short for --from voc --to yolo.

\b
Examples:
  yoloprep convert photos --to yolo -o data --split 80/20
  yoloprep convert labels --images-dir photos --to coco -o data
  yoloprep convert coco --to yolo -o data --task segment --images link
  yoloprep convert phone roboflow cvat --to yolo -o data --classes old.yaml --split 80/10/10
  find labels -name '*.xml' | yoloprep convert - --to coco -o data
"""


def _complete_word(
    context: click.Context, _parameter: click.Parameter, typed: str
) -> list[CompletionItem]:
    """Offer the FROM2TO words that start with what was typed, and else let the shell list files."""
    may_be_direction = not context.params.get("sources") and not context.params.get("to")
    directions = [each for each in _DIRECTIONS if may_be_direction and each.startswith(typed)]
    return list(map(CompletionItem, directions)) or [CompletionItem(typed, type="file")]


@click.command(
    cls=Command,
    usual="--out --to --split --like --task --images-dir --rename --overwrite --skip-bad",
    help=_HELP,
    short_help="Convert a dataset to another format, and split or merge it.",
)
@click.argument("sources", metavar="SRC...", nargs=-1, required=True, shell_complete=_complete_word)
@out_option("The folder to write.")
@to_option(default=None)
@options_of(Fit)
@options_of(Options, WRITING)
@json_option()
def convert(out: str, to: str | None, as_json: bool, **values: Any) -> None:
    options = settings_of(Options, values)
    words = values["sources"]
    if _starts_with_direction(words, to):
        source_format, to = _formats_of(words[0], options.source_format, to)
        options = replace(options, source_format=source_format)
        words = words[1:]
    if not words:
        raise UsageError(f"name a dataset too: yoloprep convert {values['sources'][0]} SRC")
    if not to or (words[0].lower() in FORMATS and not os.path.exists(words[0])):
        raise UsageError(_advice(words, to, out))
    fit = settings_of(Fit, values)
    if not fit.imgsz and "fit" in typed_values(Fit, values):
        raise UsageError("--fit only applies when resizing; add --imgsz 640")
    summary = yoloprep.convert(resolve_sources(words), out, to, options, fit=fit)
    print_summary(summary, as_json, options.quiet)


def _starts_with_direction(words: Sequence[str], to: str | None) -> bool:
    """Tell whether the first word is FROM2TO. Beside --to, a folder of that name is a source."""
    return words[0].lower() in _DIRECTIONS and not (to and os.path.exists(words[0]))


def _formats_of(direction: str, stated_from: str, stated_to: str | None) -> tuple[str, str]:
    """Return the two formats of FROM2TO. Raise UsageError if --from or --to names another."""
    source_format, to = _DIRECTIONS[direction.lower()]
    if source_format == AUTO:
        source_format = stated_from
    if stated_from not in (AUTO, source_format):
        raise UsageError(f"{direction} and --from {stated_from} disagree; leave one of them out")
    if stated_to not in (None, to):
        raise UsageError(f"{direction} and --to {stated_to} disagree; leave one of them out")
    return source_format, to


def _advice(words: Sequence[str], to: str | None, out: str) -> str:
    """Say what to type, where the words lack the new format, or start with only one format."""

    def command(sources: Sequence[str], *options: str) -> str:
        return shlex.join(["yoloprep", "convert", *sources, *options, "-o", out])

    first, *rest = words
    name = first.lower()
    if rest and name in READABLE and to:
        return f"to read {name}, type: {command(rest, '--from', name, '--to', to)}"
    if to:
        return f"{first} does not exist; to convert a dataset, type: {command(['SRC'], '--to', to)}"
    if rest and name in FORMATS:
        lines = [f"{first} alone does not say whether to read or to write that format."]
        if name in WRITABLE:
            lines.append(f"  To write it: {command(rest, '--to', name)}")
        if name in READABLE:
            lines.append(f"  To read it:  {command(rest, '--from', name, '--to', 'FORMAT')}")
        return "\n".join(lines)
    if rest and "2" in first and not os.path.exists(first):
        if close := difflib.get_close_matches(name, _DIRECTIONS, n=1):
            source, target = _DIRECTIONS[close[0]]
            meant = command(rest, "--from", source, "--to", target)
            return f"{first} is neither a folder nor a pair of formats; did you mean: {meant}"
        words = rest
    example = command(words, "--to", "yolo")
    return f"name the format to write ({_one_of(WRITABLE)}), as in: {example}"
