"""The two helps of a command: `-h` fits on a screen, and `--help` has every option."""

import inspect
from typing import Any

import click

_SHORT_EXAMPLES = 2
_EXAMPLES_HEADING = "\b\nExamples:\n"

# The heading in `--help` for each group of options, in the order shown.
_HEADINGS = {
    "": "Options",
    "steps": "Steps",
    "copies": "Copies",
    "mixing": "Mixing",
    "geometry": "Geometry",
    "colour": "Colour",
    "labels": "Labels",
    "format": "Reading",
    "reading": "Reading",
    "predictions": "Reading",
    "classes": "Classes and filters",
    "choosing": "Choosing images",
    "splitting": "Splitting",
    "writing": "Writing",
    "policy": "Bad input",
    "job": "Running",
    "running": "Running",
}


class Command(click.Command):
    """A command whose `usual` options are those that `-h` shows, given by their long flags."""

    def __init__(self, *arguments: Any, usual: str, **settings: Any) -> None:
        super().__init__(*arguments, **settings)
        self.usual = usual.split()
        self.params.append(
            click.Option(
                ["-h"],
                is_flag=True,
                is_eager=True,
                expose_value=False,
                callback=self._print_short_help,
                help="Show the usual options.",
            )
        )

    def get_help_option(self, ctx: click.Context) -> click.Option | None:
        option = super().get_help_option(ctx)
        if option:
            option.help = "Show every option."
        return option

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = {heading: [] for heading in _HEADINGS.values()}
        for parameter in self.get_params(ctx):
            record = parameter.get_help_record(ctx)
            if record and isinstance(parameter, click.Option):
                group = getattr(parameter, "group", "")  # the help options have none
                sections[_HEADINGS[group]].append(record)
        for heading, records in sections.items():
            if records:
                with formatter.section(heading):
                    formatter.write_dl(records)

    def _print_short_help(self, ctx: click.Context, _: click.Parameter, wanted: bool) -> None:
        if not wanted or ctx.resilient_parsing:
            return
        about, _heading, examples = inspect.cleandoc(self.help or "").partition(_EXAMPLES_HEADING)
        formatter = ctx.make_formatter()
        self.format_usage(ctx, formatter)
        formatter.write_paragraph()
        formatter.write_text(about.partition("\n\n")[0])
        with formatter.section("Usual options (--help shows all)"):
            formatter.write_dl([self._short_record(flag, ctx) for flag in self.usual])
        with formatter.section("Examples"):
            for example in examples.splitlines()[:_SHORT_EXAMPLES]:
                formatter.write(f"{example}\n")
        click.echo(formatter.getvalue().rstrip("\n"))
        ctx.exit()

    def _short_record(self, flag: str, ctx: click.Context) -> tuple[str, str]:
        """Return an option's flags, and the first sentence of its help."""
        option = next(each for each in self.params if flag in each.opts)
        assert isinstance(option, click.Option)
        flags = ", ".join(option.opts)
        sentence = (option.help or "").partition(". ")[0].rstrip(".")
        if isinstance(option.type, click.Choice):
            return f"{flags} NAME", f"{sentence}: {', '.join(map(str, option.type.choices))}."
        if not option.is_flag:
            flags += f" {option.make_metavar(ctx)}"
        return flags, f"{sentence}."
