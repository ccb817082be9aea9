"""Local worker processes.

The standard pools, and loky, share one result pipe, and wait for ever if a worker is killed while
it writes there. Here each has its own, so a death is always seen.
"""

import gc
import multiprocessing
import os
import pickle
import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import Any

from yoloprep.core.errors import YoloprepError
from yoloprep.workers import starting, threads
from yoloprep.workers.tuning import one_opencv_thread, tune_process

_EXIT_WAIT_SECONDS = 5  # for the exit code of a worker whose pipe has closed


class Processes:
    """A pool of worker processes, each known by its pipe.

    A message to a worker is a function with its task, or a number of cores that it may use. The
    reply to a task is its result and its exception, of which one is None.
    """

    def __init__(self) -> None:
        self._processes: dict[Any, BaseProcess] = {}
        self._busy: dict[Any, int] = {}  # the number of the task that each is doing

    def map(self, function: Callable[[Any], Any], tasks: Iterable[Any]) -> Iterator[Any]:
        messages = enumerate(pickle.dumps((function, task)) for task in tasks)
        idle = list(self._processes)
        results: dict[int, Any] = {}  # held until all earlier ones have been yielded
        next_to_yield = 0
        upcoming = next(messages, None)  # pickled ahead, while the workers are busy
        while upcoming or self._busy:
            while upcoming and idle:
                number, message = upcoming
                pipe = idle.pop()
                self._busy[pipe] = number
                with self._reporting_death(pipe):
                    pipe.send_bytes(message)
                upcoming = next(messages, None)
            self._lend_idle_cores()
            for pipe in wait(self._busy):
                result = self._receive(pipe)
                results[self._busy.pop(pipe)] = result
                idle.append(pipe)
            while next_to_yield in results:
                yield results.pop(next_to_yield)
                next_to_yield += 1

    def _receive(self, pipe: Any) -> Any:
        """Return the result of a worker's task, or raise its exception."""
        with self._reporting_death(pipe):
            result, error = pipe.recv()
        if error:
            raise error
        return result

    def _lend_idle_cores(self) -> None:
        """Tell the busy workers how many cores each may use, now that others are idle."""
        cores = len(self._processes) // len(self._busy)
        if cores > 1:
            for pipe in self._busy:
                with self._reporting_death(pipe):
                    pipe.send(cores)

    def close(self) -> None:
        self._kill(list(self._processes))

    def _kill(self, pipes: list[Any]) -> None:
        for pipe in pipes:
            self._processes[pipe].kill()
        for pipe in pipes:
            self._processes.pop(pipe).join()
            self._busy.pop(pipe, None)
            pipe.close()

    def start_workers(self, count: int) -> None:
        self._kill(list(self._busy))  # a failure leaves some, whose results would pass for new
        while len(self._processes) < count:
            ours, theirs = multiprocessing.Pipe()
            with one_opencv_thread():  # its idle threads would rule out a fork
                self._processes[ours] = starting.start_process(_serve, theirs)
            theirs.close()

    @contextmanager
    def _reporting_death(self, pipe: Connection) -> Iterator[None]:
        """Turn a failure of the pipe into a message on what became of its worker."""
        try:
            yield
        except EOFError, OSError:
            process = self._processes[pipe]
            process.join(_EXIT_WAIT_SECONDS)
            code = process.exitcode or 0
            cause = f"was killed by {signal.Signals(-code).name}" if code < 0 else "exited"
            raise YoloprepError(
                f"a worker process {cause}; if memory ran out, lower --jobs"
            ) from None


def _serve(pipe: Connection) -> None:
    """Be a worker: do each task that arrives, until the pipe closes."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl-C means
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    tune_process()
    gc.enable()  # the parent may have forked within `no_cycle_search`
    threading.Thread(target=_die_with_parent, daemon=True).start()
    lent_cores = 1

    def cores() -> int:
        nonlocal lent_cores
        while pipe.poll():
            lent_cores = pipe.recv()
        return lent_cores

    threads.cores.set(cores)
    try:
        while True:
            message = pipe.recv_bytes()
            lent_cores = 1
            if reply := _reply_to(message):
                pipe.send_bytes(reply)
    except EOFError, OSError:
        os._exit(1)


def _reply_to(message: bytes) -> bytes | None:
    """Do the task in a message, and return the pickled reply."""
    try:
        content = pickle.loads(message)
        if isinstance(content, int):  # cores for a task that has just ended
            return None
        function, task = content
        return pickle.dumps((function(task), None))
    except Exception as error:
        return pickle.dumps((None, error))


def _die_with_parent() -> None:
    """Exit as soon as the parent process does, even in the middle of a task."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
