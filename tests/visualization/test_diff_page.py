"""The page of `diff -o`."""

import json
import re
from pathlib import Path

import files
import pytest
from browser import in_browser
from diffs import BOX, compare_voc, counts
from running import fails, run

import yoloprep


@pytest.mark.parametrize("side", ["old", "new"])
def test_the_page_stays_out_of_the_splits(side):
    for folder in ("old", "new"):
        files.yolo(folder, {"train/a.jpg": ""})
    assert "split" in fails(f"diff old new -o {side}/images/train/page.html", 2)["error"]
    run(f"diff old new -o {side}/page.html")


def test_labels_without_images_are_compared_and_shown():
    compare_voc([("cat", BOX)], [("dog", BOX)])
    for path in Path("new").glob("*.jpg"):
        path.unlink()
    assert counts(run("diff old new -o page.html")) == {"objects relabelled": 1}
    assert "is now dog" in Path("page.html").read_text()


def test_the_page_keeps_names_as_text():
    name = "<img src=x onerror=window.ran=1>\"'{{7}}"
    files.voc("<b>old", {f"{name}.jpg": [("cat", BOX)], "gone.jpg": []})
    files.voc("new", {f"{name}.jpg": [(f"</li>{name}", BOX)]})
    for _ in range(2):  # the second replaces the first
        yoloprep.diff("<b>old", "new", "page.html")
    page = Path("page.html").read_text()
    assert not re.search(r"""(src|href)=["'](?!data:|#)|url\(|@import""", page)
    assert str(Path.cwd()) not in page
    # Without its policy, the page may run the probe, and any script that a name slipped in.
    files.write("open.html", re.sub("<meta http-equiv.*>", "", page))
    line = json.dumps(f"cat at (10, 20, 40, 60) is now </li>{name}")
    script = f"""return {{
        ran: Boolean(window.ran),
        spills: document.documentElement.scrollWidth > innerWidth,
        title: document.querySelector("h1").textContent === "<b>old → new",
        line: document.querySelector("li.relabelled").textContent === {line},
        pictures: [...document.images].map((image) => image.naturalWidth > 0)}}"""
    expected = {"ran": False, "spills": False, "title": True, "line": True, "pictures": [True] * 3}
    assert in_browser("open.html", script, 500) == expected


def test_a_rare_change_is_shown_among_many():
    compare_voc([("cat", BOX)], [("dog", BOX)])
    files.voc("new", {f"{n}.jpg": [] for n in range(70)})
    run("diff old new -o page.html")
    page = Path("page.html").read_text()
    assert "is now dog" in page
    assert "60 of the 71 images" in page
