"""Recognise the rows of Ultralytics' trackers, which end in a track's id."""

import re
from collections.abc import Iterable
from itertools import islice

import numpy as np

from yoloprep.core.arrays import column
from yoloprep.files import text
from yoloprep.formats.yolo.rows import BOX_FIELDS, ends_in_id, fields_of
from yoloprep.model.dataset import Dataset
from yoloprep.sources import clips
from yoloprep.sources.source import Source

_JUDGED_FILES = 50
_MOST = 0.8  # of the rows; a tracker gives no ids in a frame where it is sure of none
_FEWEST_FRAMES = 10
_HIGHEST_FLAG = 2  # of a keypoint
_FRAME_FILE = re.compile(r"(.*)_([1-9]\d{0,5})\.txt", re.IGNORECASE)  # frames count from 1


def are_tracked(source: Source, labels: Iterable[str], has_outline_task: bool) -> bool:
    """Tell from the first files whether the last value of a row is an id.

    It could also be a keypoint's flag, a corner on the image's edge, or an angle in degrees.
    """
    rows = []
    tracked: list[list[float]] = []
    for path in islice(labels, _JUDGED_FILES):
        own = _whole_rows(text.peek(path, source.options.encoding))
        with_ids = list(filter(ends_in_id, own))
        if own and not with_ids and not tracked and len(own[0]) == BOX_FIELDS:
            return False  # plain boxes, as nearly all labels are
        if len({row[-1] for row in with_ids}) < len(with_ids):
            return False
        rows += own
        tracked += with_ids
    if not tracked or len(tracked) < _MOST * len(rows):
        return False
    ids = {row[-1] for row in tracked}
    lengths = {len(row) - BOX_FIELDS for row in tracked}
    if lengths == {1}:  # ids count from 1, which angles seldom are
        return source.options.task != "obb" and min(ids) == 1 and len(ids) > 1
    if lengths == {2} and ids == {1}:  # one object with a confidence, or triangles
        return len(tracked) >= _FEWEST_FRAMES and not has_outline_task
    could_be_flags = all(length % 3 == 0 for length in lengths)
    return max(ids) > (_HIGHEST_FLAG if could_be_flags else 1)


def _whole_rows(head: str) -> list[list[float]]:
    """Return the rows of numbers in the start of a file, but a last one that may be cut short."""
    rows = (fields_of(row) for _, row in text.rows(head.rpartition("\n")[0] or head))
    return [list(map(float, row)) for row in rows if row and all(map(text.is_number, row))]


def as_clips(source: Source, dataset: Dataset) -> Dataset:
    """Take the files VIDEO_1.txt, VIDEO_2.txt and so on for the frames of one clip."""
    names = []
    frames = []
    videos = {}
    for file in dataset.images.origin:
        match = _FRAME_FILE.fullmatch(file)
        names.append(source.within(match[1]) if match else "")
        frames.append(int(match[2]) - 1 if match else 0)
        if match:
            videos[names[-1]] = match[1]
    dataset = dataset.with_images(clip=column(names), frame=np.array(frames, np.int64))
    return clips.with_frames(source, dataset, videos)
