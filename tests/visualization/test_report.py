"""preview, stats and report."""

import json
import os
import re
from pathlib import Path

import files
import numpy as np
import pytest
from browser import in_browser
from running import fails, process, run

from yoloprep.visualization.draw import class_colour
from yoloprep.visualization.fonts import font_for

BOX = (10, 20, 40, 60)


def test_stats():
    train = [("cat", BOX), ("dog", (12, 22, 38, 58)), ("cat", (90, 70, 91, 79))]
    files.voc("in", {"train/a.jpg": train, "train/b.jpg": [], "val/c.jpg": [("cat", BOX)]})
    result = run("stats in")
    assert result["images"] == {"train": 2, "val": 1}
    assert result["backgrounds"] == {"train": 1, "val": 0}
    assert [(c["objects"], c["images"]) for c in result["classes"]] == [
        ({"train": 2, "val": 1}, {"train": 1, "val": 1}),
        ({"train": 1, "val": 0}, {"train": 1, "val": 0}),
    ]
    assert result["spreads"]["box_width"]["median"] == 28
    assert (result["tiny_share"], result["grid_loss_share"]) == (0.25, 0.25)
    assert run("stats in --imgsz 1280")["tiny_share"] == 0
    assert re.search(r"0 cat +2 +1 +3", process("stats in").stdout)


def test_preview_draws_each_box_where_it_is():
    files.voc("in", {"a.png": [("cat", BOX)]})
    files.image("in/a.png", pixels=np.zeros((80, 100, 3), np.uint8))
    run("preview in -o single")
    pixels = files.pixels("single/train_a.jpg")
    ys, xs = np.nonzero(np.abs(pixels - np.array(class_colour("cat"))).max(axis=2) < 70)
    scale = pixels.shape[1] / 100
    assert np.array([xs.min(), xs.max(), ys.max()]) / scale == pytest.approx([10, 40, 60], abs=0.3)


def test_other_alphabets_have_letters_of_their_own():
    shapes = {bytes(font_for(letter, 20).getmask(letter)) for letter in "猫狗ЖЯ\U0010fffd"}
    assert len(shapes) == 5


def test_preview_filters_and_is_seeded(sample):
    def shown(options):
        return run(f"preview {sample}/voc -o sheet.png {options}")["shown"]

    run(f"convert voc2yolo {sample}/voc -o yolo")
    labels = files.labels("yolo")
    dogs = [f"{key}.jpg" for key, own in labels.items() if "dog" in dict(own)]
    assert shown("--class dog") == dogs
    assert shown("--in-split val") == [f"{key}.jpg" for key in labels if key.startswith("val")]
    assert shown(f"--name {Path(dogs[0]).stem}") == dogs[:1]
    assert shown("--count 3") == shown("--count 3") != shown("--count 3 --seed 1")


@pytest.mark.parametrize("command", ["preview in -o in/a.jpg", "report in -o mine.html"])
def test_a_users_file_is_not_drawn_over(command):
    files.voc("in", {"a.jpg": []})
    files.write("mine.html", "mine")
    before = files.contents(".")
    fails(command, 2)
    assert files.contents(".") == before


def test_previewing_a_recipe_writes_only_the_sheet(sample):
    shown = run(f"augment {sample}/coco --mosaic --task segment --preview sheet.jpg")["shown"]
    assert os.listdir() == ["sheet.jpg"]
    run(f"augment {sample}/coco --mosaic --task segment -o out")
    assert len(shown) == 8
    assert {f"train/{name}" for name in shown} <= set(files.rows("out"))


def test_the_report_works_in_a_browser(sample):
    run(f"augment {sample}/voc -o in --mosaic --mixup")
    run("report in -o page.html")
    script = """
        const count = (selector) => document.querySelectorAll(selector).length;
        const choose = (id, text) => {
          const menu = document.getElementById(id);
          menu.value = [...menu.options].find((option) => option.text === text).value;
          menu.dispatchEvent(new Event("change"));
          const figures = [...document.querySelectorAll(".gallery figure")];
          return figures.filter((figure) => figure.offsetHeight).length;
        };
        return {
          broken: [...document.images].filter((image) => !image.naturalWidth).length,
          spills: document.documentElement.scrollWidth > innerWidth,
          families: count(".family dl") > 0 && count(".family figure img") > count(".family"),
          shown: [choose("split", "val"), choose("split", "all"), choose("class", "dog")],
        };"""
    dogs = sum("dog" in dict(own) for own in files.labels("in").values())
    expected = {"broken": 0, "spills": False, "families": True, "shown": [6, 42, dogs]}
    assert in_browser("page.html", script, 500) == expected
    page = Path("page.html").read_text()
    assert not re.search(r"""(src|href)=["'](?!data:|#)|url\(|@import""", page)
    assert str(sample) not in page


def test_names_stay_text_and_faults_get_thumbnails():
    name = "<img src=x onerror=window.ran=1>\"'"
    files.voc("in", {f"{name}.jpg": [(f"</script>{name}", (1, 2, 300, 40))]})
    files.write("in/broken.xml", "<annotation><b")
    run("report in -o page.html")
    script = f"""return [
        Boolean(window.ran),
        document.querySelector("#classes td").textContent.endsWith({json.dumps(name)}),
        document.querySelectorAll("#findings img").length,
        document.querySelectorAll("#findings .badge.error").length]"""
    assert in_browser("page.html", script) == [False, True, 1, 1]


def test_the_report_says_when_it_sampled(sample, monkeypatch):
    monkeypatch.setattr("yoloprep.api.report._MAX_DECODED", 5)
    run(f"report {sample}/voc -o page.html")
    assert "a sample of 5 of 24 images" in Path("page.html").read_text()
