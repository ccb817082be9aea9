"""Labels drawn on pictures, and pictures on sheets."""

import colorsys
import functools
import io
import lzma
import math
import zlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont, PngImagePlugin

from yoloprep.augmentation.plan import fitted, fitted_size
from yoloprep.augmentation.render import render
from yoloprep.augmentation.render_plan import RenderPlanner
from yoloprep.core.arrays import Array
from yoloprep.core.errors import BadFileError
from yoloprep.files import pixels
from yoloprep.geometry import transforms
from yoloprep.model import grid
from yoloprep.model.dataset import Dataset
from yoloprep.settings.commands import Grid
from yoloprep.visualization.saving import SIGNATURE

Colour = tuple[int, int, int]
SUFFIXES = {".jpg": "JPEG", ".jpeg": "JPEG", ".png": "PNG"}
_PAPER, _INK, _MISSING = (250, 250, 248), (40, 40, 44), (70, 72, 78)
_GAP, _CAPTION = 8, 20
_MOST_TAGS = 40  # beyond this each class is named once, or names would hide the picture
_PERSON_FLIP = (0, 2, 1, 4, 3, 6, 5, 8, 7, 10, 9, 12, 11, 14, 13, 16, 15)
_PERSON_BONES = (
    (0, 1), (0, 2), (1, 3), (2, 4), (5, 6), (5, 7), (7, 9), (6, 8), (8, 10), (5, 11), (6, 12),
    (11, 12), (11, 13), (13, 15), (12, 14), (14, 16),
)  # fmt: skip


def class_colour(name: str) -> Colour:
    """From the name alone, so that it is the same in every dataset."""
    digest = zlib.crc32(name.encode(errors="replace"))
    shade = (digest >> 16) % 3
    rgb = colorsys.hsv_to_rgb(digest % 360 / 360, (0.95, 0.6, 0.85)[shade], (1, 1, 0.75)[shade])
    return round(255 * rgb[0]), round(255 * rgb[1]), round(255 * rgb[2])


@functools.cache
def _wide_font() -> bytes:
    return lzma.decompress((Path(__file__).parent / "font/wqy-microhei.ttc.xz").read_bytes())


@functools.cache
def _font(size: int, ascii_only: bool) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    if ascii_only:
        return ImageFont.load_default(size)
    return ImageFont.truetype(io.BytesIO(_wide_font()), size)


def photo(dataset: Dataset, row: int, side: int) -> Image.Image:
    """The image upright, with its longer side at `side`; plain grey where there is no file."""
    size = dataset.images.size[row].tolist()
    target = fitted_size(size, side, "letterbox")
    try:
        return as_picture(render(RenderPlanner(dataset).sketch(fitted(row, size, target))))
    except BadFileError:
        return Image.new("RGB", target, _MISSING)


def as_picture(image: Array) -> Image.Image:
    return Image.fromarray(pixels.rgb(image))


def labelled(
    picture: Image.Image, dataset: Dataset, row: int, cells: Grid | None = None
) -> Image.Image:
    """With an image's objects, scaled to the picture; with `cells`, on a YOLOv1 grid."""
    part = dataset.take(np.array([row]))
    pen, (width, height) = ImageDraw.Draw(picture, "RGBA"), part.images.size[0]
    if cells:
        _draw_grid(pen, picture.size, part, cells)
    zoom = transforms.zoom(picture.width / width, picture.height / height)
    objects = part.objects.moved(np.tile(zoom, (len(part.objects), 1)))
    thickness = max(1, round(max(picture.size) / (260 if len(objects) <= _MOST_TAGS else 600)))
    tags: dict[object, tuple[str, Array]] = {}
    for number, box in enumerate(objects.box):
        name = part.classes[objects.label[number]]
        colour, rings = class_colour(name), objects.outline.rings(number)
        for ring in rings:
            points = (ring - 0.5).ravel().tolist()
            pen.polygon(points, (*colour, 60))
            pen.line(points + points[:2], colour, thickness, "curve")
        if [len(ring) for ring in rings] != [4]:  # an oriented box needs no second one
            left, top, right, bottom = box.round().tolist()
            edges = (left, top, max(left, right - 1), max(top, bottom - 1))
            pen.rectangle(edges, None, colour, 1 if rings else thickness)
        if skeleton := part.skeletons.get(name):
            flip = skeleton.flip_order()
            bones = skeleton.bones or (_PERSON_BONES if flip == _PERSON_FLIP else ())
            _draw_keypoints(pen, objects.keypoints[number], bones, flip, colour, thickness)
        tags.setdefault(number if len(objects) <= _MOST_TAGS else name, (name, box))
    for name, box in tags.values():
        _draw_tag(pen, picture.size, name, box)
    return picture


