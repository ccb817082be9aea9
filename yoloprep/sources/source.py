"""One thing that the user named as SRC, with the files in and around it."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, groupby
from pathlib import Path
from typing import NamedTuple

from yoloprep.core.errors import UsageError
from yoloprep.core.findings import Ledger
from yoloprep.files.images import SUFFIXES, is_image
from yoloprep.files.paths import by_folder, folder_of, name_of
from yoloprep.files.run_record import RUN_RECORD, has_run_record
from yoloprep.model.dataset import TRAIN
from yoloprep.settings.options import SourceOptions
from yoloprep.sources import folder_names
from yoloprep.workers import Workers

_DESCRIPTIONS = (".yaml", ".yml", ".data", "tensors.json", RUN_RECORD)
_NEVER_DATA = frozenset(("__MACOSX", "__pycache__", "node_modules", "site-packages"))
_MASK_FOLDER = re.compile(r"(^|[\\/])(segmentation(class|object)|masks)([\\/]|[^\\/]*$)", re.I)
_SAMPLED = 8  # files of a kind in each folder, when telling the format


class ReadContext(NamedTuple):
    """What every source of one run shares."""

    options: SourceOptions
    workers: Workers
    ledger: Ledger
    shapes: bool  # whether polygons and keypoints are worth their memory
    redraws: bool = False  # whether objects will be moved, for which outlines give truer boxes
    out: str | None = None  # never read


class Source:
    def __init__(self, paths: Sequence[str], context: ReadContext, alone: bool) -> None:
        """`paths` is one folder, one dataset description, or any number of label files."""
        self.context, self.options, self.ledger = context, context.options, context.ledger
        # In a merge, --names is for the sources that have no class list.
        self.list_is_replaced = alone and self.options.names is not None
        described = len(paths) == 1 and paths[0].lower().endswith(_DESCRIPTIONS)
        self.description = paths[0] if described else None
        self.whole = described or os.path.isdir(paths[0])  # rather than a choice of files
        folder = os.path.commonpath([p if os.path.isdir(p) else os.path.dirname(p) for p in paths])
        self.name = paths[0] if len(paths) == 1 else folder
        self._walked: set[str] = set()
        self._outputs: tuple[str, ...] = ()  # folders that the walk passed by
        self.files: dict[str, list[str]] = defaultdict(list)  # everything at hand, by suffix
        self.include(folder)
        paths = [path for path in paths if not path.startswith(self._outputs)] or paths
        self.home = folder
        self.chosen = _by_suffix(() if self.whole else paths)
        if self.whole:
            self.chosen.update((suffix, list(found)) for suffix, found in self.files.items())
        if not described and not any(self.files[suffix] for suffix in SUFFIXES):
            self._look_around()
        self.only_images = {path for path in paths if is_image(path)}
        if len(self.only_images) == len(paths):  # the labels are wherever those images' are
            self._look_around()
            self.chosen, self.whole = self.files, True
        else:
            self.only_images = set()

    def _look_around(self) -> None:
        """SRC holds labels alone, so the rest of the dataset is beside it or beside its parent."""
        for folder in (self.home, os.path.dirname(self.home)):
            name, parent = os.path.basename(folder), os.path.dirname(folder)
            plain = folder == self.home or not folder_names.normalized_name(
                name
            )  # not `my_labels_project`
            if plain and (folder_names.holds_labels(name) or folder_names.holds_images(name)):
                self.home = parent
                self.include(parent)
                return

    def include(self, folder: str) -> None:
        for suffix, paths in _by_suffix(self._walk(folder, self._walked)).items():
            self.files[suffix] += paths

    def _walk(self, top: str, walked: set[str]) -> list[str]:
        found: list[str] = []
        waiting: list[tuple[str, tuple[str, ...]]] = [(top, ())]
        while waiting:
            folder, above = waiting.pop()
            real = os.path.realpath(folder)
            if folder in walked or real in above:
                continue
            walked.add(folder)
            is_out = real == self.context.out
            if is_out or (folder != top and has_run_record(folder)):
                if not is_out:
                    self.ledger.report("skipped-file", folder, "is an output of yoloprep")
                self._outputs += (os.path.join(folder, ""),)
                continue
            try:
                entries = list(os.scandir(folder))
            except OSError as error:
                self.ledger.report("broken-file", folder, f"cannot be listed: {error.strerror}")
                continue
            for entry in entries:
                if (name := entry.name)[0] == "." or name == RUN_RECORD:
                    continue
                if entry.is_file():
                    found.append(entry.path)
                elif entry.is_dir() and name not in _NEVER_DATA:
                    waiting.append((entry.path, (*above, real)))
        return found

    @property
    def images_root(self) -> str:
        return os.path.abspath(self.options.images_dir or self.home)

    @cached_property
    def image_folders(self) -> dict[str, list[str]]:
        """Every file that could be one of the dataset's pictures, by folder."""
        files = self.files
        if self.options.images_dir:
            files = _by_suffix(self._walk(self.images_root, set()))
        folders = by_folder(sorted(path for suffix in SUFFIXES for path in files[suffix]))
        pictures = {k: v for k, v in folders.items() if not _MASK_FOLDER.search(self.within(k))}
        return pictures or folders  # the pictures may be of masks

    @cached_property
    def images(self) -> list[str]:
        return list(chain.from_iterable(self.image_folders.values()))

    def samples(self, suffix: str) -> Iterator[str]:
        for paths in by_folder(self.chosen[suffix]).values():
            yield from paths[:: -(-len(paths) // _SAMPLED)]

    def named(self, *names: str) -> list[str]:
        """The files at hand with one of these names or endings (from a dot), in that order."""
        endings = tuple(name if name[0] == "." else os.sep + name for name in names)
        suffixes = {name[name.rfind(".") :] for name in names}
        found = [
            p for suffix in suffixes for p in self.files[suffix] if p.lower().endswith(endings)
        ]
        return [path for ending in endings for path in found if path.lower().endswith(ending)]

    def within(self, path: str) -> str:
        """A path without the folders above the dataset, whose names mean nothing."""
        for root in (self.home, self.images_root):
            if (path + os.sep).startswith(os.path.join(root, "")):
                return path[len(root) :].lstrip(os.sep)
        return os.path.relpath(path, self.home)

    @cached_property
    def _twins(self) -> dict[str, int]:
        return folder_names.split_twins(map(name_of, self._walked))

    def split_by_folder(self, *folders: str) -> int:
        """The split of the first of these folders that lies in one."""
        splits = (
            folder_names.split_of_folder(self.within(each), self._twins) for each in folders if each
        )
        return next((split for split in splits if split is not None), TRAIN)


def sources(paths: Iterable[str | list[str]], context: ReadContext) -> list[Source]:
    """A source for each path. Loose files of one folder, or of one list, are one source."""
    groups: dict[tuple[str, ...], list[str]] = {}
    for number, given in enumerate(paths):
        for path in [os.path.abspath(given)] if isinstance(given, str) else _meant(given):
            if not os.path.isdir(path) and not os.path.isfile(path):
                raise UsageError(f"{path} does not exist")
            if not os.path.isfile(path) or path.lower().endswith(_DESCRIPTIONS):
                key: tuple[str, ...] = (path,)
            else:
                key = ("files", os.path.dirname(path) if isinstance(given, str) else str(number))
            groups.setdefault(key, []).append(path)
    if not groups:
        raise UsageError("no source was given")
    return [Source(sorted(set(group)), context, len(groups) == 1) for group in groups.values()]


def _meant(listed: list[str]) -> list[str]:
    """Without the folders and descriptions that `find` prints on its way to the files."""
    paths = list(map(os.path.abspath, listed))
    homes = {path: folder_of(path) for path in paths if path.lower().endswith(_DESCRIPTIONS)}
    homes |= {path: path for path in paths if os.path.isdir(path)}
    files = [path for path in paths if path not in homes]
    passed = {str(above) for folder in by_folder(files) for above in Path(folder, "_").parents}
    idle = {p for p, home in homes.items() if home in passed or homes.get(folder_of(p)) in passed}
    return [path for path in paths if path not in idle]


def _by_suffix(paths: Iterable[str]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = defaultdict(list)
    for ending, run in groupby(sorted(paths), lambda path: path.rpartition(".")[2]):
        found[f".{ending.lower()}"] += run
    return found
