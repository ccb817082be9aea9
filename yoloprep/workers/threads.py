"""Threads that put idle cores to work on the last tasks, whose decoded images they can share.

Cores differ in speed, so one worker often has most of a block left when the others have finished.
"""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from contextvars import ContextVar

_MOST_THREADS = 4  # more would mostly wait for the interpreter's lock
# Tells how many cores the running task may use by now.
cores: ContextVar[Callable[[], int]] = ContextVar("cores", default=lambda: 1)


def on_spare_cores[T](function: Callable[[T], None], items: Iterable[T]) -> None:
    """Call the function on each item, in no fixed order, until one fails."""
    waiting, errors = deque(items), list[BaseException]()
    helpers: list[threading.Thread] = []

    def work(before_each: Callable[[], None] = lambda: None) -> None:
        try:
            for item in _taken_from(waiting):
                before_each()
                function(item)
        except BaseException as error:
            errors.append(error)
            waiting.clear()

    # Apart from `work`, which would else be in a cycle, and keep a block's pixels alive.
    def start_workers() -> None:
        while waiting and len(helpers) + 1 < min(cores.get()(), _MOST_THREADS):
            helpers.append(threading.Thread(target=work, daemon=True))
            helpers[-1].start()

    work(start_workers)
    for helper in helpers:
        helper.join()
    if errors:
        raise errors[0]


def _taken_from[T](waiting: deque[T]) -> Iterator[T]:
    with suppress(IndexError):
        while True:
            yield waiting.popleft()
