"""The `preview` command as a function."""

import os

import numpy as np

from yoloprep import prepare
from yoloprep.api.reading import DEFAULTS, Sources, as_paths, read_context
from yoloprep.core.arrays import where
from yoloprep.core.errors import UsageError
from yoloprep.files.images import is_image
from yoloprep.files.paths import stem_of
from yoloprep.jobs import overlap
from yoloprep.model.dataset import SPLITS, Dataset
from yoloprep.prepare import selection
from yoloprep.settings.commands import Sampling
from yoloprep.settings.options import Options, StrPath
from yoloprep.visualization import draw, saving
from yoloprep.visualization.preview import SHEET_SIDE, pictures, save_sheet, sheet_kind, shuffled
from yoloprep.visualization.saving import Written

_ALONE = 1280
_MOST_ON_SHEET = 400


def preview(
    sources: Sources,
    out: StrPath,
    sampling: Sampling | None = None,
    options: Options = DEFAULTS,
) -> Written:
    """A contact sheet if `out` names an image file, and otherwise a folder of single images."""
    out, sampling = os.path.abspath(out), sampling or Sampling()
    is_file = is_image(out) or out.lower().endswith((".pdf", ".svg", ".html"))
    kind = sheet_kind(out) if is_file and not os.path.isdir(out) else None
    with read_context(options, out=out) as context:
        dataset = prepare.load_usable(as_paths(sources), options, context)
        rows = shuffled(dataset, _matching(dataset, sampling), options.seed)[: sampling.count]
        if kind and len(rows) > _MOST_ON_SHEET:
            raise UsageError(f"a sheet holds {_MOST_ON_SHEET} images; name a folder as OUT")
        sample = dataset.take(np.sort(rows))
        names = [
            f"{SPLITS[s]}/{n}" for s, n in zip(sample.images.split, sample.images.name, strict=True)
        ]
        if kind:
            overlap.require_apart_from_images(dataset, out, options)
            save_sheet(out, pictures(sample, SHEET_SIDE, context), names)
            return Written(out, names, context.ledger.findings)
        overlap.require_own_folder(dataset, out, options)
        paths = [os.path.join(out, f"{stem_of(name).replace('/', '_')}.jpg") for name in names]
        overlap.require_apart_from_images(dataset, paths[0], options)
        saving.require_ours(paths)
        for first in range(0, len(paths), 64):
            part = sample.take(np.arange(first, min(first + 64, len(paths))))
            for path, picture in zip(paths[first:], pictures(part, _ALONE, context), strict=False):
                saving.save(path, draw.encoded(picture))
        return Written(out, names, context.ledger.findings)


def _matching(dataset: Dataset, sampling: Sampling) -> list[int]:
    images, mask = dataset.images, np.ones(len(dataset.images), bool)
    if sampling.with_class:
        mask &= selection.images_with_class(dataset, sampling.with_class)
    if sampling.in_split:
        mask &= images.split == SPLITS.index(sampling.in_split)
    if sampling.name:
        mask &= selection.named_images(dataset, sampling.name)
    if not mask.any():
        raise UsageError("no image passes the filters")
    return where(mask)
