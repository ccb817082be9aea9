"""Read COCO JSON files."""

import re
from dataclasses import replace

import numpy as np

from yoloprep.core.arrays import Array, column, keeps_all, stable_order, where
from yoloprep.core.errors import BadFileError
from yoloprep.core.findings import Ledger
from yoloprep.files import text
from yoloprep.files.paths import stem_of
from yoloprep.formats import labelme
from yoloprep.formats.coco.annotations import Fault
from yoloprep.formats.coco.categories import class_table, skeletons_of
from yoloprep.formats.coco.ids import ABSENT, as_ids, look_up
from yoloprep.formats.coco.pieces import decode_file
from yoloprep.formats.coco.schema import Category, Image
from yoloprep.formats.reader import Reader
from yoloprep.model.dataset import Dataset
from yoloprep.model.keypoint_order import aligned
from yoloprep.model.tables import SPLITS, Images, Objects
from yoloprep.sources import attach, folder_names
from yoloprep.sources.collector import RawDataset
from yoloprep.sources.source import Source

_TELLING_KEY = re.compile(r'"(images|annotations)"\s*:\s*\[|"(licenses|supercategory)"')
_HEAD_BYTES = 1 << 16
_LABELME_HEAD = 4096  # characters, within which a LabelMe file has shown its keys
_OTHER_TASKS = ("captions", "panoptic", "stuff", "image_info")


def detect(source: Source) -> bool:
    return any(_is_coco(source, path) for path in source.samples(".json"))


def read(source: Source) -> RawDataset:
    parts = []
    categories = []
    for path in _files_for_task(source):
        try:
            part, declared = _read_file(source, path)
        except BadFileError as error:
            source.ledger.report(error.code, path, error.message, error.line)
            continue
        parts.append(part)
        categories += declared
    if source.options.task in (None, "pose"):
        parts = aligned(parts, source.ledger)
    dataset = Dataset.concat(parts or [Dataset((), Images.of(0), Objects.of(0))])
    ids = class_table(source, dataset, categories)
    dataset = attach.by_listed_name(source, dataset)
    numeric_ids = {name: id for name, id in ids.items() if isinstance(id, int)}
    dataset = replace(dataset, category_ids=numeric_ids)
    return RawDataset(dataset.relabelled(tuple(ids)), tuple(ids))


READER = Reader(
    name="coco",
    detect=detect,
    read=read,
    suffix=".json",
    looks_for="a JSON file with images and annotations",
    lists_images=True,
)


def _is_coco(source: Source, path: str) -> bool:
    head = text.peek(path, source.options.encoding, _HEAD_BYTES)
    if labelme.is_labelme(head[:_LABELME_HEAD]) or head.lstrip().startswith("["):
        return False
    return bool(_TELLING_KEY.search(head))


def _files_for_task(source: Source) -> list[str]:
    """Choose the files to read, since COCO's own folder holds several kinds for each split."""
    files = source.chosen[".json"]
    if not source.whole:
        return files
    # One that is too broken to recognise must still be reported, so its name counts too.
    likely = [path for path in files if _has_usual_name(path) or _is_coco(source, path)] or files
    usable = [path for path in likely if not stem_of(path).lower().startswith(_OTHER_TASKS)]
    is_pose = source.options.task == "pose"
    wanted = [path for path in usable if ("keypoints" in stem_of(path).lower()) == is_pose]
    wanted = wanted or usable
    for path in likely:
        if path not in wanted:
            source.ledger.report("other-coco-file", path, "is for another task")
    return wanted


def _has_usual_name(path: str) -> bool:
    """Tell whether a file is named like `annotations.json` or `instances_val2017.json`."""
    return folder_names.normalized_name(stem_of(path)) in ("", *SPLITS)


