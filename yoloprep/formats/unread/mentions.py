"""Find which images a file of many images' labels gives objects to, without having its reader."""

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import Any

import msgspec

from yoloprep.core.errors import BadFileError
from yoloprep.files import text
from yoloprep.files.images import SUFFIXES
from yoloprep.files.json_files import decode_json
from yoloprep.files.paths import split_name
from yoloprep.sources.upload_names import original_stem

_GEOMETRY = re.compile(
    r"(?<![a-z])(x|c?x\d|x_?min|xtl|left|b?box\w*|points|polygon|coordinates|rle|encodedpixels"
    r"|region_shape_attributes)(?![a-z])",
    re.IGNORECASE,
)
_CELL_BREAKS = re.compile(r"""["<>,;\t\n]""")
_FEWEST_COORDINATES = 4
_MOST_HEADING_ROWS = 10  # spreadsheets put titles above the heading


def labelled_stems(path: str, encoding: str | None) -> set[str]:
    """Return the `original_stem` of each image that has objects in a JSON, XML or table file."""
    try:
        content = text.read_text(path, encoding).strip()
        if content.startswith("<"):
            names = _in_records(re.split(r"<image[\s>]", content))
        elif content.startswith(("{", "[")):
            names = _in_json(content)
        else:
            names = _in_table(content.splitlines())
        return {original_stem(split_name(name)[1]) for name in names}
    except BadFileError:
        return set()


def _image_names(record: str) -> list[str]:
    """Return the cells or quoted strings of a record that end in an image's suffix."""
    cells = (cell.strip(" '") for cell in _CELL_BREAKS.split(record))
    return [cell for cell in cells if cell[cell.rfind(".") :].lower() in SUFFIXES]


def _in_records(records: list[str]) -> Iterator[str]:
    """Yield the image names in each record that also has a word for a coordinate."""
    for record in records:
        names = _image_names(record)
        for name in names:
            record = record.replace(name, "")
        if _GEOMETRY.search(record):
            yield from names


def _in_json(content: str) -> Iterator[str]:
    try:
        document = decode_json(content, Any)
    except BadFileError:
        return _in_records(content.splitlines())  # JSON Lines
    if isinstance(document, dict) and "images" in document and "categories" in document:
        return _in_coco(content)
    entries = _entries_of(document) if isinstance(document, dict) else document
    return _in_records([msgspec.json.encode(entry).decode() for entry in entries])


def _entries_of(document: dict[str, Any]) -> list[Any]:
    """Split a JSON object into the parts that may each describe one image."""
    via_images = document.get("_via_img_metadata")
    if isinstance(via_images, dict):
        document = via_images
    entries = []
    for key, value in document.items():
        if isinstance(value, list) and not _image_names(key):
            entries += value
        else:
            entries.append({key: value})
    return entries


class _Entry(msgspec.Struct):
    id: int | str = ""
    image_id: int | str = ""
    file_name: str = ""


class _Coco(msgspec.Struct):
    images: list[_Entry]
    annotations: list[_Entry] = []


def _in_coco(content: str) -> Iterator[str]:
    """Yield the names of the images that an annotation refers to."""
    file: _Coco = decode_json(content, _Coco)
    annotated = {str(annotation.image_id) for annotation in file.annotations}
    return (image.file_name for image in file.images if str(image.id) in annotated)


def _in_table(lines: list[str]) -> Iterator[str]:
    """Yield the image of each row with enough numbers to be a box.

    A heading must name a coordinate, since tables also list sizes, dates and places.
    """
    top = lines[:_MOST_HEADING_ROWS]
    heading = list(takewhile(lambda line: not _image_names(line.replace(" ", ",")), top))
    if heading and not any(map(_GEOMETRY.search, heading)):
        return
    for line in lines:
        names = _image_names(line) or _image_names(line.replace(" ", ","))
        cells = re.split(r"""[\s,;:"\[\]{}]+""", line.strip('"'))
        if sum(map(text.is_number, cells)) >= _FEWEST_COORDINATES:
            yield from names or cells[:1]
