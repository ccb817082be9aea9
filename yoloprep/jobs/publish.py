"""Swapping a finished dataset into OUT, in a few renames that can be undone or finished later."""

import json
import os
from collections.abc import Collection, Iterator

from yoloprep.core.errors import YoloprepError

Move = tuple[str, str]  # both within OUT


def plan(out: str, staged: str, trash: str, ours: Collection[str], last: list[str]) -> list[Move]:
    """What yoloprep wrote goes to the trash and the staged files come in; `last` leave first."""
    cached = {name[: name.rfind(".")] + ".npy" for name in ours if name.startswith("images/")}

    def is_ours(name: str) -> bool:
        if name.endswith(".cache") and name.startswith(("labels/", "images/")):
            return name.removesuffix(".cache") + "/" in ours
        return name in ours or (name in cached and _is_decoded_image(os.path.join(out, name)))

    def leaving(folder: str) -> tuple[list[str], bool]:
        """The fewest paths that take everything of ours, and whether nothing else is there."""
        names, whole = [], folder in ours
        for entry in os.scandir(os.path.join(out, folder)):
            name = folder + entry.name
            if entry.is_dir(follow_symlinks=False) and f"{name}/" in ours:
                inner, all_ours = leaving(f"{name}/")
            else:
                inner, all_ours = [], not entry.is_dir(follow_symlinks=False) and is_ours(name)
            names += [name] if all_ours else inner
            whole &= all_ours
        return names, whole

    def arriving(folder: str) -> Iterator[str]:
        for entry in os.scandir(os.path.join(out, staged, folder)):
            name = folder + entry.name
            target = os.path.join(out, name)
            if name in gone or not os.path.lexists(target):
                yield name
            elif entry.is_dir() and os.path.isdir(target) and not os.path.islink(target):
                yield from arriving(f"{name}/")
            else:
                raise YoloprepError(
                    f"{target} is in the way, and yoloprep did not write it;"
                    " move it, then run again with --resume"
                )

    def rank(name: str) -> tuple[int, str]:
        return (last.index(name) if name in last else -1), name

    gone = set(leaving("")[0])
    old = sorted(gone, key=rank, reverse=True)
    new = sorted(arriving(""), key=rank)
    return [(name, f"{trash}/{n}") for n, name in enumerate(old)] + [
        (f"{staged}/{n}", n) for n in new
    ]


def _is_decoded_image(path: str) -> bool:
    """Ultralytics' `cache="disk"` leaves these, and would go on training on the old pixels."""
    import numpy as np

    try:
        array = np.load(path, mmap_mode="r")
    except Exception:  # NumPy raises many kinds on a damaged header
        return False
    return bool(array.dtype == np.uint8 and array.ndim == 3)


def perform(out: str, moves: list[Move], journal: str) -> None:
    """After a failure everything is as it was; after a kill, `recover` goes on from the journal."""
    write_json(journal, moves)
    try:
        _move_all(out, moves)
    except BaseException:
        _move_all(out, [(target, source) for source, target in reversed(moves)])
        os.unlink(journal)
        raise


def recover(out: str, journal: str) -> None:
    with open(journal, "rb") as file:
        moves = json.load(file)
    names = [name for move in moves for name in move]
    if any(os.path.isabs(name) or ".." in name.replace("\\", "/").split("/") for name in names):
        raise YoloprepError(f"{journal} is damaged")
    _move_all(out, moves)


def _move_all(out: str, moves: list[Move]) -> None:
    for move in moves:
        source, target = (os.path.join(out, name) for name in move)
        if os.path.lexists(source) and not os.path.lexists(target):
            os.rename(source, target)


def write_json(path: str, value: object) -> None:
    """Whole or not at all."""
    with open(f"{path}.part", "w", encoding="ascii") as file:
        file.write(json.dumps(value))
    os.replace(f"{path}.part", path)
