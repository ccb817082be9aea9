"""Contact sheets: pictures in rows, each with a caption."""

import math
import os
from collections.abc import Sequence
from itertools import batched

from PIL import Image, ImageDraw

from yoloprep.core.errors import UsageError
from yoloprep.visualization import saving
from yoloprep.visualization.fonts import Font, font_for

SHEET_SIDE = 480  # the longer side of each picture; all lengths here are in pixels
_FORMATS = {".jpg": "JPEG", ".jpeg": "JPEG", ".png": "PNG"}
_BACKGROUND_COLOUR = (250, 250, 248)
_TEXT_COLOUR = (40, 40, 44)
_GAP = 8
_CAPTION_HEIGHT = 20
_FONT_SIZE = 13
_MIN_CAPTION_LENGTH = 8  # characters
_MAX_IN_SINGLE_ROW = 4


def require_sheet_path(path: str) -> None:
    """Refuse a path that names no JPEG or PNG, or that holds a user's own file."""
    if _suffix(path) not in _FORMATS:
        raise UsageError(f"a sheet is a .jpg or .png file, not {os.path.basename(path)}")
    saving.require_replaceable([path])


def save_sheet(path: str, pictures: Sequence[Image.Image], captions: Sequence[str]) -> None:
    """Lay out the pictures, and save the sheet in the format that `path` names."""
    require_sheet_path(path)
    sheet = _lay_out(pictures, captions)
    saving.save(path, saving.encode_picture(sheet, _FORMATS[_suffix(path)]))


def _suffix(path: str) -> str:
    return os.path.splitext(path)[1].lower()


def _lay_out(pictures: Sequence[Image.Image], captions: Sequence[str]) -> Image.Image:
    """Centre each picture in its column, standing on its caption."""
    columns = _column_count(len(pictures))
    rows = list(batched(zip(pictures, captions, strict=True), columns, strict=False))
    cell_width = max(picture.width for picture in pictures)
    row_heights = [max(picture.height for picture, _ in row) for row in rows]
    width = _GAP + columns * (cell_width + _GAP)
    height = _GAP + sum(row_heights) + len(rows) * (_CAPTION_HEIGHT + _GAP)

    sheet = Image.new("RGB", (width, height), _BACKGROUND_COLOUR)
    pen = ImageDraw.Draw(sheet)
    top = _GAP
    for row, row_height in zip(rows, row_heights, strict=True):
        bottom = top + row_height
        for column, (picture, caption) in enumerate(row):
            left = _GAP + column * (cell_width + _GAP)
            margin = (cell_width - picture.width) // 2
            sheet.paste(picture, (left + margin, bottom - picture.height))
            font = font_for(caption, _FONT_SIZE)
            text = _shortened(caption, cell_width, pen, font)
            centre = (left + cell_width / 2, bottom + _CAPTION_HEIGHT / 2)
            pen.text(centre, text, _TEXT_COLOUR, font, anchor="mm")
        top = bottom + _CAPTION_HEIGHT + _GAP
    return sheet


def _column_count(picture_count: int) -> int:
    """Aim for a square sheet, with one more column if that fills the last row."""
    if picture_count <= _MAX_IN_SINGLE_ROW:
        return picture_count
    columns = math.ceil(math.sqrt(picture_count))
    if picture_count % columns != 0 and picture_count % (columns + 1) == 0:
        return columns + 1
    return columns


def _shortened(caption: str, width: int, pen: ImageDraw.ImageDraw, font: Font) -> str:
    """Replace the middle of a caption with dots until it fits the width."""
    while pen.textlength(caption, font) > width and len(caption) > _MIN_CAPTION_LENGTH:
        middle = len(caption) // 2
        caption = f"{caption[: middle - 3]}...{caption[middle + 3 :]}"
    return caption
