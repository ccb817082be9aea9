"""Gather what a parser finds, object by object, into columns."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from yoloprep.core.arrays import Array, column, owners
from yoloprep.core.errors import BadFileError
from yoloprep.core.findings import Ledger
from yoloprep.files.text import clean_name
from yoloprep.geometry.outlines import Outlines
from yoloprep.model.dataset import Dataset
from yoloprep.model.skeletons import Skeleton
from yoloprep.model.tables import UNSTATED, Images, Objects
from yoloprep.settings.options import SourceOptions
from yoloprep.sources.keypoints import Keypoint, LooseKeypoints, PointShape, assigned
from yoloprep.sources.source import Source

Ring = Sequence[float]  # x, y, x, y, ...
NO_BOX = (np.nan,) * 4  # for an object whose outline gives its box


@dataclass(frozen=True)
class RawDataset:
    """A source as its reader found it, before its images' headers have been read."""

    dataset: Dataset
    table: tuple[str, ...] = ()  # the classes that the source declares, if it does
    fractions: bool = False  # coordinates are fractions of the image, not pixels

    def with_units(self) -> Dataset:
        """Return the dataset, with `images.in_fractions` set if that holds for all of it."""
        if not self.fractions:
            return self.dataset
        return self.dataset.with_images(in_fractions=np.ones(len(self.dataset.images), bool))


