"""Read Label Studio's JSON: a list of tasks, each with an image and its annotations."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any
from urllib.parse import unquote

import msgspec
import numpy as np

from yoloprep.core.errors import BadFileError
from yoloprep.core.findings import counted
from yoloprep.files import text
from yoloprep.files.images import is_image
from yoloprep.files.json_files import decode_json, read_json
from yoloprep.formats.labelstudio import config
from yoloprep.formats.labelstudio.regions import Regions, Result
from yoloprep.formats.reader import Precedence, Reader
from yoloprep.geometry import transforms
from yoloprep.model.dataset import Dataset
from yoloprep.model.skeletons import Skeleton
from yoloprep.model.tables import UNSTATED
from yoloprep.sources import attach, class_lists, keypoints
from yoloprep.sources.collector import Collector, RawDataset
from yoloprep.sources.source import Source

_HEAD_BYTES = 1 << 16
_LIST_OF_OBJECTS = re.compile(r"\s*\[\s*\{")
_TELLING_KEY = re.compile(r'"(result|predictions)"\s*:\s*\[|"original_width"')
_LOCAL_FILE = re.compile(r"/data/local-files/?\?d=(.*)")
_UPLOAD_OR_HOST = re.compile(r"\A(\w+://[^/]*/|/)?data/upload/(\d+/)?|\A\w+://[^/]*/")
_NOMINAL_SIDE = 1000  # pixels, of an image whose size is not stated
_DECIMALS = 6  # of a pixel; more are the noise of percentages


class _Annotation(msgspec.Struct, gc=False):
    """An annotation or a prediction. Its results are decoded only if it is used."""

    result: msgspec.Raw = msgspec.Raw(b"null")
    was_cancelled: bool | None = None
    skipped: bool | None = None
    ground_truth: bool | None = None
    created_at: str | float | None = None
    updated_at: str | float | None = None

    def rank(self) -> tuple[bool, str]:
        """Greater is better: the ground truth, and then the latest."""
        return bool(self.ground_truth), str(self.updated_at or self.created_at or "")

    def results(self) -> list[Result]:
        return decode_json(self.result, list[Result] | None) or []


class _Task(msgspec.Struct, gc=False):
    data: dict[str, Any] | None = None
    meta: dict[str, Any] | None = None
    annotations: list[_Annotation] | None = None
    completions: list[_Annotation] | None = None  # the earlier name
    predictions: list[_Annotation | int] | None = None  # an export may have only their ids


def detect(source: Source) -> bool:
    return bool(_task_files(source, source.samples(".json")))


def read(source: Source) -> RawDataset:
    declared = config.found_in(source)
    collector = Collector(source.options, file_per_image=False)
    files = {}
    for path in _task_files(source, source.chosen[".json"]) or source.chosen[".json"]:
        try:
            files[path] = _tasks(path, source.options.encoding)
        except BadFileError as error:
            source.ledger.report(error.code, path, error.message, error.line)
    # In a project that people have worked on, a model's unreviewed guesses are no labels.
    all_tasks = (task for tasks in files.values() for task in tasks)
    by_people = any(task.annotations or task.completions for task in all_tasks)
    for collector.file, tasks in files.items():
        if not by_people and any(task.predictions for task in tasks):
            message = "has no annotations, so its predictions were read"
            source.ledger.report("predictions-read", collector.file, message)
        for task in tasks:
            _add_task(task, by_people, declared.skeletons, collector)
    dataset = attach.by_listed_name(source, collector.finish())
    source.ledger.absorb(collector.ledger)
    table = _class_table(source, dataset, declared.classes)
    if ((dataset.images.size == UNSTATED).all(axis=1) & (dataset.counts > 0)).any():
        return RawDataset(_in_fractions(dataset), table, fractions=True)
    return RawDataset(dataset.with_objects(box=dataset.objects.box.round(_DECIMALS)), table)


READER = Reader(
    name="labelstudio",
    detect=detect,
    read=read,
    suffix=".json",
    looks_for="a JSON list of tasks with results",
    lists_images=True,
    precedence=Precedence.EXPORT,
)


def _task_files(source: Source, paths: Iterable[str]) -> list[str]:
    def holds_tasks(path: str) -> bool:
        head = text.peek(path, source.options.encoding, _HEAD_BYTES)
        return bool(_LIST_OF_OBJECTS.match(head) and _TELLING_KEY.search(head))

    return list(filter(holds_tasks, paths))


def _tasks(path: str, encoding: str | None) -> list[_Task]:
    tasks: list[_Task] = read_json(path, encoding, list[_Task])
    if tasks and all(task.data is None for task in tasks):
        message = "holds Label Studio's JSON-MIN, which yoloprep does not read; export it as JSON"
        raise BadFileError("unread-labels", message)
    return tasks


def _image_name(task: _Task) -> str:
    """Return the path of a task's image, without what Label Studio or a server put around it."""
    links = {key: value for key, value in (task.data or {}).items() if isinstance(value, str)}
    names = {key: _path_in(link.strip()) for key, link in links.items()}
    images = [name for name in names.values() if is_image(name)]
    if config.IMAGE in names and (is_image(names[config.IMAGE]) or not images):
        return names[config.IMAGE]
    if len(set(images)) != 1:
        raise BadFileError("bad-row", f"a task names {counted(len(images), 'image')}, not one")
    return images[0]


