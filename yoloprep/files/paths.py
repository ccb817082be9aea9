"""Take paths apart.

These use plain string methods: on a hundred thousand files, `os.path` costs more than parsing.
"""

import os
from collections.abc import Iterable, Iterator
from itertools import groupby

from yoloprep.files.images import SUFFIXES


def folder_of(path: str) -> str:
    """Return the folder of an absolute path: `/data` for `/data/a.jpg`."""
    return path.rpartition(os.sep)[0] or os.sep


def name_of(path: str) -> str:
    """Return the last part of a path: `a.jpg` for `/data/a.jpg`."""
    return path.rpartition(os.sep)[2]


def stem_of(path: str) -> str:
    """Return a file's name without its suffix: `a` for `/data/a.jpg`, and "" if it has none."""
    return path.rpartition(os.sep)[2].rpartition(".")[0]


def split_name(name: str) -> tuple[str, str, str]:
    """Return the folders, stem and suffix of an image's name, as a label file may state it.

    The name may come from any system, and may have no suffix. Only an image's suffix is taken
    off, so `clips\\a.JPG` gives ("clips", "a", ".JPG"), and `take.2` gives ("", "take.2", "").
    """
    folders, _, base = name.replace("\\", "/").rpartition("/")
    stem, dot, ending = base.rpartition(".")
    if dot + ending.lower() in SUFFIXES:
        return folders, stem, dot + ending
    return folders, base, ""


def names_a_zip(out: str) -> bool:
    """Tell whether an output is to be a zip file. A folder with such a name stays a folder."""
    return out.lower().endswith(".zip") and not os.path.isdir(out)


def lineage(folder: str) -> Iterator[str]:
    """Yield the folder, and then each folder above it."""
    yield folder
    while (parent := os.path.dirname(folder)) != folder:
        folder = parent
        yield folder


def by_folder(paths: Iterable[str]) -> dict[str, list[str]]:
    """Group absolute paths by their folder, keeping their order."""
    groups: dict[str, list[str]] = {}
    for folder, run in groupby(paths, folder_of):
        groups.setdefault(folder, []).extend(run)
    return groups
