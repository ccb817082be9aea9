"""Augmented samples for a training loop, made in memory."""

import math
import operator
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, SupportsIndex

import numpy as np

from yoloprep import prepare
from yoloprep.api.reading import DEFAULTS, Sources, as_paths, read_context, with_pixels
from yoloprep.augmentation.copies import Grouping
from yoloprep.augmentation.decoded import Decode, decode_file
from yoloprep.augmentation.fitting import Sizing
from yoloprep.augmentation.pipeline import StepLike
from yoloprep.augmentation.resize import Resize
from yoloprep.core.arrays import Array
from yoloprep.core.errors import BadFileError, UsageError, YoloprepError, abridged
from yoloprep.core.findings import DatasetError, Ledger, failing
from yoloprep.formats.yolo.writer import YoloWriter
from yoloprep.model.dataset import Dataset
from yoloprep.model.tables import SPLITS
from yoloprep.prepare.decodable import inspect_all
from yoloprep.settings.commands import Grid
from yoloprep.settings.options import Options
from yoloprep.settings.recipe import Recipe
from yoloprep.training.batch import Batch, Encoder, TrainingSample, collate
from yoloprep.training.cache import ImageCache
from yoloprep.training.epoch import Epoch, OneCopy
from yoloprep.training.schedule import Schedule
from yoloprep.training.shared import SharedValue
from yoloprep.workers.tuning import one_opencv_thread


class Samples:
    """A sample of each image of one split, for each epoch. See docs/training.md.

    Training images are augmented as `augment` does it; val and test images are only resized.
    With `close_mosaic`, the last so many of `epochs` mix no images. With `cache`, every image is
    decoded at once, and kept in memory.
    """

    collate = staticmethod(collate)

    def __init__(
        self,
        sources: Sources,
        recipe: Recipe | None = None,
        options: Options = DEFAULTS,
        *,
        split: str = "train",
        grid: Grid | None = None,
        cache: bool = False,
        steps: Iterable[StepLike] | None = None,
        epochs: int | None = None,
        close_mosaic: int = 0,
    ) -> None:
        recipe = recipe or Recipe.of(preset=None if steps else "ultralytics")
        self._schedule = Schedule(recipe, steps, grid, epochs, close_mosaic)
        recipe = self._schedule.first_recipe
        with _naming_files(options):
            dataset, self._rows, ledger = _load(sources, options, split)
        self.split = split
        self.classes = dataset.classes
        self.task = dataset.task
        self.findings = ledger.findings
        self._dataset = dataset
        self._seed = options.seed
        self._encoder = Encoder(dataset, YoloWriter(dataset, options), grid)
        self._state = SharedValue((0, recipe))
        self._planned: tuple[tuple[int, Recipe], Epoch] | None = None

        sizing = Sizing(recipe.side, recipe.fit, native_scale=False, most_zoom=1)
        if split == "train":
            first_steps = self._schedule.steps(0, recipe)
            sizing = Grouping(dataset, recipe, first_steps, self._seed, ledger).sizing
        self._decode: Decode = decode_file
        if cache:
            threads = options.jobs or os.process_cpu_count() or 1
            with one_opencv_thread():
                self._decode = ImageCache(dataset, self._rows, sizing, threads).decode

    @property
    def epoch(self) -> int:
        """The current epoch, counted from 0."""
        return self._state.get()[0]

    def set_epoch(self, epoch: int, recipe: Recipe | None = None) -> None:
        """Go to an epoch, here and in a loader's workers. A new recipe holds from now on."""
        epoch = operator.index(epoch)
        if epoch < 0:
            raise UsageError(f"epochs are counted from 0, so there is no epoch {epoch}")
        _, before = self._state.get()
        recipe = self._schedule.following(recipe, before) if recipe else before
        if recipe != before:
            self._plan(epoch, recipe)  # so that a recipe is refused here, and not in a worker
        self._state.set((epoch, recipe))

    def batches(
        self, size: int, *, workers: int = 0, rank: int = 0, ranks: int = 1, drop_last: bool = False
    ) -> Batches:
        """Return the batches of whichever epoch is current, for one of `ranks` processes.

        `workers` is that of the loader that will fetch them, so that each decodes other images.
        """
        if size < 1:
            raise UsageError(f"a batch needs at least one sample, not {size}")
        if not 0 <= rank < ranks:
            raise UsageError(f"there is no rank {rank} among {ranks}; ranks are counted from 0")
        return Batches(self, size, max(1, workers), rank, ranks, drop_last)

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, index: SupportsIndex) -> TrainingSample:
        """Return this epoch's sample of an image, which has the same index in every epoch."""
        [sample] = self.__getitems__([index])
        return sample

    def __getitems__(self, indices: Sequence[SupportsIndex]) -> list[TrainingSample]:
        """Return several samples at once. PyTorch's loader calls this."""
        rows = [self._rows[operator.index(index)] for index in indices]
        return list(self._render(self._current(), rows))

    def __iter__(self) -> Iterator[TrainingSample]:
        """Yield this epoch's samples, in an order that decodes each image once."""
        epoch = self._current()
        return self._render(epoch, epoch.order)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_planned": None}

    def _current(self) -> Epoch:
        state = self._state.get()
        if self._planned is None or self._planned[0] != state:
            self._planned = (state, self._plan(*state))
        return self._planned[1]

    def _plan(self, epoch: int, recipe: Recipe) -> Epoch:
        dataset = self._dataset
        if self.split != "train":
            return Epoch.resized(dataset, self._rows, Resize(recipe.side, recipe.fit, self._decode))
        steps = self._schedule.steps(epoch, recipe)
        grouping = Grouping(dataset, recipe, steps, self._seed, Ledger())
        spec = OneCopy(
            grouping=grouping, steps=steps, seed=self._seed, copy=epoch, decode=self._decode
        )
        return Epoch.augmented(dataset, spec)

    def _render(self, epoch: Epoch, rows: Iterable[int]) -> Iterator[TrainingSample]:
        encoded = (self._encoder.encode(block, sample) for block, sample in epoch.samples(rows))
        while True:
            try:
                with one_opencv_thread():  # never across a yield, since the setting is global
                    sample = next(encoded, None)
            except BadFileError as error:  # a loader can only pass on errors of one argument
                raise YoloprepError(str(error)) from None
            if sample is None:
                return
            yield sample


