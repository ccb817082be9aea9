"""The SRC arguments of a command, where `-` stands for a list on standard input."""

import os
import sys
from collections.abc import Sequence

from yoloprep.cli.display import display
from yoloprep.core.errors import UsageError
lazy from yoloprep.files.text import bom_encoding


def resolve_sources(arguments: Sequence[str]) -> list[str | list[str]]:
    """Replace each `-` with the list of files that standard input names."""
    _refuse_unquoted(arguments)
    display.get().add_sources(arguments)
    return [_read_file_list() if argument == "-" else argument for argument in arguments]


def _refuse_unquoted(arguments: Sequence[str]) -> None:
    """Explain a plain word that names no file, which an unquoted name with spaces leaves."""
    words = [word for word in arguments if word != "-" and not os.path.lexists(word)]
    if len(arguments) > 1 and words and not any(os.sep in word for word in words):
        raise UsageError(
            f"{words[0]} does not exist. If it is part of a name with spaces, put that in quotes,"
            ' as in "my photos" or --rename "red cell=RBC"'
        )


def _read_file_list() -> list[str]:
    """Read file names from standard input, separated by newlines or by NUL characters."""
    if sys.stdin is None or sys.stdin.isatty():
        raise UsageError(
            "- reads file names from a pipe, as in: find . -name '*.xml' | yoloprep ..."
        )
    data = sys.stdin.buffer.read()
    encoding = bom_encoding(data)  # PowerShell's pipes and files have a byte order mark
    listing = data.decode(encoding, "replace") if encoding else os.fsdecode(data)
    names = listing.split("\0") if "\0" in listing else listing.replace("\r\n", "\n").split("\n")
    paths = [name for name in names if name.strip()]
    if not paths:
        raise UsageError("standard input names no file")
    return paths
