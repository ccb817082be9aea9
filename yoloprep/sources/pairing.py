"""Which image file a label means."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache, cached_property
from typing import Any, NamedTuple
from urllib.parse import unquote

from yoloprep.files.paths import folder_of, split_name, stem_of
from yoloprep.sources.folder_names import (
    fold,
    holds_images,
    holds_labels,
    original_stem,
    same_upload,
    trail,
)
from yoloprep.sources.source import Source

_FEW = 8  # images of one stem that are cheap to compare with each label

# Plain tuples, since there is one for every file.
Wanted = tuple[str, str, str]  # a label's folder, its name for the image, and a folder it may be in
_Candidate = tuple[str, str, str]  # an image's path, folder and name
_Place = tuple[str, ...]  # which part of a folder's path, then the names in that part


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


class Pairing:
    """Images are found by stem. Among several, the one whose folders are most alike wins."""

    def __init__(self, source: Source, key: Callable[[str], str] = fold) -> None:
        """`key` gives equal results for the stems that are to match."""
        self._key = key
        self._source, self._in = source, source.image_folders
        self._names = [p[len(folder) + 1 :] for folder, paths in self._in.items() for p in paths]
        self._stems = [key(name.rpartition(".")[0]) for name in self._names]
        self._trails = {folder: trail(source.within(folder)) for folder in self._in}
        self._image_folders = {name for names in self._trails.values() for name in names}
        self._by_place = cache(self._index_places)
        self._label_places = cache(self._places_of_label)
        self._likeness = cache(self._compare)
        stems = cache(lambda folder: {key(stem_of(path)) for path in self._in[folder]})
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
        its namesake's. Names that an upload changed are tried last, and must match one to one.
        """
        taken = list(taken)
        found = self._find(wanted, taken)
        lost = (name for (_, name, _), paths in zip(wanted, found, strict=True) if not paths)
        if not any(map(self._may_be_renamed, lost)):
            return found
        taken += (path for paths in found for path in paths)
        decoded = [(home, unquote(name), hint) for home, name, hint in wanted]
        late = self._loose._find(decoded, taken)
        rows = [row for row, paths in enumerate(found) if not paths]
        claims = Counter(path for _, path in {(wanted[n], path) for n in rows for path in late[n]})
        for row in rows:
            if all(claims[path] == 1 for path in late[row]):
                found[row] = late[row]
        return found

    def _may_be_renamed(self, name: str) -> bool:
        """Whether this name is an image's in another spelling."""
        stem = split_name(name)[1]
        spellings = self._spellings.get(original_stem(split_name(unquote(name))[1]), ())
        return any(spelling != fold(stem) for spelling in spellings)

    @cached_property
    def _spellings(self) -> dict[str, list[str]]:
        """The stems of the images, by their `original_stem`."""
        found = defaultdict(list)
        for stem in set(self._stems):
            found[original_stem(stem)].append(stem)
        return found

    @cached_property
    def _loose(self) -> Pairing:
        return Pairing(self._source, original_stem)

    def _find(self, wanted: Sequence[Wanted], taken: Iterable[str]) -> list[list[str]]:
        best: dict[str, Rank] = dict.fromkeys(taken, _TAKEN)
        obvious = self._obvious(wanted)
        if len({*obvious, *best}) == len(wanted) + len(best):
            return [[path] for path in obvious]
        matches = self._matches(wanted, best)
        matches = self._without_strays(matches)
        for rank, paths in matches.values():
            for path in paths:
                best[path] = max(rank, best.get(path, ()))
        won = {
            each: [p for p in paths if best[p] == rank] for each, (rank, paths) in matches.items()
        }
        return [won.get(each, []) for each in wanted]

    def _matches(self, wanted: Sequence[Wanted], taken: Iterable[str]) -> dict[Wanted, _Match]:
        """The images that suit each label best. A thousand clips may share each stem."""
        stems = {each: self._key(split_name(each[1])[1]) for each in wanted}
        matches: dict[Wanted, _Match] = {}
        for each, stem in stems.items():
            if candidates := self._nearby(each, stem):
                matches[each] = self._best(each, candidates)
        claimed = {*taken, *(path for _, paths in matches.values() for path in paths)}

        @cache
        def if_any_is_free(stem: str) -> list[_Candidate]:
            namesakes = self._by_stem.get(stem, [])
            return [] if claimed.issuperset(path for path, _, _ in namesakes) else namesakes

        for each, stem in stems.items():
            if each not in matches:
                matches[each] = self._best(each, if_any_is_free(stem))
        return {each: match for each, match in matches.items() if match[1]}

    @cached_property
    def _alone(self) -> dict[str, str]:
        """The path for each image name whose stem no other image has."""
        uses = Counter(self._stems)
        files = zip(self._stems, self._names, self._source.images, strict=True)
        return {name: path for stem, name, path in files if uses[stem] == 1}

    def _obvious(self, wanted: Sequence[Wanted]) -> list[str]:
        """The images, if each is named exactly, is alone with its stem and is no other folder's."""
        alone = self._alone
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

    def _best(self, wanted: Wanted, candidates: Iterable[_Candidate]) -> _Match:
        home, name, hint = wanted
        folders, stem, suffix = split_name(name)
        top: Rank = ()
        paths: list[str] = []
        for path, folder, found in candidates:
            if not (likeness := self._likeness(home, folders, hint, folder)):
                continue
            found_stem, dot, ending = found.rpartition(".")
            if found_stem != stem and not same_upload(found_stem, stem):
                continue
            same_suffix = dot + ending.lower() == suffix.lower()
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

    def _nearby(self, wanted: Wanted, stem: str) -> list[_Candidate]:
        """The images of this stem whose paths start or end most like the label's."""
        namesakes = self._by_stem.get(stem, [])
        if len(namesakes) <= _FEW:
            return namesakes
        home, name, hint = wanted
        index = self._by_place(stem)
        groups = []
        for places in self._label_places(home, split_name(name)[0], hint):
            groups.append(next((index[place] for place in places if place in index), []))
        small = [candidate for group in groups if len(group) <= _FEW for candidate in group]
        return list(dict.fromkeys(small))

    def _index_places(self, stem: str) -> dict[_Place, list[_Candidate]]:
        index = defaultdict(list)
        for candidate in self._by_stem[stem]:
            folder = candidate[1]
            names = self._trails[folder]
            for place in (*_ends(names), *_starts(names), *_numbers(folder)):
                index[place].append(candidate)
        return index

    def _places_of_label(self, home: str, folders: str, hint: str) -> list[list[_Place]]:
        """Each way to look for a label's image, with the narrowest place first."""
        above = trail(self._source.within(home))
        ours = above + trail(folders)
        hinted = above + trail(hint) + trail(folders)
        return [_ends(ours), _ends(hinted), _starts(ours), _numbers(home)]

    def _compare(self, home: str, folders: str, hint: str, image_folder: str) -> _Likeness | None:
        """None if the images plainly are another folder of labels'."""
        theirs, above = self._trails[image_folder], trail(self._source.within(home))
        ours, hinted = above + trail(folders), above + trail(hint) + trail(folders)
        exact = os.path.normpath(os.path.join(home, folders)) == image_folder
        ending = _shared(ours[::-1], theirs[::-1])
        ours_left, theirs_left = ours[: len(ours) - ending], theirs[: len(theirs) - ending]
        if ours_left and theirs_left and not exact:
            mine, other = ours_left[-1], theirs_left[-1]
            siblings = mine in trail(folders) and _kind(mine) == _kind(other)
            if (
                (siblings or mine in self._image_folders)
                and mine not in theirs
                and other not in hinted
            ):
                return None
        ending = max(ending, _shared(hinted[::-1], theirs[::-1]))
        strangers = len(set(theirs) - set(hinted)) + len(set(ours) - set(theirs))
        name = os.path.basename(image_folder)
        for_pictures = holds_images(name) or not holds_labels(name)
        same_numbers = _numbers(home) == _numbers(image_folder)
        return _Likeness(
            for_pictures, exact, ending, _shared(ours, theirs), -strangers, same_numbers
        )


