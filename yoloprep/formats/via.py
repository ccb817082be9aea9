"""Read the VGG Image Annotator's JSON export, project file and CSV export."""

import math
import re
from collections.abc import Iterable
from typing import Any

import msgspec

from yoloprep.core.errors import BadFileError
from yoloprep.files import spreadsheet, text
from yoloprep.files.json_files import decode_json, read_json
from yoloprep.files.paths import folder_of, name_of
from yoloprep.formats.reader import Precedence, Reader
from yoloprep.geometry import boxes
from yoloprep.settings.columns import parse_columns
from yoloprep.sources import attach, class_lists, shapes
from yoloprep.sources.collector import NO_BOX, Collector, RawDataset
from yoloprep.sources.keypoints import UNNAMED_CLASS
from yoloprep.sources.source import Source

_SIGN = re.compile(r'"(shape_attributes|_via_settings|_via_img_metadata)"|"regions"\s*:.*"file_at')
_CSV_COLUMNS = ("filename", "region_shape_attributes", "region_attributes")
_USUAL_CLASS_KEYS = re.compile(r"(class|label|name|type|object)(e?s)?(_?name)?|category", re.I)
_CHOICES = ("dropdown", "radio", "checkbox")  # attributes whose options are described in words
_RECTANGLE = ("x", "y", "width", "height")


class _Region(msgspec.Struct):
    shape_attributes: dict[str, Any]
    region_attributes: dict[str, Any] = {}


class _Entry(msgspec.Struct):
    filename: str
    regions: list[_Region | None] | dict[str, _Region] = []  # VIA 1 numbers them in a dict


class _Attribute(msgspec.Struct):
    type: str = ""
    options: dict[str, Any] = {}  # each description by its id


class _Attributes(msgspec.Struct):
    region: dict[str, _Attribute] = {}


def is_heading(cells: list[str]) -> bool:
    """Tell whether a table's row is the heading of VIA's CSV."""
    return set(map(_column_name, cells)).issuperset(_CSV_COLUMNS)


def detect(source: Source) -> bool:
    return bool(_via_files(source, [*source.samples(".json"), *source.samples(".csv")]))


def read(source: Source) -> RawDataset:
    chosen = source.chosen[".json"] + source.chosen[".csv"]
    exported: dict[tuple[str, str], str] = {}  # the JSON file of each folder and image

    def parse_file(path: str, collector: Collector) -> None:
        is_csv = _is_csv(path)
        entries = (_csv_entries if is_csv else _json_entries)(path, source.options.encoding)
        images = [(folder_of(path), entry.filename) for entry in entries]
        if not is_csv:
            exported.update(dict.fromkeys(images, path))
        elif images and all(image in exported for image in images):
            message = f"has the images of {name_of(exported[images[0]])}, which was read"
            collector.ledger.report("skipped-file", path, message)
            return
        _add_entries(entries, collector)

    collector = Collector(source.options, file_per_image=False)
    for path in _via_files(source, chosen) or chosen:
        collector.parse(parse_file, path)
    dataset = attach.by_listed_name(source, collector.finish())
    source.ledger.absorb(collector.ledger)
    return RawDataset(dataset, class_lists.table_beside(source, dataset))


READER = Reader(
    name="via",
    detect=detect,
    read=read,
    suffix=".json",
    looks_for="JSON or CSV with shape_attributes",
    lists_images=True,
    precedence=Precedence.EXPORT,
)


def _is_csv(path: str) -> bool:
    return path.lower().endswith(".csv")


def _column_name(cell: str) -> str:
    return cell.strip(" #").lower()  # VIA 1 starts its heading with #


def _via_files(source: Source, paths: Iterable[str]) -> list[str]:
    def is_via(path: str) -> bool:
        if _is_csv(path):
            top = spreadsheet.top_rows(path, source.options.encoding)
            return any(is_heading(cells) for _, cells in top)
        return bool(_SIGN.search(text.peek(path, source.options.encoding).replace("\n", " ")))

    return list(filter(is_via, paths))


def _json_entries(path: str, encoding: str | None) -> list[_Entry]:
    fields = read_json(path, encoding, dict[str, msgspec.Raw])
    if "_via_img_metadata" not in fields:
        return [decode_json(entry, _Entry) for entry in fields.values()]
    entries = list(decode_json(fields["_via_img_metadata"], dict[str, _Entry]).values())
    attributes = decode_json(fields.get("_via_attributes", b"{}"), _Attributes)
    for key, attribute in attributes.region.items():
        if attribute.type in _CHOICES:
            _describe_options(entries, key, attribute.options)
    return entries


