"""provenance.jsonl: one line for each new image, with its sources and drawn parameters."""

import os
from collections.abc import Iterator
from typing import Any

import msgspec

from yoloprep.errors import UsageError

FILE = "provenance.jsonl"


class Lender(msgspec.Struct):
    name: str  # as the output calls the original
    source: int  # index into the run record's `sources`
    file: str  # within that source
    window: tuple[float, ...]  # the box of the source that shows
    matrix: tuple[float, ...]  # from the upright source to the new image, row by row
    opacity: float


class Made(msgspec.Struct):
    image: str
    split: str
    size: tuple[int, int]
    steps: dict[str, dict[str, Any]]
    sources: list[Lender]

    def line(self) -> bytes:
        return msgspec.json.encode(self, enc_hook=lambda value: value.tolist()) + b"\n"


def read_provenance(folder: str) -> Iterator[Made]:
    path = os.path.join(folder, FILE)
    if not os.path.isfile(path):
        return
    decode = msgspec.json.Decoder(Made).decode
    with open(path, "rb") as file:
        for number, line in enumerate(file, 1):
            try:
                if line.strip():
                    yield decode(line)
            except msgspec.DecodeError, UnicodeError:
                raise UsageError(f"{path}:{number} is damaged; restore or remove it") from None
