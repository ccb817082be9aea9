"""Plan augmented copies: how many each training image gets, and which images share a block."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from yoloprep.augmentation.balance import balanced_copies
from yoloprep.augmentation.distinct import Family
from yoloprep.augmentation.fitting import Sizing
from yoloprep.augmentation.mirrors import mirror_rules
from yoloprep.augmentation.plan import Planner, Step
from yoloprep.augmentation.project import LabelPolicy
from yoloprep.augmentation.samples import SampleBlock, SampleRenderer, SampleRequest, SampleSpec
from yoloprep.augmentation.scene_renderer import SceneRenderer
from yoloprep.core.arrays import Array, offsets, owners, ranks
from yoloprep.core.errors import UsageError
from yoloprep.core.findings import Ledger
from yoloprep.core.seeds import seed_of, shuffled
from yoloprep.files.paths import stem_of
from yoloprep.model.dataset import Dataset
from yoloprep.model.tables import TRAIN
from yoloprep.prepare.marks import COPY_MARK
from yoloprep.settings.recipe import Recipe

COPIES_PER_SHUFFLE = 5  # after so many copies of each, the images are put into new blocks
_FEWEST_IN_BLOCK = 9  # images; enough for the largest mosaic
_MOST_IN_BLOCK = 128
_BLOCK_BYTES = 180 << 20  # of decoded images
_BYTES_PER_PIXEL = 3
_MOST_ZOOM_KEPT = 1.5  # sources are held with enough detail for this, and no more, to bound memory
_COPY_MARKS = re.compile(rf"({COPY_MARK}\d+)+$", re.IGNORECASE)
_COPY_NUMBER = re.compile(rf"{COPY_MARK}(\d{{1,9}})\.\w+$", re.IGNORECASE | re.MULTILINE)


@dataclass(frozen=True, kw_only=True)
class Copies(SampleSpec):
    """The copies of one block: all those of its first image, then of its second, and so on."""

    steps: Sequence[Step]
    sizing: Sizing
    policy: LabelPolicy
    seed: int
    first_number: int  # in the name of each image's first copy
    counts: Sequence[int]  # for each image, how many copies it gets
    weights: Sequence[int]  # for each image, how often it is a partner
    families: Sequence[int]  # for each image, a number that it shares with its earlier copies

    def renderer(self, block: Dataset) -> SampleRenderer:
        scenes = SceneRenderer(block, self.policy, mixes=any(step.MIXES for step in self.steps))
        families = self._families(block, scenes)
        sources = owners(np.array(self.counts))
        copies = ranks(sources)

        def plan_output(output: int, ledger: Ledger) -> SampleRequest | None:
            source = int(sources[output])
            copy = int(copies[output])
            family = families[self.families[source]]
            scene, pixels = family.choose(source, copy)
            if scene is None:
                if copy == family.distinct_counts[source]:  # report only the first that is lacking
                    self._report_lack(family, source, block.images.path[source], ledger)
                return None
            name = copy_name(block.images.name[source], self.first_number + copy)
            return SampleRequest(name, source, scene, pixels)

        return SampleRenderer(scenes, plan_output)

    def _families(self, block: Dataset, scenes: SceneRenderer) -> dict[int, Family]:
        planner = Planner(
            block,
            steps=self.steps,
            sizing=self.sizing,
            policy=self.policy,
            seed=self.seed,
            weights=self.weights,
        )
        members: dict[int, dict[int, int]] = {}
        for row, family in enumerate(self.families):
            members.setdefault(family, {})[row] = self.counts[row]
        return {
            family: Family(planner, scenes, counts, self.first_number)
            for family, counts in members.items()
        }

    def _report_lack(self, family: Family, source: int, path: str, ledger: Ledger) -> None:
        """Report an image that gets fewer copies than were asked for."""
        distinct = family.distinct_counts[source]
        if distinct or family.has_earlier_copies:
            message = f"{distinct} of its {self.counts[source]} copies would differ from each other"
            ledger.report("repeated-copies", path, message)
        else:
            ledger.report("no-new-copy", path, "no step changes it")


class Grouping:
    """Divides the training images into blocks, whose members are each other's partners."""

    def __init__(
        self, dataset: Dataset, recipe: Recipe, steps: Sequence[Step], seed: int, ledger: Ledger
    ) -> None:
        self.rows = np.flatnonzero(dataset.images.split == TRAIN)
        if not len(self.rows):
            raise UsageError(
                "only training images are augmented, and there are none; add --split 80/10/10"
            )
        self.mixes = any(step.MIXES for step in steps)
        if self.mixes:
            _require_equal_bands(dataset, self.rows)
        self.sizing = _sizing(recipe, steps)
        self.policy = _label_policy(dataset, recipe, steps, ledger)
        self.first_number = _first_free_number(dataset.images.name)
        self._names = dataset.images.name
        self._seed = seed
        self._block_count = _block_count(dataset.images.size[self.rows], self.sizing)
        never_repeats = any(step.never_repeats for step in steps)
        self._has_families = not (recipe.native_scale or never_repeats)
        # Repeated pictures are found only within a block, so copies that could repeat stay in one.
        self.changes_partners = self.mixes and never_repeats and self._block_count > 1

    def blocks(self, copy: int) -> list[tuple[Array, Array]]:
        """Return each block's rows and their families, for the copy with this number, from 0."""
        keeps_partners = self.mixes and not self.changes_partners
        shuffle = 0 if keeps_partners else copy // COPIES_PER_SHUFFLE
        seed = seed_of(self._seed, "blocks", shuffle) if shuffle else self._seed
        rows = np.array(shuffled(self.rows.tolist(), seed, self._names))
        families = np.arange(len(rows))
        if self._has_families:
            rows, families = _by_family(rows, self._names)
        return [(rows[part], families[part]) for part in _divide(families, self._block_count)]


