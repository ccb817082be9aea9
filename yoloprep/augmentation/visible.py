"""Clip polygons exactly, for layers that are turned, stencilled or covered by others."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import shapely

from yoloprep.augmentation.scene import Layer
from yoloprep.core.arrays import Array
from yoloprep.geometry import polygons, transforms
from yoloprep.geometry.outlines import Outlines
from yoloprep.geometry.polygons import Shape
from yoloprep.model.dataset import Dataset
from yoloprep.model.tables import Objects

_SLIVER_WIDTH = 0.5  # pixels of the output
_WHOLE = 1 - 1e-9
_REGROWTH = 1 + 1e-6  # a little more than was shaved off, so that rounding loses no edge


class VisibleParts(NamedTuple):
    """What shows of N objects."""

    outline: Outlines  # in the source's pixels
    share: Array  # (N,), of each object's area
    hidden_keypoints: Array  # (N, K)


def visible_parts(
    dataset: Dataset,
    objects: Objects,
    layer: Array,
    layers: Sequence[Layer],
    covers: Sequence[Sequence[Layer]],
) -> VisibleParts:
    """Return what shows of each object. One without an outline counts as its box.

    `layer` gives each object's position in `layers`, and `covers` the layers over each of those.
    """
    layer_windows = np.empty(len(layers), object)
    for number in set(layer.tolist()):
        layer_windows[number] = _uncovered(dataset, layers[number], covers[number])
    shapely.prepare(layer_windows)
    windows = layer_windows[layer]

    outline = objects.outline.or_else(objects.box)
    shapes = polygons.to_shapes(outline)
    is_flat = shapely.area(shapes) <= 0  # a polygon with no area says less than its box does
    shapes[is_flat] = shapely.box(*objects.box[is_flat].T)

    rows = np.flatnonzero(is_flat | ~shapely.covers(windows, shapes))
    clipped = shapely.intersection(shapes[rows], windows[rows])
    covered = np.flatnonzero([bool(covers[number]) for number in layer[rows]])
    zooms = np.sqrt([abs(layers[number].area_scale) for number in layer[rows[covered]]])
    clipped[covered] = _without_slivers(clipped[covered], _SLIVER_WIDTH / 2 / zooms)
    parts = polygons.from_shapes(clipped)

    share = np.ones(len(objects))
    share[rows] = parts.areas() / shapely.area(shapes[rows])
    cut = np.flatnonzero((share[rows] < _WHOLE) | is_flat[rows])  # the rest keep their own points
    outline = outline.replaced(rows[cut], parts[cut])
    return VisibleParts(outline, share, _outside(objects.keypoints, windows))


def _outside(keypoints: Array, windows: Array) -> Array:
    """Return an (N, K) mask of the keypoints that lie outside their object's window."""
    if not keypoints.size:
        return np.zeros(keypoints.shape[:2], bool)
    inside: Array = shapely.intersects_xy(windows[:, None], keypoints[..., 0], keypoints[..., 1])
    return ~inside


def _without_slivers(shapes: Array, radii: Array) -> Array:
    """Remove the parts of each shape that are thinner than twice its radius, unless all are.

    A strip left beside a cover may hold no pixel, and would still stretch the box.
    """
    areas = shapely.buffer(shapes, 0)  # GEOS cannot intersect a mix of areas and lines
    cores = shapely.buffer(areas, -radii, join_style="mitre")
    regrown = shapely.buffer(cores, radii * _REGROWTH, join_style="mitre")
    opened: Array = np.where(shapely.is_empty(cores), areas, shapely.intersection(areas, regrown))
    return opened


def footprint_rings(dataset: Dataset, layer: Layer) -> list[Array]:
    """Return the layer's footprint as (N, 2) rings, in output pixels."""
    shape = _moved(_footprint(dataset, layer), layer.matrix)
    return [shapely.get_coordinates(ring) for ring in shapely.get_rings(shapely.get_parts(shape))]


def _footprint(dataset: Dataset, layer: Layer) -> Shape:
    """Return the part of its source that a layer renders, in the source's pixels."""
    window = shapely.polygons(layer.window)
    if not layer.stencil:
        return window
    objects = dataset.objects.take(dataset.starts[layer.source] + np.array(layer.stencil))
    shapes = polygons.to_shapes(objects.outline.or_else(objects.box))
    return _without_lines(shapely.intersection(shapely.union_all(shapes), window))


def _uncovered(dataset: Dataset, layer: Layer, covers: Sequence[Layer]) -> Shape:
    """Return the part of a layer's footprint that no cover hides, in the source's pixels."""
    shape = _footprint(dataset, layer)
    if not covers:
        return shape
    # Subtracted in the output: a cover may lie beyond the horizon of this layer's source.
    shape = _moved(shape, layer.matrix)
    for cover in covers:
        shape = shapely.difference(shape, _moved(_footprint(dataset, cover), cover.matrix))
    return _moved(shape, transforms.inverse(layer.matrix))


def _moved(shape: Shape, matrix: transforms.Matrix) -> Shape:
    """Return a valid shape, moved by the matrix."""
    moved = shapely.transform(shape, lambda points: transforms.move_points(points, matrix))
    if moved.is_valid:  # rounding can make edges that only touched cross
        return moved
    return shapely.make_valid(moved, method="structure", keep_collapsed=False)


def _without_lines(shape: Shape) -> Shape:
    """Return only the parts of a shape that have an area."""
    parts = shapely.get_parts(shape)
    return shapely.MultiPolygon(list(parts[shapely.area(parts) > 0]))
