"""python docs/generate.py: rewrites the pages that come from the code."""

import inspect
from pathlib import Path

import click

from yoloprep.cli import yoloprep
from yoloprep.core.codes import REMEDY, SEVERITY, TITLE
from yoloprep.settings.options import Options

NOTICE = "<!-- Written by docs/generate.py; edit the code, not this page. -->"
SHARED = {each.name for each in Options.described()} | {"as_json", "verbose", "h"}
MEANINGS = {
    "error": "The file is unreadable or ambiguous. Commands stop with exit code 1, unless"
    " `--skip-bad` leaves its image out. `report` shows errors and goes on.",
    "warning": "Something was left out, or deserves a look. `--strict` stops on it.",
    "repair": "The fault was mended with certainty. `--strict` stops on it.",
    "note": "Nothing is wrong, but a choice was made for you.",
}


def table(heading, rows):
    lines = [heading, ["---"] * len(heading), *rows]
    cells = ([cell.replace("|", "\\|").replace("<", "&lt;") for cell in line] for line in lines)
    return "\n".join(f"| {' | '.join(line)} |" for line in cells)


def options_of(command, shared):
    context = click.Context(command)
    records = (p.get_help_record(context) for p in command.params if (p.name in SHARED) == shared)
    return [(f"`{usage}`", " ".join(text.split())) for usage, text in filter(None, records)]


def commands():
    parts, takers = ["# Commands", NOTICE], {}
    for name, command in yoloprep.commands.items():
        about, _, examples = inspect.cleandoc(command.help).partition("\b\nExamples:\n")
        usage = " ".join(command.collect_usage_pieces(click.Context(command)))
        parts += [f"## {name}", f"`yoloprep {name} {usage}`", about.strip()]
        parts.append(f"```console\n{inspect.cleandoc(examples)}\n```")
        if own := options_of(command, False):
            parts.append(table(["Option", "Meaning"], own))
        for row in options_of(command, True):
            takers.setdefault(row, []).append(name)
    rows = [
        (*row, "all" if len(names) == len(yoloprep.commands) else ", ".join(names))
        for row, names in takers.items()
    ]
    return [*parts, "## Shared options", table(["Option", "Meaning", "Commands"], rows)]


def findings():
    parts = ["# Finding codes", NOTICE, "Codes are stable, so scripts may depend on them."]
    for severity, meaning in MEANINGS.items():
        rows = [
            (f"`{code}`", TITLE[code], REMEDY[code])
            for code in SEVERITY
            if SEVERITY[code] == severity
        ]
        parts += [f"## {severity.title()}s", meaning, table(["Code", "Meaning", "Remedy"], rows)]
    return parts


def pages():
    made = {"commands.md": commands(), "findings.md": findings()}
    return {Path(__file__).with_name(name): "\n\n".join(made[name]) + "\n" for name in made}


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
