"""Datasets of shapes painted in pure red, green and blue on grey.

How far one channel exceeds the others is how much of a pixel a shape covers, after any resampling.
So pixels alone say where labels belong.
"""

import json
import random

import files
import numpy as np
import shapely

COLOURS = ("red", "green", "blue")
DOTS = ("left_eye", "nose", "right_eye")  # clockwise on screen, in the three colours
FINE = 4


def covered(pixels):
    """From 0 to 1, for each colour."""
    values = pixels.astype(float)
    others = np.maximum(np.roll(values, 1, axis=2), np.roll(values, 2, axis=2))
    return ((values - others).clip(0) / 255).transpose(2, 0, 1)


def inside(shape, width, height, fine=1):
    xs, ys = np.meshgrid(np.arange(width * fine) + 0.5, np.arange(height * fine) + 0.5)
    mask = shapely.contains_xy(shape, xs / fine, ys / fine)
    return mask.reshape(height, fine, width, fine).mean(axis=(1, 3))


def _paint(pixels, shape, colour):
    share = inside(shape, *pixels.shape[1::-1], FINE)[..., None]
    pixels[:] = pixels * (1 - share) + 255 * np.eye(3)[colour] * share


def _annotations(kind, pixels, rng, colours):
    """One in each third of the image, so that none touches another."""
    height, width, _ = pixels.shape
    for third in range(3):
        left = third * (width // 3) + rng.choice([0, 2, 6])
        right = (third + 1) * (width // 3) - rng.randint(4, 9)
        top = rng.choice([0, rng.randint(1, height // 3)])
        bottom = rng.choice([height, rng.randint(2 * height // 3, height)])
        shape, colour, extra = shapely.box(left, top, right, bottom), rng.randrange(colours), {}
        if kind == "pose":
            middle = (top + bottom) / 2
            dots = [(left + 9, middle), ((left + right) / 2, top + 9), (right - 9, middle)]
            for number, dot in enumerate(dots):
                _paint(pixels, shapely.Point(dot).buffer(4), number)
            colour, extra = 0, {"keypoints": [value for dot in dots for value in (*dot, 2)]}
        else:
            if kind == "segment":
                shape = shape.buffer(-10).buffer(10, quad_segs=3)
                if third == 1:  # a notch, which deleting vertices or taking hulls would lose
                    shape -= shapely.Point(left, (top + bottom) / 2).buffer(14, quad_segs=3)
                extra = {"segmentation": [shapely.get_coordinates(shape)[:-1].ravel().tolist()]}
            _paint(pixels, shape, colour)
        yield {"category_id": colour, "bbox": [left, top, right - left, bottom - top], **extra}


def build(folder, kind, colours=3):
    rng, document = random.Random(1), files.coco_json({}, dict(enumerate(COLOURS)))
    if kind == "pose":
        document["categories"] = [{"id": 0, "name": "face", "keypoints": DOTS}]
    for id, size in enumerate([(180, 120), (160, 160), (201, 151), (150, 190), (417, 333)] * 2):
        pixels = np.full((size[1], size[0], 3), 40.0 + 10 * id)
        for each in _annotations(kind, pixels, rng, colours):
            document["annotations"].append({"image_id": id, **each})
        files.image(folder / f"{id}.png", pixels=pixels.round().astype(np.uint8))
        document["images"].append({"id": id, "file_name": f"{id}.png"})
    files.write(folder / "labels.json", json.dumps(document))
    return folder


def outputs(folder):
    """For each image of a YOLO folder: its coverage, its size and its rows."""
    rows, paths = files.rows(folder), files.image_files(folder)
    assert rows
    for key, own in rows.items():
        pixels = files.pixels(paths[key])
        yield covered(pixels), pixels.shape[1::-1], own


def assert_tight(box, mask):
    """Painted pixels come within 1 px of each edge."""
    left, top = np.floor(box[:2]).clip(0).astype(int)
    ys, xs = np.nonzero(mask[top : int(np.ceil(box[3])), left : int(np.ceil(box[2]))])
    assert len(xs), box
    found = np.array([xs.min(), ys.min(), xs.max() + 1, ys.max() + 1]) + (left, top) * 2
    assert np.abs(found - box).max() <= 1, (found, box)


def assert_all_labelled(boxes, mask):
    """Every painted pixel lies within 1 px of a label."""
    ys, xs = np.array(np.nonzero(mask)) + 0.5
    labelled = np.zeros(len(xs), bool)
    for left, top, right, bottom in boxes:
        labelled |= (xs > left - 0.5) & (xs < right + 0.5) & (ys > top - 0.5) & (ys < bottom + 0.5)
    assert labelled.all(), (xs[~labelled][:5], ys[~labelled][:5])
