"""Outlines as shapely shapes, for true clipping. Imported only by jobs that need it."""

from typing import Any

import numpy as np
import shapely

from yoloprep.core.arrays import Array, owners, where
from yoloprep.geometry.outlines import Outlines, bridged

Shape = Any


def to_shapes(outlines: Outlines) -> Array:
    """A valid shape for each object. Every object must have a ring."""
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
    """The areas among the shapes. Lines and points, which clipping can leave, give no ring."""
    parts, owner = shapely.get_parts(shapes, return_index=True)
    solid = shapely.area(parts) > 1e-9
    parts, owner = parts[solid], owner[solid]
    closed = shapely.get_exterior_ring(parts)
    ends = np.cumsum(sizes := shapely.get_num_coordinates(closed))
    points = np.delete(shapely.get_coordinates(closed), ends - 1, axis=0)
    rings = Outlines(points, sizes - 1, np.ones(len(parts), np.int32))
    holed = np.flatnonzero(shapely.get_num_interior_rings(parts))
    rings = rings.replaced(holed, Outlines.of([[_keyhole(part)] for part in parts[holed]]))
    return Outlines(rings.points, rings.ring_sizes, np.bincount(owner, minlength=len(shapes)))


def _keyhole(polygon: Shape) -> Array:
    rings = shapely.get_rings(shapely.orient_polygons(polygon))  # holes must run the other way
    return bridged([shapely.get_coordinates(ring)[:-1] for ring in rings])


def clipped(outlines: Outlines, bounds: Array) -> Outlines:
    return from_shapes(shapely.intersection(to_shapes(outlines), shapely.box(*bounds.T)))
