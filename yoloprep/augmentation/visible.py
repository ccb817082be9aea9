"""What shows of objects where layers are turned, stencilled or covered: true polygon clipping."""

from collections.abc import Sequence

import numpy as np
import shapely

from yoloprep.augmentation.scene import Layer
from yoloprep.core.arrays import Array
from yoloprep.geometry import polygons, transforms
from yoloprep.geometry.outlines import Outlines
from yoloprep.geometry.polygons import Shape
from yoloprep.model.dataset import Dataset, Objects

_SLIVER = 0.5  # pixels of the output


def visible_parts(
    dataset: Dataset,
    objects: Objects,
    layer: Array,
    layers: Sequence[Layer],
    covers: Sequence[Sequence[Layer]],
) -> tuple[Outlines, Array, Array]:
    """For each object: its visible outline in the source, its share, its hidden keypoints."""
    showing = np.empty(len(layers), object)
    for number in set(layer.tolist()):
        showing[number] = _showing(dataset, layers[number], covers[number])
    shapely.prepare(showing)
    outline = objects.outline.or_else(objects.box)
    shapes, windows = polygons.to_shapes(outline), showing[layer]
    flat = shapely.area(shapes) <= 0  # a polygon with no area says less than its box does
    shapes[flat] = shapely.box(*objects.box[flat].T)
    rows = np.flatnonzero(flat | ~shapely.covers(windows, shapes))
    shown = shapely.intersection(shapes[rows], windows[rows])
    covered = np.flatnonzero([bool(covers[number]) for number in layer[rows]])
    zooms = np.sqrt([abs(layers[number].scale) for number in layer[rows[covered]]])
    shown[covered] = _without_slivers(shown[covered], _SLIVER / 2 / zooms)
    parts = polygons.from_shapes(shown)
    share = np.ones(len(objects))
    share[rows] = parts.areas() / shapely.area(shapes[rows])
    x, y = objects.keypoints[..., 0], objects.keypoints[..., 1]
    hidden = np.zeros(x.shape, bool)
    if x.size:
        hidden = ~shapely.intersects_xy(windows[:, None], x, y)
    cut = np.flatnonzero((share[rows] < 1 - 1e-9) | flat[rows])  # the others keep their own points
    return outline.replaced(rows[cut], parts[cut]), share, hidden


def _without_slivers(shapes: Array, radii: Array) -> Array:
    """A strip left beside a cover may hold no pixel, and would still stretch the box."""
    areas = shapely.buffer(shapes, 0)  # GEOS cannot intersect a mix of areas and lines
    cores = shapely.buffer(areas, -radii, join_style="mitre")
    regrown = shapely.buffer(cores, radii * (1 + 1e-6), join_style="mitre")
    opened: Array = np.where(shapely.is_empty(cores), areas, shapely.intersection(areas, regrown))
    return opened


def footprint(dataset: Dataset, layer: Layer) -> Shape:
    """The part of its source that a layer draws."""
    window = shapely.polygons(layer.window)
    if not layer.stencil:
        return window
    objects = dataset.objects.take(dataset.starts[layer.source] + np.array(layer.stencil))
    shapes = polygons.to_shapes(objects.outline.or_else(objects.box))
    return _area_of(shapely.intersection(shapely.union_all(shapes), window))


def footprint_rings(dataset: Dataset, layer: Layer) -> list[Array]:
    """The same, in the output."""
    shape = _through(footprint(dataset, layer), layer.matrix)
    return [shapely.get_coordinates(ring) for ring in shapely.get_rings(shapely.get_parts(shape))]


def _showing(dataset: Dataset, layer: Layer, covers: Sequence[Layer]) -> Shape:
    shape = footprint(dataset, layer)
    if not covers:
        return shape
    # Subtracted in the output: a cover may lie beyond the horizon of this layer's source.
    shape = _through(shape, layer.matrix)
    for cover in covers:
        shape = shapely.difference(shape, _through(footprint(dataset, cover), cover.matrix))
    return _through(shape, transforms.inverse(layer.matrix))


def _through(shape: Shape, matrix: transforms.Matrix) -> Shape:
    moved = shapely.transform(shape, lambda points: transforms.move_points(points, matrix))
    if moved.is_valid:  # rounding can make edges that only touched cross
        return moved
    return shapely.make_valid(moved, method="structure", keep_collapsed=False)


def _area_of(shape: Shape) -> Shape:
    parts = shapely.get_parts(shape)
    return shapely.MultiPolygon(list(parts[shapely.area(parts) > 0]))
