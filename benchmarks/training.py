"""Measure what a detector learns from each number of augmented copies.

    python benchmarks/training.py SRC WORK [--arms 0 2 5 19 online]
                                           [--split 5/25/70] [--steps 300] [--imgsz 96] [--seed 0]

Run it with a Python that has Ultralytics, and with the yoloprep command on the path. SRC is split
anew. Each arm trains YOLO11n from scratch, on one core, for the same number of steps, and prints
the mAP of its last weights on the val images.

An arm that is a number trains on the originals and that many copies of each, with the trainer's
augmentation off. The arm `online` trains on the originals, with the trainer's default augmentation.
"""

import argparse
import os
import subprocess
from pathlib import Path

os.environ.update(YOLO_OFFLINE="true", YOLO_AUTOINSTALL="false", YOLO_VERBOSE="false")
os.environ.update(OMP_NUM_THREADS="1")

import torch
import yaml
from ultralytics import YOLO

BATCH = 8
EPOCHS = 5
NO_AUGMENTATION = dict.fromkeys(
    ["mosaic", "scale", "translate", "hsv_h", "hsv_s", "hsv_v", "fliplr"], 0
)


def written(out, *words):
    """Run a yoloprep command, unless its output is there already, and return the output."""
    if not (out / "data.yaml").exists():
        command = ["yoloprep", *words, "-o", out, "--quiet", "--jobs", 1]
        subprocess.run([str(word) for word in command], check=True)
    return out


def describe(train, base, length, path):
    """Write a data.yaml whose epoch repeats the training images until there are `length`."""
    images = sorted((train / "images/train").iterdir())
    if len(images) > length:
        raise SystemExit(f"an epoch would not show all {len(images)} images; raise --steps")
    listing = path.with_suffix(".txt")
    listing.write_text("".join(f"{images[n % len(images)]}\n" for n in range(length)))
    names = yaml.safe_load((base / "data.yaml").read_text())["names"]
    data = {"train": str(listing), "val": str(base / "images/val"), "names": names}
    path.write_text(yaml.safe_dump(data))
    return path


def score(arm, base, work, steps, side, seed):
    """Train one arm, and return its box metrics on the val images."""
    name = f"{arm}-{side}px-seed{seed}"
    train = base
    if arm not in ("0", "online"):
        train = written(
            work / name, "augment", base, "--copies", arm, "--imgsz", side, "--seed", seed
        )
    data = describe(train, base, steps * BATCH // EPOCHS, work / f"{name}.yaml")

    model = YOLO("yolo11n.yaml")
    model.add_callback("on_train_epoch_start", lambda _: torch.set_num_threads(1))
    metrics = model.train(
        data=data,
        imgsz=side,
        epochs=EPOCHS,
        batch=BATCH,
        nbs=BATCH,  # a step after every batch
        optimizer="AdamW",
        lr0=0.002,
        warmup_epochs=0.5,
        warmup_bias_lr=0,
        close_mosaic=0,
        seed=seed,
        device="cpu",
        workers=0,
        cache="ram",
        amp=False,
        val=False,
        plots=False,
        project=work / "runs",
        name=name,
        exist_ok=True,
        **({} if arm == "online" else NO_AUGMENTATION),
    )
    return metrics.box


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("source", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--arms", nargs="+", default=["0", "2", "5", "19", "online"])
    parser.add_argument("--steps", type=int, default=300)
    parser.add_argument("--imgsz", type=int, default=96)
    parser.add_argument("--split", default="5/25/70", help="train/val/test, in percent")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()

    work = args.work.resolve() / args.split.replace("/", "-")
    splitting = ["--split", args.split, "--skip-bad"]
    base = written(work / "base", "convert", "auto2yolo", args.source, *splitting)
    for arm in args.arms:
        box = score(arm, base, work, args.steps, args.imgsz, args.seed)
        print(f"{arm}, seed {args.seed}: mAP50 {box.map50:.3f}, mAP50-95 {box.map:.3f}", flush=True)


if __name__ == "__main__":
    main()
