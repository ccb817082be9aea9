"""Parse the rows of a YOLO label file.

A row is a class index, then a box (`cx cy w h`), a box with keypoints, or a polygon, and perhaps
a confidence and a tracker's id. Coordinates are fractions of the image.
"""

import codecs
import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property

from yoloprep.core.errors import BadFileError
from yoloprep.files import text
from yoloprep.sources.class_lists import MOST_CLASSES
from yoloprep.sources.collector import NO_BOX, Collector

BOX_VALUES = 4
BOX_FIELDS = 5  # with the class
TRACKED = "seems to end in a track id, but the other labels have none"
_ANGLED = "may end in an angle column; an oriented box is read as four corners, with --task obb"

# Beyond these a value is no overshoot, but pixels or percent.
_LOWEST_FRACTION = -1
_HIGHEST_FRACTION = 2
# Beyond these Ultralytics discards the image.
_LOWEST_TRAINABLE = -0.01
_HIGHEST_TRAINABLE = 1.01
_LARGEST_PIXEL_VALUE = 1e4  # rows in pixels are recognised, so that their fault can be named

_HIGHEST_ID = 2**31
_NO_KEYPOINTS = (0, 0)
_VISIBLE = 2
_FLAGS = {0, 1, _VISIBLE}
_UTF16_STARTS = (b"\xff", b"\xfe")
_CLASS_INDEX = re.compile(r"\d+(\.0*)?(e\+?\d+)?")
_FAULTLESS_BOXES = re.compile(
    r"(?:[0-9]{1,6}+(?: 0(?:\.[0-9]*+)?+| 1(?:\.0*+)?+){4}(?:\r?\n|\Z))*+"
)

# What we can read but a trainer would discard the image for, with the first line that has it.
_Faults = dict[str, int]


def fields_of(row: str) -> list[str]:
    """Split a row, in which commas may be either separators or decimal marks."""
    spaced = row.replace(";", " ").replace('"', "").split()
    commas_separate = any(field[0] == "," or field[-1] == "," for field in spaced[:-1])
    if commas_separate or len(spaced) < BOX_FIELDS:
        return " ".join(spaced).replace(",", " ").split()
    return [field.rstrip(",").replace(",", ".") for field in spaced if field != ","]


def looks_like_labels(head: str) -> bool:
    """Tell whether either of the first two rows of a text is a class index and coordinates."""
    rows = [fields_of(row) for _, row in text.rows(head) if row[0] != "#"][:2]
    return any(
        len(fields) >= BOX_FIELDS
        and _CLASS_INDEX.fullmatch(fields[0])
        and all(map(text.is_number, fields[1:10]))
        and abs(float(fields[1])) <= _LARGEST_PIXEL_VALUE
        for fields in rows
    )


def ends_in_id(values: list[float]) -> bool:
    """Tell whether a row, with its class, could be a shape in fractions and a tracker's id."""
    if len(values) <= BOX_FIELDS or not values[-1].is_integer():
        return False
    return 1 <= values[-1] <= _HIGHEST_ID and max(values[1:-1]) < _HIGHEST_FRACTION


def unnamed(index: int) -> str:
    """Return the name of a class that no list names."""
    return f"class_{index}"