def _describe_options(entries: list[_Entry], key: str, options: dict[str, Any]) -> None:
    """Replace an attribute's numbered options by their descriptions, in place."""
    names = {id: str(name) for id, name in options.items() if id.isdecimal() and name}
    for entry in entries:
        for region in _regions_of(entry):
            values = region.region_attributes
            match values.get(key):
                case dict(ticks):
                    values[key] = {names.get(id, id): True for id in ticks if ticks[id]}
                case str(id) | int(id):
                    values[key] = names.get(str(id), id)


def _csv_entries(path: str, encoding: str | None) -> list[_Entry]:
    rows = spreadsheet.read_rows(path, encoding)
    heading = next((cells for _, cells in rows if is_heading(cells)), None)
    if heading is None:
        raise BadFileError("broken-file", f"lacks the columns {', '.join(_CSV_COLUMNS)}")
    positions = [list(map(_column_name, heading)).index(name) for name in _CSV_COLUMNS]
    regions: dict[str, list[_Region | None]] = {}
    for line, cells in rows:
        if cells == heading:
            continue
        if len(cells) <= max(positions):
            raise BadFileError("bad-row", f"the row has only {len(cells)} cells", line)
        name, *cells_in_json = (cells[position].strip() for position in positions)
        try:
            shape, attributes = (decode_json(cell, dict[str, Any]) for cell in cells_in_json)
        except BadFileError as error:
            raise BadFileError("bad-row", f"a cell {error.message}", line) from None
        regions.setdefault(name, []).append(_Region(shape, attributes) if shape else None)
    return [_Entry(name, own) for name, own in regions.items()]


def _regions_of(entry: _Entry) -> list[_Region]:
    regions = entry.regions.values() if isinstance(entry.regions, dict) else entry.regions
    return [region for region in regions if region is not None]


def _add_entries(entries: list[_Entry], collector: Collector) -> None:
    key = _class_key(entries, collector.options.columns)
    for entry in entries:
        collector.begin(entry.filename.strip())
        for region in _regions_of(entry):
            try:
                name = _class_name(region.region_attributes.get(key)) if key else UNNAMED_CLASS
                _add_object(name, region.shape_attributes, collector)
            except BadFileError as error:
                collector.reject(error, 0)


def _class_key(entries: list[_Entry], columns: str | None) -> str:
    """Return the attribute that holds the class, which users name themselves; "" if none does."""
    regions = (region for entry in entries for region in _regions_of(entry))
    filled = (item for region in regions for item in region.region_attributes.items())
    keys = sorted({key for key, value in filled if value not in ("", {}, None)})
    given = parse_columns(columns).get("class")
    if not keys or given == "":
        return ""
    if given is not None:
        candidates = [key for key in keys if key == given]
    else:
        candidates = list(filter(_USUAL_CLASS_KEYS.fullmatch, keys)) or keys
    if len(candidates) != 1:
        raise BadFileError(
            "unclear-columns",
            f"has the attributes {', '.join(keys)}; say which is the class,"
            f" as in --columns class={(candidates or keys)[0]}",
        )
    return candidates[0]


def _class_name(value: Any) -> str | None:
    """Return the text of an attribute, or the one option that is ticked in it."""
    if not isinstance(value, dict):
        return None if value is None else str(value)
    ticked: list[str] = [option for option, is_ticked in value.items() if is_ticked]
    if len(ticked) > 1:
        raise BadFileError("bad-row", f"an object has several classes: {', '.join(ticked)}")
    return next(iter(ticked), None)


def _add_object(name: str | None, shape: dict[str, Any], collector: Collector) -> None:
    def numbers(*keys: str) -> list[float]:
        return text.numbers([shape.get(key) for key in keys], keys)

    match shape.get("name"):
        case "rect":
            collector.add(name, boxes.one_from_xywh(*numbers(*_RECTANGLE)), 0)
            return
        case "circle":
            ring = shapes.ellipse(*numbers("cx", "cy", "r", "r"))
        case "ellipse":
            turn = math.degrees(text.number(shape.get("theta", 0), "theta"))
            x, y, radius_x, radius_y = numbers("cx", "cy", "rx", "ry")
            ring = shapes.ellipse(x, y, radius_x, radius_y, turn)
        case "polygon":
            ring = _polygon(shape.get("all_points_x"), shape.get("all_points_y"))
        case "point" | "polyline" as kind:
            collector.not_a_region(name, f"a {kind}", 0)
            return
        case kind:
            raise BadFileError("bad-row", f"{name!r} is an unknown {kind!r} shape")
    collector.add(name, NO_BOX, 0, outline=[ring])


def _polygon(xs: Any, ys: Any) -> list[float]:
    if not isinstance(xs, list) or not isinstance(ys, list) or len(xs) != len(ys):
        raise BadFileError("bad-row", "a polygon does not have a y for each x")
    return shapes.polygon([value for point in zip(xs, ys, strict=True) for value in point])
