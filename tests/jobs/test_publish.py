"""A new dataset replaces yoloprep's own files, and no others."""

import files
from running import attempt, fails, run


def test_overwrite_removes_what_is_stale_and_nothing_else(sample):
    run(f"augment {sample}/voc -o out --flip")
    mine = {"notes.txt": b"1", "images/train/mine.jpg": b"2", "runs/best.pt": b"3"}
    for name, content in (mine | {"labels/train.cache": b"stale"}).items():
        files.write(f"out/{name}", content)
    assert "--overwrite" in fails(f"convert voc2yolo {sample}/voc -o out", 2)["error"]
    run(f"convert voc2yolo {sample}/voc -o out --overwrite")
    run(f"convert voc2yolo {sample}/voc -o fresh")
    assert files.contents("out") == files.contents("fresh") | mine


def test_a_users_file_is_never_replaced(sample):
    files.write("out/data.yaml", "mine")
    code, result = attempt(f"convert voc2yolo {sample}/voc -o out --overwrite")
    assert (code, "data.yaml" in result["error"]) == (1, True)
    assert files.contents("out") == {"data.yaml": b"mine"}
