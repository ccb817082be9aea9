"""COCO JSON: one file for each split, which may be larger than memory."""

import re
from dataclasses import replace

import numpy as np

from yoloprep.core.arrays import Array, column, keeps_all, stable_order, where
from yoloprep.core.errors import BadFileError
from yoloprep.files import text
from yoloprep.files.paths import stem_of
from yoloprep.formats import labelme
from yoloprep.formats.coco.annotations import Id, as_ids
from yoloprep.formats.coco.pieces import Category, Image, decoded
from yoloprep.formats.reader import Reader
from yoloprep.model.dataset import Dataset, Images, Objects, Skeleton
from yoloprep.model.skeletons import aligned
from yoloprep.sources import attach, folder_names
from yoloprep.sources.collector import RawDataset
from yoloprep.sources.source import Source

_MOST_DENSE = 1 << 22  # ids
_OTHER_TASKS = ("captions", "panoptic", "stuff", "image_info")


def _is_coco(source: Source, path: str) -> bool:
    head = text.peek(path, source.options.encoding, 1 << 16)
    if labelme.is_labelme(head[:4096]) or head.lstrip().startswith("["):
        return False
    return bool(re.search(r'"(images|annotations)"\s*:\s*\[|"(licenses|supercategory)"', head))


def detect(source: Source) -> bool:
    return any(_is_coco(source, path) for path in source.samples(".json"))


def _files(source: Source) -> list[str]:
    """The files for this task, where COCO's own folder holds several kinds."""
    files = source.chosen[".json"]
    if not source.whole:
        return files
    # One that is too broken to recognise must still be reported, so its name counts too.
    likely = [
        path
        for path in files
        if folder_names.normalized_name(stem_of(path)) in ("", "train", "val", "test")
        or _is_coco(source, path)
    ] or files
    usable = [path for path in likely if not stem_of(path).lower().startswith(_OTHER_TASKS)]
    pose = source.options.task == "pose"
    wanted = [path for path in usable if ("keypoints" in stem_of(path).lower()) == pose] or usable
    for path in likely:
        if path not in wanted:
            source.ledger.report("skipped-file", path, "is for another task")
    return wanted


def read(source: Source) -> RawDataset:
    parts, categories = [], []
    for path in _files(source):
        try:
            dataset, declared = _read_file(source, path)
        except BadFileError as error:
            source.ledger.report(error.code, path, error.message, error.line)
            continue
        parts.append(dataset)
        categories += declared
    if source.options.task in (None, "pose"):
        parts = aligned(parts, source.ledger)
    dataset = Dataset.concat(parts or [Dataset((), Images.of(0), Objects.of(0))])
    ids = _class_table(source, dataset, categories)
    hints = {part.images.origin[0]: stem_of(part.images.origin[0]) for part in parts if part.images}
    dataset = attach.by_stated_name(source, dataset, map(hints.__getitem__, dataset.images.origin))
    dataset = attach.split_by_folders(source, dataset)
    named = {origin: folder_names.split_of_file(hint) for origin, hint in hints.items()}
    dataset = attach.with_stated_splits(dataset, map(named.get, dataset.images.origin))
    numeric = {name: id for name, id in ids.items() if isinstance(id, int)}
    dataset = replace(dataset, category_ids=numeric)
    return RawDataset(dataset.relabelled(tuple(ids)), tuple(ids))


READER = Reader(
    name="coco",
    detect=detect,
    read=read,
    suffix=".json",
    looks_for="JSON with images and annotations, not bare results",
    lists_images=True,
)


def _class_table(source: Source, dataset: Dataset, categories: list[Category]) -> dict[str, Id]:
    """Names in the order of their ids."""
    used = {dataset.classes[label] for label in np.flatnonzero(np.bincount(dataset.objects.label))}
    parents = {
        c.supercategory
        for c in categories
        if isinstance(c.supercategory, str) and c.supercategory != c.name
    }
    table: dict[str, Id] = {}
    names: dict[Id, str] = {}
    for category in sorted(categories, key=lambda c: (isinstance(c.id, str), c.id)):
        name = str(category.name)
        if (other := names.setdefault(category.id, name)) != name:
            message = f"category {category.id} is {other!r} in one file and {name!r} in another"
            source.ledger.report("class-id-conflict", source.name, message)
        if name in parents and category.supercategory in (None, "", "none"):
            if name not in used:
                continue
            if any(c.name == name and c.supercategory == name for c in categories):
                continue  # Roboflow's placeholder, named like one of the real classes
        table.setdefault(name, category.id)
    for name in dict.fromkeys(str(c.name) for c in categories if str(c.name) not in table):
        source.ledger.report("parent-class", source.name, f"{name!r} only groups other categories")
    return table


