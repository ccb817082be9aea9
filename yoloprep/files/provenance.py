"""provenance.jsonl: a line for each image that yoloprep made, saying what it was made from."""

import os
from collections.abc import Iterator
from typing import Any

import msgspec

from yoloprep.core.errors import UsageError

FILE = "provenance.jsonl"


class SourceRecord(msgspec.Struct):
    """One of the images that were drawn into a new image."""

    name: str  # as the output of that run calls it
    source: int | None  # index into the run record's `sources`; None if an earlier run drew it
    file: str  # within that source
    window: tuple[float, ...]  # the box of the source that shows
    matrix: tuple[float, ...]  # from the upright source to the new image, row by row
    opacity: float


class Original(msgspec.Struct, frozen=True):
    """An image that yoloprep did not make, and that shows in one that it did."""

    name: str
    checksum: str | None = None  # of its file, so that it is recognised under any name


class ProvenanceRecord(msgspec.Struct):
    """How one image was made: a line of the file."""

    image: str  # the path within the dataset
    split: str
    size: tuple[int, int]
    steps: dict[str, dict[str, Any]]
    sources: list[SourceRecord]
    originals: list[Original] = []  # through any number of runs
    augmented: bool = False  # false for a tile or resized version of an original

    def line(self) -> bytes:
        return msgspec.json.encode(self, enc_hook=lambda value: value.tolist()) + b"\n"

    def carried_to(self, image: str, split: str, size: tuple[int, int]) -> ProvenanceRecord:
        """Return the record for a later output, which holds the same image at another path."""
        sources = [msgspec.structs.replace(each, source=None) for each in self.sources]
        return msgspec.structs.replace(self, image=image, split=split, size=size, sources=sources)


def read_provenance(folder: str) -> Iterator[ProvenanceRecord]:
    """Yield the records in a dataset's folder, if it has any."""
    path = os.path.join(folder, FILE)
    if not os.path.isfile(path):
        return
    decode = msgspec.json.Decoder(ProvenanceRecord).decode
    with open(path, "rb") as file:
        for number, line in enumerate(file, 1):
            try:
                if line.strip():
                    yield decode(line)
            except msgspec.DecodeError, UnicodeError:
                raise UsageError(f"{path}:{number} is damaged; restore or remove it") from None
