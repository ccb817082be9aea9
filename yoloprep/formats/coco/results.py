"""Read a COCO results list, such as the `predictions.json` of Ultralytics.

Such a list has neither a table of images nor one of classes. `--predictions` takes both from a
labelled dataset. Named as SRC, the list needs the image files, and `--names`.
"""

import re
from dataclasses import replace
from itertools import chain

import msgspec
import numpy as np

from yoloprep.core.arrays import Array, column, stable_order
from yoloprep.core.errors import BadFileError, UsageError
from yoloprep.core.findings import counted
from yoloprep.files import text
from yoloprep.files.json_files import read_json
from yoloprep.files.paths import name_of, stem_of
from yoloprep.formats.coco.mending import NO_BBOX, mend
from yoloprep.formats.coco.pieces import report_skipped_keypoints
from yoloprep.formats.coco.schema import Id, Rle, Xywh
from yoloprep.formats.reader import Reader
from yoloprep.formats.yolo.rows import unnamed
from yoloprep.geometry import boxes
from yoloprep.model.dataset import Dataset
from yoloprep.model.tables import Images, Objects
from yoloprep.sources import attach, class_lists
from yoloprep.sources.collector import RawDataset, keypoints_of, outlines_of
from yoloprep.sources.source import Source

_START = re.compile(r'\s*\[\s*\{(?=[\s\S]*"image_id")(?=[\s\S]*"(category_id|segmentation)")')
_LABELLED_SOURCE = "name the labelled dataset as SRC, and this list with --predictions"


class _Result(msgspec.Struct, gc=False):
    image_id: Id
    category_id: int
    score: float
    bbox: Xywh | None = None
    file_name: str = ""
    category_name: str = ""
    poly: list[float] | None = None  # the corners of an oriented box
    segmentation: list[list[float]] | Rle | None = None
    keypoints: list[float] | None = None


def detect(source: Source) -> bool:
    """Accept a list only if it is named itself, since it often lies beside the true labels."""
    return not source.whole and not source.only_images and bool(lists_in(source))


def lists_in(source: Source) -> list[str]:
    """Return the source's results lists."""
    encoding = source.options.encoding
    return [path for path in source.samples(".json") if _START.match(text.peek(path, encoding))]


def read(source: Source) -> RawDataset:
    dataset = Dataset.concat([read_list(source, path) for path in lists_in(source)])
    dataset = _with_class_names(source, _with_file_names(source, dataset))
    dataset = attach.by_stated_name(source, dataset, [""] * len(dataset.images))
    if not any(dataset.images.path):
        raise UsageError(
            f"{source.name} holds predictions, and none of their images was found."
            f" Add --images-dir, or {_LABELLED_SOURCE}"
        )
    return RawDataset(attach.split_by_folders(source, dataset), dataset.classes)


READER = Reader(
    name="results",
    detect=detect,
    read=read,
    suffix=".json",
    looks_for="a JSON list of a model's predictions, named as SRC",
    lists_images=True,
    is_self_contained=True,
)


def read_list(source: Source, path: str) -> Dataset:
    """Return a list's predictions, with the images and classes that they mention.

    An image has the `file_name` that the list gives it, or else only an id. Unless the list names
    the classes, each is named for its id, and has an entry in `category_ids`.
    """
    try:
        results: list[_Result] = read_json(path, source.options.encoding, list[_Result])
        objects = _as_objects(results, source.context.shapes)
    except (BadFileError, ValueError) as error:
        raise UsageError(f"{path} cannot be read as a list of predictions: {error}") from None
    source.ledger.read += len(results)
    if not source.context.shapes and any(each.keypoints for each in results):
        report_skipped_keypoints(path, source.context)

    keys, image = _distinct([each.file_name or each.image_id for each in results])
    has_names = any(each.file_name for each in results)
    images = Images.of(
        len(keys),
        stated_name=column([str(key) for key in keys]),
        origin=column([path] * len(keys)),
        id=column([None if has_names else key for key in keys]),
    )
    if all(each.category_name for each in results):
        names, label = _distinct([each.category_name for each in results])
        classes = tuple(map(text.clean_name, names))
        category_ids = {}
    else:
        ids, label = _distinct([each.category_id for each in results])
        category_ids = {unnamed(id): id for id in ids}
        classes = tuple(category_ids)
    objects = replace(objects, image=image, label=label.astype(np.int32))
    return Dataset(classes, images, objects.take(stable_order(image)), category_ids=category_ids)


