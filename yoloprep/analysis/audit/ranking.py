"""Rank the places where labels and predictions disagree, the likeliest faults of the labels first.

Each label is paired with at most one prediction, and the pairing gives the kind of disagreement.
Annotators spoil some small share of the cases that would have agreed, and the model's own mistakes
make up the other disagreements. So a disagreement is the likelier to be a fault of the labels, the
more often like cases agree for each one that disagrees in this way. Those odds give the score.
"""

from typing import NamedTuple

import numpy as np

from yoloprep.analysis.audit.odds import Cases, logistic, logit
from yoloprep.core.arrays import Array, spans
from yoloprep.geometry import boxes, matching
from yoloprep.geometry.matching import Pairs
from yoloprep.model.dataset import Dataset
from yoloprep.model.tables import Objects
from yoloprep.prepare.predictions.images import SAME_PLACE

KINDS = ("missing", "wrong-class", "misplaced", "unsupported")
MISSING, WRONG_CLASS, MISPLACED, UNSUPPORTED = range(4)
# How often annotators are assumed to make each kind of fault. They mostly overlook objects, and
# seldom draw a box far off, or round nothing.
_FREQUENCY = np.array([1, 0.5, 0.15, 0.15])
NONE = -1  # in place of a row

_TOUCHING = 0.1  # the IoU below which two boxes have nothing to do with each other
_WELL_PLACED = 0.75  # COCO's strict IoU
_OTHER_CLASS_WEIGHT = 0.5  # when pairing, a label prefers a prediction of its own class
_SUPPORTED = 0.1  # confidence × IoU, from which a prediction bears a label out
_LOOSE_LEVELS = (0.3, 0.5, 0.7)  # IoUs at which the odds of a loose box are fitted
_LEAST = 0.01  # for a factor of the odds
_IN_CROWD = 0.5  # the share of a prediction that lies in a crowd region, as COCO has it


class Ranking(NamedTuple):
    """Columns with a row for each suspect, the most suspicious first."""

    kind: Array  # index into KINDS
    score: Array  # from 0 to 1
    image: Array  # row among the images
    label: Array  # row among the labels' objects, or NONE
    prediction: Array  # row among the predictions' objects, or NONE
    iou: Array  # of the two, or 0


def rank(labels: Dataset, predictions: Dataset) -> Ranking:
    """Find the suspects. Both datasets have the same images and classes."""
    label_rows = np.flatnonzero(~labels.objects.crowd)
    has_area = boxes.sides(predictions.objects.box).min(axis=1) > 0
    prediction_rows = np.flatnonzero(has_area & ~_in_crowds(labels, predictions))
    truth = labels.objects.take(label_rows)
    found = predictions.objects.take(prediction_rows)
    suspects = _suspects(truth, found)
    suspects = suspects._replace(
        label=np.r_[label_rows, NONE][suspects.label],
        prediction=np.r_[prediction_rows, NONE][suspects.prediction],
    )
    order = np.argsort(-suspects.score, kind="stable")
    return Ranking(*(values[order] for values in suspects))


def _in_crowds(labels: Dataset, predictions: Dataset) -> Array:
    """Mark the predictions that lie in a crowd region of their class."""
    found = predictions.objects
    crowds = np.flatnonzero(labels.objects.crowd)
    image = labels.objects.image[crowds]
    crowd = crowds.repeat(predictions.counts[image])
    rows = spans(predictions.starts[image], predictions.counts[image])
    shared = boxes.areas(boxes.clipped(found.box[rows], labels.objects.box[crowd]))
    inside = shared >= _IN_CROWD * boxes.areas(found.box[rows])
    mask = np.zeros(len(found), bool)
    mask[rows[inside & (found.label[rows] == labels.objects.label[crowd])]] = True
    return mask


def _suspects(truth: Objects, found: Objects) -> Ranking:
    """Return the disagreements that are rarer than agreement, in any order."""
    pairs = matching.overlapping(truth.image, truth.box, found.image, found.box, _TOUCHING)
    same_class = truth.label[pairs.first] == found.label[pairs.second]
    partner, iou = _partners(pairs, same_class, truth, found)

    odds_by_kind = _prediction_odds(truth, found, pairs, partner, iou)
    kind = (odds_by_kind + np.log(_FREQUENCY[:UNSUPPORTED, None])).argmax(axis=0)
    log_odds = odds_by_kind[kind, np.arange(len(found))]
    rows = np.flatnonzero(log_odds > 0)
    rows = np.setdiff1d(rows, _repeats(found, rows[kind[rows] == MISSING]))
    partner[kind == MISSING] = NONE
    iou[kind == MISSING] = 0

    label_odds = _label_odds(truth, found, pairs.take(np.flatnonzero(same_class)))
    unsupported = np.setdiff1d(np.flatnonzero(label_odds > 0), partner[rows])
    count = len(unsupported)
    kinds = np.r_[kind[rows], np.full(count, UNSUPPORTED)]
    return Ranking(
        kind=kinds,
        score=logistic(np.r_[log_odds[rows], label_odds[unsupported]] + np.log(_FREQUENCY[kinds])),
        image=np.r_[found.image[rows], truth.image[unsupported]],
        label=np.r_[partner[rows], unsupported],
        prediction=np.r_[rows, np.full(count, NONE)],
        iou=np.r_[iou[rows], np.zeros(count)],
    )


