"""Workers on a Dask cluster that shares this machine's file system."""

import sys
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from typing import Any

from yoloprep.core.errors import UsageError, YoloprepError
from yoloprep.core.version import versions

try:
    import distributed
except ImportError:
    raise UsageError("--scheduler needs Dask: install yoloprep with its [dask] extra") from None

_CONNECT_SECONDS = 10
_POLL_SECONDS = 5
_SECONDS_WITHOUT_WORKERS = 120
_TASKS_PER_THREAD = 4  # that are submitted ahead


class Cluster:
    """A pool of Dask workers, reached through the scheduler at `address`."""

    def __init__(self, address: str, quiet: bool) -> None:
        self._address = address
        self._has_said_waiting = quiet
        try:
            self._client = distributed.Client(
                address, timeout=_CONNECT_SECONDS, set_as_default=False
            )
        except (OSError, ValueError) as error:
            raise YoloprepError(f"no Dask scheduler answers at {address}: {error}") from None
        self._futures: deque[Any] = deque()
        self.size = max(1, sum(self._client.nthreads().values()))
        self._say_if_waiting()

    def start_workers(self, count: int) -> None:
        """Do nothing: the cluster's owner decides its size."""

    def map(self, function: Callable[[Any], Any], tasks: Iterable[Any]) -> Iterator[Any]:
        self._futures.clear()  # a failure leaves some, whose results are not these tasks'
        for task in tasks:
            call = _Call(function, task)
            self._futures.append(self._client.submit(call.run, pure=False))
            if len(self._futures) >= _TASKS_PER_THREAD * self.size:
                yield self._next_result()
        while self._futures:
            yield self._next_result()

    def close(self) -> None:
        self._client.close(timeout=_CONNECT_SECONDS)

    def _next_result(self) -> Any:
        """Wait for the oldest task, for as long as the cluster has workers."""
        future = self._futures.popleft()
        last_had_workers = time.monotonic()
        while time.monotonic() - last_had_workers < _SECONDS_WITHOUT_WORKERS:
            try:
                return future.result(timeout=_POLL_SECONDS)
            except TimeoutError:
                if self._client.status == "running" and self._client.nthreads():
                    last_had_workers = time.monotonic()
                self._say_if_waiting()
            except distributed.KilledWorker:
                raise YoloprepError(
                    "several Dask workers died on the same task; they may need more memory"
                ) from None
            except CancelledError:
                raise YoloprepError("the connection to the Dask scheduler was lost") from None
        raise YoloprepError(f"the Dask cluster has had no worker for {_SECONDS_WITHOUT_WORKERS} s")

    def _say_if_waiting(self) -> None:
        """Tell the user, once, that the cluster has no worker."""
        if self._has_said_waiting or self._client.status != "running" or self._client.nthreads():
            return
        self._has_said_waiting = True
        print(
            f"Waiting up to {_SECONDS_WITHOUT_WORKERS} s, since the Dask cluster has no workers."
            f" Start some with: dask worker {self._address}",
            file=sys.stderr,
        )


class _Call:
    """Wrap a task, so that Dask does not search its lists for keys of its own."""

    def __init__(self, function: Callable[[Any], Any], task: Any) -> None:
        self.function = function
        self.task = task
        self.versions = versions()

    def run(self) -> Any:
        """Do the task, if this worker's libraries are those of the machine that sent it."""
        for library, version in versions().items():
            if version != self.versions[library]:
                raise YoloprepError(
                    f"a Dask worker has {library} {version}, and this machine"
                    f" {self.versions[library]}; they would not write the same bytes"
                )
        return self.function(self.task)
