"""The four commands that write a dataset."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import numpy as np

from yoloprep import prepare
from yoloprep.api.reading import DEFAULTS, Sources, as_paths, read_context, with_pixels
from yoloprep.core.errors import UsageError
from yoloprep.core.findings import DatasetError, counted
from yoloprep.files.paths import names_a_zip
from yoloprep.formats import writer_for
from yoloprep.formats.writer import Writer
from yoloprep.jobs import overlap
from yoloprep.jobs.job import Job
from yoloprep.jobs.run import run
from yoloprep.jobs.state import finish_publishing
from yoloprep.jobs.summary import Summary
from yoloprep.jobs.work import Producer, Stage, one_for_one
from yoloprep.model.dataset import Dataset
from yoloprep.model.tables import TRAIN
from yoloprep.prepare.depth import with_bit_depth
from yoloprep.settings.commands import Fit, Grid, Tiling
from yoloprep.settings.options import Options, StrPath
from yoloprep.settings.recipe import Recipe
from yoloprep.sources.source import ReadContext
lazy from yoloprep.augmentation import copies, pipeline, tiles
lazy from yoloprep.augmentation.pipeline import StepLike
lazy from yoloprep.augmentation.resize import Resize, Shrink
lazy from yoloprep.formats.tensors.writer import TensorWriter
lazy from yoloprep.jobs.new_images import NetworkInput, NewImages, stage_of
lazy from yoloprep.jobs.zip_output import require_replaceable

RECIPE_FILE = "recipe.yaml"


def convert(
    sources: Sources,
    out: StrPath,
    to: str = "yolo",
    options: Options = DEFAULTS,
    *,
    fit: Fit | None = None,
) -> Summary:
    """Write the dataset in another format; with `fit`, resized."""
    fit = fit or Fit()
    writer_type = writer_for(to)
    renders = bool(fit.imgsz or fit.max_side)
    with _prepared(sources, out, writer_type, options, renders=renders) as (dataset, context):
        job = Job(
            command="convert",
            context=context,
            options=options,
            dataset=dataset,
            writer=writer_type(dataset, options),
            stages=_resizing_stages(dataset, fit),
            settings={"to": to, **fit.as_json()},
        )
        return run(job, os.path.abspath(out))


def _resizing_stages(dataset: Dataset, fit: Fit) -> list[Stage]:
    """Return the stages that resize the images which `fit` concerns, and keep the others."""
    rows = np.arange(len(dataset.images))
    side = fit.imgsz or fit.max_side
    if not side:
        return [one_for_one(rows, Producer())]
    if fit.imgsz:
        return [one_for_one(rows, NewImages(Resize(side, fit.fit)))]
    large = dataset.images.size.max(axis=1) > side
    return [
        one_for_one(rows[~large], Producer()),
        one_for_one(rows[large], NewImages(Shrink(side))),
    ]


def tensorize(
    sources: Sources, out: StrPath, grid: Grid | None = None, options: Options = DEFAULTS
) -> Summary:
    """Write YOLOv1 targets; with `grid.imgsz`, the stretched images too."""
    grid = grid or Grid()
    producer = Producer()
    if grid.imgsz:
        producer = NetworkInput(Resize(grid.imgsz, "stretch"))

    renders = grid.imgsz is not None
    with _prepared(sources, out, TensorWriter, options, renders=renders) as (dataset, context):
        files_last = not any(map(context.scratch.holds, dataset.images.path))
        if not files_last and not renders:
            raise UsageError(
                "tensors only point to their images, and those from an archive or a video are"
                " temporary; add --imgsz 448 to store the pixels, or convert to a folder first"
            )
        job = Job(
            command="tensorize",
            context=context,
            options=options,
            dataset=dataset,
            writer=TensorWriter(dataset, options, grid, with_paths=files_last),
            stages=[one_for_one(np.arange(len(dataset.images)), producer)],
            settings=grid.as_json(),
        )
        return run(job, os.path.abspath(out))


def augment(
    sources: Sources,
    out: StrPath,
    recipe: Recipe | None = None,
    options: Options = DEFAULTS,
    *,
    to: str = "yolo",
    steps: Iterable[StepLike] | None = None,
) -> Summary:
    """Write the dataset with new copies of its training images.

    `steps` is `pipeline(recipe)` with your own put in, or just your own, to run after it.
    With neither, the recipe is the ultralytics preset.
    """
    recipe = recipe or Recipe.of(preset=None if steps else "ultralytics")
    writer_type = writer_for(to)
    all_steps = pipeline.as_steps(recipe, steps)
    with _prepared(sources, out, writer_type, options, renders=True) as (dataset, context):
        unchanged = np.flatnonzero((dataset.images.split != TRAIN) | recipe.originals)
        blocks = copies.blocks(dataset, recipe, all_steps, options.seed, context.ledger)
        job = Job(
            command="augment",
            context=context,
            options=options,
            dataset=dataset,
            writer=writer_type(dataset, options),
            stages=[one_for_one(unchanged, Producer()), stage_of(blocks)],
            settings={"to": to, **recipe.as_json(), "steps": [step.name for step in all_steps]},
            extra_files={RECIPE_FILE: recipe.as_yaml()},
            code=pipeline.custom_code(all_steps),
        )
        return run(job, os.path.abspath(out))


def tile(
    sources: Sources,
    out: StrPath,
    tiling: Tiling | None = None,
    options: Options = DEFAULTS,
    *,
    to: str = "yolo",
) -> Summary:
    """Cut the images of every split into tiles."""
    tiling = tiling or Tiling()
    writer_type = writer_for(to)
    with _prepared(sources, out, writer_type, options, renders=True) as (dataset, context):
        blocks = tiles.blocks(dataset, tiling, options.seed, context.workers, context.ledger)
        if not blocks:
            advice = "no tile has an object; to keep empty tiles, add --empty-share 1"
            raise DatasetError(advice, context.ledger.findings)
        job = Job(
            command="tile",
            context=context,
            options=options,
            dataset=dataset,
            writer=writer_type(dataset, options),
            stages=[stage_of(blocks)],
            settings={"to": to, **tiling.as_json()},
        )
        return run(job, os.path.abspath(out))


@contextmanager
def _prepared(
    sources: Sources, out: StrPath, writer_type: type[Writer], options: Options, *, renders: bool
) -> Iterator[tuple[Dataset, ReadContext]]:
    """Check that `out` is safe to write, and yield the prepared dataset with its context.

    `renders` says whether the command makes new images. Workers run until the block ends.
    """
    paths = as_paths(sources)
    inputs = [path if isinstance(path, str) else _common_folder(path) for path in paths]
    overlap.require_apart([*inputs, options.images_dir], out)
    if names_a_zip(os.fspath(out)):
        require_replaceable(os.path.abspath(out), options)
    elif not options.dry_run:
        finish_publishing(os.path.abspath(out))

    shapes = renders or _writes_shapes(writer_type, options.task)
    with read_context(options, shapes=shapes, renders=renders, out=out) as context:
        dataset = prepare.load_usable(paths, options, context, writer_type)
        overlap.require_own_folder(dataset, out, options)
        if renders:
            dataset = with_pixels(dataset, options, context)
        else:  # no new image has to match the others, so values change only on request
            dataset = with_bit_depth(dataset, context, measure=False)
        yield _without_links_to_scratch(dataset, options, context), context


def _without_links_to_scratch(dataset: Dataset, options: Options, context: ReadContext) -> Dataset:
    """Have the images copied that come from an archive or a video, since those files will go."""
    if not context.scratch or options.images not in ("link", "symlink"):
        return dataset
    temporary = np.array(list(map(context.scratch.holds, dataset.images.path)), bool)
    if temporary.any():
        message = f"an archive or a video holds {counted(int(temporary.sum()), 'image')}"
        context.ledger.report("copied-not-linked", "", message)
    return dataset.with_images(linkable=dataset.images.linkable & ~temporary)


def _writes_shapes(writer_type: type[Writer], task: str | None) -> bool:
    """Tell whether the output holds more of each object than its box."""
    if task is None:
        return writer_type.MIXES_SHAPES
    return task != "detect"


def _common_folder(paths: list[str]) -> str:
    """Return the deepest path that holds all of these files, or "" if there are none."""
    if not paths:
        return ""
    return os.path.commonpath([os.path.abspath(path) for path in paths])
