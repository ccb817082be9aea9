"""A column of polygons."""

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

    points: Array
    ring_sizes: Array
    ring_counts: Array

    @classmethod
    def none(cls, count: int) -> Outlines:
        return cls(np.zeros((0, 2)), np.zeros(0, np.int64), np.zeros(count, np.int32))

    @classmethod
    def of(cls, objects: Sequence[Sequence[Array]]) -> Outlines:
        rings = [ring for parts in objects for ring in parts]
        return cls(
            np.concatenate([np.zeros((0, 2)), *rings]),
            np.array([len(ring) for ring in rings], np.int64),
            np.array([len(parts) for parts in objects], np.int32),
        )

    @classmethod
    def uniform(cls, rings: Array) -> Outlines:
        """From an array of shape (objects, points, 2)."""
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
        return offsets(self.ring_counts)

    @cached_property
    def ring_starts(self) -> Array:
        return offsets(self.ring_sizes)

    @cached_property
    def starts(self) -> Array:
        """Where each object's points begin."""
        return self.ring_starts[self.first_ring]

    @property
    def point_counts(self) -> Array:
        return np.diff(self.starts)

    @property
    def present(self) -> Array:
        return self.ring_counts > 0

    def __getitem__(self, rows: Array) -> Outlines:
        counts = self.ring_counts[rows]
        if not counts.any():
            return Outlines.none(len(counts))
        rings = spans(self.first_ring[rows], counts)
        sizes = self.ring_sizes[rings]
        return Outlines(self.points.take(spans(self.ring_starts[rings], sizes), 0), sizes, counts)

    def rings(self, row: int) -> list[Array]:
        edges = self.ring_starts[self.first_ring[row] : self.first_ring[row + 1] + 1]
        return [self.points[start:stop] for start, stop in pairwise(edges.tolist())]

    def at(self, points: Array) -> Outlines:
        """The same rings through other points."""
        return Outlines(points, self.ring_sizes, self.ring_counts)

    def replaced(self, rows: Array, new: Outlines) -> Outlines:
        if not len(rows):
            return self
        order = np.arange(len(self))
        order[rows] = len(self) + np.arange(len(rows))
        return Outlines.concat([self, new])[order]

    def only(self, objects: Array) -> Outlines:
        """With no rings for the objects outside this mask."""
        return self._with_rings(objects.repeat(self.ring_counts))

    def without_slivers(self) -> Outlines:
        """Without rings of fewer than three points."""
        return self._with_rings(self.ring_sizes >= 3)

    def _with_rings(self, kept: Array) -> Outlines:
        if kept.all():
            return self
        counts = np.bincount(owners(self.ring_counts)[kept], minlength=len(self))
        return Outlines(self.points[kept.repeat(self.ring_sizes)], self.ring_sizes[kept], counts)

    def or_else(self, box: Array) -> Outlines:
        """With its box for each object that has no ring."""
        bare = np.flatnonzero(~self.present)
        return self.replaced(bare, Outlines.uniform(boxes.corners(box[bare])))

    def extents(self, otherwise: Array) -> Array:
        """The box around each outline."""
        box, present = otherwise.copy(), self.present
        box[present] = boxes.extents(self.points, self.starts[:-1][present])
        return box

    def areas(self) -> Array:
        following = np.arange(1, len(self.points) + 1)
        following[self.ring_starts[1:] - 1] = self.ring_starts[:-1]
        (x, y), (next_x, next_y) = self.points.T, self.points[following].T
        of_rings = np.abs(np.add.reduceat(x * next_y - y * next_x, self.ring_starts[:-1])) / 2
        return np.bincount(owners(self.ring_counts), of_rings, len(self))

    def joined(self) -> Outlines:
        """One ring for each object, as YOLO needs."""
        split = np.flatnonzero(self.ring_counts > 1)
        return self.replaced(
            split, Outlines.of([[bridged(self.rings(row))] for row in split.tolist()])
        )


def bridged(rings: Sequence[Array]) -> Array:
    """One ring through them all, by bridges of zero width between their closest points."""
    joined = rings[0]
    for ring in rings[1:]:
        step, ring_step = (len(each) // _MOST_BRIDGE_ENDS + 1 for each in (joined, ring))
        here, there = joined[::step], ring[::ring_step]
        gaps = (here[:, :1] - there[:, 0]) ** 2 + (here[:, 1:] - there[:, 1]) ** 2
        i, j = divmod(int(gaps.argmin()), len(there))
        i, j = i * step, j * ring_step
        joined = np.concatenate([joined[: i + 1], ring[j:], ring[: j + 1], joined[i:]])
    return joined
