"""Augmented copies: which images share a block, and how each copy comes to differ."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from yoloprep.arrays import Array, owners, ranks
from yoloprep.dataset import TRAIN, Dataset
from yoloprep.errors import UsageError, abridged
from yoloprep.findings import Ledger
from yoloprep.formats.writer import stem
from yoloprep.prepare import classes
from yoloprep.prepare.groups import COPY_MARK
from yoloprep.recipe import Recipe
from yoloprep.scenes.balance import balanced_copies
from yoloprep.scenes.makers import Attempt, Drawing, Studio, Wanted
from yoloprep.scenes.plan import Planner, Step, centring, most_zoom
from yoloprep.scenes.project import Rules
from yoloprep.scenes.scene import PADDING, Scene
from yoloprep.seeds import seed_of
from yoloprep.work import Block, Make, Stage

BLOCK_IMAGES = (9, 128)  # fewest and most
_BLOCK_BYTES = 180 << 20  # of decoded images
_FREE_ATTEMPTS, _ALL_ATTEMPTS = 24, 32  # at a copy that differs; the last ones force every step
_FEW_OUTCOMES = ("warp", "fliplr", "flipud", "rot90", "grey", "bgr", "blur", "median_blur")
_MIXING = ("mosaic", "mixup", "cutmix", "copy_paste")


@dataclass(frozen=True)
class Copies(Drawing):
    recipe: Recipe
    steps: Sequence[Step]
    rules: Rules
    seed: int
    unmirrored: frozenset[int]
    first_number: int
    counts: Sequence[int] = ()  # of copies, for each image of the block

    def start(self, block: Dataset) -> Make:
        weights = [count + self.recipe.copies for count in self.counts]
        planner = Planner(
            block, self.recipe, self.steps, self.rules, self.seed, self.unmirrored, weights
        )
        mixes = any(step.name in _MIXING for step in self.steps)
        studio, sources = Studio(block, self.rules, mixes=mixes), owners(np.array(self.counts))
        numbers = ranks(sources) + self.first_number

        def wanted(output: int) -> Wanted:
            source, number = int(sources[output]), int(numbers[output])
            name = f"{stem(block.images.name[source])}{COPY_MARK}{number}"
            return Wanted(source, name, _attempts(planner, source, number))

        return lambda outputs, sink: studio.store(list(map(wanted, outputs)), sink)


def _attempts(planner: Planner, source: int, number: int) -> Iterator[Attempt]:
    """Draws again while the copy would be blank, or the original."""
    for attempt in range(_ALL_ATTEMPTS):
        scene = planner.plan(source, number, attempt, certain=attempt >= _FREE_ATTEMPTS)
        unmoved = _is_unmoved(planner, source, scene)
        if any(layer.source != PADDING for layer in scene.layers) and (scene.paints or not unmoved):
            yield Attempt(scene, unmoved)


def _is_unmoved(planner: Planner, source: int, scene: Scene) -> bool:
    """Whether it shows its own image alone, at most fitted to --imgsz."""
    if len({layer.source for layer in scene.layers} | {source}) > 1:
        return False
    plain = planner.whole(source)
    x, y = centring(plain.size, scene.size)
    zoom_x, _, _, _, zoom_y, *_ = plain.layers[0].matrix
    still = (zoom_x, 0, x, 0, zoom_y, y, 0, 0, 1)
    whole = planner.recipe.side or scene.size == plain.size
    return bool(whole) and all(math.dist(layer.matrix, still) < 1e-6 for layer in scene.layers)


def stage(
    dataset: Dataset, recipe: Recipe, steps: Sequence[Step], seed: int, ledger: Ledger
) -> Stage:
    """The training images, shuffled by the seed into blocks that share their pixels."""
    rows = np.flatnonzero(dataset.images.split == TRAIN)
    if not len(rows):
        raise UsageError(
            "only training images are augmented, and there are none; add --split 80/10/10"
        )
    if not [step for step in steps if step.name != "warp"] and not _warps(recipe):
        raise UsageError("every step is off, so copies would equal their originals; name a step")
    names = dataset.images.name
    rows = np.array(sorted(rows.tolist(), key=lambda row: seed_of(seed, names[row])))
    counts = np.full(len(rows), recipe.copies)
    rules, unmirrored = _mirror_rules(dataset, recipe, steps, ledger)
    if recipe.balance:
        counts = balanced_copies(dataset.take(rows), recipe, rules.mirror_labels, seed)
    if not recipe.originals and len(unused := rows[counts == 0]):
        ledger.drop("not-sampled", dataset.counts[unused].sum())
        ledger.images_dropped["not-sampled"] += len(unused)
    if counts.max() > 1 and not _warps(recipe) and all(s.name in _FEW_OUTCOMES for s in steps):
        message = "these steps have so few outcomes that copies of one image can be identical"
        ledger.report("repeated-copies", "", message)
    earlier = re.findall(rf"{COPY_MARK}(\d{{1,9}})\.\w+$", "\n".join(names), re.M | re.I)
    first_number = max(map(int, earlier), default=0) + 1
    maker = Copies(recipe, steps, rules, seed, unmirrored, first_number)
    return [
        Block(rows[own], int(counts[own].sum()), replace(maker, counts=counts[own].tolist()))
        for own in np.array_split(
            np.arange(len(rows)), _block_count(dataset.images.size[rows], recipe)
        )
    ]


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


def _mirror_rules(
    dataset: Dataset, recipe: Recipe, steps: Sequence[Step], ledger: Ledger
) -> tuple[Rules, frozenset[int]]:
    """What a mirror does to labels, and the classes that must never meet one."""
    index = dataset.classes.index
    swaps = classes.pairs(recipe.flip_swap, "--flip-swap", dataset.classes)
    classes.listed([*swaps, *swaps.values()], "--flip-swap", dataset.classes)
    twins = {index(a): index(b) for pair in swaps.items() for a, b in (pair, pair[::-1])}
    if any(twins[twin] != label for label, twin in twins.items()):
        raise UsageError("--flip-swap must give each class one twin")
    unordered = [
        name
        for name in dataset.classes
        if name in dataset.skeletons and not dataset.skeletons[name].flip_order()
    ]
    if unordered and any(step.name in ("fliplr", "flipud", "copy_paste") for step in steps):
        ledger.report(
            "never-mirrored", "", f"the keypoints of {abridged(unordered)} have no flip order"
        )
    protected = [
        *unordered,
        *classes.listed(recipe.no_flip_classes, "--no-flip-classes", dataset.classes),
    ]
    return Rules(recipe, twins, recipe.box_fit == "ellipse"), frozenset(map(index, protected))