def blocks(
    dataset: Dataset, recipe: Recipe, steps: Sequence[Step], seed: int, ledger: Ledger
) -> list[SampleBlock]:
    """Shuffle the training images into blocks, and return each with the copies to make of it."""
    grouping = Grouping(dataset, recipe, steps, seed, ledger)
    if not recipe.native_scale and not any(step.has_effect for step in steps):
        raise UsageError(
            "every step is off, so the copies would equal their originals; add a step such as"
            " --flip"
        )
    ordered = np.concatenate([rows for rows, _ in grouping.blocks(0)])
    counts = np.zeros(len(dataset.images), np.int64)
    counts[ordered] = _copy_counts(dataset, ordered, recipe, grouping.policy, seed, ledger)
    most_copies = int(counts.max())
    span = COPIES_PER_SHUFFLE if grouping.changes_partners else most_copies

    result = []
    for first_copy in range(0, most_copies, span):
        for rows, families in grouping.blocks(first_copy):
            spec = Copies(
                steps=steps,
                sizing=grouping.sizing,
                policy=grouping.policy,
                seed=seed,
                first_number=grouping.first_number + first_copy,
                counts=(counts[rows] - first_copy).clip(0, span).tolist(),
                weights=(counts[rows] + recipe.copies).tolist(),
                families=families.tolist(),
            )
            result.append(SampleBlock(rows, sum(spec.counts), spec))
    return [block for block in result if block.outputs]


def copy_name(file_name: str, number: int) -> str:
    """Return the name, without a suffix, of an image's copy with this number."""
    return f"{stem_of(file_name)}{COPY_MARK}{number}"


