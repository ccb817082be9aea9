"""Temporary folders that stand for a user's file: an unpacked archive, or a video's frames."""

import atexit
import os
from collections.abc import Callable, Hashable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
lazy import shutil
lazy import tempfile

lazy from locket import LockError, lock_file

from yoloprep.core.errors import YoloprepError
from yoloprep.core.findings import DatasetError, Finding

_PREFIX = ".yoloprep-scratch-"
_LOCK = "lock"  # held for as long as the folder is in use
_LOCKED = "locked"  # made once the lock is held


class Scratch:
    """The temporary folders of one command. They lie in `parent`, or else in TMPDIR.

    Their paths differ from run to run, so whatever is shown or stored goes through `named`.
    """

    def __init__(self, parent: str | None = None) -> None:
        self._parent = parent
        self._folders: dict[Hashable, str] = {}
        self._originals: dict[str, str] = {}  # the file that each folder stands for
        self._cleanup = ExitStack()
        self._owner = os.getpid()

    def __bool__(self) -> bool:
        """Tell whether there is any folder."""
        return bool(self._originals)

    def folder_for(self, file: str, fill: Callable[[str], None], variant: Hashable = None) -> str:
        """Return a folder that stands for `file`. It is filled once for each `variant`."""
        status = os.stat(file)
        key = (file, status.st_size, status.st_mtime_ns, variant)
        if key not in self._folders:
            top = self._cleanup.enter_context(_locked_folder(self._parent))
            folder = os.path.join(top, os.path.basename(file))
            os.mkdir(folder)
            self._originals[folder] = self.named(file)
            fill(folder)
            self._folders[key] = folder
        return self._folders[key]

    def holds(self, path: str) -> bool:
        return path.startswith(tuple(self._originals))

    def named(self, text: str) -> str:
        """Return the text with the user's file in place of each folder: `data.zip/train/a.jpg`."""
        for folder, original in self._originals.items():
            text = text.replace(folder, original)
        return text

    def named_findings(self, findings: list[Finding]) -> list[Finding]:
        if not self:
            return findings
        named = self.named
        return [
            Finding(each.code, named(each.file), named(each.message), each.line, named(each.image))
            for each in findings
        ]

    @contextmanager
    def naming_errors(self) -> Iterator[None]:
        """Make the errors that leave this block name the user's files."""
        try:
            yield
        except YoloprepError as error:
            error.args = tuple(self.named(arg) if type(arg) is str else arg for arg in error.args)
            if isinstance(error, DatasetError):
                error.findings[:] = self.named_findings(error.findings)
            raise
        except OSError as error:
            if isinstance(error.filename, str):
                error.filename = self.named(error.filename)
            raise

    def close(self) -> None:
        """Delete the folders. A forked process leaves that to its parent."""
        if os.getpid() == self._owner:
            self._cleanup.close()


@cache
def lasting_scratch(parent: str | None) -> Scratch:
    """Return the scratch whose folders stay until the program ends."""
    scratch = Scratch(parent)
    atexit.register(scratch.close)
    return scratch


@contextmanager
def _locked_folder(parent: str | None) -> Iterator[str]:
    """Provide a new folder, after deleting those that killed runs have left."""
    parent = os.path.realpath(parent or tempfile.gettempdir())
    for marker in Path(parent).glob(f"{_PREFIX}*/{_LOCKED}"):
        with suppress(LockError, OSError), lock_file(str(marker.with_name(_LOCK)), timeout=0):
            shutil.rmtree(marker.parent)
    folder = tempfile.mkdtemp(prefix=_PREFIX, dir=parent)
    try:
        with lock_file(os.path.join(folder, _LOCK)):
            Path(folder, _LOCKED).touch()
            yield folder
    finally:
        try:
            shutil.rmtree(folder, ignore_errors=True)
        finally:  # a signal may have cut the first attempt short
            shutil.rmtree(folder, ignore_errors=True)
