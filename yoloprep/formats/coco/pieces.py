"""Cut a COCO file into its tables and pieces of annotations, and decode those on every core.

Finding where annotations end takes one core as long as decoding them, so that is first guessed.
Pieces that join up and each decode as a list prove the guess. If one does not, the whole file is
scanned, which also tells where it is broken.
"""

import codecs
import io
import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import pairwise
from typing import Any, BinaryIO

import numpy as np

from yoloprep.core.errors import BadFileError
from yoloprep.files import text
from yoloprep.files.json_files import decode_json
from yoloprep.formats.coco.annotations import Decoded, Piece, decode_pieces
from yoloprep.formats.coco.schema import Tables
from yoloprep.sources.source import ReadContext

_PIECE_BYTES = 2 << 20  # when guessing
_PIECE_ANNOTATIONS = 8000  # when scanning
# From a key that only annotations have, past any inner objects, to the comma after the annotation.
_ANNOTATION_END = re.compile(rb'"image_id"(?:[^{}]++|\{[^{}]*+\})*+\}\s*+,')
_SEARCHED_BYTES = 1 << 16  # for that end, after each place to cut

_Span = tuple[int, int]  # start and stop, in bytes, of annotations and the commas between them
_SpanFinder = Callable[[BinaryIO], tuple[Tables, list[_Span]]]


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
    if any(part.skipped_keypoints for part in parts):
        report_skipped_keypoints(path, context)
    return tables, parts


def report_skipped_keypoints(path: str, context: ReadContext) -> None:
    """Say that an output lacks a file's keypoints, unless the user chose a task without them."""
    if context.out and not context.options.task:
        context.ledger.report("unused-keypoints", path, "has keypoints, which are left out")


def _cut(find_spans: _SpanFinder, path: str, encoding: str | None) -> tuple[Tables, list[Piece]]:
    """Return the tables and the pieces. Those of a UTF-8 file are left for the workers to read."""
    try:
        with open(path, "rb") as file:
            bom = text.bom_encoding(file.read(4))
            if codecs.lookup(bom or encoding or "utf-8").name.startswith("utf-8"):
                file.seek(len(codecs.BOM_UTF8) if bom else 0)
                tables, spans = find_spans(file)
                return tables, [(path, start, stop - start) for start, stop in spans]
    except OSError as error:
        raise BadFileError("broken-file", f"cannot be read: {error.strerror}") from None
    recoded = text.read_text(path, encoding).encode()
    tables, spans = find_spans(io.BytesIO(recoded))
    return tables, [recoded[start:stop] for start, stop in spans]


def _scan_spans(file: BinaryIO) -> tuple[Tables, list[_Span]]:
    """Parse the rest of the file to find where each annotation is."""
    start = file.tell()
    return _scan(file.read(), start)


def _scan(data: bytes, offset: int) -> tuple[Tables, list[_Span]]:
    """Parse JSON that starts at `offset` in its file, and return spans within that file."""
    tables: Tables = decode_json(data, Tables)
    annotations = tables.annotations
    tables.annotations = []  # they are views, which would keep the data in memory
    origin = _address(data) - offset
    spans = []
    for start in range(0, len(annotations), _PIECE_ANNOTATIONS):
        run = annotations[start : start + _PIECE_ANNOTATIONS]
        spans.append((_address(run[0]) - origin, _address(run[-1]) + len(run[-1]) - origin))
    return tables, spans


def _guess_spans(file: BinaryIO) -> tuple[Tables, list[_Span]]:
    """Cut at commas that seem to part annotations, and parse only what lies outside those."""
    start = file.tell()
    commas = _likely_commas(file)
    file.seek(start)
    if len(commas) < 2:
        return _scan_spans(file)
    first = commas[0]
    last = commas[-1]
    outside = file.read(first - start)
    file.seek(last)
    outside += file.read()
    tables, spans = _scan(outside, start)
    if not spans or not spans[0][0] < first < spans[-1][1]:
        raise BadFileError("broken-file", "has the likeness of annotations elsewhere")
    skipped_bytes = last - first
    edges = [spans[0][0] - 1, *commas, spans[-1][1] + skipped_bytes]
    return tables, [(before + 1, after) for before, after in pairwise(edges)]


def _likely_commas(file: BinaryIO) -> list[int]:
    """Return the places of commas that seem to follow an annotation, about a piece apart."""
    commas = set()
    for place in range(0, file.seek(0, io.SEEK_END), _PIECE_BYTES):
        file.seek(place)
        if match := _ANNOTATION_END.search(file.read(_SEARCHED_BYTES)):
            commas.add(place + match.end() - 1)
    return sorted(commas)


def _address(buffer: Any) -> int:
    return np.frombuffer(buffer, np.uint8).ctypes.data
