"""The endings by which the names of copies and tiles point to their originals."""

import re

COPY_MARK = "__aug"
TILE_MARK = "__tile"

# A number after a mark is what a merge adds to tell equal names apart.
_OURS = rf"({COPY_MARK}\d+|{TILE_MARK}\d+_\d+)(_\d+)*"
_ROBOFLOWS = r"(_(jpe?g|png|bmp|webp|tiff?))*\.rf\.[0-9a-z]+(_\d+)*"
_OUR_MARKS = re.compile(rf"({_OURS})+$", re.IGNORECASE)
_ALL_MARKS = re.compile(rf"({_OURS}|{_ROBOFLOWS})+$", re.IGNORECASE)
_COPY = re.compile(rf"{COPY_MARK}\d+", re.IGNORECASE)


def without_our_marks(stem: str) -> str:
    """Return the stem of the image that yoloprep made this one from, or else the stem itself."""
    return _OUR_MARKS.sub("", stem) if "__" in stem else stem


def original_stem(stem: str) -> str:
    """Return the stem without the marks of yoloprep or Roboflow."""
    return _ALL_MARKS.sub("", stem) if "__" in stem or "." in stem else stem


def names_a_copy(stem: str) -> bool:
    """Tell whether the stem is that of an augmented copy, or of a tile of one."""
    return bool(_COPY.search(stem, len(without_our_marks(stem))))
