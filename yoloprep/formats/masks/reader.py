"""Read a dataset whose only labels are masks."""

from dataclasses import replace

from yoloprep.core.errors import UsageError
from yoloprep.files.images import SUFFIXES
from yoloprep.files.paths import by_folder, folder_of, name_of
from yoloprep.formats.masks.legend import Legend, legend_of
from yoloprep.formats.masks.regions import read_regions
from yoloprep.formats.reader import Precedence, Reader
from yoloprep.sources import attach
from yoloprep.sources.collector import RawDataset
from yoloprep.sources.keypoints import UNNAMED_CLASS
from yoloprep.sources.source import MASK_FOLDER, Source


def mask_files(source: Source) -> list[str]:
    """Return the chosen image files that lie in folders named for masks, and are no photos."""
    files = by_folder(sorted(p for suffix in SUFFIXES for p in source.chosen.get(suffix, ())))
    return [
        path
        for folder, paths in files.items()
        if folder not in source.image_folders
        and MASK_FOLDER.search(source.within(folder) or name_of(folder))
        for path in paths
    ]


def detect(source: Source) -> bool:
    return bool(mask_files(source))


def read(source: Source) -> RawDataset:
    legend = legend_of(source)
    files = mask_files(source)
    dataset = attach.by_own_stem(source, read_regions(source, files, legend))
    if dataset.images.usable.all() and not any(dataset.images.path):
        raise UsageError(
            f"no image is named like a mask in {folder_of(files[0]) if files else source.name};"
            " the mask of a.jpg is a.png or a_mask.png"
        )
    values = list(map(int, dataset.classes))
    names = _class_names(values, legend)
    table = legend.classes or tuple(names[value] for value in sorted(values))
    dataset = replace(dataset, classes=tuple(names[value] for value in values))
    return RawDataset(dataset.relabelled(tuple(dict.fromkeys(dataset.classes))), table)


READER = Reader(
    name="masks",
    detect=detect,
    read=read,
    suffix=".png",
    looks_for="images in a folder called masks, SegmentationClass or SegmentationObject",
    precedence=Precedence.MASKS,
)


def _class_names(values: list[int], legend: Legend) -> dict[int, str]:
    """Name each value. A value that is alone, as in black and white masks, is the only class."""
    if len(values) == 1 and len(legend.classes) <= 1 and not legend.has_colours:
        return {values[0]: legend.classes[0] if legend.classes else UNNAMED_CLASS}
    return {value: legend.name_of(value) for value in values}
