"""Reading DOTA."""

import files
import numpy as np
import pytest
import shapely
from one_image import BOX
from running import run


def test_dota_classes_may_be_numbers():
    files.image("in/images/a.jpg")
    files.write("in/labelTxt/a.txt", "10 20 40 20 40 60 10 60 3 0\n")
    run("convert dota2yolo in -o out")
    assert files.labels("out") == {"train/a": [("3", BOX)]}


def test_dota_corners_end_inside_the_image():
    files.image("in/images/a.png", (100, 100))
    rows = "imagesource:x\r\n10 50 30 30 50 50 30 70 ship 0\r\n-5 50 15 30 35 50 15 70 ship 1\r\n"
    files.write("in/labelTxt/a.txt", rows)
    run("convert dota2yolo in -o out --task obb")
    whole, cut = files.rows("out")["train/a"]
    assert whole == [0, 0.1, 0.5, 0.3, 0.3, 0.5, 0.5, 0.3, 0.7]
    assert len(cut) == 9
    assert shapely.Polygon(np.reshape(cut[1:], (4, 2))).area == pytest.approx(0.07)
    run("augment out -o again --flip")
    assert files.description("again")["task"] == "obb"
