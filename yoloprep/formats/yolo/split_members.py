"""Find the images of each split of a YOLO dataset, from its folders and lists."""

import os
from collections import defaultdict

from yoloprep.core.errors import BadFileError
from yoloprep.files import text
from yoloprep.files.images import is_image
from yoloprep.files.paths import folder_of, lineage, name_of, stem_of
from yoloprep.formats.yolo.description import Description
from yoloprep.formats.yolo.label_files import label_folders
from yoloprep.model.tables import SPLITS
from yoloprep.sources import folder_names, split_lists
from yoloprep.sources.pairing import Pairing
from yoloprep.sources.source import Source

_Entries = list[tuple[int, str]]  # of a list: line numbers, and images' paths as they are written
_Members = dict[str, tuple[str, int]]  # each image, with the file and line that list it


def listed_images(source: Source, description: Description) -> dict[str, int]:
    """Return the split of every image that the description leads to, by its path."""
    places = description.places or _undescribed_lists(source)
    splits_using: dict[str, set[int]] = defaultdict(set)
    for split, group in places.items():
        for place in group:
            splits_using[place].add(split)
    lists = _open_places(source, list(splits_using))
    pairing = Pairing(source) if lists and source.images else None
    images_under = _images_under(source)

    members: dict[int, _Members] = defaultdict(dict)
    for split, group in places.items():
        for place in group:
            named_for = folder_names.split_of_folder(name_of(place).removesuffix(".txt"))
            if named_for != split and named_for in splits_using[place]:
                continue  # a stand-in for a split that the dataset lacks
            for paths in images_under[place]:
                members[split].update(dict.fromkeys(paths, (description.file, 0)))
            if pairing and place in lists:
                members[split].update(_locate(source, pairing, place, lists[place]))
    return split_lists.one_split_each(source, members)


def _undescribed_lists(source: Source) -> dict[int, list[str]]:
    """Return train.txt and its like by split, for a dataset that has no description."""
    places = defaultdict(list)
    for path in split_lists.at_home(source, source.files[".txt"]):
        rows = text.rows(text.peek(path, source.options.encoding))
        if rows and is_image(rows[0][1]):
            places[SPLITS.index(folder_names.normalized_name(stem_of(path)))].append(path)
    return places


def _open_places(source: Source, places: list[str]) -> dict[str, _Entries]:
    """Add the folders that these places lead to to the source. Return the entries of each list."""
    lists = {}
    for place in places:
        image_folders = {place}
        if os.path.isfile(place):
            lists[place] = _entries(source, place)
            written = {os.path.dirname(path.replace("\\", "/")) for _, path in lists[place]}
            home = folder_of(place)
            image_folders = {os.path.normpath(os.path.join(home, folder)) for folder in written}
        for image_folder in image_folders:
            for folder in filter(os.path.isdir, label_folders(image_folder)):
                source.include(folder)
    return lists


def _entries(source: Source, place: str) -> _Entries:
    """Read a list of images. A single image counts as a list of itself."""
    if is_image(place):
        return [(0, place)]
    try:
        rows = text.rows(text.read_text(place, source.options.encoding))
    except BadFileError as error:
        source.ledger.report(error.code, place, error.message, error.line)
        return []
    return [(line, row.strip('",;')) for line, row in rows if row[0] != "#"]


def _images_under(source: Source) -> dict[str, list[list[str]]]:
    """Return, for every folder, the images of each folder in or below it."""
    images_under = defaultdict(list)
    for folder, paths in source.image_folders.items():
        for above in lineage(folder):
            images_under[above].append(paths)
    return images_under


def _locate(source: Source, pairing: Pairing, list_file: str, entries: _Entries) -> _Members:
    """Find the images that a list names, and report those that are absent or ambiguous."""
    members = {}
    found = pairing.find([(folder_of(list_file), name, "") for _, name in entries])
    for (line, name), paths in zip(entries, found, strict=True):
        if len(paths) == 1:
            members[paths[0]] = (list_file, line)
        elif paths:
            source.ledger.report("ambiguous-image", list_file, f"{name} fits several images", line)
        elif source.whole:
            source.ledger.report(
                "missing-image", list_file, f"lists {name}, which was not found", line
            )
    return members
