"""Find the labelled image that each predicted image is.

A number may be a COCO id or a file's stem, and both may repeat from split to split. Of the
readings that place the most images, the one whose boxes lie best on the labels is taken.
"""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from yoloprep.core.arrays import Array, where
from yoloprep.core.findings import DatasetError, Ledger
from yoloprep.geometry import matching
from yoloprep.model.dataset import Dataset
from yoloprep.model.tables import TEST, TRAIN, VAL, Objects
from yoloprep.prepare.predictions.read import Predictions
from yoloprep.prepare.same_images import UNMATCHED, plain_stem, plain_stems

SAME_PLACE = 0.5  # the IoU from which two boxes are taken to show one object


def match_images(predictions: Predictions, labels: Dataset, ledger: Ledger) -> Array:
    """Return each predicted image's row in `labels`, or UNMATCHED, which is reported."""
    readings = {rows.tobytes(): rows for rows in _readings(predictions.dataset, labels)}.values()
    most = max((rows != UNMATCHED).sum() for rows in readings)
    names = predictions.dataset.images.stated_name
    if not most:
        raise DatasetError(
            f"the predictions match no image: they name images such as {names[0]!r}, and the"
            f" dataset has images such as {labels.images.key[0]!r}. Name the dataset that the"
            " model was run on as SRC",
            ledger.findings,
        )
    fullest = [rows for rows in readings if (rows != UNMATCHED).sum() == most]
    if len(fullest) > 1:
        fullest = [max(fullest, key=lambda rows: _agreement(predictions, rows, labels))]
    rows = fullest[0]

    unmatched = where(rows == UNMATCHED)
    were_left_out = len(unmatched) <= ledger.images_dropped.total()
    code = "unused-predictions" if were_left_out else "unknown-image"
    for row in unmatched:
        message = f"has predictions for {names[row]}, which matches no single labelled image"
        ledger.report(code, predictions.dataset.images.origin[row], message)
    return np.where(predictions.dataset.images.usable, rows, UNMATCHED)


def placed(predictions: Predictions, rows: Array, labels: Dataset) -> Objects:
    """Return the objects of the matched images, in the pixels of the labelled images `rows`."""
    dataset = predictions.dataset
    objects = dataset.objects.take(np.flatnonzero(rows[dataset.objects.image] != UNMATCHED))
    size = labels.images.size[rows]
    stated = np.ones_like(size) if predictions.fractions else dataset.images.size
    scale = size / np.where(stated > 0, stated, size)
    if (scale != 1).any():
        matrices = np.zeros((len(rows), 9))
        matrices[:, [0, 4]] = scale
        matrices[:, 8] = 1
        objects = objects.moved(matrices[objects.image])
    return replace(objects, image=rows[objects.image])


def _readings(predicted: Dataset, labels: Dataset) -> Iterator[Array]:
    """Yield the rows in `labels` under each way to read the names, the likeliest first."""
    stems = plain_stems(labels)
    wanted = [plain_stem(name) for name in predicted.images.stated_name]
    keys: list[tuple[Sequence[Hashable], Sequence[Hashable]]] = []
    if [str(id) for id in predicted.images.id] == predicted.images.stated_name.tolist():
        keys.append((predicted.images.stated_name.tolist(), [str(id) for id in labels.images.id]))
    keys.append((wanted, stems))
    keys.append((wanted, [stem.lstrip("0") or "0" for stem in stems]))  # a number loses its zeros
    keys.append((wanted, [plain_stem(name) for name in labels.images.name]))
    keys.append(
        (
            list(zip(predicted.images.split.tolist(), wanted, strict=True)),
            list(zip(labels.images.split.tolist(), stems, strict=True)),
        )
    )
    split = labels.images.split
    for among in (np.ones(len(split), bool), split == VAL, split == TEST, split == TRAIN):
        for predicted_keys, label_keys in keys:
            yield _look_up(predicted_keys, label_keys, where(among))


def _look_up(wanted: Sequence[Hashable], keys: Sequence[Hashable], among: list[int]) -> Array:
    """Return the row, of those `among`, with each wanted key. A key that repeats matches none."""
    uses = Counter(keys[row] for row in among)
    requests = Counter(wanted)
    rows = {keys[row]: row for row in among if uses[keys[row]] == requests[keys[row]] == 1}
    return np.array([rows.get(key, UNMATCHED) for key in wanted], np.int64)


def _agreement(predictions: Predictions, rows: Array, labels: Dataset) -> float:
    """Add up the confidence of the predictions that lie on a label."""
    objects = placed(predictions, rows, labels)
    pairs = matching.overlapping(
        labels.objects.image, labels.objects.box, objects.image, objects.box, SAME_PLACE
    )
    return float((objects.score[pairs.second] * pairs.iou).sum())
