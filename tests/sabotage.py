"""python sabotage.py FAULT N COMMAND...: runs yoloprep, and strikes at its Nth change to `out`.

With the fault `count` it only reports how many changes there are.
"""

import atexit
import errno
import mmap
import multiprocessing
import os
import resource
import signal
import sys

MAIN = os.getpid()


def refuse(number, path):
    raise OSError(number, os.strerror(number), path)


FAULTS = {
    "kill": lambda path: os.killpg(0, signal.SIGKILL),
    "kill-main": lambda path: os.kill(MAIN, signal.SIGKILL),
    "kill-worker": lambda path: os.getpid() == MAIN or os.kill(os.getpid(), signal.SIGKILL),
    "ctrl-c": lambda path: os.killpg(0, signal.SIGINT),
    "terminate": lambda path: os.kill(MAIN, signal.SIGTERM),
    "full": lambda path: refuse(errno.ENOSPC, path),
    "unwritable": lambda path: refuse(errno.EACCES, path),
    "pause": lambda path: (print("paused", flush=True), os.killpg(0, signal.SIGSTOP)),
}


def at_nth_change(nth, strike):
    """Returns the count of changes, which forked workers share."""
    count = memoryview(mmap.mmap(-1, 8)).cast("q")

    def watch(event, arguments):
        writes = event == "open" and arguments[2] & os.O_CREAT
        if (writes or event == "os.rename") and "/out/" in str(arguments[0]):
            count[0] = mine = count[0] + 1
            if mine == nth:
                strike(arguments[0])

    sys.addaudithook(watch)
    return count


if __name__ == "__main__":
    from yoloprep import cli

    fault, nth = sys.argv.pop(1), int(sys.argv.pop(1))
    if fault == "spawn":
        multiprocessing.set_start_method("spawn")
    elif fault == "quota":  # a real failure of write(), midway through a file
        resource.setrlimit(resource.RLIMIT_FSIZE, (nth, nth))
    else:
        count = at_nth_change(nth, FAULTS.get(fault))
        atexit.register(lambda: fault == "count" and print(count[0]))
    cli.main()
