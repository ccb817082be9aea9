"""One class table for the whole run."""

import files
import pytest
from running import codes, fails, finding, run

import yoloprep

BOX = (10, 20, 40, 60)


def names_in(folder):
    return {key: [name for name, _ in own] for key, own in files.labels(folder).items()}


@pytest.mark.parametrize("ids", [(1, 12, 40), (0, 1, 2), ("a", "b", "c")])
def test_classes_are_numbered_from_the_files_own_categories(ids):
    categories = dict(zip(ids[::-1], "xyz", strict=True))
    files.coco("in/a.json", {"a.jpg": [{"category_id": id} for id in ids]}, categories)
    run("convert coco2yolo in -o out")
    assert files.class_names("out") == ["z", "y", "x"]
    assert [row[0] for row in files.rows("out")["train/a"]] == [0, 1, 2]


def test_splits_are_joined_by_name():
    files.coco("in/train/_annotations.json", {"a.jpg": [{}]}, {1: "cat", 2: "dog"})
    files.coco("in/val/_annotations.json", {"b.jpg": [{}]}, {1: "dog"})
    assert codes(run("convert coco2yolo in -o out")) == {"class-id-conflict"}
    assert names_in("out") == {"train/a": ["cat"], "val/b": ["dog"]}


def test_roboflows_parent_is_no_class_but_other_unused_ones_are():
    categories = {
        id: {"name": name, "supercategory": "animals" if id else "none"}
        for id, name in enumerate(["animals", "cat", "dog"])
    }
    files.coco("in/a.json", {"a.jpg": [{}]}, categories)
    assert codes(run("convert coco2yolo in -o out")) == {"parent-class"}
    assert files.class_names("out") == ["cat", "dog"]


def test_an_earlier_table_pins_the_indices():
    files.voc("in", {"b.jpg": [("dog", BOX)]})
    run("convert voc2yolo in -o first")
    files.voc("in", {"z.jpg": [("cat", BOX)]})
    run("convert voc2yolo in -o sorted")
    assert files.class_names("sorted") == ["cat", "dog"]
    result = fails("convert voc2yolo in -o out --classes first/data.yaml")
    assert finding(result, "unknown-class")["file"].endswith("z.xml")
    run("convert voc2yolo in -o out --classes dog,cat,unused")
    assert files.class_names("out") == ["dog", "cat", "unused"]
    assert names_in("out") == names_in("sorted")


@pytest.mark.parametrize("option", ["--names", "--classes"])
def test_a_class_list_that_was_cut_short(option):
    files.image("in/a.jpg")
    files.write("in/a.txt", "0 .5 .5 .1 .1\n1 .5 .5 .2 .2")
    files.write("in/classes.txt", "cat")
    assert finding(fails("convert yolo2yolo in -o out"), "unknown-class")["line"] == 2
    run(f"convert yolo2yolo in -o out {option} cat,dog")
    assert names_in("out") == {"train/a": ["cat", "dog"]}


def test_pinning_reorders_a_yolo_source_by_name():
    files.yolo("in", {"train/a.jpg": "0 .5 .5 .2 .2"})
    run("convert yolo2yolo in -o out --classes dog,cat")
    assert files.rows("out")["train/a"][0][0] == 1


def test_sources_merge_by_name():
    files.yolo("a", {"train/1.jpg": "0 .5 .5 .2 .2"}, ["cat"])
    files.yolo("b", {"train/1.jpg": "0 .5 .5 .2 .2"}, ["dog"])
    assert codes(run("convert auto2yolo a b -o out")) == {"renamed", "class-not-in-source"}
    assert names_in("out") == {"train/1": ["cat"], "train/1_2": ["dog"]}


@pytest.mark.parametrize(
    ("options", "classes", "labels"),
    [
        ("--rename Cat=cat", ["cat", "dog"], {"train/a": ["cat", "cat"], "train/b": ["dog"]}),
        ("--keep cat", ["cat"], {"train/a": ["cat"], "train/b": []}),
        ("--drop dog,Cat --emptied drop", ["cat"], {"train/a": ["cat"]}),
        (
            "--rename cat=dog,dog=cat --drop Cat",
            ["cat", "dog"],
            {"train/a": ["dog"], "train/b": ["cat"]},
        ),
    ],
)
def test_class_edits(options, classes, labels):
    files.voc("in", {"a.jpg": [("cat", BOX), ("Cat", (1, 2, 3, 4))], "b.jpg": [("dog", BOX)]})
    run(f"convert voc2yolo in -o out {options}")
    assert (files.class_names("out"), names_in("out")) == (classes, labels)


