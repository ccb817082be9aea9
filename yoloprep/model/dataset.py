"""The one model that every format reads into and writes from.

Coordinates are absolute and continuous, in [0, width] × [0, height] of the upright image.
"""

import dataclasses
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from yoloprep.core.arrays import Array, column, keeps_all, offsets, owners, spans
from yoloprep.core.findings import Ledger
from yoloprep.geometry import boxes
from yoloprep.geometry.outlines import Outlines
from yoloprep.geometry.transforms import move_points
from yoloprep.settings.options import SplitRule

SPLITS = ("train", "val", "test")
TRAIN, VAL, TEST = range(3)
_ALL = slice(None)
UNLISTED = -1  # the source has split lists, and this image is in none
UNSTATED = -1  # as a side: the format does not declare sizes
LEAST_KEYPOINT_CONFIDENCE = 0.5  # for a predicted keypoint to count as visible
# Objects that are dropped for these reasons are of a wanted class, and still in the picture.
_LEFT_IN_VIEW = ("crowd", "difficult", "low-score", "min-box")


@dataclass(frozen=True, eq=False)
class Table:
    """Columns of equal length."""

    BLANKS: ClassVar[dict[str, Any]]

    @classmethod
    def of(cls, count: int, **columns: Any) -> Self:
        """A table of the given columns; the others are blank."""
        for name, blank in cls.BLANKS.items():
            if name not in columns:
                columns[name] = np.full((count, *blank.shape), blank)
        return cls(**columns)

    @classmethod
    def concat(cls, parts: Sequence[Self]) -> Self:
        def join(columns: list[Any]) -> Any:
            if isinstance(columns[0], Outlines):
                return Outlines.concat(columns)
            return np.concatenate(columns)

        names = parts[0].columns()
        return cls(**{name: join([getattr(part, name) for part in parts]) for name in names})

    def columns(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}

    def take(self, rows: Array) -> Self:
        def taken(values: Any) -> Any:
            return values[rows] if isinstance(values, Outlines) else values.take(rows, axis=0)

        return type(self)(**{name: taken(values) for name, values in self.columns().items()})


@dataclass(frozen=True, eq=False)
class Images(Table):
    key: Array  # its path within its source, with forward slashes; it never changes
    stated_name: Array  # as the labels call it
    name: Array  # its file name in the output; "" until the dataset is prepared
    path: Array  # of the image file; "" when there is none
    origin: Array  # the label file that describes it
    size: Array  # upright width and height
    split: Array  # index into SPLITS
    source: Array  # index into Dataset.roots
    orientation: Array  # EXIF, 1 to 8
    turn_is_disputed: Array  # whether even loaders that apply EXIF disagree about it
    bits: Array  # how many bits of a 16-bit file's samples are in use; 0 for an 8-bit file
    bands: Array  # the grey pages of a multi-page TIFF; 1 for any other image
    unlabelled: Array  # the (N, 4) boxes of objects that were dropped but still show, or None
    file_stat: Array  # the file's length and time of change
    linkable: Array  # false where a trainer would rewrite the file
    usable: Array  # false once an error has been reported for it
    id: Array  # in a COCO source; its row in a tensor source; or None
    number: Array  # position within its split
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
        "usable": np.True_,
        "id": np.array(None),
        "number": np.int64(0),
        "provenance": np.array(None),
    }

    def __len__(self) -> int:
        return len(self.name)


@dataclass(frozen=True, eq=False)
class Objects(Table):
    image: Array  # row in Images; ascending
    label: Array  # index into Dataset.classes
    box: Array  # x1, y1, x2, y2
    line: Array  # in the label file, or 0
    difficult: Array
    truncated: Array
    crowd: Array
    score: Array  # NaN where there is none
    area: Array  # as a COCO source states it, or NaN
    mask: Array  # a COCO RLE that has not been traced into an outline, or None
    keypoints: Array  # (objects, K, 3): x, y, visibility; K is 0 without keypoints
    outline: Outlines

    BLANKS: ClassVar = {
        "image": np.int64(0),
        "label": np.int32(0),
        "box": np.zeros(4),
        "line": np.int32(0),
        **dict.fromkeys(("difficult", "truncated", "crowd"), np.False_),
        **dict.fromkeys(("score", "area"), np.float64("nan")),
        "mask": np.array(None),
        "keypoints": np.zeros((0, 3)),
    }

    @classmethod
    def of(cls, count: int, **columns: Any) -> Self:
        return super().of(count, **{"outline": Outlines.none(count), **columns})

    @classmethod
    def concat(cls, parts: Sequence[Self]) -> Self:
        most = max(part.keypoints.shape[1] for part in parts)
        return super().concat([part.with_keypoints(most) for part in parts])

    def __len__(self) -> int:
        return len(self.image)

    def with_keypoints(self, count: int) -> Self:
        """Padded with unlabelled keypoints, or cut, to this many."""
        kept = self.keypoints[:, :count]
        if count == self.keypoints.shape[1]:
            return self
        return replace(self, keypoints=np.pad(kept, [(0, 0), (0, count - kept.shape[1]), (0, 0)]))

    def moved(self, matrices: Array) -> Self:
        """Each object through its own matrix. Boxes are right if the matrix keeps the axes."""
        corners = move_points(self.box.reshape(-1, 2, 2), matrices[:, None])
        outline, keypoints = self.outline, self.keypoints.copy()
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


