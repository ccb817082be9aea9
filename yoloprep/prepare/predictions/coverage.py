"""Tell the images in which a model found nothing from those that it was not run on.

Text rows and results lists mention neither kind. A split without any prediction was not run. In
another, a model that often finds only one object will often find none, while one that finds many
in every image will hardly ever.
"""

import numpy as np

from yoloprep.core.arrays import Array
from yoloprep.core.findings import Ledger, counted
from yoloprep.model.dataset import Dataset
from yoloprep.prepare.predictions.read import Predictions
from yoloprep.prepare.same_images import UNMATCHED

# In how many labelled images a model may plausibly find nothing: the sum of these three.
_EMPTY_IN_ANY_SPLIT = 2
_EMPTY_SHARE = 0.1
_EMPTY_PER_SINGLE = 3  # for each image with exactly one prediction


def covered_images(
    predictions: Predictions, rows: Array, labels: Dataset, unpredicted: str, ledger: Ledger
) -> Array:
    """Return a mask of the images that the model was run on. `rows` are those that it mentions."""
    matched = rows != UNMATCHED
    mentioned = np.zeros(len(labels.images), bool)
    mentioned[rows[matched]] = True
    single = np.zeros(len(labels.images), bool)
    single[rows[matched]] = predictions.dataset.counts[matched] == 1

    empty = np.zeros(len(labels.images), bool)
    skipped = np.zeros(len(labels.images), bool)
    for split in np.unique(labels.images.split[mentioned]):
        in_split = labels.images.split == split
        absent = in_split & ~mentioned
        plausible = (
            _EMPTY_IN_ANY_SPLIT
            + _EMPTY_SHARE * in_split.sum()
            + _EMPTY_PER_SINGLE * single[in_split].sum()
        )
        seems_empty = predictions.omits_empty and (labels.counts[absent] > 0).sum() <= plausible
        if unpredicted == "empty" or (unpredicted == "auto" and seems_empty):
            empty |= absent
        else:
            skipped |= absent

    for code, mask in (("nothing-predicted", empty), ("not-predicted", skipped)):
        if unpredicted == "auto" and mask.any():
            images = counted(int(mask.sum()), "image")
            message = f"there is no prediction for {images}, such as {labels.images.key[mask][0]}"
            ledger.report(code, "", message)
    return mentioned | empty
