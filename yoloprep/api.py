"""Reading a dataset, and the four commands that write one."""

# Keeps `inspect.signature` working with the names that are imported only for type checking.
from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from yoloprep import formats, overlap, prepare
from yoloprep.dataset import TRAIN, Dataset
from yoloprep.errors import UsageError, suggestion
from yoloprep.findings import DatasetError, Finding, Ledger
from yoloprep.formats.source import Reading
from yoloprep.formats.tensors import TensorWriter
from yoloprep.formats.writer import Writer
from yoloprep.options import Fit, Grid, Options, StrPath, Tiling
from yoloprep.prepare.depth import with_bit_depth
from yoloprep.recipe import Recipe
from yoloprep.summary import Summary
from yoloprep.work import Maker, one_for_one
from yoloprep.workers import Workers

if TYPE_CHECKING:  # these load OpenCV, which converting does without
    from yoloprep.scenes.pipeline import Custom
    from yoloprep.scenes.plan import Step

# One source, or several to merge. An inner list is label files that make up one source.
Sources = StrPath | Sequence[StrPath | Sequence[StrPath]]
RECIPE_FILE = "recipe.yaml"
DEFAULTS = Options()


def read(sources: Sources, options: Options = DEFAULTS) -> tuple[Dataset, list[Finding]]:
    """The dataset with every shape that it has, and what was repaired or left out."""
    with reading_for(options) as reading:
        return prepare.load_usable(as_paths(sources), reading), reading.ledger.findings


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
    maker = Maker()
    if fit.imgsz:
        from yoloprep.scenes.makers import Resize

        maker = Resize(fit)
    with _prepared(sources, out, kind, options, redraws=maker.DRAWS) as (dataset, _, run):
        stage = one_for_one(np.arange(len(dataset.images)), maker)
        return run("convert", kind(dataset, options), [stage], {"to": to, **fit.as_json()})


def tensorize(
    sources: Sources, out: StrPath, grid: Grid | None = None, options: Options = DEFAULTS
) -> Summary:
    """Write YOLOv1 targets."""
    grid, maker = grid or Grid(), Maker()
    if grid.imgsz:
        from yoloprep.scenes.makers import NetworkInput

        maker = NetworkInput(Fit(imgsz=grid.imgsz, fit="stretch"))
    with _prepared(sources, out, TensorWriter, options, redraws=maker.DRAWS) as (dataset, _, run):
        stage = one_for_one(np.arange(len(dataset.images)), maker)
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
    from yoloprep.scenes import copies, pipeline

    recipe, kind = recipe or Recipe.of(preset=None if steps else "ultralytics"), writer_for(to)
    ordered = pipeline.as_steps(recipe, steps)
    with _prepared(sources, out, kind, options, redraws=True) as (dataset, reading, run):
        untouched = np.flatnonzero((dataset.images.split != TRAIN) | recipe.originals)
        stages = [
            one_for_one(untouched, Maker()),
            copies.stage(dataset, recipe, ordered, options.seed, reading.ledger),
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
    from yoloprep.scenes import tiles

    tiling, kind = tiling or Tiling(), writer_for(to)
    with _prepared(sources, out, kind, options, redraws=True) as (dataset, reading, run):
        stage = tiles.stage(dataset, tiling, options.seed, reading.workers, reading.ledger)
        if not stage:
            advice = "no tile has an object; --empty-share 1 keeps empty tiles"
            raise DatasetError(advice, reading.ledger.findings)
        return run("tile", kind(dataset, options), [stage], {"to": to, **tiling.as_json()})


def as_paths(sources: Sources) -> list[str | list[str]]:
    given = [sources] if isinstance(sources, str | os.PathLike) else sources
    return [
        os.fspath(s) if isinstance(s, str | os.PathLike) else [os.fspath(p) for p in s]
        for s in given
    ]


def writer_for(to: str) -> type[Writer]:
    if to not in formats.WRITERS:
        raise UsageError(f"{to!r} cannot be written; {suggestion(to, formats.WRITERS)}")
    return formats.WRITERS[to]


@contextmanager
def reading_for(
    options: Options, *, shapes: bool = True, redraws: bool = False, out: StrPath | None = None
) -> Iterator[Reading]:
    with Workers(options) as workers:
        yield Reading(options, workers, Ledger(), shapes, redraws, overlap.skippable(out))


def with_pixels(dataset: Dataset, reading: Reading) -> Dataset:
    """For a job that draws. Under --skip-bad, bad images must go before partners are chosen."""
    if not all(dataset.images.path):
        raise DatasetError(
            "the images are needed, and none was found; see --images-dir", reading.ledger.findings
        )
    if reading.options.image_format and dataset.images.bands.max() > 1:
        raise UsageError("only TIFF holds the bands of these images; leave out --image-format")
    if reading.options.skip_bad:
        from yoloprep.prepare.decodable import decodable

        dataset = decodable(dataset, reading)
        prepare.require_usable(dataset, reading)
    return with_bit_depth(dataset, reading)


@contextmanager
def _prepared(
    sources: Sources, out: StrPath, kind: type[Writer], options: Options, *, redraws: bool
) -> Iterator[tuple[Dataset, Reading, Callable[..., Summary]]]:
    """The dataset, and a function that runs a job on it, given the other fields of `Job`."""
    from yoloprep.jobs.output import finish_publishing
    from yoloprep.jobs.run import Job, run

    paths = as_paths(sources)
    named = [given if isinstance(given, str) else _common(given) for given in paths]
    overlap.require_apart([*named, options.images_dir], out)
    if not options.dry_run:
        finish_publishing(os.path.abspath(out))
    drawn_shapes = options.task not in (None, "detect") or (kind.FLAGS_CROWDS and not options.task)
    with reading_for(options, shapes=redraws or drawn_shapes, redraws=redraws, out=out) as reading:
        dataset = prepare.load_usable(paths, reading, kind)
        overlap.require_own_folder(dataset, out, options)
        if redraws:
            dataset = with_pixels(dataset, reading)
        else:  # nothing is drawn that would have to match, so values change only on request
            dataset = with_bit_depth(dataset, reading, measure=False)
        # The run record and --resume take the depth from the options.
        reading = reading._replace(options=replace(options, bit_depth=dataset.bit_depth))
        yield dataset, reading, lambda *job: run(Job(reading, dataset, *job), os.path.abspath(out))


def _common(paths: list[str]) -> str:
    return os.path.commonpath(list(map(os.path.abspath, paths))) if paths else ""
