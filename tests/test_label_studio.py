"""Label Studio's own SDK accepts our tasks, and exports the labels that went in.

Set YOLOPREP_TEST_LABEL_STUDIO to a Python that has label-studio-sdk, in an environment of its own.
"""

import os
import subprocess
from pathlib import Path

import files
import numpy as np
import painted
import pytest
from running import run

PYTHON = os.environ.get("YOLOPREP_TEST_LABEL_STUDIO")
pytestmark = pytest.mark.skipif(not PYTHON, reason="YOLOPREP_TEST_LABEL_STUDIO is not set")

VALIDATE = """
import json, pathlib
from label_studio_sdk.label_interface import LabelInterface

config = pathlib.Path("out/label_config.xml").read_text()
tasks = json.loads(pathlib.Path("out/train.json").read_text())
interface = LabelInterface(config)
interface.validate()
for task in tasks:
    assert interface.validate_task({"data": task["data"]}), task
    for annotation in task.get("annotations", ()):
        assert interface.validate_annotation(annotation), annotation
    for prediction in task.get("predictions", ()):
        assert interface.validate_prediction(prediction), prediction
"""
EXPORT = """
import sys
from label_studio_sdk.converter import Converter

for id, task in enumerate(tasks):  # the server numbers what it imports
    task["id"] = task["annotations"][0]["id"] = id
pathlib.Path("export.json").write_text(json.dumps(tasks))
converter = Converter(config, ".", download_resources=False)
converter.convert("export.json", "theirs", sys.argv[1], is_dir=False)
"""


def sdk(script, *arguments):
    done = subprocess.run([PYTHON, "-c", script, *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize("task", ["detect", "segment", "pose", "obb"])
def test_the_sdk_exports_the_same_rows(tmp_path, task):
    painted.build(tmp_path / "in", "segment" if task == "obb" else task)
    run(f"convert coco2yolo in -o ours --task {task}")
    run(f"convert yolo2labelstudio ours -o out --task {task}")
    sdk(VALIDATE + EXPORT, "YOLO_OBB" if task == "obb" else "YOLO")
    their_names = Path("theirs/classes.txt").read_text().splitlines()
    our_names = files.class_names("ours")
    for name, rows in files.rows("ours").items():
        lines = Path("theirs/labels", Path(name).name + ".txt").read_text().splitlines()
        for ours, line in zip(rows, lines, strict=True):
            label, *theirs = map(float, line.split())
            assert their_names[int(label)] == our_names[int(ours[0])]
            order = sorted if task == "obb" else list  # the corners may run the other way round
            np.testing.assert_allclose(order(theirs), order(ours[1:]), atol=1e-4)


@pytest.mark.parametrize("fields", [{}, {"score": 0.5}])
def test_flags_backgrounds_and_predictions_are_valid(fields):
    files.coco("in/train.json", {"a.jpg": [{"iscrowd": 1, **fields}], "b.jpg": []}, {1: "a & b"})
    run("convert coco2labelstudio in -o out")
    sdk(VALIDATE)
