"""Tell a user's edits to a finished dataset, which are kept, from damage, which is mended."""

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
_BLOCK_BYTES = 1 << 20
_LINE_ENDS = (b"\n", b"\r")


class Edits:
    """What became of the files in `out` since they were written. Names are relative to `out`."""

    def __init__(self, out: str, manifest: Manifest) -> None:
        self._out = out
        self._manifest = manifest
        self._changes = manifest.changes(out)

    def _files_with(self, *changes: Change) -> list[str]:
        return [name for name, change in self._changes.items() if change in changes]

    def described(self) -> list[str]:
        """List each file that replacing the dataset would cost the user, and what was done."""
        changed = set(self._files_with(Change.EDITED, Change.SHORTER)) - {RUN_RECORD}
        return [
            *sorted(changed),
            *(f"{name} (added)" for name in sorted(self.added)),
            *(f"{name} (deleted)" for name in sorted(self._deleted)),
        ]

    @cached_property
    def added(self) -> list[str]:
        """The user's new label files for our images, and our images moved to other folders."""
        others = list(self._manifest.unlisted_files(self._out))
        if not others:
            return []
        missing_stems = _stems(filter(is_image, self._files_with(Change.MISSING)))
        other_images = list(filter(is_image, others))
        moved = [name for name in other_images if _stem(name) in missing_stems]

        users_stems = _stems(other_images) - missing_stems
        our_stems = _stems(filter(is_image, self._manifest.files)) - users_stems
        labels = [name for name in others if name.endswith(_LABEL_SUFFIXES)]
        return moved + [name for name in labels if _stem(name) in our_stems]

    @cached_property
    def _deleted(self) -> list[str]:
        """Files deleted one by one from a subfolder. Clearing a whole folder is not an edit."""
        missing = set(self._files_with(Change.MISSING))
        if not missing:
            return []
        in_use = {posixpath.dirname(name) for name in self._manifest.files if name not in missing}
        return [name for name in missing if "/" in name and posixpath.dirname(name) in in_use]

    @cached_property
    def _lost(self) -> list[str]:
        """Empty and missing files, except for samples that the user removed or moved."""
        images = set(filter(is_image, self._deleted))
        labels = set(self._deleted) - images
        removed_stems = (_stems(images) & _stems(labels)) | _stems(self.added)
        removed = {name for name in self._deleted if _stem(name) in removed_stems}
        absent = self._files_with(Change.MISSING, Change.EMPTIED)
        return [name for name in absent if name not in removed]

    @cached_property
    def _maybe_truncated(self) -> list[str]:
        """Files that became shorter, except for those that still end with a whole row."""
        return [
            name
            for name in self._files_with(Change.SHORTER)
            if not name.endswith(_ROW_SUFFIXES)
            or not Path(self._out, name).read_bytes().endswith(_LINE_ENDS)
        ]

    def may_be_damaged(self) -> bool:
        """Return whether the dataset must be written again to find out what to mend."""
        return bool(self._lost or self._maybe_truncated)

    def damaged(self, fresh: str) -> list[str]:
        """Return the files to mend, given a folder in which the dataset was written again."""
        truncated = [
            name
            for name in self._maybe_truncated
            if _is_truncated(Path(self._out, name), Path(fresh, name))
        ]
        return self._lost + truncated


def _is_truncated(path: Path, whole: Path) -> bool:
    """Return whether a file is the start of another, and does not merely lack its last rows."""
    with path.open("rb") as file, whole.open("rb") as original:
        while block := file.read(_BLOCK_BYTES):
            if block != original.read(len(block)):
                return False
        return not (path.suffix in _ROW_SUFFIXES and original.read(1) in _LINE_ENDS)


def _stem(name: str) -> str:
    return os.path.splitext(posixpath.basename(name))[0]


def _stems(names: Iterable[str]) -> set[str]:
    return set(map(_stem, names))
