"""The report, as a browser shows it."""

import base64
import io
import json
import re
from pathlib import Path

import files
import numpy as np
from browser import in_browser
from PIL import Image
from running import run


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


def test_odd_boxes_lead_the_wall_and_charts_have_axes():
    ordinary = {f"{n}.jpg": [("cat", (20, 20, 50 + n, 50))] for n in range(7)}
    odd = {"y.jpg": [("cat", (10, 30, 90, 40))], "z.jpg": [("cat", (40, 40, 42, 42))]}
    files.voc("in", ordinary | odd)
    run("report in -o page.html")
    script = """
        const texts = (selector) =>
          [...document.querySelectorAll(selector)].map((each) => each.textContent);
        return [
          texts(".wall b"),
          texts(".wall figcaption").slice(0, 2),
          texts(".chart .axis").length,
          texts(".chart circle"),
          texts(".figures").join().includes("7×7")]"""
    expected = [["small", "wide"], ["z.jpg", "y.jpg"], 10, ["9 images of 100×80"], False]
    assert in_browser("page.html", script) == expected


def test_a_thumbnail_marks_the_faulty_box_alone():
    files.voc("in", {"a.png": [("cat", (10, 10, 30, 30)), ("cat", (70, 50, 70, 50))]})
    pixels = np.zeros((80, 100, 3), np.uint8)
    pixels[44:56, 64:76] = (0, 0, 255)
    files.image("in/a.png", pixels=pixels)
    run("report in -o page.html")
    data = re.search(r'class="example".*?base64,([^"]+)', Path("page.html").read_text(), re.S)[1]
    red, _, blue = np.array(Image.open(io.BytesIO(base64.b64decode(data))), int).T
    assert red[98:102, 98:102].mean() > 150
    assert blue[80:90, 110:120].mean() > 200


def test_a_report_without_objects_or_usable_images():
    files.voc("empty", {"a.jpg": []})
    files.voc("bad", {"a.jpg": [("cat", (1, 2, "1e30", 40))]})
    for name, words in (("empty", "1 image with none"), ("bad", "Must be fixed")):
        run(f"report {name} -o page.html")
        assert words in Path("page.html").read_text()
