"""The registry names every format once, and a new format needs nothing else."""

import subprocess
import sys
from pathlib import Path

import pytest
from pycocotools.coco import COCO

import yoloprep
from yoloprep import formats
from yoloprep.formats.coco.writer import CocoWriter
from yoloprep.formats.layout import Layout


@pytest.mark.parametrize("name", formats.READABLE)
def test_a_reader_has_the_name_of_its_own_entry(name):
    reader = formats.reader_for(name)
    assert formats.reader_for(reader.name) is reader


@pytest.mark.parametrize("name", formats.WRITABLE)
def test_a_writer_makes_its_marker(name, sample):
    yoloprep.convert(f"{sample}/voc", "out", name)
    assert Path("out", formats.writer_for(name).MARKER).exists()


def test_the_registry_loads_no_numpy():
    code = "import sys, yoloprep.formats; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_misspelt_format_gets_a_suggestion(sample):
    with pytest.raises(yoloprep.UsageError, match="--from cannot be 'cocoa'; did you mean 'coco'"):
        yoloprep.read(f"{sample}/coco", yoloprep.Options(source_format="cocoa"))


class FolderPerSplit(CocoWriter):
    LAYOUT = Layout(images="{split}", index="{split}/labels.json", split_names={"val": "valid"})
    MARKER = "train"


def test_a_new_layout_needs_no_new_writing_code(sample, monkeypatch):
    monkeypatch.setattr("yoloprep.api.writing.writer_for", lambda name: FolderPerSplit)
    yoloprep.convert(f"{sample}/voc", "out", "folders", yoloprep.Options(jobs=1))
    for split, count in (("train", 18), ("valid", 6)):
        names = {image["file_name"] for image in COCO(f"out/{split}/labels.json").imgs.values()}
        assert len(names) == count
        assert names == {path.name for path in Path("out", split).glob("*.jpg")}
