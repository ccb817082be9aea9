"""Decide how many copies each image gets when rare classes come first."""

import heapq
from collections import Counter, deque
from itertools import pairwise

import numpy as np

from yoloprep.core.arrays import Array
from yoloprep.core.seeds import shuffled
from yoloprep.model.dataset import Dataset
from yoloprep.settings.recipe import Recipe


def balanced_copies(dataset: Dataset, recipe: Recipe, twins: dict[int, int], seed: int) -> Array:
    """Return each image's number of copies. They add up to `recipe.copies` for each image.

    Each copy goes to the class that has fewest objects so far, whose images take turns.
    `twins` gives the class that each becomes in a mirror.
    """
    contents = _class_weights(dataset, twins)
    order = shuffled(range(len(contents)), seed, dataset.images.name)
    budget = recipe.copies * len(contents)
    cap = recipe.max_reuse * recipe.copies
    totals: Counter[int] = Counter()
    if recipe.originals:
        for content in contents:
            totals.update(content)

    counts = _spend_on_rare_classes(contents, order, totals, budget, cap)
    # Copies are left over only if every labelled image is at the cap. Backgrounds take them.
    left = budget - sum(counts)
    while left:
        below_cap = [row for row in order if counts[row] < cap]
        for row in below_cap[:left]:
            counts[row] += 1
            left -= 1
    return np.array(counts, np.int64)


def _class_weights(dataset: Dataset, twins: dict[int, int]) -> list[Counter[int]]:
    """Return how much each image adds to each class.

    Twins share their copies, so they count as one class of their mean size. To keep to whole
    numbers, an object of a class with a twin weighs 1, and any other 2.
    """
    labels = [min(label, twins.get(label, label)) for label in dataset.objects.label.tolist()]
    contents = []
    for start, stop in pairwise(dataset.starts.tolist()):
        own = labels[start:stop]
        without_twin = [label for label in own if label not in twins]
        contents.append(Counter(own + without_twin))
    return contents


def _spend_on_rare_classes(
    contents: list[Counter[int]], order: list[int], totals: Counter[int], budget: int, cap: int
) -> list[int]:
    """Give out up to `budget` copies, at most `cap` to an image, and add them to `totals`."""
    queues: dict[int, deque[int]] = {}
    # Images that bring the fewest other objects along come first.
    for row in sorted(order, key=lambda row: contents[row].total()):
        for label in contents[row]:
            queues.setdefault(label, deque()).append(row)

    counts = [0] * len(contents)
    rarest = sorted((totals[label], label) for label in queues)
    while budget and rarest:
        total, label = heapq.heappop(rarest)
        queue = queues[label]
        if total == totals[label]:  # else the class has grown since, and must queue again
            row = queue.popleft()
            if counts[row] < cap:
                counts[row] += 1
                budget -= 1
                totals.update(contents[row])
                queue.append(row)
        if queue:
            heapq.heappush(rarest, (totals[label], label))
    return counts
