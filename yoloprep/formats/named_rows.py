"""KITTI and DOTA: a text file for each image, with a class name and pixels on each row."""

from collections.abc import Callable
from dataclasses import dataclass

from yoloprep.core.errors import BadFileError
from yoloprep.files import text
from yoloprep.files.paths import by_folder
from yoloprep.files.text import is_number
from yoloprep.sources import attach, class_lists, shapes
from yoloprep.sources.collector import NO_BOX, Collector, RawDataset, collect
from yoloprep.sources.source import Source


@dataclass(frozen=True)
class RowFormat:
    recognises: Callable[[list[str]], bool]
    parse_row: Callable[[list[str], int, Collector], None]

    def detect(self, source: Source) -> bool:
        return any(self._holds_labels(source, path) for path in source.samples(".txt"))

    def read(self, source: Source) -> RawDataset:
        others = set(source.named(*class_lists.FILE_NAMES, "readme.txt"))
        files = [
            path
            for paths in by_folder(source.chosen[".txt"]).values()
            if any(self._holds_labels(source, path) for path in paths)
            for path in paths
            if path not in others
        ]
        files = files or [path for path in source.chosen[".txt"] if path not in others]
        dataset = attach.by_own_stem(source, collect(source, self._parse, files))
        return RawDataset(dataset, class_lists.table_beside(source, dataset))

    def _holds_labels(self, source: Source, path: str) -> bool:
        rows = text.rows(text.peek(path, source.options.encoding))[:3]
        return any(self.recognises(row.split()) for _, row in rows)

    def _parse(self, path: str, found: Collector) -> None:
        rows = text.rows(text.read_text(path, found.options.encoding))
        found.begin()
        for line, row in rows:
            try:
                self.parse_row(row.split(), line, found)
            except BadFileError as error:
                found.reject(error, line)


def _is_kitti(fields: list[str]) -> bool:
    numbers = fields[-14:]
    return (
        len(fields) >= 15
        and fields[0][0].isalpha()
        and ":" not in fields[0]
        and all(map(is_number, numbers))
    )


def _parse_kitti(fields: list[str], line: int, found: Collector) -> None:
    # The name may hold spaces, so it ends where the 14 numbers, or 15 with a score, begin.
    scored = len(fields) > 15 and is_number(fields[-15])
    name, values = " ".join(fields[: -14 - scored]), fields[-14 - scored :]
    if not name:
        raise BadFileError("bad-row", f"has {len(fields)} fields; a KITTI row has 15 or 16")
    if name.lower() == "dontcare":
        found.leave_out("ignore-region")
        return
    numbers = [text.number(value, "a field") for value in values]
    score = numbers[14] if scored else None
    found.add(name, numbers[3:7], line, truncated=numbers[0] > 0, score=score)


def _is_dota(fields: list[str]) -> bool:
    if len(fields) not in (9, 10) or not all(map(is_number, fields[:8])):
        return fields[0].startswith("imagesource:")
    # A number as the name needs a flag after it, and corners in pixels, to differ from a YOLO row.
    numbered = len(fields) == 10 and fields[8].isdigit() and fields[9] in ("0", "1", "2")
    return not is_number(fields[8]) or (numbered and any(map(_is_pixels, fields[1:8])))


def _is_pixels(field: str) -> bool:
    return float(field.replace(",", ".")) > 2


def _parse_dota(fields: list[str], line: int, found: Collector) -> None:
    if ":" in fields[0]:  # imagesource, gsd
        return
    if len(fields) < 9:
        raise BadFileError("bad-row", "a DOTA row has 8 numbers and a class name")
    flagged = len(fields) > 9 and is_number(fields[-1])
    name = " ".join(fields[8 : len(fields) - flagged])
    difficult = flagged and fields[-1] != "0"
    found.add(name, NO_BOX, line, outline=[shapes.polygon(fields[:8])], difficult=difficult)


KITTI = RowFormat(_is_kitti, _parse_kitti)
DOTA = RowFormat(_is_dota, _parse_dota)
