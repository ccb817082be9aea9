"""Plan one epoch: a sample of each image, and an order in which each is decoded once."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Self

import numpy as np

from yoloprep.augmentation.copies import Grouping, copy_name
from yoloprep.augmentation.decoded import Decode
from yoloprep.augmentation.distinct import attempts
from yoloprep.augmentation.plan import Planner, Step
from yoloprep.augmentation.resize import Resize
from yoloprep.augmentation.samples import (
    Sample,
    SampleBlock,
    SampleRenderer,
    SampleRequest,
    SampleSpec,
)
from yoloprep.augmentation.scene_renderer import SceneRenderer
from yoloprep.core.arrays import Array
from yoloprep.core.errors import YoloprepError
from yoloprep.core.findings import Ledger
from yoloprep.core.seeds import seed_of
from yoloprep.model.dataset import Dataset
from yoloprep.workers.tuning import reuse_freed_images


@dataclass(frozen=True, kw_only=True)
class OneCopy(SampleSpec):
    """One copy of each image of a block.

    It is the copy that `augment` tries first. A picture may thus come again in another epoch, and
    each step runs as often as its probability says.
    """

    grouping: Grouping
    steps: Sequence[Step]
    seed: int
    copy: int  # counted from 0
    decode: Decode

    def renderer(self, block: Dataset) -> SampleRenderer:
        grouping = self.grouping
        number = grouping.first_number + self.copy
        planner = Planner(
            block,
            steps=self.steps,
            sizing=grouping.sizing,
            policy=grouping.policy,
            seed=self.seed,
            weights=[1] * len(block.images),
        )

        def plan_output(row: int, ledger: Ledger) -> SampleRequest:
            name = block.images.name[row]
            scene = next(attempts(planner, row, number), None)
            if scene is None:
                raise YoloprepError(f"the steps leave nothing of {name} in view")
            return SampleRequest(copy_name(name, number), row, scene)

        scenes = SceneRenderer(block, grouping.policy, mixes=grouping.mixes, decode=self.decode)
        return SampleRenderer(scenes, plan_output)


class Epoch:
    """Renders the sample of any image. It holds the decoded sources of one block at a time."""

    def __init__(self, dataset: Dataset, blocks: list[SampleBlock], seed: int | None) -> None:
        """Each block has one output for each of its rows. Without a seed, nothing is shuffled."""
        reuse_freed_images()
        self._dataset = dataset
        self._blocks = blocks
        self._seed = seed
        self._block_of = np.zeros(len(dataset.images), np.int64)
        self._output_of = np.zeros(len(dataset.images), np.int64)
        for number, block in enumerate(blocks):
            self._block_of[block.rows] = number
            self._output_of[block.rows] = np.arange(block.outputs)
        self._latest: tuple[int, SampleRenderer] | None = None

    @classmethod
    def augmented(cls, dataset: Dataset, spec: OneCopy) -> Self:
        """Return an epoch of copies of the training images."""
        blocks = [SampleBlock(rows, len(rows), spec) for rows, _ in spec.grouping.blocks(spec.copy)]
        return cls(dataset, blocks, seed_of(spec.seed, "order", spec.copy))

    @classmethod
    def resized(cls, dataset: Dataset, rows: Array, spec: Resize) -> Self:
        """Return an epoch of these images in order, with nothing random."""
        return cls(dataset, [SampleBlock(rows, len(rows), spec)], seed=None)

    @cached_property
    def order(self) -> Array:
        """The rows of all images, with those of a block together."""
        if self._seed is None:
            return np.concatenate([block.rows for block in self._blocks])
        rng = np.random.default_rng(self._seed)
        blocks = [self._blocks[number] for number in rng.permutation(len(self._blocks))]
        return np.concatenate([rng.permutation(block.rows) for block in blocks])

    def samples(self, rows: Iterable[int]) -> Iterator[tuple[Dataset, Sample]]:
        """Yield each image's block and sample. Only the sources that show are decoded."""
        for number, group in groupby(rows, lambda row: int(self._block_of[row])):
            renderer = self._renderer(number)
            outputs = self._output_of[list(group)].tolist()
            for sample in renderer.samples(outputs, Ledger(), with_checksums=False):
                yield renderer.block, sample

    def _renderer(self, number: int) -> SampleRenderer:
        latest = self._latest
        if latest is None or latest[0] != number:
            latest = (number, self._blocks[number].renderer(self._dataset))
            self._latest = latest
        return latest[1]
