"""Check the sizes that labels state against the image files, and scale or turn labels to fit."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from yoloprep.core.arrays import where
from yoloprep.core.errors import UsageError
from yoloprep.core.findings import Ledger
from yoloprep.files.images import (
    MOST_PIXELS,
    too_large,
)
from yoloprep.geometry import boxes, transforms
from yoloprep.model.dataset import Dataset
from yoloprep.model.tables import UNSTATED, Images
from yoloprep.prepare.headers import with_headers
from yoloprep.prepare.shapes import traced
from yoloprep.sources.collector import RawDataset
from yoloprep.sources.source import Source

Matrices = dict[int, transforms.Matrix]  # by image row: from its labels to its upright pixels

_LARGEST_FRACTION = 2  # that a coordinate in fractions of the image is taken to reach


def resolve_sizes(raw: RawDataset, source: Source, labels_only: bool) -> Dataset:
    """Return the usable images with their upright sizes, and their objects in those pixels."""
    dataset = raw.with_units().without_unusable(source.ledger)
    in_fractions = dataset.images.in_fractions
    parts = [
        _in_pixels(dataset.take(np.flatnonzero(in_fractions == unit)), unit, source, labels_only)
        for unit in sorted(set(in_fractions.tolist()))
    ]
    return Dataset.concat(parts) if parts else dataset


def _in_pixels(dataset: Dataset, fractions: bool, source: Source, labels_only: bool) -> Dataset:
    """Resolve the sizes of images whose objects are all in fractions, or all in pixels."""
    ledger = source.ledger
    matrices: Matrices = {}
    if labels_only:
        dataset = _with_stated_sizes(dataset, source)
    else:
        dataset = _without_missing_images(dataset, ledger)
        dataset, matrices = _with_true_sizes(dataset, source, fractions)
    if fractions:
        dataset = _from_fractions(dataset, matrices)
        dataset = dataset.with_images(in_fractions=np.zeros(len(dataset.images), bool))
    else:
        dataset = _moved(_refuse_fractions(dataset, ledger), matrices, ledger)
    return dataset.without_unusable(ledger)


def _without_missing_images(dataset: Dataset, ledger: Ledger) -> Dataset:
    images = dataset.images
    missing = images.path == ""
    if not missing.any():
        return dataset
    found_names = set(images.stated_name[~missing])
    for name, origin in zip(images.stated_name[missing], images.origin[missing], strict=True):
        rival = (
            "; an image of that name belongs to another label file" if name in found_names else ""
        )
        ledger.report("missing-image", origin, f"its image {name} was not found{rival}")
    return dataset.without_images(missing, "missing-image", ledger)


def _from_fractions(dataset: Dataset, matrices: Matrices) -> Dataset:
    """Scale objects from fractions of the image to pixels, by `matrices` where there is one."""
    scales = np.zeros((len(dataset.images), 9))
    scales[:, [0, 4]] = dataset.images.size
    scales[:, 8] = 1
    for row, matrix in matrices.items():
        scales[row] = matrix
    objects = dataset.objects.moved(scales[dataset.objects.image])
    box = boxes.snapped(objects.box, np.maximum(dataset.image_sizes, 1))
    return replace(dataset, objects=replace(objects, box=box))


def _refuse_fractions(dataset: Dataset, ledger: Ledger) -> Dataset:
    """Report the images whose every object is a speck in the top left corner.

    They were labelled in fractions, in a format that takes pixels.
    """
    box = dataset.objects.box
    image = dataset.objects.image
    rows = np.flatnonzero(box[:, 2] <= _LARGEST_FRACTION)
    areas = boxes.areas(box[rows])
    in_corner = (np.abs(box[rows]) <= _LARGEST_FRACTION).all(axis=1)
    rows = rows[in_corner & (areas > 0) & (areas < 1)]
    if not len(rows):
        return dataset
    specks = np.bincount(image[rows], minlength=len(dataset.images))
    wrong = (specks == dataset.counts)[image]
    dataset.report_objects(wrong, "bad-row", "is in fractions of the image, not in pixels", ledger)
    return dataset.mark_unusable(wrong)


def _moved(dataset: Dataset, matrices: Matrices, ledger: Ledger) -> Dataset:
    """Transform the objects of the images that have a matrix."""
    if not matrices:
        return dataset
    table = np.tile(np.array(transforms.IDENTITY, float), (len(dataset.images), 1))
    table[list(matrices)] = list(matrices.values())
    affected = np.isin(dataset.objects.image, list(matrices))
    dataset = traced(dataset, affected, ledger, check_size=False)
    moved = dataset.objects.moved(table[dataset.objects.image])
    area = np.where(affected, moved.area, dataset.objects.area)
    return replace(dataset, objects=replace(moved, area=area))


def _with_stated_sizes(dataset: Dataset, source: Source) -> Dataset:
    """Check the sizes that the labels state, for a source that has no image files."""
    images = dataset.images
    if not len(images):
        return dataset
    if source.options.images_dir:
        raise UsageError(
            f"none of the images, such as {images.stated_name[0]}, is in {source.images_root};"
            " give --images-dir the folder that holds them"
        )
    known = (images.size > 0).all(axis=1)
    too_big = known & (images.size.prod(axis=1) > MOST_PIXELS)
    for row in where(~known):
        message = f"{images.stated_name[row]} was not found, and the labels do not give its size"
        source.ledger.report("unknown-size", images.origin[row], message)
    for row in where(too_big):
        message = f"states that {images.stated_name[row]} is {_shown(images.size[row])}"
        source.ledger.report("over-limit", images.origin[row], message)
    if known.any():
        source.ledger.report("labels-only", source.name, "has labels, but no images")
    return dataset.with_images(usable=known & ~too_big)


def _with_true_sizes(dataset: Dataset, source: Source, fractions: bool) -> tuple[Dataset, Matrices]:
    """Take each size from the image's file, and compare it with the one that the labels state.

    Also returns a matrix for each image whose labels were drawn at another size or orientation.
    """
    stated = dataset.images.size
    dataset = with_headers(dataset, source.context)
    images = dataset.images
    usable = images.usable.copy()
    agrees = (stated == images.size).all(axis=1) | (stated == UNSTATED).all(axis=1)
    matrices = {}
    for row in where(usable & ~(agrees & (images.orientation == 1))):
        orientation = int(images.orientation[row])
        stored = list(transforms.stored_size(orientation, images.size[row].tolist()))
        findings, matrix = _reconcile(stated[row].tolist(), stored, orientation, source, fractions)
        for code, fault in findings:
            message = f"{images.stated_name[row]} {fault}"
            source.ledger.report(code, images.origin[row], message, 0, images.path[row])
        if matrix is None:
            usable[row] = False
        elif matrix != transforms.IDENTITY:
            matrices[row] = matrix
    dataset = dataset.with_images(usable=usable)
    return replace(dataset, channels=dataset.channels or _common_bands(dataset.images)), matrices


def _common_bands(images: Images) -> int | None:
    """Return the number of bands, if every usable image has the same number above one."""
    bands = images.bands[images.usable]
    return int(bands[0]) if len(bands) and 1 < bands.min() == bands.max() else None


def _reconcile(
    stated: list[int], stored: list[int], orientation: int, source: Source, fractions: bool
) -> tuple[list[tuple[str, str]], transforms.Matrix | None]:
    """Work out whether labels were drawn on the upright or the stored pixels, and at what scale.

    Returns each finding's code and text, and the matrix from the labels to the upright image.
    The matrix is None if the labels fit neither.
    """
    candidates = {
        "upright": transforms.stored_size(orientation, stored),
        "stored": (stored[0], stored[1]),
    }
    findings = []
    if min(stated) > 0:
        fitting = [name for name, size in candidates.items() if _is_scale_of(stated, size)]
    else:
        fitting = list(candidates)
        if stated != [UNSTATED, UNSTATED]:
            fault = (
                f"has the size {_shown(stated)} in its labels"
                if any(stated)
                else "has no size in its labels, or 0×0"
            )
            findings.append(("zero-size", fault))
    if not fitting or too_large(*stated):
        swapped = ", with width and height swapped" if stated == stored[::-1] else ""
        message = (
            f"is {_shown(candidates['upright'])}, but its labels say {_shown(stated)}{swapped}"
        )
        return [("size-mismatch", message)], None
    drawn_on = fitting[0] if len(fitting) == 1 else source.options.exif
    width, height = candidates[drawn_on]
    matrix = transforms.zoom(width, height) if fractions else transforms.IDENTITY
    if min(stated) > 0 and stated != [width, height] and not fractions:
        findings.append(("rescaled", f"is {width}×{height}, but its labels say {_shown(stated)}"))
        matrix = transforms.zoom(width / stated[0], height / stated[1])
    if orientation != 1 and drawn_on == "stored":
        findings.append(("turned", f"has the EXIF orientation {orientation}"))
        matrix = transforms.chain(matrix, transforms.upright(orientation, *stored))
    elif orientation != 1 and len(fitting) > 1:
        findings.append(
            ("exif-assumed", f"has the EXIF orientation {orientation}; taken as upright")
        )
    return findings, matrix


def _is_scale_of(stated: Sequence[int], size: Sequence[int]) -> bool:
    """Tell whether one size is the other times a factor, to within the rounding of a side."""
    if stated[0] == size[0] or stated[1] == size[1]:
        return list(stated) == list(size)
    return abs(stated[0] * size[1] - stated[1] * size[0]) <= max(*stated, *size)


def _shown(size: Sequence[int]) -> str:
    return f"{size[0]}×{size[1]}"
