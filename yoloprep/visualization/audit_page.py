"""The HTML page that shows the suspects of an audit."""

from typing import NamedTuple

import numpy as np

from yoloprep.analysis.audit.ranking import KINDS
from yoloprep.analysis.audit.result import Audit, Suspect
from yoloprep.core.arrays import Array
from yoloprep.core.codes import REMEDY
from yoloprep.core.findings import by_code
from yoloprep.geometry import boxes
from yoloprep.geometry.transforms import Rect
from yoloprep.model.dataset import Dataset
from yoloprep.visualization import pages
from yoloprep.visualization.captions import Mark
from yoloprep.visualization.crops import Crop, cropped_pictures
from yoloprep.workers import Workers

_MAX_SUSPECTS = 400  # so that even noise keeps the page under 10 MB
_PICTURE_SIDE = 260  # the longer side, in pixels
_MAX_CLASSES = 2000
_MAX_CONFUSIONS = 10
_MAX_NEIGHBOURS = 100  # other labels that are drawn, the nearest first
_LABEL_COLOUR = (255, 196, 0)
_PREDICTION_COLOUR = (0, 200, 255)
_NEIGHBOUR_COLOUR = (235, 235, 235)


class Card(NamedTuple):
    """A suspect and its picture."""

    suspect: Suspect
    url: str
    labels: list[int]  # its classes, as positions in the page's list of classes


def render_audit(labels: Dataset, image_rows: Array, result: Audit, workers: Workers) -> bytes:
    """Return the page. `image_rows` has the row in `labels` of each suspect's image."""
    suspects = result.suspects[:_MAX_SUSPECTS]
    rows = zip(suspects, image_rows.tolist(), strict=False)
    crops = [_crop(suspect, labels, row) for suspect, row in rows]
    pictures = cropped_pictures(labels, crops, _PICTURE_SIDE, workers)
    names = [{suspect.labelled, suspect.predicted} for suspect in suspects]
    classes = [name for name in labels.classes if any(name in own for own in names)]
    cards = [
        Card(
            suspect,
            pages.data_url(picture),
            [classes.index(name) for name in classes if name in own],
        )
        for suspect, picture, own in zip(suspects, pictures, names, strict=True)
    ]
    warnings = [
        group for group in by_code(result.findings).values() if _is_about_model(group[0].code)
    ]
    return pages.render_template(
        "audit.html",
        title=pages.dataset_title(labels),
        audit=result,
        warnings=[(group[0].message, REMEDY[group[0].code]) for group in warnings],
        cards=cards,
        kinds=KINDS,
        classes=classes,
        max_classes=_MAX_CLASSES,
        max_confusions=_MAX_CONFUSIONS,
    )


def _is_about_model(code: str) -> bool:
    return code in ("training-images", "not-predicted", "predictions-disagree")


def _crop(suspect: Suspect, labels: Dataset, row: int) -> Crop:
    """Frame a suspect's label and prediction, with the image's other labels behind them."""
    marks = []
    if suspect.labelled:
        marks.append(Mark(_rect(suspect.box), _LABEL_COLOUR, suspect.labelled))
    if suspect.predicted_box:
        caption = f"{suspect.predicted} {suspect.confidence:.2f}"
        marks.append(Mark(_rect(suspect.predicted_box), _PREDICTION_COLOUR, caption))
    corners = np.array([mark.box for mark in marks]).reshape(-1, 2)
    [both] = boxes.extents(corners, np.array([0]))

    others = labels.objects.box[labels.starts[row] : labels.starts[row + 1]]
    nearest = np.argsort(boxes.edge_distances(others, both), kind="stable")[:_MAX_NEIGHBOURS]
    marks += [
        Mark(_rect(box), _NEIGHBOUR_COLOUR)
        for box in others[nearest].round(2).tolist()
        if box != suspect.box
    ]
    return Crop(row, _rect(both.tolist()), marks)


def _rect(box: list[float]) -> Rect:
    x1, y1, x2, y2 = box
    return x1, y1, x2, y2
