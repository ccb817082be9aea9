"""Find near-duplicate images through an index of perceptual hashes, without trying all pairs."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from yoloprep.core.arrays import Array, owners, spans
from yoloprep.files import pixels

_SIDE = 16  # of a thumbnail
_BANDS = 4
_BAND_BITS = 16
_MOST_BITS_APART = 7  # then some band differs in at most one bit, and the probes find it
_NEIGHBOURS = 8  # tried in a bucket, which a still camera fills with thousands of images
_ENOUGH_MATCHES = 16  # for one image, to join it to its group
_LEAST_CORRELATION = 0.97
_LEAST_CONTRAST = 2  # grey levels; blank images are all alike
_PAIRS_AT_ONCE = 20_000


def thumbnail(image: Array) -> bytes:
    """Return the 16×16 grey pixels by which an image is compared."""
    grey = pixels.converted(image, 1)
    return cv2.resize(grey, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA).tobytes()


def similar_pairs(thumbnails: Sequence[bytes | None]) -> list[tuple[int, int]]:
    """Return the indices of images that look alike, or like each other's mirror, lower first."""
    rows = np.flatnonzero([each is not None for each in thumbnails])
    values = _normalized(b"".join(filter(None, thumbnails)))
    has_contrast = values.any(axis=(1, 2))
    rows = rows[has_contrast]
    values = values[has_contrast]
    known = _hashes(values)
    matches = np.zeros(len(rows), np.int64)
    found = [np.zeros((0, 2), np.int64)]
    for view in (values, values[..., ::-1]):
        for query, match in _candidates(_hashes(view), known):
            wanted = (query != match) & (matches[query] < _ENOUGH_MATCHES)
            pairs = np.column_stack([query[wanted], match[wanted]])
            for start in range(0, len(pairs), _PAIRS_AT_ONCE):
                part = pairs[start : start + _PAIRS_AT_ONCE]
                query_rows, match_rows = part.T
                queried = view[query_rows]
                matched = values[match_rows]
                correlations = np.einsum("nij,nij->n", queried, matched)
                found.append(part[correlations >= _LEAST_CORRELATION])
                np.add.at(matches, found[-1][:, 0], 1)
    unique = np.unique(np.sort(rows[np.concatenate(found)], axis=1), axis=0)
    return [(first, second) for first, second in unique.tolist()]


def _normalized(thumbnails: bytes) -> Array:
    """Return (N, 16, 16) values whose products add up to correlations. Blank images are zero."""
    values = np.frombuffer(thumbnails, np.uint8).reshape(-1, _SIDE, _SIDE).astype(np.float32)
    values -= values.mean(axis=(1, 2), keepdims=True)
    contrast = values.std(axis=(1, 2), keepdims=True)
    values /= np.where(contrast < _LEAST_CONTRAST, np.inf, contrast * _SIDE).astype(np.float32)
    return values


def _hashes(values: Array) -> Array:
    """Return 64 bits for each image: whether each low frequency is stronger than their median."""
    waves = np.cos(np.pi * np.outer(np.arange(1, 9), np.arange(_SIDE) + 0.5) / _SIDE)
    waves = waves.astype(np.float32)
    strengths = (waves @ values @ waves.T).reshape(-1, 64)
    bits = strengths > np.median(strengths, axis=1, keepdims=True)
    return np.packbits(bits, axis=1).view(np.uint64).ravel()


def _candidates(queries: Array, known: Array) -> Iterator[tuple[Array, Array]]:
    """Yield indices of query hashes and known hashes that are only a few bits apart."""
    for band in range(_BANDS):
        # With the band in front, sorting puts a bucket together, and close hashes side by side.
        rotated = _rotated(known, band * _BAND_BITS)
        order = np.argsort(rotated, kind="stable")
        rotated = rotated[order]
        sizes = np.bincount(_bucket(rotated), minlength=1 << _BAND_BITS)
        ends = np.cumsum(sizes)
        wanted = _rotated(queries, band * _BAND_BITS)
        for flip in (0, *(1 << bit for bit in range(64 - _BAND_BITS, 64))):
            probes = wanted ^ np.uint64(flip)
            buckets = _bucket(probes)
            counts = np.minimum(sizes[buckets], _NEIGHBOURS)
            starts = ends[buckets] - sizes[buckets]
            full = np.flatnonzero(sizes[buckets] > _NEIGHBOURS)
            nearest = np.searchsorted(rotated, probes[full]) - _NEIGHBOURS // 2
            starts[full] = np.clip(nearest, starts[full], ends[buckets[full]] - _NEIGHBOURS)
            query = owners(counts)
            match = order[spans(starts, counts)]
            near = np.bitwise_count(queries[query] ^ known[match]) <= _MOST_BITS_APART
            yield query[near], match[near]


def _rotated(hashes: Array, bits: int) -> Array:
    return hashes << bits | hashes >> (64 - bits) if bits else hashes


def _bucket(hashes: Array) -> Array:
    return (hashes >> (64 - _BAND_BITS)).astype(np.int64)
