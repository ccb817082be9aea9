"""A progress bar on a terminal, and nothing anywhere else."""

import shutil
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

lazy from tqdm import tqdm

_DELAY_SECONDS = 0.3  # quicker work needs no bar


def _shows_bar(quiet: bool) -> bool:
    return not quiet and sys.stderr is not None and sys.stderr.isatty()


@contextmanager
def progress(doing: str, total: int, quiet: bool) -> Iterator[Callable[[int], object]]:
    """Show a bar labelled `doing`, and yield a function to call with how much is done."""
    if not _shows_bar(quiet):
        yield lambda _: None
        return
    tqdm.monitor_interval = 0  # its thread would outlive the bar, and be forked
    tqdm.set_lock(threading.RLock())  # its own is a semaphore, which a killed run would leak
    columns, rows = shutil.get_terminal_size()  # tqdm hides on a terminal that states no size
    style: dict[str, Any] = {"ncols": columns - 1, "nrows": rows, "unit": "", "leave": False}
    with tqdm(desc=doing, total=total, delay=_DELAY_SECONDS, **style) as bar:
        yield lambda done: bar.update(done - bar.n)


@contextmanager
def watching(doing: str, total: int, quiet: bool, measure: Callable[[], int]) -> Iterator[None]:
    """Show a bar for work that reports nothing, by calling `measure` from a thread."""
    if not _shows_bar(quiet):
        yield
        return
    over = threading.Event()

    def watch() -> None:
        with progress(doing, total, quiet) as show:
            while not over.wait(_DELAY_SECONDS):
                show(measure())

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        over.set()
        watcher.join()
