"""Keep an image without objects only where the source or the user's filter says it is empty."""

import numpy as np

from yoloprep.core.arrays import Array, where
from yoloprep.core.findings import Ledger, counted
from yoloprep.files.paths import name_of
from yoloprep.files.run_record import has_run_record
from yoloprep.formats.reader import Reader
from yoloprep.formats.unread.overlooked import lacks_label_file
from yoloprep.model.dataset import Dataset
from yoloprep.model.tables import SPLITS
from yoloprep.sources.source import Source


def only_stated(source: Source, dataset: Dataset, reader: Reader) -> Dataset:
    """Leave out the images that nobody has labelled, as opposed to those labelled as empty."""
    ledger = source.ledger
    dataset = _without_unlabelled_splits(source, dataset, reader)
    unlabelled = lacks_label_file(dataset) & dataset.images.usable
    fate = "counts as an image without objects" if reader.omits_backgrounds else "was left out"
    for path in dataset.images.path[unlabelled]:
        ledger.report("no-label-file", path, f"has no label file, so it {fate}")
    if reader.omits_backgrounds:
        return dataset
    return dataset.without_images(unlabelled, "no-label-file", ledger)


def _without_unlabelled_splits(source: Source, dataset: Dataset, reader: Reader) -> Dataset:
    images = dataset.images
    labelled = ~lacks_label_file(dataset)
    # A file that lists a whole split and no object withholds its labels, unless we wrote it.
    is_ours = has_run_record(source.home)
    if reader.lists_images and len(dataset.objects) and not is_ours:
        labelled = (dataset.counts > 0) | ~images.usable | _incomplete(dataset, source.ledger)
    unlabelled = np.zeros(len(images), bool)
    for split, name in enumerate(SPLITS):
        members = images.split == split
        if members.any() and not labelled[members].any():
            size = counted(int(members.sum()), "image")
            message = f"has no labels for its {name} split of {size}"
            source.ledger.report("unlabelled-split", source.name, message)
            unlabelled |= members
    return dataset.without_images(unlabelled, "unlabelled-split", source.ledger)


def without_uncarried(dataset: Dataset, mask: Array, reason: str, ledger: Ledger) -> Dataset:
    """Drop objects that no label can carry, and remember that their images still show them."""
    rows = dataset.objects.image[mask]
    images = dataset.images
    ledger.incomplete.update(zip(images.origin[rows], images.stated_name[rows], strict=True))
    return dataset.without_objects(mask, reason, ledger)


def without_incomplete(dataset: Dataset, ledger: Ledger) -> Dataset:
    """Leave out the images that have no label left, but show an object that could have none."""
    images = dataset.images
    incomplete = _incomplete(dataset, ledger)
    for row in where(incomplete):
        name = name_of(images.path[row] or images.stated_name[row])
        message = f"{name} has only objects that this output has no label for"
        ledger.report("no-object-left", images.origin[row], message, 0, images.path[row])
    return dataset.without_images(incomplete, "no-object-left", ledger)


def _incomplete(dataset: Dataset, ledger: Ledger) -> Array:
    """Return a mask of the images that have no objects, though their labels gave them some."""
    images = dataset.images
    mask = np.zeros(len(images), bool)
    for row in where(dataset.counts == 0):
        origin = images.origin[row]
        mask[row] = not ledger.incomplete.isdisjoint(
            [(origin, ""), (origin, images.stated_name[row])]
        )
    return mask
