"""Read MOT: a text file for each clip, with a row for each object in each frame.

A row is `frame,id,left,top,width,height`, then `flag,class,visibility` in a gt.txt, or a confidence
and three times -1 in a tracker's results.
"""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from yoloprep.core.arrays import column
from yoloprep.core.errors import BadFileError
from yoloprep.files import images, spreadsheet, text
from yoloprep.files.paths import by_folder, folder_of, name_of, stem_of
from yoloprep.formats.reader import Reader
from yoloprep.geometry import boxes
from yoloprep.model.dataset import Dataset
from yoloprep.model.tables import UNSTATED
from yoloprep.sources import attach, class_lists, clips
from yoloprep.sources.collector import Collector, RawDataset
from yoloprep.sources.source import Source

_CLASSES = (
    *("pedestrian", "person on vehicle", "car", "bicycle", "motorbike", "non-motor vehicle"),
    *("static person", "distractor", "occluder", "occluder on ground", "full occluder"),
    *("reflection", "crowd"),
)
_NO_CLASS = "object"  # for rows that state none
_FIELDS = ("frame", "id", "left", "top", "width", "height", "flag", "class", "visibility", "z")
_DEFAULTS = (1.0, -1.0, 1.0)  # of flag, class and visibility
_LEAST_FIELDS = 6
_LARGEST_ID = 2**53
_CELL = re.compile(r"\s*-?[\d.,]+(e[+-]?\d+)?\s*", re.IGNORECASE)
_RESULT_ROW = re.compile(r"\s*\d+(, ?-?[\d.e+-]+){6}(, ?-1(\.0*)?){3}\s")
_INI_ENTRY = re.compile(r"^\s*(\w+)\s*=[ \t]*(.*?)\s*$", re.MULTILINE)
_LAST_NUMBER = re.compile(r"\d{1,9}$")

_Rows = list[tuple[int, list[float]]]  # each with its line


def detect(source: Source) -> bool:
    return bool(_label_files(source, source.samples(".txt")))


def read(source: Source) -> RawDataset:
    files = _label_files(source, source.chosen[".txt"]) or source.chosen[".txt"]
    if name_of(source.home).lower() == "gt":  # the frames lie beside this folder
        source.home = folder_of(source.home)
        source.include(source.home)
    folders = by_folder(source.media(images.SUFFIXES))
    sequences = [_Sequence(source, file, folders, len(files) == 1) for file in files]
    dataset = Dataset.concat([sequence.read() for sequence in sequences])
    dataset = dataset.with_objects(box=boxes.from_xywh(dataset.objects.box))
    dataset = attach.split_by_folders(source, dataset)
    videos = {sequence.clip: sequence.video for sequence in sequences}
    table = dict.fromkeys(name for sequence in sequences for name in sequence.table)
    return RawDataset(clips.with_frames(source, dataset, videos), tuple(table))


READER = Reader(
    name="mot",
    detect=detect,
    read=read,
    suffix=".txt",
    looks_for="gt.txt with rows of frame,id,left,top,width,height",
    lists_images=True,
)


def is_mot(path: str, head: str) -> bool:
    """Tell whether a file that starts with `head` is a gt.txt or a tracker's results."""
    if _is_truth(path):
        return any(_is_row(_fields(cells)) for _, cells in spreadsheet.rows(head))
    return bool(_RESULT_ROW.match(head + "\n"))


def _is_row(fields: list[str]) -> bool:
    return _LEAST_FIELDS <= len(fields) <= len(_FIELDS) and all(map(_CELL.fullmatch, fields))


def _fields(cells: list[str]) -> list[str]:
    """Return a row's cells without the empty ones at its end."""
    while not cells[-1].strip():
        cells = cells[:-1]
    return cells


def _is_truth(path: str) -> bool:
    return name_of(path).lower() == "gt.txt"


def _label_files(source: Source, paths: Iterable[str]) -> list[str]:
    """Return the gt.txt files, or else any results. A benchmark's det.txt holds no labels."""
    paths = [path for path in paths if name_of(path) != "det.txt" or not source.whole]
    paths = list(filter(_is_truth, paths)) or paths
    return [path for path in paths if is_mot(path, text.peek(path, source.options.encoding))]


