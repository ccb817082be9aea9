"""Near-duplicate images, found through an index of perceptual hashes, not by trying all pairs."""

from collections.abc import Iterator

import cv2
import numpy as np

from yoloprep import pixels
from yoloprep.arrays import Array, owners, spans

_SIDE = 16
_BANDS, _BAND_BITS = 4, 16
_MOST_BITS_APART = 7  # then some band differs in at most one bit, and the probes find it
_MOST_IN_BUCKET = 8  # a still camera fills one with thousands, and one match is enough
_LEAST_CORRELATION = 0.97
_LEAST_CONTRAST = 2  # grey levels; blank images are all alike


def thumbnail(image: Array) -> bytes:
    grey = pixels.converted(image, 1)
    return cv2.resize(grey, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA).tobytes()


def _hashes(thumbnails: Array) -> Array:
    """Whether each of the 64 lowest frequencies, brightness aside, is above their median."""
    waves = np.cos(np.pi * np.outer(np.arange(1, 9), np.arange(_SIDE) + 0.5) / _SIDE)
    strengths = (waves.astype(np.float32) @ thumbnails @ waves.T.astype(np.float32)).reshape(-1, 64)
    bits = strengths > np.median(strengths, axis=1, keepdims=True)
    return np.packbits(bits, axis=1).view(np.uint64).ravel()


def _close(queries: Array, known: Array) -> Iterator[tuple[Array, Array]]:
    for band in range(_BANDS):
        keys, wanted = (hashes.view(np.uint16)[band::_BANDS] for hashes in (known, queries))
        order, sizes = np.argsort(keys, kind="stable"), np.bincount(keys, minlength=1 << _BAND_BITS)
        starts = np.cumsum(sizes) - sizes
        for flipped in (0, *(1 << bit for bit in range(_BAND_BITS))):
            counts = np.minimum(sizes[wanted ^ flipped], _MOST_IN_BUCKET)
            query, match = owners(counts), order[spans(starts[wanted ^ flipped], counts)]
            near = np.bitwise_count(queries[query] ^ known[match]) <= _MOST_BITS_APART
            yield query[near], match[near]


def near_duplicates(queries: list[bytes], known: list[bytes]) -> dict[int, int]:
    """For each query that looks like a known image, or like its mirror, one such image."""
    if not queries or not known:
        return {}
    ours, theirs = (_centred(thumbnails) for thumbnails in (queries, known))
    known_hashes, found = _hashes(theirs), np.full(len(ours), -1)
    for view in (ours, ours[..., ::-1]):
        for query, match in _close(_hashes(view), known_hashes):
            query, match = query[found[query] < 0], match[found[query] < 0]
            alike = (view[query] * theirs[match]).sum(axis=(1, 2)) >= _LEAST_CORRELATION
            found[query[alike]] = match[alike]
    return {query: match for query, match in enumerate(found.tolist()) if match >= 0}


def _centred(thumbnails: list[bytes]) -> Array:
    """So that the sum of two multiplied is their correlation; blank ones become zero."""
    values = (
        np.frombuffer(b"".join(thumbnails), np.uint8).reshape(-1, _SIDE, _SIDE).astype(np.float32)
    )
    values -= values.mean(axis=(1, 2), keepdims=True)
    contrast = values.std(axis=(1, 2), keepdims=True)
    values /= np.where(contrast < _LEAST_CONTRAST, np.inf, contrast * _SIDE).astype(np.float32)
    return values
