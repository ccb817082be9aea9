"""Move a finished dataset into OUT, in a few renames that can be undone or finished later.

Names are relative to OUT, and a folder's name ends in a slash.
"""

import os
from collections.abc import Collection, Iterator

import numpy as np

from yoloprep.core.errors import YoloprepError
from yoloprep.files.atomic import read_json, write_json

Move = tuple[str, str]  # from and to


def plan(
    out: str, staged: str, trash: str, ours: Collection[str], markers: list[str]
) -> list[Move]:
    """Return the moves that take `ours` to the trash, and bring the staged files in.

    `markers` leave first and arrive last, so that no program finds half a dataset.
    """

    def rank(name: str) -> tuple[int, str]:
        position = markers.index(name) if name in markers else -1
        return position, name

    leaving, _ = _OldDataset(out, ours).paths_in("")
    arriving = _arriving(out, staged, set(leaving), folder="")
    leaving.sort(key=rank, reverse=True)
    to_trash = [(name, f"{trash}/{number}") for number, name in enumerate(leaving)]
    into_place = [(f"{staged}/{name}", name) for name in sorted(arriving, key=rank)]
    return to_trash + into_place


class _OldDataset:
    """What yoloprep wrote in OUT, and the caches that trainers have made of it."""

    def __init__(self, out: str, ours: Collection[str]) -> None:
        self._out = out
        self._ours = ours
        images = (name for name in ours if name.startswith("images/"))
        self._pixel_caches = {name.rpartition(".")[0] + ".npy" for name in images}

    def paths_in(self, folder: str) -> tuple[list[str], bool]:
        """Return the fewest paths that hold all of ours, and whether nothing else is there."""
        paths = []
        only_ours = folder in self._ours
        for entry in os.scandir(os.path.join(self._out, folder)):
            name = folder + entry.name
            inner: list[str] = []
            if not entry.is_dir(follow_symlinks=False):
                is_ours = self._includes(name)
            elif f"{name}/" in self._ours:
                inner, is_ours = self.paths_in(f"{name}/")
            else:
                is_ours = False
            if is_ours:
                paths.append(name)
            else:
                paths += inner
                only_ours = False
        return paths, only_ours

    def _includes(self, name: str) -> bool:
        if name.endswith(".cache") and name.startswith(("labels/", "images/")):
            return name.removesuffix(".cache") + "/" in self._ours
        if name in self._ours:
            return True
        return name in self._pixel_caches and _is_decoded_image(os.path.join(self._out, name))


def _is_decoded_image(path: str) -> bool:
    """Recognise a file of Ultralytics' `cache="disk"`, which would keep the old pixels in use."""
    try:
        array = np.load(path, mmap_mode="r")
    except Exception:  # NumPy raises many kinds on a damaged header
        return False
    return bool(array.dtype == np.uint8 and array.ndim == 3)


def _arriving(out: str, staged: str, leaving: set[str], folder: str) -> Iterator[str]:
    """Yield the fewest paths that bring a staged folder's content in among what stays."""
    for entry in os.scandir(os.path.join(out, staged, folder)):
        name = folder + entry.name
        target = os.path.join(out, name)
        if name in leaving or not os.path.lexists(target):
            yield name
        elif entry.is_dir() and os.path.isdir(target) and not os.path.islink(target):
            yield from _arriving(out, staged, leaving, f"{name}/")
        else:
            raise YoloprepError(
                f"{target} is in the way, and yoloprep did not write it;"
                " move it, then run again with --resume"
            )


def perform(out: str, moves: list[Move], journal: str) -> None:
    """Make the moves. A failure undoes them; after a kill, `recover` finishes them."""
    write_json(journal, moves)
    try:
        _move_all(out, moves)
    except BaseException:
        _move_all(out, [(target, source) for source, target in reversed(moves)])
        os.unlink(journal)
        raise


def recover(out: str, journal: str) -> None:
    """Make those of the journal's moves that a killed run did not."""
    moves = read_json(journal)
    if any(_leads_outside(name) for move in moves for name in move):
        raise YoloprepError(f"{journal} is damaged")
    _move_all(out, moves)


def _leads_outside(name: str) -> bool:
    return os.path.isabs(name) or ".." in name.replace("\\", "/").split("/")


def _move_all(out: str, moves: list[Move]) -> None:
    """Make each move that has not been made yet."""
    for source_name, target_name in moves:
        source = os.path.join(out, source_name)
        target = os.path.join(out, target_name)
        if os.path.lexists(source) and not os.path.lexists(target):
            os.rename(source, target)