def outlines_of(objects: Sequence[Sequence[Ring]]) -> Outlines:
    """Pack each object's rings into one column."""
    rings = list(chain.from_iterable(objects))
    sizes = np.fromiter(map(len, rings), np.int64, len(rings))
    points = np.fromiter(chain.from_iterable(rings), float, sizes.sum()).reshape(-1, 2)
    return Outlines(points, sizes // 2, np.fromiter(map(len, objects), np.int32, len(objects)))


def keypoints_of(objects: Sequence[Sequence[float]]) -> Array:
    """Pack each object's x, y, flag, ... into (N, K, 3), padded with zeros."""
    most = max(map(len, objects), default=0)
    padded = [[*values, *[0] * (most - len(values))] for values in objects] if most else []
    return np.array(padded, float).reshape(len(objects), most // 3, 3)


_PACKERS: dict[str, Callable[[Any], Any]] = {"outline": outlines_of, "keypoints": keypoints_of}


class _Classes(dict[str | None, int]):
    """Gives the label for each spelling of a name, and numbers new classes as they come."""

    def __init__(self) -> None:
        self.names: dict[str, int] = {}

    def __missing__(self, written: str | None) -> int:
        name = clean_name(written or "")
        if not name:
            raise BadFileError("bad-row", "an object has no class name")
        self[written] = self.names.setdefault(name, len(self.names))
        return self[written]


class Collector:
    """Takes images and objects from a parser, and makes a Dataset of them.

    A parser calls `begin` for each image, then one of `add`, `add_points`, `leave_out`,
    `not_a_region` and `reject` for each of its shapes. It raises BadFileError for a file that it
    cannot read.
    """

    def __init__(self, options: SourceOptions, *, file_per_image: bool = True) -> None:
        self.options = options
        self.ledger = Ledger()
        self._file_per_image = file_per_image
        self.file = ""  # the one that is being parsed
        self._names: list[str] = []
        self._origins: list[str] = []
        self._sizes: list[float] = []
        self._unusable_rows: list[int] = []
        self._first_objects: list[int] = []  # the row of each image's first object
        self._labels: list[int] = []
        self._lines: list[int] = []
        self._boxes: list[float] = []
        self._optional: dict[str, dict[int, Any]] = defaultdict(dict)  # by column, then row
        self._classes = _Classes()
        self.loose = LooseKeypoints()

    def __len__(self) -> int:
        """Count the images so far."""
        return len(self._names)

    def begin(self, name: str = "", width: float = UNSTATED, height: float = UNSTATED) -> None:
        """Start an image, with the file name and the size in pixels that its labels state."""
        self._names.append(name)
        self._origins.append(self.file)
        self._sizes += width, height
        self._first_objects.append(len(self._labels))

    def add(
        self,
        name: str | None,
        box: Ring,
        line: int,
        *,
        difficult: bool = False,
        truncated: bool = False,
        crowd: bool = False,
        score: float | None = None,
        track: int | None = None,
        outline: Sequence[Ring] = (),
        keypoints: Sequence[float] = (),
        group: Hashable = None,
    ) -> None:
        """Add an object to the current image.

        `box` is x1, y1, x2, y2, or NO_BOX to fit one to the outline. `keypoints` is x, y, flag
        for each. `line` is the object's line in its file, or 0. `group` ties it to the shapes of
        `add_points` in the same image.
        """
        row = len(self._labels)
        self._labels.append(self._classes[name])
        self._lines.append(line)
        self._boxes += box
        if difficult:
            self._optional["difficult"][row] = True
        if truncated:
            self._optional["truncated"][row] = True
        if crowd:
            self._optional["crowd"][row] = True
        if score is not None:
            self._optional["score"][row] = score
        if track is not None:
            self._optional["track"][row] = track
        if outline:
            self._optional["outline"][row] = outline
        if keypoints:
            self._optional["keypoints"][row] = keypoints
        if group is not None:
            self.loose.groups[row] = group

    def add_points(
        self,
        label: str,
        points: Sequence[Keypoint],
        line: int,
        *,
        group: Hashable = None,
        skeleton: Skeleton | None = None,
    ) -> None:
        """Add a shape of one or more keypoints, whose object `keypoints.assigned` will find."""
        label = clean_name(label)
        points = [Keypoint(clean_name(name), x, y, flag) for name, x, y, flag in points]
        if not label:
            raise BadFileError("bad-row", "a point has no name")
        self.loose.shapes.append(PointShape(len(self) - 1, label, points, line, group, skeleton))

    def add_boxes(self, names: Sequence[str], boxes: Iterable[float]) -> None:
        """Add the objects of a file with a bare box on every line. `boxes` has 4 values each."""
        self._labels += map(self._classes.__getitem__, names)
        self._lines += range(1, len(names) + 1)
        self._boxes += boxes

    def leave_out(self, reason: str) -> None:
        """Count an object that can have no label. Its image can then be no background."""
        name = "" if self._file_per_image else self._names[-1]
        self.ledger.incomplete.add((self.file, name))
        self.ledger.read += 1
        self.ledger.drop(reason, 1)

    def not_a_region(self, name: str | None, kind: str, line: int) -> None:
        """Leave out and report a shape without an area, such as a point or a line."""
        self.leave_out("not-a-region")
        self.ledger.report("not-a-region", self.file, f"{name!r} is drawn as {kind}", line)

    def reject(self, error: BadFileError, line: int) -> None:
        """Report a faulty object, and refuse its image, where it would pass for background."""
        self.leave_out("bad-file")
        self.refuse_image(error, line)

    def refuse_image(self, error: BadFileError, line: int = 0) -> None:
        """Report a fault that makes the current image unusable."""
        message = error.message
        if not self._file_per_image and self._names[-1] and not (error.line or line):
            message += f" (image {self._names[-1]})"
        self.ledger.report(error.code, self.file, message, error.line or line)
        self._unusable_rows.append(len(self) - 1)

    def parse(self, parser: Parser, file: str) -> None:
        """Run a parser on a file. If it fails, the last image that it began is unusable."""
        self.file = file
        images_before = len(self._names)
        try:
            parser(file, self)
        except BadFileError as error:
            if len(self) == images_before:
                self.begin()
            self.refuse_image(error)

    def finish(self) -> Dataset:
        """Return all that was collected, and count its objects in the ledger."""
        return assigned(self.without_loose(), self.loose, self.options.task, self.ledger)

    def without_loose(self) -> Dataset:
        """Do as `finish` does, but leave the loose keypoints to the caller."""
        self.ledger.read += len(self._labels)
        images = Images.of(
            len(self),
            stated_name=column(self._names),
            origin=column(self._origins),
            size=np.rint(self._sizes).astype(np.int64).reshape(-1, 2),
        )
        images.usable[self._unusable_rows] = False
        return Dataset(tuple(self._classes.names), images, self._objects())

    def _objects(self) -> Objects:
        count = len(self._labels)
        columns: dict[str, Any] = {
            "image": owners(np.diff([*self._first_objects, count])),
            "label": np.array(self._labels, np.int32),
            "line": np.array(self._lines, np.int32),
            "box": np.fromiter(self._boxes, float, 4 * count).reshape(-1, 4),
        }
        for key, given in self._optional.items():
            if key in _PACKERS:
                columns[key] = _PACKERS[key]([given.get(row, ()) for row in range(count)])
            else:
                columns[key] = np.full(count, Objects.BLANKS[key])
                columns[key][list(given)] = list(given.values())
        if "outline" in columns:
            box = columns["box"]
            columns["box"] = np.where(np.isnan(box), columns["outline"].extents(box), box)
        return Objects.of(count, **columns)


Parser = Callable[[str, Collector], None]


def collect(
    source: Source, parser: Parser, files: Sequence[str], *, file_per_image: bool = True
) -> Dataset:
    """Parse label files on every core. The parser must be picklable."""
    parse = partial(_collect_batch, parser, source.options, file_per_image)
    parts = source.context.workers.batches("Reading labels", parse, files) or [parse([])]
    for _, _, ledger in parts:
        source.ledger.absorb(ledger)
    whole = Dataset.concat([dataset for dataset, _, _ in parts])
    loose = LooseKeypoints.concat((dataset, loose) for dataset, loose, _ in parts)
    return assigned(whole, loose, source.options.task, source.ledger)


def _collect_batch(
    parser: Parser, options: SourceOptions, file_per_image: bool, files: Sequence[str]
) -> tuple[Dataset, LooseKeypoints, Ledger]:
    collector = Collector(options, file_per_image=file_per_image)
    for file in files:
        collector.parse(parser, file)
    return collector.without_loose(), collector.loose, collector.ledger
