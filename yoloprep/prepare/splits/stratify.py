"""Choose a share of the images, so that every class is represented and the choice is stable.

Groups of images are walked in the order of a seeded hash of their names. That order does not
depend on the other images or on any label, so a larger or corrected dataset gives nearly the same
choice. The classes only decide which few groups are taken early or passed over.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from yoloprep.core.arrays import Array
from yoloprep.core.seeds import seed_of
from yoloprep.files.paths import split_name
from yoloprep.model.dataset import Dataset
from yoloprep.prepare.marks import original_stem
from yoloprep.sources.folder_names import normalized_name

BACKGROUND = -1  # images without objects are spread like a class
SHARE_TOLERANCE = 0.02  # of all images: how far whole groups may take a split from its size
# How far a class may be from its share, in standard deviations of a random split. Less would
# move more images when the dataset grows.
_CLASS_TOLERANCE = 0.9


class Group(NamedTuple):
    """Images that are chosen together or not at all."""

    rows: list[int]
    classes: Counter[int]  # in how many of its images each class is


def as_groups(dataset: Dataset, members: Iterable[list[int]]) -> list[Group]:
    """Return a Group for each list of rows."""
    labels = dataset.objects.label.tolist()
    starts = dataset.starts.tolist()
    groups = []
    for rows in members:
        classes: Counter[int] = Counter()
        for row in rows:
            classes.update(set(labels[starts[row] : starts[row + 1]]) or [BACKGROUND])
        groups.append(Group(rows, classes))
    return groups


def ranked_groups(dataset: Dataset, members: Iterable[list[int]], *seed: object) -> list[Group]:
    """Return a Group for each list of rows, in the order that the seed gives to their names."""
    names = _ranking_names(dataset)

    def rank(group: Group) -> int:
        return seed_of(*seed, min(names[row] for row in group.rows))

    return sorted(as_groups(dataset, members), key=rank)


def _ranking_names(dataset: Dataset) -> list[str]:
    """Return a name for each image that is the same in every format and folder layout.

    It is the stem. Where stems repeat, all but the first have their folders added.
    """
    files = dataset.images.key.tolist()
    sources = dataset.images.source.tolist()
    names = [""] * len(files)
    seen: set[str] = set()
    for row in sorted(range(len(files)), key=lambda row: (sources[row], files[row])):
        folders, stem, _ = split_name(files[row])
        name = original_stem(stem)
        if name in seen:
            name = "/".join(
                [name, str(sources[row]), *map(normalized_name, folders.split("/")), stem]
            )
        seen.add(name)
        names[row] = name
    return names


def quotas(count: int, shares: Sequence[float]) -> list[int]:
    """Divide `count` by the shares, with at least one for each share above zero while they last."""
    parts = [int(share * count + 1e-9) for share in shares]
    by_remainder = sorted(range(len(shares)), key=lambda n: parts[n] - shares[n] * count)
    for index in by_remainder[: count - sum(parts)]:
        parts[index] += 1
    for index, share in enumerate(shares):
        if share and not parts[index] and max(parts) > 1:
            parts[parts.index(max(parts))] -= 1
            parts[index] = 1
    return parts


def class_counts(groups: Iterable[Group]) -> Counter[int]:
    """Return the number of images with each class."""
    counts: Counter[int] = Counter()
    for group in groups:
        for label, images in group.classes.items():
            counts[label] += images
    return counts


def image_count(groups: Iterable[Group]) -> int:
    return sum(len(group.rows) for group in groups)


def rows_of(groups: Iterable[Group]) -> Array:
    return np.array([row for group in groups for row in group.rows], np.int64)


def _bounds(expected: float) -> tuple[int, int]:
    """Return the fewest and most images of a class that count as its share."""
    slack = _CLASS_TOLERANCE * math.sqrt(expected)
    fewest = min(math.floor(expected), math.ceil(expected - slack))
    most = max(math.ceil(expected), math.floor(expected + slack))
    return fewest, most


def choose(
    candidates: Sequence[Group],
    quota: int,
    population: Sequence[Group],
    *,
    members: Sequence[Group] = (),
    reserve: Sequence[Group] | None = (),
) -> tuple[list[Group], list[Group]]:
    """Return the candidates that bring `members` up to `quota` images, and the other candidates.

    Candidates are preferred in their order. Each class gets about the share that the quota is of
    the `population`. Together with `reserve`, the other candidates keep an image of every class,
    so that it can be trained; with `reserve=None` they need not.
    """
    total = image_count(population)
    fewest: dict[int, int] = {}
    most: dict[int, int] = {}
    for label, count in class_counts(population).items():
        fewest[label], most[label] = _bounds(count * quota / total)
    have = class_counts(members)
    left = class_counts([*candidates, *(reserve or ())])
    room = quota - image_count(members)

    def can_be_spared(group: Group) -> bool:
        return reserve is None or all(
            left[label] > count or label == BACKGROUND for label, count in group.classes.items()
        )

    def fits(group: Group) -> bool:
        excess = len(group.rows) - room
        return excess < room and excess <= SHARE_TOLERANCE * total and can_be_spared(group)

    def adds_a_class(group: Group) -> bool:
        return any(not have[label] and label != BACKGROUND for label in group.classes)

    def has_a_scarce_class(group: Group) -> bool:
        return any(have[label] < fewest[label] for label in group.classes)

    def has_no_full_class(group: Group) -> bool:
        return all(have[label] + count <= most[label] for label, count in group.classes.items())

    def comes_closer(group: Group) -> bool:
        return len(group.rows) < 2 * room

    def is_better_than_none(group: Group) -> bool:
        return room == quota and len(group.rows) <= total / 2

    rules: list[Callable[[Group], bool]] = [
        lambda group: adds_a_class(group) and fits(group),
        lambda group: has_a_scarce_class(group) and fits(group),
        lambda group: has_no_full_class(group) and fits(group),
        fits,
        comes_closer,
        is_better_than_none,
    ]
    chosen: set[int] = set()
    for rule in rules:
        for index, group in enumerate(candidates):
            if room <= 0:
                break
            if index not in chosen and rule(group):
                chosen.add(index)
                have.update(group.classes)
                left.subtract(group.classes)
                room -= len(group.rows)
    others = [group for index, group in enumerate(candidates) if index not in chosen]
    return [candidates[index] for index in sorted(chosen)], others
