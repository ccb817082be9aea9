"""provenance.jsonl: a line for each image that yoloprep made, saying what it was made from."""

import os
from collections.abc import Iterator
from typing import Any

import msgspec

from yoloprep.files.records import ImageRecord, read_records

FILE = "provenance.jsonl"


class SourceRecord(msgspec.Struct):
    """One of the images that were drawn into a new image."""

    name: str  # as the output of that run calls it
    source: int | None  # index into the run record's `sources`; None if an earlier run drew it
    file: str  # within that source
    window: tuple[float, ...]  # the box of the source that shows
    matrix: tuple[float, ...]  # from the upright source to the new image, row by row
    opacity: float


class Original(msgspec.Struct, frozen=True, omit_defaults=True):
    """An image that yoloprep did not make, and that shows in one that it did."""

    name: str
    checksum: str | None = None  # of its file, so that it is recognised under any name
    clip: str = ""  # the video that it is a frame of


class ProvenanceRecord(ImageRecord):
    """How one image was made: a line of the file."""

    split: str
    size: tuple[int, int]
    steps: dict[str, dict[str, Any]]
    sources: list[SourceRecord]
    originals: list[Original] = msgspec.field(default_factory=list)  # through any number of runs
    augmented: bool = False  # false for a tile or resized version of an original

    def carried_to(self, image: str, split: str, size: tuple[int, int]) -> ProvenanceRecord:
        """Return the record for a later output, which holds the same image at another path."""
        sources = [msgspec.structs.replace(each, source=None) for each in self.sources]
        return msgspec.structs.replace(self, image=image, split=split, size=size, sources=sources)


def read_provenance(folder: str) -> Iterator[ProvenanceRecord]:
    """Yield the records in a dataset's folder, if it has any."""
    return read_records(os.path.join(folder, FILE), ProvenanceRecord)