def _by_family(rows: Array, names: Array) -> tuple[Array, Array]:
    """Return the rows with each image's earlier copies beside it, and each one's family.

    A family is given as the position of its first member.
    """
    stems = [stem_of(name) for name in names.tolist()]
    families: dict[str, list[int]] = {}
    for row in rows.tolist():
        families.setdefault(_COPY_MARKS.sub("", stems[row]), []).append(row)
    # The original goes first, since its copies are compressed only once.
    ordered = [sorted(members, key=lambda row: stems[row]) for members in families.values()]
    sizes = np.array([len(members) for members in ordered])
    return np.concatenate(ordered), offsets(sizes)[:-1].repeat(sizes)


def _require_equal_bands(dataset: Dataset, rows: Array) -> None:
    bands = dataset.images.bands[rows]
    if bands.min() != bands.max():
        most = dataset.images.key[rows[bands.argmax()]]
        fewest = dataset.images.key[rows[bands.argmin()]]
        raise UsageError(
            f"{most} has {bands.max()} bands and {fewest} has fewer, so they cannot be mixed;"
            " use only steps that work on one image, such as --flip and --hsv"
        )


def _sizing(recipe: Recipe, steps: Sequence[Step]) -> Sizing:
    zoom = 1.0
    for step in steps:
        zoom = step.most_zoom(zoom)
    most_zoom = max(1, min(zoom, _MOST_ZOOM_KEPT))
    return Sizing(recipe.side, recipe.fit, recipe.native_scale, most_zoom)


def _label_policy(
    dataset: Dataset, recipe: Recipe, steps: Sequence[Step], ledger: Ledger
) -> LabelPolicy:
    rules = mirror_rules(dataset, recipe, ledger, mirrors=any(step.MIRRORS for step in steps))
    return LabelPolicy(
        visibility=recipe,
        mirror_labels=rules.twins,
        never_mirrored=rules.never_mirrored,
        ellipses=recipe.box_fit == "ellipse",
    )


def _copy_counts(
    dataset: Dataset, rows: Array, recipe: Recipe, policy: LabelPolicy, seed: int, ledger: Ledger
) -> Array:
    """Return how many copies each of these images gets, and count those that are left out."""
    if not recipe.balance:
        return np.full(len(rows), recipe.copies)
    counts = balanced_copies(dataset.take(rows), recipe, policy.mirror_labels, seed)
    unused = rows[counts == 0]
    if len(unused) and not recipe.originals:
        ledger.drop("not-sampled", dataset.counts[unused].sum())
        ledger.images_dropped["not-sampled"] += len(unused)
    return counts


def _first_free_number(names: Array) -> int:
    """Return a number above that of every copy that an earlier run made."""
    earlier = _COPY_NUMBER.findall("\n".join(names))
    return max(map(int, earlier), default=0) + 1


def _block_count(sizes: Array, sizing: Sizing) -> int:
    """Return how many blocks images of these (N, 2) sizes need, to bound a worker's memory.

    It never depends on the machine, since the blocks decide which images are mixed.
    """
    decoded_sizes = sizes.astype(float)
    if sizing.side and not sizing.native_scale:
        fitted_sides = sizes if sizing.fit == "stretch" else sizes.max(axis=1, keepdims=True)
        decoded_sizes *= np.minimum(1, sizing.side * sizing.most_zoom / fitted_sides)
    mean_bytes = _BYTES_PER_PIXEL * decoded_sizes.prod(axis=1).mean()
    images_in_block = np.clip(_BLOCK_BYTES // mean_bytes, _FEWEST_IN_BLOCK, _MOST_IN_BLOCK)
    count = math.ceil(len(sizes) / images_in_block)
    if count > 1 and count % 2 == 1:  # cores come in pairs
        count += 1
    return max(1, min(count, len(sizes) // _FEWEST_IN_BLOCK))


def _divide(families: Array, count: int) -> list[Array]:
    """Return the positions in each of up to `count` near-equal blocks. No family is parted."""
    positions = np.arange(len(families))
    starts = np.unique([families[part[0]] for part in np.array_split(positions, count)])
    return np.split(positions, starts[1:])
