"""Pascal VOC: an XML file for each image, and optional split lists."""

import operator
import os
import re
from collections import defaultdict
from html import escape
from itertools import repeat

import numpy as np

from yoloprep import text
from yoloprep.dataset import TRAIN, UNLISTED, Dataset
from yoloprep.errors import BadFileError
from yoloprep.findings import Ledger
from yoloprep.folder import Folder, as_lines
from yoloprep.formats import attach, class_lists, figures, words
from yoloprep.formats.collector import NO_BOX, Collector, Draft, Ring, collect
from yoloprep.formats.pairing import split_name
from yoloprep.formats.source import Source, folder_of, stem_of
from yoloprep.formats.writer import Index, Writer, stem
from yoloprep.text import PLAIN_TAG, Element, number, truth

_CORNERS = ("xmin", "ymin", "xmax", "ymax")
_SHIFTS = {"raw": (0, 0, 0, 0), "devkit": (1, 1, 0, 0), "shift": (1, 1, 1, 1)}
_PRESENCE_FLAG = re.compile(r"\s+(-1|0|1)$")


def detect(source: Source) -> bool:
    heads = (text.peek(path, source.options.encoding) for path in source.samples(".xml"))
    return any(re.search(r"<(\w+:)?annotation[\s>/]", head, re.IGNORECASE) for head in heads)


def read(source: Source) -> Draft:
    dataset = collect(source, _parse, source.chosen[".xml"])
    dataset = _split_by_lists(source, attach.by_own_stem(source, dataset))
    return Draft(dataset, class_lists.table_beside(source, dataset))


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
    name, size, objects = "", {}, []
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
    width, height = size.get("width"), size.get("height")
    found.begin(name, _side(width, "the width"), _side(height, "the height"))
    for element in objects:
        _parse_object(element, found)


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
                name = child.text
            elif tag == "bndbox":
                stated.append(_box(child, found.options.voc_coords))
            elif tag == "difficult":
                difficult |= truth(child.text)
            elif tag == "truncated":
                truncated |= truth(child.text)
            elif tag == "polygon" and len(child):
                rings.append(_ring(child))
            elif tag == "attributes":  # where CVAT keeps a box's rotation
                named = {each.get("name"): each.get("value") for each in map(_texts, child)}
                degrees = number(named.get("rotation") or 0, "the rotation")
            elif tag == "part" and found.options.voc_parts:
                _parse_object(child, found)
        if len(stated) > 1:
            rings = []
        elif not stated and not rings:
            raise BadFileError("bad-row", "an object has no <bndbox>")
        line = element.sourceline
        for box in stated or [NO_BOX]:
            if degrees and stated:
                box, rings = NO_BOX, [figures.rectangle(box, degrees)]
            found.add(name, box, line, difficult=difficult, truncated=truncated, outline=rings)
    except BadFileError as error:
        found.reject(error, element.sourceline)


def _box(element: Element, convention: str) -> list[float]:
    edge = _texts(element).get
    box = text.numbers((edge("xmin"), edge("ymin"), edge("xmax"), edge("ymax")), _CORNERS)
    return box if convention == "raw" else list(map(operator.sub, box, _SHIFTS[convention]))


def _ring(element: Element) -> list[float]:
    """From <x1>, <y1>, <x2>, ... or from <pt><x>, <y></pt>."""
    if len(element[0]):
        values = [point.get(axis) for point in map(_texts, element) for axis in "xy"]
    else:
        given = _texts(element)
        values = [given.get(f"{axis}{n + 1}") for n in range(len(given) // 2) for axis in "xy"]
    return figures.polygon(values)


def _split_by_lists(source: Source, dataset: Dataset) -> Dataset:
    """Each ImageSets folder speaks for the annotations beside it."""
    lists = defaultdict(list)
    for path in source.files[".txt"]:
        if match := re.fullmatch(r"(.*[\\/])imagesets([\\/]main)?", folder_of(path), re.I):
            lists[match[1]].append(path)
    origins, splits = dataset.images.origin.tolist(), dataset.images.split.copy()
    for root in sorted(lists):
        rows = [row for row, origin in enumerate(origins) if origin.startswith(root)]
        ids = [words.fold(stem_of(origins[row])) for row in rows]
        if len(known := set(ids)) < len(ids):  # the same stems in several folders
            known = set(ids := [_nested_id(origins[row][len(root) :]) for row in rows])
        if listed := _listed(source, lists[root], known):
            splits[rows] = list(map(listed.get, ids, repeat(UNLISTED)))
    return dataset.with_images(split=splits)


def _nested_id(path: str) -> str:
    return words.fold(os.path.splitext(path)[0].replace(os.sep, "/").split("/", 1)[-1])


def _listed(source: Source, files: list[str], known: set[str]) -> dict[str, int]:
    members: dict[int, dict[str, tuple[str, int]]] = defaultdict(dict)
    unions: dict[str, tuple[str, int]] = {}
    for file in files:
        try:
            rows = text.rows(text.read_text(file, source.options.encoding))
        except BadFileError as error:
            source.ledger.report(error.code, file, error.message, error.line)
            continue
        name = stem_of(file).lower()
        if "_" in name and all(_PRESENCE_FLAG.search(row) for _, row in rows):
            continue  # CLASS_SPLIT.txt
        split = words.split_of_file(name)
        into = unions if split is None or "trainval" in name.replace("_", "") else members[split]
        for line, row in rows:
            if (key := _known_id(words.fold(row), known)) is not None:
                into[key] = (file, line)
            elif source.whole and row[0] != "#":
                source.ledger.report("missing-image", file, f"lists {row}, which is absent", line)
    # trainval, and lists such as CVAT's default.txt, only add images that no split has.
    return dict.fromkeys(unions, TRAIN) | attach.one_split_each(source, members)


def _known_id(row: str, known: set[str]) -> str | None:
    if row in known:
        return row
    for entry in (row.strip('",;'), row.split()[0]):
        folders, name, _ = split_name(entry.removesuffix(".xml"))
        for key in (f"{folders}/{name}", name):
            if key in known:
                return key
    return None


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
            folder.write(f"Annotations/{stem(name)}.xml", document.encode())
        return as_lines(map(stem, part.images.name))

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
