"""Read text, and the numbers, flags and names in it, in the forms in which people save them.

Every fault in a file is raised as a BadFileError.
"""

import codecs
import functools
import io
import math
import os
import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any

from yoloprep.core.errors import BadFileError

MOST_TEXT_BYTES = 2 << 30
LARGEST_NUMBER = 1e7

BOMS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_ANY_BOM = tuple(bom for bom, _ in BOMS)
_DECLARED = re.compile(rb"\s*<\?xml[^>]*encoding\s*=\s*[\"']((?!utf)[\w.-]+)", re.IGNORECASE)
_THOUSANDS = re.compile(r"[1-9],\d{3}")
READ_FLAGS = os.O_RDONLY | getattr(os, "O_BINARY", 0)
_FIRST_READ = 1 << 14  # bytes
_NUMBER = re.compile(r"[-+]?((\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?|nan|inf)", re.IGNORECASE)


def read_bytes(path: str, most: int = MOST_TEXT_BYTES) -> bytes:
    """Read a file of at most `most` bytes. For tiny files this is much quicker than `open`."""
    try:
        descriptor = os.open(path, READ_FLAGS)
        try:
            data = os.read(descriptor, _FIRST_READ)
            if len(data) < _FIRST_READ and not os.read(descriptor, 1):
                return data
            if os.fstat(descriptor).st_size > most:
                raise BadFileError("over-limit", f"is larger than {most >> 20:,} MB")
            with io.FileIO(descriptor, closefd=False) as file:
                file.seek(0)
                return file.readall()
        finally:
            os.close(descriptor)
    except OSError as error:
        raise BadFileError("broken-file", f"cannot be read: {error.strerror}") from None


def bom_encoding(data: bytes) -> str | None:
    """Return the encoding that the data's byte order mark names, if it has one."""
    if data.startswith(_ANY_BOM):
        return next(name for bom, name in BOMS if data.startswith(bom))
    return None


def decode(data: bytes, encoding: str | None) -> str:
    """Decode by the BOM, else `encoding`, else an XML declaration, else as UTF-8. Never guess."""
    encoding = bom_encoding(data) or encoding
    if not encoding:
        declared = _DECLARED.match(data)
        encoding = declared[1].decode() if declared else "utf-8"
    try:
        text = data.decode(encoding)
    except LookupError:
        raise BadFileError("bad-encoding", f"declares the unknown encoding {encoding}") from None
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise BadFileError("bad-encoding", f"is not {encoding} text", line) from None
    if "\0" in text:
        raise BadFileError("bad-encoding", "holds NUL bytes: damaged, or UTF-16 without a BOM")
    return text


def read_text(path: str, encoding: str | None) -> str:
    return decode(read_bytes(path), encoding)


def peek(path: str, encoding: str | None, length: int = 4096) -> str:
    """Return the start of a file, to tell its kind; "" if it cannot be read."""
    try:
        with open(path, "rb") as file:
            data = file.read(length)
        return data.decode(bom_encoding(data) or encoding or "utf-8", "replace").replace("\0", "")
    except OSError, UnicodeError:
        return ""


def rows(text: str) -> list[tuple[int, str]]:
    """Return each line that is not blank, stripped, with its number from 1."""
    lines = enumerate(text.splitlines(), 1)
    return [(number, row) for number, line in lines if (row := line.strip().strip("\ufeff\x1a"))]


def number(text: Any, what: str) -> float:
    """Parse a number with a decimal point or comma. `what` names it in an error."""
    try:
        value = float(text)
    except TypeError, ValueError, OverflowError:
        value = _with_comma(text, what)
    if -LARGEST_NUMBER <= value <= LARGEST_NUMBER:
        return value
    if math.isnan(value):
        raise BadFileError("bad-row", f"{what} is not a number (NaN)")
    raise BadFileError("over-limit", f"{what} is {value:g}; the limit is {LARGEST_NUMBER:,.0f}")


def numbers(texts: Sequence[Any], whats: Iterable[str]) -> list[float]:
    """Parse several numbers, quicker than one by one. `whats` name them in an error."""
    try:
        values = list(map(float, texts))
        if math.hypot(*values) <= LARGEST_NUMBER:
            return values
    except TypeError, ValueError, OverflowError:
        pass
    return list(map(number, texts, whats))


def _with_comma(text: Any, what: str) -> float:
    """Parse a number with a decimal comma, unless the comma could separate thousands."""
    written = "" if text is None else str(text).strip()
    if _THOUSANDS.fullmatch(written):
        readings = f"{written.replace(',', '')} or {written.replace(',', '.')}"
        raise BadFileError("bad-row", f"{what} is {written}, which could be {readings}")
    try:
        return float(written.replace(",", ".").replace("−", "-"))
    except ValueError:
        fault = f"is {written[:40]!r}, not a number" if written else "is missing"
        raise BadFileError("bad-row", f"{what} {fault}") from None


def is_number(text: str) -> bool:
    """Return whether the text is written as a number, even one that `number` refuses."""
    return bool(_NUMBER.fullmatch(text))


@functools.lru_cache(64)
def truth(text: str | None) -> bool:
    """Parse a flag: "true", "yes", or any number above zero, since some tools grade their flags."""
    return bool(re.fullmatch(r"true|yes|[0.,]*[1-9][\d.,]*", (text or "").strip().lower()))


def track_id(text: str) -> int | None:
    """Parse the id of a track. Anything but a whole number from 0 is no id."""
    return int(text) if text and re.fullmatch(r" *[0-9]{1,18} *", text) else None


def clean_name(text: str) -> str:
    """Return a class name on one line, without spaces at its ends, in one Unicode form."""
    name = unicodedata.normalize("NFC", text.strip())
    return name if name.isprintable() else " ".join(re.sub("[\0-\x1f]", " ", name).split())
