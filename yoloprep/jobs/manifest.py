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
    """How a file differs from what was written."""

    MISSING = auto()
    EMPTIED = auto()  # has no bytes left
    SHORTER = auto()  # edited, or cut short
    EDITED = auto()


@dataclass(frozen=True)
class Manifest:
    """The job that wrote a dataset, and what it wrote. Names are relative to OUT."""

    job: Identity
    folders: list[str]  # each ends in a slash
    files: Mapping[str, Fingerprint | None]  # None in manifests of version 0.1.0
    period: tuple[int, int]  # when the files were written, in nanoseconds of the file system's time

    @classmethod
    def from_json(cls, state: dict[str, Any], saved_at: int) -> Self:
        """Read a manifest of any version. `saved_at` is its file's time of modification."""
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
        """Return the files in `out` that are not as they were written."""
        root = os.path.join(out, "")
        changes = {}
        for name in self.files:
            change = self._change(root, name)
            if change:
                changes[name] = change
        if not changes and not self.has_fingerprints and self._total_differs(root):
            return {name: Change.EDITED for name in self.files if not is_image(name)}
        return changes

    def _change(self, root: str, name: str) -> Change | None:
        """Return how one file has changed, reading it only if its status leaves that open."""
        try:
            status = os.lstat(root + name)
        except FileNotFoundError, NotADirectoryError:
            return Change.MISSING
        if stat.S_ISDIR(status.st_mode):
            return Change.EDITED
        if stat.S_ISLNK(status.st_mode):  # holds nothing that could be lost
            return None
        start, end = self.period
        fingerprint = self.files[name]
        if not fingerprint:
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
        """Return whether the files' lengths no longer add up to the run record's total."""
        record = read_run_record(root)
        if not record or record.settings.get("images") not in ("copy", "none"):  # links count as 0
            return False
        lengths = (os.lstat(root + name).st_size for name in self.files if name != RUN_RECORD)
        return sum(lengths) != record.bytes

    def unlisted_files(self, out: str) -> Iterator[str]:
        """Yield the files in the dataset's subfolders that yoloprep did not write."""
        for folder in self.folders:
            with suppress(FileNotFoundError, NotADirectoryError):
                for entry in os.scandir(os.path.join(out, folder)):
                    name = folder + entry.name
                    if not entry.is_dir() and name not in self.files:
                        yield name
