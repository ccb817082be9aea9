"""Remember the splits of images that an output lacks, so that they return there in a rebuild.

An image may be left out of one run by a broken label, or by an option such as --sample.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from yoloprep.core.arrays import column
from yoloprep.files.paths import name_of
from yoloprep.model.dataset import Dataset
from yoloprep.model.tables import SPLITS, TRAIN, Images, Objects
from yoloprep.prepare.recorded import files_of
lazy from yoloprep.prepare.same_images import plain_stem, plain_stems


def absent_from(new: Dataset, earlier: Sequence[Images]) -> dict[str, str]:
    """Return the split of each earlier image that the named dataset `new` lacks, by its name."""
    present = {*plain_stems(new), *map(plain_stem, new.images.name)}
    present.update(plain_stem(name) for name, _ in _originals(new.images))
    splits: dict[str, int] = {}
    for images in earlier:
        for name, split in _originals(images):
            if plain_stem(name) not in present:
                splits[name] = max(split, splits.get(name, TRAIN))
    return {name: SPLITS[split] for name, split in sorted(splits.items())}


def _originals(images: Images) -> Iterator[tuple[str, int]]:
    """Yield each image's name, or those of the images that it was made from, with its split."""
    rows = zip(files_of(images), images.provenance, images.split.tolist(), strict=True)
    for file, record, split in rows:
        names = [each.name for each in record.originals] if record else [name_of(file)]
        yield from ((name, split) for name in names)


def with_absent(dataset: Dataset, absent: dict[str, str]) -> Dataset:
    """Add the images that a still earlier dataset had, by name and without a file."""
    splits = {name: SPLITS.index(split) for name, split in absent.items() if split in SPLITS}
    names = column(list(splits))
    images = Images.of(
        len(names), key=names, stated_name=names, split=np.array(list(splits.values()), np.int8)
    )
    return Dataset.concat([dataset, replace(dataset, images=images, objects=Objects.of(0))])
