"""Put known errors into real labels, and measure how well `audit` and cleanlab rank them.

    python benchmarks/audit_quality.py SRC PREDICTIONS [--seeds 20] [--first-seed 0]

One image in five gets one error. Each method ranks the images, and the figure is the average
precision of that ranking, so chance gives about 0.2. The labels' own faults count as no errors.
It needs cleanlab, matplotlib and scikit-learn.
"""

import argparse
import json
import tempfile
from pathlib import Path

import numpy as np
from cleanlab.object_detection.rank import get_label_quality_scores
from sklearn.metrics import average_precision_score

import yoloprep
from yoloprep.api.reading import read_context
from yoloprep.geometry import boxes
from yoloprep.prepare.predictions import for_dataset

SHARE_OF_IMAGES = 0.2
SHIFT = (0.2, 0.5)  # of a box's sides
ERRORS = ("removed", "relabelled", "shifted", "invented")
# cleanlab does not look for invented labels, so the first mix leaves them out.
MIXES = {"first three": ERRORS[:3], "all four": ERRORS} | {error: (error,) for error in ERRORS}


def load(source, predictions):
    """Return the labels and the predictions of the images that have both."""
    labels, _ = yoloprep.read(source, yoloprep.Options(crowd="drop", quiet=True))
    options = yoloprep.Options(predictions=predictions, quiet=True)
    with read_context(options) as context:
        found, covered = for_dataset(labels, options, context)
    rows = np.flatnonzero(covered & (labels.counts > 0))
    return labels.take(rows), found.take(rows)


def by_image(dataset):
    """Return an (N, 6) array for each image: x1, y1, x2, y2, score and class."""
    objects = dataset.objects
    table = np.column_stack([objects.box, objects.score, objects.label])
    return np.split(table, dataset.starts[1:-1])


def with_error(rows, error, size, every_row, rng):
    """Return an image's labels with one error of this kind."""
    rows = rows.copy()
    chosen = rng.integers(len(rows))
    if error == "removed":
        return np.delete(rows, chosen, axis=0)
    if error == "relabelled":
        rows[chosen, 5] = rng.choice(np.setdiff1d(every_row[:, 5], rows[chosen, 5]))
    elif error == "shifted":
        angle = rng.uniform(0, 2 * np.pi)
        shift = rng.uniform(*SHIFT) * np.array([np.cos(angle), np.sin(angle)])
        rows[chosen, :4] += np.tile(shift * boxes.sides(rows[:, :4])[chosen], 2)
    else:
        invented = rng.choice(every_row).copy()
        sides = np.minimum(invented[2:4] - invented[:2], size)
        corner = rng.uniform(0, size - sides)
        invented[:4] = [*corner, *(corner + sides)]
        rows = np.vstack([rows, invented])
    rows[:, :4] = boxes.clipped(rows[:, :4], boxes.whole(size))
    return rows


def as_coco(images):
    for image, rows in enumerate(images):
        for row, bbox in zip(rows.tolist(), boxes.to_xywh(rows[:, :4]).tolist(), strict=True):
            entry = {"image_id": image, "category_id": int(row[5]), "bbox": bbox}
            yield entry if np.isnan(row[4]) else entry | {"score": row[4]}


def by_yoloprep(truth, found, dataset):
    images = [
        {"id": id, "file_name": f"{id}.jpg", "width": width, "height": height}
        for id, (width, height) in enumerate(dataset.images.size.tolist())
    ]
    categories = [{"id": id, "name": name} for id, name in enumerate(dataset.classes)]
    labels = {"images": images, "categories": categories, "annotations": list(as_coco(truth))}
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "labels.json").write_text(json.dumps(labels))
        Path(folder, "found.json").write_text(json.dumps(list(as_coco(found))))
        options = yoloprep.Options(quiet=True, jobs=1)
        audit = yoloprep.audit(f"{folder}/labels.json", f"{folder}/found.json", options=options)
    scores = np.zeros(len(images))
    for suspect in reversed(audit.suspects):
        scores[int(Path(suspect.image).stem)] = suspect.score
    return scores


def by_cleanlab(truth, found, dataset):
    labels = [{"bboxes": rows[:, :4], "labels": rows[:, 5].astype(int)} for rows in truth]
    predictions = []
    for rows in found:
        by_class = np.empty(len(dataset.classes), object)
        for label in range(len(by_class)):
            by_class[label] = rows[rows[:, 5] == label, :5]
        predictions.append(by_class)
    return 1 - get_label_quality_scores(labels, predictions, verbose=False)


def by_plain_rule(truth, found, _):
    """Take the greatest confidence × (1 - IoU with a label of the same class) of each image."""
    scores = []
    for labels, rows in zip(truth, found, strict=True):
        iou = boxes.ious(rows[:, None, :4], labels[None, :, :4])
        fit = (iou * (rows[:, None, 5] == labels[None, :, 5])).max(axis=1, initial=0)
        scores.append((rows[:, 4] * (1 - fit)).max(initial=0))
    return scores


METHODS = {"yoloprep": by_yoloprep, "cleanlab": by_cleanlab, "plain rule": by_plain_rule}


def trial(labels, found, errors, seed):
    """Return each method's average precision for one draw of errors."""
    rng = np.random.default_rng(seed)
    truth = by_image(labels)
    every_row = np.concatenate(truth)
    is_wrong = rng.permutation(len(truth)) < SHARE_OF_IMAGES * len(truth)
    for image in np.flatnonzero(is_wrong):
        size = labels.images.size[image]
        truth[image] = with_error(truth[image], rng.choice(errors), size, every_row, rng)
    rankings = [method(truth, by_image(found), labels) for method in METHODS.values()]
    return [average_precision_score(is_wrong, scores) for scores in rankings]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source")
    parser.add_argument("predictions")
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--mixes", type=int, default=len(MIXES), help="run only the first few")
    args = parser.parse_args()
    labels, found = load(args.source, args.predictions)
    print(f"{len(labels.images)} images; mean ± standard deviation over {args.seeds} seeds")
    print(f"{'errors':12}", *(f"{name:>13}" for name in METHODS), " × cleanlab")
    for name, errors in list(MIXES.items())[: args.mixes]:
        seeds = range(args.first_seed, args.first_seed + args.seeds)
        results = np.array([trial(labels, found, errors, seed) for seed in seeds])
        means = results.mean(axis=0)
        cells = [f"{column.mean():6.2f} ± {column.std():.2f}" for column in results.T]
        print(f"{name:12}", *cells, f"{means[0] / means[1]:11.2f}", flush=True)


if __name__ == "__main__":
    main()
