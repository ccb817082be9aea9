"""The base class of every output format."""

from collections.abc import Callable, Iterator, Sequence
from typing import ClassVar

import numpy as np

from yoloprep.core.arrays import Array
from yoloprep.core.findings import Ledger
from yoloprep.files.folder import Folder
from yoloprep.formats.image_store import ImageStore
from yoloprep.formats.layout import Layout
from yoloprep.model.dataset import Dataset
from yoloprep.model.tables import SPLITS, Objects
from yoloprep.settings.options import WriteOptions
lazy from yoloprep.geometry import oriented

# Given a split's name, yields what `write_labels` returned for it, in output order.
# It may be called more than once.
Index = Callable[[str], Iterator[bytes]]

# OpenCV applies EXIF only when it is asked for grey or colour.
_CHANNELS_WITH_EXIF = (None, 1, 3)


class Writer:
    """Encodes labels, and puts them where its `LAYOUT` says.

    Workers each get a copy. For a few images at a time, they call `store_unchanged` or `store_new`,
    then `select` and `write_labels`. `finish` is then called once, to write the index files.

    For another arrangement of the same labels, subclass a writer and set `LAYOUT` and `MARKER`.
    """

    LAYOUT: ClassVar[Layout] = Layout(images="images/{split}")
    MARKER: ClassVar[str]  # the file or folder by which a trainer finds the dataset
    TRAINER: ClassVar[str] = ""  # the program or library that `training_lines` is for

    # What the format can hold. A dataset is fitted to these before it reaches the writer.
    HOLDS_IMAGES: ClassVar[bool] = True  # as image files
    HOLDS_SHAPES: ClassVar[bool] = False  # polygons, oriented boxes and keypoints
    HOLDS_MASKS: ClassVar[bool] = False  # as they are, not traced into polygons
    MIXES_SHAPES: ClassVar[bool] = False  # objects may differ in shape, so no task is needed
    NUMBERS_CLASSES: ClassVar[bool] = False  # labels give a class by its index, not its name
    FLAGS_CROWDS: ClassVar[bool] = False  # a crowd can be told from a single object

    LOADERS_APPLY_EXIF: ClassVar[bool] = False  # if not, turned photos are stored upright

    def __init__(self, dataset: Dataset, options: WriteOptions) -> None:
        self.options = options
        self.splits = dataset.splits
        self.header = dataset.take(np.zeros(0, np.int64))  # everything but the rows
        applies_exif = self.LOADERS_APPLY_EXIF and dataset.channels in _CHANNELS_WITH_EXIF
        self.images = ImageStore(self.LAYOUT, options, applies_exif)

    @staticmethod
    def safe_name(name: str) -> str:
        """Return an image's file name, changed if this format's loaders would misread it."""
        return name

    def class_ids(self) -> Sequence[int]:
        """Return the number by which the label files give each class; none if they use names."""
        return range(len(self.header.classes)) if self.NUMBERS_CLASSES else ()

    def folders(self) -> list[str]:
        """Return the folders to make before anything is written."""
        return self.LAYOUT.folders(self.splits)

    def store_unchanged(self, folder: Folder, part: Dataset, ledger: Ledger) -> Array:
        """Store images that are not rendered anew, and return their (N,) file names."""
        return self.images.store_files(folder, part.images, ledger)

    def store_new(
        self,
        folder: Folder,
        picture: Array,
        objects: Objects,
        split: int,
        stem: str,
        number: int,
        ledger: Ledger,
    ) -> str:
        """Store a new (H, W, C) image, the `number`th of its split, and return its file name."""
        return self.images.store_pixels(folder, picture, split, stem, number, ledger)

    def select(self, part: Dataset, ledger: Ledger) -> Dataset:
        """Return the objects as the format will hold them, and count any that it drops."""
        if part.task != "obb":
            return part
        outline = oriented.from_outlines(part.objects.outline, part.image_sizes)
        return part.with_objects(outline=outline, box=outline.extents(part.objects.box))

    def write_labels(self, folder: Folder, split: str, part: Dataset) -> bytes:
        """Write the labels of consecutive images of a split. Return their part of its index."""
        raise NotImplementedError

    def finish(self, folder: Folder, index: Index, ledger: Ledger) -> None:
        """Write the files that describe a whole split, or the whole dataset."""
        raise NotImplementedError

    def can_train(self) -> bool:
        """Tell whether the output has all that `TRAINER` needs."""
        return bool(self.TRAINER) and "train" in self.splits and self.options.images != "none"

    def training_lines(self, out: str, augmented: bool) -> list[str]:
        """Return the command or code that starts `TRAINER` on the output in the folder `out`.

        For an output that is `augmented`, they turn off the trainer's own augmentation.
        """
        raise NotImplementedError

    def stand_ins(self, ledger: Ledger) -> dict[str, str]:
        """Return the split that serves as each of train, val and test.

        Without a val split, test serves as val. Train never does.
        """
        serving = {split: split for split in self.splits}
        if "val" not in serving:
            outcome = f"{self.MARKER} names none"
            if "test" in serving:
                serving["val"] = "test"
                outcome = f"{self.MARKER} points val at test"
            ledger.report("stand-in-split", "", f"there is no val split, so {outcome}")
        return {split: serving[split] for split in SPLITS if split in serving}


def without_first_comma(pieces: Iterator[bytes]) -> Iterator[bytes]:
    """Yield the inside of a JSON list, from pieces whose every item has a comma before it."""
    yield next(filter(None, pieces), b"").removeprefix(b",")
    yield from pieces
