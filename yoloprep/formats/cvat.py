"""Read CVAT for images or for video: one XML file for many images."""

import re
from collections.abc import Hashable, Iterable, Mapping

from yoloprep.core.errors import BadFileError
from yoloprep.files import text
from yoloprep.files.images import too_large
from yoloprep.files.xml_files import Element, read_xml
from yoloprep.formats import cvat_labels, cvat_video
from yoloprep.formats.reader import Reader
from yoloprep.geometry import masks
from yoloprep.model.dataset import Dataset
from yoloprep.model.skeletons import Skeleton
from yoloprep.sources import attach, keypoints, shapes
from yoloprep.sources.collector import NO_BOX, Collector, RawDataset, Ring
from yoloprep.sources.source import Source

_ROOT_TAG = re.compile(r"<annotations[\s>]")
_REGION_TAGS = ("box", "polygon", "ellipse", "mask")
_EDGES = ("xtl", "ytl", "xbr", "ybr")
_NO_GROUP = "0"

Skeletons = Mapping[str, Skeleton]  # by label


def detect(source: Source) -> bool:
    return bool(_cvat_files(source, source.samples(".xml")))


def read(source: Source) -> RawDataset:
    table: dict[str, None] = {}
    subset_of_row: dict[int, str | None] = {}
    frame_of_row: dict[int, cvat_video.Frame] = {}

    def parse_file(path: str, collector: Collector) -> None:
        root = read_xml(path, source.options.encoding)
        table.update(dict.fromkeys(cvat_labels.declared_classes(root)))
        skeletons = cvat_labels.declared_skeletons(root)
        frames = cvat_video.frames_of(root) if cvat_video.has_tracks(root) else []
        for frame in frames:
            frame_of_row[len(collector)] = frame
            parse_image(frame.image, None, skeletons)
        subset_of_task = _task_subsets(root)
        for image in root.iterfind("image"):
            parse_image(image, subset_of_task.get(image.get("task_id")), skeletons)

    def parse_image(image: Element, task_subset: str | None, skeletons: Skeletons) -> None:
        subset_of_row[len(collector)] = image.get("subset") or task_subset
        _parse_image(image, collector, skeletons)

    collector = Collector(source.options, file_per_image=False)
    for path in _cvat_files(source, source.chosen[".xml"]) or source.chosen[".xml"]:
        collector.parse(parse_file, path)
    dataset = collector.finish()
    source.ledger.absorb(collector.ledger)

    subsets = [subset_of_row.get(row) for row in range(len(dataset.images))]
    dataset = attach.by_listed_name(source, dataset, subsets)
    dataset = cvat_video.with_clips(source, dataset, frame_of_row)
    return RawDataset(dataset, class_table(table, dataset, collector))


READER = Reader(
    name="cvat",
    detect=detect,
    read=read,
    suffix=".xml",
    looks_for="XML with <annotations>",
    lists_images=True,
)


def class_table(labels: Iterable[str], dataset: Dataset, collector: Collector) -> tuple[str, ...]:
    """Return the declared labels, less those that only give keypoints to other labels' objects."""
    declared = list(filter(None, labels))
    of_points = {name + cvat_labels.SKELETON_SUFFIX for name in declared}
    if dataset.skeletons:
        is_pose = collector.options.task == "pose"
        of_points |= {shape.label for shape in collector.loose.shapes if shape.skeleton or is_pose}
    table = [name for name in declared if name in dataset.classes or name not in of_points]
    if declared and keypoints.UNNAMED_CLASS in dataset.skeletons.keys() - table:
        table.append(keypoints.UNNAMED_CLASS)
    return tuple(table)


def _cvat_files(source: Source, paths: Iterable[str]) -> list[str]:
    return [path for path in paths if _ROOT_TAG.search(text.peek(path, source.options.encoding))]


def _task_subsets(root: Element) -> dict[str | None, str]:
    """Return the subset of each task that has one, by its id. A lone task is also under None."""
    tasks = root.xpath("meta/task | meta/job | meta/project/tasks/task")
    subsets = {}
    for task in tasks:
        if subset := task.findtext("subset", "").strip():
            subsets[task.findtext("id")] = subset
            if len(tasks) == 1:
                subsets[None] = subset
    return subsets


def _parse_image(image: Element, collector: Collector, skeletons: Skeletons) -> None:
    width, height = _numbers(image, "width", "height", default=0)
    collector.begin(image.get("name", ""), width, height)
    for parts in _objects(image):
        _add_object(parts, collector, skeletons)


def _objects(image: Element) -> list[list[Element]]:
    """Return each object's shapes.

    The outlines of one label and group are one object, with the group's box if it has just one.
    """
    groups: dict[Hashable, list[Element]] = {}
    for shape in image:
        group = _group(shape)
        if group is not None and shape.tag in _REGION_TAGS:
            groups.setdefault((shape.get("label"), group), []).append(shape)
        elif shape.tag != "tag":
            groups[shape] = [shape]
    objects = []
    for parts in groups.values():
        if len(parts) == 1 or sum(part.tag == "box" for part in parts) < 2:
            objects.append(parts)
            continue
        objects += [[part] for part in parts if part.tag == "box"]
        if outlines := [part for part in parts if part.tag != "box"]:
            objects.append(outlines)
    return objects


