"""Choose the files of a source that may hold labels of any kind."""

import os

from yoloprep.files import clips, provenance
from yoloprep.files.images import CAMERA_RAW_SUFFIXES, SUFFIXES
from yoloprep.files.paths import folder_of
from yoloprep.sources.source import Source

# What cameras, maps, editors and trainers keep beside an image.
_NEVER_LABELS = (
    *CAMERA_RAW_SUFFIXES,
    *(".avi", ".mov", ".mp4", ".thm"),
    *(".aux.xml", ".jgw", ".ovr", ".pgw", ".prj", ".tfw", ".wld"),
    *(".aae", ".bak", ".db", ".html", ".md", ".pdf", ".pp3", ".psd", ".xmp", ".zip"),
    *(".cache", ".ipynb", ".log", ".npy", ".onnx", ".pt", ".py"),
    *(clips.FILE, provenance.FILE),
)


def may_hold_labels(source: Source, path: str) -> bool:
    """Judge a file by its path alone. A trainer's saved predictions are no labels."""
    is_prediction = "runs" in source.within(folder_of(path)).split(os.sep)
    return not is_prediction and not path.lower().endswith(_NEVER_LABELS)


def mask_files(source: Source) -> list[str]:
    """Return the image files in folders that are named for masks."""
    if source.options.images_dir:
        return []
    found = (path for suffix in sorted(SUFFIXES) for path in source.files.get(suffix, ()))
    return [path for path in found if folder_of(path) not in source.image_folders]
