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
from yoloprep.files.paths import by_folder, folder_of, name_of, stem_of
from yoloprep.files.xml_files import Element
from yoloprep.model.dataset import Dataset
from yoloprep.sources import clips
from yoloprep.sources.source import Source

_EDGES = ("xtl", "ytl", "xbr", "ybr")
_FRAME_NAME = "frame_{:06d}"
_HELD = "held"  # our mark on a shape that is repeated after its track's last keyframe
_EXPORT_AGAIN = "export it from CVAT again"


class Frame(NamedTuple):
    image: Element
    task: str  # the id of its task in a project, or ""
    video: str  # the stem of the task's video file, or ""
    number: int  # in that video, from 0
    open_track: str  # the label of a track that shows here only because it never ends, or ""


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
    _report_open_tracks(source, dataset, frames)
    dataset = _refuse_shifted(source, dataset.with_images(clip=names, frame=numbers), frames)
    return clips.with_frames(source, dataset, videos)


def _report_open_tracks(source: Source, dataset: Dataset, frames: Mapping[int, Frame]) -> None:
    """Report the first frame of each file in which a track is held."""
    first_held: dict[str, Frame] = {}
    for row, frame in frames.items():
        if frame.open_track:
            first_held.setdefault(dataset.images.origin[row], frame)
    for file, frame in first_held.items():
        message = f"has a track of {frame.open_track!r} that is held from frame {frame.number} on"
        source.ledger.report("open-track", file, message)


def _refuse_shifted(source: Source, dataset: Dataset, frames: Mapping[int, Frame]) -> Dataset:
    """Refuse the clips whose image files may count from 1, as ffmpeg's do.

    Their folder has no frame 0, but has frame 1 and the frame after the last.
    """
    images = dataset.images
    usable = images.usable.copy()
    rows_of_clip = clips.rows_by_clip(images)
    row_of_path = {images.path[row]: row for row in frames if images.path[row]}
    for folder, paths in by_folder(sorted(row_of_path)).items():
        files = source.image_folders.get(folder, [])
        stems = {stem_of(file).lower() for file in files}
        rows = [row_of_path[path] for path in paths]
        of_clips = [row for clip in set(images.clip[rows]) for row in rows_of_clip[clip]]
        last = max(int(name.removeprefix("frame_")) for name in images.stated_name[of_clips])
        zero, one, beyond = map(_FRAME_NAME.format, (0, 1, last + 1))
        if zero not in stems and one in stems and beyond in stems:
            message = f"has {beyond} but no {zero}, while the labels' frames end at {last}"
            source.ledger.report("ambiguous-frames", folder, message)
            source.left_out.update(files)
            usable[of_clips] = False
    return dataset.with_images(usable=usable)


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
    shapes, deleted = _shapes_by_frame(tracks, numbers, stop)
    size = {side: meta.findtext(f".//original_size/{side}", "0") for side in ("width", "height")}
    subset = meta.findtext(".//subset", "")
    video = name_of(meta.findtext(".//source", ""))
    for number in numbers:
        if number not in deleted:
            image = etree.Element("image", size, name=_FRAME_NAME.format(number), subset=subset)
            image.extend(shapes.get(number, ()))
            held = next((shape.get("label") for shape in image if shape.get(_HELD)), "")
            yield Frame(image, task, stem_of(video) or video, number - offset, held)


def _shapes_by_frame(
    tracks: list[Element], numbers: range, stop: int
) -> tuple[dict[int, list[Element]], set[int]]:
    """Return the visible shapes of each frame, and the frames that were deleted in CVAT.

    CVAT writes a shape for every frame but those. Some tools write only the keyframes.
    `stop` is the task's stop_frame.
    """
    shapes = defaultdict(list)
    stated = set()
    gaps = []
    last_shapes = []  # of the tracks that never end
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
        if _is_open(own, numbers.step, stop):
            last_shapes.append(own[-1])
    if any(shape.get("keyframe") == "0" for track in tracks for shape in track):
        missed = {number for pair in gaps for number in _between(*pair, numbers)}
        missed.update(number for shape in last_shapes for number in _after(shape, numbers))
        if missed.isdisjoint(stated):
            return shapes, missed
    for before, after in gaps:
        for number in _between(before, after, numbers):
            shapes[number].append(_interpolated(before, after, number))
    for shape in last_shapes:
        for number in _after(shape, numbers):
            held = copy.deepcopy(shape)
            held.set(_HELD, "1")
            shapes[number].append(held)
    return shapes, set()


def _is_open(track: list[Element], step: int, stop: int) -> bool:
    """Tell whether a track's last shape stays until the last frame, as it does in CVAT.

    CVAT exports a shape of one frame as a track, which it ends only before the frame `stop`.
    """
    if len(track) == 1 and _frame_of(track[0]) + step >= stop:
        return False
    return bool(track) and _is_visible(track[-1])


def _after(shape: Element, numbers: range) -> range:
    return range(_frame_of(shape) + numbers.step, numbers.stop, numbers.step)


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
