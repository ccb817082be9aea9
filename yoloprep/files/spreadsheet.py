"""Read and write CSV in the forms in which spreadsheets save and open it."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from yoloprep.core.errors import BadFileError
from yoloprep.files import text

SUFFIXES = (".csv", ".tsv")
Row = tuple[int, list[str]]  # a line number from 1, and the cells

_SEPARATORS = ",;\t|"
_STATED_SEPARATOR = re.compile(r'"?sep=(.)', re.IGNORECASE)  # a first line that Excel obeys
_FORMULA = re.compile(r"'*[=+\-@]")
_TOP_ROWS = 20
_TOP_LENGTH = 1 << 14  # characters


def read_rows(path: str, encoding: str | None) -> Iterator[Row]:
    """Yield the rows that are not blank. Raise BadFileError if the file is unreadable."""
    return rows(text.read_text(path, encoding))


def rows(content: str) -> Iterator[Row]:
    """Yield the rows of a text that are not blank."""
    return _rows(content, _separator(content[:_TOP_LENGTH]))


def top_rows(path: str, encoding: str | None) -> list[Row]:
    """Return the first few rows, to tell a file's kind; none if it cannot be read."""
    return list(islice(rows(text.peek(path, encoding, _TOP_LENGTH)), _TOP_ROWS))


def text_cell(value: str) -> str:
    """Return text as a quoted cell, with an apostrophe before what would run as a formula."""
    guard = "'" if _FORMULA.match(value) else ""
    return '"' + guard + value.replace('"', '""') + '"'


def cell_text(cell: str) -> str:
    """Return a cell's text, without the apostrophe that `text_cell` may have added."""
    return cell.removeprefix("'") if _FORMULA.match(cell) else cell


def _rows(content: str, separator: str) -> Iterator[Row]:
    lines = io.StringIO(content.rstrip("\x1a"), newline="")
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    try:
        for cells in reader:
            if "".join(cells).strip():
                yield reader.line_num, cells
    except csv.Error as error:
        raise BadFileError("broken-file", f"is broken CSV: {error}", reader.line_num) from None


def _separator(head: str) -> str:
    """Return the separator that gives the most rows one number of cells, and then the most cells.

    `csv.Sniffer` is misled by title rows and decimal commas.
    """
    if stated := _STATED_SEPARATOR.match(head):
        return stated[1] if stated[1] in _SEPARATORS else ","

    def regularity(separator: str) -> tuple[int, int]:
        widths = Counter(len(cells) for _, cells in islice(_rows(head, separator), _TOP_ROWS))
        return max(((count, width) for width, count in widths.items() if width > 1), default=(0, 0))

    return max(_SEPARATORS, key=regularity)
