"""Decide the split of every image: --split, --like and --fold."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from yoloprep.core.arrays import Array, where
from yoloprep.core.errors import UsageError
from yoloprep.core.findings import Ledger, counted
from yoloprep.model.dataset import Dataset
from yoloprep.model.tables import SPLITS, TEST, TRAIN, UNLISTED, VAL
from yoloprep.prepare.originals import Link, are_copies, links_to_originals
from yoloprep.prepare.splits.earlier import Earlier
from yoloprep.settings.options import SplitOptions, SplitRule
from yoloprep.sources.source import ReadContext
lazy from yoloprep.prepare.splits import duplicates, groups, stratify
lazy from yoloprep.prepare.splits.stratify import Group

# For each image, by its `_keys`: its split in an earlier dataset of the same fold, or UNLISTED.
_Folded = dict[tuple[str, str], int]


def listed_only(dataset: Dataset, ledger: Ledger) -> Dataset:
    """Leave out the images that are in none of the source's split lists. They may be held out."""
    images = dataset.images
    unlisted = images.split == UNLISTED
    for origin, path in zip(images.origin[unlisted], images.path[unlisted], strict=True):
        ledger.report("not-in-split", origin, "is in none of the split lists", 0, path)
    return dataset.without_images(unlisted, "not-in-split", ledger)


def assign_splits(
    dataset: Dataset, earlier: Earlier | None, options: SplitOptions, context: ReadContext
) -> Dataset:
    """Return the dataset with the splits that the options ask for, and deduplicated if asked."""
    source = dataset
    rule = options.split_rule()
    known = earlier.splits_of(dataset, options, context) if earlier else None
    folded: _Folded = {}
    if earlier and known is not None and earlier.rule.fold == rule.fold:
        folded = dict(zip(_keys(dataset), known.tolist(), strict=True))
    if earlier and not earlier.rule.shares:
        known = None  # it only had a fold to pass on
    if earlier and known is not None:
        rule = earlier.continued(rule, dataset)
        if not options.split:  # nobody asked to train on new images that the source holds out
            is_new = (known == UNLISTED) & (dataset.images.split > TRAIN)
            known = np.where(is_new, dataset.images.split, known)
        dataset = dataset.with_images(split=known.astype(np.int8))
    elif not rule.shares:
        dataset = listed_only(dataset, context.ledger)
    if not (rule.shares or rule.fold or options.dedupe):
        return dataset

    dataset, pairs = duplicates.find_duplicates(dataset, rule.duplicates, context)
    if options.dedupe:
        dataset = duplicates.deduplicated(dataset, pairs, context)
    if not len(dataset.images) or not (rule.shares or rule.fold):
        return dataset
    if rule.shares and known is None:
        dataset = dataset.with_images(split=np.full(len(dataset.images), UNLISTED, np.int8))
    dataset = _divided(dataset, rule, pairs, folded, context)
    _report_moved(dataset, source, context.ledger)
    return dataset


def _divided(
    dataset: Dataset,
    rule: SplitRule,
    pairs: duplicates.Pairs,
    folded: _Folded,
    context: ReadContext,
) -> Dataset:
    """Place the UNLISTED images by the rule's shares, and then choose its fold."""
    copies = are_copies(dataset.images)
    if copies.all() and (rule.fold or (rule.shares and rule.shares[TRAIN] < 1)):
        raise UsageError(
            "every image is an augmented copy, and val and test may only hold originals;"
            " split the dataset that they were made from, and augment that"
        )
    links = _links(dataset, pairs, rule.group_by, context)
    splits = dataset.images.split.copy()
    splits[copies] = TRAIN
    if rule.shares:
        splits = _fill(dataset, splits, ~copies, rule.shares, rule.seed, links, context.ledger)
    if rule.fold:
        known = np.array([folded.get(key, UNLISTED) for key in _keys(dataset)])
        splits = _fold(dataset, splits, known, ~copies, rule.fold, rule.seed, links)
    return replace(dataset.with_images(split=splits.astype(np.int8)), split_rule=rule)


def _keys(dataset: Dataset) -> list[tuple[str, str]]:
    return list(zip(dataset.images.origin.tolist(), dataset.images.key.tolist(), strict=True))


def _links(
    dataset: Dataset, pairs: duplicates.Pairs, group_by: str | None, context: ReadContext
) -> list[Link]:
    """Return every link that keeps two images in one split."""
    return [
        *groups.pair_links(duplicates.rows_of_pairs(dataset, pairs)),
        *links_to_originals(dataset.images, context.workers),
        *groups.roboflow_versions(dataset.images),
        *groups.clips(dataset.images),
        *groups.matching(dataset, group_by),
    ]


