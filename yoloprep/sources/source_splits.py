"""Tell when a whole source is one split of a dataset, as `val` and `test.zip` may be."""

import os
from collections.abc import Iterator, Sequence

from yoloprep.files.paths import folder_of, lineage, name_of
from yoloprep.files.run_record import has_run_record
from yoloprep.files.scratch import Scratch
from yoloprep.model.tables import TRAIN
from yoloprep.sources import folder_names
from yoloprep.sources.unpacking import is_archive, without_archive_suffix


def own_splits(homes: Sequence[str], scratch: Scratch, out: str | None) -> list[int]:
    """Return the split that each source is named for, or else TRAIN, given their top folders.

    A name counts if another source, or a folder or archive beside it, is named for another split.
    """
    places = [list(_places(home, scratch)) for home in homes]
    names = {_name(place) for own in places for place in own}
    names = set(filter(folder_names.may_name_split, names))
    return [_split_of(own, names, out) for own in places]


def _places(home: str, scratch: Scratch) -> Iterator[str]:
    """Yield the folders and archives whose names may tell a source's split, the innermost first.

    These are its own folder, and the one above it, as for `val/images` or `val/clip_1`.
    """
    archived = [folder for folder in lineage(home) if scratch.holds(folder)]
    if archived:
        yield from archived[:-1]
        home = scratch.named(archived[-1])
    yield home
    parent = folder_of(home)
    is_part = folder_names.holds_images(name_of(home)) or folder_names.holds_labels(name_of(home))
    # A `dev` folder above a dataset is more often where someone keeps their projects.
    if is_part or folder_names.split_of_file(name_of(parent)) is not None:
        yield parent


def _split_of(places: list[str], source_names: set[str], out: str | None) -> int:
    """Return the split of the first place that has one."""
    others = source_names.difference(map(_name, places))
    for place in places:
        name = _name(place)
        if folder_names.may_name_split(name):
            split = folder_names.split_among(name, others | _names_beside(place, out))
            if split is not None:
                return split
    return TRAIN


def _names_beside(place: str, out: str | None) -> set[str]:
    """Return the names of the folders and archives beside a place that may be splits.

    Outputs are passed over, so that a command does not change how its source is read next time.
    """
    parent = folder_of(place)
    try:
        names = os.listdir(parent)
    except OSError:
        return set()
    paths = [os.path.join(parent, name) for name in names if folder_names.may_name_split(name)]
    return {
        _name(path)
        for path in paths
        if os.path.isdir(path) or is_archive(path)
        if os.path.realpath(path) != out and not has_run_record(path)
    }


def _name(place: str) -> str:
    return without_archive_suffix(name_of(place))
