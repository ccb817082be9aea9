"""Read CVAT for images: one XML file for many images."""

import re
from collections.abc import Hashable, Iterable, Iterator

from yoloprep.core.errors import BadFileError
from yoloprep.files import text
from yoloprep.files.images import too_large
from yoloprep.files.paths import stem_of
from yoloprep.files.text import Element
from yoloprep.formats.reader import Reader
from yoloprep.formats.unread.label_kinds import CVAT_VIDEO
from yoloprep.geometry import masks
from yoloprep.sources import attach, folder_names, shapes
from yoloprep.sources.collector import NO_BOX, Collector, RawDataset, Ring
from yoloprep.sources.source import Source

_ROOT_TAG = re.compile(r"<annotations[\s>]")
_REGION_TAGS = ("box", "polygon", "ellipse", "mask")
_EDGES = ("xtl", "ytl", "xbr", "ybr")
_NO_GROUP = "0"


def detect(source: Source) -> bool:
    return bool(_cvat_files(source, source.samples(".xml")))


def read(source: Source) -> RawDataset:
    table: dict[str, None] = {}
    subset_of_row: dict[int, str] = {}

    def parse_file(path: str, collector: Collector) -> None:
        root = text.read_xml(path, source.options.encoding)
        if root.find("track") is not None:
            raise BadFileError("unread-labels", f"holds {CVAT_VIDEO.refusal}")
        table.update(dict.fromkeys(_declared_classes(root)))
        for image in root.iterfind("image"):
            subset_of_row[len(collector)] = image.get("subset") or stem_of(path)
            _parse_image(image, collector)

    collector = Collector(source.options, file_per_image=False)
    for path in _cvat_files(source, source.chosen[".xml"]) or source.chosen[".xml"]:
        collector.parse(parse_file, path)
    dataset = collector.finish()
    source.ledger.absorb(collector.ledger)

    subsets = [subset_of_row.get(row, "") for row in range(len(dataset.images))]
    split_of_subset = {subset: folder_names.split_of_file(subset) for subset in set(subsets)}
    dataset = attach.by_stated_name(source, dataset, subsets)
    dataset = attach.split_by_folders(source, dataset)
    dataset = attach.with_stated_splits(dataset, map(split_of_subset.get, subsets))
    return RawDataset(dataset, tuple(filter(None, table)))


READER = Reader(
    name="cvat",
    detect=detect,
    read=read,
    suffix=".xml",
    looks_for="XML with <annotations>",
    lists_images=True,
)


def _cvat_files(source: Source, paths: Iterable[str]) -> list[str]:
    return [path for path in paths if _ROOT_TAG.search(text.peek(path, source.options.encoding))]


def _declared_classes(root: Element) -> Iterator[str]:
    """Yield the names of the labels, without image tags and the points of skeletons."""
    for label in root.iterfind("meta/*/labels/label"):
        if label.findtext("type") != "tag" and label.find("parent") is None:
            yield text.clean_name(label.findtext("name", ""))


def _parse_image(image: Element, collector: Collector) -> None:
    width, height = _numbers(image, "width", "height", default=0)
    collector.begin(image.get("name", ""), width, height)
    for parts in _objects(image, collector):
        try:
            _add_object(parts, collector)
        except BadFileError as error:
            collector.reject(error, parts[0].sourceline)


def _objects(image: Element, collector: Collector) -> list[list[Element]]:
    """Return each object's shapes. Those of one label and group are one object, unless boxes."""
    objects: dict[Hashable, list[Element]] = {}
    for shape in image:
        if shape.tag in _REGION_TAGS:
            group = shape.get("group_id", _NO_GROUP)
            stands_alone = group == _NO_GROUP or shape.tag == "box"
            key = shape if stands_alone else (shape.get("label"), group)
            objects.setdefault(key, []).append(shape)
        elif shape.tag != "tag":
            collector.not_a_region(shape.get("label"), f"<{shape.tag}>", shape.sourceline)
    return list(objects.values())


def _add_object(parts: list[Element], collector: Collector) -> None:
    first = parts[0]
    flags = {attribute.get("name") for attribute in first if text.truth(attribute.text)}
    box: Ring = NO_BOX
    rings = []
    if first.tag == "box" and not _rotation(first):
        box = _numbers(first, *_EDGES)
    else:
        rings = [ring for part in parts for ring in _rings(part)]
    collector.add(
        first.get("label"),
        box,
        first.sourceline,
        difficult="difficult" in flags,
        truncated="truncated" in flags,
        outline=rings,
    )


def _rings(shape: Element) -> list[list[float]]:
    """Return the rings that bound a shape, each as x, y, x, y, ... in pixels."""
    rotation = _rotation(shape)
    if shape.tag == "box":
        return [shapes.rectangle(_numbers(shape, *_EDGES), rotation)]
    if shape.tag == "ellipse":
        x, y, radius_x, radius_y = _numbers(shape, "cx", "cy", "rx", "ry")
        return [shapes.ellipse(x, y, radius_x, radius_y, rotation)]
    if shape.tag == "polygon":
        return [shapes.polygon(re.split("[,;]", shape.get("points", "").strip(" ;")))]
    return _mask_rings(shape)


def _mask_rings(shape: Element) -> list[list[float]]:
    left, top, width, height = map(int, _numbers(shape, "left", "top", "width", "height"))
    if too_large(width, height):
        raise BadFileError("over-limit", f"a mask is {width}×{height}")
    try:
        runs = [int(run) for run in shape.get("rle", "").split(",")]
        return shapes.traced(masks.from_runs(runs, height, width), left, top)
    except ValueError:
        raise BadFileError("bad-row", "a mask's runs do not fit its size") from None


def _rotation(shape: Element) -> float:
    """Return a shape's rotation, in degrees clockwise."""
    return text.number(shape.get("rotation", 0), "rotation")


def _numbers(element: Element, *names: str, default: float | None = None) -> list[float]:
    """Parse these attributes. Without a default, one that is absent is a fault."""
    return [text.number(element.get(name, default), name) for name in names]
