"""A folder that is being filled, and the list of what was put in it."""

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
_MOST_HELD = 4 << 20
_READ_AT_ONCE = 1 << 16

Bytes = bytes | memoryview
Fingerprint = tuple[int, int | None]  # a file's length and checksum; a link is not read for one


class Folder:
    """Makes no directories: work left over from a discarded run must fail, not reappear."""

    def __init__(self, root: str) -> None:
        self.root = os.path.join(root, "")
        self.sizes: dict[str, int] = {}  # of each file, by its name within the folder
        self.fingerprints: dict[str, Fingerprint] = {}  # of each file, unless written in patches

    def write(self, name: str, data: Bytes) -> None:
        self.stream(name, (data,))

    def flush(self) -> None:
        """Have everything written, and measured."""

    def write_lines(self, name: str, lines: Iterable[str]) -> None:
        self.write(name, as_lines(lines))

    def stream(self, name: str, pieces: Iterable[Bytes]) -> None:
        path = self.root + name
        size = 0
        checksum = xxh3_64()
        try:
            descriptor = os.open(path, _WRITE_NEW, 0o666)
        except FileExistsError:  # from an interrupted run; it may be a link to a source image
            self._remove(name)
            descriptor = os.open(path, _WRITE_NEW, 0o666)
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
        descriptor = os.open(self.root + name, _WRITE, 0o666)
        try:
            os.lseek(descriptor, offset, os.SEEK_SET)
            end = offset + _write_all(descriptor, data, self.root + name)
        finally:
            os.close(descriptor)
        self.sizes[name] = max(end, self.sizes.get(name, 0))

    def link(self, name: str, source: str, *, symbolic: bool) -> bool:
        """False where the file system cannot, so that the caller may copy."""
        self._remove(name)
        try:
            (os.symlink if symbolic else os.link)(os.path.realpath(source), self.root + name)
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
    """Holds files back, since writing is quicker in runs than between passes over pixels."""

    def __init__(self, root: str) -> None:
        super().__init__(root)
        self._held: dict[str, Bytes] = {}
        self._held_bytes = 0

    def write(self, name: str, data: Bytes) -> None:
        self._held[name] = data
        self._held_bytes += len(data)
        if self._held_bytes > _MOST_HELD:
            self.flush()

    def flush(self) -> None:
        for name, data in self._held.items():
            self.stream(name, (data,))
        self._held, self._held_bytes = {}, 0


class DryFolder(Folder):
    """Only measures what would be written."""

    def stream(self, name: str, pieces: Iterable[Bytes]) -> None:
        self.sizes[name] = sum(map(len, pieces))

    def patch(self, name: str, offset: int, data: Bytes) -> None:
        self.sizes[name] = max(offset + len(data), self.sizes.get(name, 0))

    def link(self, name: str, source: str, *, symbolic: bool) -> bool:
        self.sizes[name] = 0
        return True


def is_signed(path: str) -> bool:
    """Whether a path is that of a preview or a report."""
    if not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        return SIGNATURE.encode() in file.read(1024)


def fingerprint_of(path: str) -> Fingerprint:
    size = 0
    checksum = xxh3_64()
    with open(path, "rb", buffering=0) as file:
        while block := file.read(_READ_AT_ONCE):
            size += len(block)
            checksum.update(block)
    return size, checksum.intdigest()


def as_lines(lines: Iterable[str]) -> bytes:
    return "\n".join([*lines, ""]).encode(errors="surrogateescape")


def _write_all(descriptor: int, data: Bytes, path: str) -> int:
    done = 0
    try:
        while done < len(data):
            done += os.write(descriptor, memoryview(data)[done:] if done else data)
    except OSError as error:
        raise OSError(error.errno, error.strerror, path) from None
    return done
