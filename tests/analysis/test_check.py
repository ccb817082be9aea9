import shutil
from pathlib import Path

import files
from PIL import Image, ImageOps
from running import codes, fails, finding, process, run

ROW = "0 .5 .5 .2 .2\n"


def test_a_clean_dataset_passes():
    files.yolo("in", {"train/a.jpg": ROW, "val/b.jpg": ROW})
    assert run("check in --strict")["findings"] == []


def test_every_fault_is_found_in_one_pass():
    texts = {
        "train/repeat.jpg": ROW * 2,
        "train/stray.jpg": ROW + "7 .5 .5 .2 .2",
        "train/unlabelled.jpg": None,
        "train/cut.jpg": ROW,
        "train/scored.jpg": "1 .5 .5 .2 .2 .9",
        "train/tiny.jpg": ROW,
        "val/twin.jpg": ROW,
    }
    files.yolo("in", texts, ["cat", "Cat "])
    files.write("in/labels/train/orphan.txt", ROW)
    files.write("in/images/train/cut.jpg", Path("in/images/train/cut.jpg").read_bytes()[:900])
    files.image("in/images/train/tiny.jpg", (9, 50))
    shutil.copy("in/images/train/repeat.jpg", "in/images/val/twin.jpg")
    findings = fails("check in")["findings"]
    assert {(f["code"], Path(f["file"] or "").name, f["line"]) for f in findings} == {
        ("repeated-row", "repeat.txt", 2),
        ("unknown-class", "stray.txt", 2),
        ("no-label-file", "unlabelled.jpg", None),
        ("bad-image", "cut.jpg", None),
        ("trainer-rejects", "scored.txt", 1),
        ("trainer-rejects", "tiny.jpg", None),
        ("missing-image", "orphan.txt", None),
        ("split-leak", "repeat.jpg", None),
        ("similar-classes", "", None),
        ("class-missing", "", None),
    }
    assert all(each["remedy"] for each in findings)


def test_near_duplicates_across_splits(sample):
    run(f"convert voc2yolo {sample}/voc -o in")
    assert "near-duplicate" not in codes(run("check in"))
    first, second = map(Image.open, sorted(Path("in/images/train").iterdir())[:2])
    first.resize((200, 150)).save("in/images/val/smaller.jpg", quality=40)
    ImageOps.mirror(second).save("in/images/val/mirror.jpg")
    found = [f["file"] for f in run("check in")["findings"] if f["code"] == "near-duplicate"]
    assert sorted(Path(file).stem for file in found) == ["mirror", "smaller"]


def test_an_image_that_only_decoding_shows_to_be_bad():
    files.voc("in", {"a.png": [], "b.png": []})
    content = Path("in/a.png").read_bytes()
    files.write("in/a.png", content[:100] + bytes(200) + content[300:])
    for command in ("check in", "augment in -o out --flip"):
        assert finding(fails(command), "bad-image")["file"].endswith("a.png")
    assert run("augment in -o out --mosaic --skip-bad")["images"]["written"] == 2


def test_many_findings_of_a_kind_stay_readable():
    files.yolo("in", {"train/a.jpg": ROW * 10_001})
    printed = process("check in")
    assert printed.returncode == 0
    assert "(repeated-row, 10,000 times)" in printed.stdout
    assert len(printed.stdout.splitlines()) < 10
    assert len(run("check in")["findings"]) == 10_000
