"""python inputs.py WORK PHOTOS KIND COUNT: builds WORK/KIND-COUNT, and what it is made from.

Images repeat a pool of photographs. Labels are seeded random polygons, about as many and as
detailed as COCO's.
"""

import json
import os
import re
import shutil
import sys
from pathlib import Path

import cv2
import numpy as np

import yoloprep

CLASSES = [f"class{number:02}" for number in range(20)]
KEYPOINTS = ["nose", *(f"{side}_{n}" for n in range(8) for side in ("left", "right"))]
CONVERTED = {
    "voc": ("voc", "detect"),
    **{task: ("yolo", task) for task in ("segment", "obb")},
    **{to: (to, "detect") for to in ("yolo", "csv", "cvat", "labelstudio", "hf")},
}


def photograph(path, size):
    """Grain stands in for the detail that a drawing or an enlargement lacks."""
    image = cv2.imread(str(path))
    if not size and min(image.shape[:2]) > 200 and "sample_data" not in path.parts:
        return path.read_bytes(), image.shape[1::-1]
    image = cv2.resize(image, size or (640, 480))
    grain = np.random.default_rng(0).standard_normal((*image.shape[:2], 1), np.float32)
    grainy = (image + grain * (3 if size else 6)).clip(0, 255).astype(np.uint8)
    return cv2.imencode(".jpg", grainy, [cv2.IMWRITE_JPEG_QUALITY, 92])[1], image.shape[1::-1]


def annotation(rng, size, with_keypoints):
    radii = np.minimum(np.exp(rng.normal(3.3, 0.9, 2)) + 2, np.divide(size, 2.1))
    centre = rng.uniform(radii, size - radii)
    angles = np.linspace(0, 2 * np.pi, rng.integers(8, 44), endpoint=False)
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    points = (centre + circle * radii * rng.uniform(0.8, 1, (len(angles), 1))).round(2)
    low, high = points.min(axis=0), points.max(axis=0)
    fields = {
        "category_id": int(rng.integers(len(CLASSES))) + 1,
        "bbox": [*low, *(high - low).round(2)],
        "iscrowd": 0,
        "segmentation": [points.ravel().tolist()],
    }
    if with_keypoints:
        dots = rng.uniform(low, high, (len(KEYPOINTS), 2)).round().tolist()
        fields["keypoints"] = [value for dot in dots for value in (*dot, 2)]
    return fields


def coco(out, photos, count, size=None, density=8.5, with_keypoints=False):
    paths = sorted(photos.rglob("*.jpg"))[: 8 if size else 100]
    pool, rng = [photograph(path, size) for path in paths], np.random.default_rng(0)
    labels = [
        [annotation(rng, own_size, with_keypoints) for _ in range(rng.poisson(density))]
        for _, own_size in pool * 5
    ]
    images, annotations = [], []
    (out / "images").mkdir(parents=True)
    for id in range(count):
        (content, (width, height)), name = pool[id % len(pool)], f"{id:06}.jpg"
        if id < len(pool):
            (out / "images" / name).write_bytes(content)
        else:
            os.link(out / "images" / images[id % len(pool)]["file_name"], out / "images" / name)
        images.append({"id": id, "file_name": name, "width": width, "height": height})
        for each in labels[id % len(labels)]:
            annotations.append({"id": len(annotations) + 1, "image_id": id, **each})
    extra = {"keypoints": KEYPOINTS} if with_keypoints else {}
    categories = [{"id": id, "name": name, **extra} for id, name in enumerate(CLASSES, 1)]
    document = {"images": images, "annotations": annotations, "categories": categories}
    (out / "annotations").mkdir()
    (out / "annotations/instances_train.json").write_text(json.dumps(document))


def createml_entry(name, objects):
    annotations = []
    for label, x1, y1, x2, y2 in objects:
        box = {"x": (x1 + x2) / 2, "y": (y1 + y2) / 2, "width": x2 - x1, "height": y2 - y1}
        annotations.append({"label": label, "coordinates": box})
    return {"image": name, "annotations": annotations}


def via_entry(name, objects):
    regions = []
    for label, x1, y1, x2, y2 in objects:
        shape = {"name": "rect", "x": x1, "y": y1, "width": x2 - x1, "height": y2 - y1}
        regions.append({"shape_attributes": shape, "region_attributes": {"label": label}})
    return {"filename": name, "size": 0, "regions": regions, "file_attributes": {}}


ENTRIES = {"createml": createml_entry, "via": via_entry}


def other_format(out, source, kind):
    """The formats that yoloprep only reads."""
    shutil.copytree(source / "JPEGImages", out / "images", copy_function=os.link)
    (out / "labels").mkdir()
    dataset, elements = yoloprep.read(source)[0], []
    for row, name in enumerate(dataset.images.name):
        part = dataset.take(np.array([row])).objects
        own = [(CLASSES[n], *box) for n, box in zip(part.label, part.box.tolist(), strict=True)]
        if kind in ENTRIES:
            elements.append(ENTRIES[kind](name, own))
        elif kind == "labelme":
            shapes = [
                {"label": label, "shape_type": "rectangle", "points": [box[:2], box[2:]]}
                for label, *box in own
            ]
            (out / "labels" / name).with_suffix(".json").write_text(json.dumps({"shapes": shapes}))
        else:
            row_format = {
                "kitti": "{0} 0 0 0 {1} {2} {3} {4} 1 1 1 0 0 9 0\n",
                "dota": "{1} {2} {3} {2} {3} {4} {1} {4} {0} 0\n",
            }[kind]
            text = "".join(row_format.format(*each) for each in own)
            (out / "labels" / name).with_suffix(".txt").write_text(text)
    if elements:
        document = {each["filename"]: each for each in elements} if kind == "via" else elements
        (out / "images/annotations.json").write_text(json.dumps(document))


def as_plain_export(out):
    """Remove what panlabel refuses: CVAT's project heading, and Label Studio's local URLs."""
    edits = {
        "annotations.xml": (r"(?s)<meta>.*</meta>", ""),
        "train.json": (r"/data/local-files/\?d=", "/data/"),
    }
    for name, (pattern, replacement) in edits.items():
        if (out / name).exists():
            (out / name).write_text(re.sub(pattern, replacement, (out / name).read_text()))


def build(work, photos, kind, count):
    if (done := work / f"{kind}-{count}").exists():
        return done
    out = done.with_suffix(".partial")
    shutil.rmtree(out, ignore_errors=True)
    if kind in ("coco", "pose"):
        coco(out, photos, count, with_keypoints=kind == "pose")
    elif kind == "coco-12mp":
        coco(out, photos, count, (4000, 3000), density=60)
    elif kind == "tensors":
        yoloprep.tensorize(build(work, photos, "coco", count), out)
    elif (plain := kind.removesuffix("-12mp")) in CONVERTED:
        (to, task), source = CONVERTED[plain], kind.replace(plain, "coco")
        options = yoloprep.Options(task=task, images="link")
        yoloprep.convert(build(work, photos, source, count), out, to, options)
        as_plain_export(out)
    else:
        other_format(out, build(work, photos, "voc", count), kind)
    return out.rename(done)


if __name__ == "__main__":
    build(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3], int(sys.argv[4]))
