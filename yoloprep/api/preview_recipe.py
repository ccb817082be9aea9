"""`augment --preview` as a function."""

import os
from collections.abc import Iterable
from typing import Any

import numpy as np
from PIL import Image

from yoloprep import prepare
from yoloprep.api.reading import DEFAULTS, Sources, as_paths, read_context, with_pixels, writer_for
from yoloprep.augmentation import copies, pipeline
from yoloprep.augmentation.plan import Step
from yoloprep.core.arrays import Array
from yoloprep.core.errors import UsageError
from yoloprep.files.folder import DryFolder, Folder
from yoloprep.formats.writer import Writer
from yoloprep.jobs import overlap
from yoloprep.jobs.work import Sink
from yoloprep.model.dataset import Dataset
from yoloprep.settings.options import Options, StrPath
from yoloprep.settings.recipe import Recipe
from yoloprep.visualization import draw
from yoloprep.visualization.preview import SHEET_SIDE, save_sheet, sheet_kind
from yoloprep.visualization.saving import Written

_RECIPE_SAMPLES = 8


class _Catcher(Writer):
    """Keeps new images for the sheet, in place of storing them."""

    HOLDS_IMAGES = False

    def __init__(self, dataset: Dataset, options: Options) -> None:
        super().__init__(dataset, options)
        self.caught: list[Image.Image] = []

    def store_pixels(self, folder: Folder, pixels: Array, split: int, stem: str, *_: Any) -> str:
        picture = draw.as_picture(pixels)
        zoom = SHEET_SIDE / max(picture.size)
        size = max(1, round(picture.width * zoom)), max(1, round(picture.height * zoom))
        self.caught.append(picture.resize(size, Image.Resampling.BILINEAR, reducing_gap=2))
        return stem


def preview_recipe(
    sources: Sources,
    out: StrPath,
    recipe: Recipe,
    options: Options = DEFAULTS,
    *,
    to: str = "yolo",
    steps: Iterable[Step | pipeline.Custom | str] | None = None,
) -> Written:
    """A sheet of some of the very copies that `augment` would write."""
    out, kind = os.path.abspath(out), writer_for(to)
    sheet_kind(out)
    ordered = pipeline.as_steps(recipe, steps)
    with read_context(options, redraws=True) as context:
        dataset = with_pixels(
            prepare.load_usable(as_paths(sources), options, context, kind), options, context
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
        save_sheet(out, drawn, made.images.name.tolist())
        return Written(out, made.images.name.tolist(), context.ledger.findings)
