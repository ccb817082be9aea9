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

_SAMPLE_COUNT = 8


def preview_recipe(
    sources: Sources,
    out: StrPath,
    recipe: Recipe,
    options: Options = DEFAULTS,
    *,
    to: str = "yolo",
    steps: Iterable[pipeline.StepLike] | None = None,
) -> Written:
    """Write a contact sheet of some of the very copies that `augment` would write."""
    out = os.path.abspath(out)
    writer_class = writer_for(to)
    require_sheet_path(out)
    all_steps = pipeline.as_steps(recipe, steps)
    with read_context(options, renders=True) as context:
        dataset = prepare.load_usable(as_paths(sources), options, context, writer_class)
        dataset = with_pixels(dataset, options, context)
        overlap.require_apart_from_images(dataset, out, options)
        blocks = copies.blocks(dataset, recipe, all_steps, options.seed, context.ledger)
        largest = max(blocks, key=lambda block: block.outputs)
        renderer = largest.renderer(dataset)

        samples = []
        pictures = []
        for sample in renderer.samples(_evenly_spaced(largest.outputs), context.ledger):
            assert sample.pixels is not None
            pictures.append(_shrunk(sample.pixels))
            samples.append(sample._replace(pixels=None))  # frees the full-size image
        if not samples:
            raise UsageError("no step changes these images; add one that does, such as --scale 0.5")

        writer = writer_class(dataset, options)
        made = writer.select(as_dataset(renderer.block, samples), context.ledger)
        if made.task in ("detect", "pose"):  # outlines only served to refit the boxes
            no_object = np.zeros(len(made.objects), bool)
            made = made.with_objects(outline=made.objects.outline.only(no_object))
        labelled = [draw.labelled(picture, made, row) for row, picture in enumerate(pictures)]
        names = made.images.name.tolist()
        save_sheet(out, labelled, names)
        return Written(out, names, context.ledger.findings)


def _evenly_spaced(count: int) -> range:
    """Choose the outputs for the sheet, out of `count`."""
    step = max(1, count // _SAMPLE_COUNT)
    return range(0, count, step)[:_SAMPLE_COUNT]


def _shrunk(pixels: Array) -> Image.Image:
    """Return a new image at the size that it has on a sheet."""
    picture = as_picture(pixels)
    zoom = SHEET_SIDE / max(picture.size)
    width = max(1, round(picture.width * zoom))
    height = max(1, round(picture.height * zoom))
    return picture.resize((width, height), Image.Resampling.BILINEAR, reducing_gap=2)
