"""Find images that got no objects only because their labels are in a file that was not read.

Such an image would otherwise pass for a background.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache

import numpy as np
lazy from PIL import Image

from yoloprep.core.arrays import Array, where
from yoloprep.core.errors import abridged
from yoloprep.files.images import SUFFIXES, is_image
from yoloprep.files.paths import by_folder, folder_of, name_of, split_name, stem_of
from yoloprep.formats.reader import Reader
from yoloprep.formats.unread import mentions
from yoloprep.formats.unread.candidates import mask_files, may_hold_labels
from yoloprep.formats.unread.label_kinds import HEAD_BYTES, MASKS, UNKNOWN, Kind, head_of, kind_of
from yoloprep.model.dataset import Dataset
from yoloprep.sources.folder_names import normalized_path
from yoloprep.sources.pairing import unclaimed
from yoloprep.sources.source import Source
from yoloprep.sources.upload_names import original_stem, same_upload
lazy from yoloprep.formats.masks.regions import is_voc

_ARRAY_FILES = (".mat", ".npz", ".pkl", ".h5")
_MISPLACED = "is not where the other label files are; move it to them"
_TWO_NUMBERS = re.compile(r"\b\d[\d.]*\b\D{1,40}\b\d")
_TEXT_SAMPLE = 256  # characters that must decode, for a file to count as text

_Claim = tuple[str, Kind, str]  # an unread file, its kind, and an image that it gives objects to


def lacks_label_file(dataset: Dataset) -> Array:
    """Return an (N,) mask of the images that were added by `attach.with_unlabelled`."""
    images = dataset.images
    mask: Array = images.origin == images.path
    mask[mask] = [is_image(path) for path in images.path[mask]]  # LabelMe files may embed theirs
    return mask


def refuse_overlooked(source: Source, dataset: Dataset, reader: Reader) -> Dataset:
    """Report the files that give objects to images which got none, and refuse those images."""
    if reader.is_self_contained or not source.whole:
        return dataset
    masks = _unread_masks(source, reader)
    for folder in by_folder(masks):
        source.ledger.report("unread-masks", folder, f"holds {MASKS.name}, which were not read")
    images = dataset.images
    empty = (dataset.counts == 0) & (images.path != "") & images.usable
    unlabelled = set(images.path[lacks_label_file(dataset) & empty])
    if not source.only_images and not source.options.images_dir:
        unlabelled.update(unclaimed(source, images.path.tolist()))
    without_objects = sorted(unlabelled.union(images.path[empty]))
    files = _unread_files(source, dataset, masks) if without_objects else []
    if not files:
        return dataset
    claims = [
        *_claims_by_name(source, dataset, files, without_objects, unlabelled),
        *_claims_by_content(source, reader, files, unlabelled),
    ]
    refused = _report(source, reader, claims, unlabelled)
    usable = images.usable.copy()
    for row in where(empty):
        usable[row] = images.path[row] not in refused
    return dataset.with_images(usable=usable)


def _report(source: Source, reader: Reader, claims: list[_Claim], unlabelled: set[str]) -> set[str]:
    """Report each claiming file once, and return the images that those files describe."""
    described: dict[tuple[str, Kind], list[str]] = defaultdict(list)
    for file, kind, image in claims:
        is_beside = image in unlabelled and folder_of(file) == folder_of(image)
        # Elsewhere, a file of the reader's own kind belongs to another set of labels.
        if kind.format != reader.name or is_beside:
            described[file, kind].append(image)
    for (file, kind), paths in described.items():
        cause = _MISPLACED if kind.format == reader.name else f"holds {kind.refusal}"
        message = f"describes {abridged(map(name_of, paths), 3)}, but {cause}"
        source.ledger.report("unread-labels", file, message, 0, paths[0])
    return {path for paths in described.values() for path in paths}


def _unread_masks(source: Source, reader: Reader) -> list[str]:
    if reader.name == MASKS.format:
        return []
    if reader.name == "voc" and source.options.task == "segment":
        return [path for path in mask_files(source) if not is_voc(path)]
    return mask_files(source)


def _unread_files(source: Source, dataset: Dataset, masks: list[str]) -> list[str]:
    """Return the files that may hold labels, and were neither read nor reported as errors."""
    known = set(dataset.images.origin.tolist())
    known.update(each.file for each in source.ledger.findings if each.severity == "error")
    others = (paths for suffix, paths in source.files.items() if suffix not in SUFFIXES)
    files = [path for paths in others for path in paths if path not in known]
    return sorted(path for path in files + masks if may_hold_labels(source, path))


def _image_stem(file: str) -> str:
    """Return `a` for each of a.json, a.jpg.json and a.jpg."""
    return split_name(stem_of(file) or name_of(file))[1]


def _claims_by_name(
    source: Source, dataset: Dataset, files: list[str], images: list[str], unlabelled: set[str]
) -> Iterator[_Claim]:
    """Yield a claim for each file with objects that is named for one of `images`, and is near it.

    Near is in a folder like the image's own, or like one that has labels for the image's folder.
    """

    @cache
    def names_of(folder: str) -> tuple[str, ...]:
        return normalized_path(source.within(folder))

    label_folders = defaultdict(set)  # for each folder of images
    for origin, path in zip(dataset.images.origin, dataset.images.path, strict=True):
        label_folders[folder_of(path)].add(names_of(folder_of(origin)))
    files_at = defaultdict(list)  # by stem and folder
    for file in files:
        names = names_of(folder_of(file))
        if is_image(file):
            names = tuple(name for name in names if not name.startswith(("mask", "segmentation")))
        files_at[original_stem(_image_stem(file)), names].append(file)
    skipped = {each.file for each in source.ledger.findings if each.code == "skipped-file"}

    for image in images:
        stem = stem_of(image)
        folder = folder_of(image)
        for names in sorted({names_of(folder), *label_folders[folder]}):
            for file in files_at.get((original_stem(stem), names), ()):
                if not same_upload(stem, _image_stem(file)):
                    continue
                kind = _kind_with_objects(source, file)
                if not kind and file in skipped:
                    kind = UNKNOWN
                # Only a file that surely holds objects outweighs the image's own empty labels.
                if kind and (image in unlabelled or kind not in (UNKNOWN, MASKS)):
                    yield file, kind, image


def _kind_with_objects(source: Source, file: str) -> Kind | None:
    """Return the kind of a file that is named for an image, or None if it holds no object."""
    if is_image(file):
        return None if _is_blank(file) else MASKS
    head = head_of(file, source.options.encoding)
    if kind := kind_of(head):
        is_whole = len(head) < HEAD_BYTES
        has_objects = not is_whole or re.search(kind.object_sign, head, re.IGNORECASE)
        return kind if has_objects else None
    if file.lower().endswith(_ARRAY_FILES) or _TWO_NUMBERS.search(head):
        return UNKNOWN
    return None


def _is_blank(mask: str) -> bool:
    """Tell whether a mask is all zero, apart from its alpha. An unreadable one is not."""
    try:
        with Image.open(mask) as picture:
            values = np.asarray(picture)
    except OSError, ValueError, SyntaxError, Image.DecompressionBombError:
        return False
    colours = values[..., :3] if values.ndim == 3 else values
    return not colours.any()


def _claims_by_content(
    source: Source, reader: Reader, files: list[str], unlabelled: set[str]
) -> Iterator[_Claim]:
    """Yield a claim for each unlabelled image that has objects in a file of many images' labels."""
    if not unlabelled:
        return
    unlabelled_by_stem = defaultdict(list)
    for image in sorted(unlabelled):
        unlabelled_by_stem[original_stem(stem_of(image))].append(image)
    labelled = {original_stem(stem_of(path)) for path in source.images if path not in unlabelled}
    for file in files:
        own_stem = original_stem(_image_stem(file))
        if own_stem in labelled or own_stem in unlabelled_by_stem or is_image(file):
            continue
        head = head_of(file, source.options.encoding)
        if "\N{REPLACEMENT CHARACTER}" in head[:_TEXT_SAMPLE]:
            continue
        kind = kind_of(head) or UNKNOWN
        if kind.format == reader.name:
            continue
        stems = mentions.labelled_stems(file, source.options.encoding) - labelled
        for stem in sorted(stems.intersection(unlabelled_by_stem)):
            for image in unlabelled_by_stem[stem]:
                yield file, kind, image
