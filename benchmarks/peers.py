"""python peers.py NAME SRC OUT: does a job with another tool, on every core where it can.

Each function imports its tool and returns the job, so the printed seconds leave imports out.
"""

import multiprocessing
import os
import random
import subprocess
import sys
import time
import xml.etree.ElementTree as ET
from functools import partial
from pathlib import Path

os.environ.update(YOLO_OFFLINE="true", YOLO_AUTOINSTALL="false", NO_ALBUMENTATIONS_UPDATE="1")

import cv2
import numpy as np

NAME, SRC, OUT = sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3])
JSON = SRC / "annotations/instances_train.json"
COPIES = 3
_task = None


def _call(item):
    return _task(item)


def on_every_core(task, items):
    """The task reaches the workers by fork, so it need not pickle."""
    global _task
    _task = task
    cv2.setNumThreads(1)
    with multiprocessing.get_context("fork").Pool(initializer=np.random.seed) as pool:
        return pool.map(_call, items)


def save(name, image, rows):
    cv2.imwrite(str(OUT / f"{name}.jpg"), image, [cv2.IMWRITE_JPEG_QUALITY, 95])
    lines = ("{:.0f} {:.6f} {:.6f} {:.6f} {:.6f}\n".format(*row) for row in rows)
    (OUT / f"{name}.txt").write_text("".join(lines))


def ultralytics(mixup):
    from ultralytics.cfg import get_cfg
    from ultralytics.data.dataset import YOLODataset

    def job():
        data = {"names": dict(enumerate(map(str, range(20)))), "channels": 3}
        images = YOLODataset(
            str(SRC / "images"), data=data, hyp=get_cfg(overrides={"mixup": mixup})
        )
        (SRC / "labels/train.cache").unlink(missing_ok=True)
        images.transforms.transforms.pop()  # the step that makes tensors

        def one(number):
            random.seed(number)
            made = images[number // COPIES]
            made["instances"].convert_bbox("xywh")
            made["instances"].normalize(640, 640)
            save(number, made["img"], np.hstack([made["cls"], made["instances"].bboxes]).tolist())

        on_every_core(one, range(COPIES * len(images)))

    return job


def albumentations():
    import albumentations as A

    steps = [A.HueSaturationValue(3, 70, 40, p=1), A.HorizontalFlip()]
    transform = A.Compose(steps, A.BboxParams("yolo", ["labels"], clip=True))

    def one(path):
        image = cv2.imread(str(path), cv2.IMREAD_COLOR_RGB)
        text = (SRC / f"labels/train/{path.stem}.txt").read_text()
        rows = np.array(text.split(), float).reshape(-1, 5)
        for copy in range(COPIES):
            made = transform(image=image, bboxes=rows[:, 1:], labels=rows[:, 0])
            moved = np.column_stack([made["labels"], made["bboxes"]]).tolist()
            save(f"{path.stem}_{copy}", cv2.cvtColor(made["image"], cv2.COLOR_RGB2BGR), moved)

    return lambda: on_every_core(one, sorted(SRC.glob("images/train/*")))


def codec():
    """No tool, but the floor: decode each image once, and encode it at 640 for each copy."""

    def one(path):
        image = cv2.imread(str(path))
        square = cv2.copyMakeBorder(image, 0, 640, 0, 640, cv2.BORDER_WRAP)[:640, :640]
        for copy in range(COPIES):
            save(f"{path.stem}_{copy}", square, [])

    return lambda: on_every_core(one, sorted(SRC.glob("images/train/*")))


def convert_coco():
    from ultralytics.data.converter import convert_coco

    return lambda: convert_coco(JSON.parent, OUT / "new", use_segments=True, cls91to80=False)


def sahi():
    from sahi.slicing import slice_coco

    sizes = {"slice_height": 1024, "slice_width": 1024, "out_ext": ".jpg"}
    return lambda: slice_coco(str(JSON), str(SRC / "images"), "tiles", str(OUT), True, **sizes)


def elementtree():
    def one(path):
        root, target = ET.parse(path).getroot(), np.zeros((7, 7, 30), np.float32)
        size = [float(root.findtext(f"size/{side}")) for side in ("width", "height")]
        for each in root.iterfind("object"):
            box = [
                float(each.findtext(f"bndbox/{tag}")) for tag in ("xmin", "ymin", "xmax", "ymax")
            ]
            x, y = ((box[n] + box[n + 2]) / 2 / size[n] * 7 for n in (0, 1))
            width, height = ((box[n + 2] - box[n]) / size[n] for n in (0, 1))
            cell = target[min(int(y), 6), min(int(x), 6)]
            cell[:10] = [x % 1, y % 1, width, height, 1] * 2
            cell[10 + int(each.findtext("name")[-2:])] = 1
        return target

    return lambda: np.save(OUT / "targets", on_every_core(one, sorted(SRC.glob("Annotations/*"))))


# panlabel's name for each format, and the file that it must be given.
PANLABEL_SOURCES = {
    "coco": ("coco", JSON),
    "cvat": ("cvat", SRC / "annotations.xml"),
    "labelstudio": ("label-studio", SRC / "train.json"),
    "createml": ("create-ml", SRC / "images/annotations.json"),
    "via": ("via", SRC / "images/annotations.json"),
}


def panlabel(direction):
    source, target = direction.split("2")
    source, given = PANLABEL_SOURCES.get(source, (source, SRC))
    out = OUT / "a.json" if target == "coco" else OUT
    program = Path(sys.executable).with_name("panlabel")
    words = [program, "convert", "-f", source, "-t", target, "-i", given, "-o", out]
    return lambda: subprocess.run([*words, "--allow-lossy"], check=True)


PEERS = {
    "Ultralytics": partial(ultralytics, 0),
    "Ultralytics with MixUp": partial(ultralytics, 0.5),
    "Albumentations": albumentations,
    "JPEG alone": codec,
    "convert_coco": convert_coco,
    "SAHI": sahi,
    "ElementTree": elementtree,
}

if __name__ == "__main__":
    job = PEERS[NAME]() if NAME in PEERS else panlabel(NAME.removeprefix("panlabel "))
    OUT.mkdir()
    start = time.perf_counter()
    job()
    print(time.perf_counter() - start)
