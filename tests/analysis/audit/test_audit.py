"""The scores, suspects and page of `audit`."""

import json
from pathlib import Path

import files
import numpy as np
import pytest
from browser import in_browser
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from running import codes, fails, process, run

BBOX = [10, 10, 30, 30]
AUDIT = "audit in/a.json --predictions found.json"


def result(image, category=1, bbox=BBOX, score=0.9):
    return {"image_id": image, "category_id": category, "bbox": bbox, "score": score}


def with_four_faults(dog="dog"):
    """Twelve images, of which the first four have one fault each."""
    images = {f"i{n}.jpg": [{"bbox": BBOX, "category_id": 1}] for n in range(1, 13)}
    images["i1.jpg"] = []
    images["i2.jpg"][0]["category_id"] = 2
    images["i3.jpg"][0]["bbox"] = [21, 10, 30, 30]
    images["i4.jpg"].append({"bbox": [60, 40, 30, 30], "category_id": 1})
    files.coco("in/a.json", images, {1: "cat", 2: dog})
    files.write("found.json", json.dumps([result(n) for n in range(1, 13)]))


def test_each_kind_of_fault_is_found_and_nothing_else():
    with_four_faults()
    audit = run(AUDIT)
    assert {(each["image"], each["kind"], *each["box"]) for each in audit["suspects"]} == {
        ("i1.jpg", "missing", 10, 10, 40, 40),
        ("i2.jpg", "wrong-class", 10, 10, 40, 40),
        ("i3.jpg", "misplaced", 21, 10, 51, 40),
        ("i4.jpg", "unsupported", 60, 40, 90, 70),
    }
    scores = [each["score"] for each in audit["suspects"]]
    assert scores == sorted(scores, reverse=True)
    assert audit["confusions"] == [{"labelled": "dog", "predicted": "cat", "count": 1}]


def test_the_list_of_images_feeds_convert():
    with_four_faults()
    listed = process(f"{AUDIT} --list").stdout
    converted = process("convert auto2yolo - -o out", input=listed)
    assert converted.returncode == 0, converted.stderr
    assert set(files.rows("out")) == {f"train/i{n}" for n in range(1, 5)}


def test_a_prediction_in_a_crowd_is_no_suspect():
    files.coco("in/a.json", {"a.jpg": [{"bbox": [0, 0, 100, 80], "iscrowd": 1}]}, {1: "cat"})
    files.write("found.json", json.dumps([result(1)]))
    assert run(AUDIT)["suspects"] == []


@pytest.mark.parametrize("seed", range(3))
def test_scores_equal_those_of_pycocotools(seed):
    rng = np.random.default_rng(seed)
    images = {}
    found = []
    for image in range(1, 9):
        images[f"i{image}.jpg"] = []
        for _ in range(6):
            bbox = rng.uniform(8, 35, 4)
            category = int(rng.choice([3, 7]))
            label = {"bbox": bbox.tolist(), "category_id": category, "area": 100}
            images[f"i{image}.jpg"].append(label | {"iscrowd": int(rng.random() < 0.1)})
            for _ in range(3):
                near = (bbox + rng.uniform(-4, 4, 4)).tolist()
                guess = int(rng.choice([category, category, 3, 9]))
                found.append(result(image, guess, near, round(rng.random(), 1)))
    files.coco("in/a.json", images, {3: "cat", 7: "dog", 9: "fox"})
    files.write("found.json", json.dumps(found))
    truth = COCO("in/a.json")
    reference = COCOeval(truth, truth.loadRes("found.json"), "bbox")
    reference.evaluate()
    reference.accumulate()
    reference.summarize()
    audit = run(AUDIT)
    assert [audit["map"], audit["map50"]] == pytest.approx(reference.stats[:2], abs=1e-9)
    assert audit["classes"][2]["map"] is None


ROW = "1 0.25 0.3125 0.3 0.375"
LABELS = {"train/001.jpg": ROW, "val/002.jpg": ROW, "val/003.jpg": ROW}