def _fill(
    dataset: Dataset,
    known: Array,
    originals: Array,
    shares: Sequence[float],
    seed: int,
    links: list[Link],
    ledger: Ledger,
) -> Array:
    """Give a split to each image that has none yet, so that the originals meet the shares."""
    splits = known.copy()
    related = groups.connected(originals, links)
    free = []
    for rows in related:
        split = known[rows].max()
        if split == UNLISTED:
            free.append(rows)
        else:  # a new image joins the most held-out image that it is related to
            splits[rows] = np.where(known[rows] == UNLISTED, split, known[rows])
    placed = [
        stratify.as_groups(dataset, ([row] for row in where(originals & (splits == n))))
        for n in range(len(SPLITS))
    ]
    candidates = stratify.ranked_groups(dataset, free, seed)
    population = [*candidates, *(group for own in placed for group in own)]
    quotas = stratify.quotas(int(originals.sum()), shares)
    # Val is taken from one end of the order and test from the other, so neither moves the other.
    for split in (VAL, TEST):
        chosen, candidates = stratify.choose(
            candidates,
            quotas[split],
            population,
            members=placed[split],
            reserve=placed[TRAIN] if shares[TRAIN] else None,
        )
        splits[stratify.rows_of(chosen)] = split
        candidates.reverse()
    splits[stratify.rows_of(candidates)] = TRAIN if shares[TRAIN] else np.argmax(shares)
    overfull = any(len(own) > quota for own, quota in zip(placed, quotas, strict=True))
    _report_shares(splits[originals], quotas, related, overfull, ledger)
    return splits


def _fold(
    dataset: Dataset,
    splits: Array,
    known: Array,
    originals: Array,
    fold: tuple[int, int],
    seed: int,
    links: list[Link],
) -> Array:
    """Divide all originals outside the test split into folds, and make one of them val.

    An image whose split in this fold is `known` keeps it, so only the new ones are divided.
    """
    index, count = fold
    related = groups.connected(originals & (splits != TEST), links)
    if len(related) < count:
        raise UsageError(
            f"--fold needs {count} unrelated images outside the test split, and there are only"
            f" {len(related)}; use fewer folds"
        )
    folded = np.where(splits == TEST, TEST, TRAIN)
    free = []
    for rows in related:
        split = known[rows].max()
        if split == UNLISTED:
            free.append(rows)
        elif split != TRAIN:
            folded[rows] = np.where(known[rows] == TRAIN, TRAIN, VAL)
    chosen = _part(stratify.ranked_groups(dataset, free, seed), index, count)
    folded[stratify.rows_of(chosen)] = VAL
    if not (folded == VAL).any():
        raise UsageError(f"related images stay together, so fold {index} is empty; use fewer folds")
    return folded


def _part(ranked: list[Group], index: int, count: int) -> list[Group]:
    """Divide the groups into `count` parts of about as many images, and return one of them."""
    rest = ranked
    for remaining in range(count, 1, -1):
        size = round(stratify.image_count(rest) / remaining)
        chosen, rest = stratify.choose(rest, size, rest)
        if remaining == count - index:
            return chosen
    return rest


def _report_shares(
    splits: Array, quotas: list[int], related: list[list[int]], overfull: bool, ledger: Ledger
) -> None:
    """Say if the splits missed their sizes, through large groups or images that were kept.

    `overfull` is whether the images that were kept in place exceed the quota of some split.
    """
    sizes = np.bincount(splits, minlength=len(SPLITS))
    is_off = np.abs(sizes - quotas) > max(1, stratify.SHARE_TOLERANCE * len(splits))
    if is_off.any() or ((sizes == 0) & (np.array(quotas) > 0)).any():
        ratio = "/".join(f"{100 * size / len(splits):.0f}" for size in sizes)
        if overfull:
            ledger.report("kept-splits", "", f"known images did not move, so the split is {ratio}")
            return
        largest = counted(max(map(len, related)), "image")
        message = f"the split is {ratio}; the largest group of related images has {largest}"
        ledger.report("split-off-ratio", "", message)


def _report_moved(dataset: Dataset, source: Dataset, ledger: Ledger) -> None:
    """Say how many images that the source held out are now in train."""
    stated = dict(zip(_keys(source), source.images.split.tolist(), strict=True))
    before = np.array([stated[key] for key in _keys(dataset)])
    moved = int(((before > TRAIN) & (dataset.images.split == TRAIN)).sum())
    if moved:
        message = (
            f"the new split puts {counted(moved, 'image')} from the source's val or test in train"
        )
        ledger.report("moved-to-train", "", message)