@dataclass(frozen=True)
class RowParser:
    """Parses one file. Boxes stay `cx cy w h`, so that the reader can convert them all at once."""

    names: tuple[str, ...]  # by class index; empty if the dataset has no list
    keypoint_shape: tuple[int, int] | None  # as `kpt_shape`: keypoints, and values for each
    is_tracked: bool = False  # whether rows end in an id

    def __call__(self, path: str, collector: Collector) -> None:
        data = text.read_bytes(path)
        content = text.decode(data, collector.options.encoding)
        collector.begin()
        if data.startswith(codecs.BOM_UTF8):
            collector.ledger.report("byte-order-mark", path, "starts with a byte order mark")
        faults: _Faults = {}
        if data[:1] in _UTF16_STARTS:
            faults["is not UTF-8"] = 0
        if not self._add_plain_boxes(content, collector):
            self._add_rows(content, collector, faults)
        for fault, line in faults.items():
            collector.ledger.report("loose-yolo", path, fault, line)

    def _add_plain_boxes(self, content: str, collector: Collector) -> bool:
        """Add a file of faultless boxes in one go, as nearly all are. Return False for others."""
        if not _FAULTLESS_BOXES.fullmatch(content):
            return False
        values = list(map(float, content.split()))
        try:
            names = list(map(self._class_name, values[::BOX_FIELDS]))
        except BadFileError:
            return False
        del values[::BOX_FIELDS]
        collector.add_boxes(names, values)
        return True

    def _add_rows(self, content: str, collector: Collector, faults: _Faults) -> None:
        rows = _numeric_rows(content, collector, faults)
        tracks = {
            line: int(values.pop())
            for line, values in rows
            if self.is_tracked and ends_in_id(values)
        }
        if tracks:
            faults["has a column of track ids"] = min(tracks)
        # One odd value at the end of a polygon is a confidence only if every row has it.
        all_scored = all(len(values) % 2 == 0 for _, values in rows)
        kinds = set()
        for line, values in rows:
            try:
                kinds.add(
                    self._add_row(values, line, tracks.get(line), all_scored, collector, faults)
                )
            except BadFileError as error:
                collector.reject(error, line)
        if len(kinds) > 1:
            faults["mixes kinds of rows"] = 0

    def _add_row(
        self,
        values: list[float],
        line: int,
        track: int | None,
        all_scored: bool,
        collector: Collector,
        faults: _Faults,
    ) -> str:
        """Add one object, and return the kind of its row: `box`, `pose` or `polygon`."""
        if len(values) < BOX_FIELDS:
            raise BadFileError("bad-row", f"has {len(values)} fields; a YOLO row has 5 or more")
        name = self._class_name(values[0])
        numbers = values[1:]
        task = collector.options.task
        keypoint_count, values_each = self._keypoint_shape_of(numbers, task)
        if not keypoint_count:
            _refuse_angle_or_id(numbers, task)
        score = _pop_score(numbers, keypoint_count * values_each, all_scored)
        if score is not None:
            faults.setdefault("has a confidence column", line)

        if keypoint_count:
            keypoints = _keypoints(numbers[BOX_VALUES:], values_each, line, faults)
            box = numbers[:BOX_VALUES]
            _check_range(box, sum(numbers), line, faults)
            collector.add(name, box, line, score=score, track=track, keypoints=keypoints)
            return "pose"
        _check_range(numbers, sum(numbers), line, faults)
        if len(numbers) > BOX_VALUES:
            collector.add(name, NO_BOX, line, score=score, track=track, outline=[numbers])
            return "polygon"
        collector.add(name, numbers, line, score=score, track=track)
        return "box"

    @cached_property
    def _class_name(self) -> Callable[[float], str]:
        return cache(self._look_up_class)

    def _look_up_class(self, value: float) -> str:
        if not value.is_integer():
            raise BadFileError("bad-row", f"the class is {value:g}, not a whole number")
        count = len(self.names) or MOST_CLASSES
        if not 0 <= value < count:
            message = f"class {value:g} is not in the class list (0 to {count - 1})"
            raise BadFileError("unknown-class", message)
        return self.names[int(value)] if self.names else unnamed(int(value))

    def _keypoint_shape_of(self, numbers: list[float], task: str | None) -> tuple[int, int]:
        """Return a row's `kpt_shape`: as declared, or else as its visibility flags show."""
        extra = len(numbers) - BOX_VALUES
        if extra <= 1:  # at most a confidence
            return _NO_KEYPOINTS
        if self.keypoint_shape:
            return self.keypoint_shape
        flags = set(numbers[BOX_VALUES + 2 :: 3])
        if not flags <= _FLAGS:
            return _NO_KEYPOINTS
        count, left_over = divmod(extra, 3)
        if left_over <= 1 and _VISIBLE in flags:  # no polygon has a coordinate of 2
            return count, 3
        if left_over == 0 and (task == "pose" or not any(numbers[BOX_VALUES:])):
            return count, 3
        return _NO_KEYPOINTS


