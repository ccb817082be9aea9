"""The `preview` command as a function."""

import os
from itertools import batched

import numpy as np

from yoloprep import prepare
from yoloprep.api.reading import DEFAULTS, Sources, as_paths, read_context
from yoloprep.core.errors import UsageError
from yoloprep.files.images import is_image
from yoloprep.jobs import overlap
from yoloprep.model.dataset import Dataset
from yoloprep.model.tables import SPLITS
from yoloprep.settings.commands import Sampling
from yoloprep.settings.options import Options, StrPath
from yoloprep.visualization import saving
from yoloprep.visualization.pictures import labelled_pictures
from yoloprep.visualization.sampling import filtered_sample
from yoloprep.visualization.saving import Written
from yoloprep.visualization.sheet import SHEET_SIDE, require_sheet_path, save_sheet
from yoloprep.workers import Workers

_MAX_ON_SHEET = 400
_SINGLE_SIDE = 1280  # the longer side of a picture in a file of its own, in pixels
_PICTURES_IN_MEMORY = 64


def preview(
    sources: Sources, out: StrPath, sampling: Sampling | None = None, options: Options = DEFAULTS
) -> Written:
    """Draw the labels on a sample of images.

    Write a contact sheet if `out` names an image file, and otherwise a folder of single images.
    """
    out = os.path.abspath(out)
    as_sheet = _names_a_file(out)
    if as_sheet:
        require_sheet_path(out)
    with read_context(options, out=out) as context:
        dataset = prepare.load_usable(as_paths(sources), options, context)
        sample = filtered_sample(dataset, sampling or Sampling(), options.seed)
        names = [
            f"{SPLITS[split]}/{name}"
            for split, name in zip(sample.images.split, sample.images.name, strict=True)
        ]
        if as_sheet:
            if len(names) > _MAX_ON_SHEET:
                raise UsageError(
                    f"one picture shows at most {_MAX_ON_SHEET} images; lower --count, or give"
                    " -o a folder"
                )
            overlap.require_apart_from_images(dataset, out, options)
            save_sheet(out, labelled_pictures(sample, SHEET_SIDE, context.workers), names)
        else:
            paths = [os.path.join(out, _flat_file_name(name)) for name in names]
            overlap.require_own_folder(dataset, out, options)
            overlap.require_apart_from_images(dataset, paths[0], options)
            _save_singly(sample, paths, context.workers)
        return Written(out, names, context.ledger.findings)


def _names_a_file(out: str) -> bool:
    """Tell whether the user means a file, even of a type that no sheet can be saved as."""
    has_file_suffix = is_image(out) or out.lower().endswith((".pdf", ".svg", ".html"))
    return has_file_suffix and not os.path.isdir(out)


def _save_singly(sample: Dataset, paths: list[str], workers: Workers) -> None:
    """Draw each image of the sample, and save it at its path."""
    saving.require_replaceable(paths)
    for rows in batched(range(len(paths)), _PICTURES_IN_MEMORY, strict=False):
        pictures = labelled_pictures(sample.take(np.array(rows)), _SINGLE_SIDE, workers)
        for row, picture in zip(rows, pictures, strict=True):
            saving.save(paths[row], saving.encode_picture(picture))


def _flat_file_name(name: str) -> str:
    """Turn "val/a.png" into "val_a.jpg", so that one folder can hold every split."""
    return os.path.splitext(name)[0].replace("/", "_") + ".jpg"
