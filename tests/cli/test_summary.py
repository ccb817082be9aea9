"""The summary ends with the way to start a trainer, where the output is ready for one."""

import shlex

import pytest
from running import run

from yoloprep import cli


def test_the_last_line_can_be_pasted(sample, capsys):
    assert cli.run(["convert", f"{sample}/voc", "--to", "yolo", "-o", "my data"]) == 0
    words = shlex.split(capsys.readouterr().out.splitlines()[-1])
    assert words == ["yolo", "detect", "train", "data=my data/data.yaml", "model=yolo26n.pt"]


@pytest.mark.parametrize(
    ("to", "off"),
    [
        ("yolo", "mosaic=0"),
        ("darknet", "mosaic=0"),
        ("rfdetr", "aug_config={}"),
        ("yolox", "mosaic_prob 0"),
    ],
)
def test_only_augment_turns_the_trainers_augmentation_off(sample, to, off):
    augmented = run(f"augment {sample}/voc --to {to} -o more --flip --sample 8")
    converted = run(f"convert {sample}/voc --to {to} -o out")
    assert off in " ".join(augmented["training"]["lines"])
    assert off not in " ".join(converted["training"]["lines"])


@pytest.mark.parametrize("to", ["yolo", "rfdetr"])
@pytest.mark.parametrize(
    "option", ["--dry-run", "--images none", "--split 100/0", "--shard 0/2", "-o a.zip"]
)
def test_no_command_is_given_that_would_fail(sample, to, option):
    assert run(f"convert {sample}/voc --to {to} -o out {option}")["training"] is None


@pytest.mark.parametrize(("split", "is_said"), [("80/0/20", True), ("80/10/10", False)])
def test_it_is_said_when_test_serves_as_val(sample, capsys, split, is_said):
    assert cli.run(["convert", f"{sample}/voc", "--to", "yolo", "-o", "out", "--split", split]) == 0
    assert ("test images also serve as val" in capsys.readouterr().out) == is_said