@pytest.mark.parametrize("option", ["--keep persn", "--drop persn", "--rename persn=x"])
def test_a_name_that_matches_nothing_gets_a_suggestion(option):
    files.voc("in", {"a.jpg": [("person", BOX)]})
    assert "did you mean 'person'" in fails(f"convert voc2yolo in -o out {option}", 2)["error"]


ROW = "0 .25 .5 .3 .5"


@pytest.mark.parametrize("own", [{"classes.txt": "dog\ncat"}, {"data.yaml": "names: [dog, cat]"}])
def test_in_a_merge_names_is_for_sources_without_a_list(own):
    for name, text in {"one/a.txt": ROW, "two/b.txt": ROW}.items():
        files.image(files.write(name, text).with_suffix(".jpg"))
    files.write(*(f"two/{name}" for name in own), *own.values())
    assert "own-class-list" in codes(run("convert auto2yolo one two -o out --names cat,dog"))
    assert names_in("out") == {"train/a": ["cat"], "train/b": ["dog"]}
    run("convert auto2yolo two -o alone --names cat,dog")
    assert names_in("alone") == {"train/b": ["cat"]}


def test_two_lists_in_different_orders_are_ambiguous():
    files.yolo("in", {"train/a.jpg": ROW}, names=("cat", "dog"))
    for harmless in ("cat", "chat\nchien"):
        files.write("in/labels/train/classes.txt", harmless)
        assert not codes(run("stats in"))
    files.write("in/labels/train/classes.txt", "dog\ncat")
    assert codes(fails("convert yolo2yolo in -o out")) == {"ambiguous-classes"}
    run("convert yolo2yolo in -o out --names in/labels/train/classes.txt")
    assert names_in("out") == {"train/a": ["dog"]}


@pytest.mark.parametrize(
    ("file", "text", "names"),
    [
        ("data.yaml", "names:\n  0:cat\n  1:hot dog", ["cat", "hot dog"]),
        ("classes.txt", "0 cat\n1 hot dog", ["cat", "hot dog"]),
        ("classes.txt", "0 stars\n1 star\n2 stars", ["0 stars", "1 star", "2 stars"]),
    ],
)
def test_numbers_are_told_from_names(file, text, names):
    files.image(files.write("in/a.txt", ROW).with_suffix(".jpg"))
    files.write(f"in/{file}", text)
    run("convert yolo2yolo in -o out")
    assert files.class_names("out") == names


@pytest.mark.parametrize("given", [{"rename": {"cat": "dog"}}, {"classes": {"cat", "dog"}}])
def test_names_in_a_set_or_mapping_are_refused(given):
    with pytest.raises(yoloprep.UsageError, match="a list of text"):
        yoloprep.Options(**given)


def test_two_unicode_forms_of_a_name_are_one_class():
    box = (10, 20, 40, 60)
    files.voc("in", {"a.jpg": [("caf\u00e9", box)], "b.jpg": [("cafe\u0301", box)]})
    run("convert in --to yolo -o out")
    assert files.class_names("out") == ["caf\u00e9"]


@pytest.mark.parametrize("again", ["-o old --overwrite", "-o new --like old"])
@pytest.mark.parametrize("option", ["--rename cat=pet", "--drop cat", "--keep dog"])
def test_a_class_option_that_is_forgotten_in_a_rebuild_is_named(again, option):
    box = (10, 20, 40, 60)
    files.voc("in", {"a.jpg": [("cat", box)], "b.jpg": [("dog", box)]})
    run(f"convert in --to yolo -o old {option}")
    repeated = run(f"convert in --to yolo {again} {option} --dry-run")
    assert "classes-changed" not in [each["code"] for each in repeated["findings"]]
    forgotten = run(f"convert in --to yolo {again}")
    assert option in finding(forgotten, "classes-changed")["message"]


def test_names_that_only_reorder_the_list_are_missed_in_a_rebuild():
    files.yolo("in", {"train/a.jpg": "0 .5 .5 .2 .2"}, names=["cat", "dog"])
    run("convert in --to yolo -o old --names dog,cat")
    assert "classes-changed" in codes(run("convert in --to yolo -o new --like old"))
    assert "classes-changed" not in codes(run("convert old --to yolo -o again --like old"))


@pytest.mark.parametrize("option", ["--drop cat", "--rename cat=dog", "--classes dog,cat"])
def test_a_class_that_is_merely_new_is_no_forgotten_option(option):
    files.voc("in", {"a.jpg": [("cat", BOX)], "b.jpg": [("dog", BOX)]})
    files.voc("more", {"c.jpg": [("ant", BOX)]})
    run(f"convert in --to yolo -o old {option}")
    assert "classes-changed" not in codes(run("convert old more --to yolo -o new --like old"))
