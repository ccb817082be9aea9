"""The one seam through which work reaches this process, local processes or a Dask cluster."""

import math
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any, Protocol, Self

from yoloprep.settings.options import WorkerOptions
from yoloprep.workers import starting
from yoloprep.workers.progress import progress

_SECONDS_PER_BATCH = 0.02  # roughly, for a batch of the least length


class Pool(Protocol):
    def start_workers(self, count: int) -> None:
        """Have this many workers, where that is the pool's to decide."""

    def map[T, R](self, function: Callable[[T], R], tasks: Iterable[T]) -> Iterator[R]:
        """Results in the order of the tasks, of which only a few are held at a time."""

    def close(self) -> None:
        """Stop at once, whatever is running."""


class Workers:
    def __init__(self, options: WorkerOptions) -> None:
        self.quiet = options.quiet
        self.size = options.jobs or os.process_cpu_count() or 1
        self._size_is_stated = options.jobs is not None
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

    def map[T, R](
        self, function: Callable[[T], R], tasks: Iterable[T], count: int, seconds: float = math.inf
    ) -> Iterator[R]:
        """Yield the result of each of the `count` tasks, in order. All of them must pickle.

        `seconds` is roughly what one core would take. Unless --jobs asks for workers, work that
        would be over before they had started is done in this process.

        Processes start here and not while results are read, when a progress thread may be running.
        """
        if not self._pool:
            is_small = not self._size_is_stated and seconds < starting.seconds_worth_workers()
            if is_small or min(self.size, count) < 2:
                return map(function, tasks)
            from yoloprep.workers.processes import Processes

            self._pool = Processes()
        self._pool.start_workers(min(self.size, count))
        return self._pool.map(function, tasks)

    def batches[R](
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
        slices = (items[start:stop] for start, stop in pairwise(edges))
        seconds = _SECONDS_PER_BATCH * len(items) / least
        coming = self.map(function, slices, len(edges) - 1, seconds)
        with progress(doing, len(items), self.quiet) as show:
            for result in coming:
                results.append(result)
                show(edges[len(results)])
        return results
