"""Read YOLO and Darknet datasets."""

from dataclasses import replace

import numpy as np

from yoloprep.core.arrays import column
from yoloprep.core.findings import counted
from yoloprep.files.paths import folder_of, name_of, stem_of
from yoloprep.formats.reader import Reader
from yoloprep.formats.yolo import tracks
from yoloprep.formats.yolo.class_tables import Table, tables_by_folder
from yoloprep.formats.yolo.description import Description, candidates, describe
from yoloprep.formats.yolo.keypoints import guess_keypoint_shape, unknown_shape_error
from yoloprep.formats.yolo.label_files import holds_rows, pair_labels
from yoloprep.formats.yolo.rows import TRACKED, RowParser, unnamed
from yoloprep.formats.yolo.split_members import listed_images
from yoloprep.geometry import boxes
from yoloprep.model.dataset import Dataset
from yoloprep.model.tables import UNLISTED
from yoloprep.sources import attach, split_lists
from yoloprep.sources.collector import RawDataset, collect
from yoloprep.sources.source import Source

_OUTLINE_TASKS = ("segment", "obb")
# On average, a polygon that the image's lower edge cuts has two corners there; a tracked row, one.
_FEWEST_CORNERS_ON_EDGE = 1.5


def detect(source: Source) -> bool:
    if source.description and candidates(source):
        return True
    if any(holds_rows(source, path) for path in source.samples(".txt")):
        return True
    # The sampled label files may all be empty, or broken.
    has_other_labels = source.chosen[".xml"] or source.chosen[".json"]
    return bool(source.chosen[".txt"] and not has_other_labels and candidates(source))


def read(source: Source) -> RawDataset:
    description = describe(source)
    splits = listed_images(source, description)
    pairs, unlabelled = pair_labels(source, description, splits)
    labels = (label for label, _ in pairs)
    is_tracked = tracks.are_tracked(source, labels, _has_outline_task(source, description))
    dataset = _parse_labels(source, description, pairs, is_tracked)
    dataset = attach.with_unlabelled(source, dataset, unlabelled)
    dataset = attach.split_by_folders(source, dataset)
    if splits:
        dataset = _with_listed_splits(dataset, splits)
    elif not description.places:
        dataset = split_lists.applied(source, dataset)
    if is_tracked:
        dataset = tracks.as_clips(source, dataset)
    elif not _has_outline_task(source, description):
        dataset = _without_tracked(source, dataset)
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


def _has_outline_task(source: Source, description: Description) -> bool:
    """Tell whether the user or the description says that long rows are polygons."""
    return source.options.task in _OUTLINE_TASKS or description.task in _OUTLINE_TASKS


def _parse_labels(
    source: Source, description: Description, pairs: list[tuple[str, str]], is_tracked: bool
) -> Dataset:
    """Parse each (label file, image) pair with the class table of its folder."""
    labels = [label for label, _ in pairs]
    tables = tables_by_folder(source, description, labels)
    keypoint_shape = description.keypoint_shape
    if not keypoint_shape and not _has_outline_task(source, description):
        keypoint_shape = guess_keypoint_shape(source, labels, is_tracked)

    groups: dict[Table, list[tuple[str, str]]] = {table: [] for table in tables.values()}
    group_of_folder = {folder: groups[table] for folder, table in tables.items()}
    for label, image in pairs:
        group_of_folder[folder_of(label)].append((label, image))
    parts = []
    for table, group in groups.items():
        part = collect(
            source, RowParser(table, keypoint_shape, is_tracked), [label for label, _ in group]
        )
        names = [name_of(image) if image else stem_of(label) for label, image in group]
        paths = [image for _, image in group]
        part = part.with_images(stated_name=column(names), path=column(paths))
        parts.append(part.relabelled(table or _numbered_classes(source, part)))
    return Dataset.concat(parts)


def _numbered_classes(source: Source, dataset: Dataset) -> Table:
    """Return a name for every index up to the highest in use, so that no index changes."""
    if dataset.classes:
        source.ledger.report("no-class-names", source.name, "has no list of class names")
    highest = max((int(name.rpartition("_")[2]) for name in dataset.classes), default=-1)
    return tuple(map(unnamed, range(highest + 1)))


def _with_listed_splits(dataset: Dataset, splits: dict[str, int]) -> Dataset:
    """Give each image its listed split. Labels without an image keep their folder's."""
    rows = zip(dataset.images.path, dataset.images.split.tolist(), strict=True)
    listed = [splits.get(path, UNLISTED) if path else split for path, split in rows]
    return dataset.with_images(split=np.array(listed, np.int8))


def _without_tracked(source: Source, dataset: Dataset) -> Dataset:
    """Refuse polygons that all end in y = 1, which is really a confidence and the tracker's id 1.

    Higher ids have already failed as coordinates.
    """
    outline = dataset.objects.outline
    on_edge = outline.points[:, 1] == 1
    last_points = outline.starts[1:][outline.present] - 1
    are_cut = on_edge.sum() >= _FEWEST_CORNERS_ON_EDGE * len(last_points)
    if are_cut or not on_edge[last_points].all():
        return dataset
    fault = f"{TRACKED}. If it is a polygon, say `task: segment` in data.yaml"
    dataset.report_objects(outline.present, "bad-row", fault, source.ledger)
    return dataset.mark_unusable(outline.present)


def _with_shapes(source: Source, dataset: Dataset, description: Description) -> Dataset:
    """Turn the boxes into xyxy, and set the task and the skeletons."""
    objects = dataset.objects
    outlined = objects.outline.present
    wants_keypoints = source.options.task == "pose" and not _has_outline_task(source, description)
    if wants_keypoints and outlined.any():
        raise unknown_shape_error(source)
    box = np.where(outlined[:, None], objects.box, boxes.from_cxcywh(objects.box))
    task = description.task or _task_of_rows(source, dataset)
    keypoint_count = objects.keypoints.shape[1]
    if keypoint_count and not description.keypoint_shape:
        message = f"has no kpt_shape, and was read as {counted(keypoint_count, 'keypoint')} a row"
        source.ledger.report("keypoints-assumed", source.name, message)
    skeletons = description.skeletons(dataset.classes, keypoint_count)
    return replace(dataset.with_objects(box=box), task=task).with_skeletons(skeletons)


def _task_of_rows(source: Source, dataset: Dataset) -> str:
    """Return the task that the rows suit, for a dataset that states none."""
    objects = dataset.objects
    if objects.keypoints.shape[1]:
        return "pose"
    if not objects.outline.present.any():
        return "detect"
    if not source.options.task and (objects.outline.point_counts == 4).all():
        source.ledger.report("maybe-obb", source.name, "every polygon has four corners")
    return "segment"
