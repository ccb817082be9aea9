"""The table of images and the table of objects, as NumPy columns with a row for each.

Coordinates are absolute and continuous, in [0, width] × [0, height] of the upright image.
"""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np

from yoloprep.core.arrays import Array, constant, is_constant
from yoloprep.geometry import boxes
from yoloprep.geometry.outlines import Outlines
from yoloprep.geometry.transforms import move_points

SPLITS = ("train", "val", "test")
TRAIN, VAL, TEST = range(3)
UNLISTED = -1  # as a split: the source has split lists, and this image is in none
UNSTATED = -1  # as a side: the format does not declare sizes
NO_TRACK = -1  # as a track: the object has no id
LEAST_KEYPOINT_CONFIDENCE = 0.5  # for a predicted keypoint to count as visible


@dataclass(frozen=True, eq=False)
class Table:
    """Columns of equal length."""

    BLANKS: ClassVar[dict[str, Any]]  # each column's value for a row that states none

    @classmethod
    def of(cls, count: int, **columns: Any) -> Self:
        """Return a table of `count` rows with the given columns, and blank values in the others."""
        for name, blank in cls.BLANKS.items():
            if name not in columns:
                columns[name] = np.full((count, *blank.shape), blank)
        return cls(**columns)

    @classmethod
    def concat(cls, parts: Sequence[Self]) -> Self:
        """Return the rows of all parts, one part after another."""

        names = parts[0].columns()
        return cls(**{name: _joined([getattr(part, name) for part in parts]) for name in names})

    def columns(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}

    def take(self, rows: Array) -> Self:
        """Return these rows, in this order."""
        return type(self)(**{name: _taken(values, rows) for name, values in self.columns().items()})


def _joined(columns: list[Any]) -> Any:
    """Return the columns of several tables as one. Constant ones of one value stay constant."""
    if isinstance(columns[0], Outlines):
        return Outlines.concat(columns)
    filled = [values for values in columns if len(values)]
    if all(map(is_constant, filled)) and len({values[:1].tobytes() for values in filled}) == 1:
        return constant(filled[0][:1], sum(map(len, filled)))
    return np.concatenate(columns)


def _taken(values: Any, rows: Array) -> Any:
    """Return these rows of a column. A constant one stays constant."""
    if isinstance(values, Outlines):
        return values[rows]
    if is_constant(values) and len(rows) <= len(values):
        return values[: len(rows)]
    return values.take(rows, axis=0)


@dataclass(frozen=True, eq=False)
class Images(Table):
    """What is known of each image, without its pixels."""

    key: Array  # its path within its source, with forward slashes; it never changes
    stated_name: Array  # as the labels call it
    name: Array  # its file name in the output; "" until the dataset is prepared
    path: Array  # of the image file; "" when there is none
    origin: Array  # the label file that describes it
    size: Array  # (N, 2): upright width and height, in pixels
    split: Array  # index into SPLITS
    source: Array  # index into Dataset.roots
    orientation: Array  # EXIF, 1 to 8
    turn_is_disputed: Array  # whether even loaders that apply EXIF disagree about it
    bits: Array  # how many bits of a 16-bit file's samples are in use; 0 for an 8-bit file
    bands: Array  # the grey pages of a multi-page TIFF; 1 for any other image
    unlabelled: Array  # the (M, 4) boxes of objects that were dropped but still show, or None
    file_stat: Array  # (N, 2): the file's length in bytes, and time of change in nanoseconds
    linkable: Array  # false where a trainer would rewrite the file
    in_fractions: Array  # true while its objects are still in fractions of its size
    usable: Array  # false once an error has been reported for it
    id: Array  # in a COCO source; its row in a tensor source; or None
    number: Array  # position within its split
    clip: Array  # the video that it is a frame of, by a name unique among sources; or ""
    frame: Array  # its position in that video, from 0
    provenance: Array  # a ProvenanceRecord if yoloprep made the image, or None

    BLANKS: ClassVar = {
        **dict.fromkeys(("key", "stated_name", "name", "path", "origin"), np.array("", object)),
        "size": np.full(2, UNSTATED),
        "split": np.int8(TRAIN),
        "source": np.int32(0),
        "orientation": np.int8(1),
        "turn_is_disputed": np.False_,
        "bits": np.int8(0),
        "bands": np.int32(1),
        "unlabelled": np.array(None),
        "file_stat": np.zeros(2, np.int64),
        "linkable": np.True_,
        "in_fractions": np.False_,
        "usable": np.True_,
        "id": np.array(None),
        "number": np.int64(0),
        "clip": np.array("", object),
        "frame": np.int64(0),
        "provenance": np.array(None),
    }

    def __len__(self) -> int:
        return len(self.name)


