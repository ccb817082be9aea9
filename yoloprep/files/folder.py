"""Write files into a folder, and keep their lengths and checksums."""

import errno
import os
from collections.abc import Iterable
from contextlib import suppress

from xxhash import xxh3_64

STATE = ".yoloprep"  # the hidden folder of an output
SIGNATURE = "Made by yoloprep for review"  # near the start of every preview and report

_WRITE = os.O_WRONLY | os.O_CREAT | getattr(os, "O_BINARY", 0)
_WRITE_NEW = _WRITE | os.O_EXCL
_CANNOT_LINK = (errno.EXDEV, errno.EPERM, errno.EMLINK, errno.ENOTSUP)
_FILE_MODE = 0o666  # less the umask
_MOST_HELD_BYTES = 4 << 20
_READ_BYTES = 1 << 16
_SIGNATURE_WITHIN_BYTES = 1024

Bytes = bytes | memoryview
Fingerprint = tuple[int, int | None]  # a file's length and checksum; a link is not read for one


class Folder:
    """A folder that is being filled. Names are relative to it.

    It makes no directories, so that work left over from a discarded run fails.
    """

    def __init__(self, root: str) -> None:
        self.root = os.path.join(root, "")
        self.sizes: dict[str, int] = {}  # of each file, by its name within the folder
        self.fingerprints: dict[str, Fingerprint] = {}  # of each file, unless written in patches

    def write(self, name: str, data: Bytes) -> None:
        self.stream(name, (data,))

    def flush(self) -> None:
        """Write any files that are still held in memory."""

    def write_lines(self, name: str, lines: Iterable[str]) -> None:
        self.write(name, as_lines(lines))

    def stream(self, name: str, pieces: Iterable[Bytes]) -> None:
        """Write a file from its pieces. A failure leaves no file."""
        path = self.root + name
        size = 0
        checksum = xxh3_64()
        try:
            descriptor = os.open(path, _WRITE_NEW, _FILE_MODE)
        except FileExistsError:  # from an interrupted run; it may be a link to a source image
            self._remove(name)
            descriptor = os.open(path, _WRITE_NEW, _FILE_MODE)
        try:
            for piece in pieces:
                size += _write_all(descriptor, piece, path)
                checksum.update(piece)
        except BaseException:
            self._remove(name)
            raise
        finally:
            os.close(descriptor)
        self.sizes[name] = size
        self.fingerprints[name] = size, checksum.intdigest()

    def patch(self, name: str, offset: int, data: Bytes) -> None:
        """Write into a file that other workers write other parts of."""
        descriptor = os.open(self.root + name, _WRITE, _FILE_MODE)
        try:
            os.lseek(descriptor, offset, os.SEEK_SET)
            end = offset + _write_all(descriptor, data, self.root + name)
        finally:
            os.close(descriptor)
        self.sizes[name] = max(end, self.sizes.get(name, 0))

    def link(self, name: str, source: str, *, symbolic: bool) -> bool:
        """Link to `source`. Return False where the file system cannot, so the caller may copy."""
        self._remove(name)
        make_link = os.symlink if symbolic else os.link
        try:
            make_link(os.path.realpath(source), self.root + name)
        except OSError as error:
            if symbolic or error.errno not in _CANNOT_LINK:
                raise
            return False
        self.sizes[name] = 0
        self.fingerprints[name] = os.path.getsize(source), None
        return True

    def _remove(self, name: str) -> None:
        with suppress(OSError):
            os.unlink(self.root + name)


class BulkFolder(Folder):
    """Collects files and writes them in bursts, which is quicker than between renderings."""

    def __init__(self, root: str) -> None:
        super().__init__(root)
        self._held: dict[str, Bytes] = {}
        self._held_bytes = 0

    def write(self, name: str, data: Bytes) -> None:
        self._held[name] = data
        self._held_bytes += len(data)
        if self._held_bytes > _MOST_HELD_BYTES:
            self.flush()

    def flush(self) -> None:
        for name, data in self._held.items():
            self.stream(name, (data,))
        self._held = {}
        self._held_bytes = 0


class DryFolder(Folder):
    """Measures what would be written, and writes nothing."""

    def stream(self, name: str, pieces: Iterable[Bytes]) -> None:
        self.sizes[name] = sum(map(len, pieces))

    def patch(self, name: str, offset: int, data: Bytes) -> None:
        self.sizes[name] = max(offset + len(data), self.sizes.get(name, 0))

    def link(self, name: str, source: str, *, symbolic: bool) -> bool:
        self.sizes[name] = 0
        return True


def is_signed(path: str) -> bool:
    """Return whether the file is a preview or a report that yoloprep made."""
    if not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        return SIGNATURE.encode() in file.read(_SIGNATURE_WITHIN_BYTES)


def fingerprint_of(path: str) -> Fingerprint:
    """Read a file, and return its length and checksum."""
    size = 0
    checksum = xxh3_64()
    with open(path, "rb", buffering=0) as file:
        while block := file.read(_READ_BYTES):
            size += len(block)
            checksum.update(block)
    return size, checksum.intdigest()


def as_lines(lines: Iterable[str]) -> bytes:
    """Return the content of a text file, with a newline after each line."""
    return "\n".join([*lines, ""]).encode(errors="surrogateescape")


def _write_all(descriptor: int, data: Bytes, path: str) -> int:
    """Write all the data, and return its length. An error names `path`."""
    done = 0
    try:
        while done < len(data):
            rest = memoryview(data)[done:] if done else data
            done += os.write(descriptor, rest)
    except OSError as error:
        raise OSError(error.errno, error.strerror, path) from None
    return done
