"""`augment --preview` as a function."""

import os
from collections.abc import Iterable

import numpy as np
from PIL import Image

from yoloprep import prepare
from yoloprep.api.reading import DEFAULTS, Sources, as_paths, read_context, with_pixels
from yoloprep.augmentation import copies, pipeline
from yoloprep.augmentation.samples import as_dataset
from yoloprep.core.arrays import Array
from yoloprep.core.errors import UsageError
from yoloprep.formats import writer_for
from yoloprep.jobs import overlap
from yoloprep.settings.options import Options, StrPath
from yoloprep.settings.recipe import Recipe
from yoloprep.visualization import draw
from yoloprep.visualization.pictures import as_picture
from yoloprep.visualization.saving import Written
from yoloprep.visualization.sheet import SHEET_SIDE, require_sheet_path, save_sheet

_RECIPE_SAMPLES = 8


def _shrunk(pixels: Array) -> Image.Image:
    """Return a new image at the size that it has on a sheet."""
    picture = as_picture(pixels)
    zoom = SHEET_SIDE / max(picture.size)
    size = max(1, round(picture.width * zoom)), max(1, round(picture.height * zoom))
    return picture.resize(size, Image.Resampling.BILINEAR, reducing_gap=2)


def preview_recipe(
    sources: Sources,
    out: StrPath,
    recipe: Recipe,
    options: Options = DEFAULTS,
    *,
    to: str = "yolo",
    steps: Iterable[pipeline.StepLike] | None = None,
) -> Written:
    """A sheet of some of the very copies that `augment` would write."""
    out, kind = os.path.abspath(out), writer_for(to)
    require_sheet_path(out)
    ordered = pipeline.as_steps(recipe, steps)
    with read_context(options, redraws=True) as context:
        dataset = with_pixels(
            prepare.load_usable(as_paths(sources), options, context, kind), options, context
        )
        overlap.require_apart_from_images(dataset, out, options)
        block = max(
            copies.blocks(dataset, recipe, ordered, options.seed, context.ledger),
            key=lambda b: b.outputs,
        )
        chosen = range(0, block.outputs, max(1, block.outputs // _RECIPE_SAMPLES))[:_RECIPE_SAMPLES]
        renderer = block.renderer(dataset)
        samples = []
        shrunk = []
        for sample in renderer.samples(chosen, context.ledger):
            assert sample.pixels is not None
            shrunk.append(_shrunk(sample.pixels))
            samples.append(sample._replace(pixels=None))
        if not samples:
            raise UsageError("no step changes these images")
        made = kind(dataset, options).select(as_dataset(renderer.block, samples), context.ledger)
        if made.task in ("detect", "pose"):  # outlines only served to refit the boxes
            made = made.with_objects(
                outline=made.objects.outline.only(np.zeros(len(made.objects), bool))
            )
        drawn = [draw.labelled(picture, made, row) for row, picture in enumerate(shrunk)]
        save_sheet(out, drawn, made.images.name.tolist())
        return Written(out, made.images.name.tolist(), context.ledger.findings)