def _draw_keypoints(
    pen: ImageDraw.ImageDraw,
    keypoints: Array,
    bones: Sequence[Sequence[int]],
    flip: Sequence[int],
    colour: Colour,
    thickness: int,
) -> None:
    """The first of each mirror pair is blue and the second orange, so that a swap shows."""
    points = keypoints.tolist()
    for a, b in bones:
        if points[a][2] and points[b][2]:
            pen.line(points[a][:2] + points[b][:2], colour, thickness)
    for number, (x, y, seen) in enumerate(points):
        twin = flip[number] if number < len(flip) else number
        fill = "white" if twin == number else "#29f" if number < twin else "#f80"
        if seen:
            pen.circle(
                (x, y), thickness + 1.5, fill if seen == 2 else None, "black" if seen == 2 else fill
            )


def _draw_tag(pen: ImageDraw.ImageDraw, size: transforms.Size, name: str, box: Array) -> None:
    points = max(11, round(max(size) / 42))
    font, colour = _font(points, name.isascii()), class_colour(name)
    width, height = pen.textlength(name, font) + 4, points + 3
    x = max(0, min(box[0], size[0] - width))
    y = box[1] - height if box[1] >= height else min(box[1], size[1] - height)
    pen.rectangle((x, y, x + width, y + height), (*colour, 225))
    is_light = 0.3 * colour[0] + 0.59 * colour[1] + 0.11 * colour[2] > 130
    pen.text((x + 2, y + height / 2), name, "black" if is_light else "white", font, "lm")


def _draw_grid(pen: ImageDraw.ImageDraw, size: transforms.Size, part: Dataset, cells: Grid) -> None:
    step, placed = np.array(size) / cells.grid, grid.place(part, cells)
    for cell, values, label in zip(placed.cell, placed.values, part.objects.label, strict=True):
        colour = class_colour(part.classes[label])
        pen.rectangle([*(cell * step), *((cell + 1) * step)], (*colour, 110))
        pen.circle(((cell + values[:2]) * step).tolist(), 3, colour, "black")
    for x, y in (np.arange(1, cells.grid)[:, None] * step).tolist():
        for shade, aside in ((0, 1), (255, 0)):  # so that it shows on any picture
            pen.line((x + aside, 0, x + aside, size[1]), (shade, shade, shade, 120))
            pen.line((0, y + aside, size[0], y + aside), (shade, shade, shade, 120))


def sheet(pictures: Sequence[Image.Image], captions: Sequence[str]) -> Image.Image:
    columns = len(pictures) if len(pictures) <= 4 else math.ceil(math.sqrt(len(pictures)))
    if len(pictures) % columns and not len(pictures) % (columns + 1):
        columns += 1
    rows = [range(n, min(n + columns, len(pictures))) for n in range(0, len(pictures), columns)]
    width = max(picture.width for picture in pictures)
    heights = [max(pictures[n].height for n in row) for row in rows]
    size = (columns * (width + _GAP) + _GAP, sum(heights) + len(rows) * (_CAPTION + _GAP) + _GAP)
    page = Image.new("RGB", size, _PAPER)
    pen, top = ImageDraw.Draw(page), _GAP
    for row, height in zip(rows, heights, strict=True):
        for column, number in enumerate(row):
            picture, caption = pictures[number], captions[number]
            left = _GAP + column * (width + _GAP)
            page.paste(
                picture, (left + (width - picture.width) // 2, top + height - picture.height)
            )
            font = _font(13, caption.isascii())
            while pen.textlength(caption, font) > width and len(caption) > 8:
                middle = len(caption) // 2
                caption = f"{caption[: middle - 3]}...{caption[middle + 3 :]}"
            pen.text((left + width / 2, top + height + _CAPTION / 2), caption, _INK, font, "mm")
        top += height + _CAPTION + _GAP
    return page


def encoded(picture: Image.Image, kind: str = "JPEG", quality: int = 90) -> bytes:
    file, notes = io.BytesIO(), PngImagePlugin.PngInfo()
    notes.add_text("Comment", SIGNATURE)
    picture.save(file, kind, quality=quality, comment=SIGNATURE, pnginfo=notes, compress_level=3)
    return file.getvalue()
