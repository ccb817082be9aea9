"""No pixel of a held-out image reaches train, whatever the chain of commands."""

import itertools
import random
import shutil
from pathlib import Path

import files
import numpy as np
import pytest
from running import attempt, fails, run

BOX = (8, 8, 56, 56)
COLOURS = np.array(list(itertools.product((20, 90, 160, 230), repeat=3)))[1::3]
ROW = "0 .5 .5 .5 .5"


def paint(folder, numbers):
    """Each image has one colour of its own. Stems repeat between folders, to force renaming."""
    for stem, number in enumerate(numbers):
        pixels = np.full((64, 64, 3), COLOURS[number], np.uint8)
        files.image(f"{folder}/p{stem}.png", pixels=pixels)
        files.write(
            f"{folder}/p{stem}.xml", files.voc_xml(f"p{stem}.png", [("cat", BOX)], (64, 64))
        )


def colours_in(paths):
    """The originals that show in these images. A few pixels of a colour can come from a seam."""
    found = set()
    for path in paths:
        pixels = files.pixels(path).reshape(-1, 1, 3)
        found.update(np.flatnonzero((pixels == COLOURS).all(axis=2).sum(axis=0) > 70).tolist())
    return found


def leaked(folder):
    train = colours_in(Path(folder).glob("images/train/*.png"))
    held_out = colours_in(
        [*Path(folder).glob("images/val/*.png"), *Path(folder).glob("images/test/*.png")]
    )
    assert train
    return train & held_out


def random_command(rng, source, earlier):
    png = "--image-format png"
    to = rng.choice(["yolo", "coco", "darknet"])
    command = rng.choice(
        [
            f"augment {source} --to {to} --mosaic --imgsz 64 --copies 1 {png}",
            f"augment {source} --to {to} --cutmix --imgsz 64 --copies 1 {png}",
            f"tile {source} --to {to} --size 48 --overlap 0.5 --sample 30 {png}",
            f"convert auto2{to} {source}",
            f"convert auto2{to} {source} --imgsz 48 {png}",
            f"convert auto2{to} {source} {rng.choice(['one', 'two', *earlier])}",
        ]
    )
    split = rng.choice(
        [
            "",
            "",
            f"--split 70/30 --seed {rng.randrange(9)}",
            "--split 60/20/20",
            f"--fold {rng.randrange(3)}/3",
            f"--like {rng.choice(earlier)}" if earlier else "",
        ]
    )
    return f"{command} {split}"


@pytest.mark.parametrize("seed", range(12))
def test_random_chains_of_commands_never_leak(seed):
    rng = random.Random(seed)
    paint("one", range(10))
    paint("two", range(10, 20))
    outputs = []
    history = []
    for step in range(5):
        history.append(random_command(rng, outputs[-1] if outputs else "one", outputs))
        code, result = attempt(f"{history[-1]} -o step{step}")
        assert code == 0 or "internal" not in result["error"], history
        if code == 0:
            outputs.append(f"step{step}")
            assert not leaked(outputs[-1]), history
    assert len(outputs) >= 3, history


def test_mosaics_are_known_after_conversion():
    paint("one", range(20))
    run("augment one -o more --mosaic --imgsz 64 --copies 1 --image-format png")
    run("convert yolo2coco more -o coco")
    result = run("convert coco2yolo coco -o out --split 80/20")
    assert not leaked("out")
    assert len(list(Path("out/images/val").iterdir())) == 4
    assert not list(Path("out/images/val").glob("*__aug*"))
    assert 0 < result["images"]["dropped"]["shows-held-out"] < 20


def test_a_renamed_copy_stays_with_its_own_original():
    paint("one", range(10))
    paint("two", range(10, 20))
    for name in ("one", "two"):
        run(f"augment {name} -o {name}_more --translate 0.2 --copies 1 --image-format png")
    run("convert yolo2yolo one_more two_more -o merged")
    result = run("convert yolo2yolo merged -o out --split 50/50")
    assert not leaked("out")
    assert result["images"]["splits"] == {"train": 20, "val": 10}


@pytest.mark.parametrize("command", ["convert yolo2coco", "tensorize", "tile", "augment --flip"])
def test_a_training_image_with_the_bytes_of_a_held_out_one_is_left_out(command):
    files.yolo("in", dict.fromkeys(["train/a.jpg", "train/b.jpg", "val/c.jpg"], ROW))
    shutil.copy("in/images/val/c.jpg", "in/images/train/b.jpg")
    result = run(f"{command} in -o out")
    assert result["images"]["dropped"] == {"same-as-held-out": 1}
    assert not list(Path("out").rglob("b*"))


def test_copies_alone_cannot_be_split():
    paint("one", range(10))
    run("augment one -o more --translate 0.2 --no-originals")
    assert "originals" in fails("convert yolo2yolo more -o out --split 50/50", 2)["error"]
