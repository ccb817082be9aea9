"""The API in scripts without a guard, at the prompt, and in programs with threads."""

import subprocess
import sys
import threading

import files
import pytest

import yoloprep

PROGRAM = """\
import os, threading, yoloprep
if {threaded}:
    threading.Thread(target=threading.Event().wait, daemon=True).start()

MAIN, LEVEL = os.getpid(), 77
def flatten(image, rng):
    assert os.getpid() != MAIN
    return image * 0 + LEVEL

options = yoloprep.Options(jobs=2, image_format="png")
print(yoloprep.augment({source!r}, "out", options=options, steps=[flatten]).images.new)
"""


@pytest.mark.parametrize("threaded", [False, True], ids=["forked", "spawned"])
@pytest.mark.parametrize("arguments", [["program.py"], ["-i"]], ids=["script", "prompt"])
def test_a_step_defined_in_an_unguarded_program(sample, monkeypatch, arguments, threaded):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")
    program = PROGRAM.format(threaded=threaded, source=str(sample / "voc"))
    files.write("program.py", program)
    words = [sys.executable, *arguments]
    printed = subprocess.run(words, input=program, capture_output=True, text=True)
    assert printed.stdout == "18\n", printed.stderr
    assert all((files.pixels(f"out/{m['image']}") == 77).all() for m in files.provenance("out"))


def test_a_step_that_cannot_be_sent_is_named(sample):
    lock = threading.Lock()

    def locking(image, rng):
        with lock:
            return ~image

    with pytest.raises(yoloprep.UsageError, match="the step locking cannot be sent"):
        yoloprep.augment(sample / "voc", "out", options=yoloprep.Options(jobs=2), steps=[locking])


def test_a_small_job_starts_no_process(sample, monkeypatch):
    monkeypatch.delattr("yoloprep.workers.starting.start_process")
    assert yoloprep.convert(sample / "voc", "out").images.written == 24


def test_a_step_may_use_a_lazy_import_of_its_script(sample):
    script = f"""
lazy from numpy import invert
import yoloprep

def negative(image, rng):
    return invert(image)

for jobs in 2, 1:
    options = yoloprep.Options(jobs=jobs, resume=True)
    yoloprep.augment({str(sample / "voc")!r}, "out", options=options, steps=[negative])
    invert(0)
"""
    files.write("script.py", script)
    subprocess.run([sys.executable, "script.py"], check=True)
    assert ["negative" in each["steps"] for each in files.provenance("out")] == [True] * 18


def test_help_and_converting_boxes_load_no_more_than_they_need(sample):
    script = f"""
import sys
from yoloprep import cli
cli.run(["--help"])
assert "numpy" not in sys.modules
assert cli.run(["convert", {str(sample / "voc")!r}, "--to", "yolo", "-o", "out"]) == 0
assert not {{"cv2", "shapely", "jinja2"}} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", script], check=True)
