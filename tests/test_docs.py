"""The manual's commands run, and its generated pages are current."""

import json
import re
import runpy
import shutil
from collections import Counter, defaultdict
from pathlib import Path

import distributed
import files
import numpy as np
import pytest
from manual import ROOT, follow
from running import run

from yoloprep.formats import FORMATS, READABLE, WRITABLE

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BOX = (10, 20, 40, 60)


def test_generated_pages_are_current():
    for path, text in runpy.run_path(ROOT / "docs/generate.py")["pages"]().items():
        assert path.read_text() == text, "run python docs/generate.py"


def anchors(page):
    """The names that GitHub gives the headings of a page."""
    prose = re.sub(r"```.*?```", "", page.read_text(), flags=re.S)
    headings = re.findall(r"^#+ (.*)", prose, re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.is_file()
        assert not anchor or anchor in anchors(target)


def test_the_readme(sample):
    shutil.copytree(sample, "sample_data")
    follow("README.md")
    assert len(files.provenance("out")) == 18
    assert files.pixels("docs/sample.jpg").shape == files.pixels(ROOT / "docs/sample.jpg").shape


def test_the_tables_of_formats_match_the_registry():
    formats, outputs = (ROOT / "docs/formats.md").read_text().split("## Outputs\n")
    rows = re.findall(r"^\| `(\w+)` \| (.+?) \| (.+?) \|", formats, re.M)
    assert sorted(name for name, _, _ in rows) == sorted(FORMATS)
    assert {name for name, read, _ in rows if read == "yes"} == set(READABLE)
    assert {name for name, _, written in rows if written == "yes"} == set(WRITABLE)
    assert sorted(re.findall(r"^\| `(\w+)` \|", outputs, re.M)) == sorted(WRITABLE)


@pytest.mark.parametrize(
    "page", ["batch", "formats", "reading", "report", "shapes", "splits", "tensors"]
)
def test_the_examples_of_a_page_run(sample, page):
    shutil.copytree(sample, "sample_data")
    follow(f"docs/{page}.md")


def test_the_trainers_page(sample):
    shutil.copytree(sample, "sample_data")
    follow("docs/trainers.md")
    assert all(Path(name).is_dir() for name in ("data/valid", "more/val2017", "small/images"))


def test_the_python_page(sample, monkeypatch):
    shutil.copytree(sample, "sample_data")
    monkeypatch.syspath_prepend(Path.cwd())
    follow("docs/python.md")
    assert all({"squeeze", "tint"} <= made["steps"].keys() for made in files.provenance("squeezed"))
    rows = files.rows("mine")
    for made in files.provenance("mine"):
        new, factor = made["image"][7:-4], abs(made["sources"][0]["matrix"][0])
        widths = [[row[3] for row in rows[key]] for key in (new, new.removesuffix("__aug1"))]
        assert 0.6 <= factor <= 0.9
        assert widths[0] == pytest.approx(np.multiply(widths[1], factor), abs=1e-5)


def test_the_training_page(sample):
    shutil.copytree(sample, "sample_data")
    names = follow("docs/training.md")
    assert names["batch"].images.shape == (2, 320, 320, 3)
    assert names["sample"].name == "scene_01__aug3"


def test_the_recipes_for_ones_own_data(sample):
    shutil.copytree(sample / "voc", "photos")
    run("convert auto2yolo photos -o data --split 80/10/10")
    for heading in re.findall(
        r"## (More.*|Small.*|Only.*)", (ROOT / "docs/recipes.md").read_text()
    ):
        follow("docs/recipes.md", heading)
    assert all(files.rows(out) for out in ("balanced", "tiles", "some"))
    for task in "01":
        follow(
            "docs/recipes.md", "A Slurm array", SLURM_ARRAY_TASK_ID=task, SLURM_ARRAY_TASK_COUNT="2"
        )
    addresses = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=1, threads_per_worker=2, **addresses) as cluster:
        follow("docs/recipes.md", "A Dask cluster", SCHEDULER=cluster.scheduler_address)
    assert files.load_json("shard1.json")["status"] == "complete"
    assert files.contents("nightly") == files.contents("clustered")


