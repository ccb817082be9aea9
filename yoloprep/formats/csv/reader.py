"""Read tables with a row for each box: TensorFlow's, Open Images', Kaggle's, RetinaNet's."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache

import numpy as np

from yoloprep.core.errors import BadFileError
from yoloprep.files import spreadsheet, text
from yoloprep.files.spreadsheet import Row
from yoloprep.formats import via
from yoloprep.formats.csv import class_tables
from yoloprep.formats.csv.columns import Columns, columns_of, given_for
from yoloprep.formats.csv.headings import Heading, heading_of, shows_boxes
from yoloprep.formats.csv.units import Unit
from yoloprep.formats.reader import Precedence, Reader
from yoloprep.geometry import boxes
from yoloprep.model.dataset import Dataset
from yoloprep.model.tables import Images, Objects
from yoloprep.settings.columns import parse_columns
from yoloprep.sources import attach
from yoloprep.sources.collector import Collector, RawDataset
from yoloprep.sources.keypoints import UNNAMED_CLASS
from yoloprep.sources.source import Source

_TO_CORNERS = {"xywh": boxes.from_xywh, "cxcywh": boxes.from_cxcywh}
_LARGEST_FRACTION = 1.5  # a table without a larger coordinate is in fractions of the image


def detect(source: Source) -> bool:
    samples = (path for suffix in spreadsheet.SUFFIXES for path in source.samples(suffix))
    return bool(_tables(source, samples))


def read(source: Source) -> RawDataset:
    files = [path for suffix in spreadsheet.SUFFIXES for path in source.chosen[suffix]]
    tables = _tables(source, files)
    if not tables:
        tables = dict.fromkeys(files, Heading([], 0))
    given = parse_columns(source.options.columns)
    all_names = [name for heading in tables.values() for name in heading.names]
    parts = []
    subsets: list[str | None] = []
    for path in files:
        if path in tables:
            own = given_for(tables[path].names, all_names, given)
            parts.append(_read_file(source, path, tables[path], own, subsets))
        elif not class_tables.is_class_file(path):
            source.ledger.report("skipped-file", path, "has no columns that are named for a box")
    dataset = Dataset.concat(parts or [Dataset((), Images.of(0), Objects.of(0))])
    dataset = attach.by_listed_name(source, dataset, subsets)
    dataset = class_tables.with_display_names(source, dataset)
    fractions = bool(0 < dataset.objects.box.max(initial=0) <= _LARGEST_FRACTION)
    return RawDataset(dataset, class_tables.declared_classes(source, dataset), fractions)


READER = Reader(
    name="csv",
    detect=detect,
    read=read,
    suffix=".csv",
    looks_for="a table with a row for each box",
    lists_images=True,
    precedence=Precedence.EXPORT,
)


def _tables(source: Source, paths: Iterable[str]) -> dict[str, Heading]:
    """Return the files that hold boxes. Unknown headings count only where none is known."""
    known = {}
    possible = {}
    for path in paths:
        top = spreadsheet.top_rows(path, source.options.encoding)
        heading = heading_of(top)
        if heading is None or class_tables.is_class_table(path, top):
            continue
        if via.is_heading(heading.names):
            continue
        if heading.names_box or (not heading.names and shows_boxes(top)):
            known[path] = heading
        elif shows_boxes(top) or source.options.columns:
            possible[path] = heading
    return known or possible


def _read_file(
    source: Source,
    path: str,
    heading: Heading,
    given: dict[str, str | int],
    subsets: list[str | None],
) -> Dataset:
    """Return a table's dataset, and add each image's cell of the split column to `subsets`."""
    collector = Collector(source.options, file_per_image=False)
    collector.file = path
    try:
        rows = spreadsheet.read_rows(path, source.options.encoding)
        body = [row for row in rows if row[0] >= heading.first_line and row[1] != heading.names]
        columns = columns_of(heading.names, body, given)
    except BadFileError as error:
        source.ledger.report(error.code, path, error.message, error.line)
        return collector.finish()
    width = max(len(heading.names), max(columns.roles.values()) + 1)
    for (name, subset), own_rows in _by_image(body, columns, width).items():
        subsets.append(subset if "split" in columns.roles else None)
        _add_image(name, own_rows, columns, width, collector)
    dataset = collector.finish()
    source.ledger.absorb(collector.ledger)
    if columns.form != "xyxy":
        dataset = dataset.with_objects(box=_TO_CORNERS[columns.form](dataset.objects.box))
    return _with_unit(dataset, columns.unit)


def _with_unit(dataset: Dataset, unit: Unit) -> Dataset:
    """Mark the boxes that are not in pixels as fractions of their images."""
    if unit == Unit.PIXELS:
        return dataset
    box = dataset.objects.box
    if unit == Unit.PERCENT and box.max(initial=0) > _LARGEST_FRACTION:  # some write 10% as 0.1
        dataset = dataset.with_objects(box=box / 100)
    return dataset.with_images(in_fractions=np.ones(len(dataset.images), bool))


def _by_image(rows: list[Row], columns: Columns, width: int) -> dict[tuple[str, str], list[Row]]:
    """Group rows by their image and split, and pad them to `width` cells."""
    image = columns.roles["image"]
    split = columns.roles.get("split")
    groups = defaultdict(list)
    for row in rows:
        _, cells = row
        if len(cells) < width:
            cells += [""] * (width - len(cells))
        groups[cells[image].strip(), "" if split is None else cells[split].strip()].append(row)
    return groups


def _add_image(
    name: str, rows: list[Row], columns: Columns, width: int, collector: Collector
) -> None:
    first_line, first = rows[0]
    try:
        collector.begin(name, *_stated_size(first, columns))
    except BadFileError as error:
        collector.begin(name)
        collector.refuse_image(error, first_line)
    for line, cells in rows:
        try:
            if not name:
                raise BadFileError("bad-row", "the row names no image")
            if len(cells) > width and "".join(cells[width:]).strip():
                raise BadFileError("bad-row", f"the row has more than {width} cells")
            _add_object(cells, line, columns, collector)
        except BadFileError as error:
            collector.reject(error, line)


def _stated_size(cells: list[str], columns: Columns) -> list[float]:
    """Return the width and height of a row's image, or nothing."""
    sides = [side for side in ("width", "height") if side in columns.roles]
    values = [cells[columns.roles[side]].strip() for side in sides]
    return text.numbers(values, sides) if len(values) == 2 and all(values) else []


def _add_object(cells: list[str], line: int, columns: Columns, collector: Collector) -> None:
    """Add a row's object, with its box in the table's own form. An empty row is a background."""
    roles = columns.roles
    box = columns.box_cells(cells)
    name = cells[roles["class"]] if "class" in roles else None
    if not "".join(box).strip() and not (name or "").strip():
        return
    if len(box) != 4:
        raise BadFileError("bad-row", f"the box has {len(box)} numbers, not 4")
    score = cells[roles["score"]].strip() if "score" in roles else ""
    track = cells[roles["track"]] if "track" in roles else ""
    collector.add(
        UNNAMED_CLASS if name is None else _class_name(name),
        text.numbers(box, columns.box * 4),
        line,
        score=text.number(score, "the score") if score else None,
        track=text.track_id(track),
        difficult="difficult" in roles and text.truth(cells[roles["difficult"]]),
        truncated="truncated" in roles and text.truth(cells[roles["truncated"]]),
        crowd="crowd" in roles and text.truth(cells[roles["crowd"]]),
    )


_class_name = cache(spreadsheet.cell_text)
