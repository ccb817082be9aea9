"""Time yoloprep.Samples beside Ultralytics' training dataset, in CPU seconds.

    python benchmarks/samples.py SRC

SRC is a YOLO dataset, and the Python needs both yoloprep and Ultralytics. Each side makes one epoch
of mosaics with HSV and flip at 640 pixels, after its set-up and after any cache is full.
"""

import os
import sys
from pathlib import Path

os.environ.update(YOLO_OFFLINE="true", YOLO_AUTOINSTALL="false", YOLO_VERBOSE="false")
os.environ.update(OMP_NUM_THREADS="1")

import psutil
import yaml

import yoloprep

CASES = [(0.0, False), (0.5, False), (0.0, True), (0.5, True)]  # MixUp's probability, and cache
WORKERS = 2


def cpu_seconds():
    """Of this process and all that it has started."""
    main = psutil.Process()
    times = [process.cpu_times() for process in [main, *main.children(recursive=True)]]
    return sum(each.user + each.system for each in times)


def timed(epoch):
    start = cpu_seconds()
    for _ in epoch:
        pass
    return cpu_seconds() - start


def our_samples(source, mixup, cache):
    recipe = yoloprep.Recipe.of("mosaic", "hsv", "flip", mixup=mixup)
    return yoloprep.Samples(source, recipe, yoloprep.Options(jobs=1), cache=cache)


def their_samples(source, mixup, cache):
    from ultralytics.cfg import get_cfg
    from ultralytics.data.dataset import YOLODataset

    names = yaml.safe_load((source / "data.yaml").read_text())["names"]
    dataset = YOLODataset(
        img_path=str(source / "images/train"),
        data={"names": dict(enumerate(names)), "channels": 3},
        hyp=get_cfg(overrides={"mixup": mixup}),
        cache="ram" if cache else False,
    )
    return (dataset[index] for index in range(len(dataset)))


def our_loader(source):
    """The manual's loader, with its workers started."""
    from torch.utils.data import DataLoader

    samples = our_samples(source, mixup=0.0, cache=False)
    batches = samples.batches(16, workers=WORKERS)
    loader = DataLoader(batches, batch_size=None, num_workers=WORKERS, persistent_workers=True)
    timed(loader)
    samples.set_epoch(1)
    return loader


def main():
    source = Path(sys.argv[1])
    # Ours go first, since importing Ultralytics changes OpenCV's settings.
    ours = [timed(our_samples(source, *case)) for case in CASES]
    print("ours:", ", ".join(f"{seconds:.2f} s" for seconds in ours), flush=True)
    for (mixup, cache), seconds in zip(CASES, ours, strict=True):
        theirs = timed(their_samples(source, mixup, cache))
        print(f"MixUp {mixup}, cache {cache}: {theirs:.2f} s, {theirs / seconds:.2f}x", flush=True)
    print(f"ours through a DataLoader with {WORKERS} workers: {timed(our_loader(source)):.2f} s")


if __name__ == "__main__":
    main()
