"""Fit a whole image into an output of another size."""

from collections.abc import Sequence
from typing import NamedTuple

from yoloprep.augmentation.scene import Scene
from yoloprep.geometry import transforms
from yoloprep.geometry.transforms import Point, Size


class Sizing(NamedTuple):
    """How source images are brought to the size of the output, before any step."""

    side: int | None  # of the square output; None if each image keeps its own size
    fit: str  # "letterbox" or "stretch"
    native_scale: bool  # whether large images are cropped, rather than shrunk
    most_zoom: float  # the steps' enlargement for which sources keep enough detail


def fitted_size(size: Sequence[int], side: int | None, fit: str) -> Size:
    """Return an image's width and height once it fits a square, not counting padding."""
    width, height = size
    if side is None:
        return width, height
    if fit == "stretch":
        return side, side
    ratio = side / max(width, height)
    return max(1, round(width * ratio)), max(1, round(height * ratio))


def fitted(source: int, size: Sequence[int], target: Size, zoom: float = 1) -> Scene:
    """Return a whole image at the target size, with enough detail to enlarge it by `zoom`."""
    width, height = size
    scale_x = target[0] / width
    scale_y = target[1] / height
    detail = (min(1, scale_x * zoom), min(1, scale_y * zoom))
    [layer] = Scene.of(source, (width, height), detail).layers
    return Scene(target, (layer._replace(matrix=transforms.zoom(scale_x, scale_y)),))


def centring(inner: Size, outer: Size) -> Point:
    """Return the shift that centres one size in another, in whole pixels so that none blurs."""
    return (outer[0] - inner[0]) // 2, (outer[1] - inner[1]) // 2


def centred(scene: Scene, size: Size) -> Scene:
    """Return the scene in the middle of an output of this size."""
    return scene.transformed(transforms.shift(*centring(scene.size, size)), size)
