"""Help and completion."""

import os

import pytest
from running import process

import yoloprep

COMMANDS = ["convert", "tensorize", "augment", "tile", "check", "stats", "preview", "report"]


def test_version_and_help_need_no_heavy_library():
    assert yoloprep.__version__ in process("--version").stdout
    printed = process("augment --help", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    assert "click" in printed.stderr
    assert "numpy" not in printed.stderr


@pytest.mark.parametrize("command", ["", *COMMANDS])
def test_every_help_has_examples(command):
    assert f"Examples:\n    yoloprep {command}" in process(f"{command} --help").stdout


def test_completion():
    variables = {"COMP_WORDS": "yoloprep convert voc2y", "COMP_CWORD": "2"}
    environment = os.environ | variables | {"_YOLOPREP_COMPLETE": "bash_complete"}
    assert process("", env=environment).stdout.split() == ["plain,voc2yolo", "plain,voc2yolox"]
