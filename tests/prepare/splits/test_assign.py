"""Splits hit their ratios, spread every class and never leak."""

import json
import shutil
from collections import Counter, defaultdict
from pathlib import Path

import files
import numpy as np
import pytest
from PIL import Image
from running import codes, fails, finding, run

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


def placed(folder):
    """The split of each stem."""
    return dict(reversed(name.split("/")) for name in files.rows(folder))


def animals(folder, numbers, extra=()):
    """Small images of three classes, one of them rare."""
    names = ["cat"] * 12 + ["dog"] * 7 + ["owl"]
    objects = {f"{n}.jpg": [(names[n % 20], BOX), *extra] for n in numbers}
    files.voc(folder, objects)


@pytest.mark.parametrize("seed", range(3))
def test_a_tenth_more_images_move_few_held_out_ones(seed):
    animals("in", range(300))
    run(f"convert voc2yolo in -o old --split 80/10/10 --seed {seed}")
    animals("in", range(300, 330))
    files.write("in/5.xml", files.voc_xml("5.jpg", [("owl", BOX)]))
    run(f"convert voc2yolo in -o new --split 80/10/10 --seed {seed}")
    held_out = {item for item in placed("old").items() if item[1] != "train"}
    assert len(held_out) == 60
    assert len(held_out & set(placed("new").items())) >= 54


@pytest.mark.parametrize("old_format", ["yolo", "coco", "voc", "darknet"])
def test_like_keeps_splits_and_class_ids(old_format):
    animals("in", range(40))
    run("convert voc2yolo in -o reference --split 60/20/20 --seed 5")
    run(f"convert voc2{old_format} in -o old --split 60/20/20 --seed 5")
    before = placed("reference")
    renamed = next(stem for stem, split in before.items() if split == "val")
    Path(f"in/{renamed}.jpg").rename("in/other.jpg")
    Path(f"in/{renamed}.xml").unlink()
    files.write("in/other.xml", files.voc_xml("other.jpg", [("cat", BOX)]))
    before["other"] = before.pop(renamed)
    animals("in", range(40, 60), extra=[("ant", (50, 10, 70, 30))])
    result = run("convert voc2yolo in -o out --like old")
    assert before.items() <= placed("out").items()
    assert result["images"]["splits"] == {"train": 36, "val": 12, "test": 12}
    assert files.class_names("out") == ["cat", "dog", "owl", "ant"]


def test_like_keeps_coco_category_ids():
    files.coco("old/a.json", {"a.jpg": [{"category_id": 7}]}, {3: "dog", 7: "cat"})
    files.voc("in", {"a.jpg": [("cat", BOX), ("ant", BOX)]})
    run("convert voc2coco in -o out --like old")
    categories = files.load_json("out/annotations/instances_train.json")["categories"]
    assert {each["name"]: each["id"] for each in categories} == {"dog": 3, "cat": 7, "ant": 8}


def test_like_warns_of_an_unrelated_dataset():
    animals("one", range(10))
    animals("two", range(10, 20))
    run("convert voc2yolo one -o old --split 50/50")
    assert "no-known-image" in codes(run("convert voc2yolo two -o out --like old"))


@pytest.mark.parametrize("again", ["--split 60/20/20", ""])
@pytest.mark.parametrize("has_rule", [True, False])
def test_overwrite_keeps_splits_and_class_ids_week_after_week(again, has_rule):
    animals("in", range(20))
    run("convert voc2yolo in -o out --split 60/20/20")
    if not has_rule:  # as version 0.1.0 wrote it
        record = files.load_json("out/yoloprep.json")
        del record["split_rule"]
        files.write("out/yoloprep.json", json.dumps(record))
    for week in (1, 2, 3):
        before = placed("out")
        animals("in", range(20 * week, 20 * week + 20), extra=[("ant", (50, 10, 70, 30))])
        result = run(f"convert voc2yolo in -o out --overwrite {again}")
        assert before.items() <= placed("out").items()
        assert files.class_names("out") == ["cat", "dog", "owl", "ant"]
    assert result["images"]["splits"] == {"train": 48, "val": 16, "test": 16}


