"""The one seam through which work reaches this process, local processes or a Dask cluster."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any, Protocol, Self, TypeVar

from yoloprep.options import Options
from yoloprep.workers.progress import progress

T = TypeVar("T")
R = TypeVar("R")


class Pool(Protocol):
    def hire(self, count: int) -> None:
        """Have this many workers, where that is the pool's to decide."""

    def map(self, function: Callable[[T], R], tasks: Iterable[T]) -> Iterator[R]:
        """Results in the order of the tasks, of which only a few are held at a time."""

    def close(self) -> None:
        """Stop at once, whatever is running."""


class Workers:
    def __init__(self, options: Options) -> None:
        self.quiet = options.quiet
        self.size = options.jobs or _usable_cores()
        self._pool: Pool | None = None
        if options.scheduler:
            from yoloprep.workers.cluster import Cluster

            self._pool = cluster = Cluster(options.scheduler)
            self.size = cluster.size

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._pool:
            self._pool.close()

    def map(self, function: Callable[[T], R], tasks: Iterable[T], count: int) -> Iterator[R]:
        """`function` and the `count` tasks must pickle. One task is not worth a process.

        Processes start here and not while results are read, when a progress thread may be running.
        """
        if not self._pool:
            if min(self.size, count) < 2:
                return map(function, tasks)
            from yoloprep.workers.processes import Processes

            self._pool = Processes()
        self._pool.hire(min(self.size, count))
        return self._pool.map(function, tasks)

    def batches(
        self, doing: str, function: Callable[[Any], R], items: Sequence[Any], least: int = 250
    ) -> list[R]:
        """The result for each consecutive slice of the items, however they are sliced.

        Slices start long, since each costs a round trip, and shorten so that all end together.
        """
        edges = [0]
        while left := len(items) - edges[-1]:
            length = min(max(left // (3 * self.size), least), 8 * least)
            edges.append(edges[-1] + (length if left >= 2 * least else left))
        results: list[R] = []
        coming = self.map(function, (items[a:b] for a, b in pairwise(edges)), len(edges) - 1)
        with progress(doing, len(items), self.quiet) as show:
            for result in coming:
                results.append(result)
                show(edges[len(results)])
        return results


def _usable_cores() -> int:
    affinity = getattr(os, "sched_getaffinity", None)
    return len(affinity(0)) if affinity else os.cpu_count() or 1
