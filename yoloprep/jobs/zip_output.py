"""An output that is one zip file. It is staged in a hidden folder beside it, and renamed last."""

import os
import shutil

from yoloprep.core.errors import UsageError, YoloprepError
from yoloprep.files.folder import Folder
from yoloprep.jobs.identity import Identity
from yoloprep.jobs.output import Output
from yoloprep.jobs.state import UNFINISHED
from yoloprep.jobs.zip_file import contents_of, write_zip
from yoloprep.settings.options import JobOptions


def require_replaceable(out: str, options: JobOptions) -> None:
    """Refuse a file at `out`, unless yoloprep wrote it and the options allow for that."""
    if not os.path.lexists(out):
        return
    contents = contents_of(out)
    if contents is None:
        raise UsageError(f"{out} exists, and yoloprep did not write it; choose another name")
    _, shards = options.shard_of()
    if not (options.overwrite or options.resume or shards > 1):
        raise UsageError(f"{out} exists; choose another name, or add --overwrite to replace it")
    if contents.present != contents.written and not (options.overwrite and options.discard_edits):
        raise YoloprepError(
            f"{out} was edited after yoloprep wrote it. To keep the edits, choose another OUT;"
            " to lose them, run again with --overwrite --discard-edits"
        )


class ZipOutput(Output):
    """The zip file `out`. Shards and resumed runs share its hidden folder."""

    def __init__(
        self, out: str, identity: Identity, options: JobOptions, folders: list[str]
    ) -> None:
        parent, name = os.path.split(out)
        super().__init__(out, identity, options, folders, os.path.join(parent, f".{name}.part"))
        self._options = options

    def publish(self, staged: Folder, markers: list[str]) -> None:
        """Pack the staged files, and put the zip in its place. The state must be locked."""
        packed = self.state.path(f"{UNFINISHED}/packed.zip")
        write_zip(self.staging.files, packed)
        require_replaceable(self.out, self._options)  # it may have changed while this job ran
        if self._options.overwrite or not os.path.lexists(self.out):
            os.replace(packed, self.out)
        elif contents_of(packed) != contents_of(self.out):
            shutil.rmtree(self.state.out)
            raise YoloprepError(
                f"{self.out} holds a finished dataset of another job; start again with --overwrite"
            )
        self.state.discard_unfinished()
        shutil.rmtree(self.state.out, ignore_errors=True)
