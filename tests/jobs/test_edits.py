"""--overwrite and --resume, on an output that was edited or damaged."""

import json
import os
import shutil
import time
from pathlib import Path

import files
import pytest
from running import fails, run

from yoloprep.jobs import run as running_jobs

ROW = "0 0.500000 0.500000 0.200000 0.400000\n"
CONVERT = "convert yolo2yolo in -o out"
LABEL = Path("out/labels/train/a.txt")
IMAGE = Path("out/images/train/a.bmp")
CLOCK_TICK = 0.02  # seconds, after which a file system's time has moved on


@pytest.fixture
def written():
    files.yolo("in", {"train/a.bmp": ROW + "1" + ROW[1:], "train/b.jpg": ROW, "val/c.jpg": ROW})
    run(CONVERT)
    time.sleep(CLOCK_TICK)
    return files.contents("out")


def replace_in(path, old, new):
    """Keeps the file's time of modification, as some tools do."""
    before = os.stat(path)
    Path(path).write_bytes(Path(path).read_bytes().replace(old, new, 1))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def paint_middle(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 255
    path.write_bytes(data)


def move_to_val():
    IMAGE.rename("out/images/val/a.bmp")
    LABEL.rename("out/labels/val/a.txt")


def copy_output():
    """With new times, and the manifest last."""
    os.rename("out", "old")
    shutil.copytree("old", "out", copy_function=shutil.copyfile)
    shutil.rmtree("old")
    os.utime("out/.yoloprep/manifest.json")


EDITS = {
    "class": (lambda: replace_in(LABEL, b"0 ", b"1 "), "labels/train/a.txt"),
    "last row": (lambda: LABEL.write_text(ROW), "labels/train/a.txt"),
    "last row and line end": (lambda: LABEL.write_text(ROW.strip()), "labels/train/a.txt"),
    "every row": (lambda: LABEL.write_text(""), "labels/train/a.txt"),
    "name": (lambda: replace_in("out/data.yaml", b"cat", b"cow"), "data.yaml"),
    "pixel": (lambda: paint_middle(IMAGE), "images/train/a.bmp"),
    "smaller image": (lambda: files.image(IMAGE, (20, 20)), "images/train/a.bmp"),
    "added": (lambda: files.write("out/images/train/a.xml", "<a/>"), "images/train/a.xml (added)"),
    "removed": (lambda: (IMAGE.unlink(), LABEL.unlink()), "labels/train/a.txt (deleted)"),
    "moved": (move_to_val, "images/val/a.bmp (added)"),
}


@pytest.mark.parametrize("copied", [False, True])
@pytest.mark.parametrize("kind", EDITS)
def test_edits_are_kept_unless_discarded(written, kind, copied):
    edit, named = EDITS[kind]
    edit()
    if copied:
        copy_output()
    edited = files.contents("out")
    message = fails(f"{CONVERT} --overwrite")["error"]
    assert named in message
    assert "b.txt" not in message
    assert not os.path.exists("out/.yoloprep/unfinished")  # no work was begun
    run(f"{CONVERT} --resume")
    assert files.contents("out") == edited
    run(f"{CONVERT} --overwrite --discard-edits")
    assert files.contents("out") == written


@pytest.mark.parametrize(
    "command",
    [
        "convert yolo2coco",
        "convert yolo2voc --images link",
        "convert yolo2darknet --images symlink",
        "tensorize --imgsz 16",
        "augment --flip --hsv",
    ],
)
def test_a_copy_is_no_edit(written, command):
    for _ in range(2):
        run(f"{command} in -o out --overwrite")
    copy_output()
    assert run(f"{command} in -o out --overwrite")["status"] == "complete"


@pytest.mark.parametrize(
    ("command", "name"),
    [("convert yolo2coco", "annotations/instances_val.json"), ("tensorize", "val/targets.npy")],
)
def test_edits_to_files_of_many_images(written, command, name):
    run(f"{command} in -o out --overwrite")
    paint_middle(Path("out", name))
    assert f"1 file: {name}." in fails(f"{command} in -o out --overwrite")["error"]


def test_an_image_in_place_of_a_link(written):
    run(f"{CONVERT} --overwrite --images symlink")
    IMAGE.unlink()
    files.image(IMAGE, (20, 20))
    assert "a.bmp" in fails(f"{CONVERT} --overwrite")["error"]


def test_clearing_a_folder_or_adding_a_sample_does_not_stop_overwrite(written):
    shutil.rmtree("out/labels/train")
    mine = {"images/val/b.jpg": b"mine", "labels/val/b.txt": b"too"}
    for name, content in mine.items():
        files.write(f"out/{name}", content)
    run(f"{CONVERT} --overwrite")
    assert files.contents("out") == written | mine


def test_an_edit_during_the_run(written, monkeypatch):
    perform = running_jobs._write_chunks
    with monkeypatch.context() as patch:
        patch.setattr(
            running_jobs, "_write_chunks", lambda *a: (perform(*a), LABEL.write_text(ROW))
        )
        assert "a.txt" in fails(f"{CONVERT} --overwrite --seed 1")["error"]
    assert "a.txt" in fails(f"{CONVERT} --resume --seed 1")["error"]
    assert LABEL.read_text() == ROW
    run(f"{CONVERT} --resume --overwrite --discard-edits --seed 1")
    assert LABEL.read_bytes() == written["labels/train/a.txt"]


def test_resume_mends_damage_beside_an_edit(written):
    LABEL.write_text(ROW)
    os.truncate(IMAGE, 0)
    os.truncate("out/images/train/b.jpg", 200)
    os.truncate("out/labels/train/b.txt", 9)
    os.truncate("out/yoloprep.json", 50)
    os.unlink("out/data.yaml")
    shutil.rmtree("out/images/val")
    replace_in("out/labels/val/c.txt", ROW.encode(), b"")  # as after a power cut
    for _ in range(2):
        assert run(f"{CONVERT} --resume")["status"] == "complete"
        assert files.contents("out") == written | {"labels/train/a.txt": ROW.encode()}
    assert "1 file: labels/train/a.txt." in fails(f"{CONVERT} --overwrite")["error"]


def test_resume_restores_a_missing_label(written):
    LABEL.unlink()
    run(f"{CONVERT} --resume")
    assert files.contents("out") == written


@pytest.fixture
def without_fingerprints(written):
    """As version 0.1.0 wrote it."""
    path = Path("out/.yoloprep/manifest.json")
    manifest = files.load_json(path)
    kept = ("format_version", "job", "folders", "files")
    path.write_text(json.dumps({key: manifest[key] for key in kept}))
    time.sleep(CLOCK_TICK)


@pytest.mark.usefixtures("without_fingerprints")
def test_an_untouched_older_output_is_replaced():
    run(f"{CONVERT} --overwrite --drop dog")
    assert LABEL.read_text() == ROW


@pytest.mark.usefixtures("without_fingerprints")
def test_edits_to_an_older_output_are_told_by_time_or_length():
    LABEL.write_text(ROW)
    assert "labels/train/a.txt" in fails(f"{CONVERT} --overwrite")["error"]
    copy_output()
    assert "labels/train/a.txt" in fails(f"{CONVERT} --overwrite")["error"]
