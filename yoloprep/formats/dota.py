"""Read DOTA: rows of four corners in pixels, a class name and an optional difficult flag."""

from yoloprep.core.errors import BadFileError
from yoloprep.files.text import is_number
from yoloprep.formats.named_rows import RowFormat
from yoloprep.formats.reader import Reader
from yoloprep.sources import shapes
from yoloprep.sources.collector import NO_BOX, Collector

_COORDINATES = 8
_FLAGS = ("0", "1", "2")
_LARGEST_FRACTION = 2  # a YOLO row has no value above this


def _is_row(fields: list[str]) -> bool:
    corners = fields[:_COORDINATES]
    rest = fields[_COORDINATES:]
    if len(rest) not in (1, 2) or not all(map(is_number, corners)):
        return fields[0].startswith("imagesource:")
    if not is_number(rest[0]):
        return True
    # A number as the name needs a flag after it, and corners in pixels, to differ from a YOLO row.
    has_flag = len(rest) == 2 and rest[1] in _FLAGS
    return rest[0].isdigit() and has_flag and any(map(_is_pixels, corners[1:]))


def _is_pixels(field: str) -> bool:
    return float(field.replace(",", ".")) > _LARGEST_FRACTION


def _parse_row(fields: list[str], line: int, collector: Collector) -> None:
    if ":" in fields[0]:  # the headings imagesource and gsd
        return
    words = fields[_COORDINATES:]
    if not words:
        raise BadFileError("bad-row", "a DOTA row has 8 numbers and a class name")
    difficult = False
    if len(words) > 1 and is_number(words[-1]):
        difficult = words.pop() != "0"
    ring = shapes.polygon(fields[:_COORDINATES])
    collector.add(" ".join(words), NO_BOX, line, outline=[ring], difficult=difficult)


_ROWS = RowFormat(_is_row, _parse_row)
READER = Reader(
    name="dota",
    detect=_ROWS.detect,
    read=_ROWS.read,
    suffix=".txt",
    looks_for="rows of 8 numbers and a name",
)
