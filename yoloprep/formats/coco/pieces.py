"""Cuts a COCO file into its tables and pieces of annotations, which are decoded on every core."""

import codecs
import mmap
import os
import re
from contextlib import suppress
from functools import partial
from itertools import pairwise
from typing import Any

import msgspec
import numpy as np

from yoloprep.core.errors import BadFileError
from yoloprep.files import text
from yoloprep.formats.coco.annotations import Decoded, Id, Piece, decode_pieces
from yoloprep.sources.source import ReadContext

_PIECE_BYTES = 2 << 20
_PIECE_ANNOTATIONS = 8000
# From a key that only annotations have, past any inner objects, to the comma after the annotation.
_ANNOTATION_END = re.compile(rb'"image_id"(?:[^{}]++|\{[^{}]*+\})*+\}\s*+,')
_SEARCHED = 1 << 16

Span = tuple[int, int]  # of annotations and the commas between them


class Image(msgspec.Struct, gc=False):
    id: Id
    file_name: str = ""
    coco_url: str | None = None  # all that LVIS has
    width: float | None = None
    height: float | None = None


class Category(msgspec.Struct):
    id: Id
    name: str | int
    supercategory: Any = None
    keypoints: list[str | int] | None = None
    skeleton: list[list[int]] | None = None
    flip_idx: list[int] | None = None


class Tables(msgspec.Struct):
    images: list[Image]
    categories: list[Category]
    annotations: list[msgspec.Raw] = []


def decoded(path: str, context: ReadContext) -> tuple[Tables, list[Decoded]]:
    """Finding where annotations end takes one core as long as decoding them, so that is guessed.

    Pieces that join up and each decode as a list prove the guess. If one does not, the whole file
    is scanned, which also tells where it is broken.
    """

    def attempt(guess: bool) -> tuple[Tables, list[Decoded]]:
        tables, pieces = _cut(path, context.options.encoding, guess)
        decode = partial(decode_pieces, context.shapes)
        batches = context.workers.batches("Reading labels", decode, pieces, 1)
        parts = [part for batch in batches for part in batch]
        unread = dict.fromkeys(key for part in parts for key in part.unread_keys)
        if unread and context.options.task in (None, "pose"):
            message = f"has keypoints in {', '.join(unread)}, which were left out"
            context.ledger.report("extra-keypoints", path, message)
        return tables, parts

    with suppress(BadFileError):
        return attempt(guess=True)
    return attempt(guess=False)


def _cut(path: str, encoding: str | None, guess: bool) -> tuple[Tables, list[Piece]]:
    whole, offset = _json_bytes(path, encoding)
    tables, spans = (_guessed if guess else _scanned)(whole)
    return tables, [
        bytes(whole[start:stop]) if offset is None else (path, offset + start, stop - start)
        for start, stop in spans
    ]


def _json_bytes(path: str, encoding: str | None) -> tuple[memoryview, int | None]:
    """In UTF-8, and where in the file they start, unless it had to be recoded."""
    try:
        with open(path, "rb") as file:
            bom = text.bom_encoding(file.read(4))
            is_utf8 = codecs.lookup(bom or encoding or "utf-8").name.startswith("utf-8")
            if not is_utf8 or not os.path.getsize(path):
                return memoryview(text.read_text(path, encoding).encode()), None
            offset = len(codecs.BOM_UTF8) if bom else 0
            return memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))[offset:], offset
    except OSError as error:
        raise BadFileError("broken-file", f"cannot be read: {error.strerror}") from None


def _scanned(whole: memoryview) -> tuple[Tables, list[Span]]:
    tables: Tables = text.decode_json(whole, Tables)
    annotations, tables.annotations = tables.annotations, []  # views, which keep the file mapped
    runs = (
        annotations[n : n + _PIECE_ANNOTATIONS]
        for n in range(0, len(annotations), _PIECE_ANNOTATIONS)
    )
    origin = _address(whole)
    return tables, [
        (_address(run[0]) - origin, _address(run[-1]) - origin + len(run[-1])) for run in runs
    ]


def _guessed(whole: memoryview) -> tuple[Tables, list[Span]]:
    """Scans the file without all that lies between the first likely comma and the last."""
    places = range(0, len(whole), _PIECE_BYTES)
    ends = (_ANNOTATION_END.search(whole, place, place + _SEARCHED) for place in places)
    commas = sorted({match.end() - 1 for match in ends if match})
    if len(commas) < 2:
        return _scanned(whole)
    first, last = commas[0], commas[-1]
    tables, spans = _scanned(memoryview(b"".join([whole[:first], whole[last:]])))
    if not spans or not spans[0][0] < first < spans[-1][1]:
        raise BadFileError("broken-file", "has the likeness of annotations elsewhere")
    edges = [spans[0][0] - 1, *commas, spans[-1][1] + last - first]
    return tables, [(before + 1, after) for before, after in pairwise(edges)]


def _address(buffer: Any) -> int:
    return np.frombuffer(buffer, np.uint8).ctypes.data
