"""Read JSON. Every fault in it is raised as a BadFileError."""

import re
from typing import Any

import msgspec

from yoloprep.core.errors import BadFileError
from yoloprep.files import json_depth
from yoloprep.files.text import read_text

_QUOTED_BYTES = 20  # on each side of a fault in JSON
_MOST_COUNTED_BYTES = 1 << 28  # beyond this, finding the line of a fault takes too long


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
