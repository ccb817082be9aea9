"""Prepare the images that a job stores without rendering them anew.

They keep their bytes, unless the output's loaders would then fail, or see another picture than
the one that the labels and the new images show.
"""

import numpy as np

from yoloprep.core.arrays import Array, where
from yoloprep.core.errors import BadFileError
from yoloprep.files import jpeg
from yoloprep.files.images import FULL_DEPTH, image_bytes, read_header
from yoloprep.files.paths import stem_of
from yoloprep.model.tables import Images
lazy from yoloprep.files import pixels

_CODECS = {"JPEG": "jpg", "MPO": "jpg", "JPEG2000": "jp2", "GIF": "png"}  # else Pillow's name


class Originals:
    """Says what each of these images needs, and gives the bytes to store for it.

    `names` has their (N,) file names in the output. `to_turn` and `linkable` are (N,) masks of
    those that are stored upright, and of those for which a link to the source would do.
    """

    def __init__(self, images: Images, loaders_apply_exif: bool, quality: int) -> None:
        self._images = images
        self._quality = quality
        turn_is_ignored = (images.orientation != 1) & (not loaders_apply_exif)
        self.to_turn: Array = turn_is_ignored | images.turn_is_disputed
        to_scale = (images.bits > 0) & (images.bits < FULL_DEPTH)
        # Trainers pass over GIFs without a word.
        is_gif = np.array([path.lower().endswith(".gif") for path in images.path], bool)
        self.names: Array = images.name.copy()
        for row in where(is_gif):
            self.names[row] = f"{stem_of(images.name[row])}.png"
        self._to_encode = self.to_turn | to_scale | is_gif
        self.linkable: Array = images.linkable & ~self._to_encode

    def content(self, row: int) -> bytes | memoryview:
        """Return the bytes to store for an image. Raise BadFileError if it cannot be read."""
        path = self._images.path[row]
        try:
            if self._to_encode[row]:
                return self._encoded(row)
            data = image_bytes(path)
            if not jpeg.lacks_end(data):
                return data
            decoded = jpeg.decode(data)
            if decoded and decoded.complaint:
                # More than the end marker is missing, and loaders would complain in every epoch.
                return self._encoded(row)
            return jpeg.with_end(data)
        except BadFileError as error:
            raise BadFileError(error.code, f"{path} {error}") from None

    def _encoded(self, row: int) -> memoryview:
        """Return the image upright and at the full range, in its own format unless that is GIF."""
        images = self._images
        path = images.path[row]
        picture = pixels.at_full_range(pixels.decode(path).pixels, int(images.bits[row]))
        picture = pixels.upright(picture, int(images.orientation[row]))
        kind = read_header(path).format
        return pixels.encode(picture, _CODECS.get(kind, kind.lower()), self._quality)