def _read_file(source: Source, path: str) -> tuple[Dataset, list[Category]]:
    """Return one file's dataset, and the categories that it declares."""
    tables, parts = decode_file(path, source.context)
    categories = tables.categories
    declared_ids = _clean_categories(categories)
    labels: dict[str, int] = {}
    declared_labels = [labels.setdefault(str(each.name), len(labels)) for each in categories]
    images = _images(path, tables.images)

    objects = Objects.concat([part.objects for part in parts] or [Objects.of(0)])
    image_ids = np.concatenate([as_ids([]), *(part.image_ids for part in parts)])
    category_ids = np.concatenate([as_ids([]), *(part.category_ids for part in parts)])
    faults = [fault for part in parts for fault in part.faults]
    del parts  # as large as the objects
    image = _rows_of(image_ids, images)
    label = look_up(category_ids, declared_ids, np.array(declared_labels, int), "categories")

    source.ledger.read += len(objects) + len(faults)
    for row in where((label == ABSENT) & (image != ABSENT)):
        message = f"an annotation has category_id {category_ids[row]}, which is not in `categories`"
        faults.append(Fault(image_ids[row].item(), "unknown-class", message))
    images = _report_faults(faults, images, path, source.ledger)
    _report_unlisted(image_ids[image == ABSENT], path, source.ledger)

    dataset = Dataset(tuple(labels), images, _sorted_by_image(objects, image, label))
    return dataset.with_skeletons(skeletons_of(categories, dataset)), categories


def _clean_categories(categories: list[Category]) -> Array:
    """Clean the categories' names and ids in place, and return the ids."""
    ids = as_ids([category.id for category in categories])
    for category, id in zip(categories, ids.tolist(), strict=True):
        category.id = id
        category.name = text.clean_name(str(category.name))
        if not category.name:
            raise BadFileError("broken-file", "has a category without a name")
    return ids


def _images(path: str, entries: list[Image]) -> Images:
    names = [entry.file_name or _name_in_url(entry) for entry in entries]
    if "" in names:
        raise BadFileError("broken-file", f"image {entries[names.index('')].id} has no file_name")
    widths = [entry.width or 0 for entry in entries]
    heights = [entry.height or 0 for entry in entries]
    size = np.array([widths, heights], float).T
    if not (np.abs(size) <= text.LARGEST_NUMBER).all():
        raise BadFileError("over-limit", f"states an image side of {np.abs(size).max():g}")
    return Images.of(
        len(entries),
        stated_name=column([name.strip() for name in names]),
        origin=column([path] * len(entries)),
        size=size.round().astype(np.int64),
        id=column([entry.id for entry in entries]),
    )


def _name_in_url(entry: Image) -> str:
    """Return the folder and file that an image's `coco_url` ends in."""
    return "/".join((entry.coco_url or "").split("/")[-2:])


def _rows_of(image_ids: Array, images: Images) -> Array:
    """Return the row of the image with each id, or ABSENT."""
    return look_up(image_ids, as_ids(images.id.tolist()), np.arange(len(images)), "images")


def _report_faults(faults: list[Fault], images: Images, path: str, ledger: Ledger) -> Images:
    """Report and count unusable annotations, and mark their images unusable."""
    ledger.drop("bad-file", len(faults))
    if not faults:
        return images
    usable = images.usable.copy()
    rows = _rows_of(as_ids([fault.image_id for fault in faults]), images)
    for fault, row in zip(faults, rows.tolist(), strict=True):
        message = fault.message
        if row != ABSENT:
            usable[row] = False
            message += f" (image {images.stated_name[row]})"
        ledger.report(fault.code, path, message)
    return replace(images, usable=usable)


def _report_unlisted(image_ids: Array, path: str, ledger: Ledger) -> None:
    """Report and count annotations with these ids, which are no image's."""
    ledger.drop("missing-image", len(image_ids))
    for id in dict.fromkeys(image_ids.tolist()):
        ledger.report(
            "missing-image", path, f"has annotations for image_id {id}, which is not in `images`"
        )


def _sorted_by_image(objects: Objects, image: Array, label: Array) -> Objects:
    """Give objects their (N,) images and labels, and keep, in order, those that have both."""
    order = stable_order(image)
    has_both = (image != ABSENT) & (label != ABSENT)
    order = order[has_both[order]]
    objects = replace(objects, image=image, label=label.astype(np.int32))
    return objects if keeps_all(order, len(objects)) else objects.take(order)
