"""Decide what --resume, --overwrite and --discard-edits allow, given what OUT holds already."""

import os
from dataclasses import dataclass

from yoloprep.core.errors import UsageError, YoloprepError, abridged
from yoloprep.core.findings import counted
from yoloprep.files.folder import STATE
from yoloprep.jobs.identity import Identity, differences
from yoloprep.jobs.manifest import Manifest
from yoloprep.settings.options import JobOptions
lazy from yoloprep.jobs.edits import Edits

_MOST_NAMED = 20  # edited files, in a message


@dataclass(frozen=True)
class OverwritePolicy:
    """The rules for one job. Each `require_` method raises if the job may not go on."""

    out: str
    identity: Identity
    options: JobOptions

    @property
    def resumes(self) -> bool:
        """Whether earlier work of the same job is used. Shards always use each other's."""
        _, shards = self.options.shard_of()
        return self.options.resume or shards > 1

    @property
    def discards_edits(self) -> bool:
        return self.options.overwrite and self.options.discard_edits

    def joins(self, unfinished: Identity) -> bool:
        """Return whether this run goes on with the unfinished one."""
        return self.resumes and not differences(unfinished, self.identity)

    def keeps(self, finished: Manifest) -> bool:
        """Return whether the finished dataset is this job's, and at most needs mending."""
        if not self.resumes or differences(finished.job, self.identity):
            return False
        if self.options.overwrite and not self.options.resume:
            return False
        return not (self.discards_edits and Edits(self.out, finished).described())

    def require_discardable(self, unfinished: Identity) -> None:
        """Refuse to discard an unfinished run without --overwrite."""
        if not self.options.overwrite:
            raise self._refusal("an unfinished run", unfinished)

    def require_replaceable(self, finished: Manifest | None) -> None:
        """Refuse to start afresh where that would cost the user something."""
        if finished and self.resumes and not self.options.overwrite:
            raise self._refusal("a finished dataset", finished.job)
        self.require_vacant()
        if finished:
            self.require_unedited(finished)

    def require_vacant(self) -> None:
        """Refuse a folder that is not empty, without --overwrite."""
        has_files = os.path.isdir(self.out) and set(os.listdir(self.out)) - {STATE}
        if has_files and not self.options.overwrite:
            raise UsageError(
                f"{self.out} is not empty; choose another folder, or add --overwrite"
                " to replace what yoloprep wrote there"
            )

    def require_unedited(self, finished: Manifest, retry_with: str = "--overwrite") -> None:
        """Refuse to lose the user's edits. The message advises the options `retry_with`."""
        if self.discards_edits:
            return
        edited = Edits(self.out, finished).described()
        if not edited:
            return
        doubt = (
            "" if finished.has_fingerprints else " (judging by their sizes and modification times)"
        )
        raise YoloprepError(
            f"{self.out} has edits to {counted(len(edited), 'file')}{doubt}:"
            f" {abridged(edited, _MOST_NAMED)}. To keep them, choose another OUT;"
            f" to lose them, run again with {retry_with} --discard-edits"
        )

    def _refusal(self, content: str, earlier: Identity) -> YoloprepError:
        """Return the error for an OUT that holds `content`, which the `earlier` job wrote."""
        changes = differences(earlier, self.identity)
        if self.resumes and changes:
            return YoloprepError(
                f"{self.out} holds {content} of another job: {'; '.join(changes)}. To resume,"
                " undo that change; to start again, use --overwrite"
            )
        return UsageError(
            f"{self.out} holds {content}; add --resume, or --overwrite to start again"
        )
