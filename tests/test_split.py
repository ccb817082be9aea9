"""Splits hit their ratios, spread every class and never leak."""

import shutil
from collections import Counter, defaultdict

import files
import pytest
from running import fails, run

BOX = (10, 20, 40, 60)


def splits_by(key):
    found = defaultdict(set)
    for name in files.rows("out"):
        split, stem = name.split("/")
        found[key(stem)].add(split)
    return found


@pytest.mark.parametrize("seed", range(3))
def test_ratios_are_hit_and_a_rare_class_is_in_every_split(seed):
    objects = [[("car", BOX), ("bus", BOX)]] * 3 + [[("car", BOX)]] * 87 + [[]] * 10
    files.voc("in", {f"{n}.jpg": own for n, own in enumerate(objects)})
    result = run(f"convert voc2yolo in -o out --split 80/10/10 --seed {seed}")
    assert result["images"]["splits"] == {"train": 80, "val": 10, "test": 10}
    assert [result["classes"][0][split] for split in ("train", "val", "test")] == [1, 1, 1]
    backgrounds = Counter(name.split("/")[0] for name, own in files.rows("out").items() if not own)
    assert backgrounds == {"train": 8, "val": 1, "test": 1}


def test_the_seed_decides_the_split(sample):
    for out, seed in [("a", 1), ("b", 1), ("c", 2)]:
        run(f"convert voc2yolo {sample}/voc -o {out} --split 50/50 --seed {seed}")
    assert files.rows("a") == files.rows("b") != files.rows("c")


@pytest.mark.parametrize("kind", ["identical", "roboflow", "ours", "group-by"])
def test_relatives_stay_together(kind):
    twins = {"roboflow": ["_jpg.rf.1f", "_jpg.rf.2e"], "ours": [""]}.get(kind, ["_a", "_b"])
    files.voc("in", {f"{n:02}{twin}.jpg": [("cat", BOX)] for n in range(20) for twin in twins})
    for n in range(20) if kind == "identical" else ():
        shutil.copy(f"in/{n:02}_a.jpg", f"in/{n:02}_b.jpg")
    if kind == "ours":
        run("augment in -o more --flip")
    options = "--group-by '^(..)_'" * (kind == "group-by")
    run(f"convert auto2yolo {'more' if kind == 'ours' else 'in'} -o out --split 50/50 {options}")
    splits = Counter(tuple(own) for own in splits_by(lambda stem: stem[:2]).values())
    assert splits == {("train",): 10, ("val",): 10}


def test_splitting_comes_before_augmenting(sample):
    run(f"augment {sample}/voc -o out --mosaic --mixup --split 50/25/25 --imgsz 64")
    split_of = splits_by(str)
    lenders = {s["name"][:-4] for made in files.provenance("out") for s in made["sources"]}
    assert len(lenders) == 12
    assert all(split_of[name] == {"train"} for name in lenders)


@pytest.mark.parametrize("options", ["--split 80/30", "--split x", "--split 50/50 --group-by '('"])
def test_wrong_splits_are_usage_errors(sample, options):
    assert (
        options.split()[-2] in fails(f"convert voc2yolo {sample}/voc -o out {options}", 2)["error"]
    )
