"""Decode each source image once, at no more detail than its scenes need."""

from collections.abc import Callable
from typing import NamedTuple

from yoloprep.augmentation.scene import Layer
from yoloprep.core.arrays import Array
from yoloprep.core.errors import BadFileError
from yoloprep.files import pixels
from yoloprep.geometry import transforms
from yoloprep.geometry.transforms import Matrix, Point
from yoloprep.model.dataset import Dataset


class PixelFormat(NamedTuple):
    shape: tuple[int, ...]  # of one pixel: (channels,) or (bands, 1)
    white: int


class DecodedImage(NamedTuple):
    """A source's pixels, which may be smaller than the image and not yet upright."""

    pixels: Array
    to_upright: Matrix  # from these pixels to the coordinates of the labels
    from_upright: Matrix
    format: PixelFormat


# Returns the image in a row of the dataset, with at least this detail.
Decode = Callable[[Dataset, int, Point], DecodedImage]


class DecodedImages:
    """Holds every image that it has decoded, until it is cleared."""

    def __init__(self, dataset: Dataset, decode: Decode) -> None:
        self._dataset = dataset
        self._decode = decode
        self._held: dict[tuple[int, Point, int], DecodedImage] = {}

    def clear(self) -> None:
        self._held = {}

    def get(self, layer: Layer, halvings: int = 0) -> DecodedImage:
        """Return the layer's source, halved in size this many times."""
        key = (layer.source, layer.detail, halvings)
        image = self._held.get(key)
        if image is None:
            if halvings:
                image = _halved(self.get(layer, halvings - 1))
            else:
                image = self._decode(self._dataset, layer.source, layer.detail)
            self._held[key] = image
        return image


def decode_file(dataset: Dataset, row: int, detail: Point) -> DecodedImage:
    """Read an image from its file. `detail` is the output pixels for each pixel along x and y."""
    images = dataset.images
    path = images.path[row]
    try:
        decoded, to_upright = pixels.load(
            path,
            int(images.orientation[row]),
            images.size[row].tolist(),
            detail,
            bits=int(images.bits[row]),
            keeps_alpha=dataset.channels == 4,  # the trainer then needs it, as a band
        )
    except BadFileError as error:
        raise BadFileError(error.code, f"{path} {error}") from None
    pixel_format = PixelFormat(decoded.shape[2:], pixels.white(decoded))
    return DecodedImage(decoded, to_upright, transforms.inverse(to_upright), pixel_format)


def _halved(image: DecodedImage) -> DecodedImage:
    to_upright = transforms.chain(transforms.zoom(2, 2), image.to_upright)
    from_upright = transforms.inverse(to_upright)
    return DecodedImage(pixels.halved(image.pixels), to_upright, from_upright, image.format)
