"""-h fits on a screen, and --help has every option."""

import pytest

from yoloprep import cli

COMMANDS = sorted(cli.yoloprep.commands)


@pytest.mark.parametrize("command", COMMANDS)
def test_the_short_help_fits_on_a_screen(command, capsys):
    assert cli.run([command, "-h"]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert len(lines) <= 30
    assert sum(line.startswith(f"  yoloprep {command} ") for line in lines) == 2


@pytest.mark.parametrize("command", COMMANDS)
def test_the_long_help_has_every_option(command, capsys):
    assert cli.run([command, "--help"]) == 0
    printed = capsys.readouterr().out
    flags = [flag for each in cli.yoloprep.commands[command].params for flag in each.opts]
    assert all(flag in printed for flag in flags if flag.startswith("-"))
