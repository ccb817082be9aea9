"""Find the files in and around each thing that the user named as SRC."""

import math
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, groupby
from typing import NamedTuple

from yoloprep.core.arrays import column
from yoloprep.core.errors import UsageError
from yoloprep.core.findings import Ledger
from yoloprep.files.images import SUFFIXES, is_image
from yoloprep.files.paths import by_folder, folder_of, lineage, name_of
from yoloprep.files.run_record import RUN_RECORD, has_run_record
from yoloprep.files.scratch import Scratch
from yoloprep.model.dataset import Dataset
from yoloprep.model.tables import TRAIN, VAL
from yoloprep.settings.options import SourceOptions, StrPath
from yoloprep.sources import folder_names, unpacking
from yoloprep.sources.source_splits import own_splits
from yoloprep.workers import Workers

_DESCRIPTIONS = (".yaml", ".yml", ".data", "tensors.json", RUN_RECORD)
_NEVER_DATA = frozenset(("__MACOSX", "__pycache__", "node_modules", "site-packages"))
MASK_FOLDER = re.compile(r"(^|[\\/])(segmentation(class|object)|masks)([\\/]|[^\\/]*$)", re.I)
_SAMPLED_FILES = 8  # of each suffix in each folder, when telling the format


class ReadContext(NamedTuple):
    """What every source of one run shares."""

    options: SourceOptions
    workers: Workers
    ledger: Ledger
    scratch: Scratch  # where archives and videos are unpacked
    shapes: bool  # whether polygons and keypoints are worth their memory
    renders: bool = False  # whether objects will be moved, for which outlines give truer boxes
    out: str | None = None  # the output folder, which is never taken for input

    def with_lasting_paths(self, dataset: Dataset) -> Dataset:
        """Return the dataset for showing or storing: its paths name the user's own files."""
        if not self.scratch:
            return dataset
        return dataset.with_images(
            path=column(list(map(self.scratch.named, dataset.images.path))),
            origin=column(list(map(self.scratch.named, dataset.images.origin))),
        )

    def unpacked(self, path: StrPath) -> str:
        """Return the absolute path at which to read one that may be, or lead into, an archive."""
        return unpacking.unpacked(os.path.abspath(path), self.scratch, self.options.encoding)


