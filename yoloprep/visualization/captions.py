"""Writing captions beside boxes, so that none covers another."""

from typing import NamedTuple

from PIL import Image, ImageDraw

from yoloprep.geometry.transforms import Rect
from yoloprep.visualization.fonts import font_for

Colour = tuple[int, int, int]

_SIDE_PER_FONT_SIZE = 42  # pixels of the picture's longer side for each pixel of the font
_MIN_FONT_SIZE = 11
_PADDING = 2  # pixels
_LIGHT_LUMA = 130  # text on a lighter colour is black
_ALPHA = 225


class Mark(NamedTuple):
    """A box to draw, with the text to write beside it."""

    box: Rect
    colour: Colour
    caption: str = ""


def write_captions(picture: Image.Image, marks: list[Mark], max_share: float = 1) -> None:
    """Write the captions of marks whose boxes are in the picture's pixels, the first ones first.

    A caption is left out if it finds no free place, or if the captions would then cover more than
    `max_share` of the picture. The first is always written.
    """
    pen = ImageDraw.Draw(picture, "RGBA")
    font_size = max(_MIN_FONT_SIZE, round(max(picture.size) / _SIDE_PER_FONT_SIZE))
    height = font_size + 3
    area_left = max_share * picture.width * picture.height
    taken: list[Rect] = []
    for mark in marks:
        if not mark.caption:
            continue
        font = font_for(mark.caption, font_size)
        width = pen.textlength(mark.caption, font) + 2 * _PADDING
        if taken and width * height > area_left:
            return
        places = _places(mark.box, width, height, picture)
        place = next((place for place in places if _is_free(place, taken)), None)
        if place is None:
            continue
        taken.append(place)
        area_left -= width * height
        left, top, _, _ = place
        pen.rectangle(place, fill=(*mark.colour, _ALPHA))
        text_colour = _text_colour(mark.colour)
        pen.text((left + _PADDING, top + height / 2), mark.caption, text_colour, font, anchor="lm")


def _places(box: Rect, width: float, height: float, picture: Image.Image) -> list[Rect]:
    """List the places for a caption, the best first: above its box, below it, and inside it.

    A place that would be outside the picture is moved in.
    """
    left, top, _, bottom = box
    x = max(0, min(left, picture.width - width))
    lowest = picture.height - height
    tops = [max(0, min(y, lowest)) for y in (top - height, bottom, top, bottom - height)]
    return [(x, y, x + width, y + height) for y in tops]


def _is_free(place: Rect, taken: list[Rect]) -> bool:
    left, top, right, bottom = place
    return not any(
        x1 < right and left < x2 and y1 < bottom and top < y2 for x1, y1, x2, y2 in taken
    )


def _text_colour(background: Colour) -> str:
    red, green, blue = background
    luma = 0.3 * red + 0.59 * green + 0.11 * blue
    return "black" if luma > _LIGHT_LUMA else "white"
