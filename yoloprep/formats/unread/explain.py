"""Report label files that the source's reader passed over, or took for faulty ones of its own."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache

import numpy as np

from yoloprep.core.arrays import Array, where
from yoloprep.core.errors import UsageError, abridged
from yoloprep.core.findings import Finding
from yoloprep.files.images import SUFFIXES, is_image
from yoloprep.files.paths import by_folder, folder_of, name_of, split_name, stem_of
from yoloprep.formats.reader import Reader
from yoloprep.formats.unread import mentions
from yoloprep.formats.unread.label_kinds import HEAD_BYTES, MASKS, UNKNOWN, Kind, head_of, kind_of
from yoloprep.model.dataset import Dataset
from yoloprep.sources.folder_names import original_stem, same_upload, trail
from yoloprep.sources.pairing import unclaimed
from yoloprep.sources.source import Source

# What cameras, editors, maps and trainers keep beside an image.
_NEVER_LABELS = (
    ".aae", ".arw", ".aux.xml", ".avi", ".bak", ".cache", ".cr2", ".cr3", ".db", ".dng", ".heic",
    ".heif", ".html", ".ipynb", ".jgw", ".log", ".md", ".mov", ".mp4", ".nef", ".npy", ".onnx",
    ".orf", ".ovr", ".pdf", ".pgw", ".pp3", ".prj", ".psd", ".pt", ".py", ".raf", ".raw", ".rw2",
    ".tfw", ".thm", ".wld", ".xmp", ".zip", "provenance.jsonl",
)  # fmt: skip
_ARRAY_FILES = (".mat", ".npz", ".pkl", ".h5")
_MISPLACED = "is not where the other label files are; move it to them"
_TWO_NUMBERS = re.compile(r"\b\d[\d.]*\b\D{1,40}\b\d")


def lacks_label_file(dataset: Dataset) -> Array:
    """For each image, whether it was added by `attach.with_unlabelled`."""
    images = dataset.images
    mask: Array = images.origin == images.path
    mask[mask] = [is_image(path) for path in images.path[mask]]  # LabelMe files may embed theirs
    return mask


def refuse_known_kinds(source: Source) -> None:
    """Raise UsageError if a source without readable labels holds some of another kind."""
    suffixes = [suffix for suffix in sorted(source.chosen) if suffix not in SUFFIXES]
    for path in (path for suffix in suffixes for path in source.samples(suffix)):
        kind = _kind(source, path) if _may_hold_labels(source, path) else None
        if kind and not kind.reader:
            raise UsageError(f"{path} holds {kind.refusal}")
    if masks := _masks(source):
        raise UsageError(f"{folder_of(masks[0])} holds {MASKS.refusal}")


def explain_faults(source: Source, reader: Reader, first: int) -> None:
    """Replace the findings, from index `first`, that fault a file for being of another kind."""
    findings = source.ledger.findings
    faulted = (each.file for each in findings[first:] if each.code in ("broken-file", "bad-row"))
    kinds = {file: _kind(source, file) for file in dict.fromkeys(faulted) if _is_labels(file)}
    foreign = {file: kind for file, kind in kinds.items() if kind and kind.reader != reader.name}
    if foreign:
        findings[first:] = [each for each in findings[first:] if each.file not in foreign]
        for file, kind in foreign.items():
            findings.append(Finding("unread-labels", file, f"holds {kind.refusal}"))


def _is_labels(file: str) -> bool:
    return not file.lower().endswith((".yaml", ".yml", ".data"))


def checked(source: Source, dataset: Dataset, reader: Reader) -> Dataset:
    """Report the files that give objects to images which got none, and refuse those images."""
    if reader.is_self_contained or not source.whole:
        return dataset
    for folder in by_folder(_masks(source)):
        source.ledger.report("unread-masks", folder, f"holds {MASKS.name}, which were not read")
    images = dataset.images
    empty = (dataset.counts == 0) & (images.path != "") & images.usable
    unlabelled = set(images.path[lacks_label_file(dataset) & empty])
    if not source.only_images and not source.options.images_dir:
        unlabelled.update(unclaimed(source, images.path.tolist()))
    if not unlabelled and not empty.any():
        return dataset
    files = _unread_files(source, dataset)
    if not files:
        return dataset
    suspects = sorted(unlabelled.union(images.path[empty]))
    claims = [
        *_by_name(source, dataset, files, suspects, unlabelled),
        *_by_content(source, reader.name, files, unlabelled),
    ]
    described: dict[tuple[str, Kind], list[str]] = defaultdict(list)
    for file, kind, image in claims:
        is_beside = image in unlabelled and folder_of(file) == folder_of(image)
        # Elsewhere, a file of the reader's own kind belongs to another set of labels.
        if kind.reader != reader.name or is_beside:
            described[file, kind].append(image)
    for (file, kind), paths in described.items():
        cause = _MISPLACED if kind.reader == reader.name else f"holds {kind.refusal}"
        message = f"describes {abridged(map(name_of, paths), 3)}, but {cause}"
        source.ledger.report("unread-labels", file, message, 0, paths[0])
    refused = {path for paths in described.values() for path in paths}
    usable = images.usable.copy()
    for row in where(empty):
        usable[row] = images.path[row] not in refused
    return dataset.with_images(usable=usable)


def _kind(source: Source, path: str) -> Kind | None:
    return kind_of(head_of(path, source.options.encoding))


def _may_hold_labels(source: Source, path: str) -> bool:
    is_prediction = "runs" in source.within(folder_of(path)).split(os.sep)
    return not is_prediction and not path.lower().endswith(_NEVER_LABELS)


def _masks(source: Source) -> list[str]:
    """The image files in folders that are named for masks."""
    if source.options.images_dir:
        return []
    found = (path for suffix in sorted(SUFFIXES) for path in source.files.get(suffix, ()))
    return [path for path in found if folder_of(path) not in source.image_folders]


def _unread_files(source: Source, dataset: Dataset) -> list[str]:
    read = set(dataset.images.origin.tolist())
    read.update(each.file for each in source.ledger.findings if each.severity == "error")
    others = (paths for suffix, paths in source.files.items() if suffix not in SUFFIXES)
    files = [path for paths in others for path in paths if path not in read]
    return sorted(path for path in files + _masks(source) if _may_hold_labels(source, path))


def _stem(file: str) -> str:
    """The same for a.json, a.jpg.json and a.jpg."""
    return split_name(stem_of(file) or name_of(file))[1]


def _by_name(
    source: Source, dataset: Dataset, files: list[str], suspects: list[str], unlabelled: set[str]
) -> Iterator[tuple[str, Kind, str]]:
    """Yield each file with objects that is named for a suspect and lies near it, and the suspect.

    Near is in a folder like the image's own, or like one that has labels for the image's folder.
    """
    place = cache(lambda folder: trail(source.within(folder)))
    images = dataset.images
    label_places = defaultdict(set)
    for origin, path in zip(images.origin, images.path, strict=True):
        label_places[folder_of(path)].add(place(folder_of(origin)))
    skipped = {each.file for each in source.ledger.findings if each.code == "skipped-file"}
    namesakes = defaultdict(list)
    for file in files:
        names = place(folder_of(file))
        if is_image(file):
            names = tuple(name for name in names if not name.startswith(("mask", "segmentation")))
        namesakes[original_stem(_stem(file)), names].append(file)
    for image in suspects:
        stem = stem_of(image)
        folder = folder_of(image)
        for names in sorted({place(folder), *label_places[folder]}):
            for file in namesakes.get((original_stem(stem), names), ()):
                if not same_upload(stem, _stem(file)):
                    continue
                kind = _kind_with_objects(source, file) or (UNKNOWN if file in skipped else None)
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
    return UNKNOWN if file.lower().endswith(_ARRAY_FILES) or _TWO_NUMBERS.search(head) else None


def _is_blank(mask: str) -> bool:
    from PIL import Image

    try:
        with Image.open(mask) as picture:
            values = np.asarray(picture)
    except OSError, ValueError, SyntaxError, Image.DecompressionBombError:
        return False
    return not (values[..., :3] if values.ndim == 3 else values).any()


def _by_content(
    source: Source, format_name: str, files: list[str], unlabelled: set[str]
) -> Iterator[tuple[str, Kind, str]]:
    """Yield each file of many images' labels, and each unlabelled image that has objects in it."""
    if not unlabelled:
        return
    by_stem = defaultdict(list)
    for image in sorted(unlabelled):
        by_stem[original_stem(stem_of(image))].append(image)
    labelled = {original_stem(stem_of(path)) for path in source.images if path not in unlabelled}
    for file in files:
        stem = original_stem(_stem(file))
        if stem in labelled or stem in by_stem or is_image(file):
            continue
        if "\ufffd" in head_of(file, source.options.encoding)[:256]:  # not text
            continue
        kind = _kind(source, file) or UNKNOWN
        if kind.reader == format_name:
            continue
        stems = mentions.labelled_stems(file, source.options.encoding) - labelled
        for each in sorted(stems.intersection(by_stem)):
            yield from ((file, kind, image) for image in by_stem[each])
