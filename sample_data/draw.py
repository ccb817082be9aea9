"""Draws the sample dataset: python sample_data/draw.py

Every label comes from the pixels that its object was painted on. The label files are written here,
not by yoloprep, so that they can test it.
"""

import json
import random
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw

HERE = Path(__file__).parent
FINE = 3  # drawn this much larger, then shrunk, for smooth edges
IMAGES, VAL_EVERY = 24, 4

# A figure is strokes on a grid 100 wide: Rectangle, Ellipse, Polygon or Line, a colour, and
# numbers. * stands for the figure's own colour. A line's first number is its width.
LEGS = "L * 6 24 42 22 72; L * 6 34 42 35 72; L * 6 60 42 59 72; L * 6 69 42 72 72"
WHEELS = "E #222 14 {0} 34 {1}; E #222 66 {0} 86 {1}"
FIGURES = {
    "aeroplane": (
        "P * 4 6 14 6 26 24 6 26; E * 2 20 98 36; P #89a 40 28 60 28 38 52 30 52;"
        " P #89a 44 21 58 21 42 6 36 6; L #247 2 30 26 80 26; E #247 84 23 93 28",
        "#f4f4f4 #fd6",
    ),
    "bicycle": (
        "E #222 2 24 38 60; E #dde 5 27 35 57; E #222 62 24 98 60; E #dde 65 27 95 57;"
        " L * 3 20 42 36 16 70 16 48 42 20 42; L * 3 48 42 34 10; L * 3 80 42 68 6 60 5;"
        " L #222 4 28 9 41 9",
        "#d22 #16c #f80",
    ),
    "bird": (
        "P * 2 30 30 30 28 44; E * 20 22 74 54; E * 60 12 86 38; P #f90 84 21 98 26 84 30;"
        " P #235 34 34 60 34 30 2; E #000 74 20 79 25",
        "#28d #d33 #fc2",
    ),
    "boat": (
        "L #532 3 50 2 50 72; P #fff 53 4 53 64 90 64; P #fdb 47 14 47 64 16 64;"
        " P * 2 70 98 70 82 92 18 92",
        "#a32 #135 #742",
    ),
    "bottle": (
        "R * 14 6 24 34; E * 4 26 34 52; R * 4 40 34 100; R #fea 4 56 34 82; R #c22 13 1 25 9",
        "#173 #631",
    ),
    "bus": (
        "R * 2 2 98 42; R #cef 7 8 25 22; R #cef 29 8 47 22; R #cef 51 8 69 22; R #cef 76 8 93 38;"
        " E #222 12 34 28 50; E #222 56 34 72 50",
        "#d22 #fb1",
    ),
    "car": (
        "P * 20 20 32 2 66 2 80 20; R * 2 18 98 38; P #cef 27 19 35 6 48 6 48 19;"
        " P #cef 52 19 52 6 64 6 73 19; R #ff9 92 22 98 27; " + WHEELS.format(28, 48),
        "#c22 #26c #eee #f90",
    ),
    "cat": (
        "L * 6 20 92 6 82 6 58; E * 16 42 62 98; E * 24 14 64 50; P * 26 26 27 2 42 16;"
        " P * 62 26 61 2 46 16; E #bf4 33 26 40 33; E #bf4 48 26 55 33; P #f9a 41 37 47 37 44 41",
        "#e83 #444 #999",
    ),
    "chair": (
        "R * 4 2 11 100; R * 47 2 54 100; R * 4 6 54 16; R * 4 24 54 32; R #c44 1 52 57 63",
        "#853 #432",
    ),
    "cow": (
        f"{LEGS}; L * 2 16 24 7 46; R * 16 18 76 50; E #222 24 20 42 38; E #222 52 28 68 46;"
        " E * 70 8 94 36; E #f9a 82 24 98 38; L #cb8 3 76 11 73 2; E #000 82 16 86 20",
        "#fff #edc",
    ),
    "diningtable": (
        "R * 8 20 15 66; R * 85 20 92 66; R * 2 14 98 22; P #fff 24 13 76 13 70 34 30 34;"
        " E #d33 42 2 52 12; E #fb2 50 3 59 12; R #69c 38 9 62 13",
        "#853 #532",
    ),
    "dog": (
        f"{LEGS}; L * 5 20 32 6 14; E * 16 24 76 52; E * 62 8 88 34; R * 80 18 96 30;"
        " E #321 62 8 72 32; E #000 92 16 99 23; E #000 78 14 82 18",
        "#c94 #864",
    ),
    "horse": (
        "L * 5 24 50 20 92; L * 5 32 50 34 92; L * 5 60 50 58 92; L * 5 67 50 73 92;"
        " L #211 6 18 38 8 46 5 70; E * 15 32 74 60; P * 56 38 72 6 84 12 74 48;"
        " P * 72 5 82 4 98 26 91 31 76 20; L #211 4 56 35 72 3",
        "#742 #a63",
    ),
    "motorbike": (
        "E #222 2 32 32 62; E #222 68 32 98 62; E #aaa 10 40 24 54; E #aaa 76 40 90 54;"
        " L #999 4 83 47 68 6 58 4; P * 10 24 44 24 52 14 74 16 60 48 32 48; R #222 14 18 44 25",
        "#d21 #16c #2a4",
    ),
    "person": (
        "L #235 9 17 54 14 100; L #235 9 27 54 30 100; R * 11 21 33 58; L * 6 11 24 4 52;"
        " L * 6 33 24 40 52; E #321 13 0 31 16; E #da8 14 4 30 21",
        "#d33 #fc2 #2a6 #a4c",
    ),
    "pottedplant": (
        "L #252 3 30 66 30 20; E #2a4 20 0 40 36; E #183 2 22 30 42; E #183 30 26 58 46;"
        " E #f58 24 14 36 26; P * 12 66 48 66 42 100 18 100; R * 9 60 51 69",
        "#c63 #57b",
    ),
    "sheep": (
        "L #333 5 30 44 30 70; L #333 5 62 44 62 70; E * 6 16 42 50; E * 22 6 62 40;"
        " E * 22 26 66 58; E * 46 12 80 52; E #333 72 10 96 34; E #fff 85 17 89 21",
        "#fff #eed",
    ),
    "sofa": (
        "R #321 8 44 14 54; R #321 86 44 92 54; R * 10 2 90 34; R * 2 18 98 48;"
        " R #fed 15 28 49 36; R #fed 51 28 85 36",
        "#a33 #368 #584",
    ),
    "train": (
        "R #222 74 4 84 24; R * 30 22 94 48; R * 4 6 36 48; R #222 1 2 39 8; R #cef 11 13 29 27;"
        " P #c22 88 46 99 60 84 60; E #222 6 38 30 62; E #222 38 46 54 62; E #222 60 46 76 62",
        "#164 #247",
    ),
    "tvmonitor": (
        "R * 44 60 56 76; R * 26 74 74 80; R * 2 2 98 62; R #6bf 7 7 93 56;"
        " P #3a5 7 56 34 28 54 46 68 36 93 56; E #ff6 72 12 84 24",
        "#222 #555",
    ),
}
# The colours above and below the horizon, what stands there, and what flies.
PLACES = [
    ("#8cf", "#777", "car bus bicycle motorbike person train", "aeroplane"),
    ("#adf", "#6a4", "cow sheep horse dog person", "bird"),
    ("#edc", "#b97", "sofa chair diningtable tvmonitor pottedplant cat bottle", ""),
    ("#fda", "#38b", "boat", "bird aeroplane"),
    ("#cde", "#a98", "cat chair bottle dog person pottedplant", ""),
]


