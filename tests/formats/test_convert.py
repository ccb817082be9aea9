"""Every direction, judged by the sample's own label files and by pycocotools."""

import itertools
import shutil
import xml.etree.ElementTree as ET
from pathlib import Path

import files
import numpy as np
import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from running import fails, finding, run

CAT = ("cat", (10, 20, 40, 60))
FORMATS = ("voc", "coco", "yolo")


def voc_boxes(folder):
    return {
        path.stem: sorted(
            (each.findtext("name"), *(float(edge.text) for edge in each.find("bndbox")))
            for each in ET.parse(path).iterfind("object")
        )
        for path in Path(folder).glob("Annotations/*.xml")
    }


def voc_splits(folder):
    return {p.stem: p.read_text().split() for p in Path(folder).glob("ImageSets/Main/*.txt")}


@pytest.mark.parametrize(("first", "second"), list(itertools.product(FORMATS, repeat=2)))
def test_every_direction_keeps_boxes_and_splits(sample, first, second):
    run(f"convert voc2{first} {sample}/voc -o a")
    run(f"convert {first}2{second} a -o b")
    run("convert auto2voc b -o c")
    assert voc_boxes("c") == voc_boxes(sample / "voc")
    assert voc_splits("c") == voc_splits(sample / "voc")


def test_both_forms_of_the_sample_give_the_same_labels(sample):
    run(f"convert voc2yolo {sample}/voc -o a")
    run(f"convert coco2yolo {sample}/coco -o b")
    assert files.rows("a") == files.rows("b")
    assert len(files.class_names("a")) == 20


@pytest.mark.parametrize("convention", ["raw", "devkit", "shift"])
def test_ten_round_trips_move_no_box(convention):
    boxes = [("cat", (1, 1, 333, 217)), ("dog", (17, 33.25, 18.5, 200)), ("dog", (3, 5, 7, 11))]
    files.voc("0", {"a.jpg": boxes}, size=(333, 217))
    for n in range(10):
        run(f"convert voc2yolo {n} -o y{n} --voc-coords {convention}")
        run(f"convert yolo2coco y{n} -o c{n}")
        run(f"convert coco2voc c{n} -o {n + 1} --voc-coords {convention}")
    assert voc_boxes("10") == {"a": sorted((name, *box) for name, box in boxes)}


@pytest.mark.parametrize("to", [*FORMATS, "darknet"])
def test_backgrounds_survive(to):
    files.yolo("in", {"train/a.jpg": "0 .5 .5 .2 .2", "train/b.jpg": "", "train/c.jpg": None})
    result = run(f"convert yolo2{to} in -o out")
    assert result["images"]["backgrounds"] == 2
    assert finding(result, "no-label-file")["file"].endswith("c.jpg")
    run("convert auto2yolo out -o back")
    assert [len(own) for own in files.rows("back").values()] == [1, 0, 0]


def average_precision(path, kind):
    truth = COCO(path)
    guesses = [{**each, "score": 1.0} for each in truth.dataset["annotations"]]
    scoring = COCOeval(truth, truth.loadRes(guesses), kind)
    scoring.evaluate()
    scoring.accumulate()
    scoring.summarize()
    return scoring.stats[0]


@pytest.mark.parametrize(("source", "kind"), [("voc", "bbox"), ("coco", "segm")])
def test_pycocotools_scores_our_coco_perfectly(sample, source, kind):
    run(f"convert {source}2coco {sample}/{source} -o out")
    paths = [f"out/annotations/instances_{split}.json" for split in ("train", "val")]
    assert [average_precision(path, kind) for path in paths] == [pytest.approx(1)] * 2
    ids = [each["id"] for path in paths for each in files.load_json(path)["annotations"]]
    assert ids == list(range(1, 80))


def test_coco_ids_can_match_a_trainers_predictions():
    files.coco("in/a.json", {"frame_a.jpg": [{"category_id": 7}], "012.jpg": []}, {7: "cat"})

    def ids(options):
        run(f"convert coco2coco in -o out --overwrite {options}")
        written = files.load_json("out/annotations/instances_train.json")
        return [each["id"] for each in written["images"] + written["categories"]]

    assert ids("") == [1, 2, 1]
    assert ids("--image-ids stem --category-ids 0") == ["12", "frame_a", 0]
    assert ids("--image-ids source --category-ids source") == [2, 1, 7]


def test_equal_stems_are_renamed_and_recorded():
    names = ["a/1.jpg", "b\\1.jpg", "a/1.png"]
    files.coco("in/all.json", {name: [{"bbox": [n, 0, 9, 9]}] for n, name in enumerate(names)})
    run("convert coco2yolo in -o out")
    renamed = files.load_json("out/yoloprep.json")["renamed"]
    assert len(renamed) == len(files.image_files("out")) == 3
    for name, source in renamed.items():
        assert Path("out/images/train", name).read_bytes() == Path(source).read_bytes()
        [(_, box)] = files.labels("out")[f"train/{Path(name).stem}"]
        assert box[0] == ["a/1.jpg", "b/1.jpg", "a/1.png"].index(source[-7:])


def test_names_in_any_alphabet():
    files.voc("café", {"사진 1.jpg": [CAT]})
    run("augment café -o données --flip")
    assert set(files.image_files("données")) == {"train/사진 1", "train/사진 1__aug1"}


def test_inputs_are_never_changed(sample):
    shutil.copytree(sample / "voc", "in")
    run("augment in -o out --images link")
    run("augment in -o out --images link --overwrite --seed 1")
    assert "overwrite" in fails("convert voc2voc in -o in --overwrite", 2)["error"]
    assert "overwrite" in fails("convert voc2voc in -o . --overwrite", 2)["error"]
    assert files.contents("in") == files.contents(sample / "voc")


@pytest.mark.parametrize(
    ("fit", "box"), [("letterbox", (6.4, 18.75, 25.6, 44.25)), ("stretch", (6.4, 16, 25.6, 48))]
)
def test_validation_size(fit, box):
    pixels = np.zeros((80, 100, 3), np.uint8)
    pixels[20:60, 10:40] = 255
    files.voc("in", {"val/a.png": [CAT, ("cat", (90, 70, 91, 71))]})
    files.image("in/val/a.png", pixels=pixels)
    run(f"convert voc2yolo in -o out --imgsz 64 --fit {fit} --image-format png")
    [(_, found), _] = files.labels("out", (64, 64))["val/a"]
    assert found == box
    ys, xs = np.nonzero(files.pixels("out/images/val/a.png")[..., 0] > 127)
    assert found == pytest.approx((xs.min(), ys.min(), xs.max() + 1, ys.max() + 1), abs=0.5)
