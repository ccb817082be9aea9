"""Crops round boxes."""

import files
import numpy as np
import pytest
from PIL import Image

import yoloprep
from yoloprep.files import pixels
from yoloprep.visualization.captions import Mark
from yoloprep.visualization.crops import Crop, cropped_pictures
from yoloprep.workers import Workers

GREEN = (0, 255, 0)
BOXES = [(0, 0, 30, 20), (300, 200, 340, 260), (560, 100, 600, 400), (100, 100, 104, 103)]


def crop(crops, side=120):
    dataset, _ = yoloprep.read("in")
    with Workers(yoloprep.Options(jobs=1, quiet=True)) as workers:
        return [np.array(each, int) for each in cropped_pictures(dataset, crops, side, workers)]


def extent(mask):
    ys, xs = np.nonzero(mask)
    return np.array([xs.min(), ys.min(), xs.max() + 1, ys.max() + 1])


@pytest.mark.parametrize("box", BOXES)
@pytest.mark.parametrize("is_turned", [False, True])
def test_a_mark_surrounds_the_painted_box(box, is_turned):
    files.voc("in", {"a.png": []}, size=(600, 400))
    picture = Image.new("RGB", (600, 400))
    picture.paste((255, 0, 0), box)
    exif = Image.Exif()
    if is_turned:
        exif[0x0112] = 6
        picture = picture.rotate(90, expand=True)
    picture.save("in/a.png", exif=exif)
    plain, marked = crop([Crop(0, box), Crop(0, box, [Mark(box, GREEN)])])
    painted = extent(plain[..., 0] > 127)
    height, width, _ = plain.shape
    expected = (painted + np.array([-2, -2, 2, 2])).clip(0, [width, height] * 2)
    assert max(width, height) == 120
    assert extent((marked == GREEN).all(axis=2)) == pytest.approx(expected, abs=1)


def test_crops_keep_their_order_and_each_image_is_decoded_once(monkeypatch):
    files.voc("in", {"a.png": [], "b.png": []})
    for name, grey in (("a", 10), ("b", 200)):
        files.image(f"in/{name}.png", pixels=np.full((80, 100, 3), grey, np.uint8))
    decoded = []
    decode = pixels.decode
    monkeypatch.setattr(pixels, "decode", lambda *args: decoded.append(args) or decode(*args))
    small = (5, 5, 9, 9)
    crops = [Crop(1, small), Crop(0, small), Crop(1, (0, 0, 100, 80)), Crop(0, (900, 9, 900, 9))]
    assert [picture.mean() for picture in crop(crops, side=40)] == [200, 10, 200, 10]
    assert len(decoded) == 2


def test_two_captions_of_one_place_both_show():
    files.voc("in", {"a.png": []})
    box = (30, 30, 60, 50)
    blue = (0, 0, 255)
    [picture] = crop([Crop(0, box, [Mark(box, GREEN, "label"), Mark(box, blue, "guess")])])
    above = extent(np.abs(picture - GREEN).max(axis=2) < 40)
    below = extent(np.abs(picture - blue).max(axis=2) < 40)
    assert below[1] > above[1] + 60
