"""Write a dataset as a zip whose bytes depend only on its files, and know such a zip again.

The zip's comment holds a checksum of its list of files, which shows any later edit.
"""

import hashlib
import os
import shutil
import stat
import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from yoloprep.files.images import is_image

_COMMENT = b"Made by yoloprep; contents "
_UNIX = 3  # as the system that made an entry, whose modes are then used
_FILE_MODE = stat.S_IFREG | 0o644
_FOLDER_MODE = stat.S_IFDIR | 0o755
_BLOCK_BYTES = 1 << 20


class Contents(NamedTuple):
    """Checksums of the files in a zip of ours."""

    written: bytes
    present: bytes


def write_zip(folder: str, path: str) -> None:
    """Pack a folder's content in the order of its names, without dates or owners."""
    files = {file.relative_to(folder).as_posix(): file for file in Path(folder).rglob("*")}
    with open(path, "wb") as target:
        with zipfile.ZipFile(target, "w") as archive:
            for name in sorted(files):
                _add(archive, name, files[name])
            archive.comment = _COMMENT + _checksum(archive.infolist())
        target.flush()
        os.fsync(target.fileno())


def _add(archive: zipfile.ZipFile, name: str, file: Path) -> None:
    status = file.stat()
    is_folder = stat.S_ISDIR(status.st_mode)
    entry = zipfile.ZipInfo(f"{name}/" if is_folder else name)
    entry.create_system = _UNIX
    entry.external_attr = (_FOLDER_MODE if is_folder else _FILE_MODE) << 16
    if is_folder:
        archive.writestr(entry, b"")
        return
    entry.file_size = status.st_size  # which decides whether the entry needs 64 bits
    entry.compress_type = zipfile.ZIP_STORED if is_image(name) else zipfile.ZIP_DEFLATED
    with file.open("rb") as source, archive.open(entry, "w") as target:
        shutil.copyfileobj(source, target, _BLOCK_BYTES)


def contents_of(path: str) -> Contents | None:
    """Return the checksums of a zip that yoloprep wrote, or None for any other file."""
    try:
        with zipfile.ZipFile(path) as archive:
            if archive.comment.startswith(_COMMENT):
                written = archive.comment.removeprefix(_COMMENT)
                return Contents(written, _checksum(archive.infolist()))
    except zipfile.BadZipFile, NotImplementedError, UnicodeError, FileNotFoundError:
        pass
    return None


def _checksum(entries: Iterable[zipfile.ZipInfo]) -> bytes:
    listed = sorted((entry.filename, entry.file_size, entry.CRC) for entry in entries)
    return hashlib.sha256(ascii(listed).encode()).hexdigest().encode()
