"""Streams and exit codes, in a pipeline and on a terminal."""

import json
import os
import pty
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import files
import pytest
from running import process


@pytest.mark.parametrize(
    ("redirection", "code", "message"),
    [(">/dev/full", 1, "Error: No space left on device: standard output\n"), (">&-", 0, "")],
)
def test_a_result_that_cannot_be_printed(sample, redirection, code, message):
    command = f"{sys.executable} -m yoloprep stats {sample}/voc --json {redirection}"
    printed = subprocess.run(command, shell=True, stderr=subprocess.PIPE, text=True)
    assert (printed.returncode, printed.stderr) == (code, message)


def test_results_go_to_stdout_and_messages_to_stderr():
    files.voc("in", {"a.jpg": [("\x9b31mcat", (1, 2, 300, 40)), ("cat", (1, 2, 1, 2))]})
    printed = process("augment in -o out")
    assert "1 object: no area" in printed.stdout
    assert "over-edge" in printed.stderr
    assert (printed.stdout + printed.stderr).replace("\n", "").isprintable()
    quiet = process("augment in -o quiet --quiet")
    assert quiet.stdout + quiet.stderr == ""


@pytest.mark.parametrize(
    ("command", "code"),
    [
        ("convert voc2yolo in -o out", 1),
        ("convert voc2yolo in -o in/a.xml/out --skip-bad", 1),
        ("convert voc2yolo gone -o out", 2),
        ("convert voc2yoyo in -o out", 2),
        ("convert voc2yolo in", 2),
        ("convert voc2yolo - -o out", 2),
        ("tile in -o out --size big", 2),
        ("nonsense", 2),
    ],
)
def test_failures_are_one_json_value_too(command, code):
    files.voc("in", {"a.jpg": [], "b.jpg": []})
    files.write("in/b.xml", "<annotation><object>")
    printed = process(f"{command} --json", input="")
    result = json.loads(printed.stdout)
    assert (printed.returncode, result["exit_code"], result["ok"]) == (code, code, False)
    assert result["error"].replace(f"{Path.cwd()}/", "") in printed.stderr


def test_a_closed_pipe_ends_quietly(sample):
    reader, writer = os.pipe()
    os.close(reader)
    words = [sys.executable, "-m", "yoloprep", "stats", sample / "voc"]
    printed = subprocess.run(words, stdout=writer, stderr=subprocess.PIPE)
    assert (printed.returncode, printed.stderr) == (141, b"")


def test_a_terminal_gets_a_progress_bar(sample):
    files.write(
        "slow.py", "import time\ndef wait(image, rng):\n    time.sleep(.1)\n    return ~image"
    )
    screen, terminal = pty.openpty()
    words = [sys.executable, "-m", "yoloprep", "augment", sample / "voc", "-o", "out"]
    subprocess.run([*words, "--step", "slow:wait", "--jobs", "2"], stderr=terminal, check=True)
    os.close(terminal)
    shown = b""
    with suppress(OSError):
        while data := os.read(screen, 4096):
            shown += data
    assert b"Writing" in shown
