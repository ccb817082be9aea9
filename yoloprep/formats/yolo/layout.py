"""Which files make up a YOLO dataset: each split's images, and each image's labels."""

import os
import re
from collections import defaultdict

from yoloprep.core.errors import BadFileError
from yoloprep.files import text
from yoloprep.files.images import is_image
from yoloprep.files.paths import by_folder, folder_of, lineage, name_of, stem_of
from yoloprep.formats.yolo.description import Description
from yoloprep.formats.yolo.rows import looks_like_labels
from yoloprep.model.dataset import SPLITS
from yoloprep.sources import class_lists, folder_names, split_lists
from yoloprep.sources.pairing import Pairing, unclaimed
from yoloprep.sources.source import Source

_Listing = dict[str, tuple[str, int]]  # each image, and the file and line that list it


def holds_rows(source: Source, path: str) -> bool:
    return looks_like_labels(text.peek(path, source.options.encoding))


def _label_folders(image_folder: str) -> list[str]:
    """Where trainers look: the last `images` becomes `labels`; otherwise beside the image."""
    match = re.fullmatch(r"(.*[\\/])(?:jpeg)?images([\\/].*)?", image_folder, re.IGNORECASE)
    twins = [f"{match[1]}{name}{match[2] or ''}" for name in ("labels", "Labels")] if match else []
    return [*twins, image_folder]


def listed_images(source: Source, description: Description) -> dict[str, int]:
    """The split of every image that the description leads to."""
    places = description.places or _lists_at_hand(source)
    entries: dict[str, list[tuple[int, str]]] = {}
    for place in dict.fromkeys(place for group in places.values() for place in group):
        folders = {place}
        if os.path.isfile(place):
            entries[place] = _entries(source, place)
            spelt = {os.path.dirname(row.replace("\\", "/")) for _, row in entries[place]}
            folders = {os.path.normpath(os.path.join(folder_of(place), each)) for each in spelt}
        for folder in folders:
            for each in filter(os.path.isdir, _label_folders(folder)):
                source.include(each)
    pairing = Pairing(source) if entries and source.images else None
    members: dict[int, _Listing] = defaultdict(dict)
    images_under = defaultdict(list)
    for folder, paths in source.image_folders.items():
        for above in lineage(folder):
            images_under[above].append(paths)
    place_sets = {split: set(group) for split, group in places.items()}
    for split, group in places.items():
        for place in group:
            users = [other for other in places if place in place_sets[other]]
            owner = folder_names.split_of_folder(name_of(place).removesuffix(".txt"))
            if owner in users and owner != split:
                continue  # a stand-in for a split that the dataset lacks
            for paths in images_under[place]:
                members[split].update(dict.fromkeys(paths, (description.file, 0)))
            if pairing and place in entries:
                members[split].update(_located(source, pairing, place, entries[place]))
    return split_lists.one_split_each(source, members)


def _lists_at_hand(source: Source) -> dict[int, list[str]]:
    """train.txt and its like, where nothing describes the dataset."""
    places = defaultdict(list)
    for path in split_lists.at_home(source, source.files[".txt"]):
        rows = text.rows(text.peek(path, source.options.encoding))
        if rows and is_image(rows[0][1]):
            places[SPLITS.index(folder_names.normalized_name(stem_of(path)))].append(path)
    return places


def _entries(source: Source, place: str) -> list[tuple[int, str]]:
    if is_image(place):
        return [(0, place)]
    try:
        rows = text.rows(text.read_text(place, source.options.encoding))
    except BadFileError as error:
        source.ledger.report(error.code, place, error.message, error.line)
        return []
    return [(line, row.strip('",;')) for line, row in rows if row[0] != "#"]


def _located(source: Source, pairing: Pairing, place: str, rows: list[tuple[int, str]]) -> _Listing:
    listing = {}
    found = pairing.find([(folder_of(place), row, "") for _, row in rows])
    for (line, row), paths in zip(rows, found, strict=True):
        if len(paths) == 1:
            listing[paths[0]] = (place, line)
        elif paths:
            source.ledger.report("ambiguous-image", place, f"{row} fits several images", line)
        elif source.whole:
            source.ledger.report("missing-image", place, f"lists {row}, which is absent", line)
    return listing


def pairs_of(
    source: Source, description: Description, splits: dict[str, int]
) -> tuple[list[tuple[str, str]], list[str]]:
    """Each label file with its image (or ""), and the images that have no label file."""
    chosen = source.files[".txt"] if source.description else source.chosen[".txt"]
    folders = {
        folder: {folder_names.fold(stem_of(path)): path for path in paths}
        for folder, paths in by_folder(chosen).items()
    }
    labelled: dict[str, list[str]] = {}
    for image_folder, images in source.image_folders.items():
        stems = [folder_names.fold(stem_of(image)) for image in images]
        for at_hand in filter(None, map(folders.get, _label_folders(image_folder))):
            if not at_hand.keys().isdisjoint(stems):
                for stem, image in zip(stems, images, strict=True):
                    if stem in at_hand:
                        labelled.setdefault(at_hand[stem], []).append(image)
                break
    if splits:  # a folder that the description never leads to is another dataset's
        inside = {folder_of(label) for label, images in labelled.items() if images[0] in splits}
        labelled = {k: v for k, v in labelled.items() if folder_of(k) in inside or not inside}
    in_use = {folder_of(label) for label in labelled}
    lists = {place for group in description.places.values() for place in group}
    lists.update(source.named(*class_lists.FILE_NAMES))
    strays = [path for path in chosen if path not in labelled and path not in lists]
    image_stems = (
        {folder_names.fold(stem_of(image)) for image in source.images} if strays else set()
    )
    loose = [
        path
        for path in strays
        if (not in_use or folder_of(path) in in_use or _in_label_tree(source, path))
        and _may_be_labels(source, path, image_stems)
    ]
    taken = [image for images in labelled.values() for image in images]
    found = (
        Pairing(source).find([(folder_of(p), stem_of(p), "") for p in loose], taken)
        if loose
        else []
    )
    labelled.update(zip(loose, found, strict=True))
    pairs = []
    for label, images in sorted(labelled.items()):
        if len(images) > 1:
            apart = (
                len({(folder_of(image), folder_names.fold(stem_of(image))) for image in images}) > 1
            )
            message = f"fits each of {', '.join(map(source.within, images[:4]))}"
            source.ledger.report("ambiguous-image" if apart else "shared-label", label, message)
            images = [] if apart else images
        pairs += [(label, image) for image in images or [""]]
    claimed = {image for images in labelled.values() for image in images}
    if not source.whole:
        return pairs, []
    unlabelled = [image for image in splits if image not in claimed]
    wanted = source.description or source.name == source.home
    return pairs, sorted(unlabelled) if splits and wanted else unclaimed(source, claimed)


def _in_label_tree(source: Source, path: str) -> bool:
    """Rather than among a trainer's saved predictions."""
    folders = source.within(folder_of(path)).split(os.sep)
    return "runs" not in folders and any(map(folder_names.holds_labels, folders[:2]))


def _may_be_labels(source: Source, path: str, image_stems: set[str]) -> bool:
    """For a text file that is not where a trainer would look."""
    stem = folder_names.fold(stem_of(path))
    if (
        re.match("readme|licen[sc]e|requirements", stem)
        or folder_names.normalized_name(stem) in SPLITS
    ):
        return holds_rows(source, path)
    vouched = stem in image_stems or folder_names.holds_labels(source.within(folder_of(path)))
    return vouched or not source.whole or holds_rows(source, path)