@dataclass(frozen=True, eq=False)
class Objects(Table):
    """Each object's class, shapes and flags. The objects of one image are consecutive.

    A flag or number that no object states is a read-only `constant` column, which costs nothing.
    """

    image: Array  # row in Images; ascending
    label: Array  # index into Dataset.classes
    box: Array  # (N, 4): x1, y1, x2, y2
    line: Array  # in the label file, or 0
    difficult: Array
    truncated: Array
    crowd: Array
    score: Array  # NaN where there is none
    track: Array  # the id that follows it through a video, from 0; or NO_TRACK
    area: Array  # as a COCO source states it, or NaN
    mask: Array  # a COCO RLE that has not been traced into an outline, or None
    keypoints: Array  # (N, K, 3): x, y, visibility; K is 0 without keypoints
    outline: Outlines

    BLANKS: ClassVar = {
        "image": np.int64(0),
        "label": np.int32(0),
        "box": np.zeros(4),
        "line": np.int32(0),
        **dict.fromkeys(("difficult", "truncated", "crowd"), np.False_),
        **dict.fromkeys(("score", "area"), np.float64("nan")),
        "track": np.int64(NO_TRACK),
        "mask": np.array(None),
        "keypoints": np.zeros((0, 3)),
    }

    @classmethod
    def of(cls, count: int, **columns: Any) -> Self:
        blanks = {
            name: constant(blank, count)
            for name, blank in cls.BLANKS.items()
            if name not in columns and not blank.ndim
        }
        return super().of(count, **{"outline": Outlines.none(count), **blanks, **columns})

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle a constant column as its one value, where NumPy would write every row."""
        columns = self.columns()
        values = {name: column[:1] for name, column in columns.items() if is_constant(column)}
        return _unpickled, (len(self), columns | values, list(values))

    def writable(self) -> Self:
        """Return the objects with an ordinary array in place of each constant column."""
        columns = self.columns().items()
        return replace(self, **{name: each.copy() for name, each in columns if is_constant(each)})

    @classmethod
    def concat(cls, parts: Sequence[Self]) -> Self:
        most = max(part.keypoints.shape[1] for part in parts)
        return super().concat([part.with_keypoints(most) for part in parts])

    def __len__(self) -> int:
        return len(self.image)

    def with_keypoints(self, count: int) -> Self:
        """Return the objects cut to `count` keypoints each, or padded with unlabelled ones."""
        kept = self.keypoints[:, :count]
        if count == self.keypoints.shape[1]:
            return self
        return replace(self, keypoints=np.pad(kept, [(0, 0), (0, count - kept.shape[1]), (0, 0)]))

    def moved(self, matrices: Array) -> Self:
        """Return the objects transformed by (N, 9) matrices, one for each.

        The boxes are right only for matrices that keep the axes upright.
        """
        corners = move_points(self.box.reshape(-1, 2, 2), matrices[:, None])
        outline = self.outline
        keypoints = self.keypoints.copy()
        if len(outline.points):
            outline = outline.at(
                move_points(outline.points, matrices.repeat(outline.point_counts, 0))
            )
        if keypoints.size:
            keypoints[..., :2] = move_points(keypoints[..., :2], matrices[:, None])
            keypoints[keypoints[..., 2] == 0] = 0
        return replace(
            self,
            box=boxes.ordered(corners.reshape(-1, 4)),
            outline=outline,
            keypoints=keypoints,
            area=np.full(len(self), np.nan),
        )


def _unpickled(count: int, columns: dict[str, Any], constants: list[str]) -> Objects:
    for name in constants:
        columns[name] = constant(columns[name], count)
    return Objects(**columns)
