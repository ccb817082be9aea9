"""The HTML page that shows changed images side by side."""

from dataclasses import dataclass, replace
from itertools import chain, zip_longest
from typing import NamedTuple

import numpy as np
from PIL import ImageDraw

from yoloprep.analysis.diff import Comparison, Diff
from yoloprep.analysis.diff_text import (
    describe_class,
    describe_image,
    describe_not_compared,
    describe_object,
)
from yoloprep.core.arrays import Array
from yoloprep.model.dataset import Dataset
from yoloprep.model.tables import SPLITS
from yoloprep.prepare.same_images import UNMATCHED
from yoloprep.visualization import pages
from yoloprep.visualization.pictures import labelled_pictures
from yoloprep.workers import Workers

_MAX_IMAGES = 60  # so that even noise keeps the page under 10 MB
_MAX_LINES = 12  # for one image
_MAX_CLASSES = 200
_PICTURE_SIDE = 520  # the longer side, in pixels
_UNCHANGED_COLOUR = (255, 255, 255, 130)

ImagePair = tuple[int, int]  # the old row and the new row; one may be UNMATCHED
# For each list of changes, such as ("objects", "added"), the images of its entries.
PairsByChange = dict[tuple[str, str], list[ImagePair]]


class Line(NamedTuple):
    """One change in words."""

    kind: str
    text: str


@dataclass(frozen=True)
class Figure:
    """An image as one of the two datasets has it."""

    image: str
    split: str
    size: list[int]  # width and height
    url: str


class Card(NamedTuple):
    """An image before and after, and what changed in it."""

    before: Figure | None
    after: Figure | None
    lines: list[Line]


def render_diff(comparison: Comparison, result: Diff, workers: Workers) -> bytes:
    """Return the page for a comparison, whose changes `result` lists."""
    pairs_by_change = _image_pairs(comparison)
    differing = _interleave(pairs_by_change)
    lines = _describe_changes(differing[:_MAX_IMAGES], pairs_by_change, result)
    return pages.render_template(
        "diff.html",
        title=f"{pages.dataset_title(comparison.old)} → {pages.dataset_title(comparison.new)}",
        diff=result,
        not_compared=describe_not_compared(result.not_compared),
        classes=[
            (kind, entry["class"], describe_class(kind, entry))
            for kind, entries in result.classes.items()
            for entry in entries
        ],
        differing_count=len(differing),
        cards=_cards(comparison, lines, workers),
        max_lines=_MAX_LINES,
        max_classes=_MAX_CLASSES,
    )


def _image_pairs(comparison: Comparison) -> PairsByChange:
    """Find the images of every change, in the order of the entries of `Diff`."""
    old_row = comparison.old_row
    matched = np.flatnonzero(old_row != UNMATCHED)
    new_row = np.full(len(comparison.old.images), UNMATCHED)
    new_row[old_row[matched]] = matched

    def of_new(rows: Array) -> list[ImagePair]:
        return list(zip(old_row[rows].tolist(), rows.tolist(), strict=True))

    def of_old(rows: Array) -> list[ImagePair]:
        return list(zip(rows.tolist(), new_row[rows].tolist(), strict=True))

    changes = comparison.objects
    new_image = comparison.new.objects.image
    return {
        **{("images", kind): of_new(rows) for kind, rows in comparison.new_images.items()},
        ("images", "removed"): of_old(comparison.removed_images),
        ("objects", "relabelled"): of_new(new_image[changes.relabelled[:, 1]]),
        ("objects", "flagged"): of_new(new_image[changes.flagged[:, 1]]),
        ("objects", "moved"): of_new(new_image[changes.moved[:, 1]]),
        ("objects", "removed"): of_old(comparison.old.objects.image[changes.removed]),
        ("objects", "added"): of_new(new_image[changes.added]),
    }


def _interleave(pairs_by_change: PairsByChange) -> list[ImagePair]:
    """List each image once. The kinds of change take turns, so a rare kind comes early too."""
    in_turn = chain.from_iterable(zip_longest(*pairs_by_change.values()))
    return list(dict.fromkeys(pair for pair in in_turn if pair is not None))


def _describe_changes(
    shown: list[ImagePair], pairs_by_change: PairsByChange, result: Diff
) -> dict[ImagePair, list[Line]]:
    """Put the changes of each shown image in words."""
    lines: dict[ImagePair, list[Line]] = {pair: [] for pair in shown}
    for (subject, kind), pairs in pairs_by_change.items():
        describe = describe_image if subject == "images" else describe_object
        entries = getattr(result, subject)[kind]
        for pair, entry in zip(pairs, entries, strict=True):
            if pair in lines:
                lines[pair].append(Line(kind, describe(kind, entry)))
    return lines


def _cards(
    comparison: Comparison, lines: dict[ImagePair, list[Line]], workers: Workers
) -> list[Card]:
    """Draw both sides of each image that has lines."""
    changes = comparison.objects
    edited = np.concatenate([changes.moved, changes.relabelled, changes.flagged])
    old_changed = np.concatenate([changes.removed, edited[:, 0]])
    new_changed = np.concatenate([changes.added, edited[:, 1]])
    before = _figures(comparison.old, [old for old, _ in lines], old_changed, workers)
    after = _figures(comparison.new, [new for _, new in lines], new_changed, workers)
    return [Card(before.get(old), after.get(new), lines[old, new]) for old, new in lines]


def _figures(
    dataset: Dataset, image_rows: list[int], changed_objects: Array, workers: Workers
) -> dict[int, Figure]:
    """Draw each image, by its row, with changed objects in colour and the others as faint boxes."""
    rows = np.setdiff1d(image_rows, [UNMATCHED]).astype(np.int64)
    images = dataset.images
    objects = dataset.objects
    unchanged = np.ones(len(objects), bool)
    unchanged[changed_objects] = False
    only_changed = replace(dataset, objects=objects.take(np.flatnonzero(~unchanged)))
    pictures = labelled_pictures(only_changed.take(rows), _PICTURE_SIDE, workers)

    figures = {}
    for row, picture in zip(rows.tolist(), pictures, strict=True):
        in_image = slice(dataset.starts[row], dataset.starts[row + 1])
        scale = np.tile(picture.size / images.size[row], 2)
        pen = ImageDraw.Draw(picture, "RGBA")
        for box in objects.box[in_image][unchanged[in_image]] * scale:
            pen.rectangle(box.tolist(), outline=_UNCHANGED_COLOUR)
        figures[row] = Figure(
            image=images.key[row],
            split=SPLITS[images.split[row]],
            size=images.size[row].tolist(),
            url=pages.data_url(picture),
        )
    return figures
