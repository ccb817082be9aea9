"""Pictures of the part of an image round a box, with boxes and captions drawn on them."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np
from PIL import Image

from yoloprep.augmentation.fitting import fitted_size
from yoloprep.augmentation.render_plan import RenderPlanner
from yoloprep.augmentation.scene import Scene
from yoloprep.geometry import transforms
from yoloprep.geometry.transforms import Matrix, Rect, Size
from yoloprep.model.dataset import Dataset
from yoloprep.visualization import draw
from yoloprep.visualization.captions import Mark
from yoloprep.visualization.pictures import scene_picture
from yoloprep.workers import Workers

_MIN_WINDOW_SIDE = 48  # pixels of the image, so that a speck is seen in its surroundings
_BATCH_SIZE = 4  # images


class Crop(NamedTuple):
    """A part of an image to show. All boxes are `xyxy`, in pixels of the upright image."""

    image: int  # a row of the dataset's images
    box: Rect  # the place to look at
    marks: Sequence[Mark] = ()  # the most important first
    margin: float = 0.3  # to show on each side of the box, as a share of its longer side


class _View(NamedTuple):
    matrix: Matrix  # from the image's pixels to the picture's
    size: Size  # of the picture


def cropped_pictures(
    dataset: Dataset, crops: Sequence[Crop], side: int, workers: Workers
) -> list[Image.Image]:
    """Return a picture for each crop, with a longer side of `side` pixels.

    A picture is square where its image is large enough, and plain grey under its marks if the image
    is unreadable. Each image is decoded once for all its crops.
    """
    positions_of_image = defaultdict(list)
    for position, crop in enumerate(crops):
        positions_of_image[crop.image].append(position)
    tasks = [
        (dataset.take(np.array([row])), [crops[position] for position in positions])
        for row, positions in positions_of_image.items()
    ]
    batches = workers.batches("Cropping", partial(_crop_batch, side), tasks, _BATCH_SIZE)
    positions = chain.from_iterable(positions_of_image.values())
    picture_at = dict(zip(positions, chain.from_iterable(batches), strict=True))
    return [picture_at[position] for position in range(len(crops))]


def _crop_batch(side: int, tasks: Sequence[tuple[Dataset, list[Crop]]]) -> list[Image.Image]:
    return [picture for single, crops in tasks for picture in _crop_image(single, crops, side)]


def _crop_image(single: Dataset, crops: list[Crop], side: int) -> list[Image.Image]:
    """Draw the crops of a dataset of one image."""
    width, height = single.images.size[0].tolist()
    views = [_view(crop, (width, height), side) for crop in crops]
    # With one level of detail for all views, the planner decodes the image once.
    detail = min(1, max(view.matrix[0] for view in views))
    whole = Scene.of(0, (width, height), (detail, detail))
    planner = RenderPlanner(single)

    pictures = []
    for crop, view in zip(crops, views, strict=True):
        picture = scene_picture(planner, whole.transformed(view.matrix, view.size))
        marks = [mark._replace(box=_moved(mark.box, view.matrix)) for mark in crop.marks]
        pictures.append(draw.marked(picture, marks))
    return pictures


def _view(crop: Crop, image_size: Size, side: int) -> _View:
    """Choose a square round the crop's box, and move and cut it so that it lies in the image."""
    x1, y1, x2, y2 = crop.box
    box_side = max(abs(x2 - x1), abs(y2 - y1))
    window_side = max(round(box_side * (1 + 2 * crop.margin)), _MIN_WINDOW_SIDE)
    left, width = _interval((x1 + x2) / 2, window_side, image_size[0])
    top, height = _interval((y1 + y2) / 2, window_side, image_size[1])
    size = fitted_size((width, height), side, "letterbox")
    zoom = transforms.zoom(size[0] / width, size[1] / height)
    return _View(transforms.chain(transforms.shift(-left, -top), zoom), size)


def _interval(centre: float, length: int, limit: int) -> tuple[int, int]:
    """Return the start and length of the nearest such interval between 0 and `limit`."""
    length = min(length, limit)
    start = round(centre - length / 2)
    return min(max(start, 0), limit - length), length


def _moved(box: Rect, matrix: Matrix) -> Rect:
    return transforms.bounds(transforms.moved(transforms.window_of(box), matrix))