class Batches:
    """One rank's batches. Iterate over them, or give them to a loader with `batch_size=None`."""

    def __init__(
        self, samples: Samples, size: int, workers: int, rank: int, ranks: int, drop_last: bool
    ) -> None:
        self._samples = samples
        positions = np.arange(len(samples))
        if samples.split == "train":  # ranks wait for each other, so each needs as many steps
            positions = np.resize(positions, math.ceil(len(positions) / ranks) * ranks)
        own = np.array_split(positions, ranks)[rank]
        stop = len(own) - len(own) % size if drop_last else len(own)
        parts = [own[start : start + size] for start in range(0, stop, size)]
        # A loader gives its workers a batch each in turn. Each is to get consecutive parts.
        runs = np.array_split(np.arange(len(parts)), workers)
        turns = np.concatenate([np.arange(len(run)) for run in runs])
        self._positions = [parts[number] for number in np.argsort(turns, kind="stable")]

    def __len__(self) -> int:
        return len(self._positions)

    def __getitem__(self, index: SupportsIndex) -> Batch:
        positions = self._positions[operator.index(index)]
        epoch = self._samples._current()
        return collate(list(self._samples._render(epoch, epoch.order[positions])))

    def __iter__(self) -> Iterator[Batch]:
        return (self[index] for index in range(len(self)))


def _load(sources: Sources, options: Options, split: str) -> tuple[Dataset, Array, Ledger]:
    """Return the dataset as `augment` prepares it, the rows of a split, and the findings."""
    if split not in SPLITS:
        raise UsageError(f"the split is train, val or test, not {split!r}")
    with read_context(options, renders=True, keeps_files=True) as context:
        dataset = prepare.load_usable(as_paths(sources), options, context, YoloWriter)
        dataset = with_pixels(dataset, options, context)
        rows = np.flatnonzero(dataset.images.split == SPLITS.index(split))
        if not len(rows):
            raise UsageError(f'there are no {split} images; give Options(split="80/10/10")')
        if not options.skip_bad:  # else they were all decoded already
            inspect_all(dataset.images.path[rows].tolist(), context, len)
            prepare.require_usable(dataset, context)
    return dataset, rows, context.ledger


@contextmanager
def _naming_files(options: Options) -> Iterator[None]:
    """Add the files at fault to an error's message, since a script prints nothing else."""
    try:
        yield
    except DatasetError as error:
        faults = failing(error.findings, strict=options.strict, skip_bad=options.skip_bad)
        if not faults:
            raise
        raise DatasetError(f"{error}: {abridged(map(str, faults))}", error.findings) from None
