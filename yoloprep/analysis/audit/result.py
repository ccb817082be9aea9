"""The result of an audit: the scores, and the suspects in words."""

import statistics
from dataclasses import dataclass

from yoloprep.analysis.audit.ranking import KINDS, NONE, Ranking
from yoloprep.analysis.audit.scores import ClassScore, Confusion, class_scores, confusions
from yoloprep.core.findings import Finding, Ledger, counted
from yoloprep.core.results import Result
from yoloprep.files.paths import name_of
from yoloprep.model.dataset import Dataset
from yoloprep.model.tables import SPLITS, TRAIN, Objects

_HOPELESS_MAP50 = 0.02  # a score that rather shows a mix-up than a weak model
_REASONS = {
    "missing": "The model sees {predicted} here (confidence {confidence:.2f}), and there is no"
    " label.",
    "wrong-class": "It is labelled {labelled}, but the model sees {predicted} (confidence"
    " {confidence:.2f}).",
    "misplaced": "The model draws this {labelled} differently (confidence {confidence:.2f}); the"
    " two boxes overlap by only {iou:.0%}.",
    "unsupported": "It is labelled {labelled}, but the model sees none here, though it finds most"
    " others of this class and size.",
}


@dataclass(frozen=True)
class Suspect(Result):
    """A place where the labels may be wrong. Boxes are x1, y1, x2, y2 in pixels."""

    image: str  # its path within the dataset
    path: str | None  # of the image file
    label_file: str
    split: str
    kind: str  # one of KINDS
    score: float  # from 0 to 1; the higher, the more suspicious
    box: list[float]  # the label's, or where that is missing, the prediction's
    labelled: str | None  # the label's class
    predicted: str | None  # the prediction's class
    predicted_box: list[float] | None
    confidence: float | None
    reason: str


@dataclass(frozen=True)
class Audit(Result):
    """What `audit` returns. The counts are of the images that the model was run on."""

    images: int
    labels: int
    predictions: int
    map: float | None  # over IoU 0.5 to 0.95; None if these images have no label
    map50: float | None
    classes: list[ClassScore]
    confusions: list[Confusion]
    suspects: list[Suspect]  # the most suspicious first
    output: str | None
    findings: list[Finding]


def summarize(
    labels: Dataset, predictions: Dataset, ranking: Ranking, output: str | None, ledger: Ledger
) -> Audit:
    """Score the predictions, and describe the suspects of the ranking."""
    classes = class_scores(labels, predictions)
    map50 = _mean([each.map50 for each in classes])
    if map50 is not None and map50 < _HOPELESS_MAP50:
        ledger.report("predictions-disagree", "", f"the model scores an mAP50 of only {map50:.3f}")
    return Audit(
        images=len(labels.images),
        labels=len(labels.objects),
        predictions=len(predictions.objects),
        map=_mean([each.map for each in classes]),
        map50=map50,
        classes=classes,
        confusions=confusions(labels, predictions),
        suspects=_suspects(labels, predictions, ranking),
        output=output,
        findings=ledger.findings,
    )


def report_training_images(audited: Dataset, whole: Dataset, ledger: Ledger) -> None:
    """Warn of audited images in the train split. A dataset without splits has none."""
    count = int((audited.images.split == TRAIN).sum())
    first_names = whole.images.key[0] + name_of(whole.images.origin[0])
    has_splits = len(whole.splits) > 1 or "train" in first_names.lower()
    if count and has_splits:
        message = f"the train split holds {count:,} of the {counted(len(audited.images), 'image')}"
        ledger.report("training-images", "", message)


def _mean(values: list[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return statistics.fmean(known) if known else None


def _suspects(labels: Dataset, predictions: Dataset, ranking: Ranking) -> list[Suspect]:
    def described(objects: Objects, row: int) -> tuple[str | None, list[float] | None]:
        if row == NONE:
            return None, None
        return labels.classes[objects.label[row]], objects.box[row].round(2).tolist()

    images = labels.images
    rows = zip(*(values.tolist() for values in ranking), strict=True)
    suspects = []
    for kind, score, image, label, prediction, iou in rows:
        labelled, box = described(labels.objects, label)
        predicted, predicted_box = described(predictions.objects, prediction)
        confidence = None if prediction == NONE else float(predictions.objects.score[prediction])
        reason = _REASONS[KINDS[kind]].format(
            labelled=repr(labelled), predicted=repr(predicted), confidence=confidence, iou=iou
        )
        suspect = Suspect(
            image=images.key[image],
            path=images.path[image] or None,
            label_file=images.origin[image],
            split=SPLITS[images.split[image]],
            kind=KINDS[kind],
            score=round(score, 6),
            box=box or predicted_box or [],
            labelled=labelled,
            predicted=predicted,
            predicted_box=predicted_box,
            confidence=confidence,
            reason=reason,
        )
        suspects.append(suspect)
    return suspects