def test_the_tutorial():
    page = "docs/tutorial.md"
    steps = re.findall(r"^## (\d\. .*)", (ROOT / page).read_text(), re.M)
    check, convert, look, _train, audit, rebuild, augment = steps

    def label(stem, name):
        files.image(f"photos/{stem}.jpg")
        files.write(f"photos/{stem}.xml", files.voc_xml(f"{stem}.jpg", [(name, BOX)]))

    for n in range(20):
        label(f"old{n}", "cat" if n % 2 else "dog")
    for step in check, convert, look:
        follow(page, step)
    before = files.labels("data")
    val = [key.removeprefix("val/") for key in before if key.startswith("val/")]
    assert (len(before), len(val)) == (20, 4)
    assert Path("sheet.jpg").is_file() and Path("report.html").is_file()

    # In place of training: a model that finds every label, and one more object in one photo.
    predictions = [
        {
            "image_id": stem,
            "file_name": f"{stem}.jpg",
            "category_id": int(files.rows("data")[f"val/{stem}"][0][0]) + 1,
            "bbox": [10, 20, 30, 40],
            "score": 0.9,
        }
        for stem in val
    ]
    predictions.append(predictions[0] | {"bbox": [60, 20, 30, 40]})
    files.write("runs/detect/scored/predictions.json", json.dumps(predictions))
    follow(page, audit)
    assert [stem for stem in val if f"{stem}.jpg" in Path("audit.html").read_text()] == val[:1]

    for n in range(5):
        label(f"new{n}", "ant")
    follow(page, rebuild)
    assert before.items() < files.labels("week2").items()
    assert files.rows("data") == files.rows("week2")
    assert files.class_names("data") == ["cat", "dog", "ant"]
    assert "new0" in Path("changes.html").read_text()

    follow(page, augment)
    assert len(files.provenance("more")) == 3 * len(list(Path("week2/images/train").iterdir()))


def test_the_yolov1_recipe(sample):
    shutil.copytree(sample / "voc", "VOCdevkit/VOC2007")
    names = follow("docs/recipes.md", "YOLOv1 on VOC")
    assert (names["inputs"].shape, names["targets"].shape) == ((8, 3, 448, 448), (54, 7, 7, 30))
    np.testing.assert_array_equal(names["classes"].sum(axis=-1), names["present"])


def test_three_sources_become_one_dataset():
    files.write("model/data.yaml", "names: [person, bus, car]")
    for n in range(30):
        files.image(f"phone/IMG_{n}.JPG", (80, 100), orientation=6)
        files.write(f"phone/IMG_{n}.xml", files.voc_xml(f"IMG_{n}.JPG", [("Car", BOX)]))
    categories = {
        id: {"name": name, "supercategory": "things" if id else "none"}
        for id, name in enumerate(["things", "car", "person"])
    }
    copies = {f"shot{n // 2}_jpg.rf.{n}f.jpg": [{"category_id": 2}] for n in range(40)}
    files.coco("roboflow/train/_annotations.coco.json", copies, categories)
    box = '<box label="bus" xtl="10" ytl="20" xbr="40" ybr="60"/>'
    frames = [f"clip{clip}/frame_000{n}.jpg" for clip in range(10) for n in range(3)]
    for frame in frames:
        files.image(f"cvat/images/{frame}")
    listed = "".join(
        f'<image name="{frame}" width="100" height="80">{box}</image>' for frame in frames
    )
    files.write("cvat/annotations.xml", f"<annotations>{listed}</annotations>")

    follow("docs/recipes.md", "Three sources, one dataset")

    assert files.class_names("merged") == ["person", "bus", "car"]
    splits, expected = defaultdict(set), {"IMG_": "car", "shot": "person", "clip": "bus"}
    for key, labels in files.labels("merged").items():
        split, stem = key.split("/")
        assert labels == [(expected[stem[:4]], BOX)]
        splits[re.match(r"\D+\d+", stem)[0]].add(split)
    assert [len(own) for own in splits.values()] == [1] * 60
    assert Counter(key.split("/")[0] for key in files.rows("merged")) == {
        "train": 80,
        "val": 10,
        "test": 10,
    }
    record = json.loads(Path("merged/yoloprep.json").read_text())
    assert record["renamed"]["clip1_frame_0001.jpg"].endswith("clip1/frame_0001.jpg")
    assert all(each["val"] and each["test"] for each in record["classes"])