def figure(name, side, rng):
    strokes, colours = FIGURES[name]
    own, unit = rng.choice(colours.split()), side / 100
    sprite = Image.new("RGBA", (side + 1, side + 1))
    pen = ImageDraw.Draw(sprite)
    for stroke in strokes.split(";"):
        kind, colour, *numbers = stroke.replace("*", own).split()
        points = [float(number) * unit for number in numbers]
        if kind == "L":
            pen.line(points[1:], colour, round(points[0]), "curve")
        else:
            {"R": pen.rectangle, "E": pen.ellipse, "P": pen.polygon}[kind](points, colour)
    sprite = sprite.crop(sprite.getbbox())
    return sprite.transpose(Image.Transpose.FLIP_LEFT_RIGHT) if rng.random() < 0.5 else sprite


def backdrop(size, above, below, outdoors, rng):
    image = Image.new("RGB", size, above)
    pen, (width, height) = ImageDraw.Draw(image), size
    for _ in range(3):
        x, y, r = rng.uniform(0, width), rng.uniform(0, 0.2 * height), rng.uniform(60, 130)
        if outdoors:
            pen.ellipse([x - r, y, x + r, y + r / 2], "#fff")
            pen.ellipse([x - 4 * r, 0.5 * height - r, x + 3 * r, height], "#8b9")
        else:
            pen.rectangle([x, 0, x + r, height], "#e4d8cc")
    pen.rectangle([0, 0.5 * height, width, height], below)
    return image


