"""Loading a dataset's images as Pillow pictures of a chosen size."""

import os
from collections.abc import Sequence
from functools import partial

import numpy as np
from PIL import Image

from yoloprep.augmentation.fitting import fitted, fitted_size
from yoloprep.augmentation.render import render
from yoloprep.augmentation.render_plan import RenderPlanner
from yoloprep.augmentation.scene import Scene
from yoloprep.core.arrays import Array, column
from yoloprep.core.errors import BadFileError
from yoloprep.core.findings import Ledger
from yoloprep.files import pixels
from yoloprep.files.images import read_header
from yoloprep.formats.tensors.description import DESCRIPTION, read_grid
from yoloprep.formats.tensors.network_input import read_pixels
from yoloprep.formats.tensors.reader import TARGETS
from yoloprep.geometry.transforms import stored_size
from yoloprep.model.dataset import Dataset
from yoloprep.model.tables import Images, Objects
from yoloprep.prepare import shapes
from yoloprep.visualization import draw
from yoloprep.workers import Workers

_PLACEHOLDER_COLOUR = (70, 72, 78)
_BATCH_SIZE = 4


def as_picture(image: Array) -> Image.Image:
    """Turn decoded pixels of any depth and number of channels into an 8-bit RGB picture."""
    return Image.fromarray(pixels.rgb(image))


def load_picture(dataset: Dataset, row: int, side: int) -> Image.Image:
    """Load an image upright, with a longer side of `side` pixels; plain grey if unreadable."""
    size = dataset.images.size[row].tolist()
    target = fitted_size(size, side, "letterbox")
    return scene_picture(RenderPlanner(dataset), fitted(row, size, target))


def scene_picture(planner: RenderPlanner, scene: Scene) -> Image.Image:
    """Render a scene's geometry; plain grey if a source is unreadable."""
    try:
        return as_picture(render(planner.plan(scene)))
    except BadFileError:
        return Image.new("RGB", scene.size, _PLACEHOLDER_COLOUR)


def load_file(path: str, side: int) -> Image.Image | None:
    """Load an image file that is in no dataset. Return None if its header is unreadable."""
    single = dataset_of_file(path)
    return load_picture(single, 0, side) if single else None


def dataset_of_file(path: str) -> Dataset | None:
    """Return a dataset of this one image, without objects; None if its header is unreadable."""
    try:
        header = read_header(path)
    except BadFileError:
        return None
    images = Images.of(
        1,
        path=column([path]),
        size=np.array([stored_size(header.orientation, header[:2])]),
        orientation=np.array([header.orientation]),
    )
    return Dataset((), images, Objects.of(0))


def labelled_pictures(dataset: Dataset, side: int, workers: Workers) -> list[Image.Image]:
    """Load every image with a longer side of `side` pixels, and draw its labels on it."""
    every_object = np.ones(len(dataset.objects), bool)
    dataset = shapes.traced(dataset, every_object, Ledger(), check_size=True)
    singles = [dataset.take(np.array([row])) for row in range(len(dataset.images))]
    batches = workers.batches("Drawing", partial(_draw_batch, side), singles, _BATCH_SIZE)
    return [picture for batch in batches for picture in batch]


def _draw_batch(side: int, singles: Sequence[Dataset]) -> list[Image.Image]:
    """Draw datasets of one image each."""
    pictures = []
    for single in singles:
        if single.images.origin[0].endswith(TARGETS):
            pictures.append(_draw_tensor(single, side))
        else:
            pictures.append(draw.labelled(load_picture(single, 0, side), single, 0))
    return pictures


def _draw_tensor(single: Dataset, side: int) -> Image.Image:
    """Draw an image of a tensor folder with its grid, from the stored pixels if there are any."""
    split_folder = os.path.dirname(single.images.origin[0])
    cells, _ = read_grid(os.path.join(os.path.dirname(split_folder), DESCRIPTION))
    if cells.imgsz:
        stored = read_pixels(split_folder, int(single.images.id[0]), cells)
        picture = Image.fromarray(stored).resize((side, side))
    else:
        picture = load_picture(single, 0, side)
    return draw.labelled(picture, single, 0, cells)
