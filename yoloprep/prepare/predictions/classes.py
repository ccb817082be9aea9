"""Find the class that each predicted class name or number means.

A number may be a COCO category id, or a position in the class list counted from 0 or from 1. Of
the numberings that know every number, the one that agrees best with the labels is taken.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from yoloprep.core.arrays import Array
from yoloprep.core.errors import abridged
from yoloprep.core.findings import DatasetError, Ledger
from yoloprep.geometry import matching
from yoloprep.model.dataset import Dataset
from yoloprep.model.tables import Objects
from yoloprep.prepare.predictions.images import SAME_PLACE
from yoloprep.prepare.predictions.read import Predictions
from yoloprep.sources.folder_names import fold

_NO_CLASS = -1
# COCO's 80 classes have the ids from 1 to 90, without these.
_UNUSED_COCO_IDS = (12, 26, 29, 30, 45, 66, 68, 69, 71, 83)
_COCO_IDS = [id for id in range(1, 91) if id not in _UNUSED_COCO_IDS]
# A class number clearly stands for a class if it lies on this many labels, and this share has it.
_FEWEST_VOTES = 10
_CLEAR_MAJORITY = 0.9
_FEWEST_VOTES_FOR_DOUBT = 3

Names = list[str | None]  # for each predicted class, its name in the dataset


def match_classes(
    predictions: Predictions, objects: Objects, labels: Dataset, ledger: Ledger
) -> Array:
    """Return the index in `labels.classes` of each object's class, or -1 if it is not there."""
    used = np.unique(objects.label).tolist()
    readings = list(_readings(predictions, labels))
    fewest = min(sum(names[label] is None for label in used) for names in readings)
    fullest = [names for names in readings if sum(names[label] is None for label in used) == fewest]
    predicted, labelled = _votes(objects, labels)
    names = max(fullest, key=lambda each: (_indices(each, labels)[predicted] == labelled).sum())

    stated: Sequence[object] = predictions.class_ids or predictions.dataset.classes
    unknown = abridged(repr(stated[label]) for label in used if names[label] is None)
    if unknown:
        message = f"has the classes {unknown}, which are not among {abridged(labels.classes)}"
        if fewest == len(used):
            raise DatasetError(f"{predictions.path} {message}", ledger.findings)
        ledger.report("unknown-predicted-class", predictions.path, message)
    indices = _indices(names, labels)
    if predictions.class_ids:
        _require_same_order(predictions, indices, predicted, labelled, labels, ledger)
    label: Array = indices[objects.label]
    return label


def _readings(predictions: Predictions, labels: Dataset) -> Iterator[Names]:
    """Yield the names under each way to read the predicted classes, the likeliest first."""
    tables = [table for table in (labels.unfiltered_classes, labels.classes) if table]
    ids = predictions.class_ids
    if not ids:
        known = {name: name for table in tables for name in table}
        folded = {fold(name): name for name in known}
        yield [known.get(name) or folded.get(fold(name)) for name in predictions.dataset.classes]
        return
    numberings = []
    if predictions.is_results_list:
        numberings.append({id: name for name, id in labels.category_ids.items()})
        numberings += [dict(enumerate(table, 1)) for table in tables]
        numberings += [
            dict(zip(_COCO_IDS, table, strict=True))
            for table in tables
            if len(table) == len(_COCO_IDS)
        ]
    numberings += [dict(enumerate(table)) for table in tables]
    if predictions.first_id is not None:
        numberings = [dict(enumerate(table, predictions.first_id)) for table in tables]
    for numbering in numberings or [{}]:
        yield [numbering.get(id) for id in ids]


def _indices(names: Names, labels: Dataset) -> Array:
    index: dict[str | None, int] = {name: number for number, name in enumerate(labels.classes)}
    return np.array([index.get(name, _NO_CLASS) for name in names], np.int32)


def _votes(objects: Objects, labels: Dataset) -> tuple[Array, Array]:
    """Return the classes of the surest prediction on each label, and of those labels."""
    pairs = matching.overlapping(
        labels.objects.image, labels.objects.box, objects.image, objects.box, SAME_PLACE
    )
    pairs = pairs.take(matching.one_to_one(pairs, objects.score[pairs.second]))
    return objects.label[pairs.second], labels.objects.label[pairs.first]


def _require_same_order(
    predictions: Predictions,
    indices: Array,
    predicted: Array,
    labelled: Array,
    labels: Dataset,
    ledger: Ledger,
) -> None:
    """Raise DatasetError if two or more class numbers clearly stand for other classes.

    One alone may be a fault of the labels, and a few votes may be chance. That is only reported,
    and only if the other class is never predicted where it is labelled.
    """
    moved = []
    doubts = []
    agreed = labelled[indices[predicted] == labelled]
    for label in np.flatnonzero(np.bincount(predicted) >= _FEWEST_VOTES_FOR_DOUBT).tolist():
        votes = np.bincount(labelled[predicted == label])
        winner = int(votes.argmax())
        is_clear = votes[winner] >= _CLEAR_MAJORITY * votes.sum()
        if not is_clear or indices[label] in (winner, _NO_CLASS):
            continue
        place = f"{predictions.class_ids[label]} lies on {labels.classes[winner]!r}"
        if votes.sum() >= _FEWEST_VOTES:
            moved.append(place)
        if winner not in agreed:
            doubts.append(f"its class {place}, but was read as {labels.classes[indices[label]]!r}")
    if len(moved) > 1:
        raise DatasetError(
            f"the model numbers its classes in another order than the dataset ({abridged(moved)})."
            " Give the model's order with --classes, such as --classes data.yaml",
            ledger.findings,
        )
    for doubt in doubts:
        ledger.report("class-order", predictions.path, doubt)
