"""Declaring options from settings, and building settings from the options that were typed."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import click
from click.core import ParameterSource

from yoloprep.formats import AUTO, READABLE, WRITABLE
from yoloprep.settings.fields import Setting, Settings
from yoloprep.settings.options import Options

Values = dict[str, Any]
Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

# The groups of `Options` that commands take.
READING = (
    "format",
    "reading",
    "predictions",
    "classes",
    "choosing",
    "splitting",
    "policy",
    "running",
)
WRITING = (*READING, "writing", "job")


class Option(click.Option):
    """An option that belongs to a group in `--help`."""

    def __init__(self, *arguments: Any, group: str = "", **settings: Any) -> None:
        super().__init__(*arguments, **settings)
        self.group = group


def option(*names: str, **settings: Any) -> Decorator:
    """Declare an option like `click.option`, with an optional `group`."""
    return click.option(*names, cls=Option, **settings)


def stacked(decorators: Iterable[Decorator]) -> Decorator:
    """Combine decorators, as if they were written one above the other."""

    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        for decorator in reversed(list(decorators)):
            function = decorator(function)
        return function

    return decorate


def options_of(kind: type[Settings], groups: Sequence[str] | None = None) -> Decorator:
    """Declare an option for each field of the settings, or only for those in `groups`."""
    settings = kind.described()
    if groups is not None:
        settings = [setting for setting in settings if setting.about.group in groups]
    return stacked([_option_for(setting) for setting in settings])


def _option_for(setting: Setting) -> Decorator:
    """Declare the option that sets one field of the settings."""
    flag = setting.flag
    if setting.kind is bool and setting.default:
        flag += f"/--no-{flag.removeprefix('--')}"
    show_default = setting.default not in (None, (), 0) or setting.name == "seed"
    details = {"metavar": setting.about.metavar} | _type_details(setting)
    return option(
        flag,
        setting.name,
        default=setting.default,
        show_default=show_default,
        help=setting.about.help,
        group=setting.about.group,
        **details,
    )


def _type_details(setting: Setting) -> dict[str, Any]:
    """Return the arguments that tell click how to parse a setting's value."""
    if setting.kind is bool:
        return {"is_flag": True}
    if setting.name == "source_format":  # settings lie below the registry of formats
        return {"type": click.Choice([AUTO, *READABLE])}
    if setting.about.choices:
        parse = int if setting.kind is int else str
        return {"type": click.Choice([parse(choice) for choice in setting.about.choices])}
    if setting.kind is float:
        return {"type": float, "metavar": setting.about.metavar or "X"}
    if setting.kind in (int, int | None):
        return {"type": int, "metavar": "N"}
    if setting.default == ():
        return {"multiple": True}
    return {}


def typed_values(kind: type[Settings], values: Values) -> Values:
    """Return the values that the user typed for these settings, without any defaults."""
    context = click.get_current_context()
    return {
        setting.name: values[setting.name]
        for setting in kind.described()
        if context.get_parameter_source(setting.name) == ParameterSource.COMMANDLINE
    }


def settings_of[S: Settings](kind: type[S], values: Values) -> S:
    """Build settings from the options that the user typed."""
    return kind(**typed_values(kind, values))


def common_parameters(groups: Sequence[str]) -> Decorator:
    """Declare SRC, `--json`, and the fields of `Options` that are in these groups."""
    path = click.Path(allow_dash=True)
    sources = click.argument("sources", metavar="SRC...", nargs=-1, required=True, type=path)
    return stacked([sources, options_of(Options, groups), json_option()])


def json_option() -> Decorator:
    """Declare `--json`, and `--verbose`, which `cli.run` reads for every command."""
    as_json = option(
        "--json", "as_json", is_flag=True, group="running", help="Print the result as JSON."
    )
    verbose = option(
        "--verbose",
        is_flag=True,
        expose_value=False,
        group="running",
        help="List every problem instead of three of each kind, and count every object.",
    )
    return stacked([verbose, as_json])


def out_option(help: str, metavar: str = "OUT", required: bool = True) -> Decorator:
    """Declare `-o`."""
    return option("-o", "--out", required=required, metavar=metavar, type=click.Path(), help=help)


def to_option(default: str | None = "yolo") -> Decorator:
    """Declare `--to`."""
    return option(
        "--to",
        type=click.Choice(WRITABLE),
        default=default,
        show_default=True,
        help="The format to write.",
    )
