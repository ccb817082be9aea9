"""Write YOLOv1 target tensors."""

import json

import numpy as np

from yoloprep.core.arrays import Array
from yoloprep.core.errors import UsageError
from yoloprep.core.findings import Ledger
from yoloprep.files.folder import Folder, as_lines
from yoloprep.formats.layout import Layout
from yoloprep.formats.tensors import npy
from yoloprep.formats.tensors.description import DESCRIPTION, describe
from yoloprep.formats.tensors.network_input import ArrayStore
from yoloprep.formats.writer import Index, Writer
from yoloprep.model import grid as targets
from yoloprep.model.dataset import Dataset
from yoloprep.model.tables import SPLITS
from yoloprep.settings.commands import Grid
from yoloprep.settings.options import WriteOptions


class TensorWriter(Writer):
    """Writes arrays with a row for each image, and index.txt, which names those images."""

    LAYOUT = Layout(images="{split}", index="{split}/index.txt")
    MARKER = DESCRIPTION
    NUMBERS_CLASSES = True
    HOLDS_IMAGES = False

    images: ArrayStore

    def __init__(
        self, dataset: Dataset, options: WriteOptions, grid: Grid, *, with_paths: bool
    ) -> None:
        """Without `with_paths`, index.txt has only the names of the images."""
        super().__init__(dataset, options)
        self.images = ArrayStore(self.LAYOUT, options, grid)
        self._grid = grid
        self._with_paths = with_paths
        self._class_count = targets.class_count(grid, len(dataset.classes))
        if grid.imgsz and dataset.images.bands.max() > 1:
            raise UsageError("images.npy is RGB, and these images have bands; leave out --imgsz")
        counts = np.bincount(dataset.images.split, minlength=len(SPLITS)).tolist()
        self._image_counts = dict(zip(SPLITS, counts, strict=False))

    def select(self, part: Dataset, ledger: Ledger) -> Dataset:
        """Drop the objects that find no room in their cell."""
        lost = targets.place(part, self._grid).lost
        return part.without_objects(lost, "shared-cell", ledger)

    def write_labels(self, folder: Folder, split: str, part: Dataset) -> bytes:
        images = part.images
        for name, rows in self._arrays(part).items():
            npy.write_rows(folder, f"{split}/{name}", int(images.number[0]), rows)
        if not self._with_paths:
            return as_lines(images.name)
        return as_lines(path or name for name, path in zip(images.name, images.path, strict=True))

    def finish(self, folder: Folder, index: Index, ledger: Ledger) -> None:
        empty_arrays = self._arrays(self.header)
        image_counts = {split: self._image_counts[split] for split in self.splits}
        for split, count in image_counts.items():
            for name, empty in empty_arrays.items():
                shape = (count, *empty.shape[1:])
                npy.write_header(folder, f"{split}/{name}", shape, empty.dtype.str)
            self.images.finish(folder, split, count)
            folder.stream(self.LAYOUT.index_file(split), index(split))
        description = describe(self._grid, self.header.classes, image_counts)
        folder.write_lines(DESCRIPTION, [json.dumps(description, indent=2, ensure_ascii=False)])

    def _arrays(self, part: Dataset) -> dict[str, Array]:
        """Return the rows of these images, by the name of their file."""
        cells, slot_classes = targets.encode(part, self._grid, self._class_count)
        arrays = {"targets.npy": cells, "sizes.npy": part.images.size.astype("<i4")}
        arrays["lengths.npy"] = part.images.file_stat[:, 0].astype("<i8")
        if self._grid.collision == "slots":
            arrays["slot_classes.npy"] = slot_classes
        return arrays
