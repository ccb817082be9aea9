"""Judge how well a folder of images suits a label, from the names in their paths."""

import os
import re
from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

from yoloprep.sources.folder_names import holds_images, holds_labels, normalized_path
from yoloprep.sources.source import Source

# Finds similar folders in an index: which part of the path it is, then the names in that part.
FolderKey = tuple[str, ...]
# Where stated folders start: the label's folder, whether they may lead outside it, and their names.
_Root = tuple[str, bool, tuple[str, ...]]


class Similarity(NamedTuple):
    """How well a folder of images suits a label. Greater is better, and earlier counts more."""

    is_for_images: bool  # rather than for masks
    is_exact: bool  # it is where the label's name for the image leads
    shared_ending: int  # of the two paths, in folders
    shared_start: int
    minus_unshared: int  # minus the count of folders that only one of the paths has
    same_numbers: bool


class FolderMatcher:
    """Compares labels' folders with the image folders of one source, and remembers the results.

    A label has a `home`, which is the folder of its file; the `stated` folders in its name for the
    image; and a `hint`, which is the name of a folder that the image may be in.
    """

    def __init__(self, source: Source) -> None:
        self._source = source
        self._names_of = {
            folder: normalized_path(source.within(folder)) for folder in source.image_folders
        }
        self._names_above_images = {name for names in self._names_of.values() for name in names}
        self._trusted_roots: set[_Root] = set()
        self.similarity = cache(self._similarity)
        self.label_keys = cache(self._label_keys)

    def learn_stated(self, folders: Iterable[tuple[str, str]]) -> None:
        """Find out which stated folders to trust, from each label's `home` and `stated` folders.

        If the images of `/old/north` are in a folder `north`, then the folders in `/old` are not
        stale, and an image of `/old/south` is in no folder with another name.
        """
        endings = {
            names[first:] for names in self._names_of.values() for first in range(len(names))
        }
        for home, stated in folders:
            names = normalized_path(stated)
            for first, root in enumerate(_roots(home, stated)):
                if names[first:] in endings:
                    self._trusted_roots.add(root)
                    self.similarity.cache_clear()
                    break

    def image_keys(self, folder: str) -> list[FolderKey]:
        """Return every key under which to index a folder of images."""
        names = self._names_of[folder]
        return [*_ending_keys(names), *_start_keys(names), *_number_keys(folder)]

    def _label_keys(self, home: str, stated: str, hint: str) -> list[list[FolderKey]]:
        """Return each way to look for a label's image, as keys with the narrowest first."""
        names, hinted = self._label_names(home, stated, hint)
        return [_ending_keys(names), _ending_keys(hinted), _start_keys(names), _number_keys(home)]

    def _label_names(
        self, home: str, stated: str, hint: str
    ) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """Return the normalised names on the way to a label's image, without and with the hint."""
        above = normalized_path(self._source.within(home))
        below = normalized_path(stated)
        return above + below, above + normalized_path(hint) + below

    def _similarity(
        self, home: str, stated: str, hint: str, image_folder: str
    ) -> Similarity | None:
        """Return None if the images plainly belong to another folder of labels."""
        label_names, hinted_names = self._label_names(home, stated, hint)
        image_names = self._names_of[image_folder]
        is_exact = os.path.normpath(os.path.join(home, stated)) == image_folder
        ending = _shared_start(label_names[::-1], image_names[::-1])
        if not is_exact and ending < min(len(label_names), len(image_names)):
            # The deepest folders in which the two paths differ, such as `train` and `val`.
            label_branch = label_names[-ending - 1]
            image_branch = image_names[-ending - 1]
            is_stated = label_branch in normalized_path(stated)
            are_siblings = _series(label_branch) == _series(image_branch)
            is_trusted = not self._trusted_roots.isdisjoint(_roots(home, stated))
            is_other_folder = is_stated and (are_siblings or is_trusted)
            has_own_images = is_other_folder or label_branch in self._names_above_images
            if (
                has_own_images
                and label_branch not in image_names
                and image_branch not in hinted_names
            ):
                return None
        only_in_image = set(image_names) - set(hinted_names)
        only_in_label = set(label_names) - set(image_names)
        name = os.path.basename(image_folder)
        return Similarity(
            is_for_images=holds_images(name) or not holds_labels(name),
            is_exact=is_exact,
            shared_ending=max(ending, _shared_start(hinted_names[::-1], image_names[::-1])),
            shared_start=_shared_start(label_names, image_names),
            minus_unshared=-len(only_in_image) - len(only_in_label),
            same_numbers=_number_keys(home) == _number_keys(image_folder),
        )


def may_lead_outside(name: str) -> bool:
    """Tell whether a stated path goes up a folder, or starts at a root or a drive."""
    return ".." in name or ":" in name or name.startswith(("/", "\\"))


def _roots(home: str, stated: str) -> list[_Root]:
    """Return each folder above the stated one, the outermost first."""
    names = normalized_path(stated)
    return [(home, may_lead_outside(stated), names[:count]) for count in range(len(names))]


def _start_keys(names: tuple[str, ...]) -> list[FolderKey]:
    return [("start", *names[:count]) for count in range(len(names), 0, -1)]


def _ending_keys(names: tuple[str, ...]) -> list[FolderKey]:
    """Return the whole path first, so that even one without names has a key, then its endings."""
    return [("whole", *names), *(("end", *names[first:]) for first in range(len(names)))]


def _number_keys(folder: str) -> list[FolderKey]:
    """Return a key that labels2 and images2 share, if the folder's name has numbers."""
    numbers = re.findall(r"\d+", os.path.basename(folder))
    return [("numbers", *numbers)] if numbers else []


def _series(folder: str) -> str:
    """Return what clip_1 shares with clip_2, camera_left with camera_right, and 01 with 02."""
    return folder.partition("_")[0].rstrip("0123456789")


def _shared_start(first: Sequence[str], second: Sequence[str]) -> int:
    """Count the leading names that two paths share."""
    for count, (one, other) in enumerate(zip(first, second, strict=False)):
        if one != other:
            return count
    return min(len(first), len(second))
