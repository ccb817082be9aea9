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
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import Any

from yoloprep.core.errors import YoloprepError
from yoloprep.workers import starting, threads
from yoloprep.workers.tuning import one_opencv_thread, tune_process


class Processes:
    def __init__(self) -> None:
        self._processes: dict[Any, BaseProcess] = {}
        self._busy: dict[Any, int] = {}  # the task that each is doing

    def map(self, function: Callable[[Any], Any], tasks: Iterable[Any]) -> Iterator[Any]:
        waiting = enumerate(pickle.dumps((function, task)) for task in tasks)
        idle, busy = list(self._processes), self._busy
        results: dict[int, Any] = {}
        given = 0
        upcoming = next(waiting, None)
        while upcoming or busy:
            while upcoming and idle:
                pipe = idle.pop()
                busy[pipe] = upcoming[0]
                self._talk(pipe, pipe.send_bytes, upcoming[1])
                upcoming = next(waiting, None)
            self._lend_idle_cores()
            ready: list[Any] = wait(busy)
            for pipe in ready:
                result, error = self._talk(pipe, pipe.recv)
                if error:
                    raise error
                results[busy.pop(pipe)] = result
                idle.append(pipe)
            while given in results:
                yield results.pop(given)
                given += 1

    def _lend_idle_cores(self) -> None:
        if (cores := len(self._processes) // len(self._busy)) > 1:
            for pipe in self._busy:
                self._talk(pipe, pipe.send, cores)

    def close(self) -> None:
        self._dismiss(list(self._processes))

    def _dismiss(self, pipes: list[Any]) -> None:
        for pipe in pipes:
            self._processes[pipe].kill()
        for pipe in pipes:
            self._processes.pop(pipe).join()
            self._busy.pop(pipe, None)
            pipe.close()

    def start_workers(self, count: int) -> None:
        self._dismiss(list(self._busy))  # a failure leaves some, whose results would pass for new
        while len(self._processes) < count:
            ours, theirs = multiprocessing.Pipe()
            with one_opencv_thread():  # its idle threads would rule out a fork
                self._processes[ours] = starting.start_process(_serve, theirs)
            theirs.close()

    def _talk(self, pipe: Connection, action: Callable[..., Any], *arguments: Any) -> Any:
        try:
            return action(*arguments)
        except EOFError, OSError:
            process = self._processes[pipe]
            process.join(5)
            code = process.exitcode or 0
            cause = f"was killed by {signal.Signals(-code).name}" if code < 0 else "exited"
            raise YoloprepError(
                f"a worker process {cause}; if memory ran out, lower --jobs"
            ) from None


def _serve(pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl-C means
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    tune_process()
    gc.freeze()  # searching what a fork inherited would copy it
    gc.enable()
    threading.Thread(target=_die_with_parent, daemon=True).start()
    share = 1

    def cores() -> int:
        nonlocal share
        while pipe.poll():
            share = pipe.recv()
        return share

    threads.cores.set(cores)
    try:
        while True:
            message, share = pipe.recv_bytes(), 1
            try:
                if isinstance(order := pickle.loads(message), int):
                    continue  # spare cores, for a task that has just ended
                function, task = order
                reply = pickle.dumps((function(task), None))
            except Exception as error:
                reply = pickle.dumps((None, error))
            pipe.send_bytes(reply)
    except EOFError, OSError:
        os._exit(1)


def _die_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
