"""Truncated and CMYK JPEGs."""

from pathlib import Path

import cv2
import files
import numpy as np
import pytest
from PIL import Image
from running import codes, fails, run

BOX = (10, 20, 40, 60)


def jpeg_without(count, ending=b"", **settings):
    files.voc("in", {"a.jpg": [("cat", BOX)]}, (320, 240))
    noise = np.random.default_rng(0).normal(0, 8, (240, 320, 3))
    picture = (files.pixels("in/a.jpg") + noise).clip(0, 255).astype(np.uint8)
    Image.fromarray(picture).save("in/a.jpg", quality=90, **settings)
    whole = Path("in/a.jpg").read_bytes()
    files.write("whole.jpg", whole)
    files.write("in/a.jpg", whole[:-count] + ending)
    return whole


@pytest.mark.parametrize("progressive", [False, True])
@pytest.mark.parametrize("lacking", [1, 2, 3, 12])
def test_a_jpeg_without_its_last_bytes_is_repaired(lacking, progressive, capfd):
    whole = jpeg_without(lacking, progressive=progressive)
    assert codes(run("augment in -o out --flip --images link")) == {"unfinished-image"}
    assert codes(run("check in")) == {"unfinished-image"}
    assert not codes(run("check out --strict"))
    assert (Path("out/images/train/a.jpg").read_bytes() == whole) == (lacking <= 2)
    original = files.pixels("whole.jpg").astype(int)
    assert np.abs(files.pixels("out/images/train/a.jpg") - original).mean() < 3
    assert np.abs(files.pixels("out/images/train/a__aug1.jpg")[:, ::-1] - original).mean() < 3
    assert not capfd.readouterr().err


@pytest.mark.parametrize("progressive", [False, True])
@pytest.mark.parametrize("ending", [b"", b"\xff\xd9", bytes(9000)], ids=["cut", "ended", "zeros"])
def test_a_jpeg_without_part_of_its_picture_is_an_error(ending, progressive, capfd):
    jpeg_without(3000, ending, progressive=progressive)
    assert codes(fails("augment in -o out --flip")) == {"bad-image"}
    assert not capfd.readouterr().err


def test_a_cmyk_jpeg_keeps_its_colours():
    files.voc("in", {"a.jpg": []})
    Image.fromarray(files.pixels("in/a.jpg")).convert("CMYK").save("in/a.jpg")
    run("augment in -o out --flip --image-format png")
    copy = cv2.imread("out/images/train/a__aug1.png").astype(int)
    assert np.abs(copy[:, ::-1] - cv2.imread("in/a.jpg")).max() <= 2
