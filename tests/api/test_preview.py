"""A preview as a folder of single images."""

import os

import files
from running import run


def test_images_of_one_name_in_two_splits_are_both_kept():
    files.yolo("in", {"train/a.jpg": "", "val/a.jpg": ""})
    shown = run("preview in -o single")["shown"]
    assert len(shown) == 2
    assert sorted(os.listdir("single")) == [name.replace("/", "_") for name in shown]
