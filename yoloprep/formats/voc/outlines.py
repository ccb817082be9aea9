"""Give the boxes of a VOC dataset the outlines that its masks hold."""

from dataclasses import replace

import numpy as np

from yoloprep.core.arrays import Array, stable_order, where
from yoloprep.files.paths import folder_of, name_of, stem_of
from yoloprep.geometry import boxes
from yoloprep.geometry.outlines import Outlines
from yoloprep.model.dataset import Dataset
from yoloprep.model.tables import Objects
from yoloprep.sources import class_lists
from yoloprep.sources.pairing import Pairing
from yoloprep.sources.source import Source
lazy from yoloprep.formats.masks.legend import Legend, legend_of
lazy from yoloprep.formats.masks.reader import mask_files
lazy from yoloprep.formats.masks.regions import holds_instances, is_voc, read_regions

_LEAST_IOU = 0.25  # of a region with its box; VOC's void border makes small regions much smaller
_LEAST_SHARE = 0.9  # of a further part, that lies in its object's box


def with_outlines(source: Source, dataset: Dataset) -> Dataset:
    """Return the dataset with outlines, and with an object for each region that has no box.

    For the task segment, images that have only boxes are left out. Other tasks read just the
    masks of images without boxes, which would otherwise pass for backgrounds.
    """
    wants_outlines = source.options.task == "segment"
    images = dataset.images
    empty = (dataset.counts == 0) & (images.origin != images.path)
    if not wants_outlines and not empty.any():
        return dataset
    files = list(filter(is_voc, mask_files(source)))
    if not wants_outlines:
        stems = set(map(stem_of, images.path[empty]))
        files = [file for file in files if stem_of(file) in stems]
    if not files:
        return dataset
    legend = _legend(source, dataset)
    regions = read_regions(source, files, legend)
    source.ledger.read -= len(regions.objects)  # most are objects that have been counted
    names = np.array([legend.names.get(int(value), "") for value in regions.classes], object)
    masks = _mask_of_each_image(source, dataset, regions)
    usable = dataset.images.usable.copy()
    owners = np.full(len(regions.objects), -1)
    new_images = np.full(len(regions.objects), -1)  # of the regions that have no box
    for image, mask in masks.items():
        usable[image] &= _fits(source, dataset, image, regions, mask)
        rows = np.arange(*dataset.starts[image : image + 2])
        own = np.arange(*regions.starts[mask : mask + 2])
        own_names = names[regions.objects.label[own]]
        box_names = np.array([dataset.classes[n] for n in dataset.objects.label[rows]], object)
        same_class = (box_names[:, None] == own_names) | (own_names == "")
        whole = holds_instances(regions.images.origin[mask])
        found = _owners(dataset.objects.box[rows], regions.objects.box[own], same_class, whole)
        owners[own[found >= 0]] = rows[found[found >= 0]]
        new_images[own[found < 0]] = image
    dataset = _with_rings(dataset.with_images(usable=usable), regions.objects.outline, owners)
    dataset = _with_new_objects(source, dataset, regions, new_images, legend)
    return _without_unmasked(source, dataset, list(masks)) if wants_outlines else dataset


def _legend(source: Source, dataset: Dataset) -> Legend:
    """Return the legend of a list that gives the masks' values, or else VOC's own if it fits."""
    legend = legend_of(source)
    if any(map(class_lists.is_background, legend.names.values())) or source.options.names:
        return legend
    standard = class_lists.from_option("voc", None)
    return Legend.of(standard if set(dataset.classes) <= set(standard) else ())


def _mask_of_each_image(source: Source, dataset: Dataset, regions: Dataset) -> dict[int, int]:
    """Return the row in `regions.images` for each row of `dataset.images` that has a mask."""
    rows = {path: row for row, path in enumerate(dataset.images.path.tolist())}
    files = regions.images.origin.tolist()
    found = Pairing(source).find([(folder_of(file), name_of(file), "") for file in files])
    masks = {}
    for mask, paths in enumerate(found):
        if len(paths) == 1 and paths[0] in rows:
            masks[rows[paths[0]]] = mask
        else:
            source.ledger.report("missing-image", files[mask], "is the mask of no labelled image")
    return masks


