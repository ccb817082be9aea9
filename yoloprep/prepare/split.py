"""A seeded split that keeps groups whole, hits its ratios and spreads every class."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from yoloprep.dataset import SPLITS, Dataset
from yoloprep.formats.source import Reading
from yoloprep.prepare.groups import groups
from yoloprep.seeds import seed_of

_BACKGROUND = -1  # spread like a class
_TOLERANCE = 0.02


class _Group(NamedTuple):
    rows: list[int]
    classes: Counter[int]  # in how many of its images each class is
    luck: int


def resplit(dataset: Dataset, shares: Sequence[float], reading: Reading) -> Dataset:
    options, count = reading.options, len(dataset.images)
    labels, starts = dataset.objects.label.tolist(), dataset.starts.tolist()
    members = defaultdict(list)
    for row, group in enumerate(groups(dataset, options.group_by, reading.workers).tolist()):
        members[group].append(row)
    units = []
    for rows in members.values():
        present = (set(labels[starts[row] : starts[row + 1]]) or {_BACKGROUND} for row in rows)
        classes = Counter(label for own in present for label in own)
        units.append(_Group(rows, classes, seed_of(options.seed, min(map(dataset.file_of, rows)))))
    splits = np.zeros(count, np.int8)
    for unit, split in _assigned(units, shares, _quotas(count, shares)):
        splits[unit.rows] = split
    achieved = np.bincount(splits, minlength=len(SPLITS))
    if (np.abs(achieved - _quotas(count, shares)) > _TOLERANCE * count).any():
        ratio = "/".join(f"{100 * part / count:.0f}" for part in achieved)
        message = (
            f"the split is {ratio}; the largest group has {max(map(len, members.values()))} images"
        )
        reading.ledger.report("split-off-ratio", "", message)
    return dataset.with_images(split=splits)


def _quotas(count: int, shares: Sequence[float]) -> list[int]:
    """Whole numbers that add up, with an image for each wanted split while they last."""
    quotas = [int(share * count + 1e-9) for share in shares]
    for split in sorted(range(len(shares)), key=lambda n: quotas[n] - shares[n] * count):
        quotas[split] += sum(quotas) < count
    for split, share in enumerate(shares):
        if share and not quotas[split] and max(quotas) > 1:
            quotas[quotas.index(max(quotas))] -= 1
            quotas[split] = 1
    return quotas


def _assigned(
    units: list[_Group], shares: Sequence[float], quotas: list[int]
) -> list[tuple[_Group, int]]:
    """The hardest to place go first: large groups, then those with the rarest classes."""
    totals: Counter[int] = Counter()
    waiting: Counter[int] = Counter()  # groups with each class that are still to be placed
    for unit in units:
        totals.update(unit.classes)
        waiting.update(unit.classes.keys())
    open_splits = [split for split, quota in enumerate(quotas) if quota]
    bulky = max(1, min((quotas[split] for split in open_splits), default=0) // 10)

    def difficulty(unit: _Group) -> tuple[int, ...]:
        rarity = min(
            waiting[label] if label != _BACKGROUND else len(units) for label in unit.classes
        )
        return -len(unit.rows) * (len(unit.rows) > bulky), rarity, -len(unit.rows), unit.luck

    def claim(unit: _Group, split: int) -> tuple[float, ...]:
        have, lacking, wanting = placed[split], 0.0, 0.0
        for label, images in unit.classes.items():
            wanted = totals[label] * shares[split]
            wanting += (1 - (have[label] + images / 2) / wanted) / totals[label]
            if label != _BACKGROUND and not have[label]:
                # Urgent once the groups left with this class barely reach the splits without it.
                without = sum(not placed[other][label] for other in open_splits)
                lacking += (1 + 1000 * (waiting[label] <= without) * (1 + shares[split])) / waiting[
                    label
                ] ** 2
        overflow = max(0, len(unit.rows) - room[split])
        return -overflow, lacking >= 100, lacking + wanting, room[split]

    placed: list[Counter[int]] = [Counter() for _ in shares]
    room, assigned = list(quotas), []
    for unit in sorted(units, key=difficulty):
        split = max(open_splits, key=lambda split: claim(unit, split))
        placed[split].update(unit.classes)
        waiting.subtract(unit.classes.keys())
        room[split] -= len(unit.rows)
        assigned.append((unit, split))
    return assigned
