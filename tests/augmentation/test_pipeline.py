"""The list of steps, with users' own among them."""

import files
import pytest

import yoloprep


@pytest.fixture(autouse=True)
def _source(_in_empty_folder):
    files.voc("in", {"a.png": [("cat", (10, 20, 40, 60))], "b.png": []})


def test_the_saved_recipe_is_the_one_that_ran():
    recipe, options = yoloprep.Recipe.of("hsv"), yoloprep.Options(jobs=1)
    yoloprep.augment("in", "out", recipe, options, steps=[redden])
    assert list(files.provenance("out")[0]["steps"]) == ["hsv", "redden"]
    with pytest.raises(yoloprep.UsageError, match="differ in fliplr, hsv"):
        yoloprep.augment("in", "x", recipe, steps=yoloprep.pipeline(yoloprep.Recipe(fliplr=1)))


def redden(image, rng):
    image[..., 0] = 255
    return image


def test_a_pixel_step_can_go_anywhere_in_the_list_and_sees_rgb():
    recipe = yoloprep.Recipe(bgr=1)
    for position, channel in [(0, 2), (9, 0)]:
        steps = yoloprep.pipeline(recipe)
        steps.insert(position, redden)
        options = yoloprep.Options(image_format="png", overwrite=True, jobs=2)
        yoloprep.augment("in", "out", recipe, options, steps=steps)
        assert (files.pixels("out/images/train/a__aug1.png")[..., channel] == 255).all()


def test_steps_of_other_strengths_than_the_recipes_are_refused():
    steps = yoloprep.pipeline(yoloprep.Recipe(fliplr=1))
    with pytest.raises(yoloprep.UsageError, match="differ in fliplr;"):
        yoloprep.augment("in", "out", yoloprep.Recipe(fliplr=0.1), steps=steps)
