"""The command line: the only package that knows click."""

import atexit
import os
import signal
import sys
from contextlib import suppress
from types import FrameType
from typing import NoReturn

import click

from yoloprep.cli.commands.augment import augment
from yoloprep.cli.commands.check import check
from yoloprep.cli.commands.convert import convert
from yoloprep.cli.commands.diff import diff
from yoloprep.cli.commands.preview import preview
from yoloprep.cli.commands.report import report
from yoloprep.cli.commands.stats import stats
from yoloprep.cli.commands.tensorize import tensorize
from yoloprep.cli.commands.tile import tile
from yoloprep.cli.printing import fail
from yoloprep.core.errors import YoloprepError
from yoloprep.core.findings import DatasetError
from yoloprep.core.version import VERSION
from yoloprep.workers.tuning import tune_process

_AFTER_SIGNAL = 128
_SIGPIPE = 13


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(VERSION, prog_name="yoloprep")
def yoloprep() -> None:
    """Convert, check and augment object-detection datasets.

    \b
    Examples:
      yoloprep convert voc2yolo VOCdevkit -o data
      yoloprep augment data -o more --mosaic --mixup --hsv --flip --copies 3
      yoloprep check data
    """


for _command in (convert, tensorize, augment, tile, check, stats, preview, report, diff):
    yoloprep.add_command(_command)


class _Stopped(BaseException):
    """Not KeyboardInterrupt, which click would turn into a prompt's abort."""


def _stop(number: int, _: FrameType | None) -> None:
    for each in (signal.SIGINT, signal.SIGTERM):  # a second one must not cut the tidying short
        signal.signal(each, signal.SIG_IGN)
    raise _Stopped(number)


def main() -> NoReturn:
    tune_process()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, _stop)
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name) or open(os.devnull, "w")  # noqa: SIM115 (None after `>&-`)
        setattr(sys, name, stream)
        if reconfigure := getattr(stream, "reconfigure", None):
            reconfigure(errors="backslashreplace")
    try:
        code = run(sys.argv[1:])
        sys.stdout.flush()
    except OSError as error:  # the result could not be printed
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        code = _AFTER_SIGNAL + _SIGPIPE if isinstance(error, BrokenPipeError) else 1
        with suppress(OSError):
            if code == 1:
                fail(f"{error.strerror}: standard output", code, as_json=False)
    # Taking the interpreter apart would cost a tenth of a small job. Handlers still run.
    atexit._run_exitfuncs()
    with suppress(OSError):
        sys.stderr.flush()
    os._exit(code)


def run(arguments: list[str]) -> int:
    """The exit code. Every failure has become a message."""
    as_json = "--json" in arguments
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
        return fail(f"{error.format_message()} See '{command} --help'.", 2, as_json)
    except DatasetError as error:
        return fail(str(error), error.exit_code, as_json, error.findings)
    except YoloprepError as error:
        return fail(str(error), error.exit_code, as_json)
    except _Stopped as stop:
        message = f"stopped by {signal.Signals(stop.args[0]).name}; --resume finishes a dataset"
        return fail(message, _AFTER_SIGNAL + stop.args[0], as_json)
    except BrokenPipeError:
        raise
    except OSError as error:
        place = f": {error.filename}" if error.filename else ""
        return fail(f"{error.strerror or error}{place}", 1, as_json)
    except MemoryError:
        return fail("out of memory; lower --jobs", 1, as_json)
    except Exception as error:
        if os.environ.get("YOLOPREP_DEBUG"):
            raise
        return fail(f"internal fault {error!r}; YOLOPREP_DEBUG=1 shows where", 1, as_json)
    return 0
