"""Start a worker process in the quickest way that is safe."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import ModuleType
from typing import Any
lazy import multiprocessing
lazy from multiprocessing.process import BaseProcess

# One core's work from which two workers finish sooner, their start included.
_SECONDS_WORTH_FORKING = 0.1
_SECONDS_WORTH_SPAWNING = 1.0  # each new interpreter imports NumPy and OpenCV again


def seconds_worth_workers() -> float:
    """Return the least work, in seconds on one core, that is worth starting workers for."""
    return _SECONDS_WORTH_FORKING if _can_fork() else _SECONDS_WORTH_SPAWNING


def start_process(function: Callable[..., None], *arguments: Any) -> BaseProcess:
    """Start a process that calls the function, and never imports the user's script."""
    context: Any = multiprocessing.get_context("fork" if _can_fork() else "spawn")
    process: BaseProcess = context.Process(target=function, args=arguments, daemon=True)
    with _main_module_hidden():
        process.start()
    return process


def _can_fork() -> bool:
    """Return whether this is the only thread. A fork would inherit other threads' locks, held."""
    return sys.platform == "linux" and len(os.listdir("/proc/self/task")) == 1


@contextmanager
def _main_module_hidden() -> Iterator[None]:
    """Keep a spawned process from importing `__main__`, and so running the script again."""
    main = sys.modules["__main__"]
    sys.modules["__main__"] = ModuleType("__main__")
    try:
        yield
    finally:
        sys.modules["__main__"] = main