class Source:
    """One dataset's files. All paths are absolute.

    Attributes:
        name: The path by which messages refer to the source.
        home: The dataset's top folder, which may lie above the one that was named.
        description: The data.yaml or its like, if that is what was named.
        whole: Whether a whole dataset was named, and not a choice of its label files.
        files: Every file at hand, by its lower-case suffix, such as ".xml".
        chosen: The files that were named, or lie in the named folder, by suffix.
        only_images: The images to keep, if nothing but images was named.
        list_is_replaced: Whether --names takes the place of the source's own class list.
        left_out: The images that have labels, but that the reader has left out and counted.
        own_split: The split that the source as a whole is named for, or else TRAIN.
    """

    def __init__(self, paths: Sequence[str], context: ReadContext, alone: bool) -> None:
        """`paths` is one folder, one description, or any number of files.

        `alone` says that the source is not merged with others.
        """
        self.context = context
        self.options = context.options
        self.ledger = context.ledger
        # In a merge, --names is for the sources that have no class list.
        self.list_is_replaced = alone and self.options.names is not None
        is_described = len(paths) == 1 and _is_description(paths[0])
        self.description = paths[0] if is_described else None
        self.whole = is_described or os.path.isdir(paths[0])
        self.home = _common_folder(paths)
        self.name = paths[0] if len(paths) == 1 else self.home

        self._walked: set[str] = set()
        self._skipped_outputs: tuple[str, ...] = ()  # folders, each with a final separator
        self.files: dict[str, list[str]] = defaultdict(list)
        self.include(self.home)
        paths = [path for path in paths if not path.startswith(self._skipped_outputs)] or paths
        self.chosen = _by_suffix(() if self.whole else paths)
        if self.whole:
            self.chosen.update((suffix, list(found)) for suffix, found in self.files.items())
        if not is_described and not any(self.files[suffix] for suffix in SUFFIXES):
            self._include_rest_of_dataset()

        self.own_split = TRAIN
        self.left_out: set[str] = set()
        self.only_images: set[str] = set()
        if all(map(is_image, paths)):  # the labels are wherever those images' are
            self.only_images = set(paths)
            self._include_rest_of_dataset()
            self.chosen = self.files
            self.whole = True

    def include(self, folder: str) -> None:
        """Add the files in and below a folder to `files`, unless they are there already."""
        for suffix, paths in _by_suffix(self._walk(folder, self._walked)).items():
            self.files[suffix] += paths

    @cached_property
    def images_root(self) -> str:
        root = self.context.unpacked(self.options.images_dir or self.home)
        if not os.path.exists(root):
            raise UsageError(f"--images-dir {root} does not exist")
        return root

    @cached_property
    def image_folders(self) -> dict[str, list[str]]:
        """Every file that could be one of the dataset's images, by folder. Masks are left out."""
        folders = by_folder(self.media(SUFFIXES))
        without_masks = {
            folder: paths
            for folder, paths in folders.items()
            if not MASK_FOLDER.search(self.within(folder))
        }
        return without_masks or folders  # a lone `masks` folder may hold photos of face masks

    @cached_property
    def images(self) -> list[str]:
        """The files of `image_folders`, in one list."""
        return list(chain.from_iterable(self.image_folders.values()))

    def media(self, suffixes: Iterable[str]) -> list[str]:
        """Return the files with these suffixes, from --images-dir if that was given."""
        files = self._media_files
        return sorted(path for suffix in suffixes for path in files.get(suffix, ()))

    @cached_property
    def _media_files(self) -> dict[str, list[str]]:
        if self.options.images_dir:
            return _by_suffix(self._walk(self.images_root, set()))
        return self.files

    def samples(self, suffix: str) -> Iterator[str]:
        """Yield a few of the chosen files with this suffix from each folder, evenly spaced."""
        for paths in by_folder(self.chosen[suffix]).values():
            yield from paths[:: math.ceil(len(paths) / _SAMPLED_FILES)]

    def named(self, *names: str) -> list[str]:
        """Return the files at hand with these names, or endings such as ".yaml", in that order."""
        endings = tuple(name if name.startswith(".") else os.sep + name for name in names)
        suffixes = {name[name.rfind(".") :] for name in names}
        files = chain.from_iterable(self.files[suffix] for suffix in suffixes)
        found = [path for path in files if path.lower().endswith(endings)]
        return [path for ending in endings for path in found if path.lower().endswith(ending)]

    def within(self, path: str) -> str:
        """Return a path without the folders above the dataset, whose names mean nothing."""
        for root in (self.home, self.images_root):
            if (path + os.sep).startswith(os.path.join(root, "")):
                return path[len(root) :].lstrip(os.sep)
        return os.path.relpath(path, self.home)

    def split_by_folder(self, *folders: str) -> int:
        """Return the split of the first of these folders that lies in one, or else TRAIN."""
        for folder in filter(None, folders):
            split = folder_names.split_of_folder(self.within(folder), self._split_folders)
            if split is not None:
                return split
        if self._dev_folders and any(self._is_in_dev(folder) for folder in filter(None, folders)):
            return VAL
        return TRAIN

    def _is_in_dev(self, folder: str) -> bool:
        return not self._dev_folders.isdisjoint(lineage(folder))

    @cached_property
    def _dev_folders(self) -> set[str]:
        """The folders that are named `dev`, and lie beside one that is named `train`."""
        return {
            os.path.join(parent, name)
            for parent, folders in by_folder(self._walked).items()
            for name in folder_names.dev_beside_train(list(map(name_of, folders)))
        }

    @cached_property
    def _split_folders(self) -> dict[str, int]:
        return folder_names.sibling_splits(map(name_of, self._walked))

    def _include_rest_of_dataset(self) -> None:
        """Move `home` up, if it is a folder of labels or images or lies directly in one."""
        candidates = [self.home]
        parent = os.path.dirname(self.home)
        if not folder_names.normalized_name(os.path.basename(parent)):  # not `my_labels_project`
            candidates.append(parent)
        for folder in candidates:
            name = os.path.basename(folder)
            if folder_names.holds_labels(name) or folder_names.holds_images(name):
                self.home = os.path.dirname(folder)
                self.include(self.home)
                return

    def _walk(self, top: str, walked: set[str]) -> list[str]:
        """List the files below `top`, and add its folders to `walked`. Links are followed.

        Hidden files, outputs of ours and folders that are already in `walked` are passed over.
        """
        files: list[str] = []
        waiting: list[tuple[str, tuple[str, ...]]] = [(top, ())]  # with the real paths above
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
                self._skipped_outputs += (os.path.join(folder, ""),)
                continue
            for entry in self._entries(folder):
                name = entry.name
                if name[0] == "." or name == RUN_RECORD:
                    continue
                if entry.is_file():
                    files.append(entry.path)
                elif entry.is_dir() and name not in _NEVER_DATA:
                    waiting.append((entry.path, (*above, real)))
        return files

    def _entries(self, folder: str) -> list[os.DirEntry[str]]:
        try:
            return list(os.scandir(folder))
        except OSError as error:
            self.ledger.report("broken-file", folder, f"cannot be listed: {error.strerror}")
            return []


