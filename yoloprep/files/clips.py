"""clips.jsonl: a line for each image that shows a frame of a video, saying which."""

import os
from collections.abc import Iterator

from yoloprep.files.records import ImageRecord, read_records

FILE = "clips.jsonl"


class ClipRecord(ImageRecord):
    """Where in a video one image comes from: a line of the file."""

    clip: str
    frame: int  # from 0


def read_clips(folder: str) -> Iterator[ClipRecord]:
    """Yield the records in a dataset's folder, if it has any."""
    return read_records(os.path.join(folder, FILE), ClipRecord)
