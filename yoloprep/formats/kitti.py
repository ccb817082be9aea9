"""Read KITTI: rows of a class name, 14 numbers and an optional score."""

from yoloprep.core.errors import BadFileError
from yoloprep.files import text
from yoloprep.formats.named_rows import RowFormat
from yoloprep.formats.reader import Reader
from yoloprep.sources.collector import Collector

_NUMBER_COUNT = 14
_TRUNCATION = 0  # places among the numbers
_BOX = slice(3, 7)


def _is_row(fields: list[str]) -> bool:
    return (
        len(fields) > _NUMBER_COUNT
        and fields[0][0].isalpha()
        and ":" not in fields[0]
        and all(map(text.is_number, fields[-_NUMBER_COUNT:]))
    )


def _parse_row(fields: list[str], line: int, collector: Collector) -> None:
    # The name may hold spaces, so the numbers are counted from the end.
    with_score = _NUMBER_COUNT + 1
    has_score = len(fields) > with_score and text.is_number(fields[-with_score])
    count = with_score if has_score else _NUMBER_COUNT
    name = " ".join(fields[:-count])
    if not name:
        raise BadFileError("bad-row", f"has {len(fields)} fields; a KITTI row has 15 or 16")
    if name.lower() == "dontcare":
        collector.leave_out("ignore-region")
        return
    numbers = [text.number(field, "a field") for field in fields[-count:]]
    score = numbers[-1] if has_score else None
    collector.add(name, numbers[_BOX], line, truncated=numbers[_TRUNCATION] > 0, score=score)


_ROWS = RowFormat(_is_row, _parse_row)
READER = Reader(
    name="kitti",
    detect=_ROWS.detect,
    read=_ROWS.read,
    suffix=".txt",
    looks_for="rows of a name and 14 numbers",
)
