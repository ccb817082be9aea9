"""Pick some of the images: --name, --exclude, --class and --sample."""

import fnmatch
import re
from collections.abc import Callable

import numpy as np

from yoloprep.core.arrays import Array, where
from yoloprep.core.errors import UsageError
from yoloprep.core.findings import Ledger, failing
from yoloprep.model.dataset import Dataset
from yoloprep.model.tables import SPLITS
from yoloprep.prepare import class_options
from yoloprep.settings.options import Names, SelectionOptions
from yoloprep.sources.folder_names import fold
lazy from yoloprep.prepare.splits import stratify


def named_images(dataset: Dataset, patterns: Names) -> Array:
    """Return a mask of the images whose name, or path within the source, fits a pattern."""
    fits = _matcher(patterns)
    rows = range(len(dataset.images))
    names = dataset.images.stated_name.tolist()
    return np.array([fits(dataset.images.key[row]) or fits(names[row]) for row in rows], bool)


def _matcher(patterns: Names) -> Callable[[str], bool]:
    """A path fits if it holds the text, or if it or its end from a folder matches with * and ?."""
    texts = [fold(each).replace("\\", "/") for each in _as_list(patterns)]
    wildcards = re.compile("|".join(f"(?:.*/)?{fnmatch.translate(text)}" for text in texts))

    def fits(path: str) -> bool:
        folded = fold(path)
        return any(text in folded for text in texts) or bool(wildcards.match(folded))

    return fits


def _as_list(patterns: Names) -> list[str]:
    return [patterns] if isinstance(patterns, str) else list(patterns)


def images_with_class(dataset: Dataset, given: Names) -> Array:
    """Return a mask of the images that have an object of one of these classes."""
    names = class_options.listed(given, "--class", dataset.classes)
    wanted = np.isin(dataset.objects.label, [dataset.classes.index(name) for name in names])
    return np.bincount(dataset.objects.image[wanted], minlength=len(dataset.images)) > 0


def by_name(dataset: Dataset, options: SelectionOptions, ledger: Ledger) -> Dataset:
    """Apply --name and --exclude to one source, and forget the faults of what they leave out."""
    if not options.name and not options.exclude:
        return dataset
    images = dataset.images
    unwanted = np.zeros(len(images), bool)
    if options.name:
        unwanted |= ~named_images(dataset, options.name)
    if options.exclude:
        unwanted |= named_images(dataset, options.exclude)
    files = {*images.path[unwanted], *images.origin[unwanted]}
    files -= {"", *images.path[~unwanted], *images.origin[~unwanted]}
    ledger.findings[:] = [
        each for each in ledger.findings if each.file not in files and each.image not in files
    ]
    return dataset.without_images(unwanted, "not-chosen", ledger)


def by_class(dataset: Dataset, options: SelectionOptions, ledger: Ledger) -> Dataset:
    if not options.with_class:
        return dataset
    return dataset.without_images(
        ~images_with_class(dataset, options.with_class), "not-chosen", ledger
    )


def require_chosen(dataset: Dataset, options: SelectionOptions, ledger: Ledger) -> None:
    filters = options.name or options.exclude or options.with_class
    has_errors = failing(ledger.findings, strict=False, skip_bad=False)
    if filters and not len(dataset.images) and not has_errors:
        raise UsageError(
            "no image passes the filters; check what you gave to --name, --exclude or --class"
        )


def sampled(dataset: Dataset, options: SelectionOptions, seed: int, ledger: Ledger) -> Dataset:
    """Apply --sample. Each split, and each class within it, keeps its share."""
    splits = dataset.images.split
    size = options.sample_size(len(splits))
    if size >= len(splits):
        return dataset
    shares = np.bincount(splits, minlength=len(SPLITS)) / len(splits)
    unwanted = np.ones(len(splits), bool)
    for split, quota in enumerate(stratify.quotas(size, shares.tolist())):
        members = ([row] for row in where(splits == split))
        candidates = stratify.ranked_groups(dataset, members, seed, "sample")
        chosen, _ = stratify.choose(candidates, quota, candidates, reserve=None)
        unwanted[stratify.rows_of(chosen)] = False
    return dataset.without_images(unwanted, "not-sampled", ledger)
