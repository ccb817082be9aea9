"""Which objects keep their labels, and how tight their boxes are."""

import files
import numpy as np
from running import run

import yoloprep


def shifted(*distances, **settings):
    """The summary and boxes after moving the image left by each distance in turn."""

    def step(distance):
        matrix = [[1, 0, -distance], [0, 1, 0], [0, 0, 1]]
        return yoloprep.scene_step(lambda scene, rng: scene.transformed(matrix))

    recipe = yoloprep.Recipe(originals=False, **settings)
    options = yoloprep.Options(jobs=1, overwrite=True, image_format="png")
    summary = yoloprep.augment("in", "out", recipe, options, steps=map(step, distances))
    return summary.objects.dropped, [
        box for _, box in files.labels("out", (500, 200))["train/a__aug1"]
    ]


def test_visibility_is_measured_against_the_whole_object():
    files.voc("in", {"a.png": [("cat", (0, 0, 100, 100))]}, (500, 200))
    assert shifted(50, 39) == ({}, [(0, 0, 11, 100)])
    assert shifted(70, 27) == ({"low-visibility": 1}, [])
    assert shifted(70, 27, min_visibility=0.02) == ({}, [(0, 0, 3, 100)])
    assert shifted(99, min_visibility=0) == ({"too-small": 1}, [])
    assert shifted(100) == ({"out-of-view": 1}, [])


def test_an_uncut_object_is_dropped_only_if_both_sides_are_small():
    files.voc("in", {"a.png": [("wire", (50, 9, 450, 10)), ("dust", (50, 50, 51, 51))]}, (500, 200))
    assert shifted(5) == ({"too-small": 1}, [(45, 9, 445, 10)])


def test_padding_is_grey_and_scraps_can_be_erased():
    files.voc("in", {"a.png": [("cat", (0, 0, 100, 100))]}, (500, 200))
    shifted(95, erase_dropped=True)
    pixels, source = files.pixels("out/images/train/a__aug1.png"), files.pixels("in/a.png")
    assert (pixels[:100, :5] == 114).all()
    assert (pixels[:, 405:] == 114).all()
    np.testing.assert_array_equal(pixels[:, 5:405], source[:, 100:])


def test_a_covered_object_is_judged_like_a_cut_one():
    files.voc("in", {"a.png": [("cat", (0, 0, 100, 80))], "b.png": []})
    run("augment in -o out --cutmix-prob 1 --copies 40 --min-visibility 0.7")
    outcomes = set()
    for made in files.provenance("out"):
        if "a__aug" in made["image"]:
            left, top, right, bottom = made["steps"]["cutmix"]["rect"]
            kept = len(files.rows("out")[made["image"][7:-4]])
            assert kept == ((right - left) * (bottom - top) <= 0.3 * 8000)
            outcomes.add(kept)
    assert outcomes == {0, 1}


def test_a_turned_disc_does_not_swell():
    angles = np.linspace(0, 2 * np.pi, 64, endpoint=False)
    disc = (100 + 50 * np.column_stack([np.cos(angles), np.sin(angles)])).ravel().tolist()
    for name, polygon in [("drawn", [disc]), ("bare", [])]:
        annotation = {"bbox": [50, 50, 100, 100], "segmentation": polygon}
        files.coco(f"{name}/a.json", {"a.jpg": [annotation]}, size=(200, 200))

    def widest(arguments):
        run(f"augment {arguments} -o out --overwrite --degrees 45 --copies 20")
        return max(row[3] * 200 for [row] in files.rows("out").values())

    assert widest("bare") > 135
    assert widest("drawn") < 100.1
    assert widest("bare --box-fit ellipse") < 100.1
