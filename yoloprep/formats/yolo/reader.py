"""YOLO and Darknet: a text file for each image, in fractions of its size."""

import os
from collections import defaultdict
from dataclasses import replace

import numpy as np

from yoloprep.core.arrays import column
from yoloprep.core.findings import counted
from yoloprep.files.paths import by_folder, folder_of, lineage, name_of, stem_of
from yoloprep.formats.reader import Reader
from yoloprep.formats.yolo.description import Description, candidates, describe
from yoloprep.formats.yolo.keypoints import keypoint_shape, shape_unknown
from yoloprep.formats.yolo.layout import holds_rows, listed_images, pairs_of
from yoloprep.formats.yolo.rows import TRACKED, RowParser, unnamed
from yoloprep.geometry import boxes
from yoloprep.model.dataset import UNLISTED, Dataset
from yoloprep.sources import attach, class_lists, split_lists
from yoloprep.sources.collector import RawDataset, collect
from yoloprep.sources.source import Source


def detect(source: Source) -> bool:
    if source.description and candidates(source):
        return True
    return any(holds_rows(source, path) for path in source.samples(".txt")) or (
        bool(candidates(source))
        and bool(source.chosen[".txt"])
        and not source.chosen[".xml"]
        and not source.chosen[".json"]
    )


def read(source: Source) -> RawDataset:
    description = describe(source)
    splits = listed_images(source, description)
    pairs, unlabelled = pairs_of(source, description, splits)
    labels = [label for label, _ in pairs]
    tables = _tables(source, description, labels)
    shape = description.keypoint_shape or _evident_shape(source, description, labels)
    pairs_by_table = defaultdict(list)
    table_of = {folder: table for table, folders in tables.items() for folder in folders}
    for pair in pairs:
        pairs_by_table[table_of[folder_of(pair[0])]].append(pair)
    parts = []
    for table in tables:
        own = pairs_by_table[table]
        part = collect(source, RowParser(table, shape), [label for label, _ in own])
        names = [name_of(image) if image else stem_of(label) for label, image in own]
        part = part.with_images(stated_name=column(names), path=column([image for _, image in own]))
        parts.append(part.relabelled(table or _numbered(source, part)))
    dataset = attach.with_unlabelled(source, Dataset.concat(parts), unlabelled)
    dataset = attach.split_by_folders(source, dataset)
    if splits:
        paths = zip(dataset.images.path, dataset.images.split.tolist(), strict=True)
        listed = [splits.get(path, UNLISTED) if path else split for path, split in paths]
        dataset = dataset.with_images(split=np.array(listed, np.int8))
    elif not description.places:
        dataset = split_lists.applied(source, dataset)
    dataset = _with_shapes(source, dataset, description)
    dataset = replace(dataset, channels=description.channels)
    return RawDataset(dataset, dataset.classes, fractions=True)


READER = Reader(
    name="yolo",
    detect=detect,
    read=read,
    suffix=".txt",
    looks_for="data.yaml, obj.data or rows of 5+ numbers",
    omits_backgrounds=True,
)


def _evident_shape(
    source: Source, description: Description, labels: list[str]
) -> tuple[int, int] | None:
    if _are_outlines(source, description):
        return None
    return keypoint_shape(source, labels)


def _are_outlines(source: Source, description: Description) -> bool:
    return not {source.options.task, description.task}.isdisjoint(("segment", "obb"))


def _without_tracked(source: Source, dataset: Dataset) -> Dataset:
    """A confidence and the id 1 look like one more corner. Higher ids fail as coordinates."""
    outline = dataset.objects.outline
    on_floor, lasts = outline.points[:, 1] == 1, outline.starts[1:][outline.present] - 1
    # A polygon that is cut by the image's lower edge has two corners there.
    if not on_floor[lasts].all() or on_floor.sum() >= 1.5 * len(lasts):
        return dataset
    fault = f"{TRACKED}. If it is a polygon, say `task: segment` in data.yaml"
    dataset.report_objects(outline.present, "bad-row", fault, source.ledger)
    return dataset.mark_unusable(outline.present)


def _with_shapes(source: Source, dataset: Dataset, description: Description) -> Dataset:
    if not _are_outlines(source, description):
        dataset = _without_tracked(source, dataset)
    objects = dataset.objects
    drawn, count = objects.outline.present, objects.keypoints.shape[1]
    box = np.where(drawn[:, None], objects.box, boxes.from_cxcywh(objects.box))
    if source.options.task == "pose" and drawn.any() and not _are_outlines(source, description):
        raise shape_unknown(source)
    task = description.task or ("pose" if count else "segment" if drawn.any() else "detect")
    quads = task == "segment" and (objects.outline.point_counts == 4).all()
    if quads and not description.task and not source.options.task:
        source.ledger.report("maybe-obb", source.name, "every polygon has four corners")
    if count and not description.keypoint_shape:
        message = f"has no kpt_shape, and was read as {counted(count, 'keypoint')} a row"
        source.ledger.report("keypoints-assumed", source.name, message)
    skeletons = description.skeletons(dataset.classes, count)
    return replace(dataset.with_objects(box=box), task=task).with_skeletons(skeletons)


def _tables(
    source: Source, description: Description, labels: list[str]
) -> dict[tuple[str, ...], set[str]]:
    """Each class table, with the folders whose labels index into it."""
    options = source.options
    pinned = class_lists.from_option(options.classes, options.encoding)
    own = set(labels)
    files = [file for file in source.named(*class_lists.FILE_NAMES) if file not in own]
    tables: dict[tuple[str, ...], set[str]] = {}
    by_file: dict[str, tuple[str, ...]] = {}
    shallowest: dict[str, str] = {}  # of the class lists in or below each folder
    for file in sorted(files, key=lambda path: path.count(os.sep)):
        for above in lineage(folder_of(file)):
            shallowest.setdefault(above, file)
    for folder in by_folder(labels) or [source.home]:
        nearest = next(filter(None, map(shallowest.get, lineage(folder))), "")
        if nearest not in by_file:
            file, names = description.file, description.names
            if nearest and names:
                class_lists.require_agreement(source, names, file, nearest)
            elif nearest and not source.list_is_replaced:
                file, names = nearest, class_lists.at_hand(source, nearest)
            table = class_lists.unique(source, class_lists.chosen(source, names), file)
            # Tools cut classes.txt short; a pinned list that starts the same way completes it.
            if not options.rename and options.names is None and pinned[: len(table)] == table:
                table = pinned
            counted = tuple(map(unnamed, range(description.class_count)))
            by_file[nearest] = table or pinned or counted
        tables.setdefault(by_file[nearest], set()).add(folder)
    return tables


def _numbered(source: Source, dataset: Dataset) -> tuple[str, ...]:
    if dataset.classes:
        source.ledger.report("no-class-names", source.name, "has no list of class names")
    highest = max((int(name.rpartition("_")[2]) for name in dataset.classes), default=-1)
    return tuple(map(unnamed, range(highest + 1)))