def _path_in(link: str) -> str:
    if local := _LOCAL_FILE.search(link):
        return unquote(local[1])
    if link.startswith(("http://", "https://")):
        link = unquote(link.partition("?")[0])
    return _UPLOAD_OR_HOST.sub("", link)


def _add_task(
    task: _Task, by_people: bool, skeletons: Mapping[str, Skeleton], collector: Collector
) -> None:
    entries = (task.annotations or task.completions) if by_people else task.predictions
    done = [
        entry
        for entry in entries or ()
        if isinstance(entry, _Annotation) and not (entry.was_cancelled or entry.skipped)
    ]
    name = ""
    try:
        name = _image_name(task)
        *others, chosen = [each.results() for each in sorted(done, key=_Annotation.rank)] or [[]]
        size = _stated_size(task, chosen)
    except BadFileError as error:
        collector.begin(name)
        collector.refuse_image(BadFileError(error.code, error.message))
        return
    ledger = collector.ledger
    if not done:
        fate = "was skipped" if entries and by_people else "has not been labelled"
        ledger.report("unlabelled-task", collector.file, f"{name} {fate}")
        ledger.images_dropped["unlabelled-task"] += 1
        return
    if others:
        ledger.report("several-annotations", collector.file, f"{name} has {len(done)}")
        superseded = sum(len(Regions(results, skeletons)) for results in others)
        ledger.read += superseded
        ledger.drop("other-annotation", superseded)
    collector.begin(name, *size)
    width, height = size or (_NOMINAL_SIDE, _NOMINAL_SIDE)
    Regions(chosen, skeletons).add_to(collector, (width / 100, height / 100), bool(size))


def _stated_size(task: _Task, results: list[Result]) -> list[float]:
    """Return the image's width and height, or nothing. Our own tasks also have them in `meta`."""
    keys = ("original_width", "original_height")
    for result in results:
        if result.original_width and result.original_height:
            return text.numbers([result.original_width, result.original_height], keys)
    sides = [(task.meta or {}).get(key) for key in keys]
    return text.numbers(sides, keys) if all(sides) else []


def _in_fractions(dataset: Dataset) -> Dataset:
    """Return the objects in fractions of their images, since some sizes are yet to be read."""
    sizes = np.where(dataset.images.size > 0, dataset.images.size, _NOMINAL_SIDE)
    matrices = np.array([transforms.zoom(x, y) for x, y in (1 / sizes).tolist()])
    return replace(dataset, objects=dataset.objects.moved(matrices[dataset.objects.image]))


def _class_table(source: Source, dataset: Dataset, declared: list[str]) -> tuple[str, ...]:
    """Return the configuration's classes, followed by any that only keypoints gave."""
    if not declared:
        return class_lists.table_beside(source, dataset)
    fitted = [name for name in dataset.skeletons if name == keypoints.UNNAMED_CLASS]
    return tuple(class_lists.own_or_given(source, list(dict.fromkeys(declared + fitted))))