def _distinct[T](values: list[T]) -> tuple[list[T], Array]:
    """Return the distinct values in their first order, and the position of each value in those."""
    positions = {value: position for position, value in enumerate(dict.fromkeys(values))}
    return list(positions), np.fromiter(map(positions.get, values), np.int64, len(values))


def _as_objects(results: list[_Result], with_shapes: bool) -> Objects:
    count = len(results)
    bboxes = [each.bbox or _bbox_of_shape(each) for each in results]
    xywh = np.fromiter(chain.from_iterable(bboxes), float, 4 * count).reshape(-1, 4)
    score = np.array([each.score for each in results], float)
    objects = Objects.of(count, box=boxes.from_xywh(xywh), score=score)
    if not with_shapes:
        return objects
    shapes = [[each.poly] if each.poly else each.segmentation for each in results]
    return replace(
        objects,
        outline=outlines_of([each if type(each) is list else () for each in shapes]),
        mask=column([each.as_dict() if type(each) is Rle else None for each in shapes]),
        keypoints=keypoints_of([each.keypoints or () for each in results]),
    )


def _bbox_of_shape(result: _Result) -> Xywh:
    shape = [result.poly] if result.poly else msgspec.to_builtins(result.segmentation)
    return mend({"image_id": 0, "category_id": 0, "bbox": NO_BBOX, "segmentation": shape}).bbox


def _with_file_names(source: Source, dataset: Dataset) -> Dataset:
    """Name each image that has only a number for the file whose stem is that number."""
    stems = {path: stem_of(path) for path in source.images}
    by_number = {int(stem): name_of(path) for path, stem in stems.items() if stem.isdecimal()}
    stated = zip(dataset.images.id, dataset.images.stated_name, strict=True)
    return dataset.with_images(stated_name=column([by_number.get(id, name) for id, name in stated]))


def _with_class_names(source: Source, dataset: Dataset) -> Dataset:
    """Name the numbered classes by --names."""
    names = class_lists.from_option(source.options.names, source.options.encoding)
    ids = list(dataset.category_ids.values())
    if not ids:
        return dataset
    if not names:
        raise UsageError(
            f"{source.name} holds predictions without class names."
            f" Add --names and --images-dir, or {_LABELLED_SOURCE}"
        )
    is_ultralytics = dataset.images.id[0] is None  # it states file names
    first = _first_category(source, ids, len(names), is_ultralytics)
    classes = tuple(names[id - first] for id in ids)
    return replace(dataset, classes=classes, category_ids={}).relabelled(names)


def _first_category(source: Source, ids: list[int], class_count: int, is_ultralytics: bool) -> int:
    """Return the id of the first class: --first-category, or whichever of 0 and 1 alone fits."""
    stated = source.options.first_category
    firsts = (0, 1) if stated is None else (stated,)
    fitting = [first for first in firsts if first <= min(ids) and max(ids) < first + class_count]
    subject = f"the category ids {min(ids)} to {max(ids)} of {source.name}"
    if not fitting:
        counting = " or ".join(map(str, firsts))
        raise UsageError(
            f"{subject} do not fit {counted(class_count, 'name')}, counted from {counting};"
            f" correct --names, or {_LABELLED_SOURCE}"
        )
    if len(fitting) > 1 and not is_ultralytics:
        raise UsageError(
            f"{subject} could count from 0 or from 1; add --first-category 0 or --first-category 1"
        )
    return fitting[-1]  # Ultralytics counts from 1
