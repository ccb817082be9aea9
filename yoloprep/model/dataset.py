"""The one model that every format reads into and writes from."""

import dataclasses
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from yoloprep.core.arrays import Array, column, keeps_all, offsets, owners, spans
from yoloprep.core.findings import Finding, LabelledBox, Ledger
from yoloprep.files.paths import stem_of
from yoloprep.geometry import boxes
from yoloprep.model.skeletons import Skeleton
from yoloprep.model.tables import SPLITS, Images, Objects
from yoloprep.settings.options import SplitRule

_ALL = slice(None)
# Objects that are dropped for these reasons are of a wanted class, and still in the picture.
_LEFT_IN_VIEW = ("crowd", "difficult", "low-score", "min-box")


@dataclass(frozen=True, eq=False)
class Dataset:
    """Class names, a table of images (never pixels) and a table of objects."""

    classes: tuple[str, ...]
    images: Images
    objects: Objects
    task: str | None = None  # None: keep every shape that the source has
    skeletons: dict[str, Skeleton] = dataclasses.field(default_factory=dict)  # by class name
    category_ids: dict[str, int] = dataclasses.field(default_factory=dict)  # a COCO source's
    unfiltered_classes: tuple[str, ...] = ()  # the class table before --keep and --drop
    keeps_category_ids: bool = False  # whether an earlier dataset gave them
    roots: tuple[str, ...] = ()  # the folder of each source
    channels: int | None = None  # that a trainer is to read from each image; None means colour
    bit_depth: int | None = None  # that the 16-bit images use, once it is known
    split_rule: SplitRule | None = None  # if yoloprep made the splits
    # The split of each image that has been given one but is left out, by its name.
    absent: dict[str, str] = dataclasses.field(default_factory=dict)

    @classmethod
    def concat(cls, parts: Sequence[Dataset]) -> Dataset:
        """Return the images of all parts, one part after another, with classes joined by name."""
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
        """The number of objects in each image."""
        return np.bincount(self.objects.image, minlength=len(self.images))

    @cached_property
    def starts(self) -> Array:
        """The row of each image's first object, followed by the number of objects."""
        return offsets(self.counts)

    @property
    def splits(self) -> list[str]:
        """The names of the splits that have images."""
        return [name for n, name in enumerate(SPLITS) if (self.images.split == n).any()]

    def in_split(self, name: str) -> Dataset:
        return self.take(np.flatnonzero(self.images.split == SPLITS.index(name)))

    @property
    def image_sizes(self) -> Array:
        """(N, 2): the width and height of each object's image."""
        return self.images.size.take(self.objects.image, axis=0)

    def class_counts(self, among: Array | slice = _ALL) -> Array:
        """Return the number of objects in each split and class, with shape (3, classes)."""
        cells = self.images.split[self.objects.image].astype(int) * len(self.classes)
        cells += self.objects.label
        counts = np.bincount(cells[among], minlength=len(SPLITS) * len(self.classes))
        return counts.reshape(len(SPLITS), len(self.classes))

    def with_root(self, root: str) -> Dataset:
        """Return the dataset of one source with its folder recorded, and each image's key set."""
        prefix = os.path.join(root, "")
        files = zip(self.images.path.tolist(), self.images.stated_name.tolist(), strict=True)
        keys = [(path.removeprefix(prefix) or name).replace(os.sep, "/") for path, name in files]
        given = self.images.key  # a video's frames have theirs already
        return replace(
            self.with_images(key=np.where(given == "", column(keys), given)), roots=(root,)
        )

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
        """Return the dataset with these skeletons, and room for the keypoints of the longest."""
        most = max((len(skeleton.names) for skeleton in skeletons.values()), default=0)
        return replace(self, objects=self.objects.with_keypoints(most), skeletons=skeletons)

    def relabelled(self, classes: Sequence[str]) -> Dataset:
        """Return the dataset with another class table, which must hold every name in use."""
        index = {name: number for number, name in enumerate(classes)}
        new = np.array([index.get(name, -1) for name in self.classes], np.int32)
        return replace(self.with_objects(label=new[self.objects.label]), classes=tuple(classes))

    def take(self, rows: Array) -> Dataset:
        """Return these images, in this order, with their objects."""
        if keeps_all(rows, len(self.images)):
            return self
        counts = self.counts[rows]
        objects = self.objects.take(spans(self.starts[rows], counts))
        objects = replace(objects, image=owners(counts))
        return replace(self, images=self.images.take(rows), objects=objects)

    def without_images(self, mask: Array, reason: str, ledger: Ledger) -> Dataset:
        """Leave out the images of a mask, and count them and their objects under `reason`."""
        if not mask.any():
            return self
        ledger.drop(reason, self.counts[mask].sum())
        ledger.images_dropped[reason] += int(mask.sum())
        return self.take(np.flatnonzero(~mask))

    def without_unusable(self, ledger: Ledger) -> Dataset:
        """Leave out the images for which an error has been reported."""
        return self.without_images(~self.images.usable, "bad-file", ledger)

    def without_objects(self, mask: Array, reason: str, ledger: Ledger) -> Dataset:
        """Leave out the objects of a mask, and count them under `reason`."""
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
        """Report a finding for each object of a mask. `fault` ends the sentence about it."""
        for row in np.flatnonzero(mask).tolist():
            self.report_object(row, code, fault, ledger)

    def report_object(
        self, row: int, code: str, fault: str, ledger: Ledger, *others: LabelledBox
    ) -> None:
        """Report a finding about the object in this row, and any others that `fault` names."""
        images = self.images
        image = self.objects.image[row]
        own = self.labelled_box(row)
        picture = os.path.basename(images.stated_name[image] or images.path[image])
        # A label file that is named after its image says which image is meant.
        place = "" if stem_of(picture) == stem_of(images.origin[image]) else f" in {picture}"
        finding = Finding(
            code=code,
            file=images.origin[image],
            message=f"{own}{place} {fault}",
            line=int(self.objects.line[row]),
            image=images.path[image],
            objects=(own, *others),
        )
        ledger.findings.append(finding)

    def labelled_box(self, row: int) -> LabelledBox:
        """Return the class name and the box of the object in this row."""
        x1, y1, x2, y2 = self.objects.box[row].tolist()
        return LabelledBox(self.classes[self.objects.label[row]], (x1, y1, x2, y2))

    def mark_unusable(self, mask: Array) -> Dataset:
        """Mark the images that hold the objects of a mask as unusable."""
        usable = self.images.usable.copy()
        usable[self.objects.image[mask]] = False
        return self.with_images(usable=usable)
