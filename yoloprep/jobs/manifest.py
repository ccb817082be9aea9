"""The list of a finished dataset's files, by which a later run tells what became of them."""

import os
import stat
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, Self

from yoloprep.files.folder import Fingerprint, fingerprint_of
from yoloprep.files.images import is_image
from yoloprep.files.run_record import RUN_RECORD, read_run_record
from yoloprep.jobs.identity import Identity


class Change(Enum):
    MISSING = auto()
    EMPTIED = auto()  # has no bytes left
    SHORTER = auto()  # edited, or cut short
    EDITED = auto()


@dataclass(frozen=True)
class Manifest:
    job: Identity
    folders: list[str]  # each ends in a slash
    files: Mapping[str, Fingerprint | None]  # None in manifests of version 0.1.0
    period: tuple[int, int]  # when the files were written, in nanoseconds of the file system's time

    @classmethod
    def from_json(cls, state: dict[str, Any], saved_at: int) -> Self:
        """`saved_at` is the manifest file's own time of modification."""
        if "fingerprints" not in state:
            return cls(state["job"], state["folders"], dict.fromkeys(state["files"]), (0, saved_at))
        files = dict(zip(state["files"], map(tuple, state["fingerprints"]), strict=True))
        start, end = state["period"]
        return cls(state["job"], state["folders"], files, (start, end))

    def as_json(self) -> dict[str, Any]:
        return {
            "job": self.job,
            "folders": self.folders,
            "files": list(self.files),
            "fingerprints": list(self.files.values()),
            "period": self.period,
        }

    @property
    def has_fingerprints(self) -> bool:
        return None not in self.files.values()

    def changes(self, out: str) -> dict[str, Change]:
        """The files in `out` that are not as they were written."""
        root = os.path.join(out, "")
        changes = {name: change for name in self.files if (change := self._change(root, name))}
        if not changes and not self.has_fingerprints and self._total_differs(root):
            return {name: Change.EDITED for name in self.files if not is_image(name)}
        return changes

    def _change(self, root: str, name: str) -> Change | None:
        try:
            status = os.lstat(root + name)
        except FileNotFoundError, NotADirectoryError:
            return Change.MISSING
        if stat.S_ISDIR(status.st_mode):
            return Change.EDITED
        if stat.S_ISLNK(status.st_mode):  # holds nothing that could be lost
            return None
        start, end = self.period
        if not (fingerprint := self.files[name]):
            return Change.EDITED if status.st_mtime_ns > end else None
        length, checksum = fingerprint
        if checksum is None and status.st_nlink > 1:  # still one file with the source's image
            return None
        if status.st_size == length:
            # No program can set a ctime, so only moved, copied or touched files need reading.
            untouched = start <= status.st_ctime_ns < end
            if untouched or checksum is None or fingerprint_of(root + name) == fingerprint:
                return None
            return Change.EDITED
        # A label file without rows is a background; a power cut leaves the time as it was.
        made_background = name.endswith(".txt") and status.st_mtime_ns > end
        if not status.st_size:
            return Change.EDITED if made_background else Change.EMPTIED
        return Change.SHORTER if status.st_size < length else Change.EDITED

    def _total_differs(self, root: str) -> bool:
        """Whether the files' lengths miss the run record's sum, in which links count as nothing."""
        record = read_run_record(root)
        if not record or record.settings.get("images") not in ("copy", "none"):
            return False
        lengths = (os.lstat(root + name).st_size for name in self.files if name != RUN_RECORD)
        return sum(lengths) != record.bytes

    def others(self, out: str) -> Iterator[str]:
        """The files in the dataset's subfolders that yoloprep did not write."""
        for folder in self.folders:
            with suppress(FileNotFoundError, NotADirectoryError):
                entries = os.scandir(os.path.join(out, folder))
                names = (folder + e.name for e in entries if not e.is_dir())
                yield from (name for name in names if name not in self.files)
