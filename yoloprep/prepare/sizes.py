"""Labels meet their images' headers: sizes are checked, and labels are turned or scaled."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from yoloprep.core.arrays import Array, where
from yoloprep.core.errors import BadFileError, UsageError
from yoloprep.core.findings import Finding, Ledger
from yoloprep.files import jpeg
from yoloprep.files.images import (
    FULL_DEPTH,
    MOST_PIXELS,
    Header,
    image_bytes,
    read_header,
    too_large,
)
from yoloprep.geometry import boxes, transforms
from yoloprep.model.dataset import UNSTATED, Dataset
from yoloprep.prepare.shapes import traced
from yoloprep.sources.collector import RawDataset
from yoloprep.sources.source import Source

# The columns that `_probe` gives for each file: a Header's numbers.
_WIDTH, _HEIGHT, _ORIENTATION, _DISPUTED, _DEEP, _BANDS, _LENGTH, _CHANGED, _ENDED = range(9)
_UNREADABLE = Header(0, 0)[:-1]


def resolve_sizes(raw: RawDataset, source: Source, labels_only: bool) -> Dataset:
    """The usable images, with true upright sizes, and their objects in those pixels."""
    ledger = source.ledger
    dataset = raw.dataset.without_images(~raw.dataset.images.usable, "bad-file", ledger)
    matrices: dict[int, transforms.Matrix] = {}
    if labels_only:
        dataset = _without_files(dataset, source)
    else:
        images = dataset.images
        missing = images.path == ""
        paired = set(images.stated_name[~missing]) if missing.any() else ()
        for name, origin in zip(images.stated_name[missing], images.origin[missing], strict=True):
            rival = ", but for one that other labels suit better" if name in paired else ""
            ledger.report("missing-image", origin, f"its image {name} was not found{rival}")
        dataset = dataset.without_images(missing, "missing-image", ledger)
        dataset, matrices = _with_files(dataset, source, raw.fractions)
    if raw.fractions:
        size = dataset.images.size
        scales = np.zeros((len(size), 9))
        scales[:, [0, 4]], scales[:, 8] = size, 1
        for row, matrix in matrices.items():
            scales[row] = matrix
        objects = dataset.objects.moved(scales[dataset.objects.image])
        usable = np.maximum(dataset.image_sizes, 1)
        dataset = replace(dataset, objects=replace(objects, box=boxes.snapped(objects.box, usable)))
    else:
        dataset = _in_pixels(dataset, ledger)
        dataset = _moved(dataset, matrices, ledger) if matrices else dataset
    return dataset.without_images(~dataset.images.usable, "bad-file", ledger)


def _in_pixels(dataset: Dataset, ledger: Ledger) -> Dataset:
    """An image whose every object is a speck in the top left corner was labelled in fractions."""
    box, image = dataset.objects.box, dataset.objects.image
    rows = np.flatnonzero(box[:, 2] <= 2)
    areas = boxes.areas(box[rows])
    rows = rows[(np.abs(box[rows]) <= 2).all(axis=1) & (areas > 0) & (areas < 1)]
    if not len(rows):
        return dataset
    specks = np.bincount(image[rows], minlength=len(dataset.images))
    wrong = (specks == dataset.counts)[image]
    dataset.report_objects(wrong, "bad-row", "is in fractions of the image, not in pixels", ledger)
    return dataset.mark_unusable(wrong)


def _moved(dataset: Dataset, matrices: dict[int, transforms.Matrix], ledger: Ledger) -> Dataset:
    table = np.tile(np.array(transforms.IDENTITY, float), (len(dataset.images), 1))
    table[list(matrices)] = list(matrices.values())
    affected = np.isin(dataset.objects.image, list(matrices))
    dataset = traced(dataset, affected, ledger, check_size=False)
    moved = dataset.objects.moved(table[dataset.objects.image])
    area = np.where(affected, moved.area, dataset.objects.area)
    return replace(dataset, objects=replace(moved, area=area))


def _without_files(dataset: Dataset, source: Source) -> Dataset:
    images = dataset.images
    if not len(images):
        return dataset
    if source.options.images_dir:
        raise UsageError(
            f"none of the images, such as {images.stated_name[0]}, is in {source.images_root}"
        )
    known = (images.size > 0).all(axis=1)
    absurd = known & (images.size.prod(axis=1) > MOST_PIXELS)
    for row in where(~known):
        message = f"{images.stated_name[row]} was not found, and its size is not stated"
        source.ledger.report("unknown-size", images.origin[row], message)
    for row in where(absurd):
        message = f"states that {images.stated_name[row]} is {_shown(images.size[row])}"
        source.ledger.report("over-limit", images.origin[row], message)
    if known.any():
        source.ledger.report(
            "labels-only", source.name, "no image was found, so there are only labels"
        )
    return dataset.with_images(usable=known & ~absurd)


def _probe(paths: Sequence[str]) -> tuple[Array, list[Finding]]:
    """Return a row of numbers from each file's header, and what is wrong with the files."""
    cells: list[int] = []
    findings = []
    for path in paths:
        try:
            header = read_header(path)
            if not header.ends_properly:
                findings.append(_odd_ending(path))
            if header.format == "GIF":
                findings.append(Finding("gif", path, "is a GIF"))
            cells += header[:-1]
        except BadFileError as error:
            findings.append(Finding(error.code, path, error.message))
            cells += _UNREADABLE
    return np.fromiter(cells, np.int64).reshape(-1, len(_UNREADABLE)), findings