def _add_object(parts: list[Element], collector: Collector, skeletons: Skeletons) -> None:
    """Add an object's shapes to the current image."""
    first = parts[0]
    label = first.get("label")
    try:
        if len(parts) == 1 and _is_bare_box(first):  # the usual case, quickly
            edges = text.numbers(list(map(first.get, _EDGES)), _EDGES)
            collector.add(label, edges, first.sourceline, group=_group(first))
        elif first.tag in _REGION_TAGS:
            _add_region(parts, collector)
        elif first.tag == "points":
            points = keypoints.numbered(label or "", _coordinates(first), _flag(first))
            collector.add_points(label or "", points, first.sourceline, group=_group(first))
        elif first.tag == "skeleton":
            _add_skeleton(first, collector, skeletons)
        else:
            collector.not_a_region(label, f"<{first.tag}>", first.sourceline)
    except BadFileError as error:
        collector.reject(error, first.sourceline)


def _is_bare_box(shape: Element) -> bool:
    return shape.tag == "box" and not len(shape) and shape.get("rotation") is None


def _add_region(parts: list[Element], collector: Collector) -> None:
    box: Ring = NO_BOX
    rings = []
    attributes = {}
    for part in parts:
        if part.tag == "box" and not _rotation(part):
            box = _numbers(part, *_EDGES)
        else:
            rings += _rings(part)
        for attribute in part[:]:
            if attribute.text and attribute.text != "false":
                attributes[attribute.get("name")] = attribute.text.strip()
    # Users define attributes freely, so these two count only if they are numbers.
    score = attributes.get("score", "")
    track = attributes.get("track", "")
    collector.add(
        parts[0].get("label"),
        box,
        parts[0].sourceline,
        difficult=text.truth(attributes.get("difficult")),
        truncated=text.truth(attributes.get("truncated")),
        crowd=text.truth(attributes.get("is_crowd")),
        score=text.number(score, "the score") if score and text.is_number(score) else None,
        track=text.track_id(track),
        outline=rings,
        group=_group(parts[0]),
    )


def _add_skeleton(shape: Element, collector: Collector, skeletons: Skeletons) -> None:
    label = text.clean_name(shape.get("label", ""))
    elements = shape.findall("points")
    points = [
        point
        for element in elements
        if not text.truth(element.get("outside"))
        for point in keypoints.numbered(
            element.get("label", ""), _coordinates(element), _flag(element)
        )
    ]
    skeleton = skeletons.get(label) or Skeleton(
        tuple(text.clean_name(element.get("label", "")) for element in elements)
    )
    if points:
        collector.add_points(
            label, points, shape.sourceline, group=_group(shape), skeleton=skeleton
        )
    elif _group(shape) is None:
        collector.not_a_region(label, "a skeleton with no point in the image", shape.sourceline)


def _group(shape: Element) -> str | None:
    group: str = shape.get("group_id", _NO_GROUP)
    return None if group == _NO_GROUP else group


def _flag(point: Element) -> int:
    return keypoints.OCCLUDED if text.truth(point.get("occluded")) else keypoints.VISIBLE


def _coordinates(shape: Element) -> list[float]:
    """Return a shape's `points` as x, y, x, y, ... in pixels."""
    return shapes.polygon(re.split("[,;]", shape.get("points", "").strip(" ;")))


def _rings(shape: Element) -> list[list[float]]:
    """Return the rings that bound a shape, each as x, y, x, y, ... in pixels."""
    rotation = _rotation(shape)
    if shape.tag == "box":
        return [shapes.rectangle(_numbers(shape, *_EDGES), rotation)]
    if shape.tag == "ellipse":
        x, y, radius_x, radius_y = _numbers(shape, "cx", "cy", "rx", "ry")
        return [shapes.ellipse(x, y, radius_x, radius_y, rotation)]
    if shape.tag == "polygon":
        return [_coordinates(shape)]
    return _mask_rings(shape)


def _mask_rings(shape: Element) -> list[list[float]]:
    left, top, width, height = map(int, _numbers(shape, "left", "top", "width", "height"))
    if too_large(width, height):
        raise BadFileError("over-limit", f"a mask is {width}×{height}")
    try:
        runs = [int(run) for run in shape.get("rle", "").split(",")]
        return shapes.traced(masks.from_runs(runs, height, width), left, top)
    except ValueError:
        raise BadFileError("bad-row", "a mask's data does not fit its size") from None


def _rotation(shape: Element) -> float:
    """Return a shape's rotation, in degrees clockwise."""
    return text.number(shape.get("rotation", 0), "rotation")


def _numbers(element: Element, *names: str, default: float | None = None) -> list[float]:
    """Parse these attributes. Without a default, one that is absent is a fault."""
    return text.numbers([element.get(name, default) for name in names], names)
