"""One self-contained HTML page that shows changed images side by side."""

import os
from collections import defaultdict
from dataclasses import replace
from itertools import chain, zip_longest
from typing import Any

import numpy as np
from PIL import ImageDraw

from yoloprep.analysis.diff import Comparison, Diff, image_entries
from yoloprep.analysis.diff_text import (
    describe_class,
    describe_image,
    describe_not_compared,
    describe_object,
)
from yoloprep.core.arrays import Array
from yoloprep.core.version import VERSION
from yoloprep.model.dataset import Dataset
from yoloprep.prepare.same_images import UNMATCHED
from yoloprep.sources.source import ReadContext
from yoloprep.visualization import saving
from yoloprep.visualization.preview import pictures
from yoloprep.visualization.report import _data_url, _template

_MOST_IMAGES = 60  # so that even noise keeps the page under 10 MB
_MOST_LINES = 12  # for one image
_MOST_CLASSES = 200
_SIDE = 520  # the longer side of a picture
_UNCHANGED = (255, 255, 255, 130)

ImagePair = tuple[int, int]  # the old row and the new row; one may be UNMATCHED


def render_page(comparison: Comparison, result: Diff, context: ReadContext) -> str:
    old = comparison.old
    new = comparison.new
    changes = comparison.objects
    pairs_of = _image_pairs(comparison)
    # Each kind of change takes its turn, so that a common kind does not crowd out the others.
    in_turn = filter(None, chain.from_iterable(zip_longest(*pairs_of.values())))
    differing = list(dict.fromkeys(in_turn))
    shown = differing[:_MOST_IMAGES]

    lines = defaultdict[ImagePair, list[tuple[str, str]]](list)
    wanted = set(shown)
    for (subject, kind), pairs in pairs_of.items():
        describe = describe_image if subject == "images" else describe_object
        for pair, entry in zip(pairs, getattr(result, subject)[kind], strict=True):
            if pair in wanted:
                lines[pair].append((kind, describe(kind, entry)))

    edited = np.concatenate([changes.moved, changes.relabelled, changes.flagged])
    before = _figures(old, [row for row, _ in shown], np.r_[changes.removed, edited[:, 0]], context)
    after = _figures(new, [row for _, row in shown], np.r_[changes.added, edited[:, 1]], context)
    template = _template().environment.get_template("diff.html")
    return template.render(
        signature=saving.SIGNATURE,
        version=VERSION,
        titles=[" + ".join(map(os.path.basename, dataset.roots)) for dataset in (old, new)],
        diff=result,
        not_compared=describe_not_compared(result.not_compared),
        classes=[
            (kind, entry["class"], describe_class(kind, entry))
            for kind, entries in result.classes.items()
            for entry in entries
        ],
        differing=len(differing),
        cards=[(before.get(pair[0]), after.get(pair[1]), lines[pair]) for pair in shown],
        most_lines=_MOST_LINES,
        most_classes=_MOST_CLASSES,
    )


def _image_pairs(comparison: Comparison) -> dict[tuple[str, str], list[ImagePair]]:
    """For each list of changes, such as ("objects", "added"), the images of its entries."""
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


def _figures(
    dataset: Dataset, image_rows: list[int], changed_objects: Array, context: ReadContext
) -> dict[int, dict[str, Any]]:
    """Each image by its row, with changed objects in colour and the others as faint boxes."""
    rows = np.setdiff1d(image_rows, [UNMATCHED]).astype(np.int64)
    objects = dataset.objects
    unchanged = np.ones(len(objects), bool)
    unchanged[changed_objects] = False
    changed = replace(dataset, objects=objects.take(np.flatnonzero(~unchanged)))
    drawn = pictures(changed.take(rows), _SIDE, context)
    figures = {}
    for row, picture, entry in zip(rows.tolist(), drawn, image_entries(dataset, rows), strict=True):
        own = slice(dataset.starts[row], dataset.starts[row + 1])
        scale = np.tile(picture.size / dataset.images.size[row], 2)
        pen = ImageDraw.Draw(picture, "RGBA")
        for box in objects.box[own][unchanged[own]] * scale:
            pen.rectangle(box.tolist(), outline=_UNCHANGED)
        figures[row] = entry | {"url": _data_url(picture)}
    return figures
