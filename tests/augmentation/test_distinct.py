"""No picture is written twice."""

from itertools import combinations

import files
import numpy as np
import pytest
from running import codes, finding, run


def assert_distinct(folder, by=0):
    pictures = [files.pixels(path).astype(int) for path in files.image_files(folder).values()]
    for first, second in combinations(pictures, 2):
        assert first.shape != second.shape or np.abs(first - second).mean() > by


@pytest.mark.parametrize(
    ("options", "distinct"),
    [
        ("--flip", 1),
        ("--fliplr 0.01", 1),
        ("--flip --imgsz 64", 1),
        ("--grey", 1),
        ("--blur", 3),
        ("--flip --flipud 0.5 --rot90", 7),
        ("--flip --hsv", 9),
    ],
)
def test_each_outcome_is_written_once(options, distinct):
    files.voc("in", {"a.png": []})
    result = run(f"augment in -o out --copies 9 --image-format png {options}")
    assert result["images"]["new"] == distinct
    assert_distinct("out")
    if distinct < 9:
        assert finding(result, "repeated-copies")["message"].startswith(f"{distinct} of its 9")
    else:
        assert not codes(result)


def test_different_steps_that_give_the_same_pixels_count_once():
    files.voc("in", {"grey.png": [], "symmetric.png": []})
    colour = files.pixels("in/grey.png")
    files.image("in/grey.png", pixels=colour[..., [0, 0, 0]])
    files.image("in/symmetric.png", pixels=np.maximum(colour, colour[:, ::-1]))
    result = run("augment in -o out --flip --channel-swap --copies 3 --image-format png")
    assert result["images"]["new"] == 2
    assert_distinct("out")


def test_any_division_of_the_job_and_a_dry_run_agree():
    files.voc("in", {f"{n}.png": [("cat", (10, 20, 40, 60))] for n in range(3)})
    command = "augment in --flip --hsv-h 0.004 --hsv-s 0 --hsv-v 0 --copies 8 --image-format png"
    whole = run(f"{command} -o whole")
    assert whole["images"]["new"] == 3 * 5  # three hues each way round, less the original
    assert_distinct("whole")
    for shard in (3, 1, 4, 0, 2):
        run(f"{command} -o shards --shard {shard}/5")
    assert files.contents("shards") == files.contents("whole")
    dry = run(f"{command} -o dry --dry-run")
    for part in ("images", "objects", "findings"):
        assert dry[part] == whole[part]


@pytest.mark.parametrize(("options", "written"), [("--flip", 2), ("--flip --flipud 0.5", 4)])
def test_earlier_copies_in_the_source_are_not_repeated(options, written):
    files.voc("in", {f"{n}.jpg": [] for n in range(3)})
    run("augment in -o once --flip")
    assert run(f"augment once -o twice --copies 3 {options}")["images"]["written"] == 3 * written
    assert_distinct("twice", by=5)
