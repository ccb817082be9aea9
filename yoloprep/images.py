"""Image files: what their headers say. Pixels are in pixels.py."""

import base64
import io
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

import simplejpeg

from yoloprep.errors import BadFileError
from yoloprep.text import READ_FLAGS, decode_json, read_bytes

SUFFIXES = frozenset((
    ".avif", ".bmp", ".gif", ".heic", ".heif", ".jfif", ".jp2", ".jpe", ".jpeg", ".jpg", ".mpo",
    ".png", ".tif", ".tiff", ".webp",
))  # fmt: skip
MOST_PIXELS = 1 << 30
LONGEST_SIDE = 1 << 20
JPEG_START = b"\xff\xd8"
_FORMATS = ("JPEG", "PNG", "BMP", "GIF", "TIFF", "WEBP", "JPEG2000", "AVIF")
_ENDINGS = {"JPEG": b"\xff\xd9", "MPO": b"\xff\xd9", "PNG": b"IEND\xaeB`\x82"}
_ORIENTATION_TAG = 0x0112
_HEAD, _TAIL = 4096, 8
_SCAN = b"\xff\xda\0"  # the marker that ends a JPEG's header, and the high byte of its length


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
    except KeyError, TypeError, ValueError:
        raise BadFileError("bad-image", "holds damaged image data") from None


def too_large(width: float, height: float) -> bool:
    return width * height > MOST_PIXELS or max(width, height) > LONGEST_SIDE


def read_header(path: str) -> Header:
    try:
        head, tail, status = _ends(path)
        if embedded := is_embedded(path):
            head = tail = image_bytes(path)
        found = _plain_jpeg(head) or _any_image(io.BytesIO(head) if embedded else path)
    except BadFileError:
        raise
    except Exception as error:  # Pillow's parsers raise many kinds on damaged files
        cause = getattr(error, "strerror", None) or "it is damaged, or of an unsupported kind"
        raise BadFileError("bad-image", f"cannot be opened as an image: {cause}") from None
    kind, width, height, orientation = found
    if too_large(width, height):
        limit = f"the limit is {MOST_PIXELS:,} pixels and {LONGEST_SIDE:,} a side"
        raise BadFileError("over-limit", f"is {width}×{height}; {limit}")
    length, changed, ending = status.st_size, status.st_mtime_ns, _ENDINGS.get(kind, b"")
    return Header(width, height, orientation, length, changed, tail.endswith(ending), kind)


def _ends(path: str) -> tuple[bytes, bytes, os.stat_result]:
    descriptor = os.open(path, READ_FLAGS)
    try:
        status, head = os.fstat(descriptor), os.read(descriptor, _HEAD)
        os.lseek(descriptor, max(0, status.st_size - _TAIL), os.SEEK_SET)
        return head, os.read(descriptor, _TAIL), status
    finally:
        os.close(descriptor)


def _plain_jpeg(head: bytes) -> tuple[str, int, int, int] | None:
    """Most datasets' images have no EXIF, and libjpeg reads those in a fifth of Pillow's time."""
    head = head[: head.find(_SCAN) + 16] if head.startswith(JPEG_START) else b""
    if not head or b"Exif" in head:
        return None
    try:
        height, width, _, _ = simplejpeg.decode_jpeg_header(head)
    except ValueError, KeyError:
        return None
    return ("JPEG", width, height, 1) if width * height else None


@contextmanager
def opened(file: Any) -> Iterator[Any]:
    """By Pillow, without its warnings and its limit on size, which is lower than ours."""
    from PIL import Image

    limit, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, None
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(file, "r", _FORMATS) as image:
            yield image
    finally:
        Image.MAX_IMAGE_PIXELS = limit


def _any_image(file: Any) -> tuple[str, int, int, int]:
    from PIL.Image import Exif

    exif, orientation = Exif(), 1
    # Not getexif(), which decodes a PNG. A TIFF is turned by Pillow and OpenCV themselves.
    with opened(file) as image, suppress(Exception):  # viewers ignore damaged EXIF too
        exif.load(image.info["exif"])
        orientation = range(1, 9).index(exif[_ORIENTATION_TAG]) + 1
    return image.format or "", image.width, image.height, orientation
