"""Find the image file that each label means."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache, cached_property
from typing import Any
lazy from urllib.parse import unquote

from yoloprep.files.paths import folder_of, split_name, stem_of
from yoloprep.sources.folder_match import FolderKey, FolderMatcher, may_lead_outside
from yoloprep.sources.folder_names import fold
from yoloprep.sources.source import Source
from yoloprep.sources.upload_names import original_stem, same_upload

_FEW = 8  # images of one stem that are cheap to compare with each label

# These are plain tuples for speed, since there is one for every file.
# A label's folder, its name for the image, and the name of a folder that the image may be in.
ImageQuery = tuple[str, str, str]
_Group = tuple[str, str, str]  # a query with only the folders of the name
_Candidate = tuple[str, str, str]  # an image's path, folder and name

# How well an image suits a label: the right suffix, then the `Similarity` of its folder, then
# the right letter case. Greater is better.
_Rank = tuple[Any, ...]
_EXACT: _Rank = (True, True, True)  # the right suffix, in the very folder that is stated
_TAKEN: _Rank = (2,)  # above every real rank
_Match = tuple[_Rank, list[str]]  # the images that suit a label best, and how well


class Pairing:
    """Finds images by stem. Among several, the one whose folders are most like the label's wins."""

    def __init__(self, source: Source, key: Callable[[str], str] = fold) -> None:
        """`key` gives equal results for the stems that are to match."""
        self._source = source
        self._key = key
        self._folders = FolderMatcher(source)
        # These two are in the order of `source.images`.
        self._names = [
            path[len(folder) + 1 :]
            for folder, paths in source.image_folders.items()
            for path in paths
        ]
        self._stems = [key(name.rpartition(".")[0]) for name in self._names]
        self._index_of = cache(self._index_by_folder)
        self._stems_in = cache(self._list_stems)
        self._share_stems = cache(self._compare_stems)

    def find(self, queries: Sequence[ImageQuery], taken: Iterable[str] = ()) -> list[list[str]]:
        """Return each label's image: none if it is missing, and several if that is ambiguous.

        An image goes only to the labels that it suits best, so a label whose own image is gone
        cannot take another's. The `taken` images go to none. Names that an upload changed are
        tried last, and must match one to one.
        """
        if not self._source.images and not any(may_lead_outside(name) for _, name, _ in queries):
            return [[] for _ in queries]
        taken = list(taken)
        found = self._find(queries, taken)
        missing = [row for row, paths in enumerate(found) if not paths]
        if not any(self._may_be_renamed(queries[row][1]) for row in missing):
            return found
        taken += (path for paths in found for path in paths)
        decoded = [(home, unquote(name), hint) for home, name, hint in queries]
        renamed = self._by_original_stem._find(decoded, taken)
        claims = {(queries[row], path) for row in missing for path in renamed[row]}
        claim_counts = Counter(path for _, path in claims)
        for row in missing:
            if all(claim_counts[path] == 1 for path in renamed[row]):
                found[row] = renamed[row]
        return found

    def _find(self, queries: Sequence[ImageQuery], taken: Iterable[str]) -> list[list[str]]:
        best: dict[str, _Rank] = dict.fromkeys(taken, _TAKEN)  # each image's best claim
        obvious = self._obvious(queries)
        if len({*obvious, *best}) == len(queries) + len(best):  # each has its own, and a free one
            return [[path] for path in obvious]
        matches = self._without_strays(self._matches(queries, best))
        for rank, paths in matches.values():
            for path in paths:
                best[path] = max(rank, best.get(path, ()))
        won = {
            query: [path for path in paths if best[path] == rank]
            for query, (rank, paths) in matches.items()
        }
        return [won.get(query, []) for query in queries]

    def _obvious(self, queries: Sequence[ImageQuery]) -> list[str]:
        """Return the images of the usual, simple case, or nothing if this is not one.

        In that case each is named exactly, is alone with its stem, and is no other folder's.
        """
        path_by_name = self._with_unique_stem
        paths = [path_by_name.get(name, "") for _, name, _ in queries]
        if not all(paths):
            return []
        pairs = zip(queries, paths, strict=True)
        folders = {(home, hint, folder_of(path)) for (home, _, hint), path in pairs}
        suit = (self._folders.similarity(home, "", hint, folder) for home, hint, folder in folders)
        return paths if all(suit) else []

    def _matches(
        self, queries: Sequence[ImageQuery], taken: Iterable[str]
    ) -> dict[ImageQuery, _Match]:
        """Return the images that suit each label best.

        A thousand clips may share each stem, so similar folders are tried first. All images of a
        stem are compared only for the labels that are left, and only if one is still unclaimed.
        """
        stems = {}
        stated_folders = set()
        for query in queries:
            home, name, _ = query
            stated, stem, _ = split_name(name)
            stems[query] = self._key(stem)
            stated_folders.add((home, stated))
        self._folders.learn_stated(stated_folders)
        matches: dict[ImageQuery, _Match] = {}
        for query, stem in stems.items():
            if candidates := self._in_similar_folders(query, stem):
                matches[query] = self._best(query, candidates)
        claimed = {*taken, *(path for _, paths in matches.values() for path in paths)}

        @cache
        def remaining_candidates(stem: str) -> list[_Candidate]:
            candidates = self._by_stem.get(stem, [])
            return [] if claimed.issuperset(path for path, _, _ in candidates) else candidates

        for query, stem in stems.items():
            if query not in matches:
                matches[query] = self._best(query, remaining_candidates(stem))
        return {query: (rank, paths) for query, (rank, paths) in matches.items() if paths}

    def _in_similar_folders(self, query: ImageQuery, stem: str) -> list[_Candidate]:
        """Return a few images of this stem, whose paths start or end most like the label's."""
        candidates = self._by_stem.get(stem, [])
        if len(candidates) <= _FEW:
            return candidates
        index = self._index_of(stem)
        similar = []
        for keys in self._folders.label_keys(*_group_of(query)):
            narrowest = next((index[key] for key in keys if key in index), [])
            if len(narrowest) <= _FEW:
                similar += narrowest
        return list(dict.fromkeys(similar))

    def _best(self, query: ImageQuery, candidates: Iterable[_Candidate]) -> _Match:
        """Return the candidates of the highest rank for one label."""
        home, name, hint = query
        stated, stem, suffix = split_name(name)
        top: _Rank = ()
        paths: list[str] = []
        for path, folder, image_name in candidates:
            similarity = self._folders.similarity(home, stated, hint, folder)
            if not similarity:
                continue
            image_stem, dot, ending = image_name.rpartition(".")
            if image_stem != stem and not same_upload(image_stem, stem):
                continue
            same_suffix = dot + ending.lower() == suffix.lower()
            rank = (same_suffix, *similarity, image_name.startswith(stem))
            if rank > top:
                top = rank
                paths = [path]
            elif rank == top:
                paths.append(path)
        if stated and suffix and top < _EXACT and not self._source.options.images_dir:
            # The one way to reach an image outside the source: the label spells out where it is.
            path = os.path.join(home, stated, stem + suffix)
            if may_lead_outside(stated) and os.path.isfile(path):
                return _EXACT, [os.path.normpath(path)]
        return top, paths

    def _without_strays(self, matches: dict[ImageQuery, _Match]) -> dict[ImageQuery, _Match]:
        """Drop matches in a folder that merely reuses the names of the labels' own images."""
        groups = {query: _group_of(query) for query in matches}
        matched_folders: dict[_Group, dict[str, None]] = defaultdict(dict)
        for query, (_, paths) in matches.items():
            matched_folders[groups[query]] |= dict.fromkeys(map(folder_of, paths))
        strays = {
            group: self._stray_folders(group, folders) for group, folders in matched_folders.items()
        }
        return {
            query: (rank, [path for path in paths if folder_of(path) not in strays[groups[query]]])
            for query, (rank, paths) in matches.items()
        }

    def _stray_folders(self, group: _Group, folders: Iterable[str]) -> set[str]:
        """Return the folders that suit a group less than its best one, and share stems with it."""
        similarity = {
            folder: self._folders.similarity(*group, folder) or ()
            for folder in folders
            if folder in self._source.image_folders
        }
        best = max(similarity, key=similarity.__getitem__, default="")
        return {
            folder
            for folder in similarity
            if similarity[folder] < similarity[best] and self._share_stems(best, folder)
        }

    def _may_be_renamed(self, name: str) -> bool:
        """Tell whether a name is an image's in another spelling."""
        _, stem, _ = split_name(name)
        _, decoded_stem, _ = split_name(unquote(name))
        spellings = self._spellings.get(original_stem(decoded_stem), ())
        return any(spelling != fold(stem) for spelling in spellings)

    # Indexes of the images, each built when it is first needed.

    @cached_property
    def _with_unique_stem(self) -> dict[str, str]:
        """The path of each image whose stem no other image has, by its name."""
        uses = Counter(self._stems)
        files = zip(self._stems, self._names, self._source.images, strict=True)
        return {name: path for stem, name, path in files if uses[stem] == 1}

    @cached_property
    def _by_stem(self) -> dict[str, list[_Candidate]]:
        by_stem = defaultdict(list)
        for stem, path, name in zip(self._stems, self._source.images, self._names, strict=True):
            by_stem[stem].append((path, folder_of(path), name))
        return by_stem

    @cached_property
    def _spellings(self) -> dict[str, list[str]]:
        """The stems of the images, by their `original_stem`."""
        spellings = defaultdict(list)
        for stem in set(self._stems):
            spellings[original_stem(stem)].append(stem)
        return spellings

    @cached_property
    def _by_original_stem(self) -> Pairing:
        return Pairing(self._source, original_stem)

    def _index_by_folder(self, stem: str) -> dict[FolderKey, list[_Candidate]]:
        index = defaultdict(list)
        for candidate in self._by_stem[stem]:
            _, folder, _ = candidate
            for key in self._folders.image_keys(folder):
                index[key].append(candidate)
        return index

    def _list_stems(self, folder: str) -> set[str]:
        return {self._key(stem_of(path)) for path in self._source.image_folders[folder]}

    def _compare_stems(self, folder: str, other: str) -> bool:
        return not self._stems_in(folder).isdisjoint(self._stems_in(other))


def unclaimed(source: Source, claimed: Iterable[str]) -> list[str]:
    """Return the images without labels, in the folders that labelled ones are in."""
    taken = set(claimed)
    folders = (paths for paths in source.image_folders.values() if not taken.isdisjoint(paths))
    return [path for paths in folders for path in paths if path not in taken]


def _group_of(query: ImageQuery) -> _Group:
    home, name, hint = query
    return home, split_name(name)[0], hint
