"""YOLO outputs, as Ultralytics and the three Darknets take them."""

import re
from pathlib import Path

import files
import pytest
from running import codes, fails, finding, run

from yoloprep import cli

CAT_CATEGORY = {"name": "cat", "keypoints": ["nose", "tail"]}
CAT = ("cat", (10, 20, 40, 60))


def test_keypoint_names_are_written_by_class():
    wheel = {"name": "wheel", "keypoints": ["hub", "tip"], "skeleton": [[1, 2]]}
    points = {"keypoints": [15, 25, 2, 20, 30, 2]}
    files.coco(
        "in/a.json", {"a.jpg": [points, points | {"category_id": 2}]}, {1: CAT_CATEGORY, 2: wheel}
    )
    run("convert coco2yolo in -o out --task pose")
    assert files.description("out")["kpt_names"] == {0: ["nose", "tail"], 1: ["hub", "tip"]}
    assert files.description("out")["kpt_bones"] == {0: [], 1: [[0, 1]]}
    run("convert yolo2yolo out -o again")
    assert files.description("again") == files.description("out")


@pytest.mark.parametrize("images", ["copy", "none"])
def test_every_darknet_finds_its_labels(images):
    row = "0 0.500000 0.500000 0.200000 0.400000\n"
    files.yolo("in", {"train/a.jpg": row, "train/b.png": "", "val/c.jpg": row})
    run(f"convert yolo2darknet in -o out --images {images}")
    listed = Path("out/train.txt").read_text().split() + Path("out/val.txt").read_text().split()
    for image, expected in zip(listed, [row, "", row], strict=True):
        beside = Path("out", image).with_suffix(".txt")
        original = Path("out", image.replace("images", "labels", 1)).with_suffix(".txt")
        assert beside.read_text() == original.read_text() == expected
    result = run(f"convert darknet2yolo out -o back {'--images-dir in' * (images == 'none')}")
    assert result["objects"]["in_source"] == 2
    assert files.rows("back") == files.rows("in")
    assert not codes(result)


def test_a_correction_to_one_copy_of_a_darknet_label_is_not_passed_over():
    files.yolo("in", {"train/a.jpg": "0 0.5 0.5 0.2 0.4"})
    run("convert yolo2darknet in -o out")
    files.write("out/images/train/a.txt", "1 0.5 0.5 0.2 0.4")
    result = fails("convert darknet2yolo out -o back")
    assert "images/train/a.txt" in finding(result, "ambiguous-labels")["message"]
    run("convert darknet2yolo out/images -o back")
    assert files.rows("back") == {"train/a": [[1, 0.5, 0.5, 0.2, 0.4]]}


@pytest.mark.parametrize(
    ("splits", "serving"),
    [
        (["train"], {"train": "train"}),
        (["train", "test"], {"train": "train", "val": "test", "test": "test"}),
        (["val"], {"val": "val"}),
        (["test"], {"val": "test", "test": "test"}),
    ],
)
def test_no_image_serves_for_both_training_and_validation(splits, serving):
    files.voc("in", {f"{split}/{split}.jpg": [("cat", (10, 20, 40, 60))] for split in splits})
    run("convert voc2yolo in -o yolo")
    described = files.description("yolo")
    # Ultralytics wants the key `train` even where it only validates.
    expected = {"train": None} | {key: f"images/{split}" for key, split in serving.items()}
    assert {key: described[key] for key in described.keys() & {"train", "val", "test"}} == expected

    run("convert voc2darknet in -o darknet")
    rows = Path("darknet/obj.data").read_text().replace("valid =", "val =").splitlines()
    lists = [row for row in rows if row.endswith(".txt")]
    assert lists == [f"{key} = {split}.txt" for key, split in serving.items()]

    for out in ("yolo", "darknet"):
        result = run(f"convert {out}2coco {out} -o {out}-back")
        assert result["images"]["splits"] == dict.fromkeys(splits, 1)
        assert not codes(result)


@pytest.mark.parametrize(("to", "description"), [("yolo", "data.yaml"), ("darknet", "obj.data")])
def test_the_option_that_makes_a_val_split_is_named(to, description, capsys):
    files.voc("in", {f"{number}.jpg": [("cat", (10, 20, 40, 60))] for number in range(5)})
    command = f"convert voc2{to} in -o out --jobs 1"
    for options in ("", "--resume", "--overwrite --split 80/20"):
        assert cli.run(f"{command} {options}".split()) == 0
        last_line = capsys.readouterr().out.splitlines()[-1]
        comments = re.findall("^#.*", Path("out", description).read_text(), re.MULTILINE)
        lacks_val = "--split" not in options
        assert ("--split 80/20" in last_line) == lacks_val
        assert ("--split 80/20" in "".join(comments)) == lacks_val


def test_data_yaml_holds_no_path_and_names_stay_text():
    names = ["no", "1.0", "a: b", "<x> & 'y'", "猫", "#1", "null"]
    files.voc("in", {"a.jpg": [(name, (1, 2, 30 + n, 40)) for n, name in enumerate(names)]})
    for source, to in [("in", "yolo"), ("yolo", "voc"), ("voc", "coco"), ("coco", "darknet")]:
        run(f"convert auto2{to} {source} -o {to}")
    run("convert auto2yolo darknet -o out")
    assert files.class_names("out") == sorted(names)
    described = files.description("out")
    assert "path" not in described
    assert described["train"] == "images/train"


def test_darknet_lists_lead_to_images_and_labels():
    files.voc("in", {"train/raw.jpg.x.JPEG": [CAT], "val/b.jpg": []})
    run("convert voc2darknet in -o out")
    settings = dict(line.split(" = ") for line in Path("out/obj.data").read_text().splitlines())
    assert Path("out", settings["names"]).read_text() == "cat\n"
    for key in ("train", "valid"):
        [listed] = Path("out", settings[key]).read_text().splitlines()
        label = listed
        for old, new in [("images", "labels"), ("raw", "labels"), (".jpg", ".txt")]:
            label = label.replace(old, new, 1)
        assert Path("out", listed).is_file()
        assert Path("out", label).is_file()
