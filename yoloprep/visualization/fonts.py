"""Fonts for class names and captions."""

import functools
import io
import lzma
from pathlib import Path

from PIL import ImageFont

Font = ImageFont.FreeTypeFont | ImageFont.ImageFont
_UNICODE_FONT = Path(__file__).parent / "font/wqy-microhei.ttc.xz"


def font_for(text: str, size: int) -> Font:
    """Return a font of `size` pixels. The Unicode font is unpacked only if `text` needs it."""
    return _ascii_font(size) if text.isascii() else _unicode_font(size)


@functools.cache
def _ascii_font(size: int) -> Font:
    return ImageFont.load_default(size)


@functools.cache
def _unicode_font(size: int) -> Font:
    return ImageFont.truetype(io.BytesIO(_unicode_font_data()), size)


@functools.cache
def _unicode_font_data() -> bytes:
    return lzma.decompress(_UNICODE_FONT.read_bytes())
