"""Thin the frames of clips, and take them from a video file where there are no images."""

import os
from collections import defaultdict
from collections.abc import Mapping
from functools import cache, partial

import numpy as np

from yoloprep.core.errors import BadFileError
from yoloprep.files import video
from yoloprep.files.folder import fingerprint_of
from yoloprep.files.paths import name_of, stem_of
from yoloprep.model.dataset import Dataset
from yoloprep.model.tables import Images
from yoloprep.sources.folder_names import fold
from yoloprep.sources.source import Source

MOST_FRAMES = 2_000_000  # in one clip


def require_few_frames(count: int) -> None:
    if count > MOST_FRAMES:
        raise BadFileError("over-limit", f"has a clip of more than {MOST_FRAMES:,} frames")


def with_frames(source: Source, dataset: Dataset, videos: Mapping[str, str]) -> Dataset:
    """Apply --every, and give the clips without image files the frames of their videos.

    `videos` has, for each clip, the path without a suffix at which its video is expected.
    """
    if not videos:
        return dataset
    dataset = thinned(source, _without_absent_backgrounds(dataset))
    return _with_unique_names(_with_video_frames(source, dataset, videos))


def _with_unique_names(dataset: Dataset) -> Dataset:
    """Add the checksum of its first label file to each clip's name, which many sources share."""
    images = dataset.images
    names = images.clip.copy()
    fingerprint = cache(fingerprint_of)
    for clip, rows in rows_by_clip(images).items():
        text = clip.replace(os.sep, "/").encode(errors="replace").decode()  # may not be UTF-8
        _, checksum = fingerprint(images.origin[rows[0]])
        names[rows] = f"{text} {checksum:x}"
    return dataset.with_images(clip=names)


def _with_video_frames(source: Source, dataset: Dataset, videos: Mapping[str, str]) -> Dataset:
    rows_of_clip = rows_by_clip(dataset.images)
    bare = {
        clip: videos[clip] for clip, rows in rows_of_clip.items() if _lacks_files(dataset, rows)
    }
    if not bare:
        return dataset
    changed = ("path", "stated_name", "key", "usable")
    dataset = dataset.with_images(
        **{name: getattr(dataset.images, name).copy() for name in changed}
    )
    for clip, file in _video_files(source, bare, is_only_clip=len(videos) == 1).items():
        _take_frames(source, file, dataset.images, rows_of_clip[clip])
    return dataset


def rows_by_clip(images: Images) -> dict[str, list[int]]:
    """Return the rows of each clip, in the order of its frames."""
    rows = defaultdict(list)
    for row in np.argsort(images.frame, kind="stable").tolist():
        if images.clip[row]:
            rows[images.clip[row]].append(row)
    return rows


def _lacks_files(dataset: Dataset, rows: list[int]) -> bool:
    return not any(dataset.images.path[rows])


def _without_absent_backgrounds(dataset: Dataset) -> Dataset:
    """Forget the frames with neither objects nor a file, in clips of which others have files."""
    images = dataset.images
    absent = np.zeros(len(images), bool)
    for rows in rows_by_clip(images).values():
        absent[rows] = not _lacks_files(dataset, rows)
    absent &= (images.path == "") & (dataset.counts == 0) & images.usable
    return dataset.take(np.flatnonzero(~absent))


def thinned(source: Source, dataset: Dataset) -> Dataset:
    """Apply --every. The tiles and copies of a frame go with it."""
    if source.options.every == 1:
        return dataset
    unwanted = np.zeros(len(dataset.images), bool)
    for rows in rows_by_clip(dataset.images).values():
        _, position = np.unique(dataset.images.frame[rows], return_inverse=True)
        unwanted[rows] = position % source.options.every > 0
    source.left_out.update(dataset.images.path[unwanted])
    return dataset.without_images(unwanted, "not-chosen", source.ledger)


def _video_files(source: Source, expected: Mapping[str, str], is_only_clip: bool) -> dict[str, str]:
    """Find each clip's video: the only one of its name, or else the only one in its folder."""
    files = source.media(video.SUFFIXES)
    found = {}
    for clip, path in expected.items():
        folder = os.path.join(os.path.dirname(path), "")
        is_alone = sum(other.startswith(folder) for other in expected.values()) == 1
        named = [file for file in files if fold(stem_of(file)) == fold(name_of(path))]
        choices = (
            [file for file in named if file.startswith(folder)],
            named,
            [file for file in files if is_only_clip or (is_alone and file.startswith(folder))],
        )
        candidates = next(filter(None, choices), [])
        if len(candidates) == 1:
            found[clip] = candidates[0]
        elif candidates:
            message = f"could be the video of {clip}, and so could {name_of(candidates[1])}"
            source.ledger.report("ambiguous-image", candidates[0], message)
    return found


def _take_frames(source: Source, file: str, images: Images, rows: list[int]) -> None:
    """Save the frames of these rows, and set their columns in place."""
    frames = images.frame[rows].tolist()
    names = {frame: f"{stem_of(file)}_{frame:06d}.jpg" for frame in frames}
    save = partial(video.save_frames, file, names)
    try:
        folder = source.context.scratch.folder_for(file, save, variant=tuple(frames))
    except BadFileError as error:
        source.ledger.report(error.code, file, error.message)
        images.usable[rows] = False
        return
    within = source.within(file).replace(os.sep, "/")
    incomplete = source.ledger.incomplete
    for row, frame in zip(rows, frames, strict=True):
        if (images.origin[row], images.stated_name[row]) in incomplete:
            incomplete.add((images.origin[row], names[frame]))
        images.stated_name[row] = names[frame]
        images.path[row] = os.path.join(folder, names[frame])
        images.key[row] = f"{within}/{names[frame]}"