def _read_file(source: Source, path: str) -> tuple[Dataset, list[Category]]:
    file, parts = decoded(path, source.context)
    categories, declared = file.categories, as_ids([category.id for category in file.categories])
    for category, id in zip(categories, declared.tolist(), strict=True):
        category.id, category.name = id, text.clean_name(str(category.name))
    labels: dict[str, int] = {}
    label_of = np.array([labels.setdefault(str(c.name), len(labels)) for c in categories], int)
    if "" in labels:
        raise BadFileError("broken-file", "has a category without a name")
    classes, images = tuple(labels), _images(path, file.images)
    listed, rows = as_ids(images.id.tolist()), np.arange(len(images))

    objects = Objects.concat([part.objects for part in parts] or [Objects.of(0)])
    image_ids = np.concatenate([as_ids([]), *(part.image_ids for part in parts)])
    category_ids = np.concatenate([as_ids([]), *(part.category_ids for part in parts)])
    faults = [fault for part in parts for fault in part.faults]
    del parts  # as large as the objects
    image = _lookup(image_ids, listed, rows, "images")
    label = _lookup(category_ids, declared, label_of, "categories")

    ledger, usable = source.ledger, images.usable.copy()
    ledger.read += len(objects) + len(faults)
    for row in where((label < 0) & (image >= 0)):
        message = f"an annotation has the undeclared category_id {category_ids[row]}"
        faults.append((image_ids[row].item(), "unknown-class", message))
    ledger.drop("bad-file", len(faults))
    spoilt = _lookup(as_ids([id for id, _, _ in faults]), listed, rows, "images")
    usable[spoilt[spoilt >= 0]] = False
    for (_, code, message), row in zip(faults, spoilt.tolist(), strict=True):
        ledger.report(
            code, path, message + (f" (image {images.stated_name[row]})" if row >= 0 else "")
        )
    ledger.drop("missing-image", (image < 0).sum())
    for id in dict.fromkeys(image_ids[image < 0].tolist()):
        ledger.report("missing-image", path, f"has annotations for the unlisted image_id {id}")

    order = stable_order(image)
    order = order[((image >= 0) & (label >= 0))[order]]
    objects = replace(objects, image=image, label=label.astype(np.int32))
    objects = objects if keeps_all(order, len(objects)) else objects.take(order)
    dataset = Dataset(classes, replace(images, usable=usable), objects)
    return dataset.with_skeletons(_skeletons(categories, classes, objects)), categories


def _images(path: str, entries: list[Image]) -> Images:
    names = [e.file_name or "/".join((e.coco_url or "").split("/")[-2:]) for e in entries]
    if "" in names:
        raise BadFileError("broken-file", f"image {entries[names.index('')].id} has no file_name")
    size = np.array([[e.width or 0 for e in entries], [e.height or 0 for e in entries]], float).T
    if not (np.abs(size) <= text.LARGEST_NUMBER).all():
        raise BadFileError("over-limit", f"states an image side of {np.abs(size).max():g}")
    return Images.of(
        len(entries),
        stated_name=column([name.strip() for name in names]),
        origin=column([path] * len(entries)),
        size=size.round().astype(np.int64),
        id=column([entry.id for entry in entries]),
    )


def _lookup(ids: Array, known: Array, values: Array, what: str) -> Array:
    """The value of each id, or -1."""
    if not len(known):
        return np.full(len(ids), -1)
    if ids.dtype.kind != known.dtype.kind:
        ids, known = ids.astype(str), known.astype(str)
    order = np.argsort(known)
    known, values = known[order], values[order]
    if clashes := where((known[1:] == known[:-1]) & (values[1:] != values[:-1])):
        message = f"gives the id {known[clashes[0]]} to two {what}"
        raise BadFileError("broken-file", message)
    if ids.dtype.kind == "i" and 0 <= known[0] <= known[-1] < _MOST_DENSE:
        table = np.full(known[-1] + 2, -1)  # ten times quicker than a search
        table[known] = values
        return table.take(ids.clip(-1, len(table) - 1))
    found = np.searchsorted(known, ids).clip(0, len(known) - 1)
    return np.where(known[found] == ids, values[found], -1)


def _skeletons(
    categories: list[Category], classes: tuple[str, ...], objects: Objects
) -> dict[str, Skeleton]:
    skeletons = {}
    if not objects.keypoints.shape[1]:
        return {}
    labelled = objects.keypoints[..., 2] > 0
    for category in categories:
        name, names = str(category.name), tuple(map(str, category.keypoints or ()))
        in_use = np.flatnonzero(labelled[objects.label == classes.index(name)].any(axis=0))
        if len(in_use) and in_use[-1] >= len(names):
            skeletons[name] = Skeleton.numbered(objects.keypoints.shape[1])
        elif names:
            pairs = [pair for pair in category.skeleton or () if len(pair) == 2]
            first = min([1, *(end for pair in pairs for end in pair)])  # some tools count from 0
            bones = ((a - first, b - first) for a, b in pairs if max(a, b) - first < len(names))
            flip = category.flip_idx or []
            flip = flip if Skeleton.is_flip(flip, len(names)) else []
            skeletons[name] = Skeleton(names, tuple(bones), tuple(flip))
    return skeletons
