"""Drawing boxes, outlines, keypoints and class names on a picture."""

import colorsys
import zlib

import numpy as np
from PIL import Image, ImageDraw

from yoloprep.core.arrays import Array
from yoloprep.geometry import boxes, transforms
from yoloprep.model import grid
from yoloprep.model.dataset import Dataset
from yoloprep.model.skeletons import Skeleton
from yoloprep.settings.commands import Grid
from yoloprep.visualization.captions import Colour, Mark, write_captions

Pen = ImageDraw.ImageDraw

_SHADES = ((0.95, 1), (0.6, 1), (0.85, 0.75))  # saturation and value: vivid, pale and dark
_CROWDED = 40  # with more objects, lines are thinner and each class is named only once
# Pixels of the picture's longer side for each pixel of a line.
_SIDE_PER_THICKNESS = 260
_SIDE_PER_THICKNESS_CROWDED = 600
_MIN_MARK_THICKNESS = 2
_RIM_COLOUR = (20, 20, 20)  # round a mark, so that it shows on any picture
_MAX_SHARE_OF_NAMES = 0.05  # of the picture's area

_OUTLINE_ALPHA = 60
_CELL_ALPHA = 110
_GRID_LINE_ALPHA = 120

_VISIBLE = 2  # a keypoint's visibility; 0 is unlabelled, and 1 is hidden
_BLUE = "#29f"
_ORANGE = "#f80"
# YOLO datasets list no bones. COCO's person is recognised by its flip order.
_PERSON_FLIP_ORDER = (0, 2, 1, 4, 3, 6, 5, 8, 7, 10, 9, 12, 11, 14, 13, 16, 15)
_HEAD = ((0, 1), (0, 2), (1, 3), (2, 4))
_ARMS = ((5, 6), (5, 7), (7, 9), (6, 8), (8, 10))
_TRUNK = ((5, 11), (6, 12), (11, 12))
_LEGS = ((11, 13), (13, 15), (12, 14), (14, 16))
_PERSON_BONES = (*_HEAD, *_ARMS, *_TRUNK, *_LEGS)


def class_colour(name: str) -> Colour:
    """Choose an RGB colour from the name alone, so that it is the same in every dataset."""
    digest = zlib.crc32(name.encode(errors="replace"))
    hue = digest % 360 / 360
    saturation, value = _SHADES[(digest >> 16) % len(_SHADES)]
    red, green, blue = colorsys.hsv_to_rgb(hue, saturation, value)
    return round(255 * red), round(255 * green), round(255 * blue)


def labelled(
    picture: Image.Image, dataset: Dataset, row: int, cells: Grid | None = None
) -> Image.Image:
    """Draw the objects of image `row` on `picture`, scaled to its size, and return the picture.

    With `cells`, also draw that YOLOv1 grid and the cell that is responsible for each object.
    """
    single = dataset.take(np.array([row]))
    pen = ImageDraw.Draw(picture, "RGBA")
    if cells:
        _draw_grid(pen, picture.size, single, cells)

    width, height = single.images.size[0]
    zoom = transforms.zoom(picture.width / width, picture.height / height)
    objects = single.objects.moved(np.tile(zoom, (len(single.objects), 1)))
    names = [single.classes[label] for label in objects.label]
    crowded = len(objects) > _CROWDED
    side_per_thickness = _SIDE_PER_THICKNESS_CROWDED if crowded else _SIDE_PER_THICKNESS
    thickness = max(1, round(max(picture.size) / side_per_thickness))

    for index, name in enumerate(names):
        colour = class_colour(name)
        _draw_shape(pen, objects.box[index], objects.outline.rings(index), colour, thickness)
        if skeleton := single.skeletons.get(name):
            _draw_keypoints(pen, objects.keypoints[index], skeleton, colour, thickness)

    # Names come last, so that no line crosses them.
    marks = [
        Mark(tuple(box), class_colour(name), name if np.isnan(score) else f"{name} {score:.2f}")
        for name, box, score in zip(names, objects.box.tolist(), objects.score, strict=True)
    ]
    write_captions(picture, _in_order_of_naming(marks, crowded), _MAX_SHARE_OF_NAMES)
    return picture


def marked(picture: Image.Image, marks: list[Mark]) -> Image.Image:
    """Draw marks whose boxes are in the picture's pixels, the first on top. Return the picture."""
    pen = ImageDraw.Draw(picture, "RGBA")
    thickness = max(_MIN_MARK_THICKNESS, round(max(picture.size) / _SIDE_PER_THICKNESS))
    for mark in reversed(marks):
        outer = _around(np.array(mark.box), thickness, picture.size)
        _draw_shape(pen, boxes.padded(outer, 1), [], _RIM_COLOUR, 1)
        _draw_shape(pen, outer, [], mark.colour, thickness)
    write_captions(picture, marks)
    return picture


