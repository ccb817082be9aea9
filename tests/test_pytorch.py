"""A real DataLoader feeds on Samples, and the manual's detector learns.

Set YOLOPREP_TEST_PYTORCH to a Python that has torch, torchvision and yoloprep.
"""

import json
import os
import shutil
import subprocess

import files
import pytest
from manual import follow

PYTHON = os.environ.get("YOLOPREP_TEST_PYTORCH")
pytestmark = [
    pytest.mark.skipif(not PYTHON, reason="YOLOPREP_TEST_PYTORCH is not set"),
    pytest.mark.timeout(900),
]

SCORE = """
import json, torch, yoloprep
from torchvision.ops import box_convert, box_iou, nms
from train import GRID, RECIPE, detector

val = yoloprep.Samples("sample_data/voc", RECIPE, grid=GRID, split="val")
model = detector(len(val.classes)).eval()
model.load_state_dict(torch.load("detector.pt"))
found = predicted = objects = 0
for sample in val:
    cells = model(torch.from_numpy(sample.image)[None])[0].permute(1, 2, 0).detach()
    places = (cells[..., 0] > 0).nonzero()
    cells = cells[cells[..., 0] > 0]
    boxes = cells[:, -4:].sigmoid()
    boxes[:, :2] = (boxes[:, :2] + places.flip(1)) / GRID.grid
    boxes = box_convert(boxes * RECIPE.imgsz, "cxcywh", "xyxy")
    kept = nms(boxes, cells[:, 0], 0.4)
    overlaps = box_iou(torch.from_numpy(sample.boxes), boxes[kept]) >= 0.5
    agrees = torch.from_numpy(sample.labels)[:, None] == cells[kept, 1:-4].argmax(1)
    found += int((overlaps & agrees).any(1).sum())
    predicted += len(kept)
    objects += len(sample.labels)
print(json.dumps([found, predicted, objects]))
"""
LOAD = """
import numpy as np, yoloprep
from torch.utils.data import DataLoader

def content(batches):
    pairs = (zip(batch.names, batch.images) for batch in batches)
    return sorted((name, np.asarray(image).tobytes()) for each in pairs for name, image in each)

if __name__ == "__main__":
    samples = yoloprep.Samples("sample_data/voc", cache=True, epochs=3, close_mosaic=1)
    workers = dict(num_workers=2, persistent_workers=True)
    shuffling = dict(shuffle=True, collate_fn=samples.collate, multiprocessing_context="fork")
    loaders = [
        DataLoader(samples.batches(4, workers=2), batch_size=None, **workers),
        DataLoader(samples, 4, **shuffling, **workers),
    ]
    for epoch in range(3):
        samples.set_epoch(epoch)
        expected = content(samples.batches(4))
        assert all(content(loader) == expected for loader in loaders)
    print(len(expected))
"""


def printed_by(script):
    environment = os.environ | {"OMP_NUM_THREADS": "1"}
    result = subprocess.run([PYTHON, script], env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.fixture(autouse=True)
def _sample_data(sample, _in_empty_folder):
    shutil.copytree(sample, "sample_data")


def test_the_manuals_detector_finds_held_out_objects():
    follow("docs/training.md", "PyTorch")
    printed_by("train.py")
    files.write("score.py", SCORE)
    found, predicted, objects = json.loads(printed_by("score.py"))
    print(f"{found} of {objects} objects found, in {predicted} predictions")
    assert found >= objects / 2
    assert found >= predicted / 2


def test_persistent_workers_give_each_epoch():
    files.write("load.py", LOAD)
    assert printed_by("load.py") == "18\n"
