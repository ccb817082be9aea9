"""Recognising the images of one dataset in another."""

import os
import shutil
from pathlib import Path

import files
import pytest
from running import run

import yoloprep
from yoloprep.prepare import same_images
from yoloprep.workers import Workers

CAT = [("cat", (10, 10, 50, 50))]


def matched(old, new):
    """The file of each new image, and that of its old image."""
    (old, _), (new, _) = yoloprep.read(old), yoloprep.read(new)
    rows = same_images.match_images(old, new, Workers(yoloprep.Options(jobs=1)))
    return {
        new.images.key[n]: old.images.key[row] if row >= 0 else None for n, row in enumerate(rows)
    }


def two_versions(*names):
    files.yolo("old", {f"train/{name}": "0 .5 .5 .2 .2" for name in names})
    for path in Path("old/images/train").iterdir():
        os.utime(path, (1e9, 1e9))  # as an archive may leave them
    shutil.copytree("old", "new")
    return Path("new/images/train")


def by_stem(matches):
    return {Path(new).stem: old and Path(old).stem for new, old in matches.items()}


@pytest.mark.parametrize("suffix", ["jpg", "bmp"])  # all BMP files here have one length
def test_bytes_outrank_names(suffix):
    folder = two_versions(*(f"{stem}.{suffix}" for stem in "abcdef"))
    for before, after in ("ax", "ba", "xb", "cr"):
        (folder / f"{before}.{suffix}").rename(folder / f"{after}.{suffix}")
    files.image(folder / f"d.{suffix}")
    files.image(folder / f"n.{suffix}")
    (folder / f"e.{suffix}").unlink()
    for label in Path("new/labels/train").glob("[ce].txt"):
        label.unlink()
    expected = {"a": "b", "b": "a", "r": "c", "d": "d", "f": "f", "n": None}
    assert by_stem(matched("old", "new")) == expected


def test_identical_files_pair_off_by_name_first():
    folder = two_versions("b.jpg", "c.jpg")
    for path in ("old/images/train/c.jpg", folder / "c.jpg", folder / "a.jpg"):
        shutil.copy(folder / "b.jpg", path)
    assert by_stem(matched("old", "new")) == {"a": None, "b": "b", "c": "c"}


@pytest.mark.parametrize("images", ["copy", "none"])
def test_our_own_renaming(images):
    names = ["day/x.jpg", "night/x.jpg", "train/1.jpg", "val/1.jpg", "a\tb.jpg"]
    files.voc("old", dict.fromkeys(names, CAT))
    run(f"convert voc2voc old -o new --images {images}")
    assert by_stem({new: old.replace("/", "-") for new, old in matched("old", "new").items()}) == {
        "day_x": "day-x",
        "night_x": "night-x",
        "1": "train-1",
        "1_2": "val-1",
        "a_b": "a\tb",
    }


def test_a_repeated_stem_in_another_folder_is_another_image():
    files.voc("old", {"a/x.jpg": CAT, "b/x.jpg": CAT})
    files.voc("new", {"a/x.jpg": CAT, "c/x.jpg": CAT})
    assert matched("old", "new") == {"a/x.jpg": "a/x.jpg", "c/x.jpg": None}


def test_unchanged_files_are_not_read(monkeypatch):
    files.voc("old", {"a.jpg": CAT, "b.jpg": CAT})
    shutil.copytree("old", "new")
    monkeypatch.delattr(same_images, "image_bytes")
    assert matched("old", "new") == {"a.jpg": "a.jpg", "b.jpg": "b.jpg"}
