"""A change to a custom step, or to what it uses, stops a job from being finished with it."""

import functools

import files
import numpy as np
import pytest

import yoloprep
from yoloprep.augmentation.steps.function_text import describe

STRENGTH = 2


def divided(image):
    return image // STRENGTH


def dim(image, rng):
    return divided(image)


def closure(value):
    return lambda image, rng: image // value


def with_default(value):
    return lambda image, rng, divisor=value: image // divisor


def with_partial(value):
    return functools.partial(with_default(0), divisor=value)


def test_shards_refuse_a_changed_constant(monkeypatch):
    files.voc("in", {f"{n}.jpg": [("cat", (10, 20, 40, 60))] for n in range(4)})
    yoloprep.augment("in", "out", options=yoloprep.Options(shard="0/2"), steps=[dim])
    monkeypatch.setitem(globals(), "STRENGTH", 16)
    with pytest.raises(yoloprep.YoloprepError, match="custom step"):
        yoloprep.augment("in", "out", options=yoloprep.Options(shard="1/2"), steps=[dim])


@pytest.mark.parametrize("make", [closure, with_default, with_partial])
@pytest.mark.parametrize("kind", [int, np.float32, lambda n: np.full(3, n), lambda n: {"k": [n]}])
def test_the_text_depends_on_values_and_not_on_addresses(make, kind):
    assert describe(make(kind(2))) == describe(make(kind(2))) != describe(make(kind(3)))


def test_a_function_may_refer_to_itself_and_to_any_object():
    loop = [object()]
    loop.append(loop)

    def step(image, rng):
        return step, loop

    assert "return step, loop" in describe(step)
