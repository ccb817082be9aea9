"""Images that must stay in one split, because one would give the other away."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence

import numpy as np

from yoloprep.arrays import Array
from yoloprep.dataset import Dataset
from yoloprep.errors import BadFileError, UsageError
from yoloprep.formats.pairing import split_name
from yoloprep.images import image_bytes
from yoloprep.provenance import read_provenance
from yoloprep.workers import Workers

COPY_MARK, TILE_MARK = "__aug", "__tile"
_ROBOFLOW_MARK = r"(_(jpe?g|png|bmp|webp|tiff?))*\.rf\.[0-9a-z]+"
_MARKS = re.compile(rf"({COPY_MARK}\d+|{TILE_MARK}\d+_\d+|{_ROBOFLOW_MARK})+$", re.IGNORECASE)

Links = Iterable[tuple[int, Hashable]]  # images that share a key belong together


def groups(dataset: Dataset, pattern: str | None, workers: Workers) -> Array:
    """For each image, the row of one image that stands for its group."""
    parent = list(range(len(dataset.images)))

    def root(row: int) -> int:
        while parent[row] != row:
            parent[row] = parent[parent[row]]
            row = parent[row]
        return row

    for links in (identical(dataset, workers), copies(dataset), _matching(dataset, pattern)):
        for first, *others in sharing(links):
            for row in others:
                parent[root(row)] = root(first)
    return np.array([root(row) for row in range(len(parent))], np.int64)


def sharing(links: Links) -> list[list[int]]:
    rows_of = defaultdict(list)
    for row, key in links:
        rows_of[key].append(row)
    return [rows for rows in rows_of.values() if len(rows) > 1]


def identical(dataset: Dataset, workers: Workers) -> Links:
    """Only files of equal length are read."""
    paths, lengths = dataset.images.path, dataset.images.stamp[:, 0].tolist()
    uses = Counter(lengths)
    rows = [row for row, length in enumerate(lengths) if length and uses[length] > 1]
    digests = workers.batches("Comparing images", _digests, paths[rows].tolist(), 100)
    return zip(rows, (digest for batch in digests for digest in batch), strict=True)


def _digests(paths: Sequence[str]) -> list[Hashable]:
    def digest(path: str) -> Hashable:
        try:
            return hashlib.sha256(image_bytes(path)).digest()
        except BadFileError:
            return path

    return list(map(digest, paths))


def copies(dataset: Dataset) -> Links:
    """Copies made by yoloprep or Roboflow, with each other and with their originals."""
    images, lenders = dataset.images, [_lenders(root) for root in dataset.roots]
    stems = [
        split_name(path or name)[1] for path, name in zip(images.path, images.name, strict=True)
    ]
    links = []
    for row, (stem, source) in enumerate(zip(stems, images.source.tolist(), strict=True)):
        stated = split_name(images.name[row])[1]  # outlives a renaming of the file
        marked = [name for name in {stem, stated} if _MARKS.search(name)]
        links += [(row, _MARKS.sub("", name)) for name in (*marked, *lenders[source].get(stem, ()))]
    originals = {original for _, original in links}
    return [*links, *((row, stem) for row, stem in enumerate(stems) if stem in originals)]


def _lenders(root: str) -> dict[str, list[str]]:
    """The stem of each image that yoloprep made here, and those of the images it shows."""
    return {
        split_name(made.image)[1]: [split_name(lender.name)[1] for lender in made.sources]
        for made in read_provenance(root)
    }


def _matching(dataset: Dataset, pattern: str | None) -> Links:
    if not pattern:
        return ()
    files = map(dataset.file_of, range(len(dataset.images)))
    matches = [(row, re.search(pattern, file)) for row, file in enumerate(files)]
    links = [(row, match.groups() or match[0]) for row, match in matches if match]
    if matches and not links:
        raise UsageError(f"--group-by matches no path; one of them is {dataset.file_of(0)}")
    return links
