"""Which image file a label means."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cache, cached_property
from typing import Any, NamedTuple

from yoloprep.formats.source import Source, folder_of, stem_of
from yoloprep.formats.words import essence, fold, holds_images, holds_labels
from yoloprep.images import SUFFIXES

_FEW = 8

# Plain tuples, since there is one for every file.
Wanted = tuple[str, str, str]  # a label's folder, its name for the image, and a folder it may be in
_Candidate = tuple[str, str, str]  # an image's path, folder and name


class _Likeness(NamedTuple):
    """How well a folder of images suits a label. Greater is better, and earlier counts more."""

    for_pictures: bool  # rather than for masks
    exact: bool  # it is where the label's name for the image leads
    shared_ending: int  # of the two paths, in folders
    shared_start: int
    few_strangers: int  # minus the folders that only one of the paths has
    same_numbers: bool


Rank = tuple[Any, ...]  # the right suffix, then the likeness, then the right letter case
_EXACT, _TAKEN = (True, True, True), (2,)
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
        self._source, self._in = source, source.image_folders
        self._names = [p[len(folder) + 1 :] for folder, paths in self._in.items() for p in paths]
        self._stems = [fold(name.rpartition(".")[0]) for name in self._names]
        self._trails = {folder: _trail(source.within(folder)) for folder in self._in}
        self._image_folders = {name for trail in self._trails.values() for name in trail}
        self._by_last_folder: dict[str, dict[tuple[str, ...], list[_Candidate]]] = {}
        self._likeness = cache(self._compare)
        stems = cache(lambda folder: {fold(stem_of(path)) for path in self._in[folder]})
        self._share_stems = cache(lambda *folders: not set.isdisjoint(*map(stems, folders)))

    @cached_property
    def _by_stem(self) -> dict[str, list[_Candidate]]:
        found = defaultdict(list)
        for stem, path, name in zip(self._stems, self._source.images, self._names, strict=True):
            found[stem].append((path, folder_of(path), name))
        return found

    def find(self, wanted: Sequence[Wanted], taken: Iterable[str] = ()) -> list[list[str]]:
        """For each label its image; none if it is missing, and several if that is ambiguous.

        An image goes only to its best claimants, so a label whose own image is gone cannot take
        its namesake's.
        """
        best: dict[str, Rank] = dict.fromkeys(taken, _TAKEN)
        obvious = self._obvious(wanted)
        if len({*obvious, *best}) == len(wanted) + len(best):
            return [[path] for path in obvious]
        matches = {each: match for each in wanted if (match := self._best(*each))[1]}
        matches = self._without_strays(matches)
        for rank, paths in matches.values():
            for path in paths:
                best[path] = max(rank, best.get(path, ()))
        won = {
            each: [p for p in paths if best[p] == rank] for each, (rank, paths) in matches.items()
        }
        return [won.get(each, []) for each in wanted]

    def _obvious(self, wanted: Sequence[Wanted]) -> list[str]:
        """The images, if each is named exactly, is alone with its stem and is no other folder's."""
        uses = Counter(self._stems)
        files = zip(self._stems, self._names, self._source.images, strict=True)
        alone = {name: path for stem, name, path in files if uses[stem] == 1}
        paths = [alone.get(name, "") for _, name, _ in wanted]
        if not all(paths):
            return []
        places = {(w[0], "", w[2], folder_of(path)) for w, path in zip(wanted, paths, strict=True)}
        return paths if all(self._likeness(*place) for place in places) else []

    def _without_strays(self, matches: dict[Wanted, _Match]) -> dict[Wanted, _Match]:
        """A name proves nothing in a folder that reuses the names of the labels' own folder."""
        groups = [(home, split_name(name)[0], hint) for home, name, hint in matches]
        used: dict[Wanted, dict[str, None]] = defaultdict(dict)
        for group, (_, paths) in zip(groups, matches.values(), strict=True):
            used[group] |= dict.fromkeys(map(folder_of, paths))
        strays = {group: self._strays(group, folders) for group, folders in used.items()}
        return {
            each: (rank, [path for path in paths if folder_of(path) not in strays[group]])
            for group, (each, (rank, paths)) in zip(groups, matches.items(), strict=True)
        }

    def _strays(self, group: Wanted, folders: Iterable[str]) -> set[str]:
        suits = {each: self._likeness(*group, each) or () for each in folders if each in self._in}
        own = max(suits, key=suits.__getitem__, default="")
        return {each for each in suits if suits[each] < suits[own] and self._share_stems(own, each)}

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
            rank = same_suffix, *likeness, found.startswith(stem)
            if rank > top:
                top, paths = rank, [path]
            elif rank == top:
                paths.append(path)
        if folders and not self._source.options.images_dir and top < _EXACT:
            # The one way to reach an image outside the source: the label spells out where it is.
            spelt = os.path.join(home, folders, stem + suffix)
            if suffix and (".." in folders or os.path.isabs(folders)) and os.path.isfile(spelt):
                return _EXACT, [os.path.normpath(spelt)]
        return top, paths

    def _in_folder(self, last: tuple[str, ...], stem: str) -> list[_Candidate]:
        """Those in a folder of the right name, since a thousand clips may share each stem."""
        if stem not in self._by_last_folder:
            groups = self._by_last_folder[stem] = {}
            for candidate in self._by_stem[stem]:
                groups.setdefault(self._trails[candidate[1]][-1:], []).append(candidate)
        return self._by_last_folder[stem].get(last, [])

    def _compare(self, home: str, folders: str, hint: str, image_folder: str) -> _Likeness | None:
        """None if the images plainly are another folder of labels'."""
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
        for_pictures = holds_images(names[1]) or not holds_labels(names[1])
        same_numbers = re.findall(r"\d+", names[0]) == re.findall(r"\d+", names[1])
        return _Likeness(
            for_pictures, exact, ending, _shared(ours, theirs), -strangers, same_numbers
        )


def unclaimed(source: Source, claimed: Iterable[str]) -> list[str]:
    """Images without labels, in the folders that labelled ones are in."""
    taken = set(claimed)
    folders = (paths for paths in source.image_folders.values() if not taken.isdisjoint(paths))
    return [path for paths in folders for path in paths if path not in taken]


def _trail(folders: str) -> tuple[str, ...]:
    return tuple(filter(None, map(essence, re.split(r"[\\/]", folders))))


def _kind(folder: str) -> str:
    """The same for clip_1 and clip_2, for camera_left and camera_right, and for 01 and 02."""
    return folder.partition("_")[0].rstrip("0123456789")


def _shared(first: Sequence[str], second: Sequence[str]) -> int:
    pairs = enumerate(zip(first, second, strict=False))
    return next((n for n, (a, b) in pairs if a != b), min(len(first), len(second)))
