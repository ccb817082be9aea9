"""CVAT for images: one XML file for many images."""

import re
from collections.abc import Sequence
from typing import Any

from yoloprep.core.errors import BadFileError
from yoloprep.files import text
from yoloprep.files.images import too_large
from yoloprep.files.paths import stem_of
from yoloprep.files.text import Element
from yoloprep.formats.reader import Reader
from yoloprep.formats.unread.label_kinds import CVAT_VIDEO
from yoloprep.geometry import masks
from yoloprep.model.dataset import Dataset
from yoloprep.sources import attach, folder_names, shapes
from yoloprep.sources.collector import NO_BOX, Collector, RawDataset, Ring
from yoloprep.sources.source import Source


def _files(source: Source, among: Sequence[str]) -> list[str]:
    heads = {path: text.peek(path, source.options.encoding) for path in among}
    return [path for path, head in heads.items() if re.search(r"<annotations[\s>]", head)]


def detect(source: Source) -> bool:
    return bool(_files(source, list(source.samples(".xml"))))


def read(source: Source) -> RawDataset:
    found = Collector(source.options, file_per_image=False)
    table: dict[str, None] = {}
    subsets: dict[int, str] = {}

    def parse(path: str, found: Collector) -> None:
        root = text.read_xml(path, source.options.encoding)
        if root.find("track") is not None:
            raise BadFileError("unread-labels", f"holds {CVAT_VIDEO.refusal}")
        for label in root.iterfind("meta/*/labels/label"):
            if label.findtext("type") != "tag" and label.find("parent") is None:
                table[text.clean_name(label.findtext("name", ""))] = None
        for image in root.iterfind("image"):
            subsets[len(found)] = image.get("subset") or stem_of(path)
            _parse_image(image, found)

    for path in _files(source, source.chosen[".xml"]) or source.chosen[".xml"]:
        found.parse(parse, path)
    dataset = found.finish()
    source.ledger.absorb(found.ledger)
    hints = [subsets.get(row, "") for row in range(len(dataset.images))]
    dataset = attach.split_by_folders(source, attach.by_stated_name(source, dataset, hints))
    return RawDataset(_split_by_subsets(dataset, hints), tuple(filter(None, table)))


READER = Reader(
    name="cvat",
    detect=detect,
    read=read,
    suffix=".xml",
    looks_for="XML with <annotations>",
    lists_images=True,
)


def _split_by_subsets(dataset: Dataset, subsets: list[str]) -> Dataset:
    named = {subset: folder_names.split_of_file(subset) for subset in set(subsets)}
    return attach.with_stated_splits(dataset, map(named.get, subsets))


def _numbers(element: Element, names: str, otherwise: Any = None) -> list[float]:
    return [text.number(element.get(name, otherwise), name) for name in names.split()]


def _parse_image(image: Element, found: Collector) -> None:
    found.begin(image.get("name", ""), *_numbers(image, "width height", 0))
    groups: dict[Any, list[Element]] = {}
    for shape in image:
        if shape.tag in ("box", "polygon", "ellipse", "mask"):
            group = shape.get("group_id", "0")
            joins = group != "0" and shape.tag != "box"
            groups.setdefault((shape.get("label"), group) if joins else shape, []).append(shape)
        elif shape.tag != "tag":
            found.not_a_region(shape.get("label"), f"<{shape.tag}>", shape.sourceline)
    for parts in groups.values():
        first = parts[0]
        flags = {each.get("name") for each in first if text.truth(each.text)}
        try:
            box: Ring = NO_BOX
            if first.tag == "box" and not _numbers(first, "rotation", 0)[0]:
                box, parts = _numbers(first, "xtl ytl xbr ybr"), []
            found.add(
                first.get("label"),
                box,
                first.sourceline,
                difficult="difficult" in flags,
                truncated="truncated" in flags,
                outline=[ring for part in parts for ring in _rings(part)],
            )
        except BadFileError as error:
            found.reject(error, first.sourceline)


def _rings(shape: Element) -> list[list[float]]:
    [rotation] = _numbers(shape, "rotation", 0)
    if shape.tag == "box":
        return [shapes.rectangle(_numbers(shape, "xtl ytl xbr ybr"), rotation)]
    if shape.tag == "ellipse":
        x, y, across, down = _numbers(shape, "cx cy rx ry")
        return [shapes.ellipse(x, y, across, down, rotation)]
    if shape.tag == "polygon":
        return [shapes.polygon(re.split("[,;]", shape.get("points", "").strip(" ;")))]
    left, top, width, height = map(int, _numbers(shape, "left top width height"))
    if too_large(width, height):
        raise BadFileError("over-limit", f"a mask is {width}×{height}")
    try:
        runs = [int(run) for run in shape.get("rle", "").split(",")]
        return shapes.traced(masks.from_runs(runs, height, width), left, top)
    except ValueError:
        raise BadFileError("bad-row", "a mask's runs do not fit its size") from None
