"""python diff.py WORK PHOTOS: times `diff` beside reading both of its datasets.

The new dataset is a YOLO conversion of the old, in which one image in a hundred has lost its
labels. Its images are hard links, or with --copy, files of their own.
"""

import argparse
import os
import shutil
import statistics
import tempfile
import time
from pathlib import Path

from inputs import build

import yoloprep


def cpu_seconds(function):
    start = time.process_time()
    function()
    return time.process_time() - start


def compare(old, new, rounds):
    """The median CPU seconds of reading both and of comparing them, run in turns on one core."""
    options = yoloprep.Options(jobs=1)

    def read():
        return [yoloprep.read(source, options) for source in (old, new)]

    def diff():
        return yoloprep.diff(old, new, options=options)

    times = [(cpu_seconds(read), cpu_seconds(diff)) for _ in range(rounds)]
    return map(statistics.median, zip(*times, strict=True))


def edited(source, out, copy_image):
    shutil.copytree(source / "images", out / "images", copy_function=copy_image)
    shutil.copytree(source / "labels", out / "labels", copy_function=os.link)
    shutil.copy(source / "data.yaml", out)
    for path in sorted(out.glob("labels/*/*.txt"))[::100]:
        path.unlink()  # it is a link to the source's file
        path.touch()
    return out


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="a folder for inputs")
    parser.add_argument("photos", type=Path, help="JPEGs to repeat")
    parser.add_argument("--old", default="yolo", help="the old dataset's kind; see inputs.py")
    parser.add_argument("--counts", type=int, nargs="+", default=[10_000, 100_000])
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--copy", action="store_true")
    arguments = parser.parse_args()
    copy_image = shutil.copyfile if arguments.copy else os.link
    print("| Images | Reading both, s | `diff`, s | Ratio |\n|---|---|---|---|")
    for count in arguments.counts:
        old = build(arguments.work, arguments.photos, arguments.old, count)
        source = build(arguments.work, arguments.photos, "yolo", count)
        with tempfile.TemporaryDirectory(dir=arguments.work) as scratch:
            new = edited(source, Path(scratch), copy_image)
            reading, comparing = compare(old, new, arguments.rounds)
        cells = f"{count:,} | {reading:.2f} | {comparing:.2f} | {comparing / reading:.2f}"
        print(f"| {cells} |", flush=True)


if __name__ == "__main__":
    main()
