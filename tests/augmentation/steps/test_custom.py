"""Users' own steps."""

import textwrap
from pathlib import Path

import files
import numpy as np
import pytest
from running import process

import yoloprep


@pytest.fixture(autouse=True)
def _source(_in_empty_folder):
    files.voc("in", {"a.png": [("cat", (10, 20, 40, 60))], "b.png": []})


def test_a_step_from_the_command_line_is_seeded():
    files.write("mine.py", "def noise(image, rng):\n    return rng.permuted(image, axis=2)\n")
    for jobs in (1, 2):
        assert process(f"augment in -o {jobs} --step mine:noise --jobs {jobs} --copies 2").stdout
    assert files.contents("1") == files.contents("2")
    first, second = (files.pixels(f"1/images/train/a__aug{n}.jpg") for n in (1, 2))
    assert (first != second).any()


@pytest.mark.parametrize(
    ("step", "words"),
    [(lambda image, rng: np.rot90(image), "scene_step"), (lambda *_: 1 / 0, "Zero")],
)
def test_a_step_that_goes_wrong_is_explained(step, words):
    with pytest.raises(yoloprep.YoloprepError, match=words):
        yoloprep.augment("in", "out", yoloprep.Recipe(), yoloprep.Options(jobs=1), steps=[step])
    assert not Path("out/data.yaml").exists()


def test_images_that_a_step_leaves_in_cycles_do_not_pile_up():
    step = """
        import weakref
        alive = weakref.WeakSet()
        class Knot: ...
        def tangle(image, rng):
            knot = Knot()
            knot.held = knot, image
            alive.add(knot)
            assert len(alive) < 100
            return 255 - image
    """
    files.write("mine.py", textwrap.dedent(step))
    assert process("augment in -o out --step mine:tangle --copies 300 --jobs 2").returncode == 0
