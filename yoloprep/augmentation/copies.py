"""Augmented copies: which images share a block, and how each copy comes to differ."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from yoloprep.augmentation.balance import balanced_copies
from yoloprep.augmentation.distinct import Family
from yoloprep.augmentation.mirrors import mirror_rules
from yoloprep.augmentation.plan import Planner, Step, most_zoom
from yoloprep.augmentation.project import LabelPolicy
from yoloprep.augmentation.samples import SampleBlock, SampleRenderer, SampleRequest, SampleSpec
from yoloprep.augmentation.scene_renderer import SceneRenderer
from yoloprep.core.arrays import Array, offsets, owners, ranks
from yoloprep.core.errors import UsageError
from yoloprep.core.findings import Ledger
from yoloprep.core.seeds import shuffled
from yoloprep.files.paths import stem_of
from yoloprep.model.dataset import TRAIN, Dataset
from yoloprep.prepare.marks import COPY_MARK
from yoloprep.settings.recipe import Recipe

BLOCK_IMAGES = (9, 128)  # fewest and most
_BLOCK_BYTES = 180 << 20  # of decoded images
_MIXING = ("mosaic", "mixup", "cutmix", "copy_paste")
_MIRRORING = ("fliplr", "flipud", "copy_paste")
_COPY_MARKS = re.compile(rf"({COPY_MARK}\d+)+$", re.IGNORECASE)


@dataclass(frozen=True)
class Copies(SampleSpec):
    recipe: Recipe
    steps: Sequence[Step]
    rules: LabelPolicy
    seed: int
    unmirrored: frozenset[int]
    first_number: int
    counts: Sequence[int] = ()  # of copies, for each image of the block
    families: Sequence[int] = ()  # for each image, a number that it shares with its earlier copies

    def renderer(self, block: Dataset) -> SampleRenderer:
        weights = [count + self.recipe.copies for count in self.counts]
        planner = Planner(
            block, self.recipe, self.steps, self.rules, self.seed, self.unmirrored, weights
        )
        renderer = SceneRenderer(
            block, self.rules, mixes=any(step.name in _MIXING for step in self.steps)
        )
        sources = owners(np.array(self.counts))
        copies = ranks(sources)
        numbers = range(self.first_number, self.first_number + max(self.counts))
        members: dict[int, dict[int, int]] = {}
        for row, key in enumerate(self.families):
            members.setdefault(key, {})[row] = self.counts[row]
        families = {key: Family(planner, renderer, own, numbers) for key, own in members.items()}

        def plan_output(output: int, ledger: Ledger) -> SampleRequest | None:
            source = int(sources[output])
            copy = int(copies[output])
            family = families[self.families[source]]
            scene, pixels = family.choose(source, copy)
            if scene is not None:
                name = f"{stem_of(block.images.name[source])}{COPY_MARK}{numbers[copy]}"
                return SampleRequest(name, source, scene, pixels)
            if copy == family.distinct[source]:  # the first that is lacking speaks for all
                path = block.images.path[source]
                if copy or family.has_earlier_copies:
                    message = f"{copy} of its {self.counts[source]} copies would be distinct"
                    ledger.report("repeated-copies", path, message)
                else:
                    ledger.report("no-new-copy", path, "no step changes it")
            return None

        return SampleRenderer(renderer, plan_output)


def blocks(
    dataset: Dataset, recipe: Recipe, steps: Sequence[Step], seed: int, ledger: Ledger
) -> list[SampleBlock]:
    """The training images, shuffled by the seed into blocks that share their pixels."""
    rows = np.flatnonzero(dataset.images.split == TRAIN)
    if not len(rows):
        raise UsageError(
            "only training images are augmented, and there are none; add --split 80/10/10"
        )
    if not [step for step in steps if step.name != "warp"] and not _warps(recipe):
        raise UsageError("every step is off, so copies would equal their originals; name a step")
    names = dataset.images.name
    rows = np.array(shuffled(rows.tolist(), seed, names))
    families = np.arange(len(rows))
    if not _warps(recipe) and not recipe.jitter:  # else no copy can repeat another
        rows, families = _by_family(rows, names)
    if any(step.name in _MIXING for step in steps):
        _require_equal_bands(dataset, rows)
    counts = np.full(len(rows), recipe.copies)
    mirrors = any(step.name in _MIRRORING for step in steps)
    twins, unmirrored = mirror_rules(dataset, recipe, mirrors, ledger)
    rules = LabelPolicy(recipe, twins, recipe.box_fit == "ellipse")
    if recipe.balance:
        counts = balanced_copies(dataset.take(rows), recipe, rules.mirror_labels, seed)
    if not recipe.originals and len(unused := rows[counts == 0]):
        ledger.drop("not-sampled", dataset.counts[unused].sum())
        ledger.images_dropped["not-sampled"] += len(unused)
    earlier = re.findall(rf"{COPY_MARK}(\d{{1,9}})\.\w+$", "\n".join(names), re.M | re.I)
    first_number = max(map(int, earlier), default=0) + 1
    producer = Copies(recipe, steps, rules, seed, unmirrored, first_number)
    positions = np.arange(len(rows))
    even = np.array_split(positions, _block_count(dataset.images.size[rows], recipe))
    starts = np.unique([families[own[0]] for own in even])  # a family stays in one block
    return [
        SampleBlock(
            rows[own],
            int(counts[own].sum()),
            replace(producer, counts=counts[own].tolist(), families=families[own].tolist()),
        )
        for own in np.split(positions, starts[1:])
    ]


def _by_family(rows: Array, names: Array) -> tuple[Array, Array]:
    """Return the rows with each image's earlier copies beside it, and where each family starts."""
    stems = [stem_of(name) for name in names.tolist()]
    families: dict[str, list[int]] = {}
    for row in rows.tolist():
        families.setdefault(_COPY_MARKS.sub("", stems[row]), []).append(row)
    # The original goes first, since its copies are compressed only once.
    ordered = [sorted(own, key=stems.__getitem__) for own in families.values()]
    sizes = np.array([len(own) for own in ordered])
    return np.concatenate(ordered), offsets(sizes)[:-1].repeat(sizes)


def _require_equal_bands(dataset: Dataset, rows: Array) -> None:
    bands = dataset.images.bands[rows]
    if bands.min() != bands.max():
        most = dataset.images.key[rows[bands.argmax()]]
        fewest = dataset.images.key[rows[bands.argmin()]]
        raise UsageError(
            f"{most} has {bands.max()} bands and {fewest} has not, so they cannot be mixed;"
            " name only steps such as --flip and --hsv"
        )


def _warps(recipe: Recipe) -> bool:
    strengths = (recipe.degrees, recipe.translate, recipe.scale, recipe.shear, recipe.perspective)
    return any(strengths) or recipe.scale_centre != 1 or recipe.native_scale


def _block_count(sizes: Array, recipe: Recipe) -> int:
    """From the images alone, never from the machine, since blocks decide the bytes."""
    held = sizes.astype(float)
    if recipe.side and not recipe.native_scale:
        longest = sizes if recipe.fit == "stretch" else sizes.max(axis=1, keepdims=True)
        held *= np.minimum(1, recipe.side * most_zoom(recipe) / longest)
    images = np.clip(_BLOCK_BYTES // (3 * held.prod(axis=1).mean()), *BLOCK_IMAGES)
    count = math.ceil(len(sizes) / images)
    count += count > 1 and count % 2  # cores come in pairs
    return max(1, min(count, len(sizes) // BLOCK_IMAGES[0]))