def scene(number, queues, rng):
    """The image, and each object's name, box and outline."""
    place = number % len(PLACES)
    above, below, standing, flying = PLACES[place]
    size = rng.choice([(500, 375), (500, 375), (480, 320), (400, 400)])
    width, height = (FINE * side for side in size)
    image = backdrop((width, height), above, below, bool(flying), rng)
    count = rng.randint(2, 3)
    spots = []
    for slot in range(count):
        queues[place] = queues[place] or standing.split()
        spots.append(
            (queues[place].pop(), (slot + 0.5) / count, rng.uniform(0.8, 0.96), 0.9 / count)
        )
    spots += [
        (name, (n + rng.uniform(0.3, 0.7)) / 2, 0.3, 0.2) for n, name in enumerate(flying.split())
    ]
    objects = []
    for name, middle, foot, room in spots:
        sprite = figure(name, int(min(room * width, 0.5 * height) * rng.uniform(0.7, 1)), rng)
        corner = (int(middle * width - sprite.width / 2), int(foot * height - sprite.height))
        image.paste(sprite, corner, sprite)
        mask = Image.new("L", image.size)
        mask.paste(sprite.getchannel("A"), corner)
        mask = (np.array(mask.reduce(FINE)) > 127).astype(np.uint8)
        x, y, w, h = cv2.boundingRect(mask)
        doubled = mask.repeat(2, 0).repeat(2, 1)  # so that contours round to pixel edges
        contours, _ = cv2.findContours(doubled, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        rings = [((cv2.approxPolyDP(c, 1.2, True) + 1) // 2).ravel().tolist() for c in contours]
        objects.append((name, (x, y, w, h), [r for r in rings if len(r) >= 6], int(mask.sum())))
    return image.reduce(FINE), objects


def voc_xml(file_name, size, objects):
    elements = "".join(
        f"  <object>\n    <name>{name}</name>\n    <pose>Unspecified</pose>\n"
        "    <truncated>0</truncated>\n    <difficult>0</difficult>\n"
        f"    <bndbox><xmin>{x}</xmin><ymin>{y}</ymin>"
        f"<xmax>{x + w}</xmax><ymax>{y + h}</ymax></bndbox>\n  </object>\n"
        for name, (x, y, w, h), _, _ in objects
    )
    return (
        f"<annotation>\n  <filename>{file_name}</filename>\n  <size><width>{size[0]}</width>"
        f"<height>{size[1]}</height><depth>3</depth></size>\n{elements}</annotation>\n"
    )


def prepared(relative):
    (path := HERE / relative).parent.mkdir(parents=True, exist_ok=True)
    return path


def main():
    rng, queues, names = random.Random(0), [[] for _ in PLACES], list(FIGURES)
    categories = [{"id": n + 1, "name": name} for n, name in enumerate(names)]
    coco = {
        s: {"images": [], "annotations": [], "categories": categories} for s in ("train", "val")
    }
    for number in range(1, IMAGES + 1):
        image, objects = scene(number, queues, rng)
        split, stem = "train" if number % VAL_EVERY else "val", f"scene_{number:02d}"
        for folder in ("voc/JPEGImages", f"coco/images/{split}"):
            image.save(prepared(f"{folder}/{stem}.jpg"), quality=90)
        prepared(f"voc/Annotations/{stem}.xml").write_text(
            voc_xml(f"{stem}.jpg", image.size, objects)
        )
        entry = {
            "id": number,
            "file_name": f"{stem}.jpg",
            "width": image.width,
            "height": image.height,
        }
        coco[split]["images"].append(entry)
        for n, (name, box, rings, area) in enumerate(objects):
            ids = {"id": 10 * number + n, "image_id": number, "category_id": names.index(name) + 1}
            shape = {"bbox": box, "area": area, "iscrowd": 0, "segmentation": rings}
            coco[split]["annotations"].append(ids | shape)
    prepared("voc/labels.txt").write_text("".join(f"{name}\n" for name in names))
    for split, content in coco.items():
        stems = "".join(f"{entry['file_name'][:-4]}\n" for entry in content["images"])
        prepared(f"voc/ImageSets/Main/{split}.txt").write_text(stems)
        prepared(f"coco/annotations/instances_{split}.json").write_text(json.dumps(content) + "\n")


if __name__ == "__main__":
    main()
