"""Trace mask files into objects, each named for the value under it."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import compress

import numpy as np

from yoloprep.core.arrays import Array
from yoloprep.core.errors import BadFileError
from yoloprep.core.findings import Ledger
from yoloprep.files.paths import stem_of
from yoloprep.formats.masks.legend import NO_CLASS, Legend
from yoloprep.formats.masks.values import COLOUR, WHITE, read_values, voc_colour
from yoloprep.model.dataset import Dataset
from yoloprep.sources import shapes
from yoloprep.sources.collector import NO_BOX, Collector, collect
from yoloprep.sources.source import Source

_VOC_FOLDER = re.compile(r"(?<=[\\/])segmentation(class|object)(?=[\\/])", re.IGNORECASE)
_VOID = (WHITE, voc_colour(WHITE))
_MOST_FIRST_INDEX = 31  # the least value in use, if classes are numbered and not shades of grey
_MARK = re.compile(r"[_.-](mask|seg|segmentation|gt|label)$", re.IGNORECASE)


def is_voc(path: str) -> bool:
    """Tell whether a mask lies in SegmentationClass or SegmentationObject."""
    return bool(_VOC_FOLDER.search(path))


def holds_instances(path: str) -> bool:
    """Tell whether each value of a mask is one object, and not a class."""
    match = _VOC_FOLDER.search(path)
    return bool(match and match[1].lower() == "object")


def image_name(path: str) -> str:
    """Return `a` for a.png and a_mask.png."""
    return _MARK.sub("", stem_of(path))


def read_regions(source: Source, files: Sequence[str], legend: Legend) -> Dataset:
    """Return an image for each mask, or pair of class and instance masks, without its file.

    The name of each class is its value, as a decimal number.
    """
    voc_files = list(filter(is_voc, files))
    twins = {_VOC_FOLDER.sub("", path): path for path in voc_files if not holds_instances(path)}
    class_masks = {
        path: twins.pop(_VOC_FOLDER.sub("", path), "") for path in filter(holds_instances, files)
    }
    # Folders such as SegmentationClassVisualization only repeat those two.
    chosen = sorted([*class_masks, *twins.values()]) or files
    dataset = collect(source, partial(_parse_file, legend, class_masks), chosen)
    return _without_void(dataset, legend, source.ledger)


def _without_void(dataset: Dataset, legend: Legend, ledger: Ledger) -> Dataset:
    """Leave out the regions that mark borders and doubt. They are not counted as objects.

    White is such a mark if any mask has it beside a small number, and else a class of its own.
    """
    values = list(map(int, dataset.classes))
    image = dataset.objects.image
    value_of_object = np.array(values, int)[dataset.objects.label]
    numbered = image[(value_of_object > 0) & (value_of_object <= _MOST_FIRST_INDEX)]
    is_numbered = np.isin(image[value_of_object == WHITE], numbered).any()
    marks = _VOID if is_numbered else (voc_colour(WHITE),)
    is_void = np.array([value in marks and value not in legend.names for value in values], bool)
    void = is_void[dataset.objects.label]
    ledger.read -= int(void.sum())
    ledger.incomplete.update((file, "") for file in dataset.images.origin[image[void]])
    dataset = replace(dataset, objects=dataset.objects.take(np.flatnonzero(~void)))
    return dataset.relabelled(list(compress(dataset.classes, ~is_void)))


def _parse_file(
    legend: Legend, class_masks: dict[str, str], path: str, collector: Collector
) -> None:
    keep_colours = legend.has_colours or is_voc(path)
    pixels, values = read_values(path, keep_colours=keep_colours)
    height, width = pixels.shape
    collector.begin(image_name(path), width, height)
    if path in class_masks:
        instances = [value for value in values if value not in (0, COLOUR, *_VOID)]
        _add_instances(pixels, instances, class_masks[path], legend, collector)
        return
    for value in values:
        if not legend.is_background(value):
            for ring in shapes.traced(pixels == value, 0, 0):
                collector.add(str(value), NO_BOX, 0, outline=[ring])


def _add_instances(
    pixels: Array, instances: list[int], class_mask: str, legend: Legend, collector: Collector
) -> None:
    """Add each instance, with the commonest class beneath it."""
    classes = np.full(pixels.shape, NO_CLASS)
    if class_mask:
        try:
            classes, _ = read_values(class_mask, keep_colours=True)
        except BadFileError as error:
            raise BadFileError(error.code, f"has a class mask that {error.message}") from None
    if classes.shape != pixels.shape:
        raise BadFileError("size-mismatch", "has another size than its class mask")
    for instance in instances:
        region = pixels == instance
        beneath, counts = np.unique(classes[region], return_counts=True)
        value = int(beneath[counts.argmax()])
        if not legend.is_background(value):  # the background's instance need not be black
            collector.add(str(value), NO_BOX, 0, outline=shapes.traced(region, 0, 0))
