"""Give parsed labels their image files and splits."""

import os
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, zip_longest

import numpy as np

from yoloprep.core.arrays import Array, column, where
from yoloprep.core.errors import abridged
from yoloprep.core.findings import counted
from yoloprep.files.paths import folder_of, name_of, split_name, stem_of
from yoloprep.model.dataset import Dataset
from yoloprep.model.tables import TRAIN, UNLISTED, Images, Objects
from yoloprep.sources import split_lists
from yoloprep.sources.folder_names import fold, normalized_path, splits_of_names
from yoloprep.sources.pairing import ImageQuery, Pairing, unclaimed
from yoloprep.sources.source import Source
from yoloprep.sources.upload_names import original_stem, same_upload

_MOST_NAMED = 4  # files in one message
_NO_SUBSET = "default"  # what CVAT and Datumaro call the subset of an image that is in none
_Found = list[list[str]]  # for each image row, the files that its labels could mean


def by_stated_name(source: Source, dataset: Dataset, hints: Iterable[str]) -> Dataset:
    """Find the image files, for a format that lists many images in one file.

    `hints` has, for each image, the name of a folder that it may be in, or "".
    """
    images = dataset.images
    rows = zip(images.origin, images.stated_name, hints, strict=True)
    queries = [(folder_of(origin), name, hint) for origin, name, hint in rows]
    dataset = _with_paths(source, dataset, Pairing(source).find(queries))
    return _refuse_shared(source, dataset)


def by_listed_name(source: Source, dataset: Dataset, subsets: Sequence[str | None] = ()) -> Dataset:
    """Find the image files and splits, where a label file's own name may tell both.

    `subsets` may give each image the split that its labels state, such as `val`, which comes
    before that name. None stands for an image whose labels have no place for one.
    """
    origins = dataset.images.origin.tolist()
    stems = {origin: stem_of(origin) for origin in set(origins)}
    rows = list(zip_longest(origins, subsets))
    dataset = by_stated_name(source, dataset, [subset or stems[origin] for origin, subset in rows])
    dataset = split_by_folders(source, dataset)
    by_file = splits_of_names(set(stems.values()))
    values = {subset for subset in subsets if subset}
    by_subset = splits_of_names({*values, *by_file})
    stated = [by_subset.get(subset or "", by_file.get(stems[origin])) for origin, subset in rows]
    pairs = zip(stated, dataset.images.split.tolist(), strict=True)
    splits = np.array([current if split is None else split for split, current in pairs], np.int8)
    splits = _or_own_split(source, splits)
    if not by_subset.keys().isdisjoint(values):
        splits[_with_unknown_subset(source, rows, by_subset.keys(), splits)] = UNLISTED
    return dataset.with_images(split=splits)


def has_file_per_image(source: Source, dataset: Dataset) -> bool:
    """Tell whether each label file describes one image, and some are named for theirs."""
    origins = dataset.images.origin.tolist()
    if len(set(origins)) < len(origins):
        return False
    stated = (split_name(name)[1] for name in dataset.images.stated_name)
    stems = set(map(stem_of, origins))
    return not stems.isdisjoint(chain(stated, map(stem_of, source.images)))


def by_own_stem(source: Source, dataset: Dataset) -> Dataset:
    """Find the image files and splits, for a format with a label file for each image.

    The file's own stem comes first, since the name stated inside goes stale when files are renamed.
    Images that lie among the labelled ones, but have no label file, are added.
    """
    pairing = Pairing(source)
    queries = _queries_by_own_stem(dataset.images)
    found = pairing.find(queries)
    _retry_by_stated_name(pairing, dataset.images, found)
    dataset = _with_paths(source, dataset, found)
    dataset = _name_unpaired(dataset, queries, found)
    if source.whole and not source.options.images_dir:
        dataset = with_unlabelled(source, dataset, unclaimed(source, chain.from_iterable(found)))
    return split_lists.applied(source, split_by_folders(source, dataset))


def with_unlabelled(source: Source, dataset: Dataset, paths: list[str]) -> Dataset:
    """Add images that have no label file. Each has its own path as its origin."""
    if not paths:
        return dataset
    names = column([name_of(path) for path in paths])
    images = Images.of(len(paths), stated_name=names, path=column(paths), origin=column(paths))
    unpaired = dataset.images.origin[dataset.images.path == ""].tolist()
    if unpaired:
        for row, labels in enumerate(_possible_labels(source, paths, unpaired)):
            if labels:
                message = f"could have its labels in {_listed(source, labels)}"
                source.ledger.report("ambiguous-labels", paths[row], message)
                images.usable[row] = False
    return Dataset.concat([dataset, Dataset((), images, Objects.of(0))])


def split_by_folders(source: Source, dataset: Dataset) -> Dataset:
    """Give each image the split of its label file's folder, or else of its own folder."""
    images = dataset.images
    files = zip(images.origin.tolist(), images.path.tolist(), strict=True)
    homes = [(origin.rpartition(os.sep)[0], path.rpartition(os.sep)[0]) for origin, path in files]
    splits = {folders: source.split_by_folder(*folders) for folders in set(homes)}
    by_row = np.fromiter(map(splits.get, homes), np.int8, len(homes))
    return dataset.with_images(split=_or_own_split(source, by_row))


def _or_own_split(source: Source, splits: Array) -> Array:
    """Return the splits, or the source's own if they hold nothing out.

    Some tools call the images of every export `train`, even those that went into `test.zip`.
    """
    return splits if (splits > TRAIN).any() else np.full_like(splits, source.own_split)


