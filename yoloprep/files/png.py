"""Read the chunks of a PNG file."""

import io
import struct
import zlib
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

from yoloprep.core.errors import BadFileError

START = b"\x89PNG\r\n\x1a\n"
END = b"\0\0\0\0IEND\xaeB`\x82"
_CHUNK_HEAD = struct.Struct(">I4s")  # the length of the content, and the kind
_KIND_BYTES = 4
_CHECKSUM_BYTES = 4
_PICTURE_CHUNKS = (b"IHDR", b"PLTE", b"tRNS", b"IDAT")
_TAIL_BYTES = 9000  # holds the last chunk of files that have many small ones


class _Chunk(NamedTuple):
    kind: bytes
    start: int  # of its content, in the file
    stop: int


def _chunks(file: BinaryIO) -> Iterator[_Chunk]:
    """Yield each chunk, leaving the file at the start of its content."""
    file.seek(len(START))
    while len(head := file.read(_CHUNK_HEAD.size)) == _CHUNK_HEAD.size:
        length, kind = _CHUNK_HEAD.unpack(head)
        start = file.tell()
        yield _Chunk(kind, start, start + length)
        if kind == b"IEND" or not kind.isalpha():
            return
        file.seek(start + length + _CHECKSUM_BYTES)


def late_exif(file: BinaryIO) -> bytes:
    """Return the EXIF that follows the pixels, which Pillow finds only by decoding them."""
    if _ends_with_pixels(file):
        return b""
    for chunk in _chunks(file):
        if chunk.kind == b"eXIf":
            return file.read(chunk.stop - chunk.start)
    return b""


def _ends_with_pixels(file: BinaryIO) -> bool:
    """Return True if the file's tail alone proves it, which saves a read for every chunk."""
    file.seek(max(0, file.seek(0, io.SEEK_END) - _TAIL_BYTES))
    before, kind, after = file.read().removesuffix(END).rpartition(b"IDAT")
    return bool(kind) and int.from_bytes(before[-4:]) == len(after) - _CHECKSUM_BYTES


def picture_only(data: bytes) -> bytes:
    """Return the file without its metadata, or raise BadFileError if its pixels are damaged.

    libpng prints its complaints about either, and cannot be told not to.
    """
    view = memoryview(data)
    kept: list[memoryview] = []
    for kind, start, stop in _chunks(io.BytesIO(data)):
        if kind == b"IEND":
            return b"".join([START, *kept, END])
        if kind in _PICTURE_CHUNKS:
            checksum = int.from_bytes(view[stop : stop + _CHECKSUM_BYTES])
            if checksum != zlib.crc32(view[start - _KIND_BYTES : stop]):
                break
            kept.append(view[start - _CHUNK_HEAD.size : stop + _CHECKSUM_BYTES])
    raise BadFileError("bad-image", "is truncated or damaged, and cannot be decoded")
