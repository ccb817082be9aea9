"""Pair the label files of a YOLO dataset with its images."""

import os
import re

from yoloprep.files import text
from yoloprep.files.paths import by_folder, folder_of, stem_of
from yoloprep.formats import mot, visdrone
from yoloprep.formats.yolo.description import Description
from yoloprep.formats.yolo.rows import looks_like_labels
from yoloprep.model.tables import SPLITS
from yoloprep.sources import class_lists, folder_names
from yoloprep.sources.folder_names import fold
from yoloprep.sources.pairing import Pairing, unclaimed
from yoloprep.sources.source import Source

_IMAGE_FOLDER = re.compile(r"(.*[\\/])(?:jpeg)?images([\\/].*)?", re.IGNORECASE)
_DOCUMENT_NAME = re.compile("readme|licen[sc]e|requirements")
_MOST_NAMED = 4  # images in one message

_Matches = dict[str, list[str]]  # for each label file, the images that it fits


def holds_rows(source: Source, path: str) -> bool:
    """Tell whether a text file starts like YOLO labels."""
    head = text.peek(path, source.options.encoding)
    return looks_like_labels(head) and not (
        visdrone.starts_with_row(head) or mot.is_mot(path, head)
    )


def label_folders(image_folder: str) -> list[str]:
    """Return where trainers look: with the last `images` as `labels`, then beside the images."""
    match = _IMAGE_FOLDER.fullmatch(image_folder)
    if not match:
        return [image_folder]
    above, below = match.groups("")
    return [f"{above}labels{below}", f"{above}Labels{below}", image_folder]


def pair_labels(
    source: Source, description: Description, splits: dict[str, int]
) -> tuple[list[tuple[str, str]], list[str]]:
    """Return each label file with its image (or ""), and the images that have no label file.

    `splits` has the split of each image that the description leads to.
    """
    text_files = source.files[".txt"] if source.description else source.chosen[".txt"]
    matches = _where_trainers_look(source, text_files)
    if splits:
        matches = _in_described_folders(matches, splits)
    matches |= _elsewhere(source, description, text_files, matches)
    pairs = _as_pairs(source, matches)
    if not source.whole:
        return pairs, []
    claimed = {image for images in matches.values() for image in images}
    if splits and (source.description or source.name == source.home):
        return pairs, sorted(image for image in splits if image not in claimed)
    return pairs, unclaimed(source, claimed)


def _where_trainers_look(source: Source, text_files: list[str]) -> _Matches:
    """Match each folder of images with the first of its label folders that shares a stem."""
    by_stem_in = {
        folder: {fold(stem_of(path)): path for path in paths}
        for folder, paths in by_folder(text_files).items()
    }
    matches: _Matches = {}
    for image_folder, images in source.image_folders.items():
        stems = [fold(stem_of(image)) for image in images]
        for folder in label_folders(image_folder):
            by_stem = by_stem_in.get(folder)
            if not by_stem or by_stem.keys().isdisjoint(stems):
                continue
            for stem, image in zip(stems, images, strict=True):
                if stem in by_stem:
                    matches.setdefault(by_stem[stem], []).append(image)
            break
    return matches


def _in_described_folders(matches: _Matches, splits: dict[str, int]) -> _Matches:
    """Leave out the folders that the description never leads to, which are another dataset's."""
    described = {folder_of(label) for label, images in matches.items() if images[0] in splits}
    if not described:
        return matches
    return {label: images for label, images in matches.items() if folder_of(label) in described}


def _elsewhere(
    source: Source, description: Description, text_files: list[str], matches: _Matches
) -> _Matches:
    """Match the label files that are not where a trainer would look, by name alone."""
    lists = {place for places in description.places.values() for place in places}
    lists.update(source.named(*class_lists.FILE_NAMES))
    unmatched = [path for path in text_files if path not in matches and path not in lists]
    if not unmatched:
        return {}
    folders_in_use = {folder_of(label) for label in matches}
    image_stems = {fold(stem_of(image)) for image in source.images}
    labels = [
        path
        for path in unmatched
        if (not matches or folder_of(path) in folders_in_use or _in_label_tree(source, path))
        and _may_be_labels(source, path, image_stems)
    ]
    if not labels:
        return {}
    queries = [(folder_of(label), stem_of(label), "") for label in labels]
    taken = [image for images in matches.values() for image in images]
    return dict(zip(labels, Pairing(source).find(queries, taken), strict=True))


def _in_label_tree(source: Source, path: str) -> bool:
    """Tell whether a file is under a folder of labels, and not among a trainer's predictions."""
    folders = source.within(folder_of(path)).split(os.sep)
    return "runs" not in folders and any(map(folder_names.holds_labels, folders[:2]))


def _may_be_labels(source: Source, path: str, image_stems: set[str]) -> bool:
    """Judge a text file by its name and folder, or else by its content."""
    stem = fold(stem_of(path))
    if _DOCUMENT_NAME.match(stem) or folder_names.normalized_name(stem) in SPLITS:
        return holds_rows(source, path)
    return (
        stem in image_stems
        or folder_names.holds_labels(source.within(folder_of(path)))
        or not source.whole
        or holds_rows(source, path)
    )


def _as_pairs(source: Source, matches: _Matches) -> list[tuple[str, str]]:
    pairs = []
    for label, images in sorted(matches.items()):
        if len(images) > 1:
            images = _sharing_one_label(source, label, images)
        pairs += [(label, image) for image in images or [""]]
    return pairs


def _sharing_one_label(source: Source, label: str, images: list[str]) -> list[str]:
    """Report a label file that fits several images. It serves them if only suffixes differ."""
    message = f"fits each of {', '.join(map(source.within, images[:_MOST_NAMED]))}"
    if len({(folder_of(image), fold(stem_of(image))) for image in images}) > 1:
        source.ledger.report("ambiguous-image", label, message)
        return []
    source.ledger.report("shared-label", label, message)
    return images
