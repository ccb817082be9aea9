"""Save frames of a video file as images."""

import os
import shutil
from collections.abc import Mapping

lazy import cv2

from yoloprep.core.errors import BadFileError, YoloprepError
lazy from yoloprep.files.pixels import encode

SUFFIXES = (".avi", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".webm", ".wmv")
_QUALITY = 95


def save_frames(video: str, names: Mapping[int, str], folder: str) -> None:
    """Write frames as upright JPEG files, each with the video's time of change.

    `names` gives a file name for each wanted frame, counted from 0. The video is decoded from its
    start, since seeking is not exact. Raises BadFileError if it ends too soon.
    """
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")  # faults are reported in our own words
    time_ns = os.stat(video).st_mtime_ns
    free = shutil.disk_usage(folder).free
    first = min(names)
    needed = max(names) + 1
    capture = cv2.VideoCapture(video, cv2.CAP_FFMPEG)
    try:
        if not capture.isOpened():
            raise BadFileError("bad-video", "is damaged, or of a kind that cannot be decoded")
        for frame in range(needed):
            if not capture.grab():
                message = f"ends after {frame:,} frames, but its labels need {needed:,}"
                raise BadFileError("bad-video", message)
            if frame not in names:
                continue
            is_decoded, pixels = capture.retrieve()
            if not is_decoded:
                raise BadFileError("bad-video", f"is damaged at frame {frame:,}")
            data = encode(pixels, "jpg", _QUALITY)
            if frame == first and len(data) * len(names) > free:
                raise YoloprepError(
                    f"the frames of {video} need about {len(data) * len(names) / 1e6:,.0f} MB;"
                    " set TMPDIR to a folder with room, or take fewer with --every"
                )
            path = os.path.join(folder, names[frame])
            with open(path, "wb") as file:
                file.write(data)
            os.utime(path, ns=(time_ns, time_ns))
    finally:
        capture.release()
