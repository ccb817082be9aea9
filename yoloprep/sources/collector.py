"""Gathers what a parser finds, object by object, into columns."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from yoloprep.core.arrays import column, owners
from yoloprep.core.errors import BadFileError
from yoloprep.core.findings import Ledger
from yoloprep.files.text import clean_name
from yoloprep.geometry.outlines import Outlines
from yoloprep.model.dataset import UNSTATED, Dataset, Images, Objects
from yoloprep.settings.options import SourceOptions
from yoloprep.sources.source import Source

Ring = Sequence[float]  # x, y, x, y, ...
NO_BOX = (np.nan,) * 4  # for an object whose outline gives its box


@dataclass(frozen=True)
class RawDataset:
    """A source as its reader found it, before its labels have met their images' headers."""

    dataset: Dataset
    table: tuple[str, ...] = ()  # the classes that the source declares, if it does
    fractions: bool = False  # coordinates are fractions of the image, not pixels


def outlines_of(objects: Sequence[Sequence[Ring]]) -> Outlines:
    rings = list(chain.from_iterable(objects))
    sizes = np.fromiter(map(len, rings), np.int64, len(rings))
    points = np.fromiter(chain.from_iterable(rings), float, sizes.sum()).reshape(-1, 2)
    return Outlines(points, sizes // 2, np.fromiter(map(len, objects), np.int32, len(objects)))


def keypoints_of(objects: Sequence[Sequence[float]]) -> Any:
    most = max(map(len, objects), default=0)
    padded = [[*values, *[0] * (most - len(values))] for values in objects] if most else []
    return np.array(padded, float).reshape(len(objects), most // 3, 3)


_RAGGED: dict[str, Callable[[Any], Any]] = {"outline": outlines_of, "keypoints": keypoints_of}


class _Classes(dict[str | None, int]):
    """The label for each way that a name is written."""

    def __init__(self) -> None:
        self.names: dict[str, int] = {}

    def __missing__(self, written: str | None) -> int:
        if not (name := clean_name(written or "")):
            raise BadFileError("bad-row", "an object has no class name")
        return self.setdefault(written, self.names.setdefault(name, len(self.names)))


class Collector:
    def __init__(self, options: SourceOptions, *, file_per_image: bool = True) -> None:
        self.options, self.ledger = options, Ledger()
        self._file_per_image = file_per_image
        self.file = ""
        self._names: list[str] = []
        self._origins: list[str] = []
        self._sizes: list[float] = []
        self._condemned: list[int] = []
        self._firsts: list[int] = []  # of each image's objects
        self._labels: list[int] = []
        self._lines: list[int] = []
        self._boxes: list[float] = []
        self._rarer: dict[str, dict[int, Any]] = defaultdict(dict)
        self._classes = _Classes()

    def __len__(self) -> int:
        return len(self._names)

    def begin(self, name: str = "", width: float = UNSTATED, height: float = UNSTATED) -> None:
        """The objects that follow belong to this image."""
        self._names.append(name)
        self._origins.append(self.file)
        self._sizes += width, height
        self._firsts.append(len(self._labels))

    def add(
        self,
        name: str | None,
        box: Ring,
        line: int,
        *,
        difficult: bool = False,
        truncated: bool = False,
        score: float | None = None,
        outline: Sequence[Ring] = (),
        keypoints: Sequence[float] = (),
    ) -> None:
        row = len(self._labels)
        self._labels.append(self._classes[name])
        self._lines.append(line)
        self._boxes += box
        if difficult:
            self._rarer["difficult"][row] = True
        if truncated:
            self._rarer["truncated"][row] = True
        if score is not None:
            self._rarer["score"][row] = score
        if outline:
            self._rarer["outline"][row] = outline
        if keypoints:
            self._rarer["keypoints"][row] = keypoints

    def add_boxes(self, names: Sequence[str], boxes: Iterable[float]) -> None:
        """A file with a bare box on every line."""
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
        self.leave_out("not-a-region")
        self.ledger.report("not-a-region", self.file, f"{name!r} is drawn as {kind}", line)

    def reject(self, error: BadFileError, line: int) -> None:
        """An unusable object spoils its image, where it would otherwise pass for background."""
        self.leave_out("bad-file")
        self._condemn(error, line)

    def _condemn(self, error: BadFileError, line: int = 0) -> None:
        self.ledger.report(error.code, self.file, error.message, error.line or line)
        self._condemned.append(len(self) - 1)

    def parse(self, parser: Parser, file: str) -> None:
        self.file, before = file, len(self._names)
        try:
            parser(file, self)
        except BadFileError as error:
            if len(self) == before:
                self.begin()
            self._condemn(error)

    def finish(self) -> Dataset:
        count = len(self._labels)
        self.ledger.read += count
        images = Images.of(
            len(self),
            stated_name=column(self._names),
            origin=column(self._origins),
            size=np.rint(self._sizes).astype(np.int64).reshape(-1, 2),
        )
        images.usable[self._condemned] = False
        columns: dict[str, Any] = {
            "image": owners(np.diff([*self._firsts, count])),
            "label": np.array(self._labels, np.int32),
            "line": np.array(self._lines, np.int32),
            "box": np.fromiter(self._boxes, float, 4 * count).reshape(-1, 4),
        }
        for key, given in self._rarer.items():
            if gather := _RAGGED.get(key):
                columns[key] = gather([given.get(row, ()) for row in range(count)])
            else:
                columns[key] = np.full(count, Objects.BLANKS[key])
                columns[key][list(given)] = list(given.values())
        if "outline" in columns:
            box = columns["box"]
            columns["box"] = np.where(np.isnan(box), columns["outline"].extents(box), box)
        return Dataset(tuple(self._classes.names), images, Objects.of(count, **columns))


Parser = Callable[[str, Collector], None]


def collect(source: Source, parser: Parser, files: Sequence[str]) -> Dataset:
    """Parse label files on every core."""
    parse = partial(_collect, parser, source.options)
    parts = source.context.workers.batches("Reading labels", parse, files) or [parse([])]
    for _, ledger in parts:
        source.ledger.absorb(ledger)
    return Dataset.concat([dataset for dataset, _ in parts])


def _collect(
    parser: Parser, options: SourceOptions, files: Sequence[str]
) -> tuple[Dataset, Ledger]:
    collector = Collector(options)
    for file in files:
        collector.parse(parser, file)
    return collector.finish(), collector.ledger
