"""Turn COCO's categories into classes and skeletons."""

import numpy as np

from yoloprep.formats.coco.schema import Category, Id
from yoloprep.model.dataset import Dataset
from yoloprep.model.skeletons import Skeleton
from yoloprep.sources.source import Source

_NO_PARENT = (None, "", "none")


def class_table(source: Source, dataset: Dataset, categories: list[Category]) -> dict[str, Id]:
    """Return each class's id by its name, in order of id, from the categories of all files."""
    labels_in_use = np.flatnonzero(np.bincount(dataset.objects.label))
    used = {dataset.classes[label] for label in labels_in_use}
    placeholders = _placeholders(categories, used)
    table: dict[str, Id] = {}
    name_of_id: dict[Id, str] = {}
    for category in sorted(categories, key=lambda each: (isinstance(each.id, str), each.id)):
        name = str(category.name)
        earlier = name_of_id.setdefault(category.id, name)
        if earlier != name:
            message = f"category {category.id} is {earlier!r} in one file and {name!r} in another"
            source.ledger.report("class-id-conflict", source.name, message)
        if name not in placeholders or category.supercategory not in _NO_PARENT:
            table.setdefault(name, category.id)
    for name in dict.fromkeys(str(category.name) for category in categories):
        if name not in table:
            message = f"{name!r} only groups other categories"
            source.ledger.report("parent-class", source.name, message)
    return table


def _placeholders(categories: list[Category], used: set[str]) -> set[str]:
    """Return the names under which a category without a parent only groups others.

    Roboflow adds such a category. It has no objects, or is named like one of the real classes.
    """
    parents = set()
    own_parents = set()
    for category in categories:
        if category.supercategory == category.name:
            own_parents.add(category.supercategory)
        elif isinstance(category.supercategory, str):
            parents.add(category.supercategory)
    return {name for name in parents if name not in used or name in own_parents}


def skeletons_of(categories: list[Category], dataset: Dataset) -> dict[str, Skeleton]:
    """Return the skeleton of each class of one file. Keypoints without names are numbered."""
    objects = dataset.objects
    count = objects.keypoints.shape[1]
    if not count:
        return {}
    labelled = objects.keypoints[..., 2] > 0
    skeletons = {}
    for category in categories:
        name = str(category.name)
        named_count = len(category.keypoints or ())
        of_class = objects.label == dataset.classes.index(name)
        if labelled[of_class, named_count:].any():
            skeletons[name] = Skeleton.numbered(count)
        elif named_count:
            skeletons[name] = _skeleton(category)
    return skeletons


def _skeleton(category: Category) -> Skeleton:
    names = tuple(map(str, category.keypoints or ()))
    pairs = [pair for pair in category.skeleton or () if len(pair) == 2]
    first = min([1, *(end for pair in pairs for end in pair)])  # some tools count from 0
    bones = tuple((a - first, b - first) for a, b in pairs if max(a, b) - first < len(names))
    flip = category.flip_idx or []
    if not Skeleton.is_flip(flip, len(names)):
        flip = []
    return Skeleton(names, bones, tuple(flip))
