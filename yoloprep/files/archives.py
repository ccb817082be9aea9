"""Unpack a zip or tar file, within limits, and never outside the folder that it is given."""

import lzma
import os
import re
import shutil
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Generator
from compression.zstd import ZstdError
from contextlib import closing, suppress
from typing import IO, NamedTuple

from yoloprep.core.errors import YoloprepError

MOST_ENTRIES = 5_000_000
MOST_BYTES = 10**12
MOST_RATIO = 200  # of the unpacked size to the archive's
_BYTES_AT_ANY_RATIO = 10**9  # a small archive of labels or masks may pack very well
_BLOCK_BYTES = 1 << 20
_ENCRYPTED = 0x1  # among a zip entry's flags
_UTF8_NAME = 0x800
_LEADS_OUTSIDE = re.compile(r"^/|^[A-Za-z]:/|(^|/)\.\.(/|$)")
_DAMAGE = (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, ZstdError, EOFError)
_DO_IT_YOURSELF = "unpack it yourself, and name the folder"


class _RefusedError(Exception):
    """The message follows the archive's name."""


class _Entry(NamedTuple):
    name: str
    content: IO[bytes] | None  # None for a folder


def unpack(archive: str, folder: str, encoding: str | None) -> None:
    """Write an archive's files into an existing folder, each with the archive's time of change.

    `encoding` is that of the names in a zip that does not use UTF-8.
    """
    status = os.stat(archive)
    limits = _Limits(status.st_size, folder)
    if archive.lower().endswith(".zip"):
        entries = _zip_entries(archive, limits, encoding)
    else:
        entries = _tar_entries(archive, limits)
    try:
        with closing(entries):
            for entry in entries:
                _write(entry, folder, status.st_mtime_ns)
    except _RefusedError as error:
        raise YoloprepError(f"{archive} {error}") from None
    except (*_DAMAGE, UnicodeError, OSError) as error:
        if isinstance(error, OSError) and error.errno:  # gzip and bzip2 give damage no number
            raise
        raise YoloprepError(
            f"{archive} is damaged, cut short or not an archive; download or export it again"
        ) from None


class _Limits:
    """Adds up what an archive says that it holds, before any of that is written."""

    def __init__(self, packed_bytes: int, folder: str) -> None:
        self._most_by_ratio = max(_BYTES_AT_ANY_RATIO, MOST_RATIO * packed_bytes)
        self._free = shutil.disk_usage(folder).free
        self._entries = 0
        self._bytes = 0

    def add(self, entries: int, size: int) -> None:
        self._entries += entries
        self._bytes += size
        if self._entries > MOST_ENTRIES:
            raise _RefusedError(f"has more than {MOST_ENTRIES:,} entries; {_DO_IT_YOURSELF}")
        if self._bytes > MOST_BYTES:
            raise _RefusedError(f"holds more than {MOST_BYTES / 1e9:,.0f} GB; {_DO_IT_YOURSELF}")
        if self._bytes > self._most_by_ratio:
            raise _RefusedError(
                f"would grow to more than {MOST_RATIO} times its size; if you trust it,"
                f" {_DO_IT_YOURSELF}"
            )
        if self._bytes > self._free:
            raise _RefusedError(
                f"needs at least {self._bytes / 1e6:,.0f} MB when unpacked, and the temporary"
                f" folder has {self._free / 1e6:,.0f} MB free; set TMPDIR to a folder with room"
            )


def _zip_entries(path: str, limits: _Limits, encoding: str | None) -> Generator[_Entry]:
    with zipfile.ZipFile(path) as archive:
        members = archive.infolist()
        limits.add(len(members), sum(member.file_size for member in members))
        names = [_checked(_zip_name(member, encoding)) for member in members]
        for name, member in zip(names, members, strict=True):
            if member.flag_bits & _ENCRYPTED:
                raise _RefusedError(f"needs a password; {_DO_IT_YOURSELF}")
            if stat.S_ISLNK(member.external_attr >> 16):
                raise _no_plain_file(name)
            try:
                yield _Entry(name, None if name.endswith("/") else archive.open(member))
            except NotImplementedError:
                message = f"is packed by a method that yoloprep does not read; {_DO_IT_YOURSELF}"
                raise _RefusedError(message) from None


def _zip_name(member: zipfile.ZipInfo, encoding: str | None) -> str:
    """Return an entry's name. macOS and Linux write UTF-8 without saying so."""
    if not member.flag_bits & _UTF8_NAME:
        for codec in filter(None, ("utf-8", encoding)):
            with suppress(UnicodeError):
                return member.filename.encode("cp437").decode(codec)
    return member.filename


def _tar_entries(path: str, limits: _Limits) -> Generator[_Entry]:
    with tarfile.open(path) as archive:
        files: dict[str, tarfile.TarInfo] = {}
        for member in archive:
            name = _checked(member.name)
            stored = files.get(member.linkname, member) if member.islnk() else member
            if not stored.isfile() and not stored.isdir():
                raise _no_plain_file(name)
            files[member.name] = stored
            limits.add(1, stored.size)
            yield _Entry(name, archive.extractfile(stored))
        # tarfile stops without a word at a damaged header, and before gzip's checksum.
        ending = archive.fileobj.read(_BLOCK_BYTES)
        if not ending or any(ending):
            raise tarfile.ReadError


def _checked(name: str) -> str:
    """Return an entry's name with forward slashes, unless it leads out of the folder."""
    name = name.replace("\\", "/")
    if name != "/" and (_LEADS_OUTSIDE.search(name) or os.path.splitdrive(name)[0]):
        raise _RefusedError(f"has the entry {name!r}, which leads outside it; it was not read")
    return name


def _no_plain_file(name: str) -> _RefusedError:
    return _RefusedError(f"holds {name!r}, which is a link or a device; {_DO_IT_YOURSELF}")


def _write(entry: _Entry, folder: str, time_ns: int) -> None:
    """Write one entry. A name may repeat, but only with the same content."""
    path = f"{folder}/{entry.name}"
    if "__MACOSX" in entry.name.split("/"):
        return
    if entry.content is None:
        os.makedirs(path, exist_ok=True)
        return
    with entry.content as content:
        try:
            file = _create(path)
        except FileExistsError:
            if not _has_content(path, content):
                raise _RefusedError(f"holds two different files named {entry.name!r}") from None
            return
        with file:
            shutil.copyfileobj(content, file, _BLOCK_BYTES)
    os.utime(path, ns=(time_ns, time_ns))


def _create(path: str) -> IO[bytes]:
    """Open a new file. Many archives have no entries for their folders."""
    try:
        return open(path, "xb")
    except FileNotFoundError:
        os.makedirs(os.path.dirname(path))
        return open(path, "xb")


def _has_content(path: str, content: IO[bytes]) -> bool:
    with open(path, "rb") as file:
        while block := content.read(_BLOCK_BYTES):
            if block != file.read(len(block)):
                return False
        return not file.read(1)
