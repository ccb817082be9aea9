"""The command line: the only package that knows click."""

import atexit
import os
import signal
import sys
from contextlib import suppress
from types import FrameType
from typing import NoReturn

import click

from yoloprep.cli.commands.audit import audit
from yoloprep.cli.commands.augment import augment
from yoloprep.cli.commands.check import check
from yoloprep.cli.commands.convert import convert
from yoloprep.cli.commands.diff import diff
from yoloprep.cli.commands.preview import preview
from yoloprep.cli.commands.report import report
from yoloprep.cli.commands.stats import stats
from yoloprep.cli.commands.tensorize import tensorize
from yoloprep.cli.commands.tile import tile
from yoloprep.cli.display import Display, display
from yoloprep.cli.printing import fail
from yoloprep.core.errors import YoloprepError
from yoloprep.core.findings import DatasetError
from yoloprep.core.version import VERSION
from yoloprep.workers.tuning import tune_process

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_SIGNAL_EXIT_BASE = 128  # a process that a signal stops exits with this plus the signal's number
_SIGPIPE = 13  # Windows has no signal.SIGPIPE


class _Commands(click.Group):
    """Lists its commands in the order in which they were added."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


@click.group(cls=_Commands, context_settings={"max_content_width": 100})
@click.help_option("-h", "--help")
@click.version_option(VERSION, prog_name="yoloprep")
def yoloprep() -> None:
    """Get labelled images ready for training an object detector such as YOLO.

    yoloprep checks your labels, converts them to the format that your trainer reads, and adds
    augmented copies. Add -h to a command to see its options.

    \b
    Examples:
      yoloprep check photos
      yoloprep convert photos --to yolo -o data --split 80/20
      yoloprep augment data -o more --mosaic --mixup --hsv --flip --copies 3
    """


for _command in (check, preview, stats, report, convert, augment, tile, tensorize, audit, diff):
    yoloprep.add_command(_command)


class _Stopped(BaseException):
    """Raised on a signal, in place of KeyboardInterrupt, which click would catch."""


def _stop(number: int, _: FrameType | None) -> None:
    for each in _STOP_SIGNALS:  # a second signal must not interrupt the cleanup
        signal.signal(each, signal.SIG_IGN)
    raise _Stopped(number)


def main() -> NoReturn:
    """Run the command in `sys.argv`, and end the process with its exit code."""
    tune_process()
    for number in _STOP_SIGNALS:
        signal.signal(number, _stop)
    _prepare_streams()
    try:
        code = run(sys.argv[1:])
        sys.stdout.flush()
    except OSError as error:
        code = _handle_output_error(error)
    # Taking the interpreter apart would cost a tenth of a small job. Handlers still run.
    atexit._run_exitfuncs()
    with suppress(OSError):
        sys.stderr.flush()
    os._exit(code)


def _prepare_streams() -> None:
    """Make stdout and stderr accept any text, even if the shell has closed them."""
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name) or open(os.devnull, "w")  # noqa: SIM115
        setattr(sys, name, stream)
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")


def _handle_output_error(error: OSError) -> int:
    """Return the exit code for a result that could not be printed. A closed pipe is quiet."""
    # Discard what is still buffered, which would fail again.
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    if isinstance(error, BrokenPipeError):
        return _SIGNAL_EXIT_BASE + _SIGPIPE
    with suppress(OSError):
        fail(f"{error.strerror}: standard output", 1, as_json=False)
    return 1


def _can_resume(arguments: list[str]) -> bool:
    """Tell whether the arguments start with a command that takes --resume."""
    command = yoloprep.commands.get(arguments[0]) if arguments else None
    return bool(command and any(each.name == "resume" for each in command.params))


def run(arguments: list[str]) -> int:
    """Run a command and return its exit code. Every failure is printed as a message."""
    as_json = "--json" in arguments
    display.set(Display(verbose="--verbose" in arguments, arguments=arguments))
    try:
        if os.environ.get("_YOLOPREP_COMPLETE"):
            yoloprep.main(arguments, "yoloprep")
        with yoloprep.make_context("yoloprep", arguments) as context:
            yoloprep.invoke(context)
    except click.exceptions.Exit as exit:
        return exit.exit_code
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return error.exit_code
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "yoloprep"
        return fail(f"{error.format_message()} See '{command} -h'.", 2, as_json)
    except DatasetError as error:
        return fail(str(error), error.exit_code, as_json, error.findings)
    except YoloprepError as error:
        return fail(str(error), error.exit_code, as_json)
    except _Stopped as stop:
        received = signal.Signals(stop.args[0])
        message = f"stopped by {received.name}"
        if _can_resume(arguments):
            message += "; to finish the dataset, run the command again with --resume"
        return fail(message, _SIGNAL_EXIT_BASE + received, as_json)
    except BrokenPipeError:
        raise
    except OSError as error:
        place = f": {error.filename}" if error.filename else ""
        return fail(f"{error.strerror or error}{place}", 1, as_json)
    except MemoryError:
        return fail("out of memory; use fewer processes, as in --jobs 2", 1, as_json)
    except Exception as error:
        if os.environ.get("YOLOPREP_DEBUG"):
            raise
        return fail(f"a bug in yoloprep: {error!r}; set YOLOPREP_DEBUG=1 to see where", 1, as_json)
    return 0
