"""Real Ultralytics loads and trains on our output.

Set YOLOPREP_TEST_ULTRALYTICS to a Python that has it, in an environment of its own.
"""

import json
import os
import shutil
import subprocess

import files
import painted
import pytest
from running import run

PYTHON = os.environ.get("YOLOPREP_TEST_ULTRALYTICS")
TRAIN = """
import json, sys
from ultralytics import YOLO

model = YOLO(sys.argv[1])
model.train(data=sys.argv[2], epochs=1, imgsz=160, batch=4, workers=0, device="cpu", mosaic=0,
            plots=False, amp=False, pretrained=False, project=sys.argv[3])
loaders = model.trainer.train_loader, model.trainer.test_loader
labels = [label for loader in loaders for label in loader.dataset.labels]
print(json.dumps([len(labels), sum(len(label["cls"]) for label in labels)]))
"""


@pytest.mark.skipif(not PYTHON, reason="YOLOPREP_TEST_ULTRALYTICS is not set")
@pytest.mark.parametrize(
    ("task", "model"), [("detect", ""), ("segment", "-seg"), ("pose", "-pose"), ("obb", "-obb")]
)
def test_one_epoch_with_nothing_rejected(tmp_path, task, model):
    painted.build(tmp_path / "in", "detect" if task == "obb" else task)
    steps = "--preset yolov5-high --cutmix --degrees 30 --perspective 0.0005"
    result = run(f"augment in -o out --task {task} {steps} --copies 3 --split 80/20 --imgsz 320")
    shutil.move("out", "moved")
    # Settings of its own, and a font where it would fetch one.
    files.write("settings/Ultralytics/Arial.ttf", "")
    environment = os.environ | {
        "YOLO_OFFLINE": "true",
        "YOLO_CONFIG_DIR": str(tmp_path / "settings"),
    }
    arguments = [f"yolo11n{model}.yaml", tmp_path / "moved/data.yaml", tmp_path / "runs"]
    printed = subprocess.run(
        [PYTHON, "-c", TRAIN, *arguments], env=environment, capture_output=True, text=True
    )
    assert printed.returncode == 0, printed.stderr
    loaded = json.loads(printed.stdout.splitlines()[-1])
    assert loaded == [result["images"]["written"], result["objects"]["written"]]
