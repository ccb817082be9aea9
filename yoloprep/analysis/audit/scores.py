"""Score predictions against labels, as the COCO benchmark does."""

from collections import Counter
from dataclasses import dataclass

import hotcoco
import numpy as np

from yoloprep.core.arrays import Array
from yoloprep.core.results import Result
from yoloprep.geometry import boxes, matching
from yoloprep.model.dataset import Dataset
from yoloprep.prepare.predictions.images import SAME_PLACE

_MOST_PER_IMAGE = 100  # predictions of one class that COCO scores
_ANY_AREA = [0, 1e10]
_CONFUSION_CONFIDENCE = 0.25  # the least that counts, as in the matrices that trainers draw


@dataclass(frozen=True)
class ClassScore(Result):
    """The average precision for one class. It is None for a class without labels."""

    name: str
    labels: int
    predictions: int
    map: float | None  # over IoU 0.5 to 0.95
    map50: float | None


@dataclass(frozen=True)
class Confusion(Result):
    """How often the model gives another class to the labels of one class."""

    labelled: str
    predicted: str
    count: int


def class_scores(labels: Dataset, predictions: Dataset) -> list[ClassScore]:
    """Score the boxes of each class. Both datasets have the same images and classes."""
    precision = _precision(labels, predictions)
    label_counts = labels.class_counts(~labels.objects.crowd).sum(axis=0).tolist()
    prediction_counts = predictions.class_counts().sum(axis=0).tolist()
    return [
        ClassScore(
            name=name,
            labels=label_counts[label],
            predictions=prediction_counts[label],
            map=float(precision[..., label].mean()) if label_counts[label] else None,
            map50=float(precision[0, :, label].mean()) if label_counts[label] else None,
        )
        for label, name in enumerate(labels.classes)
    ]


def _precision(labels: Dataset, predictions: Dataset) -> Array:
    """Return COCO's precision, with the shape (IoU thresholds, recall levels, classes)."""
    # Ties in confidence are settled by image id, so a COCO source's own order is kept.
    ids = labels.images.id.tolist()
    image_id = np.arange(len(ids))
    if all(isinstance(id, int) for id in ids):
        image_id[sorted(range(len(ids)), key=ids.__getitem__)] = np.arange(len(ids))

    truth = hotcoco.COCO.from_arrays(
        images=[
            {"id": id, "width": width, "height": height}
            for id, (width, height) in zip(
                image_id.tolist(), labels.images.size.tolist(), strict=True
            )
        ],
        categories=[{"id": label, "name": str(label)} for label in range(len(labels.classes))],
        image_ids=image_id[labels.objects.image],
        category_ids=labels.objects.label.astype(np.int64),
        boxes=boxes.to_xywh(labels.objects.box),
        iscrowd=labels.objects.crowd,
    )
    found = predictions.objects
    rows = [image_id[found.image], boxes.to_xywh(found.box), found.score, found.label]
    evaluation = hotcoco.COCOeval(truth, truth.load_res(np.column_stack(rows)), "bbox")
    evaluation.params.areaRng = [_ANY_AREA]
    evaluation.params.areaRngLbl = ["all"]
    evaluation.params.maxDets = [_MOST_PER_IMAGE]
    evaluation.evaluate()
    evaluation.accumulate()
    assert evaluation.eval is not None
    return np.asarray(evaluation.eval["precision"])[..., 0, 0]


def confusions(labels: Dataset, predictions: Dataset) -> list[Confusion]:
    """Count the labels whose surest prediction has another class, the commonest pair first."""
    truth = labels.objects.take(np.flatnonzero(~labels.objects.crowd))
    found = predictions.objects
    found = found.take(np.flatnonzero(found.score >= _CONFUSION_CONFIDENCE))
    pairs = matching.overlapping(truth.image, truth.box, found.image, found.box, SAME_PLACE)
    pairs = pairs.take(matching.one_to_one(pairs, found.score[pairs.second] * pairs.iou))
    both = zip(truth.label[pairs.first].tolist(), found.label[pairs.second].tolist(), strict=True)
    return [
        Confusion(labels.classes[labelled], labels.classes[predicted], count)
        for (labelled, predicted), count in Counter(both).most_common()
        if labelled != predicted
    ]
