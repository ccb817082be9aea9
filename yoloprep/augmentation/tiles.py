"""Cut large images into overlapping tiles, at their own scale."""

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
from yoloprep.core.seeds import shuffled
from yoloprep.files.paths import stem_of
from yoloprep.geometry import transforms
from yoloprep.model.dataset import Dataset
from yoloprep.model.tables import SPLITS
from yoloprep.prepare.marks import TILE_MARK
from yoloprep.settings.commands import Tiling
from yoloprep.workers import Workers

_TILES_IN_BLOCK = 64
_IMAGES_IN_SURVEY = 256  # that one worker surveys at a time
_PAIRS_AT_ONCE = 200_000  # of a tile and an object
_PAIRS_PER_TILE = 20  # a tile's own scene costs as much memory as this many pairs
_ROUNDING = 1e-9

# A survey has a record for each possible tile: where it is, and how many objects of each kind show.
_PLACE = ["row", "left", "top"]
_COUNTS = ["kept", "low_visibility", "small", "unlabelled"]
_SURVEY = np.dtype([(name, np.int64) for name in _PLACE + _COUNTS])


@dataclass(frozen=True)
class Tiles(SampleSpec):
    """The tiles of one block."""

    tiling: Tiling
    places: list[tuple[int, int, int]]  # the image's row in the block, and the tile's left and top

    def renderer(self, block: Dataset) -> SampleRenderer:
        def plan_output(output: int, ledger: Ledger) -> SampleRequest:
            row, left, top = self.places[output]
            scene = _tile_scene(row, block.images.size[row].tolist(), left, top, self.tiling.size)
            name = f"{stem_of(block.images.name[row])}{TILE_MARK}{left}_{top}"
            return SampleRequest(name, row, scene)

        scenes = SceneRenderer(block, LabelPolicy(self.tiling))
        return SampleRenderer(scenes, plan_output, counts_out_of_view=False)


def blocks(
    dataset: Dataset, tiling: Tiling, seed: int, workers: Workers, ledger: Ledger
) -> list[SampleBlock]:
    """Choose the tiles that keep an object, and some empty ones, and return them in blocks."""
    survey = _survey(dataset, tiling, workers, ledger)
    chosen = (survey["kept"] > 0) | _chosen_backgrounds(dataset, survey, tiling.empty_share, seed)
    ledger.drop("low-visibility", survey["low_visibility"][~chosen].sum())
    ledger.drop("too-small", survey["small"][~chosen].sum())
    if not chosen.any():
        return []

    # All the tiles of an image share a block, so that it is decoded once.
    tiles = survey[chosen]
    first_tiles = offsets(np.bincount(tiles["row"]))
    result = []
    for group in _split_by(tiles, first_tiles[tiles["row"]] // _TILES_IN_BLOCK):
        rows, rows_in_block = np.unique(group["row"], return_inverse=True)
        group["row"] = rows_in_block
        result.append(SampleBlock(rows, len(group), Tiles(tiling, group[_PLACE].tolist())))
    return result


def _origins(length: int, tiling: Tiling) -> list[int]:
    """Return where tiles start along a side. The last ends at the edge, so it may overlap more."""
    stride = max(1, int(tiling.size * (1 - tiling.overlap) + _ROUNDING))
    last = max(0, length - tiling.size)
    return [*range(0, last, stride), last]


def _tile_scene(row: int, size: Sequence[int], left: int, top: int, side: int) -> Scene:
    width, height = size
    tile_size = (min(side, width), min(side, height))
    scene = Scene.of(row, (width, height)).transformed(transforms.shift(-left, -top), tile_size)
    return scene.with_params("tile", offset=(left, top))


def _split_by(records: Array, groups: Array) -> list[Array]:
    """Return views of the runs of records that have the same group number."""
    return np.split(records, np.flatnonzero(np.diff(groups)) + 1)


def _survey(dataset: Dataset, tiling: Tiling, workers: Workers, ledger: Ledger) -> Array:
    """Return a record for every possible tile, and report the objects that none keeps."""
    rows = np.arange(len(dataset.images))
    firsts = range(0, len(rows), _IMAGES_IN_SURVEY)
    parts = (dataset.take(rows[first : first + _IMAGES_IN_SURVEY]) for first in firsts)
    results = workers.map(partial(_survey_part, tiling), parts, len(firsts))
    surveys = []
    for first, (survey, part_ledger) in zip(firsts, results, strict=True):
        survey["row"] += first
        surveys.append(survey)
        ledger.absorb(part_ledger)
    return np.concatenate(surveys)


def _survey_part(tiling: Tiling, part: Dataset) -> tuple[Array, Ledger]:
    places = [
        (row, left, top)
        for row, (width, height) in enumerate(part.images.size.tolist())
        for top in _origins(height, tiling)
        for left in _origins(width, tiling)
    ]
    survey = np.zeros(len(places), _SURVEY)
    survey[_PLACE] = places

    is_lost = np.ones(len(part.objects), bool)
    pairs_so_far = np.cumsum(part.counts[survey["row"]] + _PAIRS_PER_TILE)
    for batch in _split_by(survey, pairs_so_far // _PAIRS_AT_ONCE):
        is_lost[_count_objects(part, batch, tiling)] = False
    ledger = Ledger()
    part.report_objects(is_lost, "not-in-any-tile", "is too large or too small to keep", ledger)
    return survey, ledger


def _count_objects(part: Dataset, tiles: Array, tiling: Tiling) -> Array:
    """Fill in the counts of these records, and return the rows of the objects that they keep."""
    sizes = part.images.size.tolist()
    scenes = [
        _tile_scene(row, sizes[row], left, top, tiling.size)
        for row, left, top in tiles[_PLACE].tolist()
    ]
    policy = LabelPolicy(tiling)
    projection = project(part, scenes, policy)
    unlabelled = unlabelled_parts(part, scenes, policy)

    count = partial(np.bincount, minlength=len(tiles))
    tile = projection.seen.image
    tiles["kept"] = count(tile[projection.kept])
    tiles["low_visibility"] = count(tile[projection.low_visibility])
    tiles["small"] = count(tile[projection.small])
    tiles["unlabelled"] = count(unlabelled.image)
    object_rows: Array = part.starts[tiles["row"][tile]] + projection.member
    return object_rows[projection.kept]


def _chosen_backgrounds(dataset: Dataset, survey: Array, share: float, seed: int) -> Array:
    """Return a mask of random empty tiles, which make up at most this share of each split.

    A tile that shows a dropped object or a crowd is no true background.
    """
    if share == 1:
        return np.ones(len(survey), bool)
    names = dataset.images.name
    splits = dataset.images.split[survey["row"]]
    is_empty = sum(survey[kind] for kind in _COUNTS) == 0
    chosen = np.zeros(len(survey), bool)
    for split in range(len(SPLITS)):
        labelled = np.count_nonzero((splits == split) & (survey["kept"] > 0))
        quota = int(labelled * share / (1 - share) + _ROUNDING)
        empty = np.flatnonzero((splits == split) & is_empty)
        candidates = survey[empty]
        keys = (names[candidates["row"]], candidates["left"].tolist(), candidates["top"].tolist())
        order = shuffled(range(len(empty)), seed, *keys)
        chosen[empty[order[:quota]]] = True
    return chosen
