"""Recognise a file's name after a labelling service or a browser has changed it."""

import re
import unicodedata
lazy from urllib.parse import unquote

_UPLOAD_HASHES = re.compile(r"\A([0-9a-f]{8}(-|__))+(?=.)")  # Label Studio puts these in front


def original_stem(stem: str) -> str:
    """Undo what uploading does to a name: percent-encoding, `_` for a space, a hash in front."""
    return _UPLOAD_HASHES.sub("", _decoded(stem))


def same_upload(stem: str, other: str) -> bool:
    """Tell whether two stems with one `original_stem` can name one file.

    Two different hashes mean two files, and so do two dates, which look like hashes.
    """
    shorter, longer = sorted((_decoded(stem), _decoded(other)), key=len)
    return longer.endswith(shorter)


def _decoded(stem: str) -> str:
    plain = unicodedata.normalize("NFKC", unquote(stem)).casefold().strip()
    # Windows hides suffixes, so people type them again.
    return plain.removesuffix(".txt").replace(" ", "_")