def _odd_ending(path: str) -> Finding:
    """Say why a file does not end with its end marker. Raises if its picture is cut short."""
    from yoloprep.files.pixels import inspect

    inspect(path)
    if jpeg.lacks_end(image_bytes(path)):
        return Finding("unfinished-image", path, "lacks its last bytes, but its picture is there")
    return Finding("trailing-bytes", path, "has bytes after its end marker")


def _with_files(
    dataset: Dataset, source: Source, fractions: bool
) -> tuple[Dataset, dict[int, transforms.Matrix]]:
    """Also gives the matrix for each image whose labels were drawn on something else."""
    images, ledger = dataset.images, source.ledger
    probes = source.context.workers.batches("Reading headers", _probe, images.path.tolist())
    ledger.findings += [finding for _, findings in probes for finding in findings]
    headers = np.concatenate([rows for rows, _ in probes] or [_probe([])[0]])
    stored = headers[:, [_WIDTH, _HEIGHT]]
    orientation = headers[:, _ORIENTATION]
    size = np.where(orientation[:, None] >= 5, stored[:, ::-1], stored)
    usable = stored[:, 0] > 0
    agreed = (images.size == size).all(axis=1) | (images.size == UNSTATED).all(axis=1)
    matrices = {}
    for row in where(usable & ~(agreed & (orientation == 1))):
        stated, real = images.size[row].tolist(), stored[row].tolist()
        verdicts, matrix = _reconcile(stated, real, int(orientation[row]), source, fractions)
        for code, message in verdicts:
            ledger.report(
                code,
                images.origin[row],
                f"{images.stated_name[row]} {message}",
                0,
                images.path[row],
            )
        if matrix is None:
            usable[row] = False
        elif matrix != transforms.IDENTITY:
            matrices[row] = matrix
    dataset = dataset.with_images(
        size=size,
        orientation=orientation.astype(np.int8),
        turn_is_disputed=headers[:, _DISPUTED] > 0,
        bits=(headers[:, _DEEP] * FULL_DEPTH).astype(np.int8),
        bands=headers[:, _BANDS].astype(np.int32),
        file_stat=headers[:, [_LENGTH, _CHANGED]],
        linkable=headers[:, _ENDED] > 0,
        usable=usable,
    )
    bands = headers[usable, _BANDS]
    if dataset.channels is None and len(bands) and 1 < bands.min() == bands.max():
        dataset = replace(dataset, channels=int(bands[0]))
    return dataset, matrices


def _reconcile(
    stated: list[int], stored: list[int], orientation: int, source: Source, fractions: bool
) -> tuple[list[tuple[str, str]], transforms.Matrix | None]:
    """Findings, and the matrix from the labels to the upright image; None if they do not fit."""
    image_sizes = {
        "upright": transforms.stored_size(orientation, stored),
        "stored": (stored[0], stored[1]),
    }
    verdicts = []
    if min(stated) > 0:
        fitting = [name for name, size in image_sizes.items() if _is_scale_of(stated, size)]
    else:
        fitting = list(image_sizes)
        if stated != [UNSTATED, UNSTATED]:
            fault = f"is stated to be {_shown(stated)}" if any(stated) else "has no size, or 0×0"
            verdicts.append(("zero-size", fault))
    if not fitting or too_large(*stated):
        swapped = ", its sides swapped" if stated == stored[::-1] else ""
        message = f"is {_shown(image_sizes['upright'])}, but stated to be {_shown(stated)}{swapped}"
        return [("size-mismatch", message)], None
    drawn_on = fitting[0] if len(fitting) == 1 else source.options.exif
    width, height = image_sizes[drawn_on]
    matrix = transforms.zoom(width, height) if fractions else transforms.IDENTITY
    if min(stated) > 0 and stated != [width, height] and not fractions:
        verdicts.append(("rescaled", f"is {width}×{height}, but stated to be {_shown(stated)}"))
        matrix = transforms.zoom(width / stated[0], height / stated[1])
    if orientation != 1 and drawn_on == "stored":
        verdicts.append(("turned", f"has the EXIF orientation {orientation}"))
        matrix = transforms.chain(matrix, transforms.upright(orientation, *stored))
    elif orientation != 1 and len(fitting) > 1:
        verdicts.append(
            ("exif-assumed", f"has the EXIF orientation {orientation}; taken as upright")
        )
    return verdicts, matrix


def _is_scale_of(stated: Sequence[int], size: Sequence[int]) -> bool:
    """One size is the other times a factor, to within the rounding of a side."""
    if stated[0] == size[0] or stated[1] == size[1]:
        return list(stated) == list(size)
    return abs(stated[0] * size[1] - stated[1] * size[0]) <= max(*stated, *size)


def _shown(size: Sequence[int]) -> str:
    return f"{size[0]}×{size[1]}"