def _numeric_rows(
    content: str, collector: Collector, faults: _Faults
) -> list[tuple[int, list[float]]]:
    """Return each row's line number and values, and reject the rows that hold other things."""
    rows = []
    for line, row in text.rows(content):
        try:
            rows.append((line, list(map(float, row.split()))))
        except ValueError:
            faults.setdefault("has more than numbers and spaces on a row", line)
            try:
                if fields := fields_of(row.partition("#")[0]):
                    rows.append((line, [text.number(field, "a field") for field in fields]))
            except BadFileError as error:
                collector.reject(error, line)
    return rows


def _refuse_angle_or_id(numbers: list[float], task: str | None) -> None:
    """Raise BadFileError if the last value of a box or polygon is an angle or a tracker's id."""
    if len(numbers) == BOX_VALUES:
        return
    last = numbers[-1]
    is_id = (
        last >= _HIGHEST_FRACTION and last.is_integer() and max(numbers[:-1]) < _HIGHEST_FRACTION
    )
    if len(numbers) == BOX_VALUES + 1 and (task == "obb" or not 0 <= last <= 1):
        text.number(last, "the last value")  # refuses NaN and infinity
        raise BadFileError("bad-row", f"{_ANGLED}. Or it {TRACKED}" if is_id else _ANGLED)
    if is_id:
        raise BadFileError("bad-row", TRACKED)


def _pop_score(numbers: list[float], keypoint_values: int, all_scored: bool) -> float | None:
    """Remove and return the confidence that follows the coordinates, if there is one.

    Raises BadFileError if the row has a length that its kind cannot have.
    """
    is_polygon = not keypoint_values and len(numbers) > BOX_VALUES + 1
    expected = len(numbers) // 2 * 2 if is_polygon else BOX_VALUES + keypoint_values
    if len(numbers) == expected:
        return None
    ends_in_score = len(numbers) == expected + 1 and 0 <= numbers[-1] <= 1
    if ends_in_score and (all_scored or not is_polygon):
        return numbers.pop()
    message = f"has {len(numbers) + 1} fields where {expected + 1} belong"
    raise BadFileError("bad-row", f"{message} by kpt_shape" if keypoint_values else message)


def _keypoints(values: list[float], values_each: int, line: int, faults: _Faults) -> list[float]:
    """Return `x y flag` for each keypoint. Of plain pairs, `0 0` and negatives are unlabelled."""
    xs = values[0::values_each]
    ys = values[1::values_each]
    if not all(_LOWEST_TRAINABLE <= value <= _HIGHEST_TRAINABLE for value in xs + ys):
        faults.setdefault("has a keypoint outside 0 to 1", line)
    if values_each == 3:
        return values
    triples: list[float] = []
    for x, y in zip(xs, ys, strict=True):
        is_labelled = min(x, y) >= 0 and max(x, y) > 0
        triples += (x, y, _VISIBLE if is_labelled else 0)
    return triples


def _check_range(coordinates: list[float], total: float, line: int, faults: _Faults) -> None:
    """Raise BadFileError unless these are fractions, and note any that overshoot the image.

    `total` is the sum of the whole row, which shows a NaN or an infinity anywhere in it.
    """
    low = min(coordinates)
    high = max(coordinates)
    if low >= 0 and high <= 1 and math.isfinite(total):
        return
    text.number(total, "a value")  # refuses NaN and infinity
    if low < _LOWEST_FRACTION or high > _HIGHEST_FRACTION:
        worst = high if high > _HIGHEST_FRACTION else low
        raise BadFileError(
            "bad-row", f"holds {worst:g}; YOLO needs fractions of the image from 0 to 1, not pixels"
        )
    if low < _LOWEST_TRAINABLE or high > _HIGHEST_TRAINABLE:
        faults.setdefault("has a value outside 0 to 1", line)
