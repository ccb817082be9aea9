"""Read the headers of image files, without decoding their pixels."""

import base64
import io
import math
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, BinaryIO, NamedTuple

import simplejpeg
lazy from PIL import Image
lazy from PIL.Image import Exif

from yoloprep.core.errors import BadFileError
from yoloprep.files import jpeg, png
from yoloprep.files.json_files import decode_json
from yoloprep.files.text import READ_FLAGS, read_bytes

_JPEG_SUFFIXES = (".jfif", ".jpe", ".jpeg", ".jpg", ".mpo")
_OTHER_SUFFIXES = (
    ".avif",
    ".bmp",
    ".gif",
    ".heic",
    ".heif",
    ".jp2",
    ".png",
    ".tif",
    ".tiff",
    ".webp",
)
SUFFIXES = frozenset(_JPEG_SUFFIXES + _OTHER_SUFFIXES)
# Valid images that are not read. HEIC is told by its content, since it is often named .jpg.
CAMERA_RAW_SUFFIXES = (".arw", ".cr2", ".cr3", ".dng", ".nef", ".orf", ".raf", ".raw", ".rw2")
MOST_PIXELS = 1 << 30
LONGEST_SIDE = 1 << 20
FULL_DEPTH = 16  # bits in a sample of the deepest images
_FORMATS = ("JPEG", "PNG", "BMP", "GIF", "TIFF", "WEBP", "JPEG2000", "AVIF")
_ENDINGS = {"JPEG": jpeg.END, "MPO": jpeg.END, "PNG": png.END}
_ORIENTATION_TAG = 0x0112
_TIFF_WIDTH_TAG = 0x0100
_TIFF_BITS_TAG = 0x0102
_TIFF_PAGE_KIND_TAG = 0x00FE
_OVERVIEW_OR_MASK = 0b101  # bits of that tag
_ANIMATED_FORMATS = ("PNG", "WEBP", "AVIF")  # and GIF, which has a finding of its own
_PNG_BITS_OFFSET = 24
_JP2_BITS_OFFSET = 14  # from the name of the header's box
_MOST_FILE_BYTES = 8 << 30
_ORIENTATIONS = range(1, 9)  # of EXIF; 1 is upright
_BRAND = slice(4, 12)
_HEIC_BRANDS = (b"ftypheic", b"ftypheix", b"ftyphevc", b"ftypheim", b"ftypheis")
_HEAD_BYTES = 4096
_TAIL_BYTES = len(png.END)
_SCAN_HEADER_BYTES = 16
_SCAN = b"\xff\xda\0"  # the marker that ends a JPEG's header, and the high byte of its length


class Header(NamedTuple):
    """What is known of an image file before it is decoded."""

    width: int  # of the pixels as they are decoded, before the orientation
    height: int
    orientation: int = 1
    turn_is_disputed: bool = False  # whether even loaders that apply EXIF disagree about it
    is_deep: bool = False  # whether the pixels are decoded to 16 bits
    bands: int = 1
    extra_pages: int = 0  # pages or frames after the first, which are not decoded
    length: int = 0  # of the file, in bytes
    changed: int = 0  # the file's time of modification, in nanoseconds
    ends_properly: bool = False  # with its format's end marker, if that has one
    format: str = ""  # as Pillow names it


def is_image(name: str) -> bool:
    """Return whether the name has the suffix of an image."""
    return name[name.rfind(".") :].lower() in SUFFIXES


def is_embedded(path: str) -> bool:
    """Return whether an image's path is that of the LabelMe file which holds it."""
    return path[-5:].lower() == ".json"


def image_bytes(path: str) -> bytes:
    """Return the content of an image file, or of the image within a LabelMe file."""
    data = read_bytes(path, _MOST_FILE_BYTES)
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
    """Return the header, or raise BadFileError if the image is unreadable or too large."""
    try:
        head, tail, status = _head_and_tail(path)
        if head[_BRAND] in _HEIC_BRANDS:
            raise BadFileError("unsupported-image", "is a HEIC image")
        embedded = is_embedded(path)
        if embedded:
            head = image_bytes(path)
            tail = head
        header = _plain_jpeg_header(head)
        if not header:
            with io.BytesIO(head) if embedded else open(path, "rb") as file:
                header = _pillow_header(file, head)
    except BadFileError:
        raise
    except Exception as error:  # Pillow's parsers raise many kinds on damaged files
        cause = getattr(error, "strerror", None) or "it is damaged, or of an unsupported kind"
        raise BadFileError("bad-image", f"cannot be opened as an image: {cause}") from None
    width, height = header[:2]
    if too_large(width, height):
        limit = f"the limit is {MOST_PIXELS:,} pixels and {LONGEST_SIDE:,} a side"
        raise BadFileError("over-limit", f"is {width}×{height}; {limit}")
    ends_properly = tail.endswith(_ENDINGS.get(header.format, b""))
    return header._replace(
        length=status.st_size, changed=status.st_mtime_ns, ends_properly=ends_properly
    )


