"""Find what earlier runs recorded about the images of a source."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache

from yoloprep.files.clips import read_clips
from yoloprep.files.paths import folder_of, lineage, split_name
from yoloprep.files.records import ImageRecord
from yoloprep.files.run_record import has_run_record
from yoloprep.model.dataset import Dataset
from yoloprep.model.tables import Images


def files_of(images: Images) -> list[str]:
    """Return each image's path, or else the name that the labels state."""
    pairs = zip(images.path.tolist(), images.stated_name.tolist(), strict=True)
    return [path or name for path, name in pairs]


def records_of[R: ImageRecord](
    images: Images, root: str, read: Callable[[str], Iterable[R]]
) -> dict[int, R]:
    """Return the images' records by row. `read` yields those in the folder of an output.

    An image's record is in the nearest output that holds the image, or else in `root`.
    """

    @cache
    def records_in(folder: str) -> dict[str, list[R]]:
        by_stem = defaultdict(list)
        if folder == root or has_run_record(folder):
            for record in read(folder):
                by_stem[split_name(record.image)[1]].append(record)
        return by_stem

    @cache
    def records_for(folder: str) -> dict[str, list[R]]:
        return next(filter(None, map(records_in, lineage(folder))), records_in(root))

    folders = [folder_of(path) if path else root for path in images.path.tolist()]
    if not any(map(records_for, set(folders))):
        return {}
    found = {}
    for row, file in enumerate(files_of(images)):
        if candidates := records_for(folders[row]).get(split_name(file)[1]):
            found[row] = _best(candidates, file)
    return found


def _best[R: ImageRecord](candidates: list[R], file: str) -> R:
    """Of the records with a file's stem, return the one with its path, or else any."""
    file = file.replace(os.sep, "/")
    return max(candidates, key=lambda record: file.endswith(record.image))


def with_clips(dataset: Dataset, root: str) -> Dataset:
    """Give each image that an earlier run took from a video its clip and its frame."""
    records = records_of(dataset.images, root, read_clips)
    if not records:
        return dataset
    clips = dataset.images.clip.copy()
    frames = dataset.images.frame.copy()
    for row, record in records.items():
        clips[row] = record.clip
        frames[row] = record.frame
    return dataset.with_images(clip=clips, frame=frames)
