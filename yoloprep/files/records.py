"""Read the files in which an output has a line of JSON for each of some images."""

import os
from collections.abc import Iterator

import msgspec

from yoloprep.core.errors import UsageError


class ImageRecord(msgspec.Struct):
    """A line of such a file."""

    image: str  # the path within the dataset

    def line(self) -> bytes:
        return msgspec.json.encode(self, enc_hook=lambda value: value.tolist()) + b"\n"


def read_records[R: ImageRecord](path: str, kind: type[R]) -> Iterator[R]:
    """Yield the records in a file, if it exists."""
    if not os.path.isfile(path):
        return
    decode = msgspec.json.Decoder(kind).decode
    with open(path, "rb") as file:
        for number, line in enumerate(file, 1):
            try:
                if line.strip():
                    yield decode(line)
            except msgspec.DecodeError, UnicodeError:
                raise UsageError(f"{path}:{number} is damaged; restore or remove it") from None
