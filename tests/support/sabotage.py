"""Strikes a run of yoloprep at its Nth change to `out`, in whichever process makes that change.

`python sabotage.py START COMMAND...` runs the command. With `environment`, every Python that it
starts imports this module through `sabotage_site/sitecustomize.py`, so spawned workers are struck
as forked ones are.
"""

import errno
import os
import resource
import signal
import sys
import threading

_HERE = os.path.dirname(__file__)


def refuse(number, path):
    raise OSError(number, os.strerror(number), path)


def main_process():
    return os.getsid(0)


def kill_worker(path):
    if os.getpid() != main_process():
        os.kill(os.getpid(), signal.SIGKILL)


def pause(path):
    print("paused", flush=True)
    os.killpg(0, signal.SIGSTOP)


FAULTS = {
    "none": lambda path: None,
    "kill": lambda path: os.killpg(0, signal.SIGKILL),
    "kill-main": lambda path: os.kill(main_process(), signal.SIGKILL),
    "kill-worker": kill_worker,
    "ctrl-c": lambda path: os.killpg(0, signal.SIGINT),
    "terminate": lambda path: os.kill(main_process(), signal.SIGTERM),
    "full": lambda path: refuse(errno.ENOSPC, path),
    "unwritable": lambda path: refuse(errno.EACCES, path),
    "pause": pause,
}


def environment(fault, nth, counter):
    """For a run in a session of its own. The file `counter` grows by a byte with each change."""
    folders = [f"{_HERE}/sabotage_site", _HERE, *filter(None, [os.environ.get("PYTHONPATH")])]
    variables = {"PYTHONPATH": os.pathsep.join(folders), "SABOTAGE": f"{fault} {nth} {counter}"}
    return os.environ | variables


def install():
    fault, nth, counter = os.environ["SABOTAGE"].split(" ", 2)
    if fault == "quota":  # a real failure of write(), midway through a file
        resource.setrlimit(resource.RLIMIT_FSIZE, (int(nth), int(nth)))
    else:
        at_nth_change(int(nth), FAULTS[fault], counter)


def at_nth_change(nth, strike, counter):
    def watch(event, arguments):
        writes = event == "open" and arguments[2] & os.O_CREAT
        if (writes or event == "os.rename") and "/out/" in str(arguments[0]):
            descriptor = os.open(counter, os.O_WRONLY | os.O_APPEND)
            os.write(descriptor, b".")
            count = os.lseek(descriptor, 0, os.SEEK_CUR)
            os.close(descriptor)
            if count == nth:
                strike(arguments[0])

    sys.addaudithook(watch)


if __name__ == "__main__":
    from yoloprep import cli

    if sys.argv.pop(1) == "spawned":  # as in a notebook, or any program with threads
        threading.Thread(target=threading.Event().wait, daemon=True).start()
    cli.main()
