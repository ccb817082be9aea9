"""Turns settings into options, and options back into settings."""

import os
import sys
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import click
from click.core import ParameterSource

from yoloprep.core.errors import UsageError
from yoloprep.formats import AUTO, READABLE, WRITABLE
from yoloprep.settings.fields import Setting, Settings
from yoloprep.settings.options import Options

Values = dict[str, Any]
Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

READING = ("format", "reading", "classes", "choosing", "splitting", "policy", "running")
WRITING = (*READING, "writing", "job")
_HEADINGS = {
    "": "Options", "steps": "Steps", "copies": "Copies", "mixing": "Mixing", "geometry": "Geometry",
    "colour": "Colour", "labels": "Labels", "format": "Reading", "reading": "Reading",
    "classes": "Classes and filters", "choosing": "Choosing images",
    "splitting": "Splitting", "writing": "Writing",
    "policy": "Bad input", "job": "Running", "running": "Running",
}  # fmt: skip


class Option(click.Option):
    def __init__(self, *arguments: Any, group: str = "", **settings: Any) -> None:
        super().__init__(*arguments, **settings)
        self.group = group


class Command(click.Command):
    """Shows its options under headings."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = {heading: [] for heading in _HEADINGS.values()}
        for parameter in self.get_params(ctx):
            if isinstance(parameter, click.Option) and (record := parameter.get_help_record(ctx)):
                sections[_HEADINGS[getattr(parameter, "group", "")]].append(record)
        for heading, records in sections.items():
            if records:
                with formatter.section(heading):
                    formatter.write_dl(records)


def option(*names: str, **settings: Any) -> Decorator:
    return click.option(*names, cls=Option, **settings)


def each_of(decorators: Iterable[Decorator]) -> Decorator:
    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        for decorator in reversed(list(decorators)):
            function = decorator(function)
        return function

    return decorate


def options_of(kind: type[Settings], groups: Sequence[str] | None = None) -> Decorator:
    wanted = (each for each in kind.described() if groups is None or each.about.group in groups)
    return each_of([_option_for(each) for each in wanted])


def _option_for(setting: Setting) -> Decorator:
    about, flag = setting.about, setting.flag
    details: Values = {"metavar": about.metavar, "default": setting.default}
    if setting.kind is bool:
        flag += f"/--no-{flag[2:]}" if setting.default else ""
        details["is_flag"] = True
    elif setting.name == "source_format":  # settings lie below the registry of formats
        details["type"] = click.Choice([AUTO, *READABLE])
    elif about.choices:
        choices: list[Any] = [int(c) if setting.kind is int else c for c in about.choices]
        details["type"] = click.Choice(choices)
    elif setting.kind in (int, int | None, float):
        details |= (
            {"type": float, "metavar": about.metavar or "X"}
            if setting.kind is float
            else {"type": int, "metavar": "N"}
        )
    elif setting.default == ():
        details["multiple"] = True
    shown = setting.default not in (None, (), 0) or setting.name == "seed"
    return option(
        flag, setting.name, help=about.help, group=about.group, show_default=shown, **details
    )


def given(kind: type[Settings], values: Values) -> Values:
    """The values that the user typed for these settings."""
    source = click.get_current_context().get_parameter_source
    names = (each.name for each in kind.described())
    return {name: values[name] for name in names if source(name) == ParameterSource.COMMANDLINE}


def settings_of[S: Settings](kind: type[S], values: Values) -> S:
    return kind(**given(kind, values))


def shared(groups: Sequence[str]) -> Decorator:
    """SRC, and the options of every command."""
    paths = click.Path(allow_dash=True)
    return each_of([
        click.argument("sources", metavar="SRC...", nargs=-1, required=True, type=paths),
        options_of(Options, groups),
        option("--json", "as_json", is_flag=True, group="running", help="Print one JSON value."),
    ])  # fmt: skip


def out_option(help: str, metavar: str = "OUT", required: bool = True) -> Decorator:
    return option("-o", "--out", required=required, metavar=metavar, type=click.Path(), help=help)


def to_option() -> Decorator:
    return option(
        "--to",
        type=click.Choice(WRITABLE),
        default="yolo",
        show_default=True,
        help="The format of OUT.",
    )


def sources_of(values: Values) -> list[str | list[str]]:
    return [_listed_on_stdin() if source == "-" else source for source in values["sources"]]


def _listed_on_stdin() -> list[str]:
    if sys.stdin is None or sys.stdin.isatty():
        raise UsageError(
            "- reads file names from a pipe, as in: find . -name '*.xml' | yoloprep ..."
        )
    from yoloprep.files.text import bom_encoding

    data = sys.stdin.buffer.read()
    encoding = bom_encoding(data)  # PowerShell's pipes and files have one
    listing = data.decode(encoding, "replace") if encoding else os.fsdecode(data)
    names = listing.split("\0") if "\0" in listing else listing.replace("\r\n", "\n").split("\n")
    if paths := [name for name in names if name.strip()]:
        return paths
    raise UsageError("standard input names no file")
