"""The hidden folder of an output, which holds its manifest, its locks and any unfinished run.

.yoloprep/
    lock                 held by the run that is reading or changing this state
    manifest.json        the finished job, and every file that it wrote
    unfinished/
        job.json         the identity of the job that is under way
        DIGEST/          its files so far
        DIGEST.receipts/ a receipt for each chunk that is done
        0.of3.lock       held while that shard runs
        0.of3.done       left when that shard has finished
        moves.json       the journal, while the files are moved into place
        trash/           the files of the dataset that is being replaced
"""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from locket import LockError, lock_file

from yoloprep.core.errors import YoloprepError
from yoloprep.files.atomic import read_json, write_json
from yoloprep.files.folder import STATE
from yoloprep.jobs import publish
from yoloprep.jobs.identity import Identity
from yoloprep.jobs.manifest import Manifest

# These are relative to OUT.
MANIFEST = f"{STATE}/manifest.json"
UNFINISHED = f"{STATE}/unfinished"
JOB = f"{UNFINISHED}/job.json"
JOURNAL = f"{UNFINISHED}/moves.json"
TRASH = f"{UNFINISHED}/trash"

_FORMAT_VERSION = 1
_LOCK_WAIT_SECONDS = 1  # the workers of a killed run hold its lock until they notice


def finish_publishing(out: str) -> None:
    """Complete a dataset whose run was killed while it moved the files into place."""
    state = State(out)
    if os.path.exists(state.path(JOURNAL)):
        with state.locked():  # which replays the journal
            pass


class State:
    """Reads and changes the hidden folder of `out`."""

    def __init__(self, out: str) -> None:
        self.out = out

    def path(self, name: str) -> str:
        """Return the full path for a name that is relative to OUT."""
        return os.path.join(self.out, name)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other runs from the state, and first finish any publishing that was cut short."""
        os.makedirs(self.path(STATE), exist_ok=True)
        with lock_file(self.path(f"{STATE}/lock")):
            if os.path.exists(self.path(JOURNAL)):
                publish.recover(self.out, self.path(JOURNAL))
                self.discard_unfinished()
            yield

    def manifest(self) -> Manifest | None:
        """Return the manifest of the finished dataset, if OUT holds one."""
        fields = self._read(MANIFEST)
        if not fields:
            return None
        try:
            return Manifest.from_json(fields, saved_at=os.stat(self.path(MANIFEST)).st_mtime_ns)
        except ValueError, LookupError, TypeError:
            raise self._unreadable(MANIFEST) from None

    def unfinished_job(self) -> Identity | None:
        """Return the identity of the job that was started here and not finished, if any."""
        fields = self._read(JOB)
        return fields["job"] if fields else None

    def write(self, name: str, fields: dict[str, Any]) -> None:
        """Save a file of the state, with the version of its format."""
        write_json(self.path(name), {"format_version": _FORMAT_VERSION, **fields})

    def _read(self, name: str) -> dict[str, Any] | None:
        try:
            fields: dict[str, Any] = read_json(self.path(name))
            version = fields["format_version"]
        except FileNotFoundError:
            return None
        except ValueError, LookupError, TypeError:
            raise self._unreadable(name) from None
        if version != _FORMAT_VERSION:
            raise self._unreadable(name)
        return fields

    def _unreadable(self, name: str) -> YoloprepError:
        return YoloprepError(f"{self.path(name)} is damaged, or from a newer yoloprep")

    @contextmanager
    def shard_locked(self, shard: int, shards: int) -> Iterator[None]:
        """Hold the lock of one shard, or raise if another run has it."""
        with self._exclusive(f"{shard}.of{shards}.lock"):
            yield

    def require_idle(self, fellow_shards: int | None) -> None:
        """Raise if a run is writing here, unless it is one of a job with this many shards."""
        for name in os.listdir(self.path(UNFINISHED)):
            is_fellow = fellow_shards is not None and name.endswith(f".of{fellow_shards}.lock")
            if name.endswith(".lock") and not is_fellow:
                with self._exclusive(name):
                    pass

    @contextmanager
    def _exclusive(self, name: str) -> Iterator[None]:
        try:
            with lock_file(self.path(f"{UNFINISHED}/{name}"), timeout=_LOCK_WAIT_SECONDS):
                yield
        except LockError:
            raise YoloprepError(
                f"another run is writing to {self.out}; wait for it, or give -o another folder"
            ) from None

    def mark_done(self, shard: int, shards: int) -> None:
        write_json(self._done_path(shard, shards), True)

    def all_done(self, shards: int) -> bool:
        return all(os.path.exists(self._done_path(shard, shards)) for shard in range(shards))

    def _done_path(self, shard: int, shards: int) -> str:
        return self.path(f"{UNFINISHED}/{shard}.of{shards}.done")

    def discard_unfinished(self) -> None:
        """Delete the unfinished run."""
        discarded = self.path(f"{STATE}/discarded")
        shutil.rmtree(discarded, ignore_errors=True)
        # Renamed first, so that a kill cannot leave half a state that still looks valid.
        os.rename(self.path(UNFINISHED), discarded)
        shutil.rmtree(discarded, ignore_errors=True)