@pytest.mark.parametrize("change", ["--split 50/50", "--split 60/20/20 --seed 1"])
def test_overwrite_splits_anew_when_asked(change):
    animals("in", range(40))
    run("convert voc2yolo in -o out --split 60/20/20")
    run(f"convert voc2yolo in -o out --overwrite {change}")
    run(f"convert voc2yolo in -o fresh {change}")
    assert placed("out") == placed("fresh")


def test_overwrite_with_another_dataset_inherits_nothing():
    animals("one", range(10))
    files.voc("two", {f"b{n}.jpg": [("bus", BOX)] for n in range(10)})
    run("convert voc2yolo one -o out --split 50/50")
    result = run("convert voc2yolo two -o out --overwrite")
    assert result["images"]["splits"] == {"train": 10}
    assert files.class_names("out") == ["bus"]


def test_new_frames_of_a_clip_join_it_in_a_rebuild():
    files.voc("in", {f"clip{n}/{n}_0.jpg": [("cat", BOX)] for n in range(10)})
    run("convert voc2yolo in -o out --split 50/50 --group-by '(clip.)/'")
    for frame in (1, 2):
        files.voc("in", {f"clip{n}/{n}_{frame}.jpg": [("cat", BOX)] for n in range(10)})
        run("convert voc2yolo in -o out --overwrite")
    assert all(len(own) == 1 for own in splits_by(lambda stem: stem[0]).values())


def test_images_that_leave_the_sources_held_out_splits_are_counted():
    files.yolo("in", {f"val/{n}.jpg": "0 .5 .5 .2 .2" for n in range(10)})
    assert (
        "8 images"
        in finding(run("convert yolo2yolo in -o out --split 80/20"), "moved-to-train")["message"]
    )


def test_folds_divide_all_but_the_test_split():
    animals("in", range(50))
    run("convert voc2yolo in -o base --split 60/20/20")
    test = {stem for stem, split in placed("base").items() if split == "test"}
    folds = []
    for index in range(4):
        run(f"convert yolo2yolo base -o fold{index} --fold {index}/4")
        splits = placed(f"fold{index}")
        assert {stem for stem in splits if splits[stem] == "test"} == test
        folds.append([stem for stem in splits if splits[stem] == "val"])
    assert list(map(len, folds)) == [10] * 4
    assert len({stem for fold in folds for stem in fold}) == 40


def with_resaved_twins():
    files.voc("in", {f"{n:02}_a.jpg": [("cat", BOX)] for n in range(20)})
    for n in range(20):
        coarse = np.random.default_rng(n).integers(0, 256, (10, 10, 3), np.uint8)
        Image.fromarray(coarse).resize((100, 80)).save(f"in/{n:02}_a.jpg")
        Image.open(f"in/{n:02}_a.jpg").resize((200, 160)).save(f"in/{n:02}_b.jpg", quality=60)
        files.write(f"in/{n:02}_b.xml", files.voc_xml(f"{n:02}_b.jpg", [("cat", BOX)], (200, 160)))


def test_near_duplicates_stay_together():
    with_resaved_twins()
    run("convert voc2yolo in -o out --split 50/50")
    assert all(len(own) == 1 for own in splits_by(lambda stem: stem[:2]).values())
    assert not codes(run("check out"))


def test_dedupe_keeps_the_larger_of_each_pair():
    with_resaved_twins()
    result = run("convert voc2yolo in -o out --dedupe")
    assert sorted(placed("out")) == [f"{n:02}_b" for n in range(20)]
    assert result["images"]["dropped"] == {"duplicate": 20}
    exact = run("convert voc2yolo in -o all --dedupe --duplicates identical")
    assert exact["images"]["written"] == 40


