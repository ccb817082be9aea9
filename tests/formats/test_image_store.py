"""Storing the images that are not rendered anew."""

import os
from pathlib import Path

import files
from running import codes, fails, finding, run

CAT = ("cat", (10, 20, 40, 60))


def test_images_are_copied_linked_or_left():
    files.voc("in", {"a.jpg": [CAT]})
    for mode in ("copy", "link", "symlink", "none"):
        run(f"convert voc2yolo in -o {mode} --images {mode}")
    assert Path("copy/images/train/a.jpg").read_bytes() == Path("in/a.jpg").read_bytes()
    assert not os.path.samefile("copy/images/train/a.jpg", "in/a.jpg")
    assert os.path.samefile("link/images/train/a.jpg", "in/a.jpg")
    assert Path("symlink/images/train/a.jpg").is_symlink()
    assert not files.image_files("none")


def test_a_jpeg_that_a_trainer_would_rewrite_is_never_linked():
    files.voc("in", {"a.jpg": [CAT]})
    files.write("in/a.jpg", Path("in/a.jpg").read_bytes() + b"camera notes")
    assert codes(run("convert voc2yolo in -o out --images link")) == {"trailing-bytes"}
    assert not os.path.samefile("out/images/train/a.jpg", "in/a.jpg")


def test_a_truncated_jpeg_is_named_and_can_be_skipped():
    files.voc("in", {"a.jpg": [CAT], "b.jpg": [CAT]})
    whole = Path("in/a.jpg").read_bytes()
    files.write("in/a.jpg", whole[: len(whole) * 2 // 3])
    assert finding(fails("convert voc2yolo in -o out"), "bad-image")["file"].endswith("a.jpg")
    assert not Path("out").exists()
    assert run("convert voc2yolo in -o out --skip-bad")["objects"]["dropped"] == {"bad-file": 1}
