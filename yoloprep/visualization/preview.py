"""Pictures of a dataset's labels, and of what a recipe would make."""

import os
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np
from PIL import Image

from yoloprep import prepare
from yoloprep.api import reading as api
from yoloprep.augmentation import copies, pipeline
from yoloprep.augmentation.plan import Step
from yoloprep.core.arrays import Array, where
from yoloprep.core.errors import UsageError
from yoloprep.core.findings import Ledger
from yoloprep.core.seeds import seed_of
from yoloprep.files.folder import DryFolder, Folder
from yoloprep.files.images import is_image
from yoloprep.files.paths import stem_of
from yoloprep.formats import tensors
from yoloprep.formats.writer import Writer
from yoloprep.jobs import overlap
from yoloprep.jobs.work import Sink
from yoloprep.model.dataset import SPLITS, Dataset
from yoloprep.prepare import selection, shapes
from yoloprep.settings.commands import Grid, Sampling
from yoloprep.settings.options import Options, StrPath
from yoloprep.settings.recipe import Recipe
from yoloprep.sources.source import ReadContext
from yoloprep.visualization import draw, saving
from yoloprep.visualization.saving import Written

_ON_SHEET, _ALONE = 480, 1280  # the longer side of a picture
_MOST_ON_SHEET = 400
_RECIPE_SAMPLES = 8


def preview(
    sources: api.Sources,
    out: StrPath,
    sampling: Sampling | None = None,
    options: Options = api.DEFAULTS,
) -> Written:
    """A contact sheet if `out` names an image file, and otherwise a folder of single images."""
    out, sampling = os.path.abspath(out), sampling or Sampling()
    is_file = is_image(out) or out.lower().endswith((".pdf", ".svg", ".html"))
    kind = _sheet_kind(out) if is_file and not os.path.isdir(out) else None
    with api.read_context(options, out=out) as context:
        dataset = prepare.load_usable(api.as_paths(sources), options, context)
        rows = shuffled(dataset, _matching(dataset, sampling), options.seed)[: sampling.count]
        if kind and len(rows) > _MOST_ON_SHEET:
            raise UsageError(f"a sheet holds {_MOST_ON_SHEET} images; name a folder as OUT")
        sample = dataset.take(np.sort(rows))
        names = [
            f"{SPLITS[s]}/{n}" for s, n in zip(sample.images.split, sample.images.name, strict=True)
        ]
        if kind:
            overlap.require_apart_from_images(dataset, out, options)
            _save_sheet(out, pictures(sample, _ON_SHEET, context), names)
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


def _sheet_kind(out: str) -> str:
    if not (kind := draw.SUFFIXES.get(os.path.splitext(out)[1].lower())):
        raise UsageError(f"a sheet is a .jpg or .png file, not {os.path.basename(out)}")
    saving.require_ours([out])
    return kind


def _save_sheet(out: str, drawn: Sequence[Image.Image], captions: Sequence[str]) -> None:
    saving.save(out, draw.encoded(draw.sheet(drawn, captions), _sheet_kind(out)))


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


def shuffled(dataset: Dataset, rows: Iterable[int], seed: int) -> Array:
    names, splits = dataset.images.name, dataset.images.split.tolist()
    return np.array(sorted(rows, key=lambda row: seed_of(seed, splits[row], names[row])), np.int64)


def pictures(sample: Dataset, side: int, context: ReadContext) -> list[Image.Image]:
    """Each image with its labels."""
    sample = shapes.traced(sample, np.ones(len(sample.objects), bool), Ledger(), check_size=True)
    parts = [sample.take(np.array([row])) for row in range(len(sample.images))]
    batches = context.workers.batches("Drawing", partial(_pictures, side), parts, 4)
    return [picture for batch in batches for picture in batch]


def _pictures(side: int, parts: Sequence[Dataset]) -> list[Image.Image]:
    drawn = []
    for part in parts:
        picture, cells = None, None
        if (origin := part.images.origin[0]).endswith(tensors.TARGETS):
            picture, cells = _network_input(origin, int(part.images.id[0]), side)
        drawn.append(draw.labelled(picture or draw.photo(part, 0, side), part, 0, cells))
    return drawn


def _network_input(targets: str, row: int, side: int) -> tuple[Image.Image | None, Grid]:
    """What the trainer gets, if the folder holds it."""
    folder = os.path.dirname(targets)
    cells, _ = tensors.read_grid(os.path.join(os.path.dirname(folder), tensors.DESCRIPTION))
    if not cells.imgsz:
        return None, cells
    return Image.fromarray(tensors.read_pixels(folder, row, cells)).resize((side, side)), cells


class _Catcher(Writer):
    """Keeps new images for the sheet, in place of storing them."""

    HOLDS_IMAGES = False

    def __init__(self, dataset: Dataset, options: Options) -> None:
        super().__init__(dataset, options)
        self.caught: list[Image.Image] = []

    def store_pixels(self, folder: Folder, pixels: Array, split: int, stem: str, *_: Any) -> str:
        picture = draw.as_picture(pixels)
        zoom = _ON_SHEET / max(picture.size)
        size = max(1, round(picture.width * zoom)), max(1, round(picture.height * zoom))
        self.caught.append(picture.resize(size, Image.Resampling.BILINEAR, reducing_gap=2))
        return stem


def preview_recipe(
    sources: api.Sources,
    out: StrPath,
    recipe: Recipe,
    options: Options = api.DEFAULTS,
    *,
    to: str = "yolo",
    steps: Iterable[Step | pipeline.Custom | str] | None = None,
) -> Written:
    """A sheet of some of the very copies that `augment` would write."""
    out, kind = os.path.abspath(out), api.writer_for(to)
    _sheet_kind(out)
    ordered = pipeline.as_steps(recipe, steps)
    with api.read_context(options, redraws=True) as context:
        dataset = api.with_pixels(
            prepare.load_usable(api.as_paths(sources), options, context, kind), options, context
        )
        overlap.require_apart_from_images(dataset, out, options)
        block = max(
            copies.stage(dataset, recipe, ordered, options.seed, context.ledger),
            key=lambda b: b.outputs,
        )
        make, catcher = block.producer.start(dataset.take(block.rows)), _Catcher(dataset, options)
        sink = Sink(catcher, DryFolder(""), ledger=context.ledger)
        chosen = range(0, block.outputs, max(1, block.outputs // _RECIPE_SAMPLES))[:_RECIPE_SAMPLES]
        made = catcher.select(make(chosen, sink), sink.ledger)
        if not catcher.caught:
            raise UsageError("no step changes these images")
        if made.task in ("detect", "pose"):  # outlines only served to refit the boxes
            made = made.with_objects(
                outline=made.objects.outline.only(np.zeros(len(made.objects), bool))
            )
        drawn = [draw.labelled(picture, made, row) for row, picture in enumerate(catcher.caught)]
        _save_sheet(out, drawn, made.images.name.tolist())
        return Written(out, made.images.name.tolist(), context.ledger.findings)