def _fits(source: Source, dataset: Dataset, image: int, regions: Dataset, mask: int) -> bool:
    """Tell whether a mask is readable, and of the size that the XML states. Report another size."""
    if not regions.images.usable[mask]:
        return False
    stated = dataset.images.size[image].tolist()
    size = regions.images.size[mask].tolist()
    if min(stated) <= 0 or stated == size:
        return True
    message = f"is {size[0]}×{size[1]}, but its XML file states {stated[0]}×{stated[1]}"
    source.ledger.report("size-mismatch", regions.images.origin[mask], message)
    return False


def _owners(box: Array, region_box: Array, same_class: Array, whole: bool) -> Array:
    """Return the index among N boxes for each of M regions, or -1. `same_class` is (N, M).

    The pairs that overlap best are made first. Unless each region is a `whole` object, one that
    is left joins the smallest box around it.
    """
    owners = np.full(len(region_box), -1)
    if not same_class.any():
        return owners
    box = boxes.ordered(box)
    rows, columns = np.nonzero(same_class)
    ious = boxes.ious(box[rows], region_box[columns])
    for pair in np.argsort(-ious, kind="stable")[: (ious >= _LEAST_IOU).sum()]:
        if owners[columns[pair]] < 0 and rows[pair] not in owners:
            owners[columns[pair]] = rows[pair]
    around = same_class & (boxes.shares_within(box, region_box) >= _LEAST_SHARE)
    for column in where(owners < 0):
        free = [row for row in where(around[:, column]) if not whole or row not in owners]
        if free:
            owners[column] = free[boxes.areas(box[free]).argmin()]
    return owners


def _with_rings(dataset: Dataset, outline: Outlines, owners: Array) -> Dataset:
    """Give each object the rings of the regions that it owns, unless it has a polygon."""
    rings: dict[int, list[Array]] = {}
    has_polygon = dataset.objects.outline.present
    for region in where(owners >= 0):
        if not has_polygon[owners[region]]:
            rings.setdefault(owners[region], []).extend(outline.rings(region))
    rows = np.array(list(rings), int)
    traced = Outlines.of(list(rings.values()))
    return dataset.with_objects(outline=dataset.objects.outline.replaced(rows, traced))


def _with_new_objects(
    source: Source, dataset: Dataset, regions: Dataset, images: Array, legend: Legend
) -> Dataset:
    """Add the regions that have a row in `images`. One without a name spoils its image."""
    rows = np.flatnonzero(images >= 0)
    source.ledger.read += len(rows)
    added = regions.objects.take(rows)
    values = [int(regions.classes[label]) for label in added.label]
    names = [legend.name_of(value) for value in values]
    classes = tuple(dict.fromkeys([*dataset.classes, *names]))
    labels = np.array([classes.index(name) for name in names], np.int32)
    objects = Objects.concat([dataset.objects, replace(added, image=images[rows], label=labels)])
    unnamed = np.zeros(len(objects), bool)
    unnamed[len(dataset.objects) :] = [value not in legend.names for value in values]
    order = stable_order(objects.image)
    dataset = replace(dataset, classes=classes, objects=objects.take(order))
    fault = "is in the mask, but has no box, and no labelmap.txt names it"
    dataset.report_objects(unnamed[order], "unknown-class", fault, source.ledger)
    return dataset.mark_unusable(unnamed[order])


def _without_unmasked(source: Source, dataset: Dataset, masked: list[int]) -> Dataset:
    """Leave out the images that have only boxes. VOC itself has masks for one image in six."""
    images = dataset.images
    unmasked = (dataset.counts > 0) & images.usable
    unmasked[masked] = False
    unmasked[dataset.objects.image[dataset.objects.outline.present]] = False
    for row in where(unmasked):
        source.ledger.report("no-mask", images.origin[row], "has boxes, but no mask")
    source.left_out.update(images.path[unmasked])
    return dataset.without_images(unmasked, "no-mask", source.ledger)
