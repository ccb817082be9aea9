"""Pascal VOC: an XML file for each image, and optional split lists."""

import math
import operator
import re
from html import escape

import numpy as np

from yoloprep.core.errors import BadFileError
from yoloprep.core.findings import Ledger
from yoloprep.files import text
from yoloprep.files.folder import Folder, as_lines
from yoloprep.files.paths import stem_of
from yoloprep.files.text import PLAIN_TAG, Element, number, truth
from yoloprep.formats.writer import Index, Writer
from yoloprep.geometry import boxes
from yoloprep.model.dataset import Dataset
from yoloprep.sources import attach, class_lists, shapes
from yoloprep.sources.collector import NO_BOX, Collector, RawDataset, Ring, collect
from yoloprep.sources.source import Source

_CORNERS = ("xmin", "ymin", "xmax", "ymax")
_SHIFTS = {"raw": (0, 0, 0, 0), "devkit": (1, 1, 0, 0), "shift": (1, 1, 1, 1)}
_METADATA = frozenset(("folder", "path", "source", "owner", "segmented"))


def detect(source: Source) -> bool:
    heads = (text.peek(path, source.options.encoding) for path in source.samples(".xml"))
    return any(re.search(r"<(\w+:)?annotation[\s>/]", head, re.IGNORECASE) for head in heads)


def read(source: Source) -> RawDataset:
    dataset = collect(source, _parse, source.chosen[".xml"])
    dataset = attach.by_own_stem(source, dataset)
    return RawDataset(dataset, class_lists.table_beside(source, dataset))


def _texts(element: Element) -> dict[str, str | None]:
    """Of direct children only: parts, owners and attributes have names and boxes too."""
    texts = {}
    for child in element[:]:  # quicker than lxml's iterator, and than a comprehension
        texts[PLAIN_TAG[child.tag]] = child.text
    return texts


def _parse(path: str, found: Collector) -> None:
    root = text.read_xml(path, found.options.encoding)
    if PLAIN_TAG[root.tag] != "annotation":
        found.ledger.report("skipped-file", path, f"holds <{PLAIN_TAG[root.tag]}>, not VOC labels")
        return
    name, size, objects, others = "", {}, [], []
    for child in root[:]:
        tag = PLAIN_TAG[child.tag]
        if tag == "object":
            objects.append(child)
        elif tag == "size":
            size = _texts(child)
        elif tag == "filename":
            name = (child.text or "").strip()
        elif tag == "objects":
            objects += child
        elif tag not in _METADATA:
            others += child.iter()
    width, height = size.get("width"), size.get("height")
    found.begin(name, _side(width, "the width"), _side(height, "the height"))
    for element in objects:
        _parse_object(element, found)
    for element in others:
        if PLAIN_TAG[element.tag] in ("bndbox", "robndbox", "polygon"):
            error = BadFileError("bad-row", "a shape is in no <object> of the <annotation>")
            found.reject(error, element.sourceline)


def _side(written: str | None, what: str) -> float:
    return number(written, what) if written and not written.isspace() else 0


def _parse_object(element: Element, found: Collector) -> None:
    name, difficult, truncated, degrees = None, False, False, 0.0
    stated: list[Ring] = []
    rings: list[Ring] = []
    try:
        for child in element[:]:
            tag = PLAIN_TAG[child.tag]
            if tag == "name":
                if name and name != child.text:
                    raise BadFileError("bad-row", "an object has several names")
                name = child.text
            elif tag == "bndbox":
                stated.append(_box(child, found.options.voc_coords))
            elif tag == "difficult":
                difficult |= truth(child.text)
            elif tag == "truncated":
                truncated |= truth(child.text)
            elif tag == "polygon" and len(child):
                rings.append(_ring(child))
            elif tag == "robndbox":
                rings.append(_rotated(child))
            elif tag == "attributes":  # where CVAT keeps a box's rotation
                named = {each.get("name"): each.get("value") for each in map(_texts, child)}
                degrees = number(named.get("rotation") or 0, "the rotation")
            elif tag == "object" or (tag == "part" and found.options.voc_parts):
                _parse_object(child, found)
        if len(stated) > 1:
            rings = []
        elif not stated and not rings:
            raise BadFileError("bad-row", "an object has no <bndbox>")
        line = element.sourceline
        for box in stated or [NO_BOX]:
            if degrees and stated:
                box, rings = NO_BOX, [shapes.rectangle(box, degrees)]
            found.add(name, box, line, difficult=difficult, truncated=truncated, outline=rings)
    except BadFileError as error:
        found.reject(error, element.sourceline)


