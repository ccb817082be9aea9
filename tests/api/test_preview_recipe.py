"""The sheet of `augment --preview`."""

import os

import files
from running import run


def test_previewing_a_recipe_writes_only_the_sheet(sample):
    shown = run(f"augment {sample}/coco --mosaic --task segment --preview sheet.jpg")["shown"]
    assert os.listdir() == ["sheet.jpg"]
    run(f"augment {sample}/coco --mosaic --task segment -o out")
    assert len(shown) == 8
    assert {f"train/{name}" for name in shown} <= set(files.rows("out"))
