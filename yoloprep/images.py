"""Image files: what their headers say. Pixels are in pixels.py."""

import base64
import io
import os
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import BinaryIO, NamedTuple

from yoloprep.errors import BadFileError
from yoloprep.text import decode_json, read_bytes

SUFFIXES = frozenset(
    [
        ".avif",
        ".bmp",
        ".gif",
        ".heic",
        ".heif",
        ".jfif",
        ".jp2",
        ".jpe",
        ".jpeg",
        ".jpg",
        ".mpo",
        ".png",
        ".tif",
        ".tiff",
        ".webp",
    ]
)
MOST_PIXELS = 1 << 30
LONGEST_SIDE = 1 << 20
_FORMATS = ("JPEG", "PNG", "BMP", "GIF", "TIFF", "WEBP", "JPEG2000", "AVIF")
_ENDINGS = {"JPEG": b"\xff\xd9", "MPO": b"\xff\xd9", "PNG": b"IEND\xaeB`\x82"}
_ORIENTATION_TAG = 0x0112


class Header(NamedTuple):
    width: int  # of the pixels as they are decoded, before the orientation
    height: int
    orientation: int
    length: int
    changed: int
    ends_properly: bool
    format: str


def is_image(name: str) -> bool:
    return name[name.rfind(".") :].lower() in SUFFIXES


def is_embedded(path: str) -> bool:
    """A LabelMe file that holds its image stands in as that image's path."""
    return path[-5:].lower() == ".json"


def image_bytes(path: str) -> bytes:
    data = read_bytes(path, 8 << 30)
    if not is_embedded(path):
        return data
    try:
        # Only the ASCII matters here, whatever encoding the labels have.
        fields = decode_json(data.decode("ascii", "ignore").replace("\0", ""), dict)
        return base64.b64decode(fields["imageData"])
    except (KeyError, TypeError, ValueError):
        raise BadFileError("bad-image", "holds damaged image data") from None


@contextmanager
def _lenient_pillow() -> Iterator[None]:
    """Pillow's guards are about decoding, and it only reads headers here."""
    from PIL import Image

    limit, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, None
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        Image.MAX_IMAGE_PIXELS = limit


def read_headers(paths: Sequence[str]) -> list[Header | BadFileError]:
    with _lenient_pillow():
        return [_header_or_fault(path) for path in paths]


def _header_or_fault(path: str) -> Header | BadFileError:
    try:
        with open(path, "rb", buffering=4096) as file:
            content = io.BytesIO(image_bytes(path)) if is_embedded(path) else file
            header = _header(content, os.fstat(file.fileno()))
    except BadFileError as error:
        return error
    except Exception as error:  # Pillow's parsers raise many kinds on damaged files
        cause = getattr(error, "strerror", None) or "it is damaged, or of an unsupported kind"
        return BadFileError("bad-image", f"cannot be opened as an image: {cause}")
    if too_large(header.width, header.height):
        limit = f"the limit is {MOST_PIXELS:,} pixels and {LONGEST_SIDE:,} a side"
        return BadFileError("over-limit", f"is {header.width}×{header.height}; {limit}")
    return header


def too_large(width: float, height: float) -> bool:
    return width * height > MOST_PIXELS or max(width, height) > LONGEST_SIDE


def _header(file: BinaryIO, status: os.stat_result) -> Header:
    from PIL import Image

    image = Image.open(file, formats=_FORMATS)
    orientation = 1
    # Not getexif(), which decodes a PNG. A TIFF has none here: both libraries turn it themselves.
    if "exif" in image.info:
        exif = Image.Exif()
        try:
            exif.load(image.info["exif"])
            orientation = {n: n for n in range(9)}.get(exif.get(_ORIENTATION_TAG, 1)) or 1
        except Exception:  # damaged EXIF is common, and viewers ignore it too
            orientation = 1
    ending = _ENDINGS.get(image.format or "", b"")
    file.seek(-len(ending), os.SEEK_END)
    ends_properly = file.read(len(ending)) == ending
    length, changed = status.st_size, status.st_mtime_ns
    return Header(*image.size, orientation, length, changed, ends_properly, image.format or "")
