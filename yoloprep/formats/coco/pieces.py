"""Cut a COCO file into its tables and pieces of annotations, and decode those on every core.

Finding where annotations end takes one core as long as decoding them, so that is first guessed.
Pieces that join up and each decode as a list prove the guess. If one does not, the whole file is
scanned, which also tells where it is broken.
"""

import codecs
import mmap
import os
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from yoloprep.core.errors import BadFileError
from yoloprep.files import text
from yoloprep.formats.coco.annotations import Decoded, Piece, decode_pieces
from yoloprep.formats.coco.schema import Tables
from yoloprep.sources.source import ReadContext

_PIECE_BYTES = 2 << 20  # when guessing
_PIECE_ANNOTATIONS = 8000  # when scanning
# From a key that only annotations have, past any inner objects, to the comma after the annotation.
_ANNOTATION_END = re.compile(rb'"image_id"(?:[^{}]++|\{[^{}]*+\})*+\}\s*+,')
_SEARCHED_BYTES = 1 << 16  # for that end, after each place to cut

_Span = tuple[int, int]  # start and stop, in bytes, of annotations and the commas between them
_SpanFinder = Callable[[memoryview], tuple[Tables, list[_Span]]]


def decode_file(path: str, context: ReadContext) -> tuple[Tables, list[Decoded]]:
    """Return a file's images and categories, and its annotations in order."""
    with suppress(BadFileError):
        return _decode_with(_guess_spans, path, context)
    return _decode_with(_scan_spans, path, context)


def _decode_with(
    find_spans: _SpanFinder, path: str, context: ReadContext
) -> tuple[Tables, list[Decoded]]:
    tables, pieces = _cut(find_spans, path, context.options.encoding)
    decode = partial(decode_pieces, context.shapes)
    batches = context.workers.batches("Reading labels", decode, pieces, 1)
    parts = [part for batch in batches for part in batch]
    unread_keys = dict.fromkeys(key for part in parts for key in part.unread_keys)
    if unread_keys and context.options.task in (None, "pose"):
        message = f"has keypoints in {', '.join(unread_keys)}, which were left out"
        context.ledger.report("extra-keypoints", path, message)
    return tables, parts


def _cut(find_spans: _SpanFinder, path: str, encoding: str | None) -> tuple[Tables, list[Piece]]:
    whole, offset = _utf8_bytes(path, encoding)
    tables, spans = find_spans(whole)
    if offset is None:
        return tables, [bytes(whole[start:stop]) for start, stop in spans]
    return tables, [(path, offset + start, stop - start) for start, stop in spans]


def _utf8_bytes(path: str, encoding: str | None) -> tuple[memoryview, int | None]:
    """Return a file's text in UTF-8, and where in the file that starts; None if it was recoded."""
    try:
        with open(path, "rb") as file:
            bom = text.bom_encoding(file.read(4))
            is_utf8 = codecs.lookup(bom or encoding or "utf-8").name.startswith("utf-8")
            if not is_utf8 or not os.path.getsize(path):
                return memoryview(text.read_text(path, encoding).encode()), None
            offset = len(codecs.BOM_UTF8) if bom else 0
            mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            return memoryview(mapped)[offset:], offset
    except OSError as error:
        raise BadFileError("broken-file", f"cannot be read: {error.strerror}") from None


def _scan_spans(whole: memoryview) -> tuple[Tables, list[_Span]]:
    """Parse the whole text to find where each annotation is."""
    tables: Tables = text.decode_json(whole, Tables)
    annotations = tables.annotations
    tables.annotations = []  # they are views, which would keep the file mapped
    origin = _address(whole)
    spans = []
    for start in range(0, len(annotations), _PIECE_ANNOTATIONS):
        run = annotations[start : start + _PIECE_ANNOTATIONS]
        spans.append((_address(run[0]) - origin, _address(run[-1]) + len(run[-1]) - origin))
    return tables, spans


def _guess_spans(whole: memoryview) -> tuple[Tables, list[_Span]]:
    """Cut at commas that seem to part annotations, and parse only what lies outside those."""
    ends = set()
    for place in range(0, len(whole), _PIECE_BYTES):
        if match := _ANNOTATION_END.search(whole, place, place + _SEARCHED_BYTES):
            ends.add(match.end())
        _release_pages(whole)
    commas = sorted(end - 1 for end in ends)
    if len(commas) < 2:
        return _scan_spans(whole)
    first = commas[0]
    last = commas[-1]
    tables, spans = _scan_spans(memoryview(b"".join([whole[:first], whole[last:]])))
    if not spans or not spans[0][0] < first < spans[-1][1]:
        raise BadFileError("broken-file", "has the likeness of annotations elsewhere")
    skipped_bytes = last - first
    edges = [spans[0][0] - 1, *commas, spans[-1][1] + skipped_bytes]
    return tables, [(before + 1, after) for before, after in pairwise(edges)]


def _release_pages(whole: memoryview) -> None:
    """Unmap what has been read of a mapped file. Linux maps megabytes round each byte read."""
    if sys.platform == "linux" and isinstance(whole.obj, mmap.mmap):
        whole.obj.madvise(mmap.MADV_DONTNEED)


def _address(buffer: Any) -> int:
    return np.frombuffer(buffer, np.uint8).ctypes.data
