"""Threads that put idle cores to work on the last tasks, whose decoded images they can share.

Cores differ in speed, so one worker often has most of a block left when the others have finished.
"""

import threading
from collections import deque
from collections.abc import Callable, Iterable
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")

MOST_THREADS = 4  # more would mostly wait for the interpreter's lock
# Asks how many cores the running task may use by now.
cores: ContextVar[Callable[[], int]] = ContextVar("cores", default=lambda: 1)


def on_spare_cores(function: Callable[[T], None], items: Iterable[T]) -> None:
    """Call the function on each item, in no fixed order; the first failure ends that."""
    waiting, errors = deque(items), list[BaseException]()
    helpers: list[threading.Thread] = []

    def work(before_each: Callable[[], None]) -> None:
        try:
            while item := _next(waiting):
                before_each()
                function(*item)
        except BaseException as error:
            errors.append(error)
            waiting.clear()

    def hire() -> None:
        while len(helpers) < min(cores.get()() - 1, MOST_THREADS - 1, len(waiting)):
            helpers.append(threading.Thread(target=work, args=[lambda: None], daemon=True))
            helpers[-1].start()

    work(hire)
    for helper in helpers:
        helper.join()
    if errors:
        raise errors[0]


def _next(waiting: deque[T]) -> list[T]:
    try:
        return [waiting.popleft()]
    except IndexError:
        return []
