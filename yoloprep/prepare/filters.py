"""Drop the objects that options rule out: by class, flag, confidence or size."""

import numpy as np

from yoloprep.core.arrays import Array
from yoloprep.core.findings import DatasetError, Ledger
from yoloprep.geometry import boxes
from yoloprep.model.dataset import Dataset
from yoloprep.prepare import backgrounds
from yoloprep.settings.options import ClassOptions

_ROUNDING = 0.01  # pixels that a side may have lost in a label file
_REMEDIES = {
    "class-filter": "check the classes in --keep and --drop",
    "crowd": "use --crowd keep",
    "difficult": "use --difficult keep",
    "low-score": "use a lower --min-score",
    "min-box": "use a lower --min-box",
}


def by_flag_and_score(
    dataset: Dataset, options: ClassOptions, flags_crowds: bool, ledger: Ledger
) -> Dataset:
    """Apply --crowd, --difficult and --min-score. `flags_crowds` is whether the output can."""
    if options.crowd == "drop":
        dataset = drop(dataset, dataset.objects.crowd, "crowd", options, ledger)
    elif options.crowd is None and not flags_crowds:
        crowds = dataset.objects.crowd
        if len(crowds) and crowds.all():
            raise DatasetError(
                "every object is marked as a crowd; to keep them, add --crowd keep", ledger.findings
            )
        # This is our default and not the user's filter, so it makes no backgrounds.
        dataset = backgrounds.without_uncarried(dataset, crowds, "crowd", ledger)
    if options.min_score and np.isnan(dataset.objects.score).all():
        ledger.report("no-scores", "", "no object has a confidence")
    if options.difficult == "drop":
        dataset = drop(dataset, dataset.objects.difficult, "difficult", options, ledger)
    return drop(dataset, dataset.objects.score < options.min_score, "low-score", options, ledger)


def by_size(dataset: Dataset, options: ClassOptions, ledger: Ledger) -> Dataset:
    """Apply --min-box to boxes that have been clipped to their images."""
    if not options.min_box:
        return dataset
    small = boxes.sides(dataset.objects.box).min(axis=1) < options.min_box - _ROUNDING
    return drop(dataset, small, "min-box", options, ledger)


def drop(
    dataset: Dataset, mask: Array, reason: str, options: ClassOptions, ledger: Ledger
) -> Dataset:
    """Drop the objects of a mask, and with --emptied drop, the images that this empties."""
    if not mask.any():
        return dataset
    if mask.all():
        message = f"every object was filtered out; {_REMEDIES[reason]}"
        raise DatasetError(message, ledger.findings)
    had_objects = dataset.counts > 0
    dataset = dataset.without_objects(mask, reason, ledger)
    if options.emptied == "keep":
        return dataset
    return dataset.without_images(had_objects & (dataset.counts == 0), "emptied", ledger)
