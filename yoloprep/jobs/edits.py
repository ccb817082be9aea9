"""Tells a user's edits to a finished dataset, which are kept, from damage, which is mended."""

import os
import posixpath
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from yoloprep.files.images import is_image
from yoloprep.files.run_record import RUN_RECORD
from yoloprep.jobs.manifest import Change, Manifest

_LABEL_SUFFIXES = (".txt", ".xml", ".json")
_ROW_SUFFIXES = (".txt", ".yaml", ".names", ".data", ".jsonl")  # whole after any of their rows
_LINE_ENDS = (b"\n", b"\r")


class Edits:
    """What became of the files in `out` since they were written. Names are relative to `out`."""

    def __init__(self, out: str, manifest: Manifest) -> None:
        self._out = out
        self._manifest = manifest
        self._changes = manifest.changes(out)

    def _with(self, *changes: Change) -> list[str]:
        return [name for name, change in self._changes.items() if change in changes]

    def described(self) -> list[str]:
        """Each file that replacing the dataset would cost the user, with what was done to it."""
        changed = [name for name in self._with(Change.EDITED, Change.SHORTER) if name != RUN_RECORD]
        return [
            *sorted(changed),
            *(f"{name} (added)" for name in sorted(self.added)),
            *(f"{name} (deleted)" for name in sorted(self._deleted)),
        ]

    @cached_property
    def added(self) -> list[str]:
        """Label files that were added for our images, and our images in other folders."""
        others = list(self._manifest.others(self._out))
        if not others:
            return []
        gone = _stems(filter(is_image, self._with(Change.MISSING)))
        images = list(filter(is_image, others))
        moved = [name for name in images if _stem(name) in gone]
        ours = _stems(filter(is_image, self._manifest.files)) - (_stems(images) - gone)
        labels = [name for name in others if name.endswith(_LABEL_SUFFIXES) and _stem(name) in ours]
        return moved + labels

    @cached_property
    def _deleted(self) -> list[str]:
        """Files that were picked out of a subfolder. Clearing a whole folder is no correction."""
        missing = set(self._with(Change.MISSING))
        if not missing:
            return []
        in_use = {posixpath.dirname(name) for name in self._manifest.files if name not in missing}
        return [name for name in missing if "/" in name and posixpath.dirname(name) in in_use]

    @cached_property
    def _lost(self) -> list[str]:
        """Empty and missing files, but for images that were taken out along with their labels."""
        images = set(filter(is_image, self._deleted))
        removed = _stems(images) & _stems(set(self._deleted) - images) | _stems(self.added)
        kept_out = {name for name in self._deleted if _stem(name) in removed}
        return [name for name in self._with(Change.MISSING, Change.EMPTIED) if name not in kept_out]

    @cached_property
    def _maybe_cut(self) -> list[str]:
        return [
            name
            for name in self._with(Change.SHORTER)
            if not name.endswith(_ROW_SUFFIXES)
            or not Path(self._out, name).read_bytes().endswith(_LINE_ENDS)
        ]

    def may_be_damaged(self) -> bool:
        return bool(self._lost or self._maybe_cut)

    def damaged(self, fresh: str) -> list[str]:
        """The files to mend, given a folder in which the dataset was written again."""
        cut = (n for n in self._maybe_cut if _is_cut_short(Path(self._out, n), Path(fresh, n)))
        return [*self._lost, *cut]


def _is_cut_short(path: Path, whole: Path) -> bool:
    """Whether a file is the start of another, and does not merely lack its last rows."""
    with path.open("rb") as file, whole.open("rb") as original:
        while block := file.read(1 << 20):
            if block != original.read(len(block)):
                return False
        return not (path.suffix in _ROW_SUFFIXES and original.read(1) in _LINE_ENDS)


def _stem(name: str) -> str:
    return os.path.splitext(posixpath.basename(name))[0]


def _stems(names: Iterable[str]) -> set[str]:
    return set(map(_stem, names))
