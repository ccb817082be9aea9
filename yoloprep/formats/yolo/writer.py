"""Writes YOLO labels, described for Ultralytics or for Darknet."""

import functools
import re
from itertools import pairwise
from typing import Any

import numpy as np

from yoloprep.core.arrays import Array, offsets
from yoloprep.core.findings import Ledger
from yoloprep.files.folder import Folder, as_lines
from yoloprep.files.paths import stem_of
from yoloprep.formats.layout import Layout
from yoloprep.formats.writer import Index, Writer
from yoloprep.geometry import boxes
from yoloprep.model.dataset import Dataset, Skeleton

# Every field is first laid out in a slot of nine bytes; the NULs that pad it are then removed.
_SLOT = np.dtype([("lead", "S3"), ("high", "S3"), ("low", "S3")])

_NO_VAL = "# No images are held out for validation. For a val split, give yoloprep --split 80/20"


@functools.cache
def _digits() -> Array:
    return np.array([b"%03d" % number for number in range(1000)])


def _fractions(values: Array) -> Array:
    """Slots that read " 0.123456". Tables do this ten times faster than % does."""
    millionths = np.rint(values.clip(0, 1) * 10**boxes.YOLO_DECIMALS).astype(np.int32)
    thousandths, low = np.divmod(millionths, 1000)
    units, high = np.divmod(thousandths, 1000)
    slots = np.empty(values.shape, _SLOT)
    slots["lead"] = np.array([b" 0.", b" 1."]).take(units)
    slots["high"], slots["low"] = _digits().take(high), _digits().take(low)
    return slots.view("S9")


def _fields(part: Dataset) -> tuple[Array, Array]:
    """The slots that follow the class on every row, and how many each row has."""
    objects, image_sizes = part.objects, part.image_sizes
    if part.task in ("segment", "obb"):
        rings = objects.outline.joined()
        counts = rings.point_counts
        return _fractions(rings.points / image_sizes.repeat(counts, axis=0)).ravel(), 2 * counts
    slots = _fractions(boxes.to_fractions(objects.box, image_sizes))
    if part.task == "pose":
        points = _fractions(objects.keypoints[..., :2] / image_sizes[:, None])
        seen = np.array([b" 0", b" 1", b" 2"], "S9").take(objects.keypoints[..., 2:].astype(int))
        triples = np.concatenate([points, seen], axis=2)
        slots = np.hstack([slots, triples.reshape(len(objects), 3 * triples.shape[1])])
    return slots.ravel(), np.full(len(objects), slots.shape[1])


def label_texts(part: Dataset) -> list[bytes]:
    """The content of each image's label file."""
    fields, counts = _fields(part)
    classes = np.array([b"\n%d" % label for label in range(len(part.classes))], "S9")
    text = np.insert(fields, offsets(counts)[:-1], classes.take(part.objects.label)).tobytes()
    edges = (9 * offsets(counts + 1)[part.starts]).tolist()
    return [
        text[start + 1 : stop].replace(b"\0", b"") + b"\n" if stop > start else b""
        for start, stop in pairwise(edges)
    ]


