"""python split.py WORK PHOTOS: times splitting beside `check` on the same images.

Splitting compares pictures, so every image here is different: four random crops of the photos.
"""

import argparse
import statistics
from pathlib import Path

import cv2
import numpy as np
from diff import cpu_seconds

import yoloprep

CROP_HEIGHT = 128
CROP_WIDTH = 160
CLASSES = 20


def random_crop(photos, rng):
    photo = photos[rng.integers(len(photos))]
    top = rng.integers(photo.shape[0] - CROP_HEIGHT)
    left = rng.integers(photo.shape[1] - CROP_WIDTH)
    return photo[top : top + CROP_HEIGHT, left : left + CROP_WIDTH]


def build(work, photo_folder, count):
    """Return a YOLO dataset of distinct images, a fifth of them in val."""
    out = work / f"distinct-{count}"
    if (out / "data.yaml").exists():
        return out
    photos = [
        cv2.resize(cv2.imread(path), (480, 360)) for path in sorted(photo_folder.rglob("*.jpg"))
    ]
    rng = np.random.default_rng(0)
    for folder in ("images/train", "images/val", "labels/train", "labels/val"):
        (out / folder).mkdir(parents=True, exist_ok=True)
    for number in range(count):
        name = f"{'train' if number % 5 else 'val'}/{number}"
        rows = [cv2.hconcat([random_crop(photos, rng) for _ in range(2)]) for _ in range(2)]
        cv2.imwrite(out / f"images/{name}.jpg", cv2.vconcat(rows), [cv2.IMWRITE_JPEG_QUALITY, 80])
        labels = rng.choice(CLASSES, 3, replace=False)
        (out / f"labels/{name}.txt").write_text("".join(f"{n} .5 .5 .2 .2\n" for n in labels))
    names = [f"class{number}" for number in range(CLASSES)]
    (out / "data.yaml").write_text(f"train: images/train\nval: images/val\nnames: {names}\n")
    return out


def compare(source, rounds):
    """Return the median CPU seconds of reading, of reading and splitting, and of `check`."""
    plain = yoloprep.Options(jobs=1)
    split = yoloprep.Options(jobs=1, split="80/10/10")
    jobs = [
        lambda: yoloprep.read(source, plain),
        lambda: yoloprep.read(source, split),
        lambda: yoloprep.check(source, plain),
    ]
    times = [[cpu_seconds(job) for job in jobs] for _ in range(rounds)]
    return map(statistics.median, zip(*times, strict=True))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="a folder for inputs")
    parser.add_argument("photos", type=Path, help="JPEGs to crop")
    parser.add_argument("--counts", type=int, nargs="+", default=[10_000, 100_000])
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    print("| Images | Reading, s | Splitting, s more | `check`, s |\n|---|---|---|---|")
    for count in arguments.counts:
        source = build(arguments.work, arguments.photos, count)
        reading, splitting, checking = compare(source, arguments.rounds)
        cells = f"{count:,} | {reading:.2f} | {splitting - reading:.2f} | {checking:.2f}"
        print(f"| {cells} |", flush=True)


if __name__ == "__main__":
    main()
