"""Read CreateML: a JSON list of images, whose boxes are a centre and a size in pixels.

Apple's app and Roboflow list many images in one file. labelImg writes a file for each image.
"""

import re
from typing import Any

import msgspec

from yoloprep.core.errors import BadFileError
from yoloprep.files import text
from yoloprep.files.json_files import decode_json
from yoloprep.formats.reader import Precedence, Reader
from yoloprep.geometry import boxes
from yoloprep.sources import attach, class_lists
from yoloprep.sources.collector import Collector, RawDataset, collect
from yoloprep.sources.source import Source

_LIST_OF_OBJECTS = re.compile(r"\s*\[\s*\{")
_COORDINATES = re.compile(r'"coordinates"\s*:\s*\{')
_EMPTY_ENTRY = re.compile(r'\s*\[\s*\{[^{}]*"annotations?"\s*:\s*\[\s*\][^{}]*\}')
_FIELDS = ("x", "y", "width", "height")


class _Annotation(msgspec.Struct):
    label: str | int | None = None
    coordinates: dict[str, Any] = {}
    confidence: float | None = None


class _Entry(msgspec.Struct):
    """Apple's tools have used both spellings of each key."""

    image: str = ""
    imagefilename: str = ""
    annotations: list[_Annotation] | None = None
    annotation: list[_Annotation] | None = None


def detect(source: Source) -> bool:
    heads = (text.peek(path, source.options.encoding) for path in source.samples(".json"))
    return any(map(_is_createml, heads))


def read(source: Source) -> RawDataset:
    dataset = collect(source, _parse_file, source.chosen[".json"], file_per_image=False)
    dataset = dataset.with_objects(box=boxes.from_cxcywh(dataset.objects.box))
    if attach.has_file_per_image(source, dataset):
        dataset = attach.by_own_stem(source, dataset)
    else:
        dataset = attach.by_listed_name(source, dataset)
    return RawDataset(dataset, class_lists.table_beside(source, dataset))


READER = Reader(
    name="createml",
    detect=detect,
    read=read,
    suffix=".json",
    looks_for="a JSON list of images with coordinates",
    lists_images=True,
    precedence=Precedence.EXPORT,
)


def _is_createml(content: str) -> bool:
    if not _LIST_OF_OBJECTS.match(content):
        return False
    return bool(_COORDINATES.search(content) or _EMPTY_ENTRY.match(content))


def _parse_file(path: str, collector: Collector) -> None:
    content = text.read_text(path, collector.options.encoding)
    if not _is_createml(content):
        decode_json(content, msgspec.Raw)  # a broken file is a fault, whatever it was
        collector.ledger.report("skipped-file", path, "is no CreateML file")
        return
    for entry in decode_json(content, list[_Entry]):
        name = (entry.image or entry.imagefilename).strip()
        collector.begin(name)
        annotations = entry.annotation if entry.annotations is None else entry.annotations
        if annotations is None:
            collector.refuse_image(BadFileError("bad-row", "an entry has no `annotations`"))
        for annotation in annotations or ():
            try:
                _add_object(annotation, collector)
            except BadFileError as error:
                collector.reject(error, 0)


def _add_object(annotation: _Annotation, collector: Collector) -> None:
    """Add an object with its centre and size in place of its box, which `read` converts."""
    name = None if annotation.label is None else str(annotation.label)
    values = text.numbers([annotation.coordinates.get(field) for field in _FIELDS], _FIELDS)
    collector.add(name, values, 0, score=annotation.confidence)
