import files
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from running import codes, run


@given(st.integers(21, 400), st.integers(21, 200), st.data())
def test_an_object_smaller_than_the_overlap_is_whole_in_some_tile(width, height, data):
    x, y = data.draw(st.integers(0, width - 20)), data.draw(st.integers(0, height - 20))
    files.voc("in", {"a.jpg": [("cat", (x, y, x + 20, y + 20))]}, (width, height))
    run("tile in -o out --size 100 --overlap 0.2 --overwrite")
    labels, placed = files.labels("out", (min(width, 100), min(height, 100))), []
    for made in files.provenance("out"):
        offset = made["steps"]["tile"]["offset"] * 2
        placed += [np.add(box, offset).tolist() for _, box in labels[made["image"][7:-4]]]
    assert [x, y, x + 20, y + 20] in placed


def test_tiles_are_exact_crops_in_their_sources_split():
    files.voc("in", {"train/a.png": [], "val/b.png": []}, (250, 130))
    run("tile in -o out --size 100 --empty-share 1 --image-format png")
    provenance = files.provenance("out")
    assert len(provenance) == 2 * 3 * 2
    for made in provenance:
        (x, y), [source] = made["steps"]["tile"]["offset"], made["sources"]
        assert source["file"].startswith(made["split"])
        expected = files.pixels(f"in/{source['file']}")[y : y + 100, x : x + 100]
        np.testing.assert_array_equal(files.pixels(f"out/{made['image']}"), expected)


@pytest.mark.parametrize(("share", "empty"), [(0, 0), (0.5, 2), (1, 23)])
def test_the_quota_of_empty_tiles(share, empty):
    files.voc("in", {"a.jpg": [("cat", (5, 5, 9, 9)), ("cat", (450, 5, 460, 9))]}, (500, 500))
    images = run(f"tile in -o out --size 100 --overlap 0 --empty-share {share}")["images"]
    assert (images["written"], images["backgrounds"]) == (2 + empty, empty)


def test_an_object_that_no_tile_keeps_is_named():
    files.voc("in", {"a.jpg": [("cat", (5, 5, 9, 9)), ("lake", (0, 0, 500, 500))]}, (500, 500))
    assert codes(run("tile in -o out --size 100")) == {"not-in-any-tile"}


def test_a_tile_that_shows_a_crowd_is_no_background():
    crowd = {"bbox": [110, 10, 50, 50], "iscrowd": 1}
    files.coco("in/a.json", {"a.png": [{}, crowd]}, size=(300, 100))
    run("tile in -o out --size 100 --overlap 0 --empty-share 0.9")
    assert set(files.rows("out")) == {"train/a__tile0_0", "train/a__tile200_0"}