def _head_and_tail(path: str) -> tuple[bytes, bytes, os.stat_result]:
    """Return the first and last bytes of a file, and its status."""
    descriptor = os.open(path, READ_FLAGS)
    try:
        status = os.fstat(descriptor)
        head = os.read(descriptor, _HEAD_BYTES)
        os.lseek(descriptor, max(0, status.st_size - _TAIL_BYTES), os.SEEK_SET)
        return head, os.read(descriptor, _TAIL_BYTES), status
    finally:
        os.close(descriptor)


def _plain_jpeg_header(head: bytes) -> Header | None:
    """Read the header of a JPEG without EXIF, several times quicker than Pillow; else None."""
    if not head.startswith(jpeg.START):
        return None
    head = head[: head.find(_SCAN) + _SCAN_HEADER_BYTES]
    if b"Exif" in head:
        return None
    try:
        height, width, _, _ = simplejpeg.decode_jpeg_header(head)
    except ValueError, KeyError:
        return None
    return Header(width, height, format="JPEG") if width and height else None


@contextmanager
def opened(file: Any) -> Iterator[Any]:
    """Open an image with Pillow, without its warnings or its limit on size, which is below ours."""
    limit = Image.MAX_IMAGE_PIXELS
    Image.MAX_IMAGE_PIXELS = None
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(file, "r", _FORMATS) as image:
            yield image
    finally:
        Image.MAX_IMAGE_PIXELS = limit


def _pillow_header(file: BinaryIO, head: bytes) -> Header:
    """Read the header of an image of any format."""
    with opened(file) as image:
        kind = image.format or ""
        width, height = image.size
        if kind == "TIFF":
            return _tiff_header(image)
        exif = image.info.get("exif", b"")  # not getexif(), which decodes a PNG
        is_deep = False
        if kind == "PNG":
            exif = exif or png.late_exif(file)
            is_deep = head[_PNG_BITS_OFFSET] == FULL_DEPTH
        elif kind == "JPEG2000" and (box := head.find(b"ihdr")) >= 0:
            is_deep = head[box + _JP2_BITS_OFFSET] + 1 > 8
        orientation = _orientation(exif)
        frames = image.n_frames if kind in _ANIMATED_FORMATS else 1
    disputed = kind == "AVIF" and orientation != 1  # Ultralytics turns it, and OpenCV does not
    return Header(
        width, height, orientation, disputed, is_deep, extra_pages=frames - 1, format=kind
    )


def _tiff_header(image: Any) -> Header:
    """Describe a TIFF. Pillow and cv2.imdecode turn it themselves, but cv2.imread may fail to."""
    width, height = image.size
    is_turned = image.tag_v2.get(_ORIENTATION_TAG, 1) in _ORIENTATIONS[1:]
    bits = max(image.tag_v2.get(_TIFF_BITS_TAG, (1,)))
    bands = count_bands(image)
    return Header(
        width,
        height,
        turn_is_disputed=is_turned,
        is_deep=8 < bits <= FULL_DEPTH,
        bands=bands,
        extra_pages=_count_extra_pages(image) if bands == 1 else 0,
        format="TIFF",
    )


def _orientation(exif: bytes) -> int:
    """Return the orientation in EXIF data, or 1 if it states no valid one."""
    with suppress(Exception):  # viewers ignore damaged EXIF too
        tags = Exif()
        tags.load(exif)
        if tags[_ORIENTATION_TAG] in _ORIENTATIONS:
            return int(tags[_ORIENTATION_TAG])
    return 1


def count_bands(tiff: Any) -> int:
    """Return the number of pages if they are all grey and of one size, and otherwise 1."""
    if not tiff.is_animated or not tiff.mode.startswith(("L", "I")) or len(tiff.getbands()) > 1:
        return 1
    first = (tiff.size, tiff.mode)
    for page in range(1, tiff.n_frames):
        try:
            tiff.seek(page)
        except SyntaxError:  # Pillow does not know its kind of pixels, such as a mask's
            return 1
        if (tiff.size, tiff.mode) != first:
            return 1
    return int(tiff.n_frames)


def _count_extra_pages(tiff: Any) -> int:
    """Count the pages after the first, apart from its thumbnails, overviews and masks."""
    tiff.seek(0)
    tags = tiff.tag_v2
    half_width = math.ceil(tags[_TIFF_WIDTH_TAG] / 2)
    count = 0
    for _ in range(1, tiff.n_frames):
        tiff.fp.seek(tags.next)  # only the tags are loaded, since Pillow cannot open every page
        tags.load(tiff.fp)
        is_marked = tags.get(_TIFF_PAGE_KIND_TAG, 0) & _OVERVIEW_OR_MASK
        if not is_marked and tags.get(_TIFF_WIDTH_TAG, 0) > half_width:
            count += 1
    return count
