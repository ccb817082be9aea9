"""What a mirror does to classes and keypoints."""

import re
from collections.abc import Sequence

from yoloprep.core.errors import UsageError, abridged
from yoloprep.core.findings import Ledger
from yoloprep.model.dataset import Dataset
from yoloprep.prepare import class_options
from yoloprep.settings.recipe import Recipe

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[^\W_A-Za-z]+")
_OTHER_SIDE = {"left": "right", "right": "left"}


def mirror_rules(
    dataset: Dataset, recipe: Recipe, mirrors: bool, ledger: Ledger
) -> tuple[dict[int, int], frozenset[int]]:
    """Return the class that each becomes in a mirror, and the classes never to be mirrored.

    `mirrors` says whether any step of the recipe does.
    """
    names = dataset.classes
    stated = _stated_twins(recipe, names)
    protected = class_options.listed(recipe.no_flip_classes, "--no-flip-classes", names)
    unstated = [name for name in names if name not in stated]
    implied = _implied_twins(unstated) if mirrors else {}
    lone = [name for name, twin in implied.items() if twin is None and name not in protected]
    unordered = [
        name
        for name in names
        if name in dataset.skeletons and not dataset.skeletons[name].flip_order()
    ]
    if lone:
        message = f"no class is the mirror image of {abridged(lone)}"
        ledger.report("never-mirrored", "", message)
    if unordered and mirrors:
        message = f"the keypoints of {abridged(unordered)} have no flip order"
        ledger.report("never-mirrored", "", message)
    twins = {
        names.index(name): names.index(twin)
        for name, twin in (implied | stated).items()
        if twin is not None and twin != name
    }
    return twins, frozenset(map(names.index, [*protected, *lone, *unordered]))


def _stated_twins(recipe: Recipe, names: Sequence[str]) -> dict[str, str]:
    swaps = class_options.pairs(recipe.flip_swap, "--flip-swap", names)
    class_options.listed([*swaps, *swaps.values()], "--flip-swap", names)
    twins = swaps | {twin: name for name, twin in swaps.items()}
    if any(twins[name] != twin or twins[twin] != name for name, twin in swaps.items()):
        raise UsageError("--flip-swap must give each class one twin")
    return twins


def _implied_twins(names: Sequence[str]) -> dict[str, str | None]:
    """For each name with the word left or right, return the name with the other, or None."""
    words = {name: tuple(word.casefold() for word in _WORD.findall(name)) for name in names}
    by_words = {own: name for name, own in words.items()}
    twins = {}
    for name, own in words.items():
        mirrored = tuple(_OTHER_SIDE.get(word, word) for word in own)
        if mirrored != own:
            twins[name] = by_words.get(mirrored)
    return twins
