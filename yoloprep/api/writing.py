"""The four commands that write a dataset."""

# Keeps `inspect.signature` working with the names that are imported only for type checking.
from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import numpy as np

from yoloprep import prepare
from yoloprep.api.reading import DEFAULTS, Sources, as_paths, read_context, with_pixels, writer_for
from yoloprep.core.findings import DatasetError
from yoloprep.formats.tensors import TensorWriter
from yoloprep.formats.writer import Writer
from yoloprep.jobs import overlap
from yoloprep.jobs.summary import Summary
from yoloprep.jobs.work import Producer, one_for_one
from yoloprep.model.dataset import TRAIN, Dataset
from yoloprep.prepare.depth import with_bit_depth
from yoloprep.settings.commands import Fit, Grid, Tiling
from yoloprep.settings.options import Options, StrPath
from yoloprep.settings.recipe import Recipe
from yoloprep.sources.source import ReadContext

if TYPE_CHECKING:  # these load OpenCV, which converting does without
    from yoloprep.augmentation.pipeline import Custom
    from yoloprep.augmentation.plan import Step

RECIPE_FILE = "recipe.yaml"


def convert(
    sources: Sources,
    out: StrPath,
    to: str = "yolo",
    options: Options = DEFAULTS,
    *,
    fit: Fit | None = None,
) -> Summary:
    """Write the dataset in another format; with `fit`, at one size."""
    fit, kind = fit or Fit(), writer_for(to)
    producer = Producer()
    if fit.imgsz:
        from yoloprep.augmentation.makers import Resize

        producer = Resize(fit)
    with _prepared(sources, out, kind, options, redraws=producer.DRAWS) as (dataset, _, run):
        stage = one_for_one(np.arange(len(dataset.images)), producer)
        return run("convert", kind(dataset, options), [stage], {"to": to, **fit.as_json()})


def tensorize(
    sources: Sources, out: StrPath, grid: Grid | None = None, options: Options = DEFAULTS
) -> Summary:
    """Write YOLOv1 targets."""
    grid, producer = grid or Grid(), Producer()
    if grid.imgsz:
        from yoloprep.augmentation.makers import NetworkInput

        producer = NetworkInput(Fit(imgsz=grid.imgsz, fit="stretch"))
    with _prepared(sources, out, TensorWriter, options, redraws=producer.DRAWS) as (
        dataset,
        _,
        run,
    ):
        stage = one_for_one(np.arange(len(dataset.images)), producer)
        return run("tensorize", TensorWriter(dataset, options, grid), [stage], grid.as_json())


def augment(
    sources: Sources,
    out: StrPath,
    recipe: Recipe | None = None,
    options: Options = DEFAULTS,
    *,
    to: str = "yolo",
    steps: Iterable[Step | Custom | str] | None = None,
) -> Summary:
    """Write the dataset with new copies of its training images.

    `steps` is `pipeline(recipe)` with your own put in, or just your own, to run after it.
    With neither, the recipe is the ultralytics preset.
    """
    from yoloprep.augmentation import copies, pipeline

    recipe, kind = recipe or Recipe.of(preset=None if steps else "ultralytics"), writer_for(to)
    ordered = pipeline.as_steps(recipe, steps)
    with _prepared(sources, out, kind, options, redraws=True) as (dataset, context, run):
        untouched = np.flatnonzero((dataset.images.split != TRAIN) | recipe.originals)
        stages = [
            one_for_one(untouched, Producer()),
            copies.stage(dataset, recipe, ordered, options.seed, context.ledger),
        ]
        settings = {"to": to, **recipe.as_json(), "steps": [step.name for step in ordered]}
        files, code = {RECIPE_FILE: recipe.as_yaml()}, "".join(map(pipeline.code_of, ordered))
        return run("augment", kind(dataset, options), stages, settings, files, code)


def tile(
    sources: Sources,
    out: StrPath,
    tiling: Tiling | None = None,
    options: Options = DEFAULTS,
    *,
    to: str = "yolo",
) -> Summary:
    """Cut the images of every split into tiles."""
    from yoloprep.augmentation import tiles

    tiling, kind = tiling or Tiling(), writer_for(to)
    with _prepared(sources, out, kind, options, redraws=True) as (dataset, context, run):
        stage = tiles.stage(dataset, tiling, options.seed, context.workers, context.ledger)
        if not stage:
            advice = "no tile has an object; --empty-share 1 keeps empty tiles"
            raise DatasetError(advice, context.ledger.findings)
        return run("tile", kind(dataset, options), [stage], {"to": to, **tiling.as_json()})


@contextmanager
def _prepared(
    sources: Sources, out: StrPath, kind: type[Writer], options: Options, *, redraws: bool
) -> Iterator[tuple[Dataset, ReadContext, Callable[..., Summary]]]:
    """The dataset, and a function that runs a job on it, given the other fields of `Job`."""
    from yoloprep.jobs.output import finish_publishing
    from yoloprep.jobs.run import Job, run

    paths = as_paths(sources)
    named = [given if isinstance(given, str) else _common(given) for given in paths]
    overlap.require_apart([*named, options.images_dir], out)
    if not options.dry_run:
        finish_publishing(os.path.abspath(out))
    drawn_shapes = options.task not in (None, "detect") or (kind.FLAGS_CROWDS and not options.task)
    with read_context(options, shapes=redraws or drawn_shapes, redraws=redraws, out=out) as context:
        dataset = prepare.load_usable(paths, options, context, kind)
        overlap.require_own_folder(dataset, out, options)
        if redraws:
            dataset = with_pixels(dataset, options, context)
        else:  # nothing is drawn that would have to match, so values change only on request
            dataset = with_bit_depth(dataset, context, measure=False)
        yield (
            dataset,
            context,
            lambda *job: run(Job(context, options, dataset, *job), os.path.abspath(out)),
        )


def _common(paths: list[str]) -> str:
    return os.path.commonpath(list(map(os.path.abspath, paths))) if paths else ""
