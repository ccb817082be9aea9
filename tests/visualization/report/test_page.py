"""The report, as a browser shows it."""

import json
import re
from pathlib import Path

import files
from browser import in_browser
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
