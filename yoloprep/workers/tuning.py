"""Settings of the process that suit many small images."""

import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3  # from glibc's malloc.h


def tune_process() -> None:
    """Set up a process that is all ours: the command line's, or a worker's."""
    # Work is spread over processes, and idle BLAS threads take longer to start than a small job.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(100_000)  # or imports and parsers would search for cycles in vain
    _keep_freed_memory()


def _keep_freed_memory() -> None:
    """glibc hands large blocks back at once, and the next image pays a page fault every 4 kB."""
    if sys.platform == "linux":
        import ctypes

        if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
            mallopt(_MMAP_THRESHOLD, 32 << 20)
            mallopt(_TRIM_THRESHOLD, 256 << 20)


@contextmanager
def no_cycle_search() -> Iterator[None]:
    """The millions of rows that are read hold no cycles, and searching them is slow."""
    searching = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if searching:
            gc.enable()


@contextmanager
def one_opencv_thread() -> Iterator[None]:
    """Ends OpenCV's threads, if it is in use. Each worker has a core, which they would crowd."""
    if not (cv2 := sys.modules.get("cv2")):
        yield
        return
    threads = cv2.getNumThreads()
    cv2.setNumThreads(1)
    try:
        yield
    finally:
        cv2.setNumThreads(threads)
