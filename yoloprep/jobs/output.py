"""The output folder. Work goes on in a hidden corner of it until the dataset is whole."""

import hashlib
import json
import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from locket import LockError, lock_file

from yoloprep.core.errors import UsageError, YoloprepError, abridged
from yoloprep.core.findings import counted
from yoloprep.files.folder import STATE, Folder, fingerprint_of
from yoloprep.files.run_record import RUN_RECORD
from yoloprep.jobs import publish
from yoloprep.jobs.chunks import Stores
from yoloprep.jobs.edits import Edits
from yoloprep.jobs.identity import Identity, differences
from yoloprep.jobs.manifest import Manifest
from yoloprep.settings.options import JobOptions

FORMAT_VERSION = 1
_MANIFEST = f"{STATE}/manifest.json"  # the finished job, and every file that it wrote
_UNFINISHED = f"{STATE}/unfinished"
_JOB, _MOVES, _TRASH = (f"{_UNFINISHED}/{name}" for name in ("job.json", "moves.json", "trash"))
_MOST_NAMED = 20  # edited files, in a message
_SECONDS_FOR_KILLED_RUN = 1  # its workers hold the lock until they notice


def finish_publishing(out: str) -> None:
    """Complete a dataset whose run was killed while it moved the files into place."""
    if os.path.exists(os.path.join(out, _MOVES)):
        with Output(out, {}, JobOptions(), []).locked():
            pass


