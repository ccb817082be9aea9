"""What a source holds out stays held out, however the source is named or says so."""

import json
import shutil
from pathlib import Path

import files
import pytest
from running import codes, fails, finding, process, run

CAT = ("cat", (10, 20, 40, 60))
ROW = "0 .25 .5 .3 .5\n"
HEADING = "filename,class,xmin,ymin,xmax,ymax"
BOX = '<box label="cat" xtl="10" ytl="20" xbr="40" ybr="60"/>'


def part(folder, stem, kind="voc"):
    """Write a dataset of one image, which states no held-out split."""
    name = f"{stem}.jpg"
    files.image(f"{folder}/images/{name}" if kind == "yolo" else f"{folder}/{name}")
    objects = {"bbox": [[10, 20, 30, 40]], "category": ["cat"]}
    coco = json.dumps(files.coco_json({name: [{}]}, {1: "cat"}))
    contents = {
        "voc": {f"{stem}.xml": files.voc_xml(name, [CAT])},
        "coco": {"_annotations.coco.json": coco},
        "coco called train": {"instances_train.json": coco},
        "csv": {"_annotations.csv": f"{HEADING}\n{name},cat,10,20,40,60\n"},
        "hf": {"metadata.jsonl": json.dumps({"file_name": name, "objects": objects})},
        "yolo": {f"labels/{stem}.txt": ROW},
        "yolo called train": {f"{stem}.txt": ROW, "train.txt": name},
    }
    for file, content in contents[kind].items():
        files.write(f"{folder}/{file}", content)


def table(path, splits):
    """Write a table with a split column, from each image's stem and cell."""
    rows = [f"{stem}.jpg,cat,10,20,40,60,{split}" for stem, split in splits.items()]
    files.write(path, "\n".join([f"{HEADING},split", *rows]))
    for stem in splits:
        files.image(Path(path).with_name(f"{stem}.jpg"))


def cvat(images, meta=""):
    """Write a CVAT file, from each image's stem and further attributes."""
    body = "".join(
        f'<image name="{stem}.jpg" width="100" height="80" {more}>{BOX}</image>'
        for stem, more in images.items()
    )
    files.write("in/annotations.xml", f"<annotations><meta>{meta}</meta>{body}</annotations>")
    for stem in images:
        files.image(f"in/images/{stem}.jpg")


def written(arguments):
    run(f"convert {arguments} --to yolo -o out")
    return sorted(files.image_files("out"))


@pytest.mark.parametrize(
    "kind", ["voc", "coco", "coco called train", "csv", "hf", "yolo", "yolo called train"]
)
def test_split_folders_keep_their_splits_as_sources(kind):
    for folder, stem in [("train", "a"), ("valid", "b"), ("test", "c")]:
        part(f"in/{folder}", stem, kind)
    assert written("in/train in/valid in/test") == ["test/c", "train/a", "val/b"]


@pytest.mark.parametrize(
    ("folders", "named", "expected"),
    [
        ("in/train in/valid", "in/valid", "val/b"),
        ("in/train in/valid", "in/valid/_annotations.coco.json", "val/b"),
        ("in/val in/test", "in/test", "test/b"),
        ("in/train in/dev", "in/dev", "val/b"),
        ("in/train in/held_out", "in/held_out", "test/b"),
        ("in/cars-train in/cars-val", "in/cars-val", "val/b"),
        ("in/train/x in/val/y", "in/val/y", "val/b"),
        ("one/train two/test", "one/train two/test", "test/b train/a"),
        ("in/other in/test", "in/test", "train/b"),
        ("in/other in/test", "in/other in/test", "train/a train/b"),
        ("in/train in/crash_test", "in/crash_test", "train/b"),
        ("in/train in/dev/cats", "in/dev/cats", "train/b"),
    ],
)
def test_a_name_gives_a_split_only_beside_another(folders, named, expected):
    for folder, stem in zip(folders.split(), "ab", strict=True):
        part(folder, stem, "coco")
    assert written(named) == expected.split()


@pytest.mark.parametrize("inside", ["", "export"])
@pytest.mark.parametrize(
    ("named", "expected"),
    [("train.zip test.tar.gz", ["test/b", "train/a"]), ("test.tar.gz", ["test/b"])],
)
def test_an_archive_is_named_for_its_split(inside, named, expected):
    part(f"one/{inside}", "a")
    part(f"two/{inside}", "b")
    shutil.make_archive("train", "zip", "one")
    shutil.make_archive("test", "gztar", "two")
    assert written(named) == expected


