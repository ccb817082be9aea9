"""Refuse an output that would replace, hide or join the files of a source."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from yoloprep.core.errors import UsageError
from yoloprep.core.findings import short_path
from yoloprep.files.folder import STATE, is_signed
from yoloprep.files.paths import by_folder
from yoloprep.files.run_record import RUN_RECORD
from yoloprep.formats.yolo import description as yolo_description
from yoloprep.model.dataset import Dataset
from yoloprep.settings.options import SourceOptions, StrPath
from yoloprep.sources import folder_names


def require_apart(inputs: Iterable[StrPath | None], out: StrPath) -> None:
    """Refuse an OUT that is or holds an input, which writing could replace."""
    if not os.fspath(out):
        raise UsageError("-o is empty; name the folder to write, as in -o data")
    real_out = os.path.realpath(out)
    for path in filter(None, inputs):
        if Path(os.path.realpath(path)).is_relative_to(real_out):
            raise UsageError(
                f"the output would overwrite the input {os.fspath(path)}; give -o another folder"
            )


def skippable(out: StrPath | None) -> str | None:
    """Return the real path of OUT, if it holds nothing that a reader of the source needs."""
    if not out or any(_users_files(out)):
        return None
    return os.path.realpath(out)


def require_own_folder(dataset: Dataset, out: StrPath, options: SourceOptions) -> None:
    """Refuse a folder that holds a part of the source, or lies in one of its splits."""
    if os.path.isdir(out):
        files = [*filter(None, dataset.images.path), *dict.fromkeys(dataset.images.origin)]
        require_apart([*by_folder(files), *filter(os.path.islink, files)], out)
    if _paths_in_source(dataset, out, options):
        hidden = next(_users_files(out), None)  # readers pass an output by
        if hidden:
            raise _refusal(out, f"would hide {short_path(hidden)} from later runs")
    require_outside_splits(dataset, out, options)


def require_outside_splits(dataset: Dataset, out: StrPath, options: SourceOptions) -> None:
    """Refuse a file or folder that a trainer would take for a part of one of the splits."""
    for place in _described_places(dataset, options):
        if _path_within(place, out) or _path_within(out, place):
            raise _refusal(
                out, f"would become part of {short_path(place)}, which is a split of the source"
            )
    for path in _paths_in_source(dataset, out, options):
        if folder_names.split_of_folder(str(path.parent)) is not None:
            raise _refusal(out, "would become part of a split of the source")


def require_apart_from_images(dataset: Dataset, picture: str, options: SourceOptions) -> None:
    """Refuse to save a picture where later runs would take it for one of the source's images."""
    require_outside_splits(dataset, picture, options)
    folders = by_folder(filter(None, dataset.images.path))
    is_beside_images = os.path.realpath(os.path.dirname(picture)) in map(os.path.realpath, folders)
    is_only_image = not folders and _paths_in_source(dataset, picture, options)
    if is_beside_images or is_only_image:
        raise _refusal(picture, "would be taken for an image of the source")


def _refusal(out: StrPath, harm: str) -> UsageError:
    name = short_path(os.path.abspath(out))
    return UsageError(f"{name} {harm}; choose a place outside the source")


def _users_files(out: StrPath) -> Iterator[str]:
    """Yield the visible files that yoloprep did not write. An output of ours has none."""
    if any(os.path.exists(os.path.join(out, name)) for name in (RUN_RECORD, STATE)):
        return
    for folder, subfolders, names in os.walk(os.path.abspath(out), followlinks=True):
        subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
        paths = (os.path.join(folder, name) for name in sorted(names) if not name.startswith("."))
        yield from (path for path in paths if not is_signed(path))


def _paths_in_source(dataset: Dataset, out: StrPath, options: SourceOptions) -> list[Path]:
    """Return OUT, relative to each of the source's folders that it lies in."""
    folders = filter(None, [*dataset.roots, options.images_dir])
    paths = (_path_within(folder, out) for folder in folders)
    return [path for path in paths if path is not None]


def _path_within(folder: StrPath, path: StrPath) -> Path | None:
    """Return the path relative to the folder, if it lies there as written or through links."""
    for resolve in (os.path.abspath, os.path.realpath):
        resolved = Path(resolve(path))
        if resolved.is_relative_to(resolve(folder)):
            return resolved.relative_to(resolve(folder))
    return None


def _described_places(dataset: Dataset, options: SourceOptions) -> Iterator[str]:
    """Yield the folders and lists that the description of a YOLO source names."""
    if not any(origin.lower().endswith(".txt") for origin in dataset.images.origin):
        return  # a data.yaml beside labels of another format may well describe OUT
    for root in dataset.roots:
        for name in sorted(os.listdir(root)):
            if name.lower().endswith(yolo_description.SUFFIXES) and not name.startswith("."):
                yield from yolo_description.named_places(os.path.join(root, name), options.encoding)
