"""Threads that put idle cores to work on the last tasks, whose decoded images they can share.

Cores differ in speed, so one worker often has most of a block left when the others have finished.
"""

import threading
from collections import deque
from collections.abc import Callable, Iterable
from contextvars import ContextVar

_MOST_THREADS = 4  # more would mostly wait for the interpreter's lock
# Tells how many cores the running task may use by now.
cores: ContextVar[Callable[[], int]] = ContextVar("cores", default=lambda: 1)


def on_spare_cores[T](function: Callable[[T], None], items: Iterable[T]) -> None:
    """Call the function on each item, in no fixed order, until one fails."""
    queue = _Queue(function, items)
    extra_threads: list[threading.Thread] = []
    try:
        while queue.waiting:
            wanted = min(cores.get()(), _MOST_THREADS, len(queue.waiting))
            while len(extra_threads) + 1 < wanted:
                thread = threading.Thread(target=queue.do_all, daemon=True)
                thread.start()
                extra_threads.append(thread)
            queue.do_one()
    finally:
        queue.waiting.clear()
        for thread in extra_threads:
            thread.join()
    if queue.errors:
        raise queue.errors[0]


class _Queue[T]:
    """Items that several threads take in turn. A failure empties it."""

    def __init__(self, function: Callable[[T], None], items: Iterable[T]) -> None:
        self._function = function
        self.waiting = deque(items)
        self.errors: list[BaseException] = []

    def do_one(self) -> None:
        try:
            item = self.waiting.popleft()
        except IndexError:  # another thread took the last
            return
        try:
            self._function(item)
        except BaseException as error:
            self.errors.append(error)
            self.waiting.clear()

    def do_all(self) -> None:
        while self.waiting:
            self.do_one()