def _box(element: Element, convention: str) -> list[float]:
    edge = _texts(element).get
    if len(element) > 4 and sum(PLAIN_TAG[child.tag] in _CORNERS for child in element) > 4:
        raise BadFileError("bad-row", "a <bndbox> states an edge twice")
    box = text.numbers((edge("xmin"), edge("ymin"), edge("xmax"), edge("ymax")), _CORNERS)
    return box if convention == "raw" else list(map(operator.sub, box, _SHIFTS[convention]))


def _rotated(element: Element) -> list[float]:
    """From roLabelImg, whose angle is in radians."""
    given = _texts(element)
    *sides, angle = (number(given.get(tag), tag) for tag in ("cx", "cy", "w", "h", "angle"))
    return shapes.rectangle(boxes.from_cxcywh(np.array([sides]))[0], math.degrees(angle))


def _ring(element: Element) -> list[float]:
    """From <x1>, <y1>, <x2>, ... or from <pt><x>, <y></pt>."""
    if len(element[0]):
        values = [point.get(axis) for point in map(_texts, element) for axis in "xy"]
    else:
        given = _texts(element)
        values = [given.get(f"{axis}{n + 1}") for n in range(len(given) // 2) for axis in "xy"]
    return shapes.polygon(values)


class VocWriter(Writer):
    MARKER = "Annotations"
    SPLITS_SHARE_FOLDER = True

    def folders(self) -> list[str]:
        return ["JPEGImages", "Annotations", "ImageSets/Main"]

    def image_path(self, split: int, name: str) -> str:
        return f"JPEGImages/{name}"

    def write_labels(self, folder: Folder, split: str, part: Dataset) -> bytes:
        objects, names = part.objects, [escape(name, quote=False) for name in part.classes]
        corners = (objects.box + np.array(_SHIFTS[self.options.voc_coords])).round(6)
        columns = (objects.label, objects.truncated, objects.difficult | objects.crowd, corners)
        elements = [
            _OBJECT % (names[label], truncated, difficult, *box)
            for label, truncated, difficult, box in zip(*(c.tolist() for c in columns), strict=True)
        ]
        starts, sizes = part.starts.tolist(), part.images.size.tolist()
        for row, name in enumerate(part.images.name):
            body = "".join(elements[starts[row] : starts[row + 1]])
            document = _DOCUMENT % (escape(name, quote=False), *sizes[row], body)
            folder.write(f"Annotations/{stem_of(name)}.xml", document.encode())
        return as_lines(map(stem_of, part.images.name))

    def finish(self, folder: Folder, index: Index, ledger: Ledger) -> None:
        for split in self.splits:
            folder.stream(f"ImageSets/Main/{split}.txt", index(split))
        folder.write_lines("labels.txt", self.header.classes)


_DOCUMENT = """\
<annotation>
  <folder>JPEGImages</folder>
  <filename>%s</filename>
  <size>
    <width>%d</width>
    <height>%d</height>
    <depth>3</depth>
  </size>
  <segmented>0</segmented>
%s</annotation>
"""
_OBJECT = """\
  <object>
    <name>%s</name>
    <pose>Unspecified</pose>
    <truncated>%d</truncated>
    <difficult>%d</difficult>
    <bndbox>
      <xmin>%.13g</xmin>
      <ymin>%.13g</ymin>
      <xmax>%.13g</xmax>
      <ymax>%.13g</ymax>
    </bndbox>
  </object>
"""
