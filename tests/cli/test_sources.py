"""Lists of files on standard input."""

import json
import os
import subprocess

import files
import pytest
from running import process


@pytest.mark.parametrize("separator", ["\n", "\r\n", "\0"])
def test_files_can_be_listed_on_standard_input(separator):
    files.voc("in", {name: [("cat", (1, 2, 30, 40))] for name in ("a b.jpg", "x/c.jpg", "d.jpg")})
    listing = f"in/a b.xml{separator}in/x/c.xml{separator}"
    assert process("convert voc2yolo - -o out", input=listing).returncode == 0
    assert sorted(files.image_files("out")) == ["train/a b", "train/c"]


@pytest.mark.parametrize("search", ["", "-type f", "-name '*.xml'"])
def test_what_find_prints_on_its_way_is_no_source(search):
    files.voc("in", {"a.jpg": [("cat", (1, 2, 30, 40))], "x/b.jpg": []})
    os.mkdir("in/empty")
    for out in ("in/out", "in/out --resume", "other"):
        listing = subprocess.check_output(f"find in {search}", shell=True, text=True)
        result = json.loads(process(f"convert voc2voc - -o {out} --json", input=listing).stdout)
        assert (result["images"]["written"], result["objects"]["read"]) == (2, 1)
