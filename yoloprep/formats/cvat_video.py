"""Turn the tracks of CVAT for video into the <image> elements of CVAT for images."""

import copy
import os
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from lxml import etree

from yoloprep.core.errors import BadFileError
from yoloprep.files import text
from yoloprep.files.paths import folder_of, name_of, stem_of
from yoloprep.files.xml_files import Element
from yoloprep.model.dataset import Dataset
from yoloprep.sources import clips
from yoloprep.sources.source import Source

_EDGES = ("xtl", "ytl", "xbr", "ybr")
_EXPORT_AGAIN = "export it from CVAT again"


class Frame(NamedTuple):
    image: Element
    task: str  # the id of its task in a project, or ""
    video: str  # the stem of the task's video file, or ""
    number: int  # in that video, from 0


def with_clips(source: Source, dataset: Dataset, frames: Mapping[int, Frame]) -> Dataset:
    """Mark the images that are frames, given by row, and find the videos of those without files."""
    if not frames:
        return dataset
    names = dataset.images.clip.copy()
    numbers = dataset.images.frame.copy()
    videos = {}
    within = cache(source.within)
    for row, frame in frames.items():
        file = dataset.images.origin[row]
        names[row] = f"{within(file)} {frame.task}".strip()
        numbers[row] = frame.number
        if names[row] not in videos:
            videos[names[row]] = os.path.join(folder_of(file), frame.video or stem_of(file))
    return clips.with_frames(source, dataset.with_images(clip=names, frame=numbers), videos)


def has_tracks(root: Element) -> bool:
    return root.find("track") is not None


def frames_of(root: Element) -> list[Frame]:
    """Return every frame of every task in a file, with the shapes that show in it."""
    if root.find("image") is not None or root.find("track/track") is not None:
        raise BadFileError("unread-labels", f"has tracks in an unusual form; {_EXPORT_AGAIN}")
    tasks = root.findall("meta/project/tasks/task")
    if not tasks:
        return list(_task_frames(root.find("meta"), root.findall("track"), "", offset=0))
    tracks = defaultdict(list)
    for track in root.iterfind("track"):
        tracks[track.get("task_id", tasks[0].findtext("id"))].append(track)
    frames: list[Frame] = []
    offsets: dict[str, int] = defaultdict(int)  # a project numbers the frames of a subset through
    for task in tasks:
        name = task.findtext("id", "")
        subset = task.findtext("subset", "")
        frames += _task_frames(task, tracks.pop(name, []), name, offsets[subset])
        offsets[subset] += _stated(task, "start_frame") + _step(task) * _stated(task, "size")
    if tracks:
        raise BadFileError("bad-row", "has a track of a task that it does not list")
    return frames


def _task_frames(meta: Element, tracks: list[Element], task: str, offset: int) -> Iterator[Frame]:
    """Yield a task's frames. `offset` is what a project adds to their numbers."""
    meta = etree.Element("meta") if meta is None else meta
    last = max((_frame_of(shape) for track in tracks for shape in track), default=0) - offset
    start = _stated(meta, "start_frame")
    stop = _stated(meta, "stop_frame") or max(last, start + _stated(meta, "size") - 1)
    clips.require_few_frames(stop)
    numbers = range(start + offset, stop + offset + 1, _step(meta))
    shapes, deleted = _shapes_by_frame(tracks, numbers)
    size = {side: meta.findtext(f".//original_size/{side}", "0") for side in ("width", "height")}
    subset = meta.findtext(".//subset", "")
    video = name_of(meta.findtext(".//source", ""))
    for number in numbers:
        if number not in deleted:
            image = etree.Element("image", size, name=f"frame_{number:06d}", subset=subset)
            image.extend(shapes.get(number, ()))
            yield Frame(image, task, stem_of(video) or video, number - offset)


def _shapes_by_frame(
    tracks: list[Element], numbers: range
) -> tuple[dict[int, list[Element]], set[int]]:
    """Return the visible shapes of each frame, and the frames that were deleted in CVAT.

    CVAT writes a shape for every frame but those. Some tools write only the keyframes.
    """
    shapes = defaultdict(list)
    stated = set()
    gaps = []
    for track in tracks:
        own = sorted(track, key=_frame_of)
        for shape in own:
            stated.add(_frame_of(shape))
            if _is_visible(shape):
                _label(shape, track, numbers)
                shapes[_frame_of(shape)].append(shape)
        gaps += [
            pair for pair in pairwise(own) if _is_visible(pair[0]) and _between(*pair, numbers)
        ]
    if any(shape.get("keyframe") == "0" for track in tracks for shape in track):
        missed = {number for pair in gaps for number in _between(*pair, numbers)}
        if missed.isdisjoint(stated):
            return shapes, missed
    for before, after in gaps:
        for number in _between(before, after, numbers):
            shapes[number].append(_interpolated(before, after, number))
    return shapes, set()


def _label(shape: Element, track: Element, numbers: range) -> None:
    """Give a shape the label, group and id of its track."""
    if _frame_of(shape) not in numbers:
        message = f"has a shape in frame {_frame_of(shape)}, which is not among the task's frames"
        raise BadFileError("bad-row", message, shape.sourceline)
    shape.set("label", track.get("label", ""))
    shape.set("group_id", track.get("group_id", "0"))
    etree.SubElement(shape, "attribute", name="track").text = track.get("id")


def _between(before: Element, after: Element, numbers: range) -> range:
    return range(
        _frame_of(before) + numbers.step, min(_frame_of(after), numbers.stop), numbers.step
    )


def _interpolated(before: Element, after: Element, number: int) -> Element:
    """Return the box of a frame between two keyframes, which moves evenly as in CVAT."""
    is_turned = any(text.number(each.get("rotation", 0), "rotation") for each in (before, after))
    if before.tag != "box" or is_turned:
        message = f"lacks the frames between the keyframes of a <{before.tag}>; {_EXPORT_AGAIN}"
        raise BadFileError("bad-row", message, before.sourceline)
    share = (number - _frame_of(before)) / (_frame_of(after) - _frame_of(before))
    shape = copy.deepcopy(before)
    for edge in _EDGES:
        start, end = (text.number(each.get(edge), edge) for each in (before, after))
        shape.set(edge, repr(start + share * (end - start)))
    return shape


def _is_visible(shape: Element) -> bool:
    """A shape that is outside ends a run of frames. A skeleton says so on each of its points."""
    parts = shape.findall("points") if shape.tag == "skeleton" else [shape]
    is_outside = [
        part.get("outside", "0") != "0" and text.truth(part.get("outside")) for part in parts
    ]
    return not all(is_outside)


def _frame_of(shape: Element) -> int:
    return int(text.number(shape.get("frame"), "frame"))


def _stated(meta: Element, name: str) -> int:
    return int(text.number(meta.findtext(f".//{name}") or 0, name))


def _step(meta: Element) -> int:
    match = re.search(r"step\s*=\s*([1-9]\d{0,8})", meta.findtext(".//frame_filter", ""))
    return int(match[1]) if match else 1