def test_a_source_keeps_its_own_split_folders():
    part("train", "x")
    part("test/train", "a")
    part("test/val", "b")
    assert written("test") == ["train/a", "val/b"]


def test_an_output_is_no_split_beside_its_source():
    part("test", "a")
    run("convert test --to yolo -o train")
    assert written("test") == ["train/a"]


def test_a_held_out_source_is_trained_on_only_when_asked():
    part("in/train", "a")
    part("in/valid", "b")
    assert "--split" in fails("augment in/valid -o more", 2)["error"]
    assert "There are no training images" in process("convert in/valid --to coco -o held").stdout
    assert written("in/valid --split 100/0") == ["train/b"]


@pytest.mark.parametrize("kind", ["hf", "voc", "yolo"])
@pytest.mark.parametrize(
    ("folders", "expected"),
    [
        ("train dev", "train/a val/b"),
        ("train holdout", "test/b train/a"),
        ("train Held-Out", "test/b train/a"),
        ("dev/train dev/dev", "train/a val/b"),
        ("cats/train dev/dogs", "train/a train/b"),
        ("dev other", "train/a train/b"),
    ],
)
def test_dev_and_holdout_folders(kind, folders, expected):
    for folder, stem in zip(folders.split(), "ab", strict=True):
        part(f"in/{folder}", stem, kind)
    assert written("in") == expected.split()


def test_a_dev_table_beside_a_train_table_is_val():
    for name, stem in [("train", "a"), ("dev", "b")]:
        files.image(f"in/{stem}.jpg")
        files.write(f"in/{name}.csv", f"{HEADING}\n{stem}.jpg,cat,10,20,40,60\n")
    assert written("in") == ["train/a", "val/b"]


@pytest.mark.parametrize("folder", ["in", "in/ImageSets/Main"])
def test_a_dev_list_beside_a_train_list_is_val(folder):
    files.voc("in", {"a.jpg": [CAT], "b.jpg": [CAT]})
    files.write(f"{folder}/train.txt", "a\n")
    files.write(f"{folder}/dev.txt", "b\n")
    assert written("in") == ["train/a", "val/b"]


def test_dev_and_holdout_cells():
    table("in/all.csv", {"a": "train", "b": "dev", "c": "holdout", "d": "held_out"})
    assert written("in --strict") == ["test/c", "test/d", "train/a", "val/b"]


@pytest.mark.parametrize(("cell", "said"), [("1", "the split '1'"), ("", "a blank split")])
def test_an_unknown_split_is_left_out_unless_images_are_split_anew(cell, said):
    table("in/all.csv", {"a": "train", "b": cell})
    result = run("convert in --to yolo -o left")
    assert list(files.image_files("left")) == ["train/a"]
    assert result["objects"]["dropped"] == {"not-in-split": 1}
    assert finding(result, "unknown-split")["message"] == f"gives 1 image {said}"
    fails("convert in --to yolo -o strict --strict")
    assert written("in --split 100/0 --strict") == ["train/a", "train/b"]


@pytest.mark.parametrize(("name", "split"), [("all", "train"), ("val", "val")])
def test_cells_of_which_none_names_a_split_are_passed_over(name, split):
    table(f"in/{name}.csv", {"a": "1", "b": ""})
    assert written("in --strict") == [f"{split}/a", f"{split}/b"]


def test_cvat_subsets():
    subsets = {"a": "Train", "b": "dev", "c": "holdout", "d": "default", "e": "extra"}
    cvat({stem: f'subset="{subset}"' for stem, subset in subsets.items()})
    assert codes(run("convert in --to yolo -o out")) == {"unknown-split", "not-in-split"}
    assert sorted(files.image_files("out")) == ["test/c", "train/a", "train/d", "val/b"]


@pytest.mark.parametrize("tag", ["task", "job"])
def test_cvat_images_take_the_subset_of_their_task(tag):
    cvat({"a": "", "b": 'subset="val"'}, f"<{tag}><id>7</id><subset>Test</subset></{tag}>")
    assert written("in") == ["test/a", "val/b"]


def test_cvat_images_take_the_subset_of_their_task_in_a_project():
    tasks = "<task><id>1</id></task><task><id>2</id><subset>Test</subset></task>"
    cvat({"a": 'task_id="1"', "b": 'task_id="2"'}, f"<project><tasks>{tasks}</tasks></project>")
    assert written("in") == ["test/b", "train/a"]