@pytest.mark.parametrize("category", [1, 2])
def test_stems_without_zeros_and_ids_from_0_or_1(category):
    files.yolo("in", LABELS)
    files.write("found.json", json.dumps([result(2, category), result(3, category)]))
    audit = run("audit in --predictions found.json")
    assert (audit["images"], audit["map"], audit["suspects"]) == (2, pytest.approx(1), [])
    assert "training-images" not in codes(audit)
    run("convert auto2yolo in --predictions found.json -o out")
    assert [name for name, _ in files.labels("out")["val/002"]] == ["dog"]


def test_an_image_without_a_file_of_rows_had_nothing_found():
    files.yolo("in", LABELS)
    files.write("found/002.txt", f"{ROW} 0.9")
    assert run("audit in --predictions found")["map"] == pytest.approx(51 / 101)
    assert run("audit in --predictions found --unpredicted skip")["map"] == pytest.approx(1)
    files.write("found/001.txt", f"{ROW} 0.9")
    assert "training-images" in codes(run("audit in --predictions found"))


@pytest.mark.parametrize(
    "found", [[result(9)], [result(2), result(9)], [result(2, 5)], [result(2), result(3, 5)], []]
)
def test_predictions_that_match_nothing_are_an_error(found):
    files.yolo("in", LABELS)
    files.write("found.json", json.dumps(found))
    assert "internal" not in fails("audit in --predictions found.json")["error"]


def test_rows_without_confidences_are_refused():
    files.yolo("in", LABELS)
    files.write("found/002.txt", ROW)
    assert "save_conf" in fails("audit in --predictions found", 2)["error"]


def test_another_class_order_is_refused_until_it_is_given():
    files.yolo("in", {f"val/{n}.jpg": f"{n % 2}{ROW[1:]}" for n in range(20)})
    for n in range(20):
        files.write(f"found/{n}.txt", f"{1 - n % 2}{ROW[1:]} 0.9")
    assert "--classes" in fails("audit in --predictions found")["error"]
    assert run("audit in --predictions found --classes dog,cat")["map"] == pytest.approx(1)


def test_a_list_converts_without_labels():
    files.image("photos/002.jpg")
    files.write("list/found.json", json.dumps([result(2, 2) | {"file_name": "002.jpg"}]))
    command = "convert auto2yolo list/found.json --images-dir photos -o out"
    assert "--names" in fails(command, 2)["error"]
    run(f"{command} --names cat,dog")
    [[(name, box)]] = files.labels("out").values()
    assert (name, list(box)) == ("dog", [10, 10, 40, 40])


def test_the_page_filters_suspects_and_keeps_names_as_text():
    with_four_faults(dog="<img src=x onerror=window.ran=1>")
    for _ in range(2):  # the second replaces the first
        run(f"{AUDIT} -o page.html")
    assert str(Path.cwd()) not in Path("page.html").read_text()
    script = """
        const choose = (id, value) => {
            const select = document.getElementById(id);
            select.value = value;
            select.dispatchEvent(new Event("change"));
            const shown = document.querySelectorAll("figure:not([hidden])");
            return [...shown].map((figure) => figure.dataset.kind);
        };
        return [
            Boolean(window.ran),
            document.documentElement.scrollWidth > innerWidth,
            [...document.images].map((image) => image.naturalWidth > 0),
            choose("kind", "missing"),
            choose("kind", "").length,
            choose("class", "1")]"""
    expected = [False, False, [True] * 4, ["missing"], 4, ["wrong-class"]]
    assert in_browser("page.html", script, 500) == expected


@pytest.mark.parametrize(("name", "warns"), [("train", True), ("all", False)])
def test_a_lone_split_is_training_data_only_if_it_is_named_so(name, warns):
    files.coco(f"in/{name}.json", {"a.jpg": [{"bbox": BBOX}]}, {1: "cat"})
    files.write("found.json", json.dumps([result(1)]))
    audit = run(f"audit in/{name}.json --predictions found.json")
    assert ("training-images" in codes(audit)) == warns


def test_a_list_is_read_however_it_was_saved():
    with_four_faults()
    clean = run(AUDIT)
    text = json.dumps(files.load_json("found.json"), indent=1).replace("\n", "\r\n")
    for encoding in ("utf-8-sig", "utf-16"):
        files.write("found.json", text.encode(encoding))
        assert run(AUDIT) == clean
