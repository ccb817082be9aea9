"""What every output format does alike."""

from collections.abc import Callable, Iterator
from typing import ClassVar

import numpy as np

from yoloprep.core.arrays import Array
from yoloprep.core.findings import Ledger
from yoloprep.files.folder import DryFolder, Folder
from yoloprep.files.images import is_embedded, is_image
from yoloprep.formats.originals import Originals
from yoloprep.model.dataset import SPLITS, Dataset, Images
from yoloprep.settings.options import WriteOptions

# For a split's name: what `write_labels` returned, in output order, as often as it is called.
Index = Callable[[str], Iterator[bytes]]


class Writer:
    """Workers write images and labels, a few at a time; `finish` then writes the index files."""

    MARKER: ClassVar[str]  # the file or folder by which a trainer finds the dataset
    HOLDS_IMAGES: ClassVar[bool] = True
    HOLDS_SHAPES: ClassVar[bool] = False
    FLAGS_CROWDS: ClassVar[bool] = False
    SPLITS_SHARE_FOLDER: ClassVar[bool] = False
    LOADERS_APPLY_EXIF: ClassVar[bool] = False  # if not, turned photos are stored upright

    def __init__(self, dataset: Dataset, options: WriteOptions) -> None:
        self.options, self.splits = options, dataset.splits
        self.header = dataset.take(np.zeros(0, np.int64))  # everything but the rows

    @staticmethod
    def safe_name(name: str) -> str:
        return name

    def folders(self) -> list[str]:
        return [f"images/{split}" for split in self.splits]

    def image_path(self, split: int, name: str) -> str:
        return f"images/{SPLITS[split]}/{name}"

    def store_files(self, folder: Folder, images: Images, ledger: Ledger) -> Array:
        """Store images that are not redrawn, and return their file names.

        They keep their bytes, unless `Originals` must mend them.
        """
        mode = self.options.images
        if mode == "none":
            return images.name
        # OpenCV applies EXIF only when it is asked for grey or colour.
        applies_exif = self.LOADERS_APPLY_EXIF and self.header.channels in (None, 1, 3)
        originals = Originals(images, applies_exif, self.options.quality)
        for path in images.path[originals.to_turn]:
            ledger.report("saved-upright", path, "is turned by its EXIF")
        for row, path in enumerate(images.path):
            name = self.image_path(images.split[row], originals.names[row])
            may_link = mode != "copy" and originals.linkable[row] and not is_embedded(path)
            if not path or (may_link and folder.link(name, path, symbolic=mode == "symlink")):
                continue
            if isinstance(folder, DryFolder):
                folder.sizes[name] = int(images.file_stat[row, 0])
            else:
                folder.write(name, originals.content(row))
        return originals.names

    def store_pixels(
        self, folder: Folder, pixels: Array, split: int, stem: str, number: int, ledger: Ledger
    ) -> str:
        """A new image, the `number`th of its split. Returns its file name."""
        from yoloprep.files.pixels import encode, has_depth_or_alpha, suffix_for

        suffix = self.options.image_format or suffix_for(pixels)
        name = f"{stem}.{suffix}"
        if suffix == "jpg" and has_depth_or_alpha(pixels):
            ledger.report("depth-reduced", "", f"{name} was saved with 8 bits and no alpha")
        folder.write(self.image_path(split, name), encode(pixels, suffix, self.options.quality))
        return name

    def pixel_bytes(self, sizes: dict[str, int]) -> int:
        """Of these files, the bytes that are one new image's pixels."""
        return sum(size for name, size in sizes.items() if is_image(name))

    def select(self, part: Dataset, ledger: Ledger) -> Dataset:
        """The objects as the format will hold them."""
        if part.task != "obb":
            return part
        from yoloprep.geometry import oriented

        outline = oriented.from_outlines(part.objects.outline, part.image_sizes)
        return part.with_objects(outline=outline, box=outline.extents(part.objects.box))

    def write_labels(self, folder: Folder, split: str, part: Dataset) -> bytes:
        """For consecutive images of one split. Returns their part of that split's index."""
        raise NotImplementedError

    def finish(self, folder: Folder, index: Index, ledger: Ledger) -> None:
        raise NotImplementedError

    def stand_ins(self, ledger: Ledger) -> dict[str, str]:
        """The split that serves as each of train, val and test. Only test may stand in, for val."""
        serving = {split: split for split in self.splits}
        if "val" not in serving:
            outcome = f"{self.MARKER} names none"
            if "test" in serving:
                serving["val"] = "test"
                outcome = f"{self.MARKER} points val at test"
            ledger.report("stand-in-split", "", f"there is no val split, so {outcome}")
        return {split: serving[split] for split in SPLITS if split in serving}