def unclaimed(source: Source, claimed: Iterable[str]) -> list[str]:
    """Images without labels, in the folders that labelled ones are in."""
    taken = set(claimed)
    folders = (paths for paths in source.image_folders.values() if not taken.isdisjoint(paths))
    return [path for paths in folders for path in paths if path not in taken]


def _starts(names: tuple[str, ...]) -> list[_Place]:
    return [("start", *names[:count]) for count in range(len(names), 0, -1)]


def _ends(names: tuple[str, ...]) -> list[_Place]:
    """The whole path comes first, so that even one of no telling names has a place."""
    return [("whole", *names), *(("end", *names[first:]) for first in range(len(names)))]


def _numbers(folder: str) -> list[_Place]:
    """The same for labels2 and images2."""
    numbers = re.findall(r"\d+", os.path.basename(folder))
    return [("numbers", *numbers)] if numbers else []


def _kind(folder: str) -> str:
    """The same for clip_1 and clip_2, for camera_left and camera_right, and for 01 and 02."""
    return folder.partition("_")[0].rstrip("0123456789")


def _shared(first: Sequence[str], second: Sequence[str]) -> int:
    pairs = enumerate(zip(first, second, strict=False))
    return next((n for n, (a, b) in pairs if a != b), min(len(first), len(second)))