class _Sequence:
    """One label file, with the frames, class list and seqinfo.ini that belong to it."""

    def __init__(
        self, source: Source, file: str, folders: dict[str, list[str]], is_alone: bool
    ) -> None:
        self._source = source
        self._file = file
        self._image_folders = folders
        self._is_alone = is_alone
        self._folder = folder_of(file)
        if name_of(self._folder).lower() in ("gt", "det"):
            self._folder = folder_of(self._folder)
        self._name = name_of(self._folder) if _is_truth(file) else stem_of(file)
        self._paths: dict[int, str] = {}  # by frame, from 0
        self._frames: list[int] = []
        self.clip = source.within(file)
        self.video = os.path.join(self._folder, self._name)
        self.table: tuple[str, ...] = ()

    def read(self) -> Dataset:
        """Return the frames, with boxes as left, top, width and height."""
        collector = Collector(self._source.options, file_per_image=False)
        collector.parse(self._parse, self._file)
        dataset = collector.finish()
        self._source.ledger.absorb(collector.ledger)
        if not self._frames:
            return dataset
        images = replace(
            dataset.images,
            path=column([self._paths.get(frame, "") for frame in self._frames]),
            clip=column([self.clip] * len(self._frames)),
            frame=np.array(self._frames),
        )
        return replace(dataset, images=images)

    def _parse(self, file: str, collector: Collector) -> None:
        rows = _rows_by_frame(text.read_text(file, collector.options.encoding))
        info = self._info()
        size = [text.number(info.get(key, UNSTATED), key) for key in ("imwidth", "imheight")]
        length = int(text.number(info.get("seqlength", 0), "seqLength"))
        length = max(length, max(rows, default=0) + 1)
        clips.require_few_frames(length)
        self._paths = _by_frame(self._image_files(info.get("imdir", "img1")))
        self.table = self._classes(rows.values())
        self._frames = sorted({*range(length), *self._paths})
        for frame in self._frames:
            collector.begin(name_of(self._paths.get(frame, f"{self._name}_{frame:06d}")), *size)
            for line, values in rows.get(frame, ()):
                try:
                    self._add(values, line, collector)
                except BadFileError as error:
                    collector.reject(error, line)

    def _add(self, values: list[float], line: int, collector: Collector) -> None:
        flag, number, visibility = _last_fields(values)
        if number == -1:
            number = 1
        if not (number.is_integer() and 1 <= number <= len(self.table)):
            message = f"class {number:g} is not in the class list (1 to {len(self.table)})"
            raise BadFileError("unknown-class", message)
        is_truth = _is_truth(self._file)
        collector.add(
            self.table[int(number) - 1],
            values[2:_LEAST_FIELDS],
            line,
            difficult=visibility == 0,
            crowd=is_truth and flag == 0,
            score=flag if not is_truth and 0 <= flag <= 1 else None,
            track=int(values[1]) if 0 <= values[1] < _LARGEST_ID else None,
        )

    def _info(self) -> dict[str, str]:
        """Return the entries of seqinfo.ini, with lower-case keys."""
        path = os.path.join(self._folder, "seqinfo.ini")
        head = text.peek(path, self._source.options.encoding)
        return {key.lower(): value for key, value in _INI_ENTRY.findall(head)}

    def _image_files(self, subfolder: str) -> list[str]:
        """Return the images in the sequence's own folder, or in the only one named for it."""
        folders = self._image_folders
        endings = (os.path.join("", self._name, subfolder), self._name)
        choices = (
            [os.path.join(self._folder, subfolder)] if _is_truth(self._file) else [],
            [each for each in folders if each.endswith(tuple(os.sep + end for end in endings))],
            list(folders) if self._is_alone else [],
        )
        for choice in choices:
            if len(choice) == 1 and choice[0] in folders:
                return folders[choice[0]]
        return []

    def _classes(self, frames: Iterable[_Rows]) -> tuple[str, ...]:
        source = self._source
        file = os.path.join(folder_of(self._file), "labels.txt")
        own = class_lists.read_or_report(source, file) if os.path.isfile(file) else []
        if names := class_lists.own_or_given(source, own):
            return class_lists.unique(source, names, file)
        has_classes = any(_last_fields(values)[1] != -1 for rows in frames for _, values in rows)
        return _CLASSES if has_classes else (_NO_CLASS,)


def _rows_by_frame(content: str) -> dict[int, _Rows]:
    """Return the rows of each frame, from 0. One bad row fails all, since its frame is unsure."""
    frames = defaultdict(list)
    for line, cells in spreadsheet.rows(content):
        fields = _fields(cells)
        if fields[0].lower().startswith(("#", "frame", "sep=")):
            continue
        if not _LEAST_FIELDS <= len(fields) <= len(_FIELDS):
            raise BadFileError("bad-row", f"has {len(fields)} fields; MOT has 6 to 10", line)
        try:
            values = text.numbers(fields, _FIELDS[: len(fields)])
        except BadFileError as error:
            raise BadFileError(error.code, error.message, line) from None
        if values[0] < 1 or not values[0].is_integer():
            raise BadFileError("bad-row", f"is for frame {values[0]:g}; MOT counts from 1", line)
        frames[int(values[0]) - 1].append((line, values))
    return frames


def _last_fields(values: list[float]) -> Sequence[float]:
    """Return a row's flag, class and visibility. Ten fields end in a place in the world."""
    given = values[_LEAST_FIELDS:]
    if len(values) == len(_FIELDS):
        given = given[:1]
    return (*given, *_DEFAULTS[len(given) :])


def _by_frame(paths: list[str]) -> dict[int, str]:
    """Number images from 0: by their names if those count frames, and else by their order."""
    matches = [_LAST_NUMBER.search(stem_of(path)) for path in paths]
    numbers = [int(match[0]) for match in matches if match]
    if not paths or len(set(numbers)) < len(paths):
        return dict(enumerate(paths))
    if min(numbers) > 1 and not stem_of(paths[0]).isdigit():
        return dict(enumerate(path for _, path in sorted(zip(numbers, paths, strict=True))))
    first = min(1, *numbers)
    return {number - first: path for number, path in zip(numbers, paths, strict=True)}
