"""Read the metadata.jsonl files of a Hugging Face image folder."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import msgspec

from yoloprep.core.errors import BadFileError
from yoloprep.files import text
from yoloprep.files.json_files import decode_json
from yoloprep.files.paths import name_of
from yoloprep.formats.hf.card import CARD, NO_SCORE, Card, read_card
from yoloprep.formats.reader import Reader
from yoloprep.geometry import boxes
from yoloprep.sources import attach, class_lists
from yoloprep.sources.collector import Collector, RawDataset, collect
from yoloprep.sources.source import Source

_METADATA = "metadata.jsonl"
_LINE_END = re.compile(r"\r\n?|\n")  # not all of Unicode's, which JSON allows within text
_HEAD_BYTES = 1 << 16
_MOST_UNNAMED_CLASSES = 100_000
_FEWEST_RING_VALUES = 6


class _Objects(msgspec.Struct, gc=False):
    """Parallel lists, with a value for each object."""

    bbox: list[tuple[float, float, float, float]]  # left, top, width and height, in pixels
    category: list[int | str] | None = None
    categories: list[int | str] | None = None  # as the manual of `datasets` spells it
    iscrowd: list[bool | int | None] | None = None
    difficult: list[bool | int | None] | None = None
    truncated: list[bool | float | None] | None = None
    score: list[float | None] | None = None
    segmentation: list[list[list[float]]] | None = None
    keypoints: list[list[float]] | None = None


class _Row(msgspec.Struct, gc=False):
    file_name: str
    objects: _Objects
    width: float | None = None
    height: float | None = None


def detect(source: Source) -> bool:
    heads = (text.peek(path, source.options.encoding, _HEAD_BYTES) for path in _files(source))
    return any('"objects"' in head for head in heads)


def read(source: Source) -> RawDataset:
    card = _card(source)
    names = tuple(class_lists.own_or_given(source, card.classes))
    dataset = collect(source, partial(_parse_file, names), _files(source), file_per_image=False)
    dataset = dataset.with_objects(box=boxes.from_xywh(dataset.objects.box))
    dataset = replace(dataset, task=card.task).with_skeletons(card.skeletons)
    dataset = attach.by_stated_name(source, dataset, [""] * len(dataset.images))
    table = names or _table_of_numbers(source, dataset.classes)
    return RawDataset(attach.split_by_folders(source, dataset), table)


READER = Reader(
    name="hf",
    detect=detect,
    read=read,
    suffix=".jsonl",
    looks_for=f"{_METADATA} with objects",
    lists_images=True,
)


def _files(source: Source) -> list[str]:
    return [path for path in source.chosen[".jsonl"] if name_of(path).lower() == _METADATA]


def _card(source: Source) -> Card:
    """Return what the outermost README says."""
    paths = source.named(CARD.lower())
    if not paths:
        return Card()
    path = min(paths, key=len)
    try:
        return read_card(path, source.options.encoding)
    except BadFileError as error:
        source.ledger.report(error.code, path, error.message)
        return Card()


def _table_of_numbers(source: Source, classes: Sequence[str]) -> tuple[str, ...]:
    """Return a table in which classes that are only numbers keep them; () if they have names."""
    if not classes or not all(name.isdecimal() for name in classes):
        return ()
    source.ledger.report("no-class-names", source.name, "has numbers as classes")
    count = min(max(map(int, classes)) + 1, _MOST_UNNAMED_CLASSES)
    return tuple(map(str, range(count)))


def _parse_file(names: Sequence[str], path: str, collector: Collector) -> None:
    lines = _LINE_END.split(text.read_text(path, collector.options.encoding))
    for line, content in enumerate(lines, 1):
        if not content.strip():
            continue
        try:
            row = decode_json(content.encode(), _Row)
        except BadFileError as error:
            collector.begin()
            collector.refuse_image(BadFileError("bad-row", error.message), line)
            continue
        name = row.file_name.strip()
        if row.width and row.height and max(row.width, row.height) <= text.LARGEST_NUMBER:
            collector.begin(name, row.width, row.height)
        else:
            collector.begin(name)
        try:
            _add_objects(row.objects, names, line, collector)
        except BadFileError as error:
            collector.reject(error, line)


def _add_objects(objects: _Objects, names: Sequence[str], line: int, collector: Collector) -> None:
    """Add one image's objects. Their boxes are still left, top, width and height."""
    count = len(objects.bbox)
    categories = objects.category or objects.categories or []
    scores = [None if each == NO_SCORE else each for each in objects.score or [None] * count]
    outlines = objects.segmentation or [[]] * count
    keypoints = objects.keypoints or [[]] * count
    flags = (objects.iscrowd, objects.difficult, objects.truncated)
    columns: list[list[Any]] = [objects.bbox, categories, scores, outlines, keypoints]
    columns += [each or [False] * count for each in flags]
    if any(len(column) != count for column in columns):
        raise BadFileError("bad-row", "the lists in `objects` differ in length")
    rows = zip(*columns, strict=True)
    for bbox, category, score, rings, points, crowd, difficult, truncated in rows:
        if any(len(ring) % 2 or len(ring) < _FEWEST_RING_VALUES for ring in rings):
            raise BadFileError("bad-row", "a polygon needs three or more pairs of numbers")
        if len(points) % 3:
            raise BadFileError("bad-row", "each keypoint needs three numbers: x, y and visibility")
        collector.add(
            _class_name(category, names),
            bbox,
            line,
            crowd=bool(crowd),
            difficult=bool(difficult),
            truncated=bool(truncated),
            score=score,
            outline=rings,
            keypoints=points,
        )


def _class_name(category: int | str, names: Sequence[str]) -> str:
    if isinstance(category, str):
        return category
    if not 0 <= category < (len(names) or _MOST_UNNAMED_CLASSES):
        raise BadFileError(
            "unknown-class",
            f"an object has the category {category}, which is not in the class list",
        )
    return names[category] if names else str(category)