class YoloWriter(Writer):
    LAYOUT = Layout(images="images/{split}", labels=("labels/{split}",))
    MARKER = "data.yaml"
    HOLDS_SHAPES = True
    LOADERS_APPLY_EXIF = True

    def write_labels(self, folder: Folder, split: str, part: Dataset) -> bytes:
        label_folders = self.LAYOUT.label_folders(split)
        for name, text in zip(part.images.name.tolist(), label_texts(part), strict=True):
            for label_folder in label_folders:
                folder.write(f"{label_folder}/{stem_of(name)}.txt", text)
        return b""

    def finish(self, folder: Folder, index: Index, ledger: Ledger) -> None:
        import yaml

        serving = self.stand_ins(ledger)
        # No `path`: Ultralytics then starts from this file's folder, wherever that is moved to.
        fields: dict[str, Any] = {"train": None}  # Ultralytics needs the key, even to validate
        fields |= {wanted: self.LAYOUT.image_folder(given) for wanted, given in serving.items()}
        fields["task"] = self.header.task
        if self.header.task == "pose":
            fields |= self._keypoints()
        if self.header.channels:
            fields["channels"] = self.header.channels
        fields["nc"] = len(self.header.classes)
        names = {"names": dict(enumerate(self.header.classes))}
        style: dict[str, Any] = {"allow_unicode": True, "sort_keys": False, "width": 1 << 20}
        lines = [
            yaml.safe_dump(
                {key: value},
                default_flow_style=None if isinstance(value, list | dict) else False,
                **style,
            )
            for key, value in fields.items()
        ]
        if "val" not in serving:
            lines.insert(1, f"{_NO_VAL}\n")
        folder.write(self.MARKER, "".join([*lines, yaml.safe_dump(names, **style)]).encode())

    def _keypoints(self) -> dict[str, Any]:
        """The fields of data.yaml that describe keypoints."""
        count = self.header.objects.keypoints.shape[1]
        skeletons = self.header.skeletons
        distinct = set(skeletons.values())
        if len(distinct) == 1:
            skeletons = dict.fromkeys(self.header.classes, *distinct)
        by_label = {
            label: skeletons[name]
            for label, name in enumerate(self.header.classes)
            if name in skeletons
        }
        fields: dict[str, Any] = {"kpt_shape": [count, 3]}
        if flip := _shared_flip(distinct, count):
            fields["flip_idx"] = list(flip)
        fields["kpt_names"] = {label: list(each.names) for label, each in by_label.items()}
        bones = {label: list(map(list, each.bones)) for label, each in by_label.items()}
        if any(bones.values()):
            fields["kpt_bones"] = bones[0] if len(distinct) == 1 else bones
        return fields


def _shared_flip(skeletons: set[Skeleton], count: int) -> tuple[int, ...]:
    """The flip order of `count` keypoints that suits every skeleton; empty if there is none."""
    flips = [skeleton.flip_order() for skeleton in skeletons]
    padded = {(*flip, *range(len(flip), count)) for flip in flips}
    return padded.pop() if all(flips) and len(padded) == 1 else ()


class DarknetWriter(YoloWriter):
    # The original Darknet looks in `labels`; AlexeyAB's and Hank.ai's look beside the image.
    LAYOUT = Layout(
        images="images/{split}", labels=("labels/{split}", "images/{split}"), index="{split}.txt"
    )
    MARKER = "obj.data"
    HOLDS_SHAPES = False
    LOADERS_APPLY_EXIF = False

    @staticmethod
    def safe_name(name: str) -> str:
        """Darknet finds labels by replacing parts of the path, wherever in it they stand."""
        base, suffix = stem_of(name), name[len(stem_of(name)) :].lower()
        base = re.sub(r"raw|JPEGImages", lambda match: match[0].swapcase(), base)
        base = re.sub(r"\.(?=jpg|png|JPG|JPEG)", "_", base)
        return base + (".jpg" if suffix == ".jpeg" else suffix)

    def write_labels(self, folder: Folder, split: str, part: Dataset) -> bytes:
        super().write_labels(folder, split, part)
        return as_lines(map(self.images.image_path, part.images.split.tolist(), part.images.name))

    def finish(self, folder: Folder, index: Index, ledger: Ledger) -> None:
        for split in self.splits:
            folder.stream(self.LAYOUT.index_file(split), index(split))
        folder.write_lines("obj.names", self.header.classes)
        keys = {"train": "train", "val": "valid", "test": "test"}
        serving = self.stand_ins(ledger)
        lists = [
            f"{keys[wanted]} = {self.LAYOUT.index_file(given)}" for wanted, given in serving.items()
        ]
        if "val" not in serving:
            lists.append(_NO_VAL)
        settings = [f"classes = {len(self.header.classes)}", *lists, "names = obj.names"]
        folder.write_lines(self.MARKER, [*settings, "backup = ."])
