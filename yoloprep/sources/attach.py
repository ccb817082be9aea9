"""Gives parsed labels their image files and splits."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from yoloprep.core.arrays import column
from yoloprep.core.errors import abridged
from yoloprep.files.paths import folder_of, name_of, split_name, stem_of
from yoloprep.model.dataset import Dataset, Images, Objects
from yoloprep.sources import split_lists
from yoloprep.sources.folder_names import fold, original_stem, same_upload, trail
from yoloprep.sources.pairing import Pairing, unclaimed
from yoloprep.sources.source import Source


def by_stated_name(source: Source, dataset: Dataset, hints: Iterable[str]) -> Dataset:
    """For formats that list many images in one file."""
    images = dataset.images
    rows = zip(images.origin, images.stated_name, hints, strict=True)
    wanted = [(folder_of(origin), name, hint) for origin, name, hint in rows]
    return _attached(source, dataset, Pairing(source).find(wanted))


def by_own_stem(source: Source, dataset: Dataset) -> Dataset:
    """For formats with a label file for each image.

    The file's own stem comes first, since the name stated inside goes stale when files are renamed.
    """
    images, pairing = dataset.images, Pairing(source)
    wanted = []
    for origin, stated in zip(images.origin.tolist(), images.stated_name.tolist(), strict=True):
        folder, _, file = origin.rpartition(os.sep)
        name = stem = file.rpartition(".")[0]
        if stem in stated:
            _, stated_stem, suffix = split_name(stated)
            name += suffix * (stated_stem == stem)
        wanted.append((folder or os.sep, name, ""))
    found = pairing.find(wanted)
    unsure = [row for row, paths in enumerate(found) if len(paths) != 1 and images.stated_name[row]]
    if unsure:
        again = [(wanted[row][0], images.stated_name[row], "") for row in unsure]
        taken = (paths[0] for paths in found if len(paths) == 1)
        for row, paths in zip(unsure, pairing.find(again, taken), strict=True):
            found[row] = paths or found[row]
    dataset = _attached(source, dataset, found)
    names = dataset.images.stated_name.copy()
    for row, paths in enumerate(found):
        if len(paths) != 1:  # the labels may be written alone, under the name of their file
            _, stem, suffix = split_name(wanted[row][1])
            names[row] = stem + (suffix or split_name(names[row])[2])
    dataset = dataset.with_images(stated_name=names)
    if source.whole and not source.options.images_dir:
        dataset = with_unlabelled(source, dataset, unclaimed(source, (p for f in found for p in f)))
    return split_lists.applied(source, split_by_folders(source, dataset))


def _attached(source: Source, dataset: Dataset, found: Sequence[Sequence[str]]) -> Dataset:
    images = dataset.images
    paths, usable = [""] * len(images), images.usable.copy()
    for row, (stated, candidates) in enumerate(zip(images.stated_name, found, strict=True)):
        if len(candidates) == 1:
            paths[row] = path = candidates[0]
            if stated and (name := name_of(path)) != stated:
                _, stem, suffix = split_name(stated)
                if fold(name if suffix else stem_of(name)) != fold(stem + suffix):
                    message = f"names the image {stated!r}, but it is {name!r}"
                    source.ledger.report("wrong-file-name", images.origin[row], message, 0, path)
        elif candidates:
            usable[row] = False
            message = f"could mean any of {abridged(map(source.within, candidates), 4)}"
            source.ledger.report("ambiguous-image", images.origin[row], message)
    return dataset.with_images(path=column(paths), usable=usable)


def with_unlabelled(source: Source, dataset: Dataset, paths: list[str]) -> Dataset:
    """Add images that have no label file. Each has its own path as its origin."""
    if not paths:
        return dataset
    names = column([name_of(path) for path in paths])
    images = Images.of(len(paths), stated_name=names, path=column(paths), origin=column(paths))
    unpaired = dataset.images.origin[dataset.images.path == ""].tolist()
    for row, labels in enumerate(_possible_labels(source, paths, unpaired) if unpaired else ()):
        if labels:
            message = f"could have its labels in {abridged(map(source.within, labels), 4)}"
            source.ledger.report("ambiguous-labels", paths[row], message)
            images.usable[row] = False
    return Dataset.concat([dataset, Dataset((), images, Objects.of(0))])


def _possible_labels(source: Source, paths: list[str], unpaired: list[str]) -> Iterator[list[str]]:
    """For each image without labels, the label files without an image that are named like it.

    Where images share a stem, as the frames of clips do, the folders must be alike too.
    """
    uses = Counter(original_stem(stem_of(image)) for image in source.images)

    def key(file: str) -> tuple[str, tuple[str, ...]]:
        stem = original_stem(stem_of(file))
        return stem, trail(source.within(folder_of(file))) if uses[stem] > 1 else ()

    namesakes = defaultdict(list)
    for label in unpaired:
        namesakes[key(label)].append(label)
    for path in paths:
        labels = namesakes.get(key(path), [])
        yield [label for label in labels if same_upload(stem_of(path), stem_of(label))]


def with_stated_splits(dataset: Dataset, stated: Iterable[int | None]) -> Dataset:
    """Give each image the split that its label file states, where that states one."""
    pairs = zip(stated, dataset.images.split.tolist(), strict=True)
    splits = [by_folder if split is None else split for split, by_folder in pairs]
    return dataset.with_images(split=np.array(splits, np.int8))


def split_by_folders(source: Source, dataset: Dataset) -> Dataset:
    images = dataset.images
    files = zip(images.origin.tolist(), images.path.tolist(), strict=True)
    homes = [(origin.rpartition(os.sep)[0], path.rpartition(os.sep)[0]) for origin, path in files]
    splits = {folders: source.split_by_folder(*folders) for folders in set(homes)}
    return dataset.with_images(split=np.fromiter(map(splits.get, homes), np.int8, len(homes)))