def _prediction_odds(
    truth: Objects, found: Objects, pairs: Pairs, partner: Array, iou: Array
) -> Array:
    """Return (3, N) log odds that each prediction shows a missing, wrong or misplaced label."""
    same_class = np.r_[truth.label, NONE][partner] == found.label
    cases = Cases(
        features=np.column_stack([logit(found.score), _size_features(found)]),
        prior=np.array([1, 0, 0]),  # the confidence is taken at its word
        label=found.label,
        agrees=same_class & (iou >= SAME_PLACE),
    )
    log_odds = np.full((UNSUPPORTED, len(found)), -np.inf)

    nearest = _greatest(pairs.second, pairs.iou, len(found))
    alone = (nearest < SAME_PLACE) & ~(same_class & (iou >= _LOOSE_LEVELS[0]))
    log_odds[MISSING, alone] = cases.log_odds(alone)[alone] + np.log(1 - nearest[alone])

    other_class = (partner != NONE) & ~same_class
    log_odds[WRONG_CLASS, other_class] = cases.log_odds(other_class)[other_class]

    # Nearly the same box is no fault, and a distant one is rather another object.
    loose = same_class & (iou < _WELL_PLACED)
    plausible = np.interp(iou[loose], (_TOUCHING, SAME_PLACE, _WELL_PLACED), (_LEAST, 1, _LEAST))
    log_odds[MISPLACED, loose] = np.log(plausible)
    for level, one_hot in zip(_LOOSE_LEVELS, np.eye(len(_LOOSE_LEVELS)), strict=True):
        share = np.interp(iou[loose], _LOOSE_LEVELS, one_hot)
        log_odds[MISPLACED, loose] += share * cases.log_odds(same_class & (iou < level))[loose]
    return log_odds


def _label_odds(truth: Objects, found: Objects, own_class: Pairs) -> Array:
    """Return the log odds that each label has no object, from the predictions of its class."""
    strength = found.score[own_class.second] * own_class.iou
    lack = 1 - _greatest(own_class.first, strength, len(truth)) / _SUPPORTED
    unsupported = lack > 0
    cases = Cases(
        features=_size_features(truth),
        prior=np.array([0, 1]),  # a model finds most objects
        label=truth.label,
        agrees=~unsupported,
    )
    log_odds = cases.log_odds(unsupported) + np.log(np.maximum(lack, _LEAST))
    judged: Array = np.where(unsupported & ~truth.difficult, log_odds, -np.inf)
    return judged


def _greatest(rows: Array, values: Array, count: int) -> Array:
    """Return for each of `count` rows the greatest of its values, or 0."""
    greatest = np.zeros(count)
    np.maximum.at(greatest, rows, values)
    return greatest


def _size_features(objects: Objects) -> Array:
    """Return (N, 2): the logarithm of each box's side beside the mean of those, and a constant."""
    log_side = np.log(boxes.areas(objects.box)) / 2
    mean = log_side.sum() / max(1, len(objects))
    return np.column_stack([log_side - mean, np.ones(len(objects))])


def _partners(
    pairs: Pairs, same_class: Array, truth: Objects, found: Objects
) -> tuple[Array, Array]:
    """Return the row of the label that is paired with each prediction, or NONE, and their IoU."""
    weight = np.where(same_class, 1, _OTHER_CLASS_WEIGHT)
    priority = found.score[pairs.second] * pairs.iou * weight
    eligible = np.flatnonzero(same_class | (pairs.iou >= SAME_PLACE))
    pairs = pairs.take(eligible)
    pairs = pairs.take(matching.one_to_one(pairs, priority[eligible]))
    partner = np.full(len(found), NONE)
    partner[pairs.second] = pairs.first
    return partner, _greatest(pairs.second, pairs.iou, len(found))


def _repeats(found: Objects, rows: Array) -> Array:
    """Return those of these predictions that lie on a surer one of them."""
    rows = rows[np.argsort(-found.score[rows], kind="stable")]
    image = found.image[rows]
    box = found.box[rows]
    pairs = matching.overlapping(image, box, image, box, SAME_PLACE)
    repeats: Array = rows[pairs.second[pairs.first < pairs.second]]
    return repeats
