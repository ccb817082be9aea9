"""Read predictions in any format, before it is known which images and classes they mean."""

import os
from dataclasses import dataclass

import numpy as np

from yoloprep.core.errors import NoLabelsError, UsageError
from yoloprep.core.findings import DatasetError, Ledger
from yoloprep.files import text
from yoloprep.formats.coco import results
from yoloprep.formats.detection import reader_of
from yoloprep.formats.reader import Reader
from yoloprep.formats.yolo.rows import unnamed
from yoloprep.model.dataset import Dataset
from yoloprep.settings.options import SourceOptions
from yoloprep.sources.source import ReadContext, Source, sources


@dataclass(frozen=True)
class Predictions:
    """A model's output, as its files state it."""

    path: str
    dataset: Dataset
    class_ids: list[int]  # the number of each class, if the files have no class names
    fractions: bool = False  # coordinates are fractions of the image, not pixels
    is_results_list: bool = False  # its ids may count from 0 or 1, or be a COCO dataset's
    first_id: int | None = None  # of the first class in such a list, if the user has said
    omits_empty: bool = True  # an image in which nothing was found is not mentioned


def read_predictions(path: str, context: ReadContext) -> Predictions:
    """Read a results list, a folder of text rows, or any dataset with scores."""
    # The other options are about the labels. Only faults that lose predictions are passed on.
    given = context.options
    options = SourceOptions(encoding=given.encoding, first_category=given.first_category)
    ledger = Ledger()
    (source,) = sources([path], context._replace(options=options, ledger=ledger))
    predictions = _read(source)
    dataset = predictions.dataset
    ledger.findings = [finding for finding in ledger.findings if finding.severity == "error"]
    if not len(dataset.objects):
        raise DatasetError(f"{source.name} holds no prediction", ledger.findings)
    if np.isnan(dataset.objects.score).any():
        raise UsageError(
            f"{source.name} has objects without a confidence, so they are not predictions."
            " With Ultralytics, predict with save_txt=True save_conf=True"
        )
    score = dataset.objects.score
    is_valid = np.isfinite(dataset.objects.box).all() and 0 <= score.min() <= score.max() <= 1
    if not is_valid:
        message = f"{source.name} has a confidence outside 0 to 1, or a box that is not numbers"
        raise DatasetError(message, ledger.findings)
    context.ledger.absorb(ledger)
    return predictions


def _read(source: Source) -> Predictions:
    lists = results.lists_in(source)
    if len(lists) > 1:
        raise UsageError(f"{source.name} holds several lists of predictions; name one of them")
    if lists:
        dataset = results.read_list(source, lists[0])
        ids = list(dataset.category_ids.values())
        first_id = source.options.first_category
        return Predictions(lists[0], dataset, ids, is_results_list=True, first_id=first_id)
    if os.path.isfile(source.name) and text.peek(source.name, None).split() in (["[]"], ["[", "]"]):
        raise DatasetError(f"{source.name} holds no prediction", [])

    reader = _reader_of(source)
    raw = reader.read(source)
    indices = range(len(raw.dataset.classes))
    is_numbered = raw.dataset.classes == tuple(map(unnamed, indices))
    return Predictions(
        path=source.name,
        dataset=raw.dataset,
        class_ids=list(indices) if is_numbered else [],
        fractions=raw.fractions,
        omits_empty=reader.omits_backgrounds,
    )


def _reader_of(source: Source) -> Reader:
    """Return the reader for the predictions, or say how to make some, as users name a model."""
    try:
        return reader_of(source)
    except NoLabelsError:
        raise UsageError(
            f"{source.name} holds no predictions. Run the model on the images first, and give"
            " --predictions the file that it saves. With Ultralytics, that is predictions.json"
            " from: yolo detect val data=data.yaml model=best.pt save_json=True"
        ) from None