def sources(paths: Iterable[str | list[str]], context: ReadContext) -> list[Source]:
    """Make a source for each path. Loose files of one folder, or of one list, are one source."""
    groups: dict[tuple[str, str | int], list[str]] = {}
    for number, given in enumerate(paths):
        is_list = not isinstance(given, str)
        named = [context.unpacked(given)] if isinstance(given, str) else _without_containers(given)
        for path in named:
            is_file = os.path.isfile(path)
            if not is_file and not os.path.isdir(path):
                raise UsageError(f"{path} does not exist")
            key: tuple[str, str | int]
            if not is_file or _is_description(path):
                key = ("dataset", path)
            elif is_list:
                key = ("list", number)
            else:
                key = ("files in", os.path.dirname(path))
            groups.setdefault(key, []).append(path)
    if not groups:
        raise UsageError("no source was given")
    alone = len(groups) == 1
    opened = [Source(sorted(set(group)), context, alone) for group in groups.values()]
    splits = own_splits([source.home for source in opened], context.scratch, context.out)
    for source, split in zip(opened, splits, strict=True):
        source.own_split = split
    return opened


def _without_containers(listed: list[str]) -> list[str]:
    """Return absolute paths, less the folders and descriptions that `find` prints among files."""
    paths = list(map(os.path.abspath, listed))
    # The folder that each container stands for.
    homes = {path: folder_of(path) for path in paths if _is_description(path)}
    homes |= {path: path for path in paths if os.path.isdir(path)}
    files = [path for path in paths if path not in homes]
    above_files = {above for folder in by_folder(files) for above in lineage(folder)}
    unmeant = {
        path
        for path, home in homes.items()
        if home in above_files or homes.get(folder_of(path)) in above_files
    }
    return [path for path in paths if path not in unmeant]


def _is_description(path: str) -> bool:
    return path.lower().endswith(_DESCRIPTIONS)


def _common_folder(paths: Sequence[str]) -> str:
    folders = [path if os.path.isdir(path) else os.path.dirname(path) for path in paths]
    return os.path.commonpath(folders)


def _by_suffix(paths: Iterable[str]) -> dict[str, list[str]]:
    """Group paths by their lower-case suffix, each group sorted."""
    groups: dict[str, list[str]] = defaultdict(list)
    for ending, run in groupby(sorted(paths), lambda path: path.rpartition(".")[2]):
        groups[f".{ending.lower()}"] += run
    return groups
