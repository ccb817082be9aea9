"""Options that pick some of the images, or some of the objects."""

from collections import Counter

import files
import pytest
from running import fails, run

BOX = (10, 20, 40, 60)
SMALL = (50, 20, 54, 60)


@pytest.fixture(autouse=True)
def source():
    objects = {
        "day/a1.jpg": [("cat", BOX), ("dog", SMALL)],
        "day/b1.jpg": [("cat", BOX)],
        "night/a2.jpg": [("dog", SMALL)],
    }
    files.voc("in", objects)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--name 'a*'", "a1 a2"),
        ("--name DAY/", "a1 b1"),
        ("--name b1 --name a2", "a2 b1"),
        ("--name 'a?.jpg' --exclude 'night/*'", "a1"),
        ("--class dog", "a1 a2"),
    ],
)
def test_filters_pick_images_with_all_their_labels(options, expected):
    result = run(f"convert voc2yolo in -o out {options}")
    counts = {"a1": 2, "b1": 1, "a2": 1}
    found = {name[6:]: len(rows) for name, rows in files.rows("out").items()}
    assert found == {stem: counts[stem] for stem in expected.split()}
    assert result["images"]["dropped"] == {"not-chosen": 3 - len(found)}
    assert files.class_names("out") == ["cat", "dog"]


def test_the_faults_of_an_excluded_image_do_not_count():
    files.write("in/night/a2.jpg", b"no image")
    assert run("convert voc2yolo in -o out --exclude night --strict")["images"]["written"] == 2


def test_min_box_drops_thin_objects():
    assert run("convert voc2yolo in -o out --min-box 5")["objects"]["dropped"] == {"min-box": 2}
    assert files.rows("out")["train/a2"] == []
    assert not run("convert voc2yolo in -o all --min-box 4")["objects"]["dropped"]


@pytest.mark.parametrize("size", ["20", "25%"])
def test_a_sample_keeps_the_shares_of_splits_and_classes(size):
    texts = {
        f"{'val' if n < 16 else 'train'}/{n}.jpg": f"{int(n % 16 == 0)} .5 .5 .2 .2"
        for n in range(80)
    }
    files.yolo("many", texts)
    for out, seed in (("a", 0), ("b", 0), ("c", 1)):
        run(f"convert yolo2yolo many -o {out} --sample {size} --seed {seed}")
    rows = files.rows("a")
    assert rows == files.rows("b") != files.rows("c")
    assert Counter(name.split("/")[0] for name in rows) == {"train": 16, "val": 4}
    assert {name.split("/")[0] for name, own in rows.items() if own[0][0] == 1} == {"train", "val"}


@pytest.mark.parametrize(
    "options", ["--sample 0", "--sample 120%", "--sample x", "--fold 5/5", "--fold 0/1", "--name z"]
)
def test_wrong_values_are_usage_errors(options):
    assert options.split()[0] in fails(f"convert voc2yolo in -o out {options}", 2)["error"]
