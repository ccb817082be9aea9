"""Write YOLO labels, described for Ultralytics or for Darknet."""

import re
import shlex
from typing import Any

lazy import yaml

from yoloprep.core.findings import Ledger
from yoloprep.files.folder import Folder, as_lines
from yoloprep.files.paths import stem_of
from yoloprep.formats.layout import Layout
from yoloprep.formats.writer import Index, Writer
from yoloprep.formats.yolo.encoding import label_texts
from yoloprep.model.dataset import Dataset
from yoloprep.model.skeletons import Skeleton

_NO_VAL = "# No images are held out for validation. For a val split, give yoloprep --split 80/20"
_NEVER_WRAP = 1 << 20  # columns
_DARKNET_KEYS = {"train": "train", "val": "valid", "test": "test"}
_MODEL_ENDINGS = {"detect": "", "segment": "-seg", "pose": "-pose", "obb": "-obb"}
_NO_AUGMENTATION = "mosaic=0 hsv_h=0 hsv_s=0 hsv_v=0 translate=0 scale=0 fliplr=0"


class YoloWriter(Writer):
    """Writes a text file for each image, and data.yaml for Ultralytics."""

    LAYOUT = Layout(images="images/{split}", labels=("labels/{split}",))
    MARKER = "data.yaml"
    NUMBERS_CLASSES = True
    TRAINER = "Ultralytics"
    HOLDS_SHAPES = True
    LOADERS_APPLY_EXIF = True

    def write_labels(self, folder: Folder, split: str, part: Dataset) -> bytes:
        label_folders = self.LAYOUT.label_folders(split)
        for name, text in zip(part.images.name.tolist(), label_texts(part), strict=True):
            for label_folder in label_folders:
                folder.write(f"{label_folder}/{stem_of(name)}.txt", text)
        return b""

    def finish(self, folder: Folder, index: Index, ledger: Ledger) -> None:
        serving = self.stand_ins(ledger)
        entries = [_yaml_entry(key, value) for key, value in self._fields(serving).items()]
        if "val" not in serving:
            entries.insert(1, f"{_NO_VAL}\n")
        entries.append(_yaml_entry("names", dict(enumerate(self.header.classes)), compact=False))
        folder.write(self.MARKER, "".join(entries).encode())

    def can_train(self) -> bool:
        return super().can_train() and len(self.splits) > 1  # val, or test in its place

    def training_lines(self, out: str, augmented: bool) -> list[str]:
        task = self.header.task or "detect"
        data = shlex.quote(f"{out}/{self.MARKER}")
        command = f"yolo {task} train data={data} model=yolo26n{_MODEL_ENDINGS[task]}.pt"
        return [f"{command} {_NO_AUGMENTATION}" if augmented else command]

    def _fields(self, serving: dict[str, str]) -> dict[str, Any]:
        """Return the fields of data.yaml that come before the names."""
        # No `path`: Ultralytics then starts from this file's folder, wherever that is moved to.
        fields: dict[str, Any] = {"train": None}  # Ultralytics needs the key, even to validate
        fields |= {key: self.LAYOUT.image_folder(split) for key, split in serving.items()}
        fields["task"] = self.header.task
        if self.header.task == "pose":
            fields |= _keypoint_fields(self.header)
        if self.header.channels:
            fields["channels"] = self.header.channels
        fields["nc"] = len(self.header.classes)
        return fields


class DarknetWriter(YoloWriter):
    """Writes boxes in the same text files, with a list of images for each split, and obj.data."""

    # The original Darknet looks in `labels`; AlexeyAB's and Hank.ai's look beside the image.
    LAYOUT = Layout(
        images="images/{split}", labels=("labels/{split}", "images/{split}"), index="{split}.txt"
    )
    MARKER = "obj.data"
    TRAINER = "Darknet"
    HOLDS_SHAPES = False
    LOADERS_APPLY_EXIF = False

    @staticmethod
    def safe_name(name: str) -> str:
        """Disguise the words that Darknet replaces, anywhere in a path, to find the labels."""
        stem = stem_of(name)
        suffix = name.removeprefix(stem).lower()
        stem = re.sub(r"raw|JPEGImages", lambda match: match[0].swapcase(), stem)
        stem = re.sub(r"\.(?=jpg|png|JPG|JPEG)", "_", stem)
        return stem + (".jpg" if suffix == ".jpeg" else suffix)

    def write_labels(self, folder: Folder, split: str, part: Dataset) -> bytes:
        super().write_labels(folder, split, part)
        return as_lines(map(self.images.image_path, part.images.split.tolist(), part.images.name))

    def finish(self, folder: Folder, index: Index, ledger: Ledger) -> None:
        for split in self.splits:
            folder.stream(self.LAYOUT.index_file(split), index(split))
        folder.write_lines("obj.names", self.header.classes)
        serving = self.stand_ins(ledger)
        lines = [f"classes = {len(self.header.classes)}"]
        for key, split in serving.items():
            lines.append(f"{_DARKNET_KEYS[key]} = {self.LAYOUT.index_file(split)}")
        if "val" not in serving:
            lines.append(_NO_VAL)
        folder.write_lines(self.MARKER, [*lines, "names = obj.names", "backup = ."])

    def training_lines(self, out: str, augmented: bool) -> list[str]:
        lines = [f"# In a copy of your model's .cfg, set classes={len(self.header.classes)}"]
        if augmented:
            lines.append("# and mosaic=0, flip=0, hue=0, saturation=1, exposure=1, jitter=0")
        return [*lines, f"cd {shlex.quote(out)} && darknet detector train obj.data /path/to/my.cfg"]


def _yaml_entry(key: str, value: Any, *, compact: bool = True) -> str:
    """Return one key of a YAML file. If `compact`, each innermost list is on one line."""
    flow_style = None if compact and isinstance(value, list | dict) else False
    return yaml.safe_dump(
        {key: value},
        default_flow_style=flow_style,
        allow_unicode=True,
        sort_keys=False,
        width=_NEVER_WRAP,
    )


def _keypoint_fields(dataset: Dataset) -> dict[str, Any]:
    """Return the fields of data.yaml that describe keypoints."""
    count = dataset.objects.keypoints.shape[1]
    skeletons = dataset.skeletons
    distinct = set(skeletons.values())
    if len(distinct) == 1:
        skeletons = dict.fromkeys(dataset.classes, *distinct)
    by_label = {
        label: skeletons[name] for label, name in enumerate(dataset.classes) if name in skeletons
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
    """Return the flip order of `count` keypoints that suits every skeleton, or () if none does."""
    flips = [skeleton.flip_order() for skeleton in skeletons]
    padded = {(*flip, *range(len(flip), count)) for flip in flips}
    return padded.pop() if all(flips) and len(padded) == 1 else ()
