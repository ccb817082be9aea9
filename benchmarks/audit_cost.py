"""Time `audit` beside pycocotools, on 5,000 images with 500,000 predictions.

python benchmarks/audit_cost.py FOLDER
"""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np

IMAGES = 5000
CLASSES = 80
LABELS_EACH = 7
PREDICTIONS_EACH = 100
PYCOCOTOOLS = """
import sys
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
truth = COCO(sys.argv[1])
evaluation = COCOeval(truth, truth.loadRes(sys.argv[2]), "bbox")
evaluation.evaluate()
evaluation.accumulate()
evaluation.summarize()
print(evaluation.stats[0])
"""


def write_inputs(labels_path, results_path):
    """Write random labels, and predictions that stray from them more as confidence falls."""
    rng = np.random.default_rng(0)
    annotations = []
    results = []
    for image in range(IMAGES):
        bboxes = rng.uniform([0, 0, 20, 20], [400, 280, 200, 200], (LABELS_EACH, 4)).round(2)
        classes = rng.integers(1, CLASSES + 1, LABELS_EACH)
        for bbox, category in zip(bboxes.tolist(), classes.tolist(), strict=True):
            entry = {"id": len(annotations) + 1, "image_id": image, "category_id": category}
            annotations.append(entry | {"bbox": bbox, "area": bbox[2] * bbox[3], "iscrowd": 0})
        target = rng.integers(LABELS_EACH, size=PREDICTIONS_EACH)
        scores = (rng.random(PREDICTIONS_EACH) ** 8).round(5)
        noise = rng.normal(0, 30, (PREDICTIONS_EACH, 4)) * (1.05 - scores[:, None])
        near = np.abs(bboxes[target] + noise).round(2)
        is_right = rng.random(PREDICTIONS_EACH) < 0.5 + scores / 2
        guesses = np.where(is_right, classes[target], rng.integers(1, CLASSES + 1, len(target)))
        results += [
            {"image_id": image, "category_id": category, "bbox": bbox, "score": score}
            for category, bbox, score in zip(
                guesses.tolist(), near.tolist(), scores.tolist(), strict=True
            )
        ]
    images = [
        {"id": n, "file_name": f"{n}.jpg", "width": 640, "height": 480} for n in range(IMAGES)
    ]
    categories = [{"id": n, "name": f"c{n}"} for n in range(1, CLASSES + 1)]
    labels = {"images": images, "categories": categories, "annotations": annotations}
    labels_path.write_text(json.dumps(labels))
    results_path.write_text(json.dumps(results))


def measure(name, *arguments):
    """Run Python, print its CPU time and peak memory, and return its output."""
    with subprocess.Popen([sys.executable, *arguments], stdout=subprocess.PIPE) as process:
        output = process.stdout.read()
        _, _, usage = os.wait4(process.pid, 0)
    seconds = usage.ru_utime + usage.ru_stime
    print(f"{name}: {seconds:.1f} CPU s, {usage.ru_maxrss / 1024:.0f} MB", flush=True)
    return output


def main():
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    labels = folder / "labels.json"
    results = folder / "results.json"
    write_inputs(labels, results)
    command = ["-m", "yoloprep", "audit", labels, "--predictions", results, "--json", "--jobs", "1"]
    print("mAP", json.loads(measure("yoloprep", *command))["map"], flush=True)
    print("mAP", float(measure("pycocotools", "-c", PYCOCOTOOLS, labels, results).split()[-1]))


if __name__ == "__main__":
    main()
