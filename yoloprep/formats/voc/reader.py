"""Read Pascal VOC, with the polygons and rotated boxes that labelling tools add to it."""

import math
import operator
import re

import numpy as np

from yoloprep.core.errors import BadFileError
from yoloprep.files import text
from yoloprep.files.text import number, truth
from yoloprep.files.xml_files import PLAIN_TAG, Element, read_xml
from yoloprep.formats.reader import Reader
from yoloprep.formats.voc.conventions import SHIFTS
from yoloprep.formats.voc.outlines import with_outlines
from yoloprep.geometry import boxes
from yoloprep.sources import attach, class_lists, shapes
from yoloprep.sources.collector import NO_BOX, Collector, RawDataset, Ring, collect
from yoloprep.sources.source import Source

_ROOT_TAG = re.compile(r"<(\w+:)?annotation[\s>/]", re.IGNORECASE)
_EDGES = ("xmin", "ymin", "xmax", "ymax")
_SHAPE_TAGS = ("bndbox", "robndbox", "polygon")
_METADATA_TAGS = frozenset(("folder", "path", "source", "owner", "segmented"))


def detect(source: Source) -> bool:
    heads = (text.peek(path, source.options.encoding) for path in source.samples(".xml"))
    return any(map(_ROOT_TAG.search, heads))


def read(source: Source) -> RawDataset:
    dataset = collect(source, _parse_file, source.chosen[".xml"])
    dataset = attach.by_own_stem(source, dataset)
    dataset = with_outlines(source, dataset)
    return RawDataset(dataset, class_lists.table_beside(source, dataset))


READER = Reader(
    name="voc", detect=detect, read=read, suffix=".xml", looks_for="XML files with <annotation>"
)


def _parse_file(path: str, collector: Collector) -> None:
    root = read_xml(path, collector.options.encoding)
    if PLAIN_TAG[root.tag] != "annotation":
        message = f"holds <{PLAIN_TAG[root.tag]}>, not VOC labels"
        collector.ledger.report("skipped-file", path, message)
        return
    image_name = ""
    size = {}
    objects = []
    unknown = []
    for child in root[:]:
        tag = PLAIN_TAG[child.tag]
        if tag == "object":
            objects.append(child)
        elif tag == "size":
            size = _child_texts(child)
        elif tag == "filename":
            image_name = (child.text or "").strip()
        elif tag == "objects":
            objects += child
        elif tag not in _METADATA_TAGS:
            unknown += child.iter()
    width = _side(size.get("width"), "the width")
    height = _side(size.get("height"), "the height")
    collector.begin(image_name, width, height)
    for element in objects:
        _parse_object(element, collector)
    for element in unknown:
        if PLAIN_TAG[element.tag] in _SHAPE_TAGS:
            error = BadFileError("bad-row", "a shape is outside every <object>")
            collector.reject(error, element.sourceline)


def _parse_object(element: Element, collector: Collector) -> None:
    """Add an <object> once for each of its boxes, and add the objects within it."""
    line = element.sourceline
    name = None
    difficult = False
    truncated = False
    degrees = 0.0
    stated_boxes: list[Ring] = []
    rings: list[Ring] = []
    try:
        for child in element[:]:
            tag = PLAIN_TAG[child.tag]
            if tag == "name":
                if name and name != child.text:
                    raise BadFileError("bad-row", "an object has several names")
                name = child.text
            elif tag == "bndbox":
                stated_boxes.append(_box(child, collector.options.voc_coords))
            elif tag == "difficult":
                difficult |= truth(child.text)
            elif tag == "truncated":
                truncated |= truth(child.text)
            elif tag == "polygon" and len(child):
                rings.append(_polygon(child))
            elif tag == "robndbox":
                rings.append(_rotated_box(child))
            elif tag == "attributes":
                degrees = _rotation(child)
            elif tag == "object" or (tag == "part" and collector.options.voc_parts):
                _parse_object(child, collector)
        if len(stated_boxes) > 1:
            rings = []  # nothing tells which box they belong to
        elif not stated_boxes and not rings:
            raise BadFileError("bad-row", "an object has no <bndbox>")
        for box in stated_boxes or [NO_BOX]:
            if degrees and stated_boxes:
                rings = [shapes.rectangle(box, degrees)]
                box = NO_BOX
            collector.add(name, box, line, difficult=difficult, truncated=truncated, outline=rings)
    except BadFileError as error:
        collector.reject(error, line)


def _child_texts(element: Element) -> dict[str, str | None]:
    """Return the text of each direct child, by tag. Deeper parts have names and boxes too."""
    texts = {}
    for child in element[:]:  # quicker than lxml's iterator, and than a comprehension
        texts[PLAIN_TAG[child.tag]] = child.text
    return texts


def _side(written: str | None, what: str) -> float:
    """Return an image's stated width or height in pixels, or 0 if it is blank."""
    if not written or written.isspace():
        return 0
    return number(written, what)


def _box(element: Element, convention: str) -> list[float]:
    """Return a <bndbox> as continuous x1, y1, x2, y2."""
    if len(element) > 4 and sum(PLAIN_TAG[child.tag] in _EDGES for child in element) > 4:
        raise BadFileError("bad-row", "a <bndbox> states an edge twice")
    edge = _child_texts(element).get
    box = text.numbers((edge("xmin"), edge("ymin"), edge("xmax"), edge("ymax")), _EDGES)
    if convention == "raw":
        return box
    return list(map(operator.sub, box, SHIFTS[convention]))


def _rotation(attributes: Element) -> float:
    """Return the clockwise degrees that CVAT keeps among an object's <attributes>."""
    values = {each.get("name"): each.get("value") for each in map(_child_texts, attributes)}
    return number(values.get("rotation") or 0, "the rotation")


def _rotated_box(element: Element) -> list[float]:
    """Return the corners of roLabelImg's <robndbox>, whose angle is in radians."""
    texts = _child_texts(element)
    cxcywh = [number(texts.get(tag), tag) for tag in ("cx", "cy", "w", "h")]
    radians = number(texts.get("angle"), "angle")
    box = boxes.from_cxcywh(np.array([cxcywh]))[0]
    return shapes.rectangle(box, math.degrees(radians))


def _polygon(element: Element) -> list[float]:
    """Return the ring of a <polygon> of <x1>, <y1>, <x2>, ... or of <pt><x>, <y></pt>."""
    if len(element[0]):
        values = [point.get(axis) for point in map(_child_texts, element) for axis in "xy"]
    else:
        texts = _child_texts(element)
        values = [texts.get(f"{axis}{n + 1}") for n in range(len(texts) // 2) for axis in "xy"]
    return shapes.polygon(values)
