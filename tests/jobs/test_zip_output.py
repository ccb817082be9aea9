"""`-o NAME.zip`."""

import os
import zipfile
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import yoloprep
from yoloprep import Options


def add_images(numbers, name):
    for number in numbers:
        pixels = np.random.default_rng(number).integers(0, 255, (32, 32, 3), np.uint8)
        Image.fromarray(pixels).save(f"src/{number}.jpg")
        box = "<xmin>2</xmin><ymin>2</ymin><xmax>20</xmax><ymax>20</ymax>"
        Path(f"src/{number}.xml").write_text(
            f"<annotation><object><name>{name}</name><bndbox>{box}</bndbox></object></annotation>"
        )


@pytest.fixture(autouse=True)
def source(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    os.mkdir("src")
    add_images(range(10), "dog")


def convert(out="a.zip", **options):
    return yoloprep.convert("src", out, options=Options(**options))


def test_a_zip_holds_what_the_folder_does():
    convert()
    convert("folder")
    with zipfile.ZipFile("a.zip") as archive:
        packed = {name: archive.read(name) for name in archive.namelist() if name[-1] != "/"}
    files = [path for path in Path("folder").rglob("*.*") if ".yoloprep" not in path.parts]
    assert packed == {path.relative_to("folder").as_posix(): path.read_bytes() for path in files}
    assert sorted(os.listdir()) == ["a.zip", "folder", "src"]


def test_shards_and_times_change_no_byte():
    convert()
    os.utime("src/0.jpg", (1, 1))
    convert("b.zip", shard="1/2")
    assert not os.path.exists("b.zip")
    convert("b.zip", shard="0/2")
    convert("b.zip", resume=True)
    assert Path("a.zip").read_bytes() == Path("b.zip").read_bytes()
    with pytest.raises(yoloprep.YoloprepError, match="another job"):
        convert("b.zip", resume=True, rename="dog=wolf")
    assert sorted(os.listdir()) == ["a.zip", "b.zip", "src"]


def test_overwrite_keeps_splits_and_class_ids():
    convert(split="50/50")
    before = set(zipfile.ZipFile("a.zip").namelist())
    add_images(range(10, 30), "ant")
    with pytest.raises(yoloprep.UsageError, match="--overwrite"):
        convert()
    summary = convert(overwrite=True)
    assert [each.name for each in summary.classes] == ["dog", "ant"]
    assert before < set(zipfile.ZipFile("a.zip").namelist())


def test_a_users_zip_and_edits_are_kept():
    zipfile.ZipFile("theirs.zip", "w").close()
    with pytest.raises(yoloprep.UsageError, match="did not write"):
        convert("theirs.zip", overwrite=True, discard_edits=True)
    convert()
    with zipfile.ZipFile("a.zip", "a") as archive:
        archive.writestr("notes.md", "mine")
    with pytest.raises(yoloprep.YoloprepError, match="edited"):
        convert(overwrite=True)
    convert(overwrite=True, discard_edits=True)
    assert "notes.md" not in zipfile.ZipFile("a.zip").namelist()


def test_a_failed_run_leaves_nothing():
    Path("src/3.jpg").write_bytes(Path("src/3.jpg").read_bytes()[:700])
    with pytest.raises(yoloprep.DatasetError):
        yoloprep.augment("src", "a.zip")
    assert os.listdir() == ["src"]
