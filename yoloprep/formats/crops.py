"""Write each object as an image of its own, in a folder for its class."""

import json
import re
from collections.abc import Sequence

import numpy as np

from yoloprep.core.arrays import Array
from yoloprep.core.errors import BadFileError, UsageError
from yoloprep.core.findings import Ledger
from yoloprep.files import pixels
from yoloprep.files.folder import Folder
from yoloprep.files.paths import stem_of
from yoloprep.formats.layout import Layout
from yoloprep.formats.writer import Index, Writer
from yoloprep.geometry import boxes
from yoloprep.model.dataset import Dataset
from yoloprep.model.tables import Images, Objects
from yoloprep.settings.options import WriteOptions
from yoloprep.sources.folder_names import fold

# What some file system refuses, hides or takes for a path. Windows reserves the device names.
_UNSAFE = re.compile(
    r'[\0-\x1f\x7f<>:"/\\|?*\ud800-\udfff]|^[. ]|[. ]$'
    r"|^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$))",
    re.IGNORECASE,
)
_LONGEST_FOLDER = 60  # characters, of up to 4 bytes


class CropsWriter(Writer):
    """Writes SPLIT/CLASS/STEM_N.jpg for the Nth object of each image."""

    LAYOUT = Layout(images="{split}")
    MARKER = "classes.json"
    HOLDS_IMAGES = False
    TRAINER = "torchvision"

    def __init__(self, dataset: Dataset, options: WriteOptions) -> None:
        super().__init__(dataset, options)
        if options.images == "none" or not all(dataset.images.path):
            raise UsageError(
                "crops need the images; say where they are with --images-dir DIR, and leave"
                " out --images none"
            )
        self._class_folders = _folder_names(dataset.classes)

    def folders(self) -> list[str]:
        # Every split gets every class, or loaders would number the classes of each differently.
        splits = super().folders()
        return [*splits, *(f"{split}/{name}" for split in splits for name in self._class_folders)]

    def store_unchanged(self, folder: Folder, part: Dataset, ledger: Ledger) -> Array:
        images = part.images
        for row in np.flatnonzero(part.counts).tolist():
            objects = part.objects.take(np.arange(part.starts[row], part.starts[row + 1]))
            picture = _upright_pixels(images, row)
            stem = stem_of(images.name[row])
            self.store_new(folder, picture, objects, int(images.split[row]), stem, row, ledger)
        return images.name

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
        height, width = picture.shape[:2]
        windows = boxes.covering_pixels(objects.box, width, height).tolist()
        for row, (left, top, right, bottom) in enumerate(windows):
            name = f"{self._class_folders[objects.label[row]]}/{stem}_{row + 1}"
            crop = np.ascontiguousarray(picture[top:bottom, left:right])
            self.images.store_pixels(folder, crop, split, name, number, ledger)
        return stem

    def write_labels(self, folder: Folder, split: str, part: Dataset) -> bytes:
        return b""

    def finish(self, folder: Folder, index: Index, ledger: Ledger) -> None:
        names = dict(zip(self._class_folders, self.header.classes, strict=True))
        folder.write_lines(self.MARKER, [json.dumps(names, indent=1, ensure_ascii=False)])

    def training_lines(self, out: str, augmented: bool) -> list[str]:
        return [
            "from torchvision.datasets import ImageFolder",
            f"dataset = ImageFolder({out + '/train'!r}, allow_empty=True)",
        ]


def _upright_pixels(images: Images, row: int) -> Array:
    try:
        decoded = pixels.decode(images.path[row]).pixels
    except BadFileError as error:
        raise BadFileError(error.code, f"{images.path[row]} {error}") from None
    picture = pixels.at_full_range(pixels.without_opaque_alpha(decoded), int(images.bits[row]))
    return pixels.upright(picture, int(images.orientation[row]))


def _folder_names(classes: Sequence[str]) -> list[str]:
    """Return a safe folder name for each class. They differ even where letter case is ignored."""
    folders: dict[str, str] = {}
    for label, name in enumerate(classes):
        folder = _UNSAFE.sub("_", name[:_LONGEST_FOLDER])
        while fold(folder) in folders:
            folder += f"_{label}"
        folders[fold(folder)] = folder
    return list(folders.values())