def _around(box: Array, thickness: int, picture_size: transforms.Size) -> Array:
    """Return the outer edges of a line round a box, which hides nothing and shows an empty box too.

    Where the box touches the picture's edge, the line runs inside. Beyond the edge it is unseen.
    """
    whole = boxes.whole(np.array(picture_size))
    outer = boxes.padded(box, thickness)
    is_in_picture = np.abs(boxes.clipped(box, whole) - box) < 1
    out_of_sight = boxes.clipped(outer, boxes.padded(whole, 2 * thickness))
    return np.where(is_in_picture, boxes.clipped(outer, whole), out_of_sight)


def _in_order_of_naming(marks: list[Mark], crowded: bool) -> list[Mark]:
    """Put the first mark of each class before the others, which a crowded picture goes without."""
    first_of_class: dict[Colour, Mark] = {}
    for mark in marks:
        first_of_class.setdefault(mark.colour, mark)
    others = [mark for mark in marks if mark is not first_of_class[mark.colour]]
    return [*first_of_class.values(), *([] if crowded else others)]


def _draw_shape(pen: Pen, box: Array, rings: list[Array], colour: Colour, thickness: int) -> None:
    """Draw an object's `xyxy` box and the (N, 2) rings of its outline."""
    for ring in rings:
        points = (ring - 0.5).ravel().tolist()  # Pillow counts from the centres of pixels
        pen.polygon(points, fill=(*colour, _OUTLINE_ALPHA))
        pen.line(points + points[:2], fill=colour, width=thickness, joint="curve")
    is_oriented_box = len(rings) == 1 and len(rings[0]) == 4
    if not is_oriented_box:
        left, top, right, bottom = box.round().tolist()
        edges = (left, top, max(left, right - 1), max(top, bottom - 1))
        pen.rectangle(edges, outline=colour, width=1 if rings else thickness)


def _draw_keypoints(
    pen: Pen, keypoints: Array, skeleton: Skeleton, colour: Colour, thickness: int
) -> None:
    """Draw (K, 3) keypoints and their bones: visible ones filled, and hidden ones hollow."""
    flip_order = skeleton.flip_order()
    bones = skeleton.bones
    if not bones and flip_order == _PERSON_FLIP_ORDER:
        bones = _PERSON_BONES

    points = keypoints[:, :2].tolist()
    visibility = keypoints[:, 2].tolist()
    for start, end in bones:
        if visibility[start] and visibility[end]:
            pen.line(points[start] + points[end], fill=colour, width=thickness)

    radius = thickness + 1.5
    for index, point in enumerate(points):
        point_colour = _keypoint_colour(index, flip_order)
        if visibility[index] == _VISIBLE:
            pen.circle(point, radius, fill=point_colour, outline="black")
        elif visibility[index]:
            pen.circle(point, radius, outline=point_colour)


def _keypoint_colour(index: int, flip_order: tuple[int, ...]) -> str:
    """Make the first of each left-right pair blue and the second orange, so that a swap shows."""
    if index >= len(flip_order) or flip_order[index] == index:
        return "white"
    return _BLUE if index < flip_order[index] else _ORANGE


def _draw_grid(pen: Pen, picture_size: transforms.Size, single: Dataset, cells: Grid) -> None:
    """Draw a YOLOv1 grid for a dataset of one image, with each object's cell and centre."""
    cell_size = np.array(picture_size) / cells.grid
    placed = grid.place(single, cells)
    for cell, values, label in zip(placed.cell, placed.values, single.objects.label, strict=True):
        colour = class_colour(single.classes[label])
        top_left = cell * cell_size
        bottom_right = (cell + 1) * cell_size
        pen.rectangle([*top_left, *bottom_right], fill=(*colour, _CELL_ALPHA))
        centre = (cell + values[:2]) * cell_size
        pen.circle(centre.tolist(), radius=3, fill=colour, outline="black")

    # A white line beside a black one shows on any picture.
    width, height = picture_size
    black = (0, 0, 0, _GRID_LINE_ALPHA)
    white = (255, 255, 255, _GRID_LINE_ALPHA)
    for line in range(1, cells.grid):
        x, y = (line * cell_size).tolist()
        for line_colour, offset in ((black, 1), (white, 0)):
            pen.line((x + offset, 0, x + offset, height), fill=line_colour)
            pen.line((0, y + offset, width, y + offset), fill=line_colour)
