"""The rows of a YOLO label file."""

import codecs
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

from yoloprep.core.errors import BadFileError
from yoloprep.files import text
from yoloprep.sources.class_lists import MOST_CLASSES
from yoloprep.sources.collector import NO_BOX, Collector

TRACKED = "ends like a tracker's row; remove the column of ids"
_ANGLED = "may end in an angle column; an oriented box is read as four corners, with --task obb"
_FRACTIONS = (-1, 2)  # beyond this a value is no overshoot, but pixels or percent
_TRAINERS_TAKE = (-0.01, 1.01)
_FAULTLESS_BOXES = re.compile(
    r"(?:[0-9]{1,6}+(?: 0(?:\.[0-9]*+)?+| 1(?:\.0*+)?+){4}(?:\r?\n|\Z))*+"
)


def fields_of(row: str) -> list[str]:
    spaced = row.replace(";", " ").replace('"', "").split()
    if len(spaced) >= 5 and not any(field[0] == "," or field[-1] == "," for field in spaced[:-1]):
        return [field.rstrip(",").replace(",", ".") for field in spaced if field != ","]
    return " ".join(spaced).replace(",", " ").split()


def looks_like_labels(head: str) -> bool:
    rows = [fields_of(row) for _, row in text.rows(head) if row[0] != "#"][:2]
    return any(
        len(fields) >= 5
        and re.fullmatch(r"\d+(\.0*)?(e\+?\d+)?", fields[0])
        and all(map(text.is_number, fields[1:10]))
        and abs(float(fields[1])) <= 1e4
        for fields in rows
    )


def unnamed(index: int) -> str:
    return f"class_{index}"


@dataclass(frozen=True)
class RowParser:
    """Leaves boxes as centre and sides; the reader converts them all at once."""

    names: tuple[str, ...]
    keypoint_shape: tuple[int, int] | None

    def __call__(self, path: str, found: Collector) -> None:
        data = text.read_bytes(path)
        content = text.decode(data, found.options.encoding)
        found.begin()
        if data.startswith(codecs.BOM_UTF8):
            found.ledger.report("byte-order-mark", path, "starts with a BOM")
        faults: dict[str, int] = {}  # that a trainer would discard the whole image for
        if data[:1] in (b"\xff", b"\xfe"):
            faults["is not UTF-8"] = 0
        if not self._add_plain(content, found):
            self._add_rows(content, found, faults)
        for fault, line in faults.items():
            found.ledger.report("loose-yolo", path, fault, line)

    def _add_plain(self, content: str, found: Collector) -> bool:
        """Nearly every file is of this kind, which needs no look at each row."""
        if not _FAULTLESS_BOXES.fullmatch(content):
            return False
        values = list(map(float, content.split()))
        try:
            names = list(map(self._name, values[::5]))
        except BadFileError:
            return False
        del values[::5]
        found.add_boxes(names, values)
        return True

    def _add_rows(self, content: str, found: Collector, faults: dict[str, int]) -> None:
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
                    found.reject(error, line)
        # One odd value at the end of a polygon is a confidence only if every row has it.
        scored = all(len(values) % 2 == 0 for _, values in rows)
        kinds = set()
        for line, values in rows:
            try:
                kinds.add(self._add(values, line, scored, found, faults))
            except BadFileError as error:
                found.reject(error, line)
        if len(kinds) > 1:
            faults["mixes kinds of rows"] = 0

    @cached_property
    def _name(self) -> Callable[[float], str]:
        return cache(self._look_up)

    def _look_up(self, value: float) -> str:
        if not value.is_integer():
            raise BadFileError("bad-row", f"the class is {value:g}, not a whole number")
        if not 0 <= value < (len(self.names) or MOST_CLASSES):
            known = f"0 to {(len(self.names) or MOST_CLASSES) - 1}"
            raise BadFileError("unknown-class", f"class {value:g} is not in the table ({known})")
        return self.names[int(value)] if self.names else unnamed(int(value))

    def _add(
        self, values: list[float], line: int, scored: bool, found: Collector, faults: dict[str, int]
    ) -> str:
        if len(values) < 5:
            raise BadFileError("bad-row", f"has {len(values)} fields; a YOLO row has 5 or more")
        name, numbers = self._name(values[0]), values[1:]
        count, fields = self._keypoint_shape(numbers, found) if len(numbers) > 5 else (0, 0)
        ends_in_id = numbers[-1] >= 2 and numbers[-1].is_integer() and max(numbers[:-1]) < 2
        if len(numbers) == 5 and (found.options.task == "obb" or not 0 <= numbers[-1] <= 1):
            text.number(numbers[-1], "the last value")
            raise BadFileError("bad-row", f"{_ANGLED}. Or it {TRACKED}" if ends_in_id else _ANGLED)
        if ends_in_id and len(numbers) > 4 and not count:
            raise BadFileError("bad-row", TRACKED)
        length = 4 + count * fields if count or len(numbers) < 6 else len(numbers) // 2 * 2
        rarer: dict[str, Any] = {}
        if len(numbers) != length:
            if (
                len(numbers) != length + 1
                or not 0 <= numbers[-1] <= 1
                or not (scored or length == 4 or count)
            ):
                fault = f"has {len(values)} fields where {length + 1} belong"
                raise BadFileError("bad-row", fault + " by kpt_shape" * bool(count))
            rarer["score"] = numbers.pop()
            faults.setdefault("has a confidence column", line)
        box, kind, bounded = numbers[:4], "box", numbers
        if count:
            points = [numbers[at : at + fields] for at in range(4, length, fields)]
            for point in points:
                if fields == 2:
                    point.append(2 if min(point) >= 0 and max(point) > 0 else 0)
            rarer["keypoints"] = [value for point in points for value in point]
            kind, bounded = "pose", box
            if any(not _TRAINERS_TAKE[0] <= v <= _TRAINERS_TAKE[1] for p in points for v in p[:2]):
                faults.setdefault("has a keypoint outside 0 to 1", line)
        elif length > 4:
            box, kind, rarer["outline"] = list(NO_BOX), "polygon", [numbers]
        low, high, total = min(bounded), max(bounded), sum(numbers)
        if low < 0 or high > 1 or total - total != 0:
            text.number(total, "a value")
            if low < _FRACTIONS[0] or high > _FRACTIONS[1]:
                worst = high if high > _FRACTIONS[1] else low
                raise BadFileError("bad-row", f"holds {worst:g}; YOLO has fractions of the image")
            if low < _TRAINERS_TAKE[0] or high > _TRAINERS_TAKE[1]:
                faults.setdefault("has a value outside 0 to 1", line)
        found.add(name, box, line, **rarer)
        return kind

    def _keypoint_shape(self, numbers: list[float], found: Collector) -> tuple[int, int]:
        """As declared; else from the visibility flags, which no polygon would have."""
        if self.keypoint_shape:
            return self.keypoint_shape
        extra, task = len(numbers) - 4, found.options.task
        flags = set(numbers[6::3])
        if (
            flags <= {0, 1, 2}
            and (
                (extra % 3 < 2 and 2 in flags)  # and perhaps a confidence
                or (extra % 3 == 0 and (task == "pose" or not any(numbers[4:])))
            )
        ):
            return extra // 3, 3
        return 0, 0