def test_a_renumbered_roboflow_version_is_not_taken_for_an_original():
    for split, stem, original in [("train", "1", "2"), ("val", "2", "3")]:
        files.image(f"in/{split}/{stem}.jpg")
        stated = f"{original}_jpg.rf.1f.jpg"
        files.write(f"in/{split}/{stem}.xml", files.voc_xml(stated, [("cat", BOX)]))
    assert "near-duplicate" not in codes(run("check in"))


def test_shares_that_known_images_rule_out_are_no_warning():
    animals("in", range(20))
    run("convert voc2yolo in -o old --split 50/50")
    result = run("convert voc2yolo in -o out --like old --split 90/10 --strict")
    assert any("50/50/0" in each["message"] for each in result["findings"])


@pytest.mark.parametrize("again", ["-o fold{0} --overwrite", "-o new{0} --like fold{0}"])
@pytest.mark.parametrize("added", [0, 1, 12])
def test_a_rebuilt_fold_keeps_its_images_and_the_folds_still_divide_all(again, added):
    animals("in", range(21))
    before = []
    for index in range(3):
        run(f"convert in --to yolo -o fold{index} --fold {index}/3")
        before.append(placed(f"fold{index}"))
    animals("in", range(21, 21 + added))
    in_val = Counter()
    for index in range(3):
        result = run(f"convert in --to yolo {again.format(index)} --fold {index}/3")
        after = placed(result["output"])
        assert before[index].items() <= after.items()
        in_val.update(stem for stem in after if after[stem] == "val")
    assert list(in_val.values()) == [1] * (21 + added)


def test_like_takes_the_shares_of_a_dataset_that_has_only_copies_in_train():
    animals("in", range(20))
    run("convert in --to yolo -o data --split 80/20")
    run("augment data -o more --hsv --copies 3 --no-originals")
    animals("in", range(20, 50))
    result = run("convert in --to yolo -o out --like more")
    assert result["images"]["splits"] == {"train": 40, "val": 10}


@pytest.mark.parametrize("command", ["convert --to yolo", "augment --hsv", "tile --size 64"])
def test_an_image_that_misses_some_rebuilds_returns_to_its_split(command):
    def originals():
        return {stem.partition("__")[0]: split for stem, split in placed("out").items()}

    animals("in", range(20))
    run(f"{command} in -o out --split 60/20/20")
    before = originals()
    animals("in", range(20, 60))
    for _ in range(2):
        run(f"{command} in -o out --overwrite --sample 10")
    run(f"{command} in -o out --overwrite")
    assert before.items() <= originals().items()
    assert not files.load_json("out/yoloprep.json")["absent"]


@pytest.mark.parametrize(
    ("to", "seed", "is_new"), [("yolo", 0, 0), ("yolo", 1, 1), ("crops", 0, 1)]
)
def test_it_is_said_when_overwrite_does_not_keep_the_split(to, seed, is_new):
    animals("in", range(10))
    run(f"convert in --to {to} -o out --split 80/20")
    result = run(f"convert in --to {to} -o out --split 80/20 --seed {seed} --overwrite")
    assert ("new-split" in codes(result)) == is_new


def test_overwrite_keeps_category_ids_but_not_those_of_another_format():
    def ids(options):
        return [each["id"] for each in run(f"convert in -o out --overwrite {options}")["classes"]]

    files.voc("in", {"a.jpg": [("cat", BOX), ("dog", BOX)]})
    assert ids("--to coco --category-ids 0") == [0, 1]
    files.voc("in", {"b.jpg": [("ant", BOX)]})
    assert ids("--to coco") == ids("--to coco") == ids("--to yolo") == [0, 1, 2]
    assert ids("--to coco") == [1, 2, 3]


@pytest.mark.parametrize(
    "option", ["--fold 0/3", "--split 60/20/20", "--split 80/10/10 --fold 1/3"]
)
def test_a_sample_can_be_resumed_and_then_made_whole(option):
    animals("in", range(40))
    run(f"convert in --to yolo -o whole {option}")
    for _ in range(2):
        run(f"convert in --to yolo -o out {option} --sample 15 --resume")
    run(f"convert in --to yolo -o out {option} --overwrite")
    assert placed("out") == placed("whole")