def _with_unknown_subset(
    source: Source, rows: list[tuple[str, str | None]], known: Collection[str], splits: Array
) -> list[int]:
    """Report and return the rows that would be in train although they state another subset.

    Each of `rows` is an image's label file and subset.
    """
    unknown = defaultdict(list)
    for row in where(splits == TRAIN):
        _, subset = rows[row]
        if subset is not None and subset not in known and subset.lower() != _NO_SUBSET:
            unknown[rows[row]].append(row)
    for (origin, subset), own in unknown.items():
        stated = f"the split {subset!r}" if subset else "a blank split"
        source.ledger.report(
            "unknown-split", origin, f"gives {counted(len(own), 'image')} {stated}"
        )
    return list(chain.from_iterable(unknown.values()))


def _queries_by_own_stem(images: Images) -> list[ImageQuery]:
    """Ask for each label file's stem, with the stated suffix if the stated stem is the same."""
    queries = []
    for origin, stated in zip(images.origin.tolist(), images.stated_name.tolist(), strict=True):
        folder, _, file = origin.rpartition(os.sep)
        name = file.rpartition(".")[0]
        if name in stated:  # a quick test, before the exact one
            _, stated_stem, suffix = split_name(stated)
            if stated_stem == name:
                name += suffix
        queries.append((folder or os.sep, name, ""))
    return queries


def _retry_by_stated_name(pairing: Pairing, images: Images, found: _Found) -> None:
    """Update `found` for the labels without exactly one image, by the name that they state."""
    rows = [row for row, paths in enumerate(found) if len(paths) != 1 and images.stated_name[row]]
    if not rows:
        return
    queries = [(folder_of(images.origin[row]), images.stated_name[row], "") for row in rows]
    taken = (paths[0] for paths in found if len(paths) == 1)
    for row, paths in zip(rows, pairing.find(queries, taken), strict=True):
        if paths:
            found[row] = paths


def _name_unpaired(dataset: Dataset, queries: list[ImageQuery], found: _Found) -> Dataset:
    """Name each image that was not found for its label file, which may be written alone."""
    names = dataset.images.stated_name.copy()
    for row, paths in enumerate(found):
        if len(paths) != 1:
            _, stem, suffix = split_name(queries[row][1])
            _, _, stated_suffix = split_name(names[row])
            names[row] = stem + (suffix or stated_suffix)
    return dataset.with_images(stated_name=names)


def _with_paths(source: Source, dataset: Dataset, found: _Found) -> Dataset:
    """Set the path of each image that was found once. One found several times is unusable."""
    images = dataset.images
    paths = [""] * len(images)
    usable = images.usable.copy()
    for row, (stated, candidates) in enumerate(zip(images.stated_name, found, strict=True)):
        if len(candidates) == 1:
            paths[row] = candidates[0]
            name = name_of(paths[row])
            if stated and name != stated and not _is_same_name(name, stated):
                message = f"names the image {stated!r}, but it is {name!r}"
                source.ledger.report("wrong-file-name", images.origin[row], message, 0, paths[row])
        elif candidates:
            usable[row] = False
            message = f"could mean any of {_listed(source, candidates)}"
            source.ledger.report("ambiguous-image", images.origin[row], message)
    return dataset.with_images(path=column(paths), usable=usable)


def _refuse_shared(source: Source, dataset: Dataset) -> Dataset:
    """Mark an image as unusable if it fits several of a file's names, in different folders."""
    images = dataset.images
    paths = images.path.tolist()
    if len(set(paths)) == len(paths):
        return dataset
    rows_of = defaultdict(list)
    for row, path in enumerate(paths):
        if path:
            rows_of[images.origin[row], path].append(row)
    usable = images.usable.copy()
    for (origin, path), rows in rows_of.items():
        if len(rows) == 1:
            continue
        names = images.stated_name[rows].tolist()
        folders = [normalized_path(split_name(name)[0]) for name in names]
        if len({folder[-1] for folder in folders if folder}) > 1:
            usable[rows] = False
            message = f"{source.within(path)} could be any of {abridged(names, _MOST_NAMED)}"
            source.ledger.report("ambiguous-labels", origin, message, 0, path)
    return dataset.with_images(usable=usable)


def _is_same_name(name: str, stated: str) -> bool:
    """Compare a file's name with a stated one, which may have folders, or lack its suffix."""
    _, stem, suffix = split_name(stated)
    return fold(name if suffix else stem_of(name)) == fold(stem + suffix)


def _possible_labels(source: Source, paths: list[str], unpaired: list[str]) -> Iterator[list[str]]:
    """Yield, for each image without labels, the unpaired label files that are named like it.

    Where images share a stem, as the frames of clips do, the folders must be alike too.
    """
    uses = Counter(original_stem(stem_of(image)) for image in source.images)

    def key(file: str) -> tuple[str, tuple[str, ...]]:
        stem = original_stem(stem_of(file))
        folders = normalized_path(source.within(folder_of(file))) if uses[stem] > 1 else ()
        return stem, folders

    labels_by_key = defaultdict(list)
    for label in unpaired:
        labels_by_key[key(label)].append(label)
    for path in paths:
        labels = labels_by_key.get(key(path), [])
        yield [label for label in labels if same_upload(stem_of(path), stem_of(label))]


def _listed(source: Source, paths: list[str]) -> str:
    return abridged(map(source.within, paths), _MOST_NAMED)
