"""Runs commands as users type them."""

import io
import json
import shlex
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout

from yoloprep import cli


def attempt(command):
    """The exit code and JSON of a command, run in this process, on one core unless it says."""
    words = [*shlex.split(command), "--json", *([] if "--jobs" in command else ["--jobs", "1"])]
    with redirect_stdout(io.StringIO()) as printed, redirect_stderr(io.StringIO()):
        code = cli.run(words)
    result = json.loads(printed.getvalue())
    if isinstance(objects := result.get("objects"), dict) and "read" in objects:
        assert objects["read"] == objects["written"] + sum(objects["dropped"].values())
    return code, result


def run(command):
    code, result = attempt(command)
    assert code == 0, result
    return result


def fails(command, exit_code=1):
    code, result = attempt(command)
    assert code == exit_code, result
    assert not result["ok"]
    return result


def codes(result):
    """Of the findings, but for the one that every source without a val split has."""
    return {finding["code"] for finding in result["findings"]} - {"stand-in-split"}


def finding(result, code):
    assert code in [each["code"] for each in result["findings"]], result
    return next(each for each in result["findings"] if each["code"] == code)


def process(command, **settings):
    """As a process of its own."""
    words = [sys.executable, "-m", "yoloprep", *shlex.split(command)]
    return subprocess.run(words, capture_output=True, **{"text": True, **settings})
