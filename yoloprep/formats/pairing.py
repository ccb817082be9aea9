"""Which image file a label means."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

from yoloprep.formats.source import Source, by_folder, folder_of, stem_of
from yoloprep.formats.words import essence, fold, holds_images, holds_labels
from yoloprep.images import SUFFIXES

_FEW = 8
Rank = tuple[Any, ...]  # greater is better
_EXACT, _TAKEN = (1, 1, 1), (2,)  # as its first part


# Plain tuples, since there is one for every file.
Wanted = tuple[str, str, str]  # a label's folder, its name for the image, and a folder it may be in
_Candidate = tuple[str, str, str]  # an image's path, folder and name
_Match = tuple[Rank, list[str]]  # the images that suit a label best, and how well


def split_name(name: str) -> tuple[str, str, str]:
    """Folders, stem and image suffix of a path written on any system."""
    folders, _, base = name.replace("\\", "/").rpartition("/")
    stem, dot, ending = base.rpartition(".")
    if dot + ending.lower() in SUFFIXES:
        return folders, stem, dot + ending
    return folders, base, ""


class Pairing:
    """Images are found by stem. Among several, the one whose folders are most alike wins."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._by_stem: dict[str, list[_Candidate]] = defaultdict(list)
        self._trails: dict[str, tuple[str, ...]] = {}
        self._in = by_folder(source.images)
        for folder, paths in self._in.items():
            self._trails[folder] = _trail(source.within(folder))
            for path in paths:
                name = path[len(folder) + 1 :]
                self._by_stem[fold(name.rpartition(".")[0])].append((path, folder, name))
        self._image_folders = {name for trail in self._trails.values() for name in trail}
        self._by_last_folder: dict[str, dict[tuple[str, ...], list[_Candidate]]] = {}
        self._likeness = cache(self._compare)
        stems = cache(lambda folder: {fold(stem_of(path)) for path in self._in[folder]})
        self._share_stems = cache(lambda *folders: not set.isdisjoint(*map(stems, folders)))

    def find(self, wanted: Sequence[Wanted], taken: Iterable[str] = ()) -> list[list[str]]:
        """For each label its image; none if it is missing, and several if that is ambiguous.

        An image goes only to its best claimants, so a label whose own image is gone cannot take
        its namesake's.
        """
        obvious = [self._obvious(*each) for each in wanted]
        best: dict[str, Rank] = dict.fromkeys(taken, (_TAKEN,))
        if all(obvious) and len({*obvious, *best}) == len(obvious) + len(best):
            return [[path] for path in obvious]
        found = self._without_strays(wanted, [self._best(*each) for each in wanted])
        for rank, paths in found:
            for path in paths:
                best[path] = max(rank, best.get(path, ()))
        return [[path for path in paths if best[path] == rank] for rank, paths in found]

    def _without_strays(self, wanted: Sequence[Wanted], found: list[_Match]) -> list[_Match]:
        """A name proves nothing in a folder that reuses the names of the labels' own folder."""
        groups = [(home, split_name(name)[0], hint) for home, name, hint in wanted]
        used: dict[Wanted, dict[str, Rank]] = defaultdict(dict)
        for group, (_, paths) in zip(groups, found, strict=True):
            for folder in filter(self._in.__contains__, map(folder_of, paths)):
                used[group][folder] = self._likeness(*group, folder) or ()
        strays = {
            (group, folder)
            for group, ranks in used.items()
            for own in [max(ranks, key=ranks.__getitem__)]
            for folder in ranks
            if ranks[folder] < ranks[own] and self._share_stems(own, folder)
        }
        return [
            (rank, [path for path in paths if (group, folder_of(path)) not in strays])
            for group, (rank, paths) in zip(groups, found, strict=True)
        ]

    def _obvious(self, home: str, name: str, hint: str) -> str:
        """The only image with the stem, if the name has no folders that could say otherwise."""
        candidates = self._by_stem.get(fold(name.rpartition(".")[0]), ())
        if len(candidates) == 1 and (only := candidates[0])[2] == name:
            return only[0] if self._likeness(home, "", hint, only[1]) else ""
        return ""

    def _best(self, home: str, name: str, hint: str) -> _Match:
        folders, stem, suffix = split_name(name)
        candidates = self._by_stem.get(fold(stem), ())
        if len(candidates) > _FEW:
            last = _trail(folders) or _trail(hint) or _trail(os.path.basename(home))
            candidates = self._in_folder(last[-1:], fold(stem)) or candidates
        top: Rank = ()
        paths: list[str] = []
        for path, folder, found in candidates:
            if not (likeness := self._likeness(home, folders, hint, folder)):
                continue
            same_suffix = found[len(stem) :].lower() == suffix.lower()
            rank = (same_suffix, *likeness[0]), likeness[1], found.startswith(stem)
            if rank > top:
                top, paths = rank, [path]
            elif rank == top:
                paths.append(path)
        if folders and not self._source.options.images_dir and top < (_EXACT,):
            # The one way to reach an image outside the source: the label spells out where it is.
            spelt = os.path.join(home, folders, stem + suffix)
            if suffix and (".." in folders or os.path.isabs(folders)) and os.path.isfile(spelt):
                return (_EXACT,), [os.path.normpath(spelt)]
        return top, paths

    def _in_folder(self, last: tuple[str, ...], stem: str) -> list[_Candidate]:
        """Those in a folder of the right name, since a thousand clips may share each stem."""
        if stem not in self._by_last_folder:
            groups = self._by_last_folder[stem] = {}
            for candidate in self._by_stem[stem]:
                groups.setdefault(self._trails[candidate[1]][-1:], []).append(candidate)
        return self._by_last_folder[stem].get(last, [])

    def _compare(self, home: str, folders: str, hint: str, image_folder: str) -> Rank | None:
        """How well a folder of images suits a label; None if it plainly is another's."""
        theirs, above = self._trails[image_folder], _trail(self._source.within(home))
        ours, hinted = above + _trail(folders), above + _trail(hint) + _trail(folders)
        exact = os.path.normpath(os.path.join(home, folders)) == image_folder
        ending = _shared(ours[::-1], theirs[::-1])
        ours_left, theirs_left = ours[: len(ours) - ending], theirs[: len(theirs) - ending]
        if ours_left and theirs_left and not exact:
            mine, other = ours_left[-1], theirs_left[-1]
            siblings = mine in _trail(folders) and _kind(mine) == _kind(other)
            if (
                (siblings or mine in self._image_folders)
                and mine not in theirs
                and other not in hinted
            ):
                return None
        ending = max(ending, _shared(hinted[::-1], theirs[::-1]))
        strangers = len(set(theirs) - set(hinted)) + len(set(ours) - set(theirs))
        names = os.path.basename(home), os.path.basename(image_folder)
        for_pictures = holds_images(names[1]) or not holds_labels(names[1])  # and not for masks
        same_numbers = re.findall(r"\d+", names[0]) == re.findall(r"\d+", names[1])
        return (for_pictures, exact, ending, _shared(ours, theirs)), (-strangers, same_numbers)


def unclaimed(source: Source, claimed: Iterable[str]) -> list[str]:
    """Images without labels, in the folders that labelled ones are in."""
    taken = set(claimed)
    folders = {folder_of(path) for path in taken}
    return [path for path in source.images if path not in taken and folder_of(path) in folders]


def _trail(folders: str) -> tuple[str, ...]:
    return tuple(filter(None, map(essence, re.split(r"[\\/]", folders))))


def _kind(folder: str) -> str:
    """The same for clip_1 and clip_2, for camera_left and camera_right, and for 01 and 02."""
    return folder.partition("_")[0].rstrip("0123456789")


def _shared(first: Sequence[str], second: Sequence[str]) -> int:
    pairs = enumerate(zip(first, second, strict=False))
    return next((n for n, (a, b) in pairs if a != b), min(len(first), len(second)))
