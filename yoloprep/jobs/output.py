"""The output folder. Work goes on in a hidden corner of it until the dataset is whole."""

import hashlib
import json
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from locket import LockError, lock_file

from yoloprep.errors import UsageError, YoloprepError
from yoloprep.jobs import publish
from yoloprep.jobs.chunks import Stores
from yoloprep.jobs.identity import Identity, differences
from yoloprep.options import Options

FORMAT_VERSION = 1
STATE = ".yoloprep"
_MANIFEST = f"{STATE}/manifest.json"  # the finished job, and every file that it wrote
_UNFINISHED = f"{STATE}/unfinished"
_JOB, _MOVES, _TRASH = (f"{_UNFINISHED}/{name}" for name in ("job.json", "moves.json", "trash"))
_SECONDS_FOR_KILLED_RUN = 1  # its workers hold the lock until they notice


class Output:
    def __init__(self, out: str, identity: Identity, options: Options, folders: list[str]) -> None:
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
        raise YoloprepError(f"{self._path(name)} is damaged, or from a newer yoloprep")

    @contextmanager
    def alone(self) -> Iterator[None]:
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
        with self.alone():
            options = self.options
            continues = options.resume or self.shards > 1
            if unfinished := self._read(_JOB):
                changes = list(differences(unfinished["job"], self.identity))
                joins = continues and not changes
                self._require_idle(but=f".of{self.shards}.lock" if joins else None)
                if not joins and not options.overwrite:
                    raise self._refusal("an unfinished run", changes if continues else [])
                if not joins:
                    self._discard()
            elif (finished := self._read(_MANIFEST)) and continues:
                changes = list(differences(finished["job"], self.identity))
                if not changes and not all(
                    os.path.lexists(self._path(n)) for n in finished["files"]
                ):
                    changes = ["some of its files are gone"]
                if not changes and (options.resume or not options.overwrite):
                    return False
                if not options.overwrite:
                    raise self._refusal("a finished dataset", changes)
            else:
                self._require_vacant()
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
        """Record this shard as done. Call it `alone`."""
        self.leave()
        done = [self._path(f"{_UNFINISHED}/{n}.of{self.shards}.done") for n in range(self.shards)]
        publish.write_json(done[self.shard], True)
        return all(map(os.path.exists, done))

    def publish(self, names: Iterable[str], last: list[str]) -> None:
        """Put the staged files in place of the earlier dataset. Call it `alone`."""
        files = sorted(names)
        folders = sorted(
            {name[: at + 1] for name in self._folders for at, c in enumerate(name) if c == "/"}
        )
        manifest = {
            "format_version": FORMAT_VERSION,
            "job": self.identity,
            "folders": folders,
            "files": files,
        }
        publish.write_json(self._path(f"{_UNFINISHED}/manifest.json"), manifest)
        earlier = self._read(_MANIFEST)
        ours = {*earlier.get("files", ()), *earlier.get("folders", ())}
        os.makedirs(self._path(_TRASH), exist_ok=True)
        moves = publish.plan(self.out, self._staged, _TRASH, ours, last)
        moves += [(_MANIFEST, f"{_TRASH}/manifest")] if earlier else []
        moves += [(f"{_UNFINISHED}/manifest.json", _MANIFEST)]
        publish.perform(self.out, moves, self._path(_MOVES))
        self._discard()

    def abandon(self) -> None:
        """For a job that can never finish. Other shards may still be using the folder."""
        if self.shards > 1:
            return
        with self.alone():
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
