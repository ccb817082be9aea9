"""Which image file a label means."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from yoloprep.formats.source import Source, by_folder, folder_of
from yoloprep.formats.words import essence, fold
from yoloprep.images import SUFFIXES, is_image

_FEW = 8
Rank = tuple[int, ...]


class Wanted(NamedTuple):
    folder: str  # of the label file
    name: str  # as the label has it: any separator, with or without a suffix
    hint: str = ""  # a folder it may lie in, such as its split's


class _Candidate(NamedTuple):
    path: str
    folder: str
    name: str


def split_name(name: str) -> tuple[str, str, str]:
    """Folders, stem and image suffix of a path written on any system."""
    folders, _, base = name.replace("\\", "/").rpartition("/")
    dot = base.rfind(".")
    if base[dot:].lower() in SUFFIXES:
        return folders, base[:dot], base[dot:]
    return folders, base, ""


class Pairing:
    """Images are found by stem. Among several, the one whose folders are most alike wins."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._by_stem: dict[str, list[_Candidate]] = defaultdict(list)
        self._trails: dict[str, tuple[str, ...]] = {}
        for folder, paths in by_folder(source.images).items():
            self._trails[folder] = _trail(source.within(folder))
            for path in paths:
                name = path[len(folder) + 1 :]
                self._by_stem[fold(name[: name.rfind(".")])].append(_Candidate(path, folder, name))
        self._image_folders = {name for trail in self._trails.values() for name in trail}
        self._by_last_folder: dict[str, dict[tuple[str, ...], list[_Candidate]]] = {}
        self._ranks: dict[tuple[str, str, str, str], Rank | None] = {}

    def find(self, wanted: Sequence[Wanted], taken: Iterable[str] = ()) -> list[list[str]]:
        """For each label its image; none if it is missing, and several if that is ambiguous.

        An image goes only to its best claimants, so a label whose own image is gone cannot take
        its namesake's.
        """
        found = [self._best(each) for each in wanted]
        best: dict[str, Rank] = dict.fromkeys(taken, (2,))
        for rank, paths in found:
            for path in paths:
                if rank > best.get(path, ()):
                    best[path] = rank
        return [[path for path in paths if best[path] == rank] for rank, paths in found]

    def _best(self, wanted: Wanted) -> tuple[Rank, list[str]]:
        folders, stem, suffix = split_name(wanted.name)
        candidates = self._by_stem.get(fold(stem), [])
        if len(candidates) > _FEW:
            candidates = self._likely(wanted, folders, fold(stem)) or candidates
        top: Rank = ()
        paths: list[str] = []
        for path, folder, name in candidates:
            key = (wanted.folder, folders, wanted.hint, folder)
            if key not in self._ranks:
                self._ranks[key] = self._likeness(*key)
            if (likeness := self._ranks[key]) is None:
                continue
            same = name == stem + suffix
            same_suffix = same or name[len(stem) :].lower() == suffix.lower()
            rank = (*likeness[:3], same_suffix, *likeness[3:], same or name.startswith(stem))
            if rank > top:
                top, paths = rank, [path]
            elif rank == top:
                paths.append(path)
        if folders and not self._source.options.images_dir and top[:1] != (1,):
            # The one way to reach an image outside the source: the label spells out where it is.
            spelt = os.path.join(wanted.folder, folders, stem + suffix)
            if is_image(spelt) and (".." in folders or os.path.isabs(folders)):
                return ((1,), [os.path.normpath(spelt)]) if os.path.isfile(spelt) else (top, paths)
        return top, paths

    def _likely(self, wanted: Wanted, folders: str, stem: str) -> list[_Candidate]:
        """Those in a folder of the right name, since a thousand clips may share each stem."""
        if stem not in self._by_last_folder:
            self._by_last_folder[stem] = groups = defaultdict(list)
            for candidate in self._by_stem[stem]:
                groups[self._trails[candidate.folder][-1:]].append(candidate)
        last = _trail(folders) or _trail(wanted.hint) or _trail(os.path.basename(wanted.folder))
        return self._by_last_folder[stem].get(last[-1:], [])

    def _likeness(self, home: str, folders: str, hint: str, image_folder: str) -> Rank | None:
        """How well a folder of images suits a label; None if it plainly is another's."""
        theirs, above = self._trails[image_folder], _trail(self._source.within(home))
        ours, hinted = above + _trail(folders), above + _trail(hint) + _trail(folders)
        exact = os.path.normpath(os.path.join(home, folders)) == image_folder
        ending = _shared(ours[::-1], theirs[::-1])
        ours_left, theirs_left = ours[: len(ours) - ending], theirs[: len(theirs) - ending]
        rivals = ours_left and theirs_left and ours_left[-1] in self._image_folders
        if rivals and not exact and ours_left[-1] not in theirs and theirs_left[-1] not in hinted:
            return None
        ending = max(ending, _shared(hinted[::-1], theirs[::-1]))
        strangers = len(set(theirs) - set(hinted)) + len(set(ours) - set(theirs))
        numbers = [re.findall(r"\d+", os.path.basename(path)) for path in (home, image_folder)]
        return exact, ending, _shared(ours, theirs), -strangers, numbers[0] == numbers[1]


def unclaimed(source: Source, claimed: Iterable[str]) -> list[str]:
    """Images without labels, in the folders that labelled ones are in."""
    taken = set(claimed)
    folders = {folder_of(path) for path in taken}
    return [path for path in source.images if path not in taken and folder_of(path) in folders]


def _trail(folders: str) -> tuple[str, ...]:
    return tuple(filter(None, map(essence, re.split(r"[\\/]", folders))))


def _shared(first: Sequence[str], second: Sequence[str]) -> int:
    pairs = enumerate(zip(first, second, strict=False))
    return next((n for n, (a, b) in pairs if a != b), min(len(first), len(second)))
