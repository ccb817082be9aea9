"""Read VisDrone DET: rows of left, top, width, height, score, category, truncation, occlusion."""

import re

from yoloprep.core.errors import BadFileError
from yoloprep.files import text
from yoloprep.formats.named_rows import JUDGED_ROWS, RowFormat
from yoloprep.formats.reader import Reader
from yoloprep.geometry import boxes
from yoloprep.sources.collector import Collector

_COLUMNS = ("left", "top", "width", "height", "score", "category", "truncation", "occlusion")
_ROW = re.compile(r"(-?[\d.]+,){4}[01](\.\d+)?,\d\d?(\.0)?(,(-1|[012])(\.0)?){2}")
_SEPARATOR = re.compile(r"\s*[,;]\s*|\s+")
# Categories 1 to 10. The benchmark ignores 0, which is a region, and 11, which is "others".
_CLASSES = (
    *("pedestrian", "people", "bicycle", "car", "van"),
    *("truck", "tricycle", "awning-tricycle", "bus", "motor"),
)
_NAMES = dict(enumerate(_CLASSES, 1))
_IGNORED = (0, 11)
_PREDICTED = -1  # as the truncation; the score is then a confidence


def starts_with_row(head: str) -> bool:
    """Tell whether a file starts like VisDrone's, which could pass for YOLO's with commas."""
    return any(_is_row(row.split()) for _, row in text.rows(head)[:JUDGED_ROWS])


def _is_row(fields: list[str]) -> bool:
    """Judge a row. One with only spaces could as well be a YOLO polygon."""
    return bool(_ROW.fullmatch("".join(fields).replace(";", ",").replace('"', "").rstrip(",")))


def _parse_row(fields: list[str], line: int, collector: Collector) -> None:
    row = " ".join(fields).replace('"', "").rstrip(",; ")
    if not row:  # a spreadsheet's blank row
        return
    values = _SEPARATOR.split(row)
    if len(values) != len(_COLUMNS):
        raise BadFileError("bad-row", f"has {len(values)} fields; a VisDrone row has 8")
    left, top, width, height, score, category, truncation, _ = text.numbers(values, _COLUMNS)
    if category in _IGNORED or score == 0:
        collector.leave_out("ignore-region")
        return
    if category not in _NAMES:
        raise BadFileError("bad-row", f"has the category {category:g}; VisDrone's are 0 to 11")
    collector.add(
        _NAMES[int(category)],
        boxes.one_from_xywh(left, top, width, height),
        line,
        truncated=truncation > 0,
        score=score if truncation == _PREDICTED or score != 1 else None,
    )


_ROWS = RowFormat(_is_row, _parse_row, _CLASSES)
READER = Reader(
    name="visdrone",
    detect=_ROWS.detect,
    read=_ROWS.read,
    suffix=".txt",
    looks_for="rows of 8 numbers with commas between them",
)
