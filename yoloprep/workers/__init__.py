"""Run tasks in this process, in local worker processes, or on a Dask cluster."""

import math
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any, Protocol, Self

from yoloprep.settings.options import WorkerOptions
from yoloprep.workers import starting
from yoloprep.workers.progress import progress
lazy from yoloprep.workers.cluster import Cluster
lazy from yoloprep.workers.processes import Processes

_SECONDS_PER_BATCH = 0.02  # roughly, for a batch of the least length
_BATCHES_PER_WORKER = 3  # into which the remaining items are divided
_LONGEST_BATCH = 8  # as a multiple of the least length


class Pool(Protocol):
    """What `Workers` needs of local processes and of a cluster."""

    def start_workers(self, count: int) -> None:
        """Have this many workers, where that is the pool's to decide."""

    def map[T, R](self, function: Callable[[T], R], tasks: Iterable[T]) -> Iterator[R]:
        """Yield results in the order of the tasks, of which only a few are held at a time."""

    def close(self) -> None:
        """Stop at once, whatever is running."""


class Workers:
    """The workers of one command. They start when first needed, and stop with the `with` block."""

    def __init__(self, options: WorkerOptions) -> None:
        self.quiet = options.quiet
        self.size = options.jobs or os.process_cpu_count() or 1
        self._size_is_stated = options.jobs is not None
        self._pool: Pool | None = None
        if options.scheduler:
            cluster = Cluster(options.scheduler, options.quiet)
            self._pool = cluster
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
            self._pool = Processes()
        self._pool.start_workers(min(self.size, count))
        return self._pool.map(function, tasks)

    def batches[R](
        self, doing: str, function: Callable[[Any], R], items: Sequence[Any], least: int = 250
    ) -> list[R]:
        """Return the function's result for each consecutive slice of the items.

        `doing` labels the progress bar. `least` is the fewest items that are worth a task.
        """
        edges = self._batch_edges(len(items), least)
        slices = (items[start:stop] for start, stop in pairwise(edges))
        seconds = _SECONDS_PER_BATCH * len(items) / least
        pending = self.map(function, slices, len(edges) - 1, seconds)
        results = []
        with progress(doing, len(items), self.quiet) as show:
            for result in pending:
                results.append(result)
                show(edges[len(results)])
        return results

    def _batch_edges(self, count: int, least: int) -> list[int]:
        """Return where each batch starts, and where the last ends.

        Batches start long, since each costs a round trip, and shorten so that all end together.
        """
        edges = [0]
        while edges[-1] < count:
            left = count - edges[-1]
            if left < 2 * least:
                length = left
            else:
                share = left // (_BATCHES_PER_WORKER * self.size)
                length = min(max(share, least), _LONGEST_BATCH * least)
            edges.append(edges[-1] + length)
        return edges
