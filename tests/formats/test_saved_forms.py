"""However a file was saved, it gives what the clean one gives."""

import codecs
import re
from pathlib import Path

import files
import pytest
from format_samples import CAT, SOURCES, build
from running import fails, finding, run

SAVES = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16-be": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "blank rows": lambda text: "\n" + text.replace("\n", "\n\n"),
    "stray spaces": lambda text: text.replace("\n", "  \n"),
    "no last newline": str.rstrip,
}
DIALECTS = [
    ("xml", lambda text: re.sub(r"</?\w+>", lambda tag: tag[0].upper(), text)),
    ("xml", lambda text: re.sub(r">([^<\n]+)<", r">\n  \1\n<", text)),
    ("xml", lambda text: text.replace("10.5", "10,5")),
    ("xml", lambda text: text.replace("a.jpg", "C:\\Photos\\A.JPG")),
    ("xml", lambda text: text.replace("<annotation>", '<annotation xmlns="urn:x">')),
    ("xml", lambda text: ('<?xml version="1.0" encoding="GBK"?>' + text).encode("gbk")),
    ("xml", lambda text: ('<?xml version="1.0" encoding="utf-8"?>' + text).encode("utf-16")),
    ("json", lambda text: re.sub(r"(?<= )([\d.]+)", r'"\1"', text)),
    ("json", lambda text: text.replace("10.5", '"10,5"')),
    ("json", lambda text: text.replace('"image_id": 1', '"image_id": 1.0')),
    ("json", lambda text: text.replace("a.jpg", " A.JPG ")),
    *(("label", lambda text, gap=gap: text.replace(" ", gap)) for gap in (",", ", ", "\t", ";")),
    ("label", lambda text: text.replace(".", ",")),
    ("label", lambda text: text.replace(".", ",").replace(" ", ";")),
    ("label", lambda text: "0.0 2.525e-1 5E-01 .295 +0.5"),
    ("yaml", lambda text: text.replace("names", "Names").replace("train", "TRAIN")),
    ("yaml", lambda text: text.replace("  0", "\t'0'").replace("1", '"1"')),
    ("yaml", lambda text: text.replace(": ", ":\xa0")),
    ("labelme", lambda text: text.replace("rectangle", " Rectangle")),
    ("classes", lambda text: "狗, dog"),
    ("classes", lambda text: "0: 狗\n1: dog"),
    ("split", lambda text: "A"),
    ("split", lambda text: "JPEGImages\\a.jpg"),
    ("list", lambda text: "D:\\work\\A.JPG"),
]


def assert_reads_as_clean():
    run("convert auto2yolo in -o out --strict")
    assert files.labels("out") == {"train/a": [CAT]}
    assert not Path("out/data.yaml").read_bytes().startswith(codecs.BOM_UTF8)


@pytest.mark.parametrize("save", SAVES)
@pytest.mark.parametrize("kind", SOURCES)
def test_every_save(kind, save):
    build(kind, SAVES[save])
    assert_reads_as_clean()


@pytest.mark.parametrize(("kind", "save"), DIALECTS)
def test_every_dialect(kind, save):
    build(kind, save)
    assert_reads_as_clean()


@pytest.mark.parametrize("kind", ["xml", "json", "yaml", "classes", "labelme", "cvat"])
def test_a_code_page_is_never_guessed(kind):
    build(kind, lambda text: text.encode("gbk"))
    assert "--encoding" in finding(fails("convert auto2yolo in -o out"), "bad-encoding")["remedy"]
    run("convert auto2yolo in -o out --encoding gbk")
    assert files.labels("out") == {"train/a": [CAT]}


def test_a_comma_that_could_be_either_is_refused():
    build("xml", lambda text: text.replace("10.5", "1,500"))
    assert "1500 or 1.500" in finding(fails("convert voc2yolo in -o out"), "bad-row")["message"]
