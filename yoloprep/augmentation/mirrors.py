"""Decide what a mirror does to each class."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from yoloprep.core.errors import UsageError, abridged
from yoloprep.core.findings import Ledger
from yoloprep.model.dataset import Dataset
from yoloprep.prepare import class_options
from yoloprep.settings.options import Names
from yoloprep.settings.recipe import Recipe

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\W_A-Za-z]+")
_OTHER_SIDE = {"left": "right", "right": "left"}


class MirrorRules(NamedTuple):
    twins: dict[int, int]  # the class that each becomes in a mirror, where that is another
    never_mirrored: frozenset[int]  # the classes whose labels a mirror would make wrong


def mirror_rules(dataset: Dataset, recipe: Recipe, ledger: Ledger, *, mirrors: bool) -> MirrorRules:
    """Return the rules for the dataset's classes. `mirrors` says whether any step does."""
    names = dataset.classes
    stated = _stated_twins(recipe.flip_swap, names)
    excluded = class_options.listed(recipe.no_flip_classes, "--no-flip-classes", names)
    implied = _implied_twins([name for name in names if name not in stated]) if mirrors else {}

    without_twin = [name for name, twin in implied.items() if twin is None and name not in excluded]
    if without_twin:
        message = f"no class is the mirror image of {abridged(without_twin)}"
        ledger.report("never-mirrored", "", message)
    without_order = _without_flip_order(dataset)
    if without_order and mirrors:
        message = f"it is not known which keypoints of {abridged(without_order)} are left and right"
        ledger.report("never-mirrored", "", message)

    twins = {
        names.index(name): names.index(twin)
        for name, twin in (implied | stated).items()
        if twin is not None and twin != name
    }
    never_mirrored = [*excluded, *without_twin, *without_order]
    return MirrorRules(twins, frozenset(names.index(name) for name in never_mirrored))


def _without_flip_order(dataset: Dataset) -> list[str]:
    """Return the classes whose keypoints cannot be paired off as left and right."""
    skeletons = dataset.skeletons
    with_keypoints = [name for name in dataset.classes if name in skeletons]
    return [name for name in with_keypoints if not skeletons[name].flip_order()]


def _stated_twins(flip_swap: Names, names: Sequence[str]) -> dict[str, str]:
    """Return the pairs of --flip-swap, in both directions."""
    swaps = class_options.pairs(flip_swap, "--flip-swap", names)
    class_options.listed([*swaps, *swaps.values()], "--flip-swap", names)  # refuses unknown names
    twins = swaps | {twin: name for name, twin in swaps.items()}
    if any(twins[name] != twin or twins[twin] != name for name, twin in swaps.items()):
        raise UsageError("--flip-swap names a class in two pairs; give each class only one partner")
    return twins


def _implied_twins(names: Sequence[str]) -> dict[str, str | None]:
    """For each name with the word left or right, return the name with the other, or None."""
    words_of = {name: tuple(word.casefold() for word in _WORD.findall(name)) for name in names}
    name_with = {words: name for name, words in words_of.items()}
    twins = {}
    for name, words in words_of.items():
        mirrored = tuple(_OTHER_SIDE.get(word, word) for word in words)
        if mirrored != words:
            twins[name] = name_with.get(mirrored)
    return twins
