"""The polygons of many objects, held in three flat arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from yoloprep.core.arrays import Array, offsets, owners, spans
from yoloprep.geometry import boxes

_MOST_BRIDGE_ENDS = 512  # tried on each ring; bounds the search on traced masks


@dataclass(frozen=True, eq=False)
class Outlines:
    """Zero or more rings for each object: one for each part, with its holes bridged into it."""

    points: Array  # (P, 2) x and y in pixels, ring after ring; a ring does not repeat its start
    ring_sizes: Array  # (R,) the points in each ring
    ring_counts: Array  # (N,) the rings of each object

    @classmethod
    def none(cls, count: int) -> Outlines:
        """Return `count` objects without rings."""
        return cls(np.zeros((0, 2)), np.zeros(0, np.int64), np.zeros(count, np.int32))

    @classmethod
    def of(cls, objects: Sequence[Sequence[Array]]) -> Outlines:
        """Build from a list of each object's (P, 2) rings."""
        rings = [ring for parts in objects for ring in parts]
        return cls(
            np.concatenate([np.zeros((0, 2)), *rings]),
            np.array([len(ring) for ring in rings], np.int64),
            np.array([len(parts) for parts in objects], np.int32),
        )

    @classmethod
    def uniform(cls, rings: Array) -> Outlines:
        """Build from an (N, P, 2) array: one ring of P points for each object."""
        count, size, _ = rings.shape
        return cls(rings.reshape(-1, 2), np.full(count, size), np.ones(count, np.int32))

    @classmethod
    def concat(cls, parts: Sequence[Outlines]) -> Outlines:
        return cls(
            np.concatenate([part.points for part in parts]),
            np.concatenate([part.ring_sizes for part in parts]),
            np.concatenate([part.ring_counts for part in parts]),
        )

    def __len__(self) -> int:
        return len(self.ring_counts)

    @cached_property
    def first_ring(self) -> Array:
        """The index of each object's first ring, and then the number of rings."""
        return offsets(self.ring_counts)

    @cached_property
    def ring_starts(self) -> Array:
        """The index of each ring's first point, and then the number of points."""
        return offsets(self.ring_sizes)

    @cached_property
    def starts(self) -> Array:
        """The index of each object's first point, and then the number of points."""
        return self.ring_starts[self.first_ring]

    @property
    def point_counts(self) -> Array:
        return np.diff(self.starts)

    @property
    def present(self) -> Array:
        """Whether each object has a ring."""
        return self.ring_counts > 0

    def __getitem__(self, rows: Array) -> Outlines:
        counts = self.ring_counts[rows]
        if not counts.any():
            return Outlines.none(len(counts))
        rings = spans(self.first_ring[rows], counts)
        sizes = self.ring_sizes[rings]
        points = self.points.take(spans(self.ring_starts[rings], sizes), axis=0)
        return Outlines(points, sizes, counts)

    def rings(self, row: int) -> list[Array]:
        """Return the (P, 2) rings of one object."""
        edges = self.ring_starts[self.first_ring[row] : self.first_ring[row + 1] + 1]
        return [self.points[start:stop] for start, stop in pairwise(edges.tolist())]

    def at(self, points: Array) -> Outlines:
        """Return these rings with their points moved to `points`."""
        return Outlines(points, self.ring_sizes, self.ring_counts)

    def replaced(self, rows: Array, new: Outlines) -> Outlines:
        """Return these outlines with `new` in place of those at `rows`."""
        if not len(rows):
            return self
        order = np.arange(len(self))
        order[rows] = len(self) + np.arange(len(rows))
        return Outlines.concat([self, new])[order]

    def only(self, objects: Array) -> Outlines:
        """Remove the rings of the objects that are False in this mask."""
        return self._with_rings(objects.repeat(self.ring_counts))

    def without_slivers(self) -> Outlines:
        """Remove the rings of fewer than three points."""
        return self._with_rings(self.ring_sizes >= 3)

    def _with_rings(self, kept: Array) -> Outlines:
        """Keep the rings that are True in this mask."""
        if kept.all():
            return self
        counts = np.bincount(owners(self.ring_counts)[kept], minlength=len(self))
        return Outlines(self.points[kept.repeat(self.ring_sizes)], self.ring_sizes[kept], counts)

    def or_else(self, box: Array) -> Outlines:
        """Give each object that has no ring the corners of its box."""
        bare = np.flatnonzero(~self.present)
        return self.replaced(bare, Outlines.uniform(boxes.corners(box[bare])))

    def extents(self, otherwise: Array) -> Array:
        """Return the (N, 4) box around each outline, or that of `otherwise` if it has none."""
        box = otherwise.copy()
        present = self.present
        box[present] = boxes.extents(self.points, self.starts[:-1][present])
        return box

    def areas(self) -> Array:
        """Return each object's area, in square pixels."""
        following = np.arange(1, len(self.points) + 1)
        following[self.ring_starts[1:] - 1] = self.ring_starts[:-1]
        x, y = self.points.T
        next_x, next_y = self.points[following].T
        shoelace = np.add.reduceat(x * next_y - y * next_x, self.ring_starts[:-1])
        of_rings = np.abs(shoelace) / 2
        return np.bincount(owners(self.ring_counts), of_rings, len(self))

    def joined(self) -> Outlines:
        """Join each object's rings into one, as YOLO needs."""
        rows = np.flatnonzero(self.ring_counts > 1)
        single_rings = [[bridged(self.rings(row))] for row in rows.tolist()]
        return self.replaced(rows, Outlines.of(single_rings))


def bridged(rings: Sequence[Array]) -> Array:
    """Join (P, 2) rings into one, by bridges of zero width between their closest points."""
    joined = rings[0]
    for ring in rings[1:]:
        i, j = _closest_points(joined, ring)
        joined = np.concatenate([joined[: i + 1], ring[j:], ring[: j + 1], joined[i:]])
    return joined


def _closest_points(first: Array, second: Array) -> tuple[int, int]:
    """Return the index in each ring of the closest pair of points. Long rings are sampled."""
    first_step = len(first) // _MOST_BRIDGE_ENDS + 1
    second_step = len(second) // _MOST_BRIDGE_ENDS + 1
    here = first[::first_step]
    there = second[::second_step]
    squared_distances = (here[:, :1] - there[:, 0]) ** 2 + (here[:, 1:] - there[:, 1]) ** 2
    i, j = divmod(int(squared_distances.argmin()), len(there))
    return i * first_step, j * second_step
