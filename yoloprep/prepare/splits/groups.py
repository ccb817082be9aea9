"""Images that must stay in one split, because one would give the other away."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable

from yoloprep.core.arrays import Array, where
from yoloprep.core.errors import UsageError
from yoloprep.files.paths import split_name
from yoloprep.model.dataset import Dataset
from yoloprep.model.tables import Images
from yoloprep.prepare.checksums import checksums
from yoloprep.prepare.marks import original_stem, without_our_marks
from yoloprep.prepare.originals import Link, derived_rows
from yoloprep.workers import Workers


def connected(among: Array, links: Iterable[Link]) -> list[list[int]]:
    """Divide the images of a mask into groups. Links of the other images do not count."""
    parent = {row: row for row in where(among)}

    def root(row: int) -> int:
        while parent[row] != row:
            parent[row] = parent[parent[row]]
            row = parent[row]
        return row

    for first, *others in sharing(link for link in links if link[0] in parent):
        for row in others:
            parent[root(row)] = root(first)
    members = defaultdict(list)
    for row in parent:
        members[root(row)].append(row)
    return list(members.values())


def sharing(links: Iterable[Link]) -> list[list[int]]:
    """Return the rows of each key that has several."""
    rows_of: dict[Hashable, list[int]] = defaultdict(list)
    for row, key in links:
        rows_of[key].append(row)
    return [rows for rows in rows_of.values() if len(rows) > 1]


def pair_links(pairs: Iterable[tuple[int, int]]) -> list[Link]:
    return [(row, ("pair", other)) for pair in pairs for other in pair[1:] for row in pair]


def identical(images: Images, among: Array, workers: Workers) -> list[Link]:
    """Link the images of a mask that have the same bytes. Only files of equal length are read."""
    lengths = images.file_stat[:, 0].tolist()
    uses = Counter(lengths)
    rows = [row for row in where(among) if lengths[row] and uses[lengths[row]] > 1]
    found = checksums(images.path[rows].tolist(), workers)
    return [(row, ("bytes", each)) for row, each in zip(rows, found, strict=True) if each]


def roboflow_versions(images: Images) -> list[Link]:
    """Link the versions that Roboflow made of one image, with each other and with it."""
    links: list[Link] = []
    others: list[Link] = []
    for row, (path, name) in enumerate(zip(images.path, images.stated_name, strict=True)):
        own_stem = split_name(path or name)[1]
        # The name that the labels state outlives a renaming of the file.
        stems = {own_stem, split_name(name)[1]}
        marked = [stem for stem in stems if original_stem(stem) != without_our_marks(stem)]
        links += [(row, ("stem", original_stem(stem))) for stem in marked]
        if not marked:
            others.append((row, ("stem", own_stem)))
    originals = {key for _, key in links}
    return links + [(row, key) for row, key in others if key in originals]


def clips(images: Images) -> list[Link]:
    """Link the frames of each video, and the images that were made from them."""
    shown = [(row, images.clip[row]) for row in where(images.clip != "")]
    for row in derived_rows(images):
        shown += [(row, original.clip) for original in images.provenance[row].originals]
    return [(row, ("clip", clip)) for row, clip in shown if clip]


def matching(dataset: Dataset, pattern: str | None) -> list[Link]:
    """Link the images whose paths give the same match for --group-by."""
    if not pattern:
        return []
    links: list[Link] = []
    for row in range(len(dataset.images)):
        if match := re.search(pattern, dataset.images.key[row]):
            links.append((row, ("match", match.groups() or match[0])))
    if len(dataset.images) and not links:
        raise UsageError(
            "--group-by matches no path; it must match a part of paths such as"
            f" {dataset.images.key[0]}"
        )
    return links
