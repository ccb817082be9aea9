"""Checksums of image files, which tell whether two files hold the same bytes."""

from collections.abc import Sequence

from xxhash import xxh3_128_hexdigest

from yoloprep.core.errors import BadFileError
from yoloprep.files.images import image_bytes
from yoloprep.workers import Workers


def checksum(path: str) -> str | None:
    """Return `LENGTH-HASH` for an image file, or None if it cannot be read."""
    try:
        data = image_bytes(path)
    except BadFileError:
        return None
    return f"{len(data)}-{xxh3_128_hexdigest(data)}"


def checksums(paths: Sequence[str], workers: Workers) -> list[str | None]:
    batches = workers.batches("Comparing images", _checksums, paths, 500)
    return [each for batch in batches for each in batch]


def _checksums(paths: Sequence[str]) -> list[str | None]:
    return [checksum(path) for path in paths]
