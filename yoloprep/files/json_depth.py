"""The limit on nesting in JSON, which msgspec leaves to the size of the machine's stack."""

import re

import numpy as np

LIMIT = 900
_WINDOW = 1 << 18  # bytes that are scanned at a time, and stay in the processor's cache
_WORD = 64  # bytes whose brackets are counted together
_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"', re.DOTALL)
_STEPS = np.zeros(256, np.int8)  # how each byte changes the depth
_STEPS[list(b"[{")] = 1
_STEPS[list(b"]}")] = -1


def is_too_deep(data: bytes | bytearray | memoryview) -> bool:
    """Return whether lists and objects in this UTF-8 JSON nest deeper than LIMIT."""
    if len(data) < _WINDOW and _openings(bytes(data)) <= LIMIT:
        return False
    if _rough_depth(data) <= LIMIT - _WORD:
        return False
    steps = _STEPS[np.frombuffer(_STRING.sub(b"", data), np.uint8)]
    return bool(steps[steps != 0].cumsum().max(initial=0) > LIMIT)


def _openings(data: bytes) -> int:
    """Count the opening brackets, which the depth cannot exceed."""
    return data.count(b"[") + data.count(b"{")


def _rough_depth(data: bytes | bytearray | memoryview) -> int:
    """Return the greatest depth at every 64th byte, counting brackets within strings too."""
    depth = 0
    deepest = 0
    for start in range(0, len(data), _WINDOW):
        count = min(_WINDOW, len(data) - start) // _WORD * _WORD
        braces = np.frombuffer(data, np.uint8, count, start) | 0x20  # turns [ ] into { }
        opened = np.bitwise_count(np.packbits(braces == ord("{")).view(np.uint64))
        closed = np.bitwise_count(np.packbits(braces == ord("}")).view(np.uint64))
        depths = depth + (opened.astype(np.int64) - closed).cumsum()
        deepest = int(depths.max(initial=deepest))
        depth += int(opened.sum()) - int(closed.sum())
    return deepest