class Skeleton(NamedTuple):
    """What the keypoints of a class mean."""

    names: tuple[str, ...]
    bones: tuple[tuple[int, ...], ...] = ()  # pairs of indices from 0
    flip: tuple[int, ...] = ()  # which keypoint each becomes in a mirror

    @classmethod
    def numbered(cls, count: int) -> Skeleton:
        return cls(tuple(map(str, range(count))))

    @staticmethod
    def is_flip(order: Sequence[int], count: int) -> bool:
        """Whether it pairs off this many keypoints."""
        indices = list(range(count))
        return sorted(order) == indices and [order[twin] for twin in order] == indices

    def flip_order(self) -> tuple[int, ...]:
        """As stated, else from left and right in the names; empty if it cannot be known."""
        if self.flip:
            return self.flip
        folded = [re.sub("(?<=[a-z])(?=[A-Z])", "_", name).casefold() for name in self.names]
        other = {"left": "right", "right": "left", "l": "r", "r": "l"}
        side = re.compile("(?<![a-z])(left|right|[lr](?![a-z]))")
        twins = [side.sub(lambda match: other[match[1]], name) for name in folded]
        if twins == folded or not set(twins) <= set(folded):
            return ()
        return tuple(folded.index(twin) for twin in twins)


@dataclass(frozen=True, eq=False)
class Dataset:
    """Class names, a table of images (never pixels) and a table of objects."""

    classes: tuple[str, ...]
    images: Images
    objects: Objects
    task: str | None = None  # None: keep every shape that the source has
    skeletons: dict[str, Skeleton] = dataclasses.field(default_factory=dict)  # by class name
    category_ids: dict[str, int] = dataclasses.field(default_factory=dict)  # a COCO source's
    keeps_category_ids: bool = False  # whether --like gave them
    roots: tuple[str, ...] = ()  # the folder of each source
    channels: int | None = None  # that a trainer is to read from each image; None means colour
    bit_depth: int | None = None  # that the 16-bit images use, once it is known
    split_rule: SplitRule | None = None  # if yoloprep made the splits

    @classmethod
    def concat(cls, parts: Sequence[Dataset]) -> Dataset:
        """One after another, with classes joined by name."""
        if len(parts) == 1:
            return parts[0]
        classes = tuple(dict.fromkeys(name for part in parts for name in part.classes))
        firsts = offsets(np.array([len(part.images) for part in parts]))
        objects = [
            replace(part.relabelled(classes).objects, image=part.objects.image + first)
            for part, first in zip(parts, firsts, strict=False)
        ]
        channels = {part.channels for part in parts}
        return replace(
            parts[0],
            channels=channels.pop() if len(channels) == 1 else None,
            classes=classes,
            images=Images.concat([part.images for part in parts]),
            objects=Objects.concat(objects),
            skeletons={k: v for part in parts[::-1] for k, v in part.skeletons.items()},
            category_ids={k: v for part in parts[::-1] for k, v in part.category_ids.items()},
        )

    @cached_property
    def counts(self) -> Array:
        """How many objects each image has."""
        return np.bincount(self.objects.image, minlength=len(self.images))

    @cached_property
    def starts(self) -> Array:
        """Where each image's objects begin, and where the last image's end."""
        return offsets(self.counts)

    @property
    def splits(self) -> list[str]:
        """The splits that have images."""
        return [name for n, name in enumerate(SPLITS) if (self.images.split == n).any()]

    def in_split(self, name: str) -> Dataset:
        return self.take(np.flatnonzero(self.images.split == SPLITS.index(name)))

    @property
    def image_sizes(self) -> Array:
        """For each object, the size of its image."""
        return self.images.size.take(self.objects.image, axis=0)

    def class_counts(self, among: Array | slice = _ALL) -> Array:
        """Objects by split and class."""
        cells = self.images.split[self.objects.image].astype(int) * len(self.classes)
        cells += self.objects.label
        counts = np.bincount(cells[among], minlength=len(SPLITS) * len(self.classes))
        return counts.reshape(len(SPLITS), len(self.classes))

    def with_root(self, root: str) -> Dataset:
        """Return the dataset of one source with its folder recorded, and each image's key set."""
        prefix = os.path.join(root, "")
        files = zip(self.images.path.tolist(), self.images.stated_name.tolist(), strict=True)
        keys = [(path.removeprefix(prefix) or name).replace(os.sep, "/") for path, name in files]
        return replace(self.with_images(key=column(keys)), roots=(root,))

    def with_images(self, **columns: Any) -> Dataset:
        return replace(self, images=replace(self.images, **columns))

    def with_objects(self, **columns: Any) -> Dataset:
        return replace(self, objects=replace(self.objects, **columns))

    def with_bit_depth(self, depth: int, rows: Array) -> Dataset:
        """Return the dataset with this depth, which the images in these rows use."""
        bits = self.images.bits.copy()
        bits[rows] = depth
        return replace(self.with_images(bits=bits), bit_depth=depth)

    def with_skeletons(self, skeletons: dict[str, Skeleton]) -> Dataset:
        """With as many keypoints for each object as the longest of these has."""
        most = max((len(skeleton.names) for skeleton in skeletons.values()), default=0)
        return replace(self, objects=self.objects.with_keypoints(most), skeletons=skeletons)

    def relabelled(self, classes: Sequence[str]) -> Dataset:
        """Under another class table, which must hold every name in use."""
        index = {name: number for number, name in enumerate(classes)}
        new = np.array([index.get(name, -1) for name in self.classes], np.int32)
        return replace(self.with_objects(label=new[self.objects.label]), classes=tuple(classes))

    def take(self, rows: Array) -> Dataset:
        """These images, in this order, with their objects."""
        if keeps_all(rows, len(self.images)):
            return self
        counts = self.counts[rows]
        objects = self.objects.take(spans(self.starts[rows], counts))
        objects = replace(objects, image=owners(counts))
        return replace(self, images=self.images.take(rows), objects=objects)

    def without_images(self, mask: Array, reason: str, ledger: Ledger) -> Dataset:
        if not mask.any():
            return self
        ledger.drop(reason, self.counts[mask].sum())
        ledger.images_dropped[reason] += int(mask.sum())
        return self.take(np.flatnonzero(~mask))

    def without_unusable(self, ledger: Ledger) -> Dataset:
        """Leave out the images for which an error has been reported."""
        return self.without_images(~self.images.usable, "bad-file", ledger)

    def without_objects(self, mask: Array, reason: str, ledger: Ledger) -> Dataset:
        if not mask.any():
            return self
        ledger.drop(reason, mask.sum())
        dataset = replace(self, objects=self.objects.take(np.flatnonzero(~mask)))
        if reason in _LEFT_IN_VIEW:
            return dataset.with_images(unlabelled=self._unlabelled_with(mask))
        return dataset

    def _unlabelled_with(self, mask: Array) -> Array:
        """Return the column `images.unlabelled`, with the boxes of these objects added."""
        unlabelled = self.images.unlabelled.copy()
        rows, starts = np.unique(self.objects.image[mask], return_index=True)
        groups = np.split(boxes.ordered(self.objects.box[mask]), starts[1:])
        for row, own in zip(rows.tolist(), groups, strict=True):
            earlier = unlabelled[row]
            unlabelled[row] = own if earlier is None else np.concatenate([earlier, own])
        return unlabelled

    @cached_property
    def with_unlabelled(self) -> Dataset:
        """The dataset with `images.unlabelled` as objects, which follow each image's own."""
        extra = [
            Objects.of(len(box), image=np.full(len(box), row), box=box)
            for row, box in enumerate(self.images.unlabelled)
            if box is not None
        ]
        if not extra:
            return self
        objects = Objects.concat([self.objects, *extra])
        rows = np.argsort(objects.image, kind="stable")
        return replace(self, objects=objects.take(rows[boxes.areas(objects.box)[rows] > 0]))

    def report_objects(self, mask: Array, code: str, fault: str, ledger: Ledger) -> None:
        """A finding for each of these objects."""
        images, objects = self.images, self.objects
        for row in np.flatnonzero(mask).tolist():
            image, name = objects.image[row], self.classes[objects.label[row]]
            box = ", ".join(f"{edge:.6g}" for edge in objects.box[row])
            picture = os.path.basename(images.stated_name[image] or images.path[image])
            message = f"{name!r} at ({box}) in {picture} {fault}"
            ledger.report(
                code, images.origin[image], message, int(objects.line[row]), images.path[image]
            )

    def mark_unusable(self, mask: Array) -> Dataset:
        """With the images of these objects marked unusable."""
        usable = self.images.usable.copy()
        usable[self.objects.image[mask]] = False
        return self.with_images(usable=usable)
