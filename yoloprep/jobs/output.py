"""One run's use of the output folder: join the job, stage its files, and publish them.

Files are staged in the hidden folder, so OUT never shows half a dataset.
"""

import hashlib
import json
import os
import shutil
from contextlib import ExitStack, suppress
from pathlib import PurePosixPath

from yoloprep.core.errors import UsageError
from yoloprep.files.folder import STATE, Folder, fingerprint_of
from yoloprep.files.run_record import RUN_RECORD
from yoloprep.jobs import publish
from yoloprep.jobs.identity import Identity
from yoloprep.jobs.manifest import Manifest
from yoloprep.jobs.overwrite import OverwritePolicy
from yoloprep.jobs.receipts import Staging
from yoloprep.jobs.state import JOB, JOURNAL, MANIFEST, TRASH, UNFINISHED, State
from yoloprep.settings.options import JobOptions
lazy from yoloprep.jobs.edits import Edits

_DIGEST_LENGTH = 12
_NEW_MANIFEST = f"{UNFINISHED}/manifest.json"


class Output:
    """The folder `out`, for the job of this identity. `folders` are the dataset's subfolders.

    The hidden folder lies in `out`, unless another `home` is given for it.
    """

    def __init__(
        self, out: str, identity: Identity, options: JobOptions, folders: list[str], home: str = ""
    ) -> None:
        self.out = out
        self.identity = identity
        self.shard, self.shards = options.shard_of()
        self.state = State(home or out)
        self._policy = OverwritePolicy(out, identity, options)
        self._folders = folders
        self._existed = os.path.lexists(self.state.out)
        self._shard_lock = ExitStack()

        # Named for the job, so that stray work on a cluster cannot land in a later job's files.
        digest = hashlib.sha256(json.dumps(identity).encode()).hexdigest()[:_DIGEST_LENGTH]
        self._staged = f"{UNFINISHED}/{digest}"
        self.staging = Staging(
            files=self.state.path(self._staged),
            receipts=self.state.path(f"{self._staged}.receipts"),
        )

    def join(self) -> bool:
        """Start the job, or take part in it. Return False if OUT holds its result already."""
        if self._existed and not os.path.isdir(self.state.out):
            raise UsageError(f"{self.state.out} is a file; the output must be a folder or a .zip")
        if not os.path.isdir(self.state.path(STATE)):
            self._policy.require_vacant()  # before locking, so that a refusal leaves no trace
        with self.state.locked():
            finished = self.state.manifest()
            unfinished = self.state.unfinished_job()
            if unfinished is not None:
                self._take_over(unfinished, finished)
            elif finished and self._policy.keeps(finished):
                if not Edits(self.out, finished).may_be_damaged():
                    return False
            else:
                self._policy.require_replaceable(finished)
            self._begin()
        return True

    def _take_over(self, unfinished: Identity, finished: Manifest | None) -> None:
        """Go on with the unfinished run if it is of this job, and otherwise discard it."""
        joins = self._policy.joins(unfinished)
        self.state.require_idle(fellow_shards=self.shards if joins else None)
        if not joins:
            self._policy.require_discardable(unfinished)
        if finished and not self._policy.keeps(finished):
            self._policy.require_unedited(finished)
        if not joins:
            self.state.discard_unfinished()

    def _begin(self) -> None:
        """Make the staging folders, record the job, and take this shard's lock."""
        os.makedirs(self.staging.receipts, exist_ok=True)
        for folder in self._folders:
            os.makedirs(os.path.join(self.staging.files, folder), exist_ok=True)
        self.state.write(JOB, {"job": self.identity})
        self._shard_lock.enter_context(self.state.shard_locked(self.shard, self.shards))

    def leave(self) -> None:
        """Release this shard's lock."""
        self._shard_lock.close()

    def finish_shard(self) -> bool:
        """Record this shard as done, and return whether all are. The state must be locked."""
        self.leave()
        self.state.mark_done(self.shard, self.shards)
        return self.state.all_done(self.shards)

    def publish(self, staged: Folder, markers: list[str]) -> None:
        """Put the staged files in place of the earlier dataset, or mend that with them.

        `markers` are the files by which programs find a dataset; they arrive last. The state must
        be locked.
        """
        earlier = self.state.manifest()
        if earlier and self._policy.keeps(earlier):
            self._mend(earlier)
        else:
            self._replace(earlier, self._manifest_of(staged), markers)
        self.state.discard_unfinished()

    def _mend(self, finished: Manifest) -> None:
        """Replace only the files that are damaged."""
        for name in Edits(self.out, finished).damaged(self.staging.files):
            target = self.state.path(name)
            os.makedirs(os.path.dirname(target), exist_ok=True)
            os.replace(os.path.join(self.staging.files, name), target)

    def _manifest_of(self, staged: Folder) -> Manifest:
        files = dict(staged.fingerprints)
        for name in sorted(staged.sizes.keys() - files.keys()):  # those written in patches
            files[name] = fingerprint_of(staged.root + name)
        # The job was recorded before this run's first file, and the run record is its last.
        start = os.stat(self.state.path(JOB)).st_ctime_ns
        end = os.stat(staged.root + RUN_RECORD).st_ctime_ns
        return Manifest(self.identity, _with_parents(self._folders), files, (start, end))

    def _replace(self, earlier: Manifest | None, manifest: Manifest, markers: list[str]) -> None:
        self.state.write(_NEW_MANIFEST, manifest.as_json())
        ours: set[str] = set()
        if earlier:
            # It may have been edited while this job ran.
            self._policy.require_unedited(earlier, retry_with="--resume --overwrite")
            ours = {*earlier.files, *earlier.folders}
            if self._policy.discards_edits:
                ours.update(Edits(self.out, earlier).added)
        os.makedirs(self.state.path(TRASH), exist_ok=True)
        moves = publish.plan(self.out, self._staged, TRASH, ours, markers)
        if earlier:
            moves.append((MANIFEST, f"{TRASH}/manifest"))
        moves.append((_NEW_MANIFEST, MANIFEST))
        publish.perform(self.out, moves, self.state.path(JOURNAL))

    def abandon(self) -> None:
        """Remove every trace of a job that can never finish."""
        if self.shards > 1:  # other shards may still be using the folder
            return
        with self.state.locked():
            self.leave()
            self.state.discard_unfinished()
        if os.path.exists(self.state.path(MANIFEST)):
            return
        shutil.rmtree(self.state.path(STATE), ignore_errors=True)
        if not self._existed:
            with suppress(OSError):
                os.rmdir(self.state.out)


def _with_parents(folders: list[str]) -> list[str]:
    """Return the folders and those above them: `images/val` gives `images/` and `images/val/`."""
    paths = [PurePosixPath(folder) for folder in folders]
    paths += [parent for path in paths for parent in path.parents if parent.name]
    return sorted({f"{path}/" for path in paths})
