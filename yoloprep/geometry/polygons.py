"""Clip outlines with shapely. Import it late: shapely is slow to load."""

from typing import Any

import numpy as np
import shapely

from yoloprep.core.arrays import Array, owners, where
from yoloprep.geometry.outlines import Outlines, bridged

Shape = Any  # shapely's

_LEAST_AREA = 1e-9  # square pixels


def to_shapes(outlines: Outlines) -> Array:
    """Return a valid shape for each object. Every object must have a ring."""
    rings = shapely.linearrings(outlines.points, indices=owners(outlines.ring_sizes))
    parts = shapely.polygons(rings)
    flawed = ~shapely.is_valid(parts)
    parts[flawed] = shapely.make_valid(parts[flawed], method="structure", keep_collapsed=False)
    first = outlines.first_ring
    shapes: Array = parts[first[:-1]]
    for row in where(outlines.ring_counts > 1):
        shapes[row] = shapely.union_all(parts[first[row] : first[row + 1]])
    return shapes


def from_shapes(shapes: Array) -> Outlines:
    """Return the outline of each shape. Lines and points, which clipping leaves, give no ring."""
    parts, owner = shapely.get_parts(shapes, return_index=True)
    solid = shapely.area(parts) > _LEAST_AREA
    parts = parts[solid]
    owner = owner[solid]

    exteriors = shapely.get_exterior_ring(parts)
    sizes = shapely.get_num_coordinates(exteriors)
    closing_points = np.cumsum(sizes) - 1  # shapely repeats each ring's first point
    points = np.delete(shapely.get_coordinates(exteriors), closing_points, axis=0)
    rings = Outlines(points, sizes - 1, np.ones(len(parts), np.int32))
    holed = np.flatnonzero(shapely.get_num_interior_rings(parts))
    rings = rings.replaced(holed, Outlines.of([[_keyhole(part)] for part in parts[holed]]))
    return Outlines(rings.points, rings.ring_sizes, np.bincount(owner, minlength=len(shapes)))


def _keyhole(polygon: Shape) -> Array:
    """Return one (P, 2) ring, with the polygon's holes bridged into it."""
    rings = shapely.get_rings(shapely.orient_polygons(polygon))  # holes must run the other way
    return bridged([shapely.get_coordinates(ring)[:-1] for ring in rings])


def clipped(outlines: Outlines, bounds: Array) -> Outlines:
    """Return the part of each outline within its box in the (N, 4) `bounds`."""
    return from_shapes(shapely.intersection(to_shapes(outlines), shapely.box(*bounds.T)))


def ious(outlines: Outlines, others: Outlines) -> Array:
    """Return the intersection over union of each outline with the other in its row."""
    first = to_shapes(outlines)
    second = to_shapes(others)
    shared = shapely.area(shapely.intersection(first, second))
    union = shapely.area(first) + shapely.area(second) - shared
    ratios: Array = shared / np.maximum(union, _LEAST_AREA)
    return ratios
