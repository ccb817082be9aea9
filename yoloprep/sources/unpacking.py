"""Let an archive stand wherever a folder can."""

import os

from yoloprep.files.paths import lineage
from yoloprep.files.run_record import has_run_record
from yoloprep.files.scratch import Scratch
from yoloprep.sources import folder_names
lazy from yoloprep.files.archives import unpack

_ARCHIVE_SUFFIXES = (".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz", ".tar.zst")


def is_archive(path: str) -> bool:
    return path.lower().endswith(_ARCHIVE_SUFFIXES) and os.path.isfile(path)


def without_archive_suffix(name: str) -> str:
    """Return `val` for `val.tar.gz`. Any other name is returned as it is."""
    for suffix in _ARCHIVE_SUFFIXES:
        if name.lower().endswith(suffix):
            return name[: -len(suffix)]
    return name


def unpacked(path: str, scratch: Scratch, encoding: str | None) -> str:
    """Return where to read an absolute path that is an archive, or leads into one.

    Any other path is returned as it is.
    """
    archive = next(filter(is_archive, lineage(path)), None)
    if archive is None:
        return path
    folder = scratch.folder_for(archive, lambda folder: unpack(archive, folder, encoding))
    return _unwrapped(folder) if path == archive else folder + path.removeprefix(archive)


def _unwrapped(folder: str) -> str:
    """Go down through folders that only wrap the dataset. A lone `val` names its split."""
    while True:
        names = [name for name in os.listdir(folder) if not name.startswith(".")]
        if len(names) != 1 or not os.path.isdir(os.path.join(folder, names[0])):
            return folder
        inner = os.path.join(folder, names[0])
        if folder_names.split_of_folder(names[0]) is not None and not has_run_record(inner):
            return folder
        folder = inner
