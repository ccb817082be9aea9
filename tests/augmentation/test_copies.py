"""What augment promises of the dataset as a whole, and which objects it keeps."""

from collections import Counter

import files
import numpy as np
import pytest
from running import codes, fails, run

import yoloprep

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


def shifted(*distances, **settings):
    """The summary and boxes after moving the image left by each distance in turn."""

    def step(distance):
        matrix = [[1, 0, -distance], [0, 1, 0], [0, 0, 1]]
        return yoloprep.scene_step(lambda scene, rng: scene.transformed(matrix))

    recipe = yoloprep.Recipe(originals=False, **settings)
    options = yoloprep.Options(jobs=1, overwrite=True, image_format="png")
    summary = yoloprep.augment("in", "out", recipe, options, steps=map(step, distances))
    return summary.objects.dropped, [
        box for _, box in files.labels("out", (500, 200))["train/a__aug1"]
    ]


def test_visibility_is_measured_against_the_whole_object():
    files.voc("in", {"a.png": [("cat", (0, 0, 100, 100))]}, (500, 200))
    assert shifted(50, 39) == ({}, [(0, 0, 11, 100)])
    assert shifted(70, 27) == ({"low-visibility": 1}, [])
    assert shifted(70, 27, min_visibility=0.02) == ({}, [(0, 0, 3, 100)])
    assert shifted(99, min_visibility=0) == ({"too-small": 1}, [])
    assert shifted(100) == ({"out-of-view": 1}, [])


def test_an_uncut_object_is_dropped_only_if_both_sides_are_small():
    files.voc("in", {"a.png": [("wire", (50, 9, 450, 10)), ("dust", (50, 50, 51, 51))]}, (500, 200))
    assert shifted(5) == ({"too-small": 1}, [(45, 9, 445, 10)])


def test_padding_is_grey_and_scraps_can_be_erased():
    files.voc("in", {"a.png": [("cat", (0, 0, 100, 100))]}, (500, 200))
    shifted(95, erase_dropped=True)
    pixels, source = files.pixels("out/images/train/a__aug1.png"), files.pixels("in/a.png")
    assert (pixels[:100, :5] == 114).all()
    assert (pixels[:, 405:] == 114).all()
    np.testing.assert_array_equal(pixels[:, 5:405], source[:, 100:])


def test_a_covered_object_is_judged_like_a_cut_one():
    files.voc("in", {"a.png": [("cat", (0, 0, 100, 80))], "b.png": []})
    run("augment in -o out --cutmix-prob 1 --copies 40 --min-visibility 0.7")
    outcomes = set()
    for made in files.provenance("out"):
        if "a__aug" in made["image"]:
            left, top, right, bottom = made["steps"]["cutmix"]["rect"]
            kept = len(files.rows("out")[made["image"][7:-4]])
            assert kept == ((right - left) * (bottom - top) <= 0.3 * 8000)
            outcomes.add(kept)
    assert outcomes == {0, 1}


def test_copy_paste_adds_the_mirrored_object():
    files.voc("in", {"a.png": [("cat", BOX)]})
    run("augment in -o out --copy-paste-share 1 --image-format png")
    assert files.labels("out")["train/a__aug1"] == [("cat", BOX), ("cat", (60, 20, 90, 60))]
    expected = files.pixels("in/a.png")
    expected[20:60, 60:90] = expected[20:60, 10:40][:, ::-1]
    np.testing.assert_array_equal(files.pixels("out/images/train/a__aug1.png"), expected)


def test_a_turned_disc_does_not_swell():
    angles = np.linspace(0, 2 * np.pi, 64, endpoint=False)
    disc = (100 + 50 * np.column_stack([np.cos(angles), np.sin(angles)])).ravel().tolist()
    for name, polygon in [("drawn", [disc]), ("bare", [])]:
        annotation = {"bbox": [50, 50, 100, 100], "segmentation": polygon}
        files.coco(f"{name}/a.json", {"a.jpg": [annotation]}, size=(200, 200))

    def widest(arguments):
        run(f"augment {arguments} -o out --overwrite --degrees 45 --copies 20")
        return max(row[3] * 200 for [row] in files.rows("out").values())

    assert widest("bare") > 135
    assert widest("drawn") < 100.1
    assert widest("bare --box-fit ellipse") < 100.1


def test_mirror_rules_hold_inside_mosaics():
    names = ["left_turn", "right_turn", "text", "cat"] * 3
    files.voc("in", {f"{name}-{n}.jpg": [(name, (0, 0, 100, 80))] for n, name in enumerate(names)})
    rules = "--flip-swap left_turn=right_turn --no-flip-classes text"
    keep_all = "--min-visibility 0 --min-size 0"
    run(f"augment in -o out --mosaic --flip --imgsz 64 --copies 3 {keep_all} {rules}")
    twins, mirrored = {"left_turn": "right_turn", "right_turn": "left_turn"}, set()
    for made in files.provenance("out"):
        expected = []
        for source in made["sources"]:
            name = source["name"].partition("-")[0]
            if source["matrix"][0] < 0:
                mirrored.add(name)
                name = twins.get(name, name)
            expected.append(name)
        assert [name for name, _ in files.labels("out")[made["image"][7:-4]]] == expected
    assert mirrored == {"left_turn", "right_turn", "cat"}


