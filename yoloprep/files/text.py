"""Read text, numbers, XML, YAML and JSON, in the forms in which people save them.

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

import msgspec
from lxml import etree

from yoloprep.core.errors import BadFileError
from yoloprep.files import json_depth

MOST_TEXT_BYTES = 2 << 30
MOST_YAML_BYTES = 4 << 20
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
_BARE_AMPERSAND = re.compile(r"&(?!#?\w+;)[^\s<]{0,20}")
_THOUSANDS = re.compile(r"[1-9],\d{3}")
READ_FLAGS = os.O_RDONLY | getattr(os, "O_BINARY", 0)
_FIRST_READ = 1 << 14  # bytes
_NUMBER = re.compile(r"[-+]?((\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?|nan|inf)", re.IGNORECASE)
_YAML_NULLS = ("", "~", "null", "None")
_QUOTED_BYTES = 20  # on each side of a fault in JSON
_MOST_COUNTED_BYTES = 1 << 28  # beyond this, finding the line of a fault takes too long

Element = Any  # lxml's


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


@functools.cache
def _xml_parser() -> Any:
    return etree.XMLParser(
        encoding="utf-8",  # `decode` has dealt with the declaration
        resolve_entities=False,
        no_network=True,
        remove_comments=True,
        remove_pis=True,
        remove_blank_text=True,
        collect_ids=False,
    )


def read_xml(path: str, encoding: str | None) -> Element:
    """Return the root element of an XML file."""
    text = read_text(path, encoding)
    if "<!ENTITY" in text:
        raise BadFileError(
            "broken-file", "declares XML entities (<!ENTITY>), which are not read, for safety"
        )
    try:
        return etree.fromstring(text.lstrip().encode(), _xml_parser())
    except etree.XMLSyntaxError as error:
        raise _xml_fault(text, error) from None


def _xml_fault(text: str, error: etree.XMLSyntaxError) -> BadFileError:
    """Name the cause in plain words where it is a bare ampersand, as labelling tools write."""
    content = text.lstrip()
    line = error.lineno or 0
    row = "".join(content.split("\n")[line - 1 : line])
    if line:
        line += text.count("\n", 0, len(text) - len(content))
    if "EntityRef" in error.msg and (bare := _BARE_AMPERSAND.search(row)):
        message = f"has a bare & (in {bare[0]!r}), which XML does not allow; write it as &amp;"
        return BadFileError("broken-file", message, line)
    return BadFileError("broken-file", f"is broken XML: {error.msg}", line)


class _PlainTags(dict[Any, str]):
    """Works out the plain form of each tag when it is first looked up."""

    def __missing__(self, tag: Any) -> str:
        return self.setdefault(tag, str(tag).rpartition("}")[2].lower())


PLAIN_TAG = _PlainTags()  # each XML tag without its namespace, in lower case


def read_yaml(path: str, encoding: str | None) -> dict[str, Any]:
    """Read a mapping, with lower-case keys. Scalars stay text: a class may be called `no`."""
    import yaml

    text = decode(read_bytes(path, MOST_YAML_BYTES), encoding)
    try:
        # Not the C loader, whose stack overflows on deep nesting.
        content = yaml.load(text.expandtabs(2).replace("\xa0", " "), yaml.BaseLoader)
    except yaml.YAMLError as error:
        raise _yaml_fault(error) from None
    except RecursionError:
        raise BadFileError("over-limit", "is nested too deeply") from None
    if not isinstance(content, dict):
        raise BadFileError("broken-file", "holds no `key: value` pairs")
    return {
        key.strip().lower(): value for key, value in content.items() if value not in _YAML_NULLS
    }


def _yaml_fault(error: Exception) -> BadFileError:
    """Describe a syntax error, in plain words where a Windows path is its cause."""
    problem = getattr(error, "problem", error)
    if "escape" in str(problem):
        problem = "a backslash within double quotes; write paths with / or without quotes"
    mark = getattr(error, "problem_mark", None)
    line = mark.line + 1 if mark else 0
    return BadFileError("broken-file", f"is broken YAML: {problem}", line)


def decode_json(data: Any, kind: Any) -> Any:
    """Decode JSON text or UTF-8 bytes as the type `kind`. Numbers may be written as strings."""
    if isinstance(data, str):
        data = data.encode()
    if json_depth.is_too_deep(data):
        raise BadFileError("over-limit", f"is nested deeper than {json_depth.LIMIT} levels")
    try:
        return msgspec.json.decode(data, type=kind, strict=False)
    except msgspec.ValidationError as error:
        raise BadFileError("broken-file", f"has the wrong structure: {error}") from None
    except msgspec.DecodeError as error:
        raise _json_fault(data, error) from None
    except UnicodeError:
        raise BadFileError("bad-encoding", "is not utf-8 text") from None
    except RecursionError:
        raise BadFileError("over-limit", "is nested too deeply") from None


def _json_fault(data: Any, error: msgspec.DecodeError) -> BadFileError:
    """Describe a syntax error, with its line and the text around it where those are known."""
    if "UTF-8" in str(error):
        return BadFileError("bad-encoding", "is not utf-8 text")
    place = re.search(r"\(byte (\d+)\)", str(error))
    if not place:
        return BadFileError("broken-file", f"is broken: {error}")
    offset = int(place[1])
    around = data[max(0, offset - _QUOTED_BYTES) : offset + _QUOTED_BYTES]
    near = bytes(around).decode(errors="replace")
    line = 0
    if 0 < offset < _MOST_COUNTED_BYTES:
        line = bytes(data[:offset]).count(b"\n") + 1
    return BadFileError("broken-file", f"is broken: {error} near {near!r}", line)


def read_json(path: str, encoding: str | None, kind: Any) -> Any:
    """Read a JSON file as the type `kind`."""
    return decode_json(read_text(path, encoding), kind)
