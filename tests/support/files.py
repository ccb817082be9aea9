"""Writes small datasets and reads outputs back, with no help from yoloprep."""

import json
import zlib
from pathlib import Path
from xml.sax.saxutils import escape

import numpy as np
import yaml
from PIL import Image


def write(path, content):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def image(path, size=(100, 80), pixels=None, orientation=None):
    """Smooth, and unlike the image at any other path, unless pixels are given."""
    if pixels is None:
        rng = np.random.default_rng(zlib.crc32(str(path).encode(errors="replace")))
        coarse = Image.fromarray(rng.integers(0, 256, (5, 5, 3), np.uint8))
        pixels = np.array(coarse.resize(size, Image.Resampling.BICUBIC))
    exif = Image.Exif()
    if orientation:
        exif[0x0112] = orientation
    Image.fromarray(pixels).save(write(path, b""), **({"exif": exif} if orientation else {}))
    return Path(path)


def pixels(path):
    with Image.open(path) as picture:
        return np.array(picture)


def voc_object(name, box, extra=""):
    corners = zip(("xmin", "ymin", "xmax", "ymax"), box, strict=True)
    inside = "".join(f"<{tag}>{value}</{tag}>" for tag, value in corners)
    return f"<object>\n<name>{escape(name)}</name>{extra}<bndbox>{inside}</bndbox></object>\n"


def voc_xml(filename, objects, size=(100, 80)):
    """Each object is XML, or the arguments of `voc_object`."""
    body = "".join(each if isinstance(each, str) else voc_object(*each) for each in objects)
    stated = "<size><width>{}</width><height>{}</height></size>".format(*size)
    return f"<annotation>\n<filename>{escape(filename)}</filename>{stated}\n{body}</annotation>\n"


def voc(folder, images, size=(100, 80)):
    """XML beside images, from each image's path and objects."""
    for name, objects in images.items():
        path = image(Path(folder, name), size)
        write(path.with_suffix(".xml"), voc_xml(path.name, objects, size))


def coco_json(images, categories, size=(100, 80)):
    """From each image's name and annotations, and each category's id and name or fields."""
    own = [(id, each) for id, listed in enumerate(images.values(), 1) for each in listed]
    return {
        "images": [
            {"id": id, "file_name": name, "width": size[0], "height": size[1]}
            for id, name in enumerate(images, 1)
        ],
        "annotations": [
            {"id": id, "image_id": image_id, "category_id": 1, "bbox": [10, 20, 30, 40], **each}
            for id, (image_id, each) in enumerate(own, 1)
        ],
        "categories": [
            {"id": id, **(name if isinstance(name, dict) else {"name": name})}
            for id, name in categories.items()
        ],
    }


def coco(path, images, categories=None, size=(100, 80)):
    """With the images beside the JSON."""
    for name in images:
        image(Path(path).parent / name.replace("\\", "/"), size)
    return write(path, json.dumps(coco_json(images, categories or {1: "cat"}, size)))


def yolo(folder, texts, names=("cat", "dog"), size=(100, 80), **description):
    """From `split/name.jpg` and the text of its labels, or None for no label file."""
    for name, text in texts.items():
        image(Path(folder, "images", name), size)
        if text is not None:
            write(Path(folder, "labels", name).with_suffix(".txt"), text)
    splits = {name.split("/")[0]: "images/" + name.split("/")[0] for name in texts}
    write(Path(folder, "data.yaml"), yaml.dump({**splits, "names": list(names), **description}))


def description(folder):
    return yaml.safe_load(Path(folder, "data.yaml").read_bytes())


def class_names(folder):
    return list(description(folder)["names"].values())


def rows(folder):
    """`split/stem` and the numbers on each row, for a YOLO output."""
    return {
        f"{path.parent.name}/{path.stem}": [
            list(map(float, line.split())) for line in path.read_text().splitlines()
        ]
        for path in sorted(Path(folder).glob("labels/*/*.txt"))
    }


def image_files(folder):
    return {f"{path.parent.name}/{path.stem}": path for path in Path(folder).glob("images/*/*")}


def labels(folder, size=(100, 80)):
    """`split/stem` and its (class name, box to a hundredth of a pixel) pairs."""
    names = class_names(folder)
    return {
        key: [(names[int(row[0])], tuple(corners(row, size).round(2).tolist())) for row in own]
        for key, own in rows(folder).items()
    }


def corners(row, size):
    x, y, width, height = row[1:5]
    return np.array([x - width / 2, y - height / 2, x + width / 2, y + height / 2]) * (size * 2)


def load_json(path):
    return json.loads(Path(path).read_bytes())


def provenance(folder):
    return list(map(json.loads, Path(folder, "provenance.jsonl").read_text().splitlines()))


def contents(folder, but=()):
    """Every file that a user sees there, with its bytes."""
    return {
        path.relative_to(folder).as_posix(): path.read_bytes()
        for path in Path(folder).rglob("*")
        if path.is_file() and ".yoloprep" not in path.parts and path.name not in but
    }
