"""Large images cut into overlapping tiles, at their own scale."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from yoloprep.augmentation.project import LabelPolicy, project, unlabelled_parts
from yoloprep.augmentation.samples import SampleBlock, SampleRenderer, SampleRequest, SampleSpec
from yoloprep.augmentation.scene import Scene
from yoloprep.augmentation.scene_renderer import SceneRenderer
from yoloprep.core.arrays import Array, offsets
from yoloprep.core.findings import Ledger
from yoloprep.core.seeds import seed_of
from yoloprep.files.paths import stem_of
from yoloprep.geometry import transforms
from yoloprep.model.dataset import SPLITS, Dataset
from yoloprep.prepare.marks import TILE_MARK
from yoloprep.settings.commands import Tiling
from yoloprep.workers import Workers

_TILES_IN_BLOCK = 64
_PAIRS_AT_ONCE = 200_000  # of a tile and an object
ROW, LEFT, TOP, KEPT, FAINT, SMALL, UNLABELLED = range(7)  # the columns of a survey


def origins(length: int, tiling: Tiling) -> list[int]:
    """The last tile ends at the edge, and neighbours share at least the overlap."""
    stride = max(1, int(tiling.size * (1 - tiling.overlap) + 1e-9))
    last = max(0, length - tiling.size)
    return [*range(0, last, stride), last]


def _scene(row: int, size: Sequence[int], left: int, top: int, side: int) -> Scene:
    tile = min(side, size[0]), min(side, size[1])
    scene = Scene.of(row, (size[0], size[1])).transformed(transforms.shift(-left, -top), tile)
    return scene.with_params("tile", offset=(left, top))


@dataclass(frozen=True)
class Tiles(SampleSpec):
    tiling: Tiling
    tiles: list[list[int]]  # row in the block, left, top

    def renderer(self, block: Dataset) -> SampleRenderer:
        def plan_output(output: int, ledger: Ledger) -> SampleRequest:
            row, left, top = self.tiles[output]
            scene = _scene(row, block.images.size[row].tolist(), left, top, self.tiling.size)
            name = f"{stem_of(block.images.name[row])}{TILE_MARK}{left}_{top}"
            return SampleRequest(name, row, scene)

        scenes = SceneRenderer(block, LabelPolicy(self.tiling))
        return SampleRenderer(scenes, plan_output, counts_out_of_view=False)


def blocks(
    dataset: Dataset, tiling: Tiling, seed: int, workers: Workers, ledger: Ledger
) -> list[SampleBlock]:
    firsts = range(0, len(dataset.images), 256)
    parts = (dataset.take(np.arange(n, min(n + 256, len(dataset.images)))) for n in firsts)
    surveys = []
    for first, (survey, found) in zip(
        firsts, workers.map(partial(_survey, tiling), parts, len(firsts)), strict=True
    ):
        survey[:, ROW] += first
        surveys.append(survey)
        ledger.absorb(found)
    tiles = np.concatenate(surveys)
    chosen = (tiles[:, KEPT] > 0) | _empties(dataset, tiles, tiling, seed)
    ledger.drop("low-visibility", tiles[~chosen, FAINT].sum())
    ledger.drop("too-small", tiles[~chosen, SMALL].sum())
    tiles = tiles[chosen, :KEPT]
    # A block ends with an image, which is then decoded once.
    counts = np.bincount(tiles[:, ROW], minlength=len(dataset.images))
    block_of = offsets(counts)[tiles[:, ROW]] // _TILES_IN_BLOCK
    blocks = []
    for own in np.split(tiles, np.flatnonzero(np.diff(block_of)) + 1) if len(tiles) else ():
        rows, local = np.unique(own[:, ROW], return_inverse=True)
        blocks.append(
            SampleBlock(
                rows, len(own), Tiles(tiling, np.column_stack([local, own[:, 1:]]).tolist())
            )
        )
    return blocks


def _survey(tiling: Tiling, part: Dataset) -> tuple[Array, Ledger]:
    """Every possible tile, with how many objects it would keep and lose."""
    sizes, ledger = part.images.size.tolist(), Ledger()
    tiles = np.array([
        (row, left, top, 0, 0, 0, 0)
        for row, (width, height) in enumerate(sizes)
        for top in origins(height, tiling)
        for left in origins(width, tiling)
    ])  # fmt: skip
    lost = np.ones(len(part.objects), bool)
    batch_of = np.cumsum(part.counts[tiles[:, ROW]] + 20) // _PAIRS_AT_ONCE
    for batch in np.split(tiles, np.flatnonzero(np.diff(batch_of)) + 1):
        scenes = [
            _scene(row, sizes[row], x, y, tiling.size) for row, x, y in batch[:, :KEPT].tolist()
        ]
        found = project(part, scenes, LabelPolicy(tiling))
        for field, mask in (
            (KEPT, found.kept),
            (FAINT, found.low_visibility),
            (SMALL, found.small),
        ):
            batch[:, field] = np.bincount(found.seen.image[mask], minlength=len(batch))
        unlabelled = unlabelled_parts(part, scenes, LabelPolicy(tiling))
        batch[:, UNLABELLED] = np.bincount(unlabelled.image, minlength=len(batch))
        lost[(part.starts[batch[found.seen.image, ROW]] + found.member)[found.kept]] = False
    part.report_objects(lost, "not-in-any-tile", "is too large or too small to keep", ledger)
    return tiles, ledger


def _empties(dataset: Dataset, tiles: Array, tiling: Tiling, seed: int) -> Array:
    """A seeded quota for each split. A tile with a scrap or a crowd is no true background."""
    if tiling.empty_share == 1:
        return np.ones(len(tiles), bool)
    chosen, names = np.zeros(len(tiles), bool), dataset.images.name
    for split in range(len(SPLITS)):
        here = dataset.images.split[tiles[:, ROW]] == split
        labelled = (here & (tiles[:, KEPT] > 0)).sum()
        quota = int(labelled * tiling.empty_share / (1 - tiling.empty_share) + 1e-9)
        empty = np.flatnonzero(here & ~tiles[:, KEPT:].any(axis=1))
        luck = [seed_of(seed, names[row], x, y) for row, x, y in tiles[empty, :KEPT].tolist()]
        chosen[empty[np.argsort(np.array(luck, np.uint64))[:quota]]] = True
    return chosen