class Output:
    def __init__(
        self, out: str, identity: Identity, options: JobOptions, folders: list[str]
    ) -> None:
        self._folders = [f"{folder}/" for folder in folders]
        self.out, self.identity, self.options = out, identity, options
        self.shard, self.shards = options.shard_of()
        # Named for the job, so that stray work on a cluster cannot land in a later job's files.
        digest = hashlib.sha256(json.dumps(identity).encode()).hexdigest()[:12]
        self._staged = f"{_UNFINISHED}/{digest}"
        self.stores = Stores(self._path(self._staged), self._path(f"{self._staged}.receipts"))
        self._claim = ExitStack()
        self._existed = os.path.lexists(out)

    def _path(self, name: str) -> str:
        return os.path.join(self.out, name)

    def _read(self, name: str) -> dict[str, Any]:
        try:
            with open(self._path(name), "rb") as file:
                state: dict[str, Any] = json.load(file)
            if state["format_version"] == FORMAT_VERSION:
                return state
        except FileNotFoundError:
            return {}
        except ValueError, LookupError, TypeError:
            pass
        raise self._unreadable(name)

    def _unreadable(self, name: str) -> YoloprepError:
        return YoloprepError(f"{self._path(name)} is damaged, or from a newer yoloprep")

    def _finished(self) -> Manifest | None:
        """The manifest of the dataset that OUT holds."""
        if not (state := self._read(_MANIFEST)):
            return None
        try:
            return Manifest.from_json(state, os.stat(self._path(_MANIFEST)).st_mtime_ns)
        except ValueError, LookupError, TypeError:
            raise self._unreadable(_MANIFEST) from None

    @contextmanager
    def locked(self) -> Iterator[None]:
        """No other run looks at OUT's state meanwhile."""
        os.makedirs(self._path(STATE), exist_ok=True)
        with lock_file(self._path(f"{STATE}/lock")):
            if os.path.exists(self._path(_MOVES)):
                publish.recover(self.out, self._path(_MOVES))
                self._discard()
            yield

    def join(self) -> bool:
        """Start the job, or take part in it. False if OUT holds its finished result already."""
        if self._existed and not os.path.isdir(self.out):
            raise UsageError(f"{self.out} is a file; the output must be a folder")
        if not os.path.isdir(self._path(STATE)):  # so that a refusal leaves no trace
            self._require_vacant()
        with self.locked():
            finished = self._finished()
            if unfinished := self._read(_JOB):
                self._take_over(unfinished["job"], finished)
            elif finished and self._keeps(finished):
                if not Edits(self.out, finished).may_be_damaged():
                    return False
            else:
                self._require_replaceable(finished)
            for folder in (
                self.stores.receipts,
                *(f"{self.stores.files}/{f}" for f in self._folders),
            ):
                os.makedirs(folder, exist_ok=True)
            publish.write_json(
                self._path(_JOB), {"format_version": FORMAT_VERSION, "job": self.identity}
            )
            self._claim.enter_context(self._lock(f"{self.shard}.of{self.shards}.lock"))
        return True

    @property
    def _continues(self) -> bool:
        return self.options.resume or self.shards > 1

    @property
    def _discards_edits(self) -> bool:
        return self.options.overwrite and self.options.discard_edits

    def _keeps(self, finished: Manifest) -> bool:
        """Whether the finished dataset is this job's, and at most needs mending."""
        if not self._continues or any(differences(finished.job, self.identity)):
            return False
        if self.options.overwrite and not self.options.resume:
            return False
        return not (self._discards_edits and Edits(self.out, finished).described())

    def _take_over(self, unfinished: Identity, finished: Manifest | None) -> None:
        """Go on with the unfinished run if it is of this job, and otherwise discard it."""
        changes = list(differences(unfinished, self.identity))
        joins = self._continues and not changes
        self._require_idle(but=f".of{self.shards}.lock" if joins else None)
        if not joins and not self.options.overwrite:
            raise self._refusal("an unfinished run", changes if self._continues else [])
        if finished and not self._keeps(finished):
            self._require_unedited(finished)
        if not joins:
            self._discard()

    def _require_replaceable(self, finished: Manifest | None) -> None:
        if finished and self._continues and not self.options.overwrite:
            changes = list(differences(finished.job, self.identity))
            raise self._refusal("a finished dataset", changes)
        self._require_vacant()
        if finished:
            self._require_unedited(finished)

    def _require_unedited(self, finished: Manifest, again: str = "--overwrite") -> None:
        """`again` is the options with which to run the command again."""
        if self._discards_edits or not (edited := Edits(self.out, finished).described()):
            return
        doubt = "" if finished.has_fingerprints else " (as far as their times and lengths tell)"
        raise YoloprepError(
            f"{self.out} has edits to {counted(len(edited), 'file')}{doubt}:"
            f" {abridged(edited, _MOST_NAMED)}. To keep them, choose another OUT;"
            f" to lose them, run again with {again} --discard-edits"
        )

    def _require_vacant(self) -> None:
        taken = os.path.isdir(self.out) and set(os.listdir(self.out)) - {STATE}
        if taken and not self.options.overwrite:
            raise UsageError(
                f"{self.out} is not empty; choose another folder, or add --overwrite"
                " to replace what yoloprep wrote there"
            )

    def _refusal(self, holding: str, changes: list[str]) -> YoloprepError:
        if changes:
            return YoloprepError(
                f"{self.out} holds {holding} of another job: {'; '.join(changes)}."
                " Restore that, or start again with --overwrite"
            )
        return UsageError(
            f"{self.out} holds {holding}; add --resume, or --overwrite to start again"
        )

    @contextmanager
    def _lock(self, name: str) -> Iterator[None]:
        try:
            with lock_file(self._path(f"{_UNFINISHED}/{name}"), timeout=_SECONDS_FOR_KILLED_RUN):
                yield
        except LockError:
            raise YoloprepError(f"another run is writing to {self.out}") from None

    def _require_idle(self, but: str | None) -> None:
        for name in os.listdir(self._path(_UNFINISHED)):
            if name.endswith(".lock") and not (but and name.endswith(but)):
                with self._lock(name):
                    pass

    def leave(self) -> None:
        self._claim.close()

    def is_last(self) -> bool:
        """Record this shard as done. Call it `locked`."""
        self.leave()
        done = [self._path(f"{_UNFINISHED}/{n}.of{self.shards}.done") for n in range(self.shards)]
        publish.write_json(done[self.shard], True)
        return all(map(os.path.exists, done))

    def publish(self, staged: Folder, last: list[str]) -> None:
        """Put the staged files in place of the earlier dataset, or mend it. Call it `locked`."""
        earlier = self._finished()
        if earlier and self._keeps(earlier):
            self._mend(earlier)
        else:
            self._replace(earlier, self._manifest_of(staged), last)
        self._discard()

    def _mend(self, finished: Manifest) -> None:
        for name in Edits(self.out, finished).damaged(self.stores.files):
            os.makedirs(os.path.dirname(self._path(name)), exist_ok=True)
            os.replace(os.path.join(self.stores.files, name), self._path(name))

    def _manifest_of(self, staged: Folder) -> Manifest:
        folders = {
            name[: at + 1] for name in self._folders for at, c in enumerate(name) if c == "/"
        }
        patched = sorted(staged.sizes.keys() - staged.fingerprints.keys())
        files = staged.fingerprints | {name: fingerprint_of(staged.root + name) for name in patched}
        # The job was recorded before this run's first file, and the run record is its last.
        start = os.stat(self._path(_JOB)).st_ctime_ns
        end = os.stat(staged.root + RUN_RECORD).st_ctime_ns
        return Manifest(self.identity, sorted(folders), files, (start, end))

    def _replace(self, earlier: Manifest | None, manifest: Manifest, last: list[str]) -> None:
        waiting = f"{_UNFINISHED}/manifest.json"
        state = {"format_version": FORMAT_VERSION, **manifest.as_json()}
        publish.write_json(self._path(waiting), state)
        ours: set[str] = set()
        if earlier:
            self._require_unedited(earlier, again="--resume --overwrite")  # edited meanwhile
            ours = {*earlier.files, *earlier.folders}
            if self._discards_edits:
                ours.update(Edits(self.out, earlier).added)
        os.makedirs(self._path(_TRASH), exist_ok=True)
        moves = publish.plan(self.out, self._staged, _TRASH, ours, last)
        moves += [(_MANIFEST, f"{_TRASH}/manifest")] if earlier else []
        moves += [(waiting, _MANIFEST)]
        publish.perform(self.out, moves, self._path(_MOVES))

    def abandon(self) -> None:
        """For a job that can never finish. Other shards may still be using the folder."""
        if self.shards > 1:
            return
        with self.locked():
            self.leave()
            self._discard()
        if not os.path.exists(self._path(_MANIFEST)):
            shutil.rmtree(self._path(STATE), ignore_errors=True)
            if not self._existed:
                with suppress(OSError):
                    os.rmdir(self.out)

    def _discard(self) -> None:
        """Renamed first, so that a kill cannot leave half a state that still looks valid."""
        discarded = self._path(f"{STATE}/discarded")
        shutil.rmtree(discarded, ignore_errors=True)
        os.rename(self._path(_UNFINISHED), discarded)
        shutil.rmtree(discarded, ignore_errors=True)