def test_balance_spends_the_same_copies_on_rare_classes():
    objects = [[("car", BOX), ("bus", BOX)]] * 3 + [[("car", BOX)]] * 97
    files.voc("in", {f"{n}.jpg": own for n, own in enumerate(objects)})
    result = run("augment in -o out --hsv --balance --max-reuse 25")
    assert result["images"]["new"] == 100
    counts = [(each["train_before"], each["train"]) for each in result["classes"]]
    assert counts == [(3, 78), (100, 200)]
    assert (
        max(Counter(made["sources"][0]["name"] for made in files.provenance("out")).values()) == 25
    )


def test_balance_counts_only_what_is_written():
    files.voc("in", {f"{n}.jpg": [("bus" if n < 4 else "car", BOX)] for n in range(20)})
    result = run("augment in -o out --hsv --balance --no-originals")
    assert [each["train"] for each in result["classes"]] == [10, 10]
    assert result["images"]["dropped"] == result["objects"]["dropped"] == {"not-sampled": 6}


def test_balance_takes_mirror_twins_together():
    names = ["left"] * 2 + ["right"] * 18 + ["bus"] * 10
    files.voc("in", {f"{n}.jpg": [(name, BOX)] for n, name in enumerate(names)})
    result = run("augment in -o out --hsv --flip --flip-swap left=right --balance")
    bus, left, right = (each["train"] for each in result["classes"])
    assert (bus, left + right) == (20, 40)


def test_classes_named_left_and_right_are_right_in_a_mirror():
    names = ["turnLeft", "turnRight", "keep left", "leftovers"]
    files.voc("in", {f"{n}.jpg": [(name, BOX)] for n, name in enumerate(names)})

    def mirrored(options):
        result = run(f"augment in -o out --overwrite --flip --no-originals {options}")
        return [name for [(name, _)] in files.labels("out").values()], codes(result)

    expected = ["turnRight", "turnLeft", "leftovers"]
    assert mirrored("") == (expected, {"never-mirrored", "no-new-copy"})
    assert mirrored("--flip-swap 'turnLeft=turnLeft,turnRight=turnRight,keep left=keep left'") == (
        names,
        set(),
    )


@pytest.mark.parametrize("command", ["augment --flip", "tile --size 100"])
def test_dropped_crowds_are_erased_but_for_kept_objects(command):
    crowd = {"bbox": [0, 0, 100, 30], "iscrowd": 1}
    files.coco("in/a.json", {"a.png": [crowd, {"bbox": [30, 20, 40, 40]}]})
    run(f"{command} in -o out --erase-dropped --image-format png")
    [made] = files.provenance("out")
    source = files.pixels("in/a.png")[:, :: -1 if "flip" in command else 1]
    expected = source.copy()
    expected[:30] = 114
    expected[20:60, 30:70] = source[20:60, 30:70]
    np.testing.assert_array_equal(files.pixels(f"out/{made['image']}"), expected)


def test_no_pixel_of_a_crowd_is_left_in_a_mix():
    crowd = {"bbox": [60, 10, 30, 30], "iscrowd": 1}
    files.coco("in/a.json", {f"{n}.png": [crowd, {"bbox": [5, 60, 9, 9]}] for n in range(4)})
    for n in range(4):
        picture = np.full((80, 100, 3), n, np.uint8)
        picture[12:38, 62:88] = 255
        files.image(f"in/{n}.png", pixels=picture)

    def brightest(options):
        steps = "--mosaic --cutmix --copy-paste --degrees 10 --imgsz 100 --copies 3"
        run(f"augment in -o out --overwrite {steps} --no-originals --image-format png {options}")
        return max(files.pixels(path).max() for path in files.image_files("out").values())

    assert (brightest(""), brightest("--erase-dropped")) == (255, 114)


def test_a_tile_that_shows_a_crowd_is_no_background():
    crowd = {"bbox": [110, 10, 50, 50], "iscrowd": 1}
    files.coco("in/a.json", {"a.png": [{}, crowd]}, size=(300, 100))
    run("tile in -o out --size 100 --overlap 0 --empty-share 0.9")
    assert set(files.rows("out")) == {"train/a__tile0_0", "train/a__tile200_0"}


def test_native_scale_never_shrinks():
    files.voc("in", {f"{n}.jpg": [] for n in range(4)}, (400, 300))
    run("augment in -o out --mosaic --native-scale --imgsz 64")
    assert {s["matrix"][0] for made in files.provenance("out") for s in made["sources"]} == {1}


def test_without_training_images_the_fix_is_named():
    files.voc("in", {"test/a.jpg": []})
    assert "--split" in fails("augment in -o out", 2)["error"]
    assert codes(run("augment in -o out --split 100")) == {"moved-to-train"}
