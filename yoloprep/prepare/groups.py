"""Images that must stay in one split, because one would give the other away."""

import hashlib
import json
import os
import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence

import numpy as np

from yoloprep.arrays import Array
from yoloprep.dataset import Dataset
from yoloprep.errors import BadFileError, UsageError
from yoloprep.folder import PROVENANCE
from yoloprep.formats.pairing import split_name
from yoloprep.images import image_bytes
from yoloprep.workers import Workers

COPY_MARK, TILE_MARK = "__aug", "__tile"
_MADE = re.compile(rf"({COPY_MARK}\d+|{TILE_MARK}\d+_\d+)+$")
_ROBOFLOW = re.compile(r"(_(jpe?g|png|bmp|webp|tiff?))*\.rf\.\w+$", re.IGNORECASE)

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
    digests = workers.batches("Comparing images", _digests, paths[rows].tolist(), 200)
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
    stems = [split_name(name)[1] for name in dataset.images.name]
    lenders = {number: dict(_provenance(root)) for number, root in enumerate(dataset.roots)}
    links = []
    for row, (stem, source) in enumerate(zip(stems, dataset.images.source.tolist(), strict=True)):
        for origin in (stem, *lenders[source].get(stem, ())):
            original = _ROBOFLOW.sub("", _MADE.sub("", origin))
            if original != stem:
                links.append((row, original))
    originals = {original for _, original in links}
    return [*links, *((row, stem) for row, stem in enumerate(stems) if stem in originals)]


def _provenance(root: str) -> Iterator[tuple[str, list[str]]]:
    """The stem of each image that yoloprep made here, and those of the images it shows."""
    path = os.path.join(root, PROVENANCE)
    if not os.path.isfile(path):
        return
    with open(path, "rb") as file:
        for number, line in enumerate(file, 1):
            try:
                if line.strip():
                    made = json.loads(line)
                    lenders = [split_name(source["name"])[1] for source in made["sources"]]
                    yield split_name(made["image"])[1], lenders
            except (ValueError, LookupError, TypeError, AttributeError):
                raise UsageError(f"{path}:{number} is damaged; restore or remove it") from None


def _matching(dataset: Dataset, pattern: str | None) -> Links:
    if not pattern:
        return ()
    files = map(dataset.file_of, range(len(dataset.images)))
    matches = [(row, re.search(pattern, file)) for row, file in enumerate(files)]
    links = [(row, match.groups() or match[0]) for row, match in matches if match]
    if matches and not links:
        raise UsageError(f"--group-by matches no path; one of them is {dataset.file_of(0)}")
    return links
