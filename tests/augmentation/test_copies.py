"""What augment promises of the dataset as a whole."""

from collections import Counter

import files
import pytest
from running import codes, fails, run

BOX = (10, 20, 40, 60)


@pytest.mark.parametrize("to", ["yolo", "voc", "coco"])
def test_the_result_is_originals_plus_exactly_the_copies(sample, to):
    run(f"convert voc2yolo {sample}/voc -o plain")
    run(f"augment {sample}/voc -o out --mosaic --mixup --copies 2 --imgsz 96 --to {to}")
    run("convert auto2yolo out -o back")
    plain, back = files.contents("plain", "yoloprep.json"), files.contents("back")
    assert plain.items() <= back.items()
    made = Counter(name.partition("__aug")[0] for name in files.rows("back") if "__aug" in name)
    assert made == {name: 2 for name in files.rows("plain") if name.startswith("train/")}
    provenance = files.provenance("out")
    assert len(provenance) == 36
    assert all(files.Path("out", each["image"]).is_file() for each in provenance)
    assert {f"train/{s['name'][:-4]}" for each in provenance for s in each["sources"]} == set(made)


def test_no_originals_leaves_val_alone(sample):
    result = run(f"augment {sample}/voc -o out --flip --no-originals")
    assert (result["images"]["splits"], result["images"]["new"]) == ({"train": 18, "val": 6}, 18)


def test_augmenting_again_takes_new_numbers():
    files.voc("in", {"a.jpg": []})
    run("augment in -o once --flip")
    assert run("augment once -o twice --hsv")["images"]["written"] == 4
    assert len(files.image_files("twice")) == 4


def test_adding_a_step_changes_no_other_steps_draws(sample):
    run(f"augment {sample}/voc -o a --mosaic --imgsz 64")
    run(f"augment {sample}/voc -o b --mosaic --imgsz 64 --hsv")
    run(f"augment {sample}/voc -o c --mosaic --imgsz 64 --seed 1")
    assert files.rows("a") == files.rows("b") != files.rows("c")


def test_native_scale_never_shrinks():
    files.voc("in", {f"{n}.jpg": [] for n in range(4)}, (400, 300))
    run("augment in -o out --mosaic --native-scale --imgsz 64")
    assert {s["matrix"][0] for made in files.provenance("out") for s in made["sources"]} == {1}


def test_without_training_images_the_fix_is_named():
    files.voc("in", {"test/a.jpg": []})
    assert "--split" in fails("augment in -o out", 2)["error"]
    assert codes(run("augment in -o out --split 100")) == {"moved-to-train"}
