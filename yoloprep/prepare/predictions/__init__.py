"""Put a model's predictions on the images and classes of a labelled dataset."""

import os
from dataclasses import replace

import numpy as np

from yoloprep.core.arrays import Array, stable_order
from yoloprep.core.errors import UsageError
from yoloprep.core.findings import Ledger
from yoloprep.model.dataset import Dataset
from yoloprep.prepare.predictions.classes import match_classes
from yoloprep.prepare.predictions.coverage import covered_images
from yoloprep.prepare.predictions.images import match_images, placed
from yoloprep.prepare.predictions.read import read_predictions
from yoloprep.settings.options import PredictionOptions
from yoloprep.sources.source import ReadContext


def for_dataset(
    labels: Dataset, options: PredictionOptions, context: ReadContext
) -> tuple[Dataset, Array]:
    """Return `labels` with the predictions as its objects, and a mask of the images they are for.

    The predictions are in pixels, and are neither clipped nor filtered by score.
    """
    if options.predictions is None:
        raise UsageError("name the model's predictions with --predictions")
    ledger = context.ledger
    predictions = read_predictions(os.fspath(options.predictions), context)
    image_rows = match_images(predictions, labels, ledger)
    objects = placed(predictions, image_rows, labels)
    ledger.drop("unknown-image", len(predictions.dataset.objects) - len(objects))
    label = match_classes(predictions, objects, labels, ledger)
    ledger.drop("class-filter", (label < 0).sum())
    covered = covered_images(predictions, image_rows, labels, options.unpredicted, ledger)

    order = stable_order(objects.image)
    objects = replace(objects, label=label).take(order[label[order] >= 0])
    return replace(labels, objects=objects), covered


def in_place_of_labels(
    labels: Dataset, options: PredictionOptions, context: ReadContext
) -> Dataset:
    """Return the images that the model was run on, with its predictions as their objects."""
    ledger: Ledger = context.ledger
    ledger.drop("replaced-by-predictions", len(labels.objects))
    dataset, covered = for_dataset(labels, options, context)
    dataset = dataset.with_images(unlabelled=np.full(len(covered), None))
    return dataset.with_skeletons(labels.skeletons).without_images(
        ~covered, "not-predicted", ledger
    )
