"""Tune memory and threads for work on many images."""

import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
lazy import ctypes

_OBJECTS_PER_COLLECTION = 100_000  # new objects after which Python searches for cycles
_M_TRIM_THRESHOLD = -1  # from glibc's malloc.h
_M_MMAP_THRESHOLD = -3
_LARGEST_KEPT_BLOCK = 32 << 20  # bytes
_MOST_KEPT_FREE = 256 << 20  # bytes


def tune_process() -> None:
    """Set up a process that is all ours: the command line's, or a worker's."""
    # Work is spread over processes, and idle BLAS threads take longer to start than a small job.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(_OBJECTS_PER_COLLECTION)  # imports and parsers make many, and no cycles
    _keep_freed_memory()


def _keep_freed_memory() -> None:
    """Have glibc keep freed blocks, or each new image would pay a page fault every 4 kB."""
    if sys.platform == "linux":
        if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
            mallopt(_M_MMAP_THRESHOLD, _LARGEST_KEPT_BLOCK)
            mallopt(_M_TRIM_THRESHOLD, _MOST_KEPT_FREE)


def reuse_freed_images() -> None:
    """Spare new images their page faults in a user's process, without setting anything in it.

    By its own rule, glibc keeps freed memory up to twice the largest block that it has freed.
    """
    bytes(_LARGEST_KEPT_BLOCK // 2)


@contextmanager
def no_cycle_search() -> Iterator[None]:
    """Pause the garbage collector, which would search millions of rows for cycles in vain."""
    searching = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if searching:
            gc.enable()


@contextmanager
def one_opencv_thread() -> Iterator[None]:
    """Stop OpenCV's threads, if it is in use. Each worker has one core, which they would crowd."""
    cv2 = sys.modules.get("cv2")
    if not cv2:
        yield
        return
    threads = cv2.getNumThreads()
    cv2.setNumThreads(1)
    try:
        yield
    finally:
        cv2.setNumThreads(threads)
