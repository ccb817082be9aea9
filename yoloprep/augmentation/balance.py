"""How many copies each image gets when rare classes come first."""

import heapq
from collections import Counter, deque
from itertools import pairwise

import numpy as np

from yoloprep.core.arrays import Array
from yoloprep.core.seeds import shuffled
from yoloprep.model.dataset import Dataset
from yoloprep.settings.recipe import Recipe


def balanced_copies(dataset: Dataset, recipe: Recipe, twins: dict[int, int], seed: int) -> Array:
    """Each copy goes to the class that has fewest objects so far, whose images take turns.

    A class and its twin in a mirror share their copies, so they count as one class of mean size.
    """
    copies, cap = recipe.copies, recipe.max_reuse * recipe.copies
    labels = [min(label, twins.get(label, label)) for label in dataset.objects.label.tolist()]
    own = [labels[start:stop] for start, stop in pairwise(dataset.starts.tolist())]
    contents = [Counter(each + [label for label in each if label not in twins]) for each in own]
    order = shuffled(range(len(contents)), seed, dataset.images.name)
    totals = Counter(dict.fromkeys(labels, 0))
    for content in contents if recipe.originals else ():
        totals.update(content)
    turns: dict[int, deque[int]] = {label: deque() for label in totals}
    # Images that bring the fewest other objects along come first.
    for row in sorted(order, key=lambda row: contents[row].total()):
        for label in contents[row]:
            turns[label].append(row)
    neediest = sorted((total, label) for label, total in totals.items())
    given, left = [0] * len(contents), copies * len(contents)
    while left and neediest:
        total, label = heapq.heappop(neediest)
        queue = turns[label]
        if total == totals[label] and given[row := queue.popleft()] < cap:
            given[row] += 1
            left -= 1
            totals.update(contents[row])
            queue.append(row)
        if queue:
            heapq.heappush(neediest, (totals[label], label))
    while left:  # every labelled image is at the cap, so backgrounds take the rest
        for row in [row for row in order if given[row] < cap][:left]:
            given[row] += 1
            left -= 1
    return np.array(given, np.int64)
