"""Workers on a Dask cluster that shares this machine's file system."""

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
_SECONDS_WITHOUT_WORKERS = 120


class Cluster:
    def __init__(self, address: str) -> None:
        try:
            self._client = distributed.Client(
                address, timeout=_CONNECT_SECONDS, set_as_default=False
            )
        except (OSError, ValueError) as error:
            raise YoloprepError(f"no Dask scheduler answers at {address}: {error}") from None
        self._futures: deque[Any] = deque()
        self.size = max(1, sum(self._client.nthreads().values()))

    def start_workers(self, count: int) -> None:
        """The cluster's size is its owner's to decide."""

    def map(self, function: Callable[[Any], Any], tasks: Iterable[Any]) -> Iterator[Any]:
        self._futures.clear()  # a failure leaves some, whose results are not these tasks'
        for task in tasks:
            call = _Call(function, task)
            self._futures.append(self._client.submit(call.run, pure=False))
            if len(self._futures) >= 4 * self.size:
                yield self._next_result()
        while self._futures:
            yield self._next_result()

    def close(self) -> None:
        self._client.close(timeout=_CONNECT_SECONDS)

    def _next_result(self) -> Any:
        future, staffed = self._futures.popleft(), time.monotonic()
        while time.monotonic() - staffed < _SECONDS_WITHOUT_WORKERS:
            try:
                return future.result(timeout=5)
            except TimeoutError:
                if self._client.status == "running" and self._client.nthreads():
                    staffed = time.monotonic()
            except distributed.KilledWorker:
                raise YoloprepError("one task killed several Dask workers in turn") from None
            except CancelledError:
                raise YoloprepError("the connection to the Dask scheduler was lost") from None
        raise YoloprepError(f"the Dask cluster has had no worker for {_SECONDS_WITHOUT_WORKERS} s")


class _Call:
    """Opaque to Dask, which would otherwise search a task's lists for keys of its own."""

    def __init__(self, function: Callable[[Any], Any], task: Any) -> None:
        self.function, self.task, self.versions = function, task, versions()

    def run(self) -> Any:
        for library, version in versions().items():
            if version != self.versions[library]:
                raise YoloprepError(
                    f"a Dask worker has {library} {version}, and this machine"
                    f" {self.versions[library]}; they would not write the same bytes"
                )
        return self.function(self.task)
