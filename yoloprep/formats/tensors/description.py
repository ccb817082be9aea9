"""Read and compose tensors.json, which says how a folder's arrays are laid out."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from yoloprep.core.errors import BadFileError
from yoloprep.files.json_files import read_json
from yoloprep.formats.tensors.network_input import IMAGENET
from yoloprep.model import grid as targets
from yoloprep.settings.commands import Grid

DESCRIPTION = "tensors.json"
_FORMAT_VERSION = 1


def read_grid(file: str) -> tuple[Grid, dict[str, Any]]:
    """Return the grid that a tensors.json describes, and all of the file's fields."""
    fields = read_json(file, None, dict)
    if fields.get("format_version") != _FORMAT_VERSION:
        raise BadFileError("broken-file", "is of an unknown format version; upgrade yoloprep")
    grid = Grid(**{setting.name: fields[setting.name] for setting in Grid.described()})
    return grid, fields


def describe(grid: Grid, classes: Sequence[str], image_counts: dict[str, int]) -> dict[str, Any]:
    """Return the fields of tensors.json. `image_counts` is by the name of the split."""
    class_count = grid.num_classes or len(classes)
    channels = targets.channels(grid, class_count)
    fields = {
        "format_version": _FORMAT_VERSION,
        **replace(grid, num_classes=class_count or None).as_json(),
        "shape": [grid.grid, grid.grid, channels.total],
        "axes": ["image", "row", "column", "channel"],
        "channels": {"classes": channels.classes, "flags": channels.flags, "xywh": channels.boxes},
        "xy": "offsets within the cell",
        "wh": "fractions of the image" if channels.size_unit == 1 else "in cells",
    }
    if grid.pixels == "imagenet":
        fields["normalisation"] = IMAGENET
    return fields | {"splits": image_counts, "classes": classes}
