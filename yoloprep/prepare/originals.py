"""Which originals show in the copies and tiles that earlier runs made."""

from collections import defaultdict
from collections.abc import Hashable

import numpy as np
from msgspec.structs import replace

from yoloprep.core.arrays import Array, column, where
from yoloprep.files.paths import name_of, split_name
from yoloprep.files.provenance import Original, ProvenanceRecord, read_provenance
from yoloprep.model.dataset import Dataset
from yoloprep.model.tables import Images
from yoloprep.prepare.checksums import checksums
from yoloprep.prepare.marks import names_a_copy, without_our_marks
from yoloprep.prepare.recorded import files_of, records_of
from yoloprep.workers import Workers

Reference = tuple[int, Original]  # a source's number, and an original that its records name
Link = tuple[int, Hashable]  # an image's row and a key; images that share a key are related


def with_provenance(dataset: Dataset, root: str) -> Dataset:
    """Give each image that yoloprep made its record, or the one that its name implies."""
    images = dataset.images
    files = files_of(images)
    records = records_of(images, root, read_provenance)
    if not records and "__" not in "".join([*files, *images.stated_name]):
        return dataset
    found: list[ProvenanceRecord | None] = []
    for row, (file, stated) in enumerate(zip(files, images.stated_name, strict=True)):
        if row in records:
            found.append(_upgraded(records[row]))
        else:  # the name that the labels state outlives a renaming of the file
            found.append(_implied(split_name(file)[1]) or _implied(split_name(stated)[1]))
    return dataset.with_images(provenance=column(found))


def _implied(stem: str) -> ProvenanceRecord | None:
    original = without_our_marks(stem)
    if original == stem:
        return None
    originals = [Original(f"{original}.jpg")]
    return ProvenanceRecord("", "", (0, 0), {}, [], originals, names_a_copy(stem))


def _upgraded(record: ProvenanceRecord) -> ProvenanceRecord:
    """Complete a record of version 0.1.0, which has only the names of its sources."""
    if record.originals:
        return record
    names = (split_name(source.name) for source in record.sources)
    originals = dict.fromkeys(Original(without_our_marks(stem) + end) for _, stem, end in names)
    augmented = names_a_copy(split_name(record.image)[1])
    return replace(record, originals=list(originals), augmented=augmented)


def derived_rows(images: Images) -> list[int]:
    """Return the rows of the images that yoloprep made."""
    return where(images.provenance.astype(bool))


def are_copies(images: Images) -> Array:
    """Return a mask of the augmented copies."""
    mask = np.zeros(len(images), bool)
    for row in derived_rows(images):
        mask[row] = images.provenance[row].augmented
    return mask


def links_to_originals(images: Images, workers: Workers) -> list[Link]:
    """Link each image that yoloprep made to its originals, and to the others made from them."""
    rows_of = _find_originals(images, workers)
    present = {row for rows in rows_of.values() for row in rows}
    links: list[Link] = [(row, ("image", row)) for row in present]
    for row in derived_rows(images):
        for original in images.provenance[row].originals:
            found = rows_of[images.source[row], original]
            links += [(row, ("image", other)) for other in found]
            if original.checksum or not found:
                links.append((row, ("original", original.checksum or split_name(original.name)[1])))
    return links


def with_original_names(dataset: Dataset, workers: Workers) -> Dataset:
    """Make the records call each original by the name that it has now."""
    images = dataset.images
    if not derived_rows(images) or list(map(name_of, files_of(images))) == images.name.tolist():
        return dataset
    rows_of = _find_originals(images, workers)
    records = images.provenance.copy()
    for row in derived_rows(images):
        renamed = [
            replace(original, name=name)
            for original in records[row].originals
            for name in images.name[rows_of[images.source[row], original]].tolist()
            or [original.name]
        ]
        records[row] = replace(records[row], originals=list(dict.fromkeys(renamed)))
    return dataset.with_images(provenance=records)


def _find_originals(images: Images, workers: Workers) -> dict[Reference, list[int]]:
    """Return the rows of each original that a record names.

    They are the files with its checksum. Failing that, they are the images with its stem in the
    record's own source, and failing that in any source.
    """
    references = {
        (int(images.source[row]), original)
        for row in derived_rows(images)
        for original in images.provenance[row].originals
    }
    if not references:
        return {}
    by_checksum = _rows_by_checksum(images, {each.checksum for _, each in references}, workers)
    by_stem = defaultdict(list)
    for row, file in enumerate(files_of(images)):
        by_stem[split_name(file)[1]].append(row)
    rows_of = {}
    for source, original in references:
        namesakes = by_stem[split_name(original.name)[1]]
        own = [row for row in namesakes if images.source[row] == source]
        rows_of[source, original] = by_checksum.get(original.checksum) or own or namesakes
    return rows_of


def _rows_by_checksum(
    images: Images, wanted: set[str | None], workers: Workers
) -> dict[str | None, list[int]]:
    """Read only the files that have the length of a wanted one."""
    lengths = {each.partition("-")[0] for each in wanted if each}
    rows = where([str(length) in lengths for length in images.file_stat[:, 0].tolist()])
    rows_of: dict[str | None, list[int]] = defaultdict(list)
    for row, found in zip(rows, checksums(images.path[rows].tolist(), workers), strict=True):
        if found:
            rows_of[found].append(row)
    return rows_of
